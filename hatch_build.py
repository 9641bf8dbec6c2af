"""Compiles the engine when tfraw is installed: its C extensions, and its cffi module."""

from __future__ import annotations

import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import cffi
import numpy
import setuptools
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGE = Path("ffi/tfraw_ffi")
EXTENSIONS = {PACKAGE: "_native", Path("tfraw"): "_tensors"}  # Each has its sources in `native/`.
INCLUDE = Path("shim/tfraw_shim/include")
# Addresses are integers here, as they are in the engine.
LIBC = """
uintptr_t aligned_alloc(size_t, size_t);
uintptr_t calloc(size_t, size_t);
uintptr_t malloc(size_t);
uintptr_t realloc(uintptr_t, size_t);
void free(uintptr_t);
uintptr_t memchr(uintptr_t, int, size_t);
int memcmp(uintptr_t, uintptr_t, size_t);
uintptr_t memmove(uintptr_t, uintptr_t, size_t);
uintptr_t memset(uintptr_t, int, size_t);
int strcoll(char *, char *);
size_t strxfrm(char *, char *, size_t);
size_t strlen(uintptr_t);
size_t strnlen(uintptr_t, size_t);
uintptr_t dlopen(char *, int);
uintptr_t dlsym(uintptr_t, char *);
char *dlerror(void);
"""


class EngineHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        self._work = tempfile.TemporaryDirectory()
        work = Path(self._work.name)
        outputs = [(package, _compile_extension(root, package, work)) for package in EXTENSIONS]
        for package, made in [*outputs, (PACKAGE, _write_cffi_module(root, work))]:
            if version == "editable":
                (root / package / made.name).unlink(missing_ok=True)  # A running program may have it mapped.
                shutil.copy(made, root / package)
            else:
                build_data["force_include"][str(made)] = f"{package.name}/{made.name}"
        build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._work.cleanup()


def _compile_extension(root: Path, package: Path, work: Path) -> Path:
    source, flags = str(root / package / "native/module.c"), ["-O2", "-fno-plt"]
    include_dirs = [str(root / INCLUDE), str(root / PACKAGE / "native"), numpy.get_include()]
    extension = setuptools.Extension(EXTENSIONS[package], [source], include_dirs, extra_compile_args=flags)
    command: Any = setuptools.Distribution({"ext_modules": [extension]}).get_command_obj("build_ext")
    command.build_lib = command.build_temp = str(work)
    command.ensure_finalized()
    command.run()
    return Path(command.get_ext_fullpath(extension.name))


def _write_cffi_module(root: Path, work: Path) -> Path:
    """Made ahead of time, since parsing declarations would double the time that `import tfraw` takes."""
    header = (root / INCLUDE / "tfraw/runtime.h").read_text()
    ffi = cffi.FFI()
    ffi.cdef(re.sub(r"(?ms)^#ifdef __cplusplus.*?^#endif|^#[^\n]*", "", header) + LIBC)
    ffi.set_source("_declarations", None)
    return Path(ffi.compile(tmpdir=str(work)))
