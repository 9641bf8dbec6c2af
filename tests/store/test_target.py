import platform
import shutil
import subprocess
import sys
import zipfile

import pytest
from packaging.version import Version

from support import run_tfraw
from tfraw_codegen.analysis import analyse_request
from tfraw_codegen.errors import UserError
from tfraw_codegen.request import Request
from tfraw_codegen.rules import CPP_RULES
from tfraw_codegen.target import find_target


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TFRAW_CACHE", str(tmp_path / "cache"))


def test_the_installed_wheel_is_described_as_tensorflow_describes_it():
    code = "import tensorflow as tf; print(tf.__version__, *tf.sysconfig.get_compile_flags(), sep='\\n')"
    version, *flags = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    target = find_target(None)
    assert Version(target.version) == Version(version)
    assert {flag.replace("--std", "-std") for flag in flags} <= {*target.flags, f"-I{target.include_root}"}
    assert [library.name for library in target.libraries] == ["libtensorflow_framework.so.2", "libtensorflow_cc.so.2"]


def test_the_fingerprint_follows_the_wheel_and_not_its_place(releases, tmp_path):
    copy = shutil.copytree(releases[1], tmp_path / "copy")
    assert find_target(copy / "tensorflow").fingerprint == find_target(releases[1]).fingerprint
    shutil.copy(find_target(releases[2]).libraries[0], copy / "tensorflow")
    assert find_target(copy).version == "9.1.0"
    assert find_target(copy).fingerprint != find_target(releases[1]).fingerprint


def test_a_wheel_in_the_old_layout_is_unpacked_and_repaired(releases, tmp_path):
    with zipfile.ZipFile(tmp_path / "old.whl", "w") as wheel:
        wheel.write(find_target(releases[1]).libraries[0], "tensorflow_core/libtensorflow_framework.so.1")
        wheel.writestr("tensorflow_core/include/a.h", "a")
        wheel.writestr("tensorflow-1.15.5.data/purelib/tensorflow_core/include/tensorflow/b.h", "b")
        wheel.writestr("tensorflow-1.15.5.dist-info/METADATA", "")
    target = find_target(tmp_path / "old.whl")
    assert (target.distribution, target.version) == ("tensorflow", "1.15.5")
    assert "-D_GLIBCXX_USE_CXX11_ABI=0" in target.flags
    (target.include_root / "a.h").unlink()
    assert find_target(tmp_path / "old.whl") == target
    assert [(target.include_root / name).read_text() for name in ("a.h", "tensorflow/b.h")] == ["a", "b"]


def test_a_package_of_no_known_release_is_refused(releases, tmp_path):
    shutil.copytree(releases[1] / "tensorflow", tmp_path / "copy" / "tensorflow")
    with pytest.raises(UserError, match="Cannot tell which release"):
        find_target(tmp_path / "copy")


def test_an_empty_library_asks_for_a_new_install(releases, tmp_path):
    package = shutil.copytree(releases[1], tmp_path / "copy") / "tensorflow"
    (package / "libtensorflow_framework.so.2").write_bytes(b"")
    with pytest.raises(UserError, match="Install TensorFlow again"):
        find_target(package)


def test_what_is_not_tensorflow_is_named(tmp_path, monkeypatch):
    (tmp_path / "cut.whl").write_text("PK")
    zipfile.ZipFile(tmp_path / "other.whl", "w").close()
    for name, message in {
        "absent": "does not exist",
        ".": "is not a TensorFlow for Linux",
        "cut.whl": "Download it again",
        "other.whl": "is not a TensorFlow wheel",
    }.items():
        with pytest.raises(UserError, match=message):
            find_target(tmp_path / name)
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    with pytest.raises(UserError, match="pip install tensorflow-cpu"):
        find_target(None)


@pytest.mark.parametrize(("abi", "standard"), [(0, "c++14"), (1, "c++17")])
def test_code_compiled_with_the_detected_flags_links(tmp_path, abi, standard):
    include = tmp_path / "tensorflow/include"
    (include / "absl/base").mkdir(parents=True)
    (include / "absl/base/config.h").write_text("#if __cplusplus >= 201703L\n#define ABSL_HAVE_STD_STRING_VIEW\n#endif")
    (include / "tensorflow").mkdir()
    (include / "tensorflow/name.h").write_text("""
        #include <string>
        #include "absl/base/config.h"
        #ifdef ABSL_HAVE_STD_STRING_VIEW
        namespace absl { using std::string_view; }
        #else
        namespace absl { struct string_view {}; }
        #endif
        namespace tensorflow { std::string name(absl::string_view); }""")
    (tmp_path / "library.cc").write_text("""
        #include "tensorflow/name.h"
        std::string tensorflow::name(absl::string_view) { return "abc"; }
        int linked_in asm("_ZNSt7__cxx1112basic_stringIcE4sizeEv");""")
    (tmp_path / "main.cc").write_text(
        '#include "tensorflow/name.h"\nint main() { return tensorflow::name({}).size(); }'
    )
    library = include.with_name("libtensorflow_framework.so.1")
    flags = [f"-std={standard}", f"-D_GLIBCXX_USE_CXX11_ABI={abi}", f"-I{include}", "-shared", "-fPIC"]
    subprocess.run(["g++", *flags, "library.cc", "-o", library], cwd=tmp_path, check=True)
    (tmp_path / "tensorflow-1.15.5.dist-info").mkdir()
    (tmp_path / "tensorflow-1.15.5.dist-info/METADATA").write_text("Name: tensorflow\nVersion: 1.15.5\n")
    target = find_target(tmp_path)
    flags = [*target.flags, *(f"-I{folder}" for folder in target.include_dirs)]
    subprocess.run(["g++", *flags, "main.cc", library, "-o", "main"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "main"]).returncode == 3


def test_libcxx_and_cxx20_are_read_from_the_exported_names(releases, tmp_path):
    package = shutil.copytree(releases[1], tmp_path / "copy") / "tensorflow"
    assert {"-std=c++17", "-D_GLIBCXX_USE_CXX11_ABI=0"} <= set(find_target(package).flags)
    command = ["g++", "-shared", "-xc", "-", "-o", package / "libtensorflow_framework.so.2"]
    subprocess.run(command, input='int f asm("_ZN10tensorflow1fENSt3__115source_locationE");', text=True, check=True)
    assert find_target(package).flags[:3] == ("-std=c++20", "-DNDEBUG", "-stdlib=libc++")


@pytest.mark.parametrize(
    ("compiler", "flag", "crc32"),
    [
        ("g++", "-msse4.2", "__builtin_ia32_crc32di"),
        ("aarch64-linux-gnu-g++", "-march=armv8-a+crc", "__builtin_aarch64_crc32cx"),
    ],
)
def test_the_shim_may_use_crc32_only_if_the_librarys_maps_do(releases, tmp_path, compiler, flag, crc32):
    if not shutil.which(compiler) or (compiler == "g++" and platform.machine() != "x86_64"):
        pytest.skip(f"no compiler here takes {flag}")
    package = shutil.copytree(releases[1], tmp_path / "copy") / "tensorflow"
    command = [compiler, flag, "-shared", "-xc", "-", "-o", package / "libtensorflow_framework.so.2"]
    for of_a_map, uses_it in ((f"{crc32}(1, key)", True), ("key * 31", False)):
        source = f"""
            long checksum(long key) {{ return {crc32}(1, key); }}
            long _ZN6google8protobuf8internal10KeyMapBaseImE6ResizeEj(long key) {{ return {of_a_map}; }}"""
        subprocess.run(command, input=source, text=True, check=True)
        assert (flag in find_target(package).flags) == uses_it


@pytest.fixture
def check_including(releases, tmp_path):
    """Runs `tfraw check` on a wheel with these files under include/, for a header of the user's with this text."""

    def check(files, text):
        package = shutil.copytree(releases[1], tmp_path / "copy") / "tensorflow"
        for name, contents in files.items():
            (package / "include" / name).parent.mkdir(parents=True, exist_ok=True)
            (package / "include" / name).write_text(contents)
        (tmp_path / "own.h").write_text(f"{text}\nstruct Own {{ int size() {{ return kSize; }} }};")
        (tmp_path / "list.txt").write_text("Own.size()")
        request = Request(
            listings=(tmp_path / "list.txt",), headers=(tmp_path / "own.h",), tensorflow=package, base_rules=CPP_RULES
        )
        return [match.status for match in analyse_request(request).matches()]

    return check


def test_vendored_headers_are_found_wherever_they_lie(check_including):
    files = {
        "tensorflow/user.h": "#include <one/one.h>",
        "external/xla++ext+one/src/one/one.h": '#include "two.h"',
        "external/two+/two.h": "constexpr int kSize = 2;",
        "external/two+/_virtual_includes/two/two.h": "#error a deeper copy",
    }
    assert check_including(files, '#include "tensorflow/user.h"') == ["exact"]


@pytest.mark.parametrize(
    ("files", "text"),
    [
        ({"external/curl/config.h": ""}, '#include "config.h"'),
        (
            {"external/curl/config.h": "", "external/png/config.h": "", "tensorflow/user.h": "#include <config.h>"},
            '#include "tensorflow/user.h"',
        ),
    ],
    ids=["the user's own", "of two projects"],
)
def test_a_missing_header_is_not_guessed(check_including, files, text):
    with pytest.raises(UserError, match=r"'config\.h' file not found"):
        check_including(files, text)


def test_a_tensorflow_on_separate_libraries_is_refused(releases, tmp_path):
    package = shutil.copytree(releases[1], tmp_path / "copy") / "tensorflow"
    link = ["g++", "-shared", "-xc", "/dev/null", "-xnone"]
    subprocess.run([*link, "-Wl,-soname,libprotobuf.so.31", "-o", "pb.so"], cwd=tmp_path, check=True)
    framework = package / "libtensorflow_framework.so.2"
    subprocess.run([*link, "-Wl,--no-as-needed", "pb.so", "-o", framework], cwd=tmp_path, check=True)
    with pytest.raises(UserError, match=r"conda-forge.*pip install tensorflow-cpu"):
        find_target(package)


def test_a_compiler_for_another_processor_is_refused(releases, tmp_path):
    package = shutil.copytree(releases[1], tmp_path / "copy") / "tensorflow"
    other, machine = ("x86_64", 62) if find_target(package).processor == "aarch64" else ("aarch64", 183)
    with open(package / "libtensorflow_framework.so.2", "r+b") as library:
        library.seek(18)  # ELF's e_machine.
        library.write(bytes([machine]))
    refused = run_tfraw("build", "--tf", package, "--out", tmp_path / "out")
    assert refused.returncode == 1 and f"Set CXX to a cross compiler, such as {other}-linux-gnu-g++" in refused.stderr


def test_an_error_in_the_standard_library_names_the_cure(releases, tmp_path):
    (tmp_path / "c++/bits").mkdir(parents=True)
    (tmp_path / "c++/bits/future.h").write_text("syntax of a later standard;")
    (tmp_path / "own.h").write_text("#include <bits/future.h>")
    variables = {"CXX": f"g++ -isystem {tmp_path}/c++", "TFRAW_CACHE": str(tmp_path / "cache")}
    refused = run_tfraw("check", "--tf", releases[1], "--header", tmp_path / "own.h", env=variables)
    assert refused.returncode == 1 and "future.h:1" in refused.stderr and "an older compiler" in refused.stderr
