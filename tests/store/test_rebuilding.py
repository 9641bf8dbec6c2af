"""Whatever is wrong with a build, the command in the error makes it again with all its options."""

import json
import os
import re
import shlex
import shutil
import subprocess
import zipfile

import pytest

pytestmark = pytest.mark.builds

# `tfraw build`, but with none of TensorFlow's headers, so that it takes seconds.
BUILD = """
from pathlib import Path
from tfraw_codegen.commands.build import make_build
from tfraw_codegen.pipeline import Options
from tfraw_codegen.request import Request
from tfraw_codegen.rules import CPP_RULES
from tfraw_codegen.target import find_target

request = Request(
    tensorflow=tf and Path(tf),
    listings=(Path("my files/wanted.txt"),),
    headers=(Path("own.h"),),
    include_dirs=(Path("my files"),),
    libraries=(Path("my files/libown.so"),),
    rules=(Path("my files/own.toml"),),
    base_rules=CPP_RULES,
    strict=True,
)
make_build(request, find_target(request.tensorflow), Options(out and Path(out)))
"""


@pytest.fixture
def files(env, user_library):
    folder = env.folder / "my files"
    folder.mkdir()
    shutil.copy(user_library, folder)
    (folder / "own.h").write_text('extern "C" int own();\n')
    (folder / "own.toml").write_text('[[member]]\nmatch = "own"\nrename = "renamed"\n')
    (folder / "wanted.txt").write_text("tensorflow.renamed\n")
    return folder


def build(env, out=None, tf=None):
    return env.run(f"out, tf = {out!r}, {tf!r}\n{BUILD}")


def tfraw_elsewhere(env, command, **options):
    """Runs a command line in another folder than the one in which the build was made."""
    arguments = shlex.split(command)[1:]
    code = f"import os; os.chdir('env'); from tfraw_codegen.cli import main; raise SystemExit(main({arguments!r}))"
    return env.run(code, **options)


def advice(message):
    return re.search(r"`(tfraw (re)?build[^`]*)`", message)[1]


def request_in(env, **variables):
    """That of the build in use, which must be whole and show the effect of the rules."""
    home = env.tfraw("info", "--path", **variables)
    with open(f"{home}/tfraw.json") as manifest, open(f"{home}/build.json") as record:
        assert [function["python"] for function in json.load(manifest)["functions"]] == ["renamed"]
        return json.load(record)["request"]


@pytest.mark.parametrize("out", [None, "the build"])
def test_after_an_upgrade_and_after_damage(env, files, out):
    variables = {"TFRAW_BUILD": out} if out else {}
    build(env, out)
    request = request_in(env, **variables)
    assert request == {
        "listings": [f"{files}/wanted.txt"],
        "headers": [f"{files}/own.h"],
        "include_dirs": [str(files)],
        "libraries": [f"{files}/libown.so"],
        "rules": [f"{files}/own.toml"],
        "base_rules": ["cpp.toml"],
        "strict": True,
    }
    assert env.tfraw("rebuild", **variables).startswith("Up to date")

    def cure():
        tfraw_elsewhere(env, advice(env.tfraw("info", "--path", status=1, **variables)))
        assert request_in(env, **variables) == request

    env.install(2)
    cure()
    home = env.tfraw("info", "--path", **variables)
    for name in ("build.json", "lib/libtfraw.so"):
        os.truncate(f"{home}/{name}", 300)
        cure()


def test_a_file_that_moved_is_asked_for_and_others_can_be_added(env, files):
    build(env, "out")
    before = (env.folder / "out/build.json").read_bytes()
    (files / "own.toml").rename(env.folder / "own.toml")
    error = env.tfraw("rebuild", "out", status=1)
    assert f"{files}/own.toml" in error and advice(error).endswith("--rules PLACE/own.toml")
    assert (env.folder / "out/build.json").read_bytes() == before
    (files / "more.h").write_text("struct More;\n")
    env.tfraw("rebuild", "out", "--rules", "own.toml", "--header", "more.h", "-I", "my files")
    request = request_in(env, TFRAW_BUILD="out")
    assert request["rules"] == [f"{env.folder}/own.toml"]
    assert request["headers"] == [f"{files}/own.h", f"{files}/more.h"]
    shown = shlex.split(env.tfraw("rebuild", "out", "--show"))
    assert shown[:4] == ["tfraw", "build", "--listing", f"{files}/wanted.txt"]
    assert shown[-3:] == ["--strict", "--out", f"{env.folder}/out"]


def test_a_build_for_another_wheel_stays_for_it(env, files, releases):
    os.rename(shutil.make_archive(env.folder / "other", "zip", releases[2]), env.folder / "other.whl")
    build(env, "out", "other.whl")
    env.tfraw("clean", "--all")
    tfraw_elsewhere(env, advice(env.tfraw("info", "--path", status=1, TFRAW_BUILD="out")))
    (env.folder / "other.whl").unlink()
    env.tfraw("rebuild", "out")
    assert "for tensorflow-cpu 9.2.0" in env.tfraw("info", TFRAW_BUILD="out")
    env.tfraw("clean", "--all")
    assert advice(env.tfraw("rebuild", "out", status=1)).endswith("--tf PATH")


def test_a_wheel_names_its_files_but_not_their_places(env, other_env, files):
    build(env)
    wheel = env.tfraw("wheel")
    with zipfile.ZipFile(wheel) as archive:
        assert not any(b"a place" in archive.read(f"tfraw_build/{name}") for name in ("build.json", "request.json"))
    subprocess.run([other_env.python, "-m", "pip", "install", "-q", "--no-index", "--no-deps", wheel], check=True)
    other_env.install(2)
    error = tfraw_elsewhere(other_env, advice(other_env.tfraw("info", "--path", status=1)), status=1)
    assert "wanted.txt, own.h, my files, libown.so, own.toml" in error
    words = [
        word.replace("PLACE/my files", "PLACE").replace("PLACE", str(files)) for word in shlex.split(advice(error))
    ]
    other_env.tfraw(*words[1:])
    shutil.rmtree(other_env.site / "tfraw_build")
    assert request_in(other_env) == request_in(env)


def test_another_build_in_the_cache_is_not_replaced(env, files):
    env.build()
    old = env.tfraw("info", "--path")
    env.install(2)
    build(env)
    assert "already has a build" in env.tfraw("rebuild", old, status=1)
    assert "headers" in request_in(env)


def test_what_is_not_a_build_is_refused(env):
    assert "There is no tfraw build in /nowhere" in env.tfraw("rebuild", "/nowhere", status=1)
    assert advice(env.tfraw("rebuild", status=1)) == "tfraw build"
    env.build(out="out")
    assert "would narrow it" in env.tfraw("rebuild", "out", "--listing", "any.txt", status=1)
    for name in ("build.json", "request.json"):
        (env.folder / "out" / name).write_text("[")
    assert "Cannot tell which options" in env.tfraw("rebuild", "out", status=1)
