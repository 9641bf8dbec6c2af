"""Each op gives through a Kernel what it gives through tf.raw_ops."""

import inspect

import numpy as np
import pytest
import tensorflow as tf

import tfraw
from bench.op_calls import CALLS


def test_there_are_a_hundred_ops():
    assert len({call.op for call in CALLS}) >= 100


@pytest.mark.parametrize(("op", "inputs", "attrs"), CALLS, ids=[call.op for call in CALLS])
def test_op(op, inputs, attrs):
    raw_op = getattr(tf.raw_ops, op)
    named = dict(zip(inspect.signature(raw_op).parameters, inputs, strict=False))
    expected = tf.nest.flatten(raw_op(**named, **attrs))

    tensors = tf.nest.map_structure(lambda v: tfraw.Tensor.from_numpy(v) if isinstance(v, np.ndarray) else v, inputs)
    kernel = tfraw.Kernel(op, **attrs)
    for given in (inputs, tensors, tensors):  # The repeat would show an input that was overwritten.
        result = kernel(*given)
        for ours, theirs in zip(result if isinstance(result, tuple) else [result], expected, strict=True):
            assert (ours.dtype(), tuple(ours.shape())) == (theirs.dtype.as_datatype_enum, tuple(theirs.shape))
            if theirs.dtype in (tf.float32, tf.complex64):
                np.testing.assert_allclose(ours.numpy(), theirs.numpy(), rtol=1e-5, atol=1e-6)
            else:
                assert ours.numpy().tolist() == np.asarray(theirs.numpy(), ours.numpy().dtype).tolist()
