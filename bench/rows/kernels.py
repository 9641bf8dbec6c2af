"""One op at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

import tfraw
from bench.results import CPP, TFRAW, Peers, Row, at_least, at_most
from bench.timing import Effort, short_rounds, statement
from bench.workers import plain_cpp
from tfraw.runtime.registry import api

RAW_OPS = "tf.raw_ops"


def rows(effort: Effort) -> Iterator[Row]:
    peers = Peers()
    small = _operands("AddV2", np.ones(2, np.float32), np.add)
    jobs = {TFRAW: statement("kernel(a, b)", small), RAW_OPS: statement("op(x=tf_a, y=tf_b)", small)}
    jobs |= peers.job(CPP, lambda: plain_cpp().job("add"))
    yield Row("AddV2 on two small tensors", short_rounds(jobs, effort), at_least(RAW_OPS, 5), peers.missing)

    jobs = {
        TFRAW: statement("kernel(array_a, array_b).numpy()", small),
        RAW_OPS: statement("op(x=array_a, y=array_b).numpy()", small),
    }
    yield Row("AddV2, NumPy in and out", short_rounds(jobs, effort), at_least(RAW_OPS, 3))

    large = _operands("MatMul", np.ones((1024, 1024), np.float32), np.matmul)
    jobs = {TFRAW: statement("kernel(a, b)", large), RAW_OPS: statement("op(a=tf_a, b=tf_b)", large)}
    jobs |= peers.job(CPP, lambda: plain_cpp().job("matmul"))
    yield Row("MatMul, 1024 x 1024", short_rounds(jobs, effort), at_most(RAW_OPS, 1.05), peers.missing)


def _operands(op: str, array: Any, reference: Any) -> dict[str, Any]:
    names = {"kernel": tfraw.Kernel(op), "op": getattr(tf.raw_ops, op)}
    for name in "ab":
        names |= {name: api.Tensor.from_value(array), f"tf_{name}": tf.constant(array), f"array_{name}": array.copy()}
    for a, b in ((names["a"], names["b"]), (array, array)):
        np.testing.assert_array_equal(names["kernel"](a, b).numpy(), reference(array, array))
    return names
