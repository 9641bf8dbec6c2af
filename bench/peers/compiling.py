"""Compiles the peers that are written in C++, once for each TensorFlow, compiler and source."""

from __future__ import annotations

import functools
import hashlib
import importlib
import importlib.util
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

from bench.timing import Missing
from tfraw_codegen.target import find_target
from tfraw_codegen.toolchain.compiler import find_compiler

SOURCES = Path(__file__).parent
CACHE = SOURCES.parents[1] / "build" / "bench"

_failures: set[Path] = set()  # So that each row does not try again.


@functools.cache
def plain_program() -> Path:
    return _compiled("plain", [])


@functools.cache
def binding(library: str) -> ModuleType:
    """The hand-written binding that uses pybind11 or nanobind."""
    try:
        package = importlib.import_module(library)
    except ImportError:
        raise Missing(f"{library} is not installed") from None
    home = Path(package.__path__[0])
    options = ["-shared", "-fPIC", "-fvisibility=hidden", f"-DPEER_VERSION={package.__version__}"]
    options += [f"-I{folder}" for folder in (home / "include", *map(sysconfig.get_path, ("include", "platinclude")))]
    if library == "nanobind":  # As its own build would: it has a run-time part, which needs this flag.
        options += [f"-I{home}/ext/robin_map/include", "-fno-strict-aliasing", f"{home}/src/nb_combined.cpp"]
    name = f"with_{library}"
    spec = importlib.util.spec_from_file_location(name, _compiled(name, options, ".so"))
    assert spec and spec.loader
    try:
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    except ImportError as error:
        raise Missing(f"the {library} binding does not load: {error}") from None
    return module


def _compiled(name: str, options: list[str], suffix: str = "") -> Path:
    target = find_target()
    compiler, source = find_compiler(target.flags), SOURCES / f"{name}.cc"
    command = [*compiler.command, "-O2", "-w", "-pthread", *target.flags, *options, str(source)]
    command += [f"-I{folder}" for folder in target.include_dirs]
    command += ["-fuse-ld=gold"] if shutil.which("ld.gold") else []
    command += ["-Wl,--no-as-needed", *map(str, target.libraries), f"-Wl,-rpath,{target.package}"]
    command += ["-Wl,--allow-shlib-undefined"]
    inputs = (command, compiler.identity, target.fingerprint, source.read_text(), (SOURCES / "members.h").read_text())
    out = CACHE / f"{name}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]}{suffix}"
    log = CACHE / f"{name}-compiler.log"
    if not out.exists() and out not in _failures:
        print(f"Compiling {source.name}, once", file=sys.stderr)
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = out.with_suffix(".partial")
        with log.open("w") as output:
            if subprocess.run([*command, "-o", partial], stdout=output, stderr=output).returncode:
                _failures.add(out)
            else:
                partial.replace(out)
    if out in _failures:
        raise Missing(f"{source.name} does not compile; see build/bench/{log.name}")
    return out
