import json
import os
import shutil
import subprocess
import sys

import pytest

from tfraw_codegen.errors import UserError
from tfraw_codegen.toolchain import Piece, Rejection, Unit

pytestmark = pytest.mark.builds


def piece(name, body):
    return Piece(f"tfraw_{name}", f'extern "C" int tfraw_{name}() {{\n  {body}\n}}')


def unit(name="main", preamble="", **bodies):
    return Unit(name, preamble, tuple(piece(*item) for item in bodies.items()))


def call(library, *names):
    code = "import ctypes, sys; lib = ctypes.CDLL(sys.argv[1]); print([lib['tfraw_' + n]() for n in sys.argv[2:]])"
    return json.loads(subprocess.check_output([sys.executable, "-c", code, library, *names]))


def exported(library):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


GOOD = "return tiny::exported(21);"


def test_bad_pieces_are_dropped_in_one_retry(project, any_compiler):
    rejected = project.build(
        unit(
            preamble="template <class T> int helper(T t) { return t.nothing; }\n#define BROKEN (1 + nowhere)",
            first=GOOD,
            typo="return tiny::exportedd(1);",
            nested="return tiny::bad_outer(1);",
            middle=GOOD,
            helper="return helper(1.0);",
            macro="return BROKEN;",
            last=GOOD,
        )
    )
    assert rejected.keys() == {"tfraw_typo", "tfraw_nested", "tfraw_helper", "tfraw_macro"}
    assert {rejection.kind for rejection in rejected.values()} == {"does not compile"}
    assert "exportedd" in rejected["tfraw_typo"].detail
    assert "(tiny.h:" in rejected["tfraw_nested"].detail
    assert project.compiled.count("main.cc") == 2
    assert call(project.shim, "first", "middle", "last") == [42, 42, 42]
    source = (project.out / "src/main.cc").read_text()
    assert "tfraw_middle" in source
    assert "tfraw_typo" not in source


def test_every_user_of_a_bad_template_is_found(project, any_compiler):
    users = {f"user{n}": "return tiny::bad_outer(1);" for n in range(5)}
    assert project.build(unit(**users, good=GOOD)).keys() == {f"tfraw_{name}" for name in users}
    assert call(project.shim, "good") == [42]


@pytest.mark.parametrize("body", ["if (1) { return 1;", "return (1;", "return 1; /* open", 'asm("no_op"); return 1;'])
def test_a_piece_with_misplaced_errors_takes_no_other_along(project, any_compiler, body):
    assert project.build(unit(a=GOOD, bad=body, b=GOOD, c=GOOD)).keys() == {"tfraw_bad"}
    assert call(project.shim, "a", "b", "c") == [42, 42, 42]


def test_a_piece_that_does_not_define_its_symbol_is_rejected(project):
    rejected = project.build(Unit("main", "", (Piece("tfraw_mangled", "int tfraw_mangled() { return 1; }"),)))
    assert "defines no" in rejected["tfraw_mangled"].detail


def test_a_compiler_whose_options_gold_refuses_links_with_its_own_linker(project, monkeypatch):
    monkeypatch.setenv("CXX", "g++ -Wl,-disable-new-dtags")
    assert project.build(unit(good=GOOD)) == {}
    assert call(project.shim, "good") == [42]


@pytest.mark.parametrize("linker", ["gold", "bfd"])
def test_unexported_symbols_drop_only_their_users(project, any_compiler, monkeypatch, linker):
    monkeypatch.setenv("CXX", f"{os.environ['CXX']} -fuse-ld={linker}")
    if not shutil.which(f"ld.{linker}"):
        pytest.skip(f"ld.{linker} is not installed")
    pieces = unit(
        direct="return tiny::absent(1);",
        inline="return tiny::through_inline(1);",
        vtable="static void* volatile made = new tiny::NoKeyFunction; return made != nullptr;",
        catches="try { return tiny::exported(1); } catch (tiny::AbsentKeyFunction&) { return 0; }",
        across="return tfraw_other();",
        good="try { throw tiny::exported(21); } catch (int thrown) { return thrown; }",
    ).pieces
    main = Unit("main", 'extern "C" int tfraw_other();', pieces)
    rejected = project.build(main, unit("second", other="return tiny::absent(3);"))
    absent = Rejection("not exported", "no library exports tiny::absent(int)")
    assert rejected == {
        **{f"tfraw_{name}": absent for name in ("direct", "inline", "vtable", "across", "other")},
        "tfraw_catches": Rejection("not exported", "no library exports typeinfo for tiny::AbsentKeyFunction"),
    }
    assert sorted(project.compiled[1:]) == ["main.cc", "second.cc"]
    assert exported(project.shim) == {"tfraw_good"}
    assert call(project.shim, "good") == [42]


@pytest.mark.parametrize("linker", ["gold", "bfd"])
def test_inline_statics_are_the_librarys_own(project, any_compiler, monkeypatch, linker):
    monkeypatch.setenv("CXX", f"{os.environ['CXX']} -fuse-ld={linker}")
    if not shutil.which(f"ld.{linker}"):
        pytest.skip(f"ld.{linker} is not installed")
    project.build(
        unit(bump="return tiny::bump();", read="return tiny::counter();", thread="return tiny::per_thread();"),
        unit("second", again="return tiny::counter();", tag="return tiny::tag_of_int() == &tiny::Tag<int>::id;"),
    )
    assert call(project.shim, "bump", "bump", "read", "again", "thread", "tag") == [101, 102, 102, 102, 14, 1]
    assert all(name.startswith("tfraw_") for name in exported(project.shim))


def test_an_inline_function_that_cannot_link_is_the_librarys(project, any_compiler):
    assert project.build(unit(differs="return tiny::differs();")) == {}
    assert call(project.shim, "differs") == [9]


def test_runtime_sources_are_linked_and_exported(project, any_compiler):
    (project.folder / "a.cc").write_text('extern "C" int tfraw_a() { return tiny::exported(2); }')
    (project.folder / "b.cc").write_text('extern "C" int tfraw_b() { return 5; } int hidden;')
    project.build(unit(c=GOOD), runtime=[project.folder / "a.cc", project.folder / "b.cc"])
    assert exported(project.shim) == {"tfraw_a", "tfraw_b", "tfraw_c"}
    assert call(project.shim, "a", "b") == [4, 5]


def test_errors_outside_pieces_name_their_file_and_line(project, any_compiler):
    (project.include / "broken.h").write_text("\n\nint x = ;\n")
    with pytest.raises(UserError, match=r"in clude/broken\.h:3: "):
        project.build(unit(a=GOOD), prelude='#include "broken.h"\n')
    with pytest.raises(UserError, match=r"in clude/broken\.h:3: "):
        project.build(unit(preamble='#include "broken.h"', a=GOOD))
    with pytest.raises(UserError, match=r": main\.cc:2: .*nowhere\.h"):
        project.build(unit(preamble='\n#include "nowhere.h"', a=GOOD))


def test_a_global_that_cannot_link_names_the_symbol(project):
    with pytest.raises(UserError, match=r"tiny::absent\(int\).*--lib"):
        project.build(unit(preamble="int global = tiny::absent(1);", a=GOOD))


def test_bad_libraries_are_named(project):
    text = project.folder / "libtext.so"
    with pytest.raises(UserError, match=r"libtext\.so: No such file"):
        project.build(unit(a=GOOD), libraries=[text])
    for contents in (b"", b"not a library", project.library.read_bytes()[:2000]):
        text.write_bytes(contents)
        with pytest.raises(UserError, match=r"libtext\.so is not a whole"):
            project.build(unit(a=GOOD), libraries=[text])


def test_only_what_changed_is_compiled_again(project, any_compiler):
    (project.include / "own.h").write_text("#define OWN 1\n")
    units = [unit("a", a=GOOD, bad="return tiny::exported();"), unit("b", '#include "own.h"', b="return OWN;")]
    rejected = project.build(*units)
    assert project.build(*units) == rejected
    assert project.compiled == []

    assert project.build(*units, unit("c", c=GOOD)) == rejected
    assert project.compiled == ["c.cc"]

    (project.include / "own.h").write_text("#define OWN 2\n")
    project.build(*units)
    assert project.compiled == ["b.cc"]
    assert call(project.shim, "b") == [2]


def test_a_changed_prelude_header_is_noticed(project, any_compiler):
    for value in (1, 2):
        (project.include / "value.h").write_text(f"inline int value() {{ return {value}; }}\n")
        project.build(unit(a="return value();"), prelude='#include "value.h"\n')
        assert call(project.shim, "a") == [value]


def test_a_new_header_can_cure_a_rejection(project, any_compiler):
    (project.include / "later.h").write_text("struct tiny::Later { char bytes[12]; };\n")
    sized = unit(size="return sizeof(tiny::Later);")
    assert project.build(sized).keys() == {"tfraw_size"}
    assert project.build(sized, prelude='#include "tiny.h"\n#include "later.h"\n') == {}
    assert call(project.shim, "size") == [12]


def test_a_moved_include_folder_keeps_the_cache(project, monkeypatch):
    monkeypatch.setenv("CXX", "g++")  # Clang must precompile again.
    project.build(unit(a=GOOD))
    project.include = project.include.rename(project.folder / "moved")
    project.build(unit(a=GOOD), unit("b", '#include "tiny.h"', b=GOOD))
    assert project.compiled == ["b.cc"]


@pytest.mark.parametrize("suffix", ["bin", "json"])
def test_a_damaged_cache_is_rebuilt(project, monkeypatch, suffix):
    monkeypatch.setenv("CXX", "g++")  # Clang's prelude is named by its key.
    project.build(unit(a=GOOD))
    for path in (project.folder / "the cache").rglob(f"*.{suffix}"):
        with open(path, "r+b") as file:
            file.seek(100)
            file.write(b"\xff" * 64)
    assert project.build(unit(a=GOOD)) == {}
    assert project.compiled == ["prelude.h", "main.cc"]
    assert call(project.shim, "a") == [42]


@pytest.mark.parametrize(
    ("failure", "message"),
    [("echo 'fatal error: No space left on device'; exit 1", "Free some space"), ("kill -9 $$", "-j 1")],
)
def test_a_failing_machine_is_not_taken_for_a_bad_piece(project, monkeypatch, failure, message):
    wrapper = project.folder / "my c++"
    wrapper.write_text(f'#!/bin/sh\ncase "$FAIL $*" in yes*main.cc*) {failure};; esac\nexec g++ "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("CXX", str(wrapper))
    monkeypatch.setenv("FAIL", "yes")
    with pytest.raises(UserError, match=message):
        project.build(unit(a=GOOD))
    monkeypatch.delenv("FAIL")
    assert project.build(unit(a=GOOD)) == {}
    assert list((project.folder / "the cache/scratch").iterdir()) == []


def test_an_object_may_have_more_sections_than_elf_numbers_directly(project):
    macro = r".macro fill\n.pushsection .rodata.n\\@,\"a\"\n.byte 0\n.popsection\n.endm"
    filler = rf'asm("{macro}\n.rept 66000\nfill\n.endr");'
    assert project.build(unit(preamble=filler, a=GOOD, b="return tiny::absent(1);")).keys() == {"tfraw_b"}
    assert call(project.shim, "a") == [42]
