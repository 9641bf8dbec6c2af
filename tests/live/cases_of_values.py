"""Where a wrapper meets NumPy or Python's operators, there is no silent wrong answer."""

import array
import contextlib
import copy
import ctypes

import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf
from tensorflow.tsl.profiler.protobuf import trace_events_pb2

import tfraw
from tfraw import Tensor

FLOATS = np.float32([1, 2, 3])


class WithArray:
    def __array__(self, dtype=None, copy=None):
        return FLOATS


class WithInterface:
    __array_interface__ = FLOATS.__array_interface__


class WithDLPack:
    def __init__(self):
        self.copies = []

    def __dlpack__(self, *, copy=None, **options):
        self.copies.append(copy)
        return FLOATS.__dlpack__()

    def __dlpack_device__(self):
        return FLOATS.__dlpack_device__()


ARRAY_LIKES = [
    tf.constant(FLOATS), tf.Variable(FLOATS), array.array("f", FLOATS), (ctypes.c_float * 3)(*FLOATS),
    WithArray(), WithInterface(), WithDLPack(), FLOATS,
]  # fmt: skip


@pytest.mark.parametrize("value", [*ARRAY_LIKES, memoryview(FLOATS)], ids=lambda value: type(value).__name__)
def test_an_array_like_gives_its_values(value):
    for tensor in (Tensor(value), Tensor.from_value(value), tfraw.Kernel("Identity")(value)):
        assert (tensor.dtype(), tensor.numpy().tolist()) == (tfraw.DT_FLOAT, [1, 2, 3])


@pytest.mark.parametrize("value", ARRAY_LIKES, ids=lambda value: type(value).__name__)
def test_an_array_like_is_not_a_string(value):
    with pytest.raises(TypeError):
        tfraw.NodeDef().set_name(value)
    with pytest.raises(TypeError):
        tfraw.StringVector().push_back(value)


@pytest.mark.parametrize(
    "dtype",
    ["uint8", "int8", "int32", "int64", "uint64", "bool", "float16", "bfloat16", "float64", "complex64", "string"],
)
@pytest.mark.parametrize("shape", [(), (1,), (2, 1)])
def test_a_tf_tensor_keeps_its_type_and_shape(dtype, shape):
    theirs = tf.fill(shape, "a\0") if dtype == "string" else tf.cast(tf.fill(shape, 3), dtype)
    for ours in (Tensor(theirs), Tensor(tf.Variable(theirs))):
        assert (ours.dtype(), ours.numpy().shape) == (theirs.dtype.as_datatype_enum, shape)
        assert ours.numpy().tolist() == np.array(theirs.numpy(), ours.numpy().dtype).tolist()


@pytest.mark.parametrize(
    "dtype",
    [
        "bool",
        "int8",
        "uint16",
        "int64",
        "uint64",
        "float16",
        "bfloat16",
        "float32",
        "float64",
        "complex64",
        "complex128",
        "float8_e5m2",
        "int4",
    ],
)
def test_a_numpy_scalar_keeps_its_type_whatever_came_before(dtype):
    vector = np.ones(1, getattr(ml_dtypes, dtype, dtype))
    for value in (vector[0], vector.reshape(()), vector) * 2:
        ours = Tensor(value).numpy()
        assert (ours.dtype, ours.shape, ours.tolist()) == (value.dtype, value.shape, value.tolist())


def test_a_vector_takes_an_array_of_no_dimensions_after_one_of_some():
    assert [list(tfraw.Int64Vector(np.array(values))) for values in ([1, 2], 3)] == [[1, 2], [0, 0, 0]]


def test_a_message_that_is_not_bound_is_a_wrong_type():
    with pytest.raises(TypeError, match="no overload"):
        tfraw.NodeDef(trace_events_pb2.Trace())


def test_an_array_of_bytes_is_still_raw_data():
    data = np.frombuffer(tfraw.NodeDef.from_text('name: "a"').SerializeAsString(), np.uint8)
    assert tfraw.NodeDef.FromString(data).name() == "a"
    assert (Tensor(data).dtype(), Tensor(bytes(data)).dtype()) == (tfraw.DT_UINT8, tfraw.DT_STRING)


@pytest.mark.parametrize("values", [FLOATS, np.array([b"a", b"bc"], object)])
def test_the_tensors_of_the_c_api_give_their_values(values):
    status = tfraw.TF_NewStatus()
    handle = tfraw.TFE_NewTensorHandle(Tensor(values), status)
    resolved = tfraw.TFE_TensorHandleResolve(handle, status)
    arrays = [np.asarray(handle), np.asarray(resolved)]
    handle.close()
    resolved.close()
    assert [each.tolist() for each in arrays] == [values.tolist()] * 2


@pytest.mark.parametrize(
    "make", [tfraw.NodeDef, tfraw.TF_NewStatus, tfraw.Scope.NewRootScope, lambda: tfraw.NodeDef().attr(), tfraw.Pointer]
)
def test_other_wrappers_are_no_arrays(make):
    wrapper = make()
    for value in (wrapper, [wrapper]):
        with pytest.raises(TypeError, match="no values"):
            np.asarray(value)


def test_sequences_and_arrays_of_objects_stay_as_they_were():
    node = tfraw.NodeDef()
    assert np.array([node, node], dtype=object)[1] is node
    assert np.asarray(tfraw.LongVector([1, 2])).tolist() == [1, 2]


def test_same_value_gives_one_answer_for_the_whole():
    tensor, node = (
        Tensor(FLOATS),
        tfraw.NodeDef.from_text('attr { key: "a" value { i: 1 } } attr { key: "b" value {} }'),
    )
    equal = [
        (tensor, copy.copy(tensor)),
        (tensor, [1, 2, 3]),
        (Tensor(0.1), 0.1),
        (Tensor("a"), "a"),
        (node, copy.copy(node)),
        (node, node.to_python()),
    ]
    unequal = [
        (tensor, Tensor(FLOATS + 1)),
        (tensor, Tensor(FLOATS[None])),
        (tensor, "a"),
        (tensor, [[1], 2]),
        (tensor, node),
        (node, tfraw.NodeDef()),
        (tfraw.NodeDef(), tfraw.OpDef()),
        (node, None),
        (Tensor("1"), 1),
    ]
    assert [a.same_value(b) for a, b in equal + unequal] == [True] * len(equal) + [False] * len(unequal)


def test_a_tensor_of_one_element_is_a_number():
    assert (float(Tensor(2.5)), int(Tensor(np.int64([2**40]))), complex(Tensor(np.array(1j)))) == (2.5, 2**40, 1j)
    assert [Tensor.from_value(each).item() for each in (True, [[7]], "a")] == [True, 7, b"a"]
    assert float(Tensor(tf.constant([1.5], tf.bfloat16))) == 1.5
    with pytest.raises(ValueError, match="not one value"):
        Tensor(FLOATS).item()
    for wrong in (Tensor(FLOATS), Tensor("1")):
        with pytest.raises(TypeError, match="one number"):
            float(wrong)


def test_from_dlpack_passes_copy_on():
    source = WithDLPack()
    for wish in (None, True):
        assert Tensor.from_dlpack(source, copy=wish).numpy().tolist() == [1, 2, 3]
    with contextlib.suppress(ValueError):  # Unless NumPy happened to align it.
        Tensor.from_dlpack(source, copy=False)
    assert source.copies == [None, True, False]
    if hasattr(theirs := tf.constant(FLOATS), "__dlpack__"):  # It refuses copy=True.
        assert Tensor.from_dlpack(theirs, copy=True).numpy().flags.writeable


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_refused_capsule_is_left_as_it_was(dtype):
    whole = Tensor.from_value(np.arange(40.0), dtype)
    capsule = whole.Slice(1, 4).__dlpack__()
    with pytest.raises(ValueError, match="aligned"):
        Tensor.from_dlpack(capsule, copy=False)
    taken = Tensor.from_dlpack(capsule)
    assert (taken.dtype(), taken.numpy().tolist()) == (whole.dtype(), [1, 2, 3])
    assert np.shares_memory(Tensor.from_dlpack(whole.__dlpack__(), copy=False), whole)


@pytest.mark.parametrize(
    ("tensor", "options"),
    [
        (Tensor("a"), {}),
        (Tensor.from_value([1], "qint8"), {}),
        (tfraw.from_tf(tf.Variable(1).handle), {}),
        (Tensor(FLOATS), {"stream": 1}),
    ],
)
def test_an_impossible_export_raises_buffer_error(tensor, options):
    with pytest.raises(BufferError):
        tensor.__dlpack__(**options)
