"""From the start of a process to its first kernel result."""

from __future__ import annotations

import functools
import sys
import time
from collections.abc import Callable, Iterator

from bench.peers.compiling import plain_program
from bench.results import CFFI, CPP, TFRAW, Peers, Row, at_least, at_most
from bench.timing import Effort, Job, interleave
from bench.variants import start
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

    def job(name: str, begin: Callable[[], Worker]) -> Job:
        _start(begin, [], 1)  # Writes tfraw's bytecode, as pip has done for TensorFlow.
        return functools.partial(_start, begin, peaks.setdefault(name, []))

    def ours(program: str) -> dict[str, Job]:
        def of(variant: str) -> Job:
            return job(variant, lambda: start(variant, "startup", ["-c", program]))

        return {TFRAW: of(TFRAW), **peers.job(CFFI, lambda: of(CFFI))}

    theirs = _PROGRAM.format(module="tensorflow", call="tensorflow.raw_ops.AddV2(x=x, y=x)")
    jobs = ours(_PROGRAM.format(module="tfraw", call="tfraw.Kernel('AddV2')(x, x)"))
    jobs[TENSORFLOW] = job(TENSORFLOW, lambda: Worker("startup", [sys.executable, "-c", theirs]))
    jobs |= peers.job(CPP, lambda: job(CPP, lambda: Worker("startup", [str(plain_program())])))
    times = interleave({name: (begin, 1) for name, begin in jobs.items()}, effort.long_rounds)
    yield Row("Start to first result", times, at_least(TENSORFLOW, 6), peers.missing)
    yield Row("Peak memory by then", peaks, at_most(TENSORFLOW, 1), peers.missing, in_bytes=True)

    peaks = {}
    jobs = ours("import tfraw; print(0, flush=True); open(0).read()")
    yield Row("Start and `import tfraw`", interleave({name: (begin, 1) for name, begin in jobs.items()}, effort.rounds))


def _start(begin: Callable[[], Worker], peaks: list[float], count: int) -> float:
    began = time.perf_counter()
    worker = begin()
    worker.run("add", count)
    seconds = time.perf_counter() - began
    peaks.append(worker.peak_bytes())
    worker.close()
    return seconds
