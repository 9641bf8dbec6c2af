"""Graphs and checkpoints that TensorFlow's Python made."""

import numpy as np
import pytest
import tensorflow as tf

import tfraw
from support import run_example


def test_a_live_graph_keeps_its_nodes_and_inputs():
    with tf.Graph().as_default() as graph:
        first = tf.constant(2.0)
        with tf.control_dependencies([tf.no_op()]):
            second = tf.negative(first)
    native, node = tfraw.from_tf(graph), tfraw.from_tf(second.op)
    data, control = sorted(node.in_edges(), key=lambda edge: edge.IsControlEdge())
    for remove in (lambda: native.RemoveNode(node), lambda: native.RemoveEdge(data)):
        with pytest.raises(ValueError, match="cannot lose nodes"):
            remove()
    native.RemoveControlEdge(control)
    assert (second.op.control_inputs, list(second.op.inputs)) == ([], [first])
    with tf.compat.v1.Session(graph=graph) as session:
        assert session.run(second) == -2


def test_tensorflows_own_serialising_is_left_as_it_is():
    with tf.Graph().as_default():
        operation = tf.no_op()
    tfraw.from_tf(operation).set_requested_device(b"\xff")
    assert b"\xff" in operation._node_def


def test_the_example_copies_a_sharded_checkpoint(tmp_path):
    values = np.arange(3000, dtype=np.float32).reshape(30, 100)
    options = tf.train.CheckpointOptions(experimental_sharding_callback=tf.train.experimental.MaxShardSizePolicy(2000))
    source = tf.train.Checkpoint(v=tf.Variable(values)).write(str(tmp_path / "source"), options)
    key = "v/.ATTRIBUTES/VARIABLE_VALUE"
    tfraw.BundleReader(tfraw.Env.Default(), source).LookupTensorSlices(key, slices := []).check()
    assert len(slices) > 1
    run_example("checkpoint.py", source, tmp_path / "copy")
    np.testing.assert_array_equal(tf.train.load_checkpoint(str(tmp_path / "copy")).get_tensor(key), values / 2)
