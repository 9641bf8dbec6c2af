"""Making a build and add-ons, beside what the plain compiler takes for the same C++. This takes several minutes."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.results import TFRAW, Row, at_most
from bench.timing import Effort, Job, Missing, interleave
from tfraw_codegen.target import find_target
from tfraw_codegen.toolchain import find_compiler

PLAIN = "plain compiler"
_TENSOR = '#include "tensorflow/core/framework/tensor.h"\n'
_TEXT = _TENSOR + "namespace my {\nint rank(const tensorflow::Tensor& tensor) { return tensor.dims(); }\n}"
_INSTANCE = _TENSOR + "auto matrix(tensorflow::Tensor& tensor) { return tensor.shaped<float, 2>({2, 3}); }"
_SUBCLASS = """#include "tensorflow/core/platform/file_system.h"
struct Mine : tsl::WritableFile {
  absl::Status Append(absl::string_view) override { return {}; }
  absl::Status Close() override { return {}; }
  absl::Status Flush() override { return {}; }
  absl::Status Sync() override { return {}; }
};
tsl::WritableFile* make() { return new Mine; }"""
_LARGE_HEADER = "xla/hlo/builder/xla_builder.h"
_KERNEL = "tfraw.Kernel('AddV2')(numpy.float32(1), numpy.float32(1))"
# It prints how long the statement takes, once TensorFlow is loaded.
_PROGRAM = (
    "import time, numpy, tfraw; tfraw.Tensor; began = time.perf_counter(); {}; print(time.perf_counter() - began)"
)


def rows(effort: Effort) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        place = _Place(Path(name))

        def row(work: str, ours: Job, text: str, factor: float, rounds: int = effort.long_rounds) -> Row:
            samples = interleave({TFRAW: (ours, 1), PLAIN: (place.compiling(text), 1)}, rounds)
            return Row(work, samples, at_most(PLAIN, factor))

        yield row("From an empty cache to a first Kernel result", place.first_build, _TEXT, 20, rounds=1)
        yield row("tfraw.cpp of three lines", place.addon(f"tfraw.cpp({_TEXT!r})"), _TEXT, 1)
        yield row("A template instance", place.addon("tfraw.Tensor.shaped[numpy.float32, 2]"), _INSTANCE, 1)
        subclass = "type('Mine', (tfraw.WritableFile,), {'Close': lambda self: None})"
        yield row("A forwarding class", place.addon(subclass), _SUBCLASS, 1)
        if find_target().has_header(_LARGE_HEADER):
            large = place.addon(f"tfraw.include({_LARGE_HEADER!r})")
            yield row("Including xla_builder.h", large, f'#include "{_LARGE_HEADER}"', 1.5, rounds=1)
        shutil.rmtree(place.cache)  # A machine that has installed a ready wheel has the build, and nothing else.
        yield row("The first add-on on a ready wheel", place.addon(f"tfraw.cpp({_TEXT!r})"), _TEXT, 8, rounds=1)


class _Place:
    """A build and a cache of their own."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._build, self.cache = folder, folder / "build", folder / "cache"

    def first_build(self, _count: int) -> float:
        began = time.perf_counter()
        self._run([sys.executable, "-m", "tfraw", "build", "--out", self._build])
        self._run([sys.executable, "-c", _PROGRAM.format(_KERNEL)])
        return time.perf_counter() - began

    def addon(self, statement: str) -> Job:
        """What one round makes is removed, so that the next makes it again."""

        def job(_count: int) -> float:
            before = set(self.cache.glob("objects/*"))
            seconds = float(self._run([sys.executable, "-c", _PROGRAM.format(statement)]))
            shutil.rmtree(self.cache / "addons")
            for made in set(self.cache.glob("objects/*")) - before:
                made.unlink()
            return seconds

        return job

    def compiling(self, text: str) -> Job:
        target, source = find_target(), self._folder / "plain.cc"
        flags = [*target.flags, *(f"-I{folder}" for folder in target.include_dirs), "-w", "-shared", "-fPIC"]
        command = [*find_compiler(target.flags).command, *flags, str(source), "-o", str(source.with_suffix(".so"))]

        def job(_count: int) -> float:
            source.write_text(text + "\n")
            began = time.perf_counter()
            self._run(command)
            return time.perf_counter() - began

        return job

    def _run(self, command: Sequence[str | Path]) -> str:
        variables = os.environ | {"TFRAW_BUILD": str(self._build), "TFRAW_CACHE": str(self.cache)}
        finished = subprocess.run(command, env=variables, capture_output=True, text=True)
        if finished.returncode:
            raise Missing(f"{Path(command[0]).name} failed: {finished.stderr.strip()[-500:]}")
        return finished.stdout
