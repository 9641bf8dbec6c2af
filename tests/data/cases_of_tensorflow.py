"""Exchange with TensorFlow's Python API, which is imported first."""

import numpy as np
import pytest
import tensorflow as tf

import tfraw

TYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64 complex64 complex128"
VALUES = [1, 2**31, -(2**31), [1, 2**40], 1.5, [1, 2.5], 1j, True, "é", b"a\0", [], [[], []], ((1,), (2,))]


def assert_same(tensor, expected):
    assert tensor.dtype() == expected.dtype.as_datatype_enum
    assert tuple(tensor.shape()) == tuple(expected.shape)
    assert tensor.numpy().tolist() == np.asarray(expected.numpy(), tensor.numpy().dtype).tolist()


@pytest.mark.parametrize(
    "value", [*VALUES, np.float64(1), np.arange(3), [np.arange(2.0)], np.array(["ab", "c"])], ids=repr
)
def test_from_value_chooses_as_tf_constant_does(value):
    assert_same(tfraw.Tensor.from_value(value), tf.constant(value))


@pytest.mark.parametrize("name", [*TYPES.split(), "qint8", "quint8", "qint32"])
def test_each_type_means_the_same(name):
    dtype, value = tf.as_dtype(name), [True, False] if name == "bool" else [1, 0]
    tensor, proto = tfraw.Tensor.from_value(value, dtype), tfraw.TensorProto()
    tensor.AsProtoTensorContent(proto)
    theirs = tf.make_ndarray(proto.to_python())
    assert (proto.dtype(), theirs.dtype) == (dtype.as_datatype_enum, tensor.numpy().dtype)
    assert theirs.tobytes() == np.array(value, dtype.as_numpy_dtype).tobytes()
    assert tfraw.Tensor.from_numpy(theirs).dtype() == dtype.as_datatype_enum


@pytest.mark.parametrize("name", TYPES.split())
def test_dlpack_with_tensorflow(name):
    theirs = tf.cast(tf.constant([[1, 0, 2]]), name)
    ours = tfraw.Tensor.from_dlpack(tf.experimental.dlpack.to_dlpack(theirs), copy=False)
    assert_same(ours, theirs)
    assert not ours.numpy().flags.writeable
    if hasattr(theirs, "__dlpack__"):
        assert_same(tfraw.Tensor.from_dlpack(theirs), theirs)

    ours = tfraw.Tensor.from_value(theirs)
    exported = tf.experimental.dlpack.from_dlpack(ours.__dlpack__())
    ours.flat()[0] = 0
    assert_same(ours, exported)


def test_dlpack_with_numpy():
    tensor = tfraw.Tensor.from_value(np.arange(40.0))
    array = np.from_dlpack(tensor)
    assert np.shares_memory(array, tensor.numpy())
    assert np.shares_memory(tfraw.Tensor.from_dlpack(tensor.numpy(), copy=False).numpy(), array)
    for awkward in (tensor.numpy()[1:], tensor.numpy()[::2]):
        copied = tfraw.Tensor.from_dlpack(awkward)
        assert copied.IsAligned() and copied.numpy().tolist() == awkward.tolist()


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="this NumPy exports no read-only array")
def test_dlpack_keeps_a_source_read_only():
    array = tfraw.Tensor.from_value([1.0, 2.0]).numpy()
    array.flags.writeable = False
    tensor = tfraw.Tensor.from_dlpack(array, copy=False)
    assert not tensor.numpy().flags.writeable and not np.from_dlpack(tensor).flags.writeable
    with pytest.raises(BufferError):
        tensor.__dlpack__()  # This older form cannot say that it is read-only.


def test_dlpack_mistakes():
    capsule = np.arange(3).__dlpack__()
    assert tfraw.Tensor.from_dlpack(capsule).numpy().tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="only once"):
        tfraw.Tensor.from_dlpack(capsule)
    with pytest.raises(TypeError, match="capsule"):
        tfraw.Tensor.from_dlpack([1])
    with pytest.raises(BufferError):
        tfraw.Tensor.from_value("a").__dlpack__()


def test_messages_are_tensorflows_own():
    theirs = tf.function(lambda: tf.constant(1) + 2).get_concrete_function().graph.as_graph_def()
    assert tfraw.GraphDef(theirs).to_python() == theirs
    assert type(tfraw.HistogramProto().to_python()) is tf.compat.v1.HistogramProto
    assert type(tfraw.AttrValue_ListValue().to_python()) is tf.compat.v1.AttrValue.ListValue


def test_there_is_one_op_registry():
    from tensorflow.python.framework import op_def_registry

    builder = tfraw.OpDefBuilder("DeclaredThroughTfraw").Input("x: float")
    tfraw.OpRegistry.Global().Register(builder.Finalize)
    assert op_def_registry.get("DeclaredThroughTfraw").input_arg[0].name == "x"


@pytest.mark.parametrize(
    "value",
    [[np.float32(1), 2.0], [np.int32(1), 2], [np.ones(1, "f"), [2.0]], [np.float64(1), 2.0], [2.0, np.float32(1)]],
)
def test_a_python_number_does_not_widen_a_typed_one(value):
    np.testing.assert_array_equal(tfraw.Tensor.from_value(value).numpy(), tf.constant(value).numpy(), strict=True)
