"""One op at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

import tfraw
from bench.results import CPP, Peers, Row, at_least, at_most
from bench.timing import Effort, Job, short_rounds, statement
from bench.variants import api, in_each
from bench.workers import plain_cpp

RAW_OPS = "tf.raw_ops"
# By row: the op, our call, the same through tf.raw_ops, the target, and the job of the C++ peer.
_WORK = {
    "Mul of two tensors": ("Mul", "op(a, b)", "op(x=a, y=b)", at_least(RAW_OPS, 12), None),
    "Mul of a tensor and 2.0": ("Mul", "op(a, 2.0)", "op(x=a, y=2.0)", at_least(RAW_OPS, 8), None),
    "ConcatV2 of a list": ("ConcatV2", "op([a, b, a], 0)", "op(values=[a, b, a], axis=0)", at_least(RAW_OPS, 6), None),
    "Unique, with two outputs": ("Unique", "op(a)", "op(x=a)", at_least(RAW_OPS, 6), None),
    "Mul of two arrays of 3,000 floats": ("Mul", "op(x, y)", "op(x=x, y=y)", at_least(RAW_OPS, 6), None),
    "AddV2 of two tensors": ("AddV2", "op(a, b)", "op(x=a, y=b)", at_least(RAW_OPS, 5), "add"),
    "AddV2, NumPy in and out": ("AddV2", "op(u, u).numpy()", "op(x=u, y=u).numpy()", at_least(RAW_OPS, 3), None),
    "MatMul, 1024 x 1024": ("MatMul", "op(m, m)", "op(a=m, b=m)", at_most(RAW_OPS, 1.05), "matmul"),
}


def ours() -> dict[str, Job]:
    names, theirs, jobs = _operands(api.Tensor.from_value), _operands(tf.constant), {}
    for work, (op, source, their_source, _, _) in _WORK.items():
        ours = names | {"op": tfraw.Kernel(op)}
        results = eval(source, ours.copy()), eval(their_source, theirs | {"op": getattr(tf.raw_ops, op)})
        for result, expected in zip(*(r if isinstance(r, tuple) else [r] for r in results), strict=True):
            np.testing.assert_array_equal(result, expected)
        jobs[work] = statement(source, ours)
    return jobs


def rows(effort: Effort) -> Iterator[Row]:
    peers, names = Peers(), _operands(tf.constant)
    for work, (op, _, source, target, plain_job) in _WORK.items():
        jobs = {**in_each(__name__, work, peers), RAW_OPS: statement(source, names | {"op": getattr(tf.raw_ops, op)})}
        if plain_job:
            jobs |= peers.job(CPP, lambda: plain_cpp().job(plain_job))  # noqa: B023
        yield Row(work, short_rounds(jobs, effort), target, peers.missing if plain_job else {})


def _operands(to_tensor: Callable[[Any], Any]) -> dict[str, Any]:
    small, x = np.array([1, 2], np.float32), np.arange(3000, dtype=np.float32)
    tensors = {"a": small, "b": small + 2, "m": np.ones((1024, 1024), np.float32)}
    return {name: to_tensor(array) for name, array in tensors.items()} | {"u": small, "x": x, "y": x + 1}
