"""Throwaway environments, each with a one-function library laid out as TensorFlow's wheel is."""

import os
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

import tfraw_codegen
import tfraw_ffi
import tfraw_shim

BUILD = """
import os, sys
from pathlib import Path
from tfraw_codegen.store import staged_build
from tfraw_codegen.target import find_target
from tfraw_codegen.toolchain import Piece, ShimBuilder, Unit, find_compiler

target = find_target(tf and Path(tf))
libraries = [Path(name) for name in libraries]
code = 'extern "C" int release(); extern "C" int tfraw_answer() { return %s; }' % answer
with staged_build(target, out and Path(out), label, map(Path, dependencies), libraries) as stage:
    linked = [*target.libraries, *libraries]
    with ShimBuilder(find_compiler(), target.flags, target.include_dirs, linked, 'extern "C" int own();') as builder:
        assert not builder.build([Unit("main", "", (Piece("tfraw_answer", code),))], [], stage)
    for name, text in {
        "table/lazy.py": f"label = {label!r}",
        "include/tfraw.h": "int tfraw_answer(void);",
        "stubs/tfraw_bindings/__init__.pyi": "def answer() -> int: ...",
    }.items():
        (stage / name).parent.mkdir(parents=True)
        (stage / name).write_text(text)
"""
USE = """
import ctypes, sys
from tfraw_ffi.loader import load_library
from tfraw_ffi.locate import find_build

build = find_build()
answer = ctypes.CDLL("", handle=load_library(build)).tfraw_answer()
sys.path.append(str(build.path / "table"))
"""


def compile_library(path, code, *flags):
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["g++", "-shared", "-fPIC", *flags, "-xc", "-", "-o", path], input=code, text=True, check=True)
    return path


@pytest.fixture(scope="session")
def releases(tmp_path_factory):
    """Folders like site-packages, for the versions 9.1.0 and 9.2.0, whose `release()` gives 1 and 2."""
    sites = {}
    for number in (1, 2):
        site = sites[number] = tmp_path_factory.mktemp("release")
        name = "libtensorflow_framework.so.2"
        compile_library(site / "tensorflow" / name, f"int release() {{ return {number}; }}", f"-Wl,-soname,{name}")
        (site / "tensorflow/include/tensorflow").mkdir(parents=True)
        (site / "tensorflow/include/tensorflow/empty.h").touch()
        (site / "tensorflow/__init__.py").write_text(f"__version__ = '9.{number}.0'")
        (site / f"tensorflow_cpu-9.{number}.0.dist-info").mkdir()
        (site / f"tensorflow_cpu-9.{number}.0.dist-info/METADATA").touch()
    return sites


class Environment:
    def __init__(self, folder, releases):
        self.folder = folder
        self.releases = releases
        venv.create(folder / "env", symlinks=True)
        self.python = folder / "env/bin/python"
        self.site = next(folder.glob("env/lib/python*/site-packages"))
        # tfraw and its dependencies, after this environment's own packages.
        paths = [Path(package.__file__).parents[1] for package in (tfraw_codegen, tfraw_ffi, tfraw_shim)]
        (self.site / "tfraw.pth").write_text("\n".join(map(str, [*paths, sysconfig.get_path("purelib")])))
        self.cache = folder / "the cache"
        self.variables = {name: value for name, value in os.environ.items() if not name.startswith("TFRAW_")}
        self.variables["TFRAW_CACHE"] = str(self.cache)
        self.install(1)

    def install(self, number):
        for old in self.site.glob("tensorflow*"):
            shutil.rmtree(old)
        shutil.copytree(self.releases[number], self.site, dirs_exist_ok=True)

    def start(self, code, **variables):
        return subprocess.Popen(
            [self.python, "-c", code],
            env={**self.variables, **variables},
            cwd=self.folder,
            text=True,
            **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
        )

    def run(self, code, status=0, **variables):
        """Its output, or the last line of its errors if it is meant to fail."""
        process = self.start(code, **variables)
        output, errors = process.communicate()
        assert process.returncode == status, errors
        return errors.strip().rpartition("\n")[2] if status else output.strip()

    def build_script(self, label="first", out=None, tf=None, dependencies=(), libraries=(), answer="release()"):
        values = {"label": label, "out": out and str(out), "tf": tf and str(tf), "answer": answer}
        values.update(dependencies=list(map(str, dependencies)), libraries=list(map(str, libraries)))
        return f"globals().update({values!r})\n{BUILD}"

    def build(self, *args, status=0, **kwargs):
        return self.run(self.build_script(*args, **kwargs), status)

    def use_script(self, before="", after=""):
        return f"{before}\n{USE}\n{after}\nimport lazy\nprint(answer, lazy.label)"

    def use(self, before="", after="", **kwargs):
        return self.run(self.use_script(before, after), **kwargs)

    def start_user(self, **variables):
        """A process that has loaded the build, and imports a module from it once it is sent a line."""
        process = self.start(self.use_script(after="print(flush=True); input()"), **variables)
        assert process.stdout.readline() == "\n"
        return process

    def tfraw(self, *arguments, **kwargs):
        return self.run(f"from tfraw_codegen.cli import main; raise SystemExit(main({arguments!r}))", **kwargs)


@pytest.fixture
def env(tmp_path, releases):
    return Environment(tmp_path / "a place", releases)


@pytest.fixture
def other_env(tmp_path, releases):
    return Environment(tmp_path / "elsewhere", releases)


@pytest.fixture
def user_library(tmp_path):
    return compile_library(tmp_path / "own/libown.so", "int own() { return 70; }", "-Wl,-soname,libown.so.1")
