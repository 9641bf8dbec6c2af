"""A guard that reads a private field, on a release that has the field and on one that has not."""

import ctypes
import re
import shutil
import subprocess

import pytest

import tfraw_shim
from tfraw_codegen.emit.shim import include_lines
from tfraw_codegen.request import Request
from tfraw_codegen.surface import settle_surface
from tfraw_codegen.target import find_target
from tfraw_codegen.toolchain import Piece, Unit, find_compiler

pytestmark = pytest.mark.builds

GUARDS = """
#include "fields.h"
struct Part { explicit Part(int size) : size(size) {} int size; };
class Box {
  int kept_ = 7;
  Part renamed_{8};
};
class Sealed final { int inside_ = 9; };

namespace tfraw::fields {
TFRAW_EXPOSE(kept, Box, kept_, int)
TFRAW_EXPOSE(old_part, Box, part_, Part)
TFRAW_EXPOSE(inside, Sealed, inside_, int)
}
inline int part_size(const Box& box) { return tfraw::fields::old_part(box).size; }
"""
BODIES = {
    "tfraw_kept": "tfraw::fields::kept(Box())",
    "tfraw_direct": "tfraw::fields::old_part(Box()).size",
    "tfraw_through_a_guard": "part_size(Box())",
    "tfraw_sealed": "tfraw::fields::inside(Sealed())",
    "tfraw_unguarded": "1",
}


@pytest.mark.usefixtures("any_compiler")
def test_a_field_that_is_gone_costs_only_its_users(project):
    shutil.copy(tfraw_shim.INCLUDE / tfraw_shim.helper_headers()["fields"], project.include)
    pieces = tuple(Piece(name, f'extern "C" int {name}() {{ return {body}; }}') for name, body in BODIES.items())
    rejected = project.build(Unit("boxes", GUARDS, pieces))

    assert rejected.keys() == {"tfraw_direct", "tfraw_through_a_guard", "tfraw_sealed"}
    assert "private_field_is_gone(tfraw::fields::old_part_tag)" in rejected["tfraw_through_a_guard"].detail
    shim = ctypes.CDLL(str(project.shim))
    assert (shim.tfraw_kept(), shim.tfraw_unguarded()) == (7, 1)


def test_the_real_guards_compile_with_every_field_gone(tmp_path):
    renamed = 0
    for header in shutil.copytree(tfraw_shim.INCLUDE, tmp_path / "include").rglob("*.h"):
        text, count = re.subn(r"^(TFRAW_EXPOSE\(\w+, [\w:]+, )", r"\1gone_", header.read_text(), flags=re.MULTILINE)
        header.write_text(text)
        renamed += count
    assert renamed

    target = find_target()
    surface = settle_surface(Request(), target)
    source = tmp_path / "guards.cc"
    source.write_text(include_lines([*surface.prelude, *tfraw_shim.helper_headers().values()]))
    folders = [f"-I{folder}" for folder in (tmp_path / "include", *target.include_dirs)]
    command = [*find_compiler(target.flags).command, *target.flags, *folders, "-w", "-fsyntax-only", source]
    subprocess.run(command, check=True)
