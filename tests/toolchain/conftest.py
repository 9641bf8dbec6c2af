import shutil
import subprocess

import pytest

from tfraw_codegen.toolchain import ShimBuilder, find_compiler
from tfraw_codegen.toolchain.jobs import Runner

HEADER = """
#pragma once
namespace tiny {
int exported(int);
int absent(int);
inline int through_inline(int x) { return absent(x) + 1; }
struct NoKeyFunction { virtual int get() { return absent(2); } };
struct AbsentKeyFunction { virtual ~AbsentKeyFunction(); };
template <class T> int bad_inner(T t) { return t.no_such_member; }
template <class T> int bad_outer(T t) { return bad_inner(t); }
struct Counter { Counter() : value(exported(50)) {} int value; };
inline int& counter() { static Counter c; return c.value; }
inline int& per_thread() { static thread_local int value; return value; }
template <class T> struct Tag { static inline char id; };
int bump();
void* tag_of_int();
#ifdef IN_LIBRARY
inline int differs() { return 9; }
#else
inline __attribute__((noinline)) int differs() { return absent(9); }
#endif
struct Later;
}
"""
LIBRARY = """
#define IN_LIBRARY
#include "tiny.h"
int (*kept)() = tiny::differs;
int tiny::exported(int x) { return 2 * x; }
int tiny::bump() { per_thread() += 7; return ++counter(); }
void* tiny::tag_of_int() { return &Tag<int>::id; }
"""


class Project:
    """A tiny library, and builds against it that count the compiler's runs."""

    def __init__(self, folder, library):
        self.folder = folder
        self.library = library
        self.include = folder / "in clude"
        self.include.mkdir()
        (self.include / "tiny.h").write_text(HEADER)
        self.compiled = []
        self.builds = 0

    def build(self, *units, prelude='#include "tiny.h"\n', runtime=(), libraries=None):
        self.compiled.clear()
        self.builds += 1
        self.out = self.folder / f"out {self.builds}"
        libraries = [self.library] if libraries is None else libraries
        with ShimBuilder(find_compiler(), ["-std=c++17"], [self.include], libraries, prelude, 2) as builder:
            return builder.build(units, runtime, self.out)

    @property
    def shim(self):
        return self.out / "lib/libtfraw.so"


@pytest.fixture(scope="session")
def tiny_library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny, lib")
    (folder / "tiny.h").write_text(HEADER)
    (folder / "tiny.cc").write_text(LIBRARY)
    subprocess.run(["g++", "-std=c++17", "-shared", "-fPIC", "tiny.cc", "-o", "libtiny.so"], cwd=folder, check=True)
    return folder / "libtiny.so"


@pytest.fixture(params=["g++", "clang++"])
def any_compiler(request, monkeypatch):
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    monkeypatch.setenv("CXX", request.param)


@pytest.fixture
def project(tmp_path, tiny_library, monkeypatch):
    monkeypatch.setenv("TFRAW_CACHE", str(tmp_path / "the cache"))
    project = Project(tmp_path, tiny_library)
    run = Runner.run

    def counting_run(self, command):
        if "-MD" in command:
            project.compiled.append(command[-3].name)
        return run(self, command)

    monkeypatch.setattr(Runner, "run", counting_run)
    return project
