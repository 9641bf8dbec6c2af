"""Compiles the prelude, the units and the runtime, through the cache."""

import os
import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tfraw_codegen.errors import SourceError, UserError
from tfraw_codegen.toolchain.cache import Dependencies, Headers, cache_key, object_cache, prelude_cache
from tfraw_codegen.toolchain.compiler import Compiler
from tfraw_codegen.toolchain.diagnostics import LACKS_DECLARATION, first_error
from tfraw_codegen.toolchain.jobs import Runner
from tfraw_codegen.toolchain.sifting import Sifter
from tfraw_codegen.toolchain.units import Unit

_SECTIONS = ("-ffunction-sections", "-fdata-sections")
_CXX_FLAGS = ("-O1", "-ftemplate-backtrace-limit=0", "-w")
# Collecting garbage touches every page of the precompiled prelude, which doubles the fixed cost of a unit.
_GCC_FLAGS = ("--param=ggc-min-heapsize=1048576",)
# Clang would inline a global function, and with it a second copy of the variables that an earlier add-on has.
_CLANG_FLAGS = ("-fsemantic-interposition", "-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp")
_INCLUDE = re.compile(r'\s*#\s*include\s*["<](.+?)[">].*')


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
        self._objects = object_cache(self._headers)
        self._preludes = prelude_cache(self._headers)
        self._prelude_flags: list[str] = []
        self._prelude_files: list[Path] = []
        self._prelude_headers: Dependencies = {}
        # Adding an include to the prelude changes no key. The rest of its text, such as a macro, does.
        lines = [line for line in prelude.splitlines() if line.strip() and not line.lstrip().startswith("//")]
        self._key = cache_key(compiler.identity, self._flags, variant, [x for x in lines if not _INCLUDE.match(x)])

    def precompile(self) -> None:
        clang = self._compiler.is_clang
        # Clang reads the headers again where it first found them; GCC needs only their contents.
        key = cache_key(self._key, self._prelude, self._include_dirs if clang else None)
        header = self._new_folder() / "prelude.h"
        precompiled = header.with_name("prelude.pch" if clang else "prelude.h.gch")
        header.write_text(self._prelude, "utf-8")
        if clang:
            header = header.replace(self._preludes.folder / f"{key}.h")
        if notes := self._preludes.fetch(key, precompiled):
            self._prelude_headers = notes["headers"]
        else:
            self._preludes.trim()
            output = self._run([*self._flags, "-c", "-xc++-header"], header, precompiled, self._prelude_headers)
            if output is not None:
                raise UserError(f"A header does not compile: {first_error(output).replace(str(header), 'prelude.h')}")
            self._preludes.store(key, precompiled, self._prelude_headers)
        self._prelude_flags = ["-include-pch", str(precompiled)] if clang else ["-include", str(header)]
        self._prelude_files = [header, precompiled]

    def compile_unit(self, unit: Unit, sifts: bool) -> Compiled:
        """Unless it `sifts`, a piece that does not compile raises SourceError."""
        key = cache_key(self._key, unit.preamble, [(piece.symbol, piece.code) for piece in unit.pieces])
        out = self._new_folder() / f"{unit.name}.o"
        if cached := self._fetch(key, out):
            return cached
        flags = [*self._flags, *self._prelude_flags]
        headers = dict(self._prelude_headers)

        def compile_file(source: Path, check_only: bool) -> str | None:
            output = self._run([*flags, "-fsyntax-only" if check_only else "-c"], source, out, headers)
            if output is not None and not sifts:
                raise SourceError(first_error(output))
            return output

        return self._store(key, Compiled(out, Sifter(unit, out.with_suffix(".cc"), compile_file).run()), headers)

    def compile_runtime(self, sources: Sequence[Path]) -> Compiled:
        """As one file, which pays for the prelude once. It has parts that depend on which headers are there."""
        text = b"".join(b'#line 1 "%s"\n%s\n' % (os.fsencode(path.name), path.read_bytes()) for path in sources)
        key = cache_key(self._key, self._prelude, text.hex())
        out = self._new_folder() / "runtime.o"
        if cached := self._fetch(key, out):
            return cached
        source = out.with_suffix(".cc")
        source.write_bytes(text)
        headers = dict(self._prelude_headers)
        output = self._run([*self._flags, *self._prelude_flags, "-c"], source, out, headers)
        if output is not None:
            raise UserError(f"The shim's runtime does not compile: {first_error(output)}")
        return self._store(key, Compiled(out, {}), headers)

    def trim_cache(self) -> None:
        self._objects.trim()

    def _new_folder(self) -> Path:
        folder = self._runner.scratch / secrets.token_hex(4)
        folder.mkdir()
        return folder

    def _fetch(self, key: str, out: Path) -> Compiled | None:
        notes = self._objects.fetch(key, out)
        if notes is None:
            return None
        was, now = set(notes["prelude_headers"]), self._prelude_headers.keys()
        curable = was != now and any(map(LACKS_DECLARATION.search, notes["errors"].values()))
        # A header that left the prelude while others came may have been replaced by a different copy.
        if curable or not (was <= now or now <= was):
            out.unlink()
            return None
        return Compiled(out, notes["errors"])

    def _store(self, key: str, compiled: Compiled, headers: Dependencies) -> Compiled:
        self._objects.store(
            key, compiled.path, headers, errors=compiled.errors, prelude_headers=list(self._prelude_headers)
        )
        return compiled

    def _run(self, flags: Sequence[str], source: Path, out: Path, headers: Dependencies) -> str | None:
        """The compiler's errors, if any. On success, adds what it read to `headers`."""
        depfile = out.with_suffix(".d")
        started = time.time_ns()
        command = [*self._compiler.command, *self._compiler.common_flags, *(f"-I{d}" for d in self._include_dirs)]
        succeeded, output = self._runner.run([*command, *flags, "-MD", "-MT", "out", "-MF", depfile, source, "-o", out])
        if not succeeded:
            return output
        headers.update(self._headers.read_depfile(depfile, started, [source, *self._prelude_files]))
        return None
