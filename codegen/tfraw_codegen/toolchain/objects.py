"""Compiles the prelude, the units and the runtime, through the cache."""

import os
import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tfraw_codegen.cache import Cache, Dependencies, Headers, cache_key
from tfraw_codegen.errors import SourceError, UserError
from tfraw_codegen.toolchain.compiler import Compiler
from tfraw_codegen.toolchain.diagnostics import first_error
from tfraw_codegen.toolchain.jobs import Runner
from tfraw_codegen.toolchain.sifting import Sifter
from tfraw_codegen.toolchain.units import Unit

_SECTIONS = ("-ffunction-sections", "-fdata-sections")
_CXX_FLAGS = ("-O1", "-ftemplate-backtrace-limit=0", "-w")
# Collecting garbage touches every page of the precompiled prelude, which doubles the fixed cost of a unit.
_GCC_FLAGS = ("--param=ggc-min-heapsize=1048576",)
# Clang would inline a global function, and with it a second copy of the variables that an earlier add-on has.
_CLANG_FLAGS = ("-fsemantic-interposition", "-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp")
_MAKE_WORD = re.compile(r"(?:\\[ #]|\S)+")


@dataclass(frozen=True)
class Compiled:
    path: Path
    errors: dict[str, str]  # By the symbol of each piece left out.


class ObjectCompiler:
    """`precompile` must finish before the other methods are called; they can then run in parallel."""

    def __init__(
        self,
        compiler: Compiler,
        flags: Sequence[str],
        include_dirs: Sequence[Path],
        prelude: str,
        variant: object,
        runner: Runner,
    ) -> None:
        self._compiler = compiler
        self._flags = [*_SECTIONS, *_CXX_FLAGS, *(_CLANG_FLAGS if compiler.is_clang else _GCC_FLAGS), *flags]
        self._include_dirs = include_dirs
        self._prelude = prelude
        self._runner = runner
        self._headers = Headers(include_dirs)
        self._objects = Cache("objects", self._headers)
        self._preludes = Cache("preludes", self._headers)
        self._prelude_flags: list[str] = []
        self._prelude_files: list[Path] = []
        self._prelude_headers: Dependencies = {}
        self._key = cache_key(compiler.identity, self._flags, variant, prelude)

    def precompile(self) -> None:
        clang = self._compiler.is_clang
        # Clang reads the headers again where it first found them; GCC needs only their contents.
        key = cache_key(self._key, self._include_dirs if clang else None)
        header = self._new_folder() / "prelude.h"
        precompiled = header.with_name("prelude.pch" if clang else "prelude.h.gch")
        header.write_text(self._prelude, "utf-8")
        if clang:
            header = header.replace(self._preludes.folder / f"{key}.h")
        if notes := self._preludes.fetch(key, precompiled):
            self._prelude_headers = notes["headers"]
        else:
            output = self._run([*self._flags, "-xc++-header"], header, precompiled, self._prelude_headers)
            if output is not None:
                raise UserError(f"A header does not compile: {first_error(output).replace(str(header), 'prelude.h')}")
            self._preludes.store(key, precompiled, self._prelude_headers)
        self._prelude_flags = ["-include-pch", str(precompiled)] if clang else ["-include", str(header)]
        self._prelude_files = [header, precompiled]

    def compile_unit(self, unit: Unit, sifts: bool) -> Compiled:
        """Unless it `sifts`, a piece that does not compile raises SourceError."""
        key = cache_key(self._key, unit.preamble, [(piece.symbol, piece.code) for piece in unit.pieces])
        out, headers = self._new_folder() / f"{unit.name}.o", dict(self._prelude_headers)
        if notes := self._objects.fetch(key, out):
            return Compiled(out, notes["errors"])

        def compile_file(source: Path) -> str | None:
            output = self._run([*self._flags, *self._prelude_flags], source, out, headers)
            if output is not None and not sifts:
                raise SourceError(first_error(output))
            return output

        errors = Sifter(unit, out.with_suffix(".cc"), compile_file).run()
        self._objects.store(key, out, headers, errors=errors)
        return Compiled(out, errors)

    def compile_runtime(self, sources: Sequence[Path]) -> Compiled:
        """As one unit, which pays for the prelude once. It has parts that depend on which headers are there."""
        text = "".join(f'#line 1 "{path.name}"\n{path.read_text("utf-8")}\n' for path in sources)
        try:
            return self.compile_unit(Unit("runtime", text, ()), sifts=False)
        except SourceError as problem:
            raise UserError(f"The shim's runtime does not compile: {problem}") from None

    def _new_folder(self) -> Path:
        folder = self._runner.scratch / secrets.token_hex(4)
        folder.mkdir()
        return folder

    def _run(self, flags: Sequence[str], source: Path, out: Path, headers: Dependencies) -> str | None:
        """The compiler's errors, if any. On success, adds what it read to `headers`."""
        depfile = out.with_suffix(".d")
        started = time.time_ns()
        command = [*self._compiler.command, *self._compiler.common_flags, *(f"-I{d}" for d in self._include_dirs)]
        outputs: list[str | Path] = ["-c", "-MD", "-MT", "out", "-MF", depfile, source, "-o", out]
        succeeded, output = self._runner.run([*command, *flags, *outputs])
        if not succeeded:
            return output
        read = _prerequisites(depfile) - {str(source), *map(str, self._prelude_files)}
        headers.update(self._headers.dependencies(read, started))
        return None


def _prerequisites(depfile: Path) -> set[str]:
    """The files that `-MD` has listed, in the syntax of a makefile."""
    words = _MAKE_WORD.findall(os.fsdecode(depfile.read_bytes()).replace("\\\n", " "))[1:]
    return {re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words}
