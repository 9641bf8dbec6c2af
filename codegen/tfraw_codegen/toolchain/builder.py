"""Turns generated units into a layer's library, leaving out what does not compile or link."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed, wait
from contextlib import ExitStack
from pathlib import Path

from tfraw_codegen import files
from tfraw_codegen.errors import UserError
from tfraw_codegen.progress import Progress
from tfraw_codegen.toolchain.compiler import Compiler
from tfraw_codegen.toolchain.jobs import Runner, default_jobs
from tfraw_codegen.toolchain.linker import Linker
from tfraw_codegen.toolchain.objects import Compiled, ObjectCompiler
from tfraw_codegen.toolchain.units import Rejection, Source, Unit
from tfraw_ffi import layout


class ShimBuilder:
    """Entering starts to precompile `prelude`, which every C++ source is compiled with. Leaving stops all its jobs."""

    def __init__(
        self,
        compiler: Compiler,
        flags: Sequence[str],
        include_dirs: Sequence[Path],
        libraries: Sequence[Path],
        prelude: str,
        jobs: int | None = None,
        progress: Progress | None = None,
        below: Sequence[Path] = (),
    ) -> None:
        """`below` are those of `libraries` that are layers."""
        self._below = below
        if jobs is not None and jobs < 1:
            raise UserError(f"The number of jobs must be at least 1, not {jobs}.")
        self.jobs = jobs or default_jobs()
        self._compiler = compiler
        self._flags = flags
        self._include_dirs = list(dict.fromkeys(folder.absolute() for folder in include_dirs))
        self._libraries = list(dict.fromkeys(library.absolute() for library in libraries))
        self._prelude = prelude
        self._progress = progress or Progress(quiet=True)
        self._preparing: list[Future[object]] = []
        _require_distinct_names(self._libraries)

    def __enter__(self) -> "ShimBuilder":
        with ExitStack() as stack:
            self._runner = Runner(stack.enter_context(files.scratch_dir()))
            self._pool = ThreadPoolExecutor(self.jobs)
            stack.callback(self._pool.shutdown, cancel_futures=True)
            stack.callback(self._runner.stop)
            self._start_precompiling()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def use_prelude(self, prelude: str) -> None:
        """For what is built from now on."""
        if prelude != self._prelude:
            self._prelude = prelude
            self._start_precompiling()

    def prepare_for(self, prelude: str, runtime_sources: Sequence[Path]) -> None:
        """Starts to put into the cache what a later builder will need. If that fails, the later one reports it."""
        objects = self._object_compiler(prelude)

        def prepare() -> None:
            objects.precompile()
            objects.compile_runtime(runtime_sources)

        self._preparing.append(self._pool.submit(prepare))

    def finish(self) -> None:
        wait(self._preparing)

    def _start_precompiling(self) -> None:
        self._objects = self._object_compiler(self._prelude)
        self._precompiled = self._pool.submit(self._objects.precompile)

    def _object_compiler(self, prelude: str) -> ObjectCompiler:
        # Header contents decide what is reused. This only keeps two TensorFlows from sharing a cache entry.
        variant = [path.stat().st_size for path in self._libraries if path.name.startswith("libtensorflow")]
        return ObjectCompiler(self._compiler, self._flags, self._include_dirs, prelude, variant, self._runner)

    def build(
        self,
        units: Sequence[Unit],
        runtime_sources: Sequence[Path],
        out_dir: Path,
        name: str = layout.LIBRARY_PATH,
        afterwards: Callable[[], object] = lambda: None,
        sifts: bool = True,
    ) -> dict[str, Rejection]:
        """Writes `out_dir`/src and the library. Returns the pieces left out, by symbol.

        Units are started in their order. `afterwards` may start more work, which then waits behind the units.
        Unless it `sifts`, a piece that does not compile raises SourceError.
        """
        with self._progress.step("Precompiling headers"):
            self._precompiled.result()
        compiled, runtime = self._compile(units, runtime_sources, afterwards, sifts)
        library = out_dir / name
        sharing = [each.path for unit, each in zip(units, compiled, strict=True) if unit.has_users_headers]
        with self._progress.step("Linking"):
            library.parent.mkdir(parents=True, exist_ok=True)
            linked = Linker(self._compiler, self._flags, self._libraries, self._runner, self._below).link(
                [result.path for result in compiled],
                [result.path for result in runtime],
                Path(tempfile.mkdtemp(dir=self._runner.scratch)),
                library,
                sharing,
            )
        rejected = {}
        for unit, result in zip(units, compiled, strict=True):
            for symbol in (piece.symbol for piece in unit.pieces if piece.is_function or piece.symbol in result.errors):
                if symbol in result.errors:
                    rejected[symbol] = Rejection("does not compile", result.errors[symbol])
                elif symbol not in linked:
                    rejected[symbol] = Rejection("does not compile", f'it defines no extern "C" function {symbol}')
                elif missing := linked[symbol]:
                    rejected[symbol] = Rejection("not exported", f"no library exports {missing}")
        self._write_sources(units, runtime_sources, rejected, out_dir / "src")
        return rejected

    def _compile(
        self, units: Sequence[Unit], sources: Sequence[Path], afterwards: Callable[[], object], sifts: bool
    ) -> tuple[list[Compiled], list[Compiled]]:
        with self._progress.step("Compiling", len(units) + bool(sources)) as step:
            jobs = [self._pool.submit(self._objects.compile_unit, unit, sifts) for unit in units]
            runtime = [self._pool.submit(self._objects.compile_runtime, sources)] if sources else []
            afterwards()
            for finished in as_completed(jobs + runtime):
                finished.result()
                step.advance()
        return [job.result() for job in jobs], [job.result() for job in runtime]

    def _write_sources(
        self, units: Sequence[Unit], runtime_sources: Sequence[Path], rejected: dict[str, Rejection], folder: Path
    ) -> None:
        (folder / "runtime").mkdir(parents=True, exist_ok=True)
        (folder / "prelude.h").write_text(self._prelude, "utf-8")
        for unit in units:
            source = Source(unit.preamble, [piece for piece in unit.pieces if piece.symbol not in rejected])
            (folder / f"{unit.name}.cc").write_text(f'#include "prelude.h"\n{source.text}', "utf-8")
        for path in runtime_sources:
            shutil.copyfile(path, folder / "runtime" / path.name)


def _require_distinct_names(libraries: Sequence[Path]) -> None:
    for name, count in Counter(library.name for library in libraries).items():
        if count > 1:
            raise UserError(f"Two libraries are named {name}, and a process can load only one. Rename the other.")
