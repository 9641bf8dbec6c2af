"""Named add-ons, and the bundle: programs link them with flags, pkg-config or CMake, and run with nothing else."""

import json
import os
import re
import resource
import shlex
import shutil
import subprocess
import sys

import pytest

import saved_models
from support import EXAMPLES, run_script, run_tfraw
from tfraw_codegen.commands.bundle import BUNDLE
from tfraw_codegen.errors import UserError
from tfraw_codegen.store.pkgconfig import write_packages
from tfraw_codegen.store.replacing import replacing
from tfraw_ffi import layout
from tfraw_ffi.installation import find_installed

pytestmark = pytest.mark.builds

STRICT_C = ("cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror")
HEADER = """
#include <functional>
#include "tensorflow/core/framework/tensor.h"
int times_base(int x);
// Ends a comment */ and /* opens one.
inline int scaled_rank(const tensorflow::Tensor& tensor) { return times_base(tensor.dims() + 1); }
inline int ask(const std::function<int(short)>& question) { return question(6) + 1; }
inline void release_with(void (*deallocator)(void*)) { deallocator(nullptr); }
struct view { int error = 1; };  // The runtime has these two names too.
inline int exchange() { return 2; }
"""
PROGRAM = r"""
#include <stdio.h>
#include "tfraw/mine.h"
#include "tfraw/tensorflow_core_framework_tensor.h"

static int32_t refuse(void* context, int16_t number, tfraw_error** error) {
  (void)context;
  *error = tfraw_error_new(TFRAW_ERROR_VALUE, 3, "refused", 7);
  return number;
}

int main(void) {
  tfraw_error* error = NULL;
  tfraw_Tensor* tensor = tfraw_Tensor__new__float32(1, &error);
  const tfraw_Int16ToInt32Fn__callback callback = refuse;
  tfraw_Int16ToInt32Fn* question = tfraw_Int16ToInt32Fn__new__callback(callback, NULL, NULL, &error);
  printf("%d ", tfraw_scaled_rank__Tensor_cref(tensor, &error));
  printf("%d ", tfraw_ask__Int16ToInt32Fn_cref(question, &error));
  puts(error->message);
  return 0;
}
"""
PRINTED = "42 1 refused\n"
CMAKE_LISTS = """
cmake_minimum_required(VERSION 3.13)
project(program C)
find_package(tfraw 0.3 REQUIRED)
find_package(tfraw_mine REQUIRED)
add_executable(program program.c)
target_link_libraries(program tfraw::tfraw tfraw::mine)
"""


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("work")
    yield folder
    shutil.rmtree(folder)  # pytest would keep the libraries of its last three runs.


@pytest.fixture(scope="module")
def addon(work):
    """It has a library of the user's, which finds another by its rpath."""
    sources = work / "sources"
    (sources / "private").mkdir(parents=True)
    (sources / "mine.h").write_text(HEADER)
    for code, options in {
        "int base() { return 42; }": ["-o", "private/libbase.so", "-Wl,-rpath,/opt"],
        "int base(); int times_base(int x) { return x * base(); }": [
            *("-o", "libtimes.so", "-Wl,-soname,libtimes.so.1", "-Lprivate", "-lbase", f"-Wl,-rpath,{sources}/private")
        ],
    }.items():
        command = ["c++", "-shared", "-fPIC", "-xc++", "-", *options]
        subprocess.run(command, input=code.encode(), cwd=sources, check=True)
    (sources / "libtimes.so.1").symlink_to("libtimes.so")
    run_tfraw("addon", "mine", "--header", "mine.h", "--lib", "libtimes.so", cwd=sources, check=True)
    return sources / "mine"


@pytest.fixture(scope="module")
def bundled(work, addon):
    """The bundle, after a move to a path with a space, and what the command printed."""
    printed = run_tfraw("bundle", work / "made", "--addon", "mine", cwd=addon.parent, check=True).stdout
    return (work / "made").rename(work / "moved here"), printed


@pytest.fixture
def bundle(bundled):
    return bundled[0]


@pytest.fixture
def link(tool, tmp_path):
    def with_(linker, *folders):
        (tmp_path / "program.c").write_text(PROGRAM)
        if linker == "cmake":
            (tmp_path / "CMakeLists.txt").write_text(CMAKE_LISTS)
            tool("cmake", ".", f"-DCMAKE_PREFIX_PATH={';'.join(map(str, folders))}", cwd=tmp_path)
            tool("cmake", "--build", ".", cwd=tmp_path)
            return tmp_path / "program"
        if linker == "pkg-config":
            path = ":".join(f"{folder}/lib/pkgconfig" for folder in folders)
            flags = tool("pkg-config", "--cflags", "--libs", "tfraw_mine", env={"PKG_CONFIG_PATH": path}).stdout
        else:
            flags = run_tfraw("info", "--cflags", "--libs", "--addon", folders[-1], check=True).stdout
        tool(*STRICT_C, "program.c", *shlex.split(flags), "-o", "program", cwd=tmp_path)
        return tmp_path / "program"

    return with_


@pytest.fixture
def run_alone(tool, addon):
    """With an empty file system over Python, its packages, the cache and the add-on's sources."""

    def run(program, *arguments):
        hidden = [sys.prefix, find_installed().package, layout.cache_root(), addon.parent]
        loaded = re.findall(r"=> (.*) \(0x", tool("ldd", program).stdout)
        assert loaded and not [path for path in loaded for folder in hidden[1:] if path.startswith(str(folder))]
        command = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
        if not shutil.which("unshare") or tool(*command, "mount -t tmpfs none /tmp", check=False).returncode:
            return tool(program, *arguments).stdout
        folders = sorted((str(folder) for folder in hidden if str(folder) != "/usr"), reverse=True)
        mounts = "".join(f"mount -t tmpfs none {shlex.quote(folder)}; " for folder in folders)
        return tool(*command, mounts + 'exec env -i "$@"', "sh", program, *arguments).stdout

    return run


@pytest.mark.parametrize("linker", ["tfraw info", "pkg-config", "cmake"])
def test_a_program_links_an_addon_and_its_build(linker, link, tool, build, addon):
    assert tool(link(linker, build, addon)).stdout == PRINTED


@pytest.mark.parametrize("linker", ["pkg-config", "cmake"])
def test_a_program_needs_only_the_bundle(linker, link, run_alone, bundle):
    assert run_alone(link(linker, bundle)) == PRINTED


def test_a_program_moves_with_its_bundle_and_runs_a_model(tool, run_alone, bundle, tmp_path):
    model = saved_models.save_model(tmp_path / "model")
    (tmp_path / "app").mkdir()
    home = bundle.rename(tmp_path / "app/tfraw")
    try:
        flags = [f"-I{home}/include", f"-L{home}/lib", "-ltfraw", "-Wl,--allow-shlib-undefined"]
        flags.append("-Wl,-rpath,$ORIGIN/tfraw/lib")
        tool(*STRICT_C, EXAMPLES / "embedding/saved_model.c", *flags, "-o", tmp_path / "app/serve")
        home = (tmp_path / "app").rename(tmp_path / "deployed") / "tfraw"
        assert run_alone(tmp_path / "deployed/serve", model, *saved_models.ARGUMENTS) == saved_models.OUTPUT
    finally:
        home.rename(bundle)


def test_a_bundle_has_what_programs_need_and_no_more(tool, bundled):
    bundle, printed = bundled
    assert set(os.listdir(bundle)) == {
        *("bundle.json", "cdef", "include", "lib", "licenses", "manifest", "manifest.schema.json"),
        *("tfraw.json", "tfraw_mine.json"),
    }
    assert (bundle / json.loads((bundle / "tfraw_mine.json").read_bytes())["library"]).is_file()
    assert "Apache License" in (bundle / "licenses/tensorflow/LICENSE").read_text()
    assert (bundle / "licenses/tensorflow/THIRD_PARTY_NOTICES.txt").is_file()
    paths = list(bundle.rglob("*"))
    assert not any(path.is_symlink() for path in paths)
    size = sum(path.stat().st_size for path in paths if path.is_file())
    assert abs(int(re.search(r"\(([\d,]+) MB\)", printed)[1].replace(",", "")) - size / 1e6) < 2

    libraries = sorted(bundle.glob("lib/*.so*"))
    described = tool("readelf", "--wide", "--dynamic", *libraries).stdout
    assert set(re.findall(r"Library r\w*path: \[(.*)\]", described)) == {"$ORIGIN"}
    sections = tool("readelf", "--section-headers", *bundle.glob("lib/libt[ef]*"))
    assert ".symtab" not in sections.stdout and not sections.stderr
    versions = re.findall(r"GLIBC_([\d.]+)", tool("objdump", "--private-headers", *libraries).stdout)
    assert f"glibc {max(versions, key=lambda version: list(map(int, version.split('.'))))} " in printed


def test_cmake_tells_addons_apart_by_their_capitals(tool, tmp_path):
    for name in ("", "Mine", "mine"):
        write_packages(tmp_path, "2.22.0", name)
    finds = (
        f"find_package(tfraw_{n} 0.3 REQUIRED)\nget_target_property(x tfraw::{n} TYPE)\n" for n in ("Mine", "mine")
    )
    (tmp_path / "CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.13)\nproject(p NONE)\n{''.join(finds)}")
    assert "Generating done" in tool("cmake", ".", f"-DCMAKE_PREFIX_PATH={tmp_path}", cwd=tmp_path).stdout


def test_a_full_disk_leaves_nothing(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    command = [sys.executable, "-m", "tfraw", "bundle", tmp_path / "bundle"]
    failed = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit)
    assert failed.returncode == 1 and "Free some space" in failed.stderr and not os.listdir(tmp_path)


def test_an_addon_is_remade_when_its_build_is_another(addon, work):
    copy = shutil.copytree(addon, work / "copy", symlinks=True)
    record = json.loads((copy / "build.json").read_bytes())
    (copy / "build.json").write_text(json.dumps(record | {"base": [], "inputs": "of another build"}))
    refused = run_tfraw("info", "--libs", "--addon", copy)
    assert refused.returncode == 1 and f"Run `tfraw rebuild {copy}`" in refused.stderr
    assert run_tfraw("rebuild", copy, "--show", check=True).stdout.startswith("tfraw addon mine --header /")
    run_tfraw("rebuild", copy, check=True)
    assert "-ltfraw_mine" in run_tfraw("info", "--libs", "--addon", copy, check=True).stdout


@pytest.mark.long
def test_an_addon_from_python_comes_with_those_below_it(tool, tmp_path):
    script = """
        import tfraw
        tfraw.cpp("struct Linked { int number = 5; };")
        print(tfraw.cpp("inline int linked_number() { return Linked().number; }"))
    """
    folder = run_script(script).strip()
    flags = shlex.split(run_tfraw("info", "--cflags", "--libs", "--addon", folder, check=True).stdout)
    source = f'#include "tfraw/{os.path.basename(folder)}.h"\nint main(void) {{ return tfraw_linked_number(0); }}'
    tool(*STRICT_C, "-xc", "-", *flags, "-o", tmp_path / "program", input=source)
    assert tool(tmp_path / "program", check=False).returncode == 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["addon", "../up", "--header", "mine.h"], "cannot name an add-on"),
        (["addon", "types", "--header", "mine.h"], "uses the name types"),
        (["addon", "other"], "with --header"),
        (["addon", "other", "--header", "absent.h"], "absent.h does not exist"),
        (["addon", "other", "--header", "mine.h", "--out", "mine"], "holds the add-on mine"),
        (["addon", "private", "--header", "mine.h"], "is not a tfraw build"),
        (["build", "--out", "mine"], "holds the add-on mine"),
        (["bundle", "new", "--addon", "absent"], "There is no add-on in"),
        (["bundle", "private"], "libbase.so is no part of a bundle"),
        (["bundle", "mine.h"], "is not a folder"),
        (["bundle", "mine.h/below"], "mine.h is not a folder"),
    ],
)
def test_refusals_change_nothing(addon, arguments, message):
    before = sorted(addon.parent.rglob("*"))
    refused = run_tfraw(*arguments, cwd=addon.parent)
    assert refused.returncode == 1 and message in refused.stderr and "Traceback" not in refused.stderr
    assert sorted(addon.parent.rglob("*")) == before


def test_only_an_earlier_bundle_is_replaced_and_only_by_a_whole_one(tmp_path):
    def write(name, fails=False):
        with replacing(tmp_path, BUNDLE) as stage:
            (stage / "lib").mkdir()
            (stage / "lib" / name).touch()
            if fails:
                raise KeyboardInterrupt

    def contents():
        return sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*"))

    (tmp_path / ".tfraw-partial/new/lib").mkdir(parents=True)  # As after a kill.
    write("first")
    write("second")
    with pytest.raises(KeyboardInterrupt):
        write("third", fails=True)
    assert contents() == ["bundle.json", "lib", "lib/second"]
    (tmp_path / "lib/mine").touch()
    with pytest.raises(UserError, match="lib/mine is no part"):
        write("fourth")
    assert contents() == ["bundle.json", "lib", "lib/mine", "lib/second"]
