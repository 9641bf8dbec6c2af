"""Lists, strings and the fields of messages, on their way in and out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from bench.results import Peers, Row, at_least
from bench.timing import Effort, Job, short_rounds, statement
from bench.variants import api, in_each

TENSORFLOW, PROTOBUF = "tensorflow", "Python's protobuf"
_WORDS = [f"word {index}".encode() for index in range(20_000)]
_NESTED = [[row + column / 128 for column in range(100)] for row in range(100)]
# By row: our expression, the rival and its expression, and what makes either result comparable.
_WORK = {
    "20,000 strings into a tensor": ("tensor(words)", TENSORFLOW, "tensor(words)", "{}.numpy().tolist()"),
    "20,000 strings out of a tensor": ("strings.numpy()", TENSORFLOW, "strings.numpy()", "{}.tolist()"),
    "A nested list of 10,000 floats": ("tensor(nested)", TENSORFLOW, "tensor(nested)", "{}.numpy().tolist()"),
    "Name, inputs and an attribute of 5,000 nodes": (
        "[(n.name(), list(n.input()), n.attr()['T'].type()) for n in graph.node()]",
        PROTOBUF,
        "[(n.name, list(n.input), n.attr['T'].type) for n in graph.node]",
        "{}",
    ),
    "TensorShape([2, 3])": ("shape([2, 3])", TENSORFLOW, "shape([2, 3])", "list({})"),
}


def ours() -> dict[str, Job]:
    graph = api.GraphDef()
    assert graph.ParseFromString(_graph().SerializeToString())
    names, theirs = _names(api.Tensor.from_value, api.TensorShape, graph), _theirs()
    for source, _, their_source, plain in _WORK.values():
        assert eval(plain.format(source), names.copy()) == eval(plain.format(their_source), theirs.copy())
    return {work: statement(source, names) for work, (source, *_) in _WORK.items()}


def rows(effort: Effort) -> Iterator[Row]:
    theirs = _theirs()
    for work, (_, rival, source, _) in _WORK.items():
        jobs = {**in_each(__name__, work, Peers()), rival: statement(source, theirs)}
        yield Row(work, short_rounds(jobs, effort), at_least(rival, 1))


def _theirs() -> dict[str, Any]:
    return _names(tf.constant, tf.TensorShape, _graph())


def _names(tensor: Any, shape: Any, graph: Any) -> dict[str, Any]:
    made = {"tensor": tensor, "shape": shape, "graph": graph, "strings": tensor(_WORDS)}
    return made | {"words": _WORDS, "nested": _NESTED}


def _graph() -> Any:
    graph = tf.compat.v1.GraphDef()
    for index in range(5000):
        node = graph.node.add(name=f"sum_{index}", op="AddV2", input=[f"sum_{index - 1}", "x"])
        node.attr["T"].type = tf.float32.as_datatype_enum
    return graph
