"""MatMul from one thread and from two. It has a process of its own, since a process sizes its pool only once."""

from __future__ import annotations

import functools
import threading
import time
from collections.abc import Iterator, Sequence

import numpy as np

import tfraw
from bench.results import CFFI, TFRAW, Peers, Row, at_least
from bench.timing import Effort, Job, interleave, statement
from bench.variants import api, start
from bench.workers import Worker, serve

ONE = "one thread"
PRODUCTS = 100  # In a round: enough to hide the start of a thread.


def rows(effort: Effort) -> Iterator[Row]:
    def worker(variant: str, name: str = "threads") -> Worker:
        workers.append(start(variant, name, ["-m", __name__], TF_NUM_INTRAOP_THREADS="1", OMP_NUM_THREADS="1"))
        return workers[-1]

    workers: list[Worker] = []
    pair = [worker(TFRAW), worker(TFRAW, "second")]
    jobs = {name: pair[0].job(name) for name in (TFRAW, ONE)}
    jobs |= Peers().job(CFFI, lambda: worker(CFFI).job(TFRAW))
    # Processes share no GIL, so this is the most that the machine gives.
    jobs["two processes"] = functools.partial(_in_threads, [one.job(ONE) for one in pair])
    samples = interleave({name: (job, PRODUCTS) for name, job in jobs.items()}, effort.rounds)
    for started in workers:
        started.close()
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
    serve({TFRAW: functools.partial(_in_threads, [job, job]), ONE: functools.partial(_in_threads, [job])}.__getitem__)


if __name__ == "__main__":
    main()
