"""`tfraw.include` and `tfraw.cpp`, on a small base."""

import json
import subprocess
from pathlib import Path

import pytest

from tfraw_codegen.toolchain import find_compiler

pytestmark = pytest.mark.builds


def test_a_text_shares_the_bases_types_and_completes_its_handles(on_small_base):
    printed = on_small_base("""
        import tfraw
        handle, overloaded = tfraw.base.later(), tfraw.base.size_of([1, 2])
        print(hasattr(handle, "second"))
        tfraw.cpp('''namespace base {
            struct First { long first; };
            struct Later : First { long second; };
            inline Point mirrored(const Point& point) { return -point.x; }
            inline int size_of(const std::string& text) { return 100 + text.size(); }
            inline bool operator==(const Point& a, const Point& b) { return a.x == b.x; }
        }''')
        print(handle.first(), handle.second(), isinstance(handle, tfraw.base.First))
        print(type(tfraw.base.mirrored(3)) is tfraw.base.Point, tfraw.base.mirrored(3) == tfraw.base.Point(-3))
        print(overloaded, tfraw.base.size_of([1]), tfraw.base.size_of("abc"))
    """)
    assert printed == ["False", "7 8 True", "True True", "2 1 103"]


def test_a_later_text_shares_the_variables_of_an_earlier_one(on_small_base):
    printed = on_small_base("""
        import tfraw
        tfraw.cpp('''
            #define START(n) static int started_##n = ++starts
            int starts = 0;
            START(0);
            static std::string trace = "a";
            namespace { int hidden = 5; }
            static int count() { static int calls = 0; return ++calls; }
            int step() { static int steps = 0; trace += "s"; return ++steps + count() + hidden++; }
        ''')
        first = tfraw.step()
        tfraw.cpp('''std::string all() {
            int stepped = step();
            return trace + std::to_string(stepped * 1000 + count() * 100 + hidden);
        }''')
        print(first, tfraw.all(), tfraw.starts())
    """)
    assert printed == ["7 ass10307 1"]


def test_add_ons_share_the_variables_of_the_bases_header(on_small_base):
    printed = on_small_base("""
        import tfraw
        tfraw.cpp("inline int again() { return base::tick(); }")
        print(tfraw.base.tick(), tfraw.again(), tfraw.base.tick())
    """)
    assert printed == ["11 22 33"]


def test_private_names_of_separate_texts_stay_apart(on_small_base):
    printed = on_small_base("""
        import tfraw
        for name, start in (("a", 10), ("b", 20)):
            tfraw.cpp(f"namespace {{ int m = 1, n = {start}; }} "
                      f"namespace {name} {{ int next() {{ return n += m++; }} }}")
        print(tfraw.a.next(), tfraw.b.next(), tfraw.a.next())
    """)
    assert printed == ["11 21 13"]


def test_an_error_shows_its_line_and_the_process_goes_on(on_small_base, tmp_path):
    (tmp_path / "bad.h").write_bytes(b"\xef\xbb\xbf// Title\r\n\r\nUnknown make();\r\n")
    printed = on_small_base("""
        import tfraw
        def show(action, *arguments, **options):
            try:
                action(*arguments, **options)
            except tfraw.BuildError as error:
                print(str(error).replace("\\n", " "))
        show(tfraw.cpp, "static int f() {\\n  return nope;\\n}")
        show(tfraw.include, "bad.h")
        show(tfraw.include, "absent.h")
        show(tfraw.include, "bad.h", lib="libabsent.so")
        tfraw.cpp("inline int twice(int x) { return 2 * x; }")
        show(tfraw.cpp, "inline int twice(int x) { return 3 * x; }")
        print(tfraw.twice(4))
    """)
    assert printed[0].startswith("<tfraw.cpp>:2: ") and printed[0].endswith("2 |   return nope;")
    assert printed[1].startswith(f"{tmp_path}/bad.h:3: ") and printed[1].endswith("3 | Unknown make();")
    assert "absent.h is not here" in printed[2] and "libabsent.so does not exist" in printed[3]
    assert "redefinition" in printed[4] and printed[5] == "8"


def test_a_header_with_a_library_rules_and_a_c_client(on_small_base, small_base, tmp_path):
    compiler = find_compiler().command
    (tmp_path / "vendor").mkdir()
    (tmp_path / "vendor/kind.h").write_text("#pragma once\nnamespace own { enum Kind { kBig = 3 }; }\n")
    (tmp_path / "own.h").write_text(
        '#include "kind.h"\nnamespace own { struct Box { int size; int& at() { return size; } };\n'
        "Box* make(Kind kind); void never_defined(); }\n"
    )
    (tmp_path / "own.cc").write_text('#include "own.h"\nown::Box* own::make(Kind kind) { return new Box{kind}; }\n')
    (tmp_path / "own.toml").write_text(
        '[[member]]\nmatch = "own::make"\nresult = "owned"\nbefore = \'tfraw::require($0 == 3, "too small")\'\n'
        '[[add]]\nclass = "base::Point"\nname = "doubled"\nparams = "const base::Point& self"\ncall = "2 * self.x"\n'
    )
    subprocess.run([*compiler, "-shared", "-fPIC", "-Ivendor", "own.cc", "-o", "libown.so"], cwd=tmp_path, check=True)
    folder, *printed = on_small_base("""
        import pytest, tfraw
        point = tfraw.base.Point(4)
        print(tfraw.include("own.h", lib="libown.so", include_dirs=["vendor"], rules=["own.toml"]))
        box = tfraw.own.make(tfraw.own.kBig)
        print(box.size(), "owner" in repr(box), point.doubled())
        print(pytest.raises(ValueError, tfraw.own.make, 0).value)
        print(pytest.raises(AttributeError, getattr, tfraw.own, "never_defined").value)
    """)
    assert printed[:2] == ["3 True 8", "too small"] and "no library exports" in printed[2]

    folder = Path(folder)
    report, manifest = (json.loads((folder / name).read_text()) for name in ("report.json", "tfraw.json"))
    assert (report["coverage"]["callable"], report["coverage"]["not_exported"]) == (3, 1)
    assert "def make(kind: int) -> _t.own.Box" in (folder / "stubs/tfraw_bindings/own/__init__.pyi").read_text()
    (tmp_path / "client.c").write_text(f"""
        #include "tfraw/{manifest["functions"][0]["area"]}.h"
        int main(void) {{
          tfraw_error* error = 0;
          tfraw_own_Box* box = tfraw_own__make__own_Kind(TFRAW_own_Kind_kBig, &error);
          return !tfraw_own__make__own_Kind(0, &error) && error ? tfraw_own_Box__size_get(box, 0) : 1;
        }}""")
    flags = ["-std=c99", "-Werror", f"-I{folder}/include", f"-I{small_base}/include", "-Wl,--allow-shlib-undefined"]
    libraries = [folder / manifest["library"], f"-Wl,-rpath,{folder}/lib"]
    subprocess.run(["cc", *flags, "client.c", *libraries, "-o", "client"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "client"]).returncode == 3


def test_a_header_that_changes_needs_a_new_process(on_small_base, tmp_path):
    script = """
        import pathlib, tfraw
        tfraw.include("changing.h")
        print(tfraw.version())
        pathlib.Path("changing.h").write_text("inline int version() { return 2; } // longer")
        try:
            tfraw.include("changing.h")
        except tfraw.BuildError as error:
            print("Restart Python" in str(error))
    """
    (tmp_path / "changing.h").write_text("inline int version() { return 1; }")
    assert on_small_base(script) == ["1", "True"]
    assert on_small_base(script) == ["2"]


def test_two_types_that_want_one_name_stay_two_types(on_small_base):
    printed = on_small_base("""
        import tfraw
        tfraw.cpp("namespace a { struct BC { int n = 1; }; inline std::vector<BC> list() { return {{}}; } }")
        tfraw.cpp("namespace aB { struct C { double d = 2.5; }; inline std::vector<C> list() { return {{}}; } }")
        first, second = tfraw.a.list(), tfraw.aB.list()
        print(type(first) is not type(second), first[0].n(), second[0].d())
    """)
    assert printed == ["True 1 2.5"]
