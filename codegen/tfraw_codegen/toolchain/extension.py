"""Compiles a C source as a Python extension for the stable ABI."""

import shutil
import sysconfig
import time
from collections.abc import Sequence
from pathlib import Path

from tfraw_codegen import files
from tfraw_codegen.errors import UserError
from tfraw_codegen.toolchain.cache import Headers, cache_key, object_cache
from tfraw_codegen.toolchain.compiler import Compiler
from tfraw_codegen.toolchain.diagnostics import first_error
from tfraw_codegen.toolchain.jobs import Runner


def compile_extension(compiler: Compiler, source: Path, include_dirs: Sequence[Path], out: Path) -> None:
    """Writes `out`, such as `name.abi3.so`."""
    source = source.absolute()
    folders = [source.parent, *(folder.absolute() for folder in include_dirs), *python_include_dirs()]
    options = [*compiler.common_flags, "-shared", "-O2", "-DNDEBUG", "-DPy_LIMITED_API=0x030A0000"]
    headers = Headers(folders)
    cache = object_cache(headers)
    key = cache_key("extension", compiler.identity, options, source.read_bytes().hex())
    with files.scratch_dir() as scratch:
        built, depfile = scratch / "extension.so", scratch / "extension.d"
        if cache.fetch(key, built) is None:
            started = time.time_ns()
            command = [*compiler.command, *options, *(f"-I{folder}" for folder in folders)]
            # The C++ driver would add its standard library, which an extension in C has no use for.
            succeeded, output = Runner(scratch).run(
                [*command, "-Wl,--as-needed", "-MD", "-MT", "out", "-MF", depfile, "-x", "c", source, "-o", built]
            )
            if not succeeded:
                raise UserError(f"The Python extension {source.name} does not compile: {first_error(output)}")
            cache.store(key, built, headers.read_depfile(depfile, started, [source]))
        out.parent.mkdir(parents=True, exist_ok=True)
        out.unlink(missing_ok=True)  # Writing over a loaded library would crash its process.
        shutil.copy(built, out)


def python_include_dirs() -> list[Path]:
    """Raises UserError if Python's headers are not installed."""
    folders = [Path(sysconfig.get_path(name)) for name in ("include", "platinclude")]
    if not (folders[0] / "Python.h").is_file():
        raise UserError(
            f"Python.h is not in {folders[0]}. Install Python's headers: "
            f"`apt install python{sysconfig.get_python_version()}-dev` or `dnf install python3-devel`."
        )
    return folders
