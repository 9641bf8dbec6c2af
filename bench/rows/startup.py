"""From the start of a process to its first kernel result."""

from __future__ import annotations

import functools
import sys
import time
from collections.abc import Iterator, Sequence

from bench.peers.compiling import plain_program
from bench.results import CPP, TFRAW, Peers, Row, at_least, at_most
from bench.timing import Effort, Job, interleave
from bench.workers import Worker

TENSORFLOW = "import tensorflow"
# Each answers one request as a worker would, and stays to have its memory read.
_PROGRAM = """
import numpy, {module}
x = numpy.ones(2, numpy.float32)
assert {call}.numpy().tolist() == [2, 2]
print(0, flush=True)
open(0).read()
"""


def rows(effort: Effort) -> Iterator[Row]:
    peers, peaks = Peers(), dict[str, list[float]]()

    def job(name: str, command: Sequence[str]) -> Job:
        return functools.partial(_start, command, peaks.setdefault(name, []))

    jobs = {
        TFRAW: job(TFRAW, _python("tfraw", "tfraw.Kernel('AddV2')(x, x)")),
        TENSORFLOW: job(TENSORFLOW, _python("tensorflow", "tensorflow.raw_ops.AddV2(x=x, y=x)")),
        **peers.job(CPP, lambda: job(CPP, [str(plain_program())])),
    }
    jobs[TFRAW](1)  # Writes the bytecode of a new build, as pip has done for TensorFlow.
    peaks[TFRAW].clear()
    times = interleave({name: (start, 1) for name, start in jobs.items()}, effort.long_rounds)
    yield Row("Start to first result", times, at_least(TENSORFLOW, 6), peers.missing)
    yield Row("Peak memory by then", peaks, at_most(TENSORFLOW, 1), peers.missing, in_bytes=True)


def _python(module: str, call: str) -> list[str]:
    return [sys.executable, "-c", _PROGRAM.format(module=module, call=call)]


def _start(command: Sequence[str], peaks: list[float], count: int) -> float:
    began = time.perf_counter()
    worker = Worker("startup", command)
    worker.run("add", count)
    seconds = time.perf_counter() - began
    peaks.append(worker.peak_bytes())
    worker.close()
    return seconds
