"""Compiles C++ ops into a library for `tf.load_op_library`, with nothing of tfraw in it."""

from __future__ import annotations

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from tfraw_codegen import files, vendored
from tfraw_codegen.errors import SourceError
from tfraw_codegen.reading import TEXT_PATH, with_its_line
from tfraw_codegen.target import LIBCXX, Target, with_vendored_headers
from tfraw_codegen.toolchain import Compiler, find_compiler
from tfraw_codegen.toolchain.diagnostics import parse_errors
from tfraw_codegen.toolchain.jobs import Runner

# As for `tfraw.cpp`, a source may leave these out.
_USUAL_HEADERS = ("op.h", "op_kernel.h", "common_shape_fns.h", "register_types.h")
_NOT_FOUND = re.compile(r"(.+): No such file or directory|'(.+)' file not found")
_UNDEFINED = re.compile(r"undefined (?:reference to [`']|symbol: )(.+?)'?$", re.MULTILINE)


def compile_op_library(
    target: Target, source: str | Sequence[Path], include_dirs: Sequence[Path], libraries: Sequence[Path], out: Path
) -> None:
    """`source` is a text or files."""
    compiler = find_compiler(target.flags)
    compiler.require_fit(target)
    with files.scratch_dir() as scratch:
        runner, text = Runner(scratch), source if isinstance(source, str) else None
        paths = [scratch / TEXT_PATH] if isinstance(source, str) else source
        if text is not None:
            paths[0].parent.mkdir()
            paths[0].write_text(text, "utf-8", "surrogateescape")
        objects = [scratch / f"{number}.o" for number in range(len(paths))]

        def compile_all(wider: Target) -> None:
            for path, made in zip(paths, objects, strict=True):
                _compile(compiler, runner, wider, path, include_dirs, made)

        try:
            with_vendored_headers(target, compile_all)
        except SourceError as problem:
            raise with_its_line(problem, text) from None
        _link(compiler, runner, target, objects, libraries, linked := scratch / "ops.so")
        shutil.copy(linked, out)


def _compile(
    compiler: Compiler, runner: Runner, target: Target, source: Path, include_dirs: Sequence[Path], out: Path
) -> None:
    command = [*compiler.command, *compiler.common_flags, *target.flags, "-O2", "-w"]
    command += (f"-I{folder}" for folder in (*target.include_dirs, *include_dirs))
    if source.match(TEXT_PATH) or not re.search(rb'#\s*include\s*["<]tensorflow/', source.read_bytes()):
        command += (word for name in _USUAL_HEADERS for word in ("-include", f"tensorflow/core/framework/{name}"))
    succeeded, output = runner.run([*command, "-c", "-xc++", source, "-o", out])
    if succeeded:
        return
    if not (errors := parse_errors(output)):
        raise SourceError(f"{source} does not compile: {output.strip()}")
    if missing := _NOT_FOUND.fullmatch(errors[0].message):
        raise vendored.MissingHeader(str(errors[0]), missing[1] or missing[2], Path(errors[0].places[0][0]))
    raise SourceError(str(errors[0]))


def _link(
    compiler: Compiler, runner: Runner, target: Target, objects: Sequence[Path], libraries: Sequence[Path], out: Path
) -> None:
    """By name and with no path, since the process that loads it has loaded TensorFlow's libraries already."""
    command = [
        *compiler.command,
        "-shared",
        "-pthread",
        *map(str, objects),
        "-Wl,--no-undefined,--allow-shlib-undefined",
    ]
    command += ["-Wl,-rpath,$ORIGIN"] if libraries else []
    system = ["-ldl", *(["-nostdlib++", "-l:libunwind.a"] if LIBCXX in target.flags else [])]
    # TensorFlow's second library takes the linker seconds, and few ops need it.
    for count in dict.fromkeys((1, len(target.libraries))):
        needed = (*target.libraries[:count], *libraries)
        named = [word for library in needed for word in (f"-L{library.parent}", f"-l:{library.name}")]
        succeeded, output = runner.run([*command, *named, *system, "-o", out])
        if succeeded:
            return
    if undefined := _UNDEFINED.search(output):
        raise SourceError(f"The ops need {undefined[1]}, which no library exports. Name the one that does in `lib`.")
    raise SourceError(f"The ops cannot be linked: {output.strip()}")
