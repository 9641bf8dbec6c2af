"""One op at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

import tfraw
from bench.results import CPP, Peers, Row, at_least, at_most
from bench.timing import Effort, Job, short_rounds, statement
from bench.variants import api, in_each
from bench.workers import plain_cpp

RAW_OPS = "tf.raw_ops"


def ours() -> dict[str, Job]:
    small, large = _small(), _large()
    return {
        "add": statement("kernel(a, b)", small),
        "add arrays": statement("kernel(array_a, array_b).numpy()", small),
        "matmul": statement("kernel(a, b)", large),
    }


def _small() -> dict[str, Any]:
    return _operands("AddV2", np.ones(2, np.float32), np.add)


def _large() -> dict[str, Any]:
    return _operands("MatMul", np.ones((1024, 1024), np.float32), np.matmul)


def rows(effort: Effort) -> Iterator[Row]:
    peers = Peers()
    small = _small()
    jobs = {**in_each(__name__, "add", peers), RAW_OPS: statement("op(x=tf_a, y=tf_b)", small)}
    jobs |= peers.job(CPP, lambda: plain_cpp().job("add"))
    yield Row("AddV2 on two small tensors", short_rounds(jobs, effort), at_least(RAW_OPS, 5), peers.missing)

    jobs = {
        **in_each(__name__, "add arrays", peers),
        RAW_OPS: statement("op(x=array_a, y=array_b).numpy()", small),
    }
    yield Row("AddV2, NumPy in and out", short_rounds(jobs, effort), at_least(RAW_OPS, 3))

    large = _large()
    jobs = {**in_each(__name__, "matmul", peers), RAW_OPS: statement("op(a=tf_a, b=tf_b)", large)}
    jobs |= peers.job(CPP, lambda: plain_cpp().job("matmul"))
    yield Row("MatMul, 1024 x 1024", short_rounds(jobs, effort), at_most(RAW_OPS, 1.05), peers.missing)


def _operands(op: str, array: Any, reference: Any) -> dict[str, Any]:
    names = {"kernel": tfraw.Kernel(op), "op": getattr(tf.raw_ops, op)}
    for name in "ab":
        names |= {name: api.Tensor.from_value(array), f"tf_{name}": tf.constant(array), f"array_{name}": array.copy()}
    for a, b in ((names["a"], names["b"]), (array, array)):
        np.testing.assert_array_equal(names["kernel"](a, b).numpy(), reference(array, array))
    return names
