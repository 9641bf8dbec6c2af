"""MatMul from one thread and from two. It has a process of its own, since a process sizes its pool only once."""

from __future__ import annotations

import functools
import sys
import threading
import time
from collections.abc import Iterator, Sequence

import numpy as np

import tfraw
from bench.results import TFRAW, Row, at_least
from bench.timing import Effort, Job, interleave, statement
from bench.workers import Worker, serve
from tfraw.runtime.registry import api

ONE = "one thread"
PRODUCTS = 100  # In a round: enough to hide the start of a thread.


def rows(effort: Effort) -> Iterator[Row]:
    command = [sys.executable, "-m", __name__]
    workers = [Worker(f"threads-{n}", command, TF_NUM_INTRAOP_THREADS="1", OMP_NUM_THREADS="1") for n in (1, 2)]
    jobs = {name: workers[0].job(name) for name in (TFRAW, ONE)}
    # Processes share no GIL, so this is the most that the machine gives.
    jobs["two processes"] = functools.partial(_in_threads, [worker.job(ONE) for worker in workers])
    samples = interleave({name: (job, PRODUCTS) for name, job in jobs.items()}, effort.rounds)
    for worker in workers:
        worker.close()
    yield Row("Two threads, per 256 x 256 MatMul", samples, at_least(ONE, 1.7))


def _in_threads(jobs: Sequence[Job], count: int) -> float:
    running = [threading.Thread(target=job, args=(count,)) for job in jobs]
    began = time.perf_counter()
    for thread in running:
        thread.start()
    for thread in running:
        thread.join()
    return (time.perf_counter() - began) / (count * len(jobs))


def main() -> None:
    kernel, a = tfraw.Kernel("MatMul"), api.Tensor.from_value(np.ones((256, 256), np.float32))
    assert (kernel(a, a).numpy() == 256).all()
    job = statement("kernel(a, a)", {"kernel": kernel, "a": a})
    serve({TFRAW: functools.partial(_in_threads, [job, job]), ONE: functools.partial(_in_threads, [job])})


if __name__ == "__main__":
    main()
