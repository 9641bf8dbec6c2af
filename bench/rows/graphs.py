"""Building a chain of AddV2 ops. Freeing the graph is not timed."""

from __future__ import annotations

import time
from collections.abc import Iterator

import tensorflow as tf

from bench.results import CPP, TFRAW, Peers, Row, at_least, at_most
from bench.timing import Effort, Job, interleave
from bench.variants import api, in_each
from bench.workers import plain_cpp

OPS = 10_000


def ours() -> dict[str, Job]:
    return {"graph": _with_tfraw}


def rows(effort: Effort) -> Iterator[Row]:
    peers = Peers()
    jobs = {**in_each(__name__, "graph", peers), "tf.raw_ops": _with_tensorflow}
    jobs |= peers.job(CPP, lambda: plain_cpp().job("graph"))
    for job in jobs.values():
        job(10)
    counted = {"large": (_with_tfraw, 10 * OPS), **{name: (job, OPS) for name, job in jobs.items()}}
    samples = interleave(counted, effort.long_rounds)
    growth = {TFRAW: samples.pop("large"), "10,000 ops": samples[TFRAW]}
    yield Row("Graph of 10,000 ops, per op", samples, at_least("tf.raw_ops", 10), peers.missing)
    yield Row("Graph of 100,000 ops, per op", growth, at_most("10,000 ops", 2))


def _with_tfraw(count: int) -> float:
    scope, add = api.Scope.NewRootScope(), api.ops.AddV2
    y = x = api.ops.Placeholder(scope, api.DT_FLOAT)
    began = time.perf_counter()
    for _ in range(count):
        y = add(scope, y, x)
    seconds = time.perf_counter() - began
    scope.status().check()
    assert scope.graph().num_op_nodes() == count + 1
    return seconds / count


def _with_tensorflow(count: int) -> float:
    with tf.Graph().as_default():
        add = tf.raw_ops.AddV2
        y = x = tf.raw_ops.Placeholder(dtype=tf.float32)
        began = time.perf_counter()
        for _ in range(count):
            y = add(x=y, y=x)
        return (time.perf_counter() - began) / count
