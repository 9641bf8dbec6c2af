"""A seeded draw of ops, with inputs as people write them: tensors or arrays, and Python's numbers and lists."""

from __future__ import annotations

import inspect
import os
import random
import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import tensorflow as tf

import tfraw
from bench.op_calls import CALLS, OpCall
from bench.results import TFRAW, Peers, Row, at_least
from bench.timing import Effort, Job, ratio, short_rounds, statement
from bench.variants import api, in_each

RAW_OPS = "tf.raw_ops"
SEED = int(os.environ.get("TFRAW_BENCH_SEED", 0))
COUNT = int(os.environ.get("TFRAW_BENCH_OPS", 24))


def ours() -> dict[str, Job]:
    return {call.op: _with_tfraw(call, as_tensors) for call, as_tensors in _drawn()}


def rows(effort: Effort) -> Iterator[Row]:
    brief, peers = replace(effort, rounds=min(effort.rounds, 11)), Peers()
    measured = {
        f"{call.op} on {'tensors' if as_tensors else 'arrays'}": short_rounds(
            {**in_each(__name__, call.op, peers), RAW_OPS: _with_tensorflow(call, as_tensors)}, brief
        )
        for call, as_tensors in _drawn()
    }
    means = {
        name: [statistics.geometric_mean(row[name][turn] for row in measured.values()) for turn in range(brief.rounds)]
        for name in next(iter(measured.values()))
        if name not in peers.missing
    }
    yield Row(f"{len(measured)} ops, geometric mean", means, at_least(RAW_OPS, 8), peers.missing)
    worst = min(measured, key=lambda work: ratio(measured[work][RAW_OPS], measured[work][TFRAW]))
    yield Row(f"The worst of them, {worst}", measured[worst], at_least(RAW_OPS, 3))


def _drawn() -> list[tuple[OpCall, bool]]:
    """Two of three get their arrays as tensors, which is where tf.raw_ops is quickest."""
    calls = random.Random(SEED).sample(CALLS, min(COUNT, len(CALLS)))
    return [(call, index % 3 != 2) for index, call in enumerate(calls)]


def _inputs(call: OpCall, convert: Callable[[Any], Any] | None) -> dict[str, Any]:
    given = tf.nest.map_structure(lambda v: convert(v) if convert and isinstance(v, np.ndarray) else v, call.inputs)
    return {f"input_{index}": value for index, value in enumerate(given)}


def _with_tfraw(call: OpCall, as_tensors: bool) -> Job:
    inputs = _inputs(call, api.Tensor.from_numpy if as_tensors else None)
    return statement(f"kernel({', '.join(inputs)})", {"kernel": tfraw.Kernel(call.op, **call.attrs), **inputs})


def _with_tensorflow(call: OpCall, as_tensors: bool) -> Job:
    op, inputs = getattr(tf.raw_ops, call.op), _inputs(call, tf.constant if as_tensors else None)
    named = [*zip(inspect.signature(op).parameters, inputs, strict=False), *((name, name) for name in call.attrs)]
    return statement(f"op({', '.join(map('='.join, named))})", {"op": op, **inputs, **call.attrs})
