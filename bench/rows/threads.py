"""MatMul from one thread and from two. It has a process of its own, since a process sizes its pool only once."""

from __future__ import annotations

import functools
import sys
import threading
import time
from collections.abc import Iterator

import numpy as np

import tfraw
from bench.results import TFRAW, Row, at_least
from bench.timing import Effort, Job, interleave, statement
from bench.workers import Worker, serve
from tfraw.runtime.registry import api

ONE = "one thread"
PRODUCTS = 100  # In a round: enough to hide the start of a thread.


def rows(effort: Effort) -> Iterator[Row]:
    worker = Worker("threads", [sys.executable, "-m", __name__], TF_NUM_INTRAOP_THREADS="1", OMP_NUM_THREADS="1")
    samples = interleave({name: (worker.job(name), PRODUCTS) for name in (TFRAW, ONE)}, effort.rounds)
    worker.close()
    yield Row("Two threads, per 256 x 256 MatMul", samples, at_least(ONE, 1.7))


def _in_threads(job: Job, threads: int, count: int) -> float:
    running = [threading.Thread(target=job, args=(count,)) for _ in range(threads)]
    began = time.perf_counter()
    for thread in running:
        thread.start()
    for thread in running:
        thread.join()
    return (time.perf_counter() - began) / (count * threads)


def main() -> None:
    kernel, a = tfraw.Kernel("MatMul"), api.Tensor.from_value(np.ones((256, 256), np.float32))
    assert (kernel(a, a).numpy() == 256).all()
    job = statement("kernel(a, a)", {"kernel": kernel, "a": a})
    serve({TFRAW: functools.partial(_in_threads, job, 2), ONE: functools.partial(_in_threads, job, 1)})


if __name__ == "__main__":
    main()
