"""Calling a tf.function, and a kernel that numba has compiled."""

from __future__ import annotations

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
import tensorflow as tf

import tfraw
from bench.results import TFRAW, Peers, Row, at_least
from bench.timing import Effort, Job, interleave, short_rounds, statement
from bench.variants import in_each

TF_FUNCTION, ONE_THREAD = "tf.function", "one thread"
_CALLS_PER_THREAD = 10


def _small() -> dict[str, Any]:
    weights, x = tf.Variable(np.eye(4, dtype=np.float32)), np.ones((1, 4), np.float32)
    theirs = tf.function(lambda x, y: tf.tanh(x @ weights) + y)
    function = tfraw.Function(theirs.get_concrete_function(x, x))
    np.testing.assert_array_equal(function(x, x), theirs(x, x))
    return {"ours": function, "theirs": theirs, "x": x}


def ours() -> dict[str, Job]:
    return {"small": statement("ours(x, x).numpy()", _small())}


def rows(effort: Effort) -> Iterator[Row]:
    jobs = {**in_each(__name__, "small", Peers()), TF_FUNCTION: statement("theirs(x, x).numpy()", _small())}
    yield Row("Small function, NumPy in and out", short_rounds(jobs, effort), at_least(TF_FUNCTION, 8))

    tfraw.register_op(
        "Sines", inputs=["x: double"], outputs=["y: double"], kernel=numba.njit(nogil=True)(_sum_of_sines)
    )
    kernel, x = tfraw.Kernel("Sines"), np.linspace(0, 1, 200_000)
    np.testing.assert_allclose(kernel(x), np.sin(x).sum())
    rounds = {
        TFRAW: (_on_threads(2, kernel, x), _CALLS_PER_THREAD),
        ONE_THREAD: (_on_threads(1, kernel, x), _CALLS_PER_THREAD),
    }
    yield Row("Two threads, per call of a numba kernel", interleave(rounds, effort.rounds), at_least(ONE_THREAD, 1.7))


def _sum_of_sines(x: Any) -> float:
    total = 0.0
    for value in x:
        total += np.sin(value)
    return total


def _on_threads(threads: int, kernel: Any, x: Any) -> Job:
    shared, pool = tfraw.Kernel("Identity")(x), ThreadPoolExecutor(threads)

    def job(count: int) -> float:
        start = time.perf_counter()
        list(pool.map(lambda _: [kernel(shared) for _ in range(count)], range(threads)))
        return (time.perf_counter() - start) / (threads * count)

    return job
