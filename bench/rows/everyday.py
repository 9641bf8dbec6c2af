"""Jobs that ordinary programs do, each beside what such a program would use otherwise."""

from __future__ import annotations

import functools
import pathlib
import statistics
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from bench.results import CPP, TFRAW, Peers, Row, at_least
from bench.timing import Effort, Job, ratio, short_rounds, statement
from bench.variants import api, in_each
from bench.workers import plain_cpp

TENSORFLOW, PROTOBUF, PEER = "tensorflow", "Python's protobuf", "its peer"
_ADD = "tf.raw_ops.AddV2(x=x, y=x)"
# By row: our statement, the rival and its statement, and the target.
_WORK = {
    "2,000 records by the raw reader, with a buffer": ("records(1 << 18)", TENSORFLOW, "their_records()", 1),
    "The same with no buffer, which is C++'s default": ("records(0)", TENSORFLOW, "their_records()", 1),
    "A call with a keyword": ("shape.dim_size(d=1)", "by position", "shape.dim_size(1)", 0.7),
    "TensorShape(array)": ("api.TensorShape(sizes)", TENSORFLOW, "tf.TensorShape(sizes)", 2),
    "A Kernel on tf.Tensors": ("add(x, x)", TENSORFLOW, _ADD, 3),
    "The same, and back to one": ("add(x, x).to_tf()", TENSORFLOW, _ADD, 2),
    "A Kernel on tf.Variables": ("add(variable, variable)", TENSORFLOW, "tf.raw_ops.AddV2(x=variable, y=variable)", 1),
    "A Kernel made for each call": ("api.Kernel('AddV2')(1.0, 2.0)", TENSORFLOW, "tf.raw_ops.AddV2(x=1.0, y=2.0)", 2),
    "A Function of 32 independent ops": ("function(matrix)", TENSORFLOW, "concrete(their_matrix)", 1),
    "Whether a Path exists": ("env.FileExists(path).ok()", TENSORFLOW, "tf.io.gfile.exists(path)", 1),
    "Names into a list": ("env.GetChildren(folder, []).check()", TENSORFLOW, "tf.io.gfile.listdir(folder)", 1),
    "A field of 200,000 floats to NumPy": ("np.array(floats.value())", PROTOBUF, "np.array(their_floats.value)", 1),
    "An array of 16,384 floats into a field": (
        "api.FloatList().mutable_value().extend(flat)", PROTOBUF, "tf.train.FloatList().value.extend(flat)", 1,
    ),
    "1,000 strings into a field": (
        "api.BytesList().mutable_value().extend(words)", PROTOBUF, "tf.train.BytesList().value.extend(words)", 1,
    ),
    "A NodeDef from keywords": (
        "api.NodeDef(name='n', input=['a'], attr={'T': {'type': 1}})",
        PROTOBUF, "tf.compat.v1.NodeDef(name='n', input=['a'], attr={'T': tf.compat.v1.AttrValue(type=1)})", 1,
    ),
    "Building an Example": ("example()", PROTOBUF, "their_example()", 1),
    "All attributes of 3,000 nodes": (
        "[v.type() for n in graph.node() for k, v in n.attr().items()]",
        PROTOBUF, "[v.type for n in their_graph.node for k, v in n.attr.items()]", 1,
    ),
    "Parsing those nodes": ("api.GraphDef.FromString(data)", PROTOBUF, "type(their_graph).FromString(data)", 1),
}  # fmt: skip
# For the rows whose time is mostly C++'s own: its job in plain.cc.
_FLOORS = {
    "records(1 << 18)": "buffered records:{folder}/records",
    "records(0)": "records:{folder}/records",
    "api.BytesList().mutable_value().extend(words)": "strings",
    "api.GraphDef.FromString(data)": "parsing:{folder}/graph",
}


def ours() -> dict[str, Job]:
    return {work: statement(source, _names()) for work, (source, *_) in _WORK.items()}


def rows(effort: Effort) -> Iterator[Row]:
    measured = []
    for work, (own_source, rival, source, target) in _WORK.items():
        peers, floor = Peers(), _FLOORS.get(own_source, "").format(**_names())
        jobs = {**in_each(__name__, work, peers), rival: statement(source, _names())}
        jobs |= peers.job(CPP, functools.partial(_plain_job, floor)) if floor else {}
        samples = short_rounds(jobs, effort)
        yield Row(work, samples, at_least(rival, target), peers.missing)
        if rival in (TENSORFLOW, PROTOBUF):
            measured.append((ratio(samples[rival], samples[TFRAW]), work, samples[TFRAW], samples[rival]))
    for name, (_, work, our_times, their_times) in {
        "median": statistics.median_low(measured),
        "worst": min(measured),
    }.items():
        yield Row(f"Everyday work, {name}: {work}", {TFRAW: our_times, PEER: their_times}, at_least(PEER, 1))


def _plain_job(name: str) -> Job:
    return plain_cpp().job(name)


def _records(path: str, buffer_size: int) -> list[bytes]:
    api.Env.Default().NewRandomAccessFile(path, file := api.RandomAccessFile.null()).check()
    reader = api.io.SequentialRecordReader(file, api.io.RecordReaderOptions().buffer_size(buffer_size))
    record, found = bytearray(), []
    while reader.ReadRecord(record).ok():
        found.append(bytes(record))
    return found


def _example() -> Any:
    features = (example := api.Example()).mutable_features().mutable_feature()
    features.setdefault("label").mutable_int64_list().add_value(3)
    features.setdefault("box").mutable_float_list().mutable_value().extend([1.0, 2.0, 3.0])
    features.setdefault("name").mutable_bytes_list().add_value(b"cat")
    return example.SerializeAsString()


def _their_example() -> Any:
    features = (example := tf.train.Example()).features.feature
    features["label"].int64_list.value.append(3)
    features["box"].float_list.value.extend([1.0, 2.0, 3.0])
    features["name"].bytes_list.value.append(b"cat")
    return example.SerializeToString()


@functools.cache
def _names() -> dict[str, Any]:
    scratch = tempfile.TemporaryDirectory()
    with tf.io.TFRecordWriter(path := f"{scratch.name}/records") as writer:
        for index in range(2000):
            writer.write(b"%170d" % index)
    with tf.Graph().as_default() as built:
        value = tf.compat.v1.placeholder(tf.float32, [3, 3])
        for _ in range(1000):
            value = tf.matmul(value, value) + 1.0
    matrix, floats, graph = (
        np.ones((128, 128), np.float32),
        tf.train.FloatList(value=range(200_000)),
        built.as_graph_def(),
    )
    traced = tf.function(lambda m: [tf.tanh(m + index) for index in range(32)], autograph=False)
    concrete = traced.get_concrete_function(tf.TensorSpec(matrix.shape))
    names = {
        "api": api, "np": np, "tf": tf, "scratch": scratch, "env": api.Env.Default(), "folder": scratch.name,
        "path": pathlib.Path(path), "records": functools.partial(_records, path),
        "their_records": lambda: list(tf.compat.v1.io.tf_record_iterator(path)),
        "shape": api.TensorShape([2, 3]), "sizes": np.array([2, 3, 4]), "add": api.Kernel("AddV2"), "x": tf.ones(4),
        "variable": tf.Variable(tf.ones(4)), "function": api.Function(concrete), "concrete": concrete,
        "matrix": api.Tensor.from_numpy(matrix), "their_matrix": tf.constant(matrix), "flat": matrix.ravel(),
        "floats": api.FloatList(floats), "their_floats": floats, "words": [b"word %d" % index for index in range(1000)],
        "example": _example, "their_example": _their_example,
        "graph": api.GraphDef(graph), "their_graph": graph, "data": graph.SerializeToString(),
    }  # fmt: skip
    pathlib.Path(scratch.name, "graph").write_bytes(graph.SerializeToString())
    assert _records(path, 0) == names["their_records"]()
    assert tf.train.Example.FromString(_example()) == tf.train.Example.FromString(_their_example())
    return names
