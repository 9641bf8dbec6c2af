"""What users stored with each release still opens. The releases come from git, and build small headers."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

from support import ROOT, run, run_script, run_tfraw
from tfraw_codegen.rules import DEFAULT_RULES
from tfraw_codegen.rules.load import load_rules
from tfraw_codegen.store.stubs import expose_stubs
from tfraw_codegen.target import find_target
from tfraw_codegen.toolchain import find_compiler
from tfraw_ffi.locate import find_build

pytestmark = pytest.mark.builds

COMMITS = {"0.1.0": "9d12785", "0.2.0": "36f9a65"}
# A release's `tfraw build`, without the rules that bind TensorFlow.
OLD_BUILD = """
import dataclasses, sys
from tfraw_codegen import cli
from tfraw_codegen.commands import build, options
from tfraw_codegen.rules.load import CPP_RULES

assert cli.__version__ == sys.argv.pop(1)
build.request_from = lambda *given: dataclasses.replace(options.request_from(*given), base_rules=CPP_RULES)
sys.exit(cli.main(["build", *sys.argv[1:]]))
"""
FILES = {
    "src/own.h": "#include <parts/size.h>\n"
    "namespace own { struct Part { Size size() const { return 3; } }; int twice(int x); Part* NewPart(); }\n",
    "src/extra.h": "namespace own { inline int one() { return 1; } }\n",
    "vendor/parts/size.h": "using Size = int;\n",
    "own.cc": '#include "src/own.h"\nint own::twice(int x) { return 2 * x; }\n'
    "own::Part* own::NewPart() { return new Part; }\n",
    "wanted.txt": "Part\nint Part.size()\n",
    # A guard leaves no trace in the manifest, and ownership does.
    "guard.toml": "[[member]]\nmatch = 'own::twice'\nbefore = 'tfraw::require($x != 0, \"not 0\")'\n",
    "owned.toml": "[[member]]\nmatch = 'own::NewPart'\nresult = 'owned'\n",
    "main.c": '#include "tfraw.h"\nint main(void) { return tfraw_own__twice__int32(21, 0); }\n',
}
OPTIONS = ("--header", "src/own.h", "src/extra.h", "-I", "vendor", "--lib", "libown.so")
USE = "import tfraw; print(tfraw.own.twice(4), tfraw.own.one())"


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    yield {"TFRAW_CACHE": str(tmp_path_factory.mktemp("cache")), "TFRAW_BUILD": ""}
    expose_stubs(find_build().home)  # A build into any cache takes over this environment's stubs.


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "a project"
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    flags = ["-shared", "-fPIC", "-Ivendor"]
    subprocess.run([*find_compiler().command, *flags, "own.cc", "-o", "libown.so"], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folders = {}
    for version, commit in COMMITS.items():
        archive = subprocess.run(["git", "-C", ROOT, "archive", commit], capture_output=True)
        if archive.returncode:
            pytest.skip(f"git has no commit {commit} here: clone the whole history")
        folders[version] = tmp_path_factory.mktemp("release")
        subprocess.run(["tar", "-x", "-C", folders[version]], input=archive.stdout, check=True)
    return folders


@pytest.fixture
def old_build(sources, project, cache):
    def build(*options, version="0.1.0"):
        path = ":".join(str(sources[version] / name) for name in (".", "codegen", "ffi", "shim"))
        run("-c", OLD_BUILD, version, *options, cwd=project, env=cache | {"PYTHONPATH": path})

    return build


def contents(folder):
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def advice(message):
    return [shlex.split(command) for command in re.findall(r"`tfraw (rebuild[^`]*)`", message)]


def refusal(*arguments, **options):
    finished = run_tfraw(*arguments, **options)
    assert finished.returncode == 1 and "Traceback" not in finished.stderr
    return finished.stdout + finished.stderr


def test_a_moved_build_is_migrated_by_the_command_in_every_error(old_build, project, cache, tmp_path):
    old_build(*OPTIONS, "--out", "out")
    home = (project / "out").rename(tmp_path / "moved build")
    variables = cache | {"TFRAW_BUILD": str(home)}
    flags = [f"-I{home}/include", f"-L{home}/lib", f"-Wl,--allow-shlib-undefined,-rpath,{home}/lib", "-ltfraw"]
    subprocess.run(["cc", project / "main.c", *flags, "-o", tmp_path / "program"], check=True)

    command = ["rebuild", str(home)]
    assert advice(run("-c", USE, env=variables, check=False).stderr) == [command]
    for arguments in (["api", "twice"], ["diff", home, home], ["info"], ["wheel", "--out", tmp_path]):
        assert advice(refusal(*arguments, env=variables)) == [command]
    assert subprocess.run([tmp_path / "program"]).returncode == 42

    run_tfraw(*command, env=variables, cwd=tmp_path, check=True)
    assert run_script(USE, env=variables) == "8 1\n"
    assert subprocess.run([tmp_path / "program"]).returncode == 42
    assert json.loads((home / "build.json").read_text())["request"] == {
        "headers": [f"{project}/src/own.h", f"{project}/src/extra.h"],
        "include_dirs": [f"{project}/vendor"],
        "libraries": [f"{project}/libown.so"],
        "base_rules": ["cpp.toml"],
    }


def test_a_build_in_the_cache_keeps_its_listing_and_its_strictness(old_build, project, cache, tmp_path):
    old_build(*OPTIONS, "--listing", "wanted.txt", "--strict")
    [command] = advice(run("-c", USE, env=cache, check=False).stderr)
    run_tfraw(*command, env=cache, cwd=tmp_path, check=True)
    assert run_script("import tfraw; print(tfraw.own.Part().size())", env=cache) == "3\n"
    shown = shlex.split(run_tfraw("rebuild", "--show", env=cache).stdout)
    assert (shown[2:4], shown[-1]) == (["--listing", f"{project}/wanted.txt"], "--strict")


def test_every_rules_file_is_asked_for(old_build, project, cache):
    old_build(*OPTIONS, "--rules", "owned.toml", "guard.toml", "--out", "out")
    before, options = contents(project), {"env": cache, "cwd": project}
    for some in ([], ["--rules", "owned.toml"]):
        assert advice(refusal("rebuild", "out", *some, **options))[0][-2:] == ["--rules", "FILE"]
    assert "tfraw_own__NewPart" in refusal("rebuild", "out", "--complete", **options)
    assert contents(project) == before

    run_tfraw("rebuild", "out", "--rules", "owned.toml", "guard.toml", **options, check=True)
    guarded = run("-c", "import tfraw; tfraw.own.twice(0)", env={"TFRAW_BUILD": str(project / "out")}, check=False)
    assert "not 0" in guarded.stderr


def test_files_that_are_gone(old_build, project, cache):
    old_build(*OPTIONS, "--listing", "wanted.txt", "--out", "out")
    (project / "wanted.txt").unlink()
    (project / "src/extra.h").rename(project / "extra.h")
    before, options = contents(project), {"env": cache, "cwd": project}
    assert advice(refusal("rebuild", "out", **options))[0][-2:] == ["--header", "PLACE/extra.h"]
    error = refusal("rebuild", "out", "--header", "extra.h", **options)
    assert "wanted.txt" in error and contents(project) == before

    run_tfraw(*advice(error)[-1], **options, check=True)
    shutil.rmtree(f"{cache['TFRAW_CACHE']}/listings")  # The build itself holds the listing that its report gave.
    assert run_tfraw("rebuild", "out", **options, check=True).stdout.startswith("Up to date")
    script = "import tfraw; print(tfraw.own.Part().size(), tfraw.own.one())"
    assert run_script(script, env={"TFRAW_BUILD": str(project / "out")}) == "3 1\n"


def test_a_damaged_build_is_left_alone(old_build, project, cache):
    old_build(*OPTIONS, "--out", "out")
    (project / "out/tfraw.json").write_text("{")
    before = contents(project)
    assert "Cannot tell which options" in refusal("rebuild", project / "out", env=cache)
    assert contents(project) == before


def test_a_build_that_recorded_its_options_is_made_again_with_its_rules(old_build, project, cache):
    old_build(*OPTIONS, "--rules", "owned.toml", "guard.toml", "--out", "out", version="0.2.0")
    variables = cache | {"TFRAW_BUILD": str(project / "out")}
    [command] = advice(run("-c", USE, env=variables, check=False).stderr)
    run_tfraw(*command, env=variables, check=True)
    assert run_script(f"{USE}; print(tfraw.own.NewPart().referenceCount())", env=variables) == "8 1\n0\n"
    assert "not 0" in run("-c", "import tfraw; tfraw.own.twice(0)", env=variables, check=False).stderr


@pytest.mark.parametrize("release", COMMITS)
def test_every_rules_file_of_a_release_loads(sources, release):
    paths = sorted(path for path in sources[release].rglob("*.toml") if path.name != "pyproject.toml")
    version = find_target().version
    alone, added = load_rules(DEFAULT_RULES, version), load_rules([*DEFAULT_RULES, *paths], version)
    assert len(added.members) > len(alone.members) + 100 and len(added.classes) > len(alone.classes)
