"""A chain of Python kernels in a `tf.function`, each of which negates two floats."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

import tfraw
from bench.results import Peers, Row, at_most
from bench.timing import Effort, Job, short_rounds, statement
from bench.variants import in_each

NODES = 101
RIVAL = "tf.numpy_function"


def ours() -> dict[str, Job]:
    op = tfraw.register_op("BenchNegate", inputs=["x: float"], outputs=["y: float"], kernel=np.negative, stateful=True)
    return {"chain": _chain(op)}


def rows(effort: Effort) -> Iterator[Row]:
    jobs = in_each(__name__, "chain", Peers())
    jobs |= {RIVAL: _chain(lambda x: tf.numpy_function(np.negative, [x], tf.float32))}
    samples = {name: [each / NODES for each in times] for name, times in short_rounds(jobs, effort).items()}
    yield Row("Python kernel in a graph, per node", samples, at_most(RIVAL, 1))


def _chain(step: Callable[[Any], Any]) -> Job:
    def steps(x: Any) -> Any:
        for _ in range(NODES):
            x = step(x)
        return x

    x = tf.constant([1.0, 2.0])
    function = tf.function(steps, autograph=False).get_concrete_function(x)
    assert function(x).numpy().tolist() == [-1, -2]
    return statement("function(x)", {"function": function, "x": x})
