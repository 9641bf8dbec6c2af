"""from_tf and to_tf."""

import gc
import weakref

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.eager import context

import tfraw
from tfraw import Kernel, Tensor, from_tf
from tfraw.mixins import tf_internals

NUMBERS = """float16 bfloat16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 bool complex64
    complex128""".split()  # noqa: SIM905


def address(tensor):
    return tensor.data().address()


@pytest.mark.parametrize("dtype", [*NUMBERS, "qint8", "quint16", "string"])
def test_every_dtype_crosses_without_a_copy_and_outlives_the_other_side(dtype):
    values = ["a\0", "", "ü" * 40] if dtype == "string" else [True, False, True] if dtype == "bool" else [1, 0, 3]
    theirs = tf.constant(values, tf.as_dtype(dtype))
    expected, ours = theirs.numpy(), from_tf(theirs)
    back = ours.to_tf()
    assert address(from_tf(back)) == address(ours) == address(from_tf(theirs))
    del theirs
    gc.collect()
    assert np.asarray(ours).tolist() == np.asarray(Tensor.from_numpy(ours.numpy())).tolist()
    ours.close()
    assert back.dtype.name == dtype
    np.testing.assert_array_equal(tf.identity(back).numpy(), expected)


def test_a_write_on_one_side_shows_on_the_other():
    theirs, ours = tf.zeros([3]) + 1, Tensor.from_value([1.0, 2.0])
    converted = ours.to_tf()
    from_tf(theirs).numpy()[0] = ours.numpy()[0] = 7
    assert (theirs.numpy().tolist(), (converted + 1).numpy().tolist()) == ([7, 1, 1], [8, 3])


def test_a_tensor_whose_memory_is_not_its_own_is_read_only():
    initial, constant = tf.constant([1.0, 2.0]), tf.function(lambda: tf.constant([1.0, 2.0]))
    variable = tf.Variable(initial)
    for tensor in (initial, variable.read_value(), constant()):
        with pytest.raises(ValueError, match="read-only"):
            from_tf(tensor).numpy()[0] = 7


def test_the_cached_tensor_of_a_python_number_is_read_only():
    with pytest.raises(ValueError, match="read-only"):
        from_tf(tf.constant(41.5)).numpy()[...] = 0
    variable = tf.Variable(41.5)
    live = from_tf(variable)
    live.tensor().numpy()[...] = 1
    variable.assign(42.5)
    live.tensor().numpy()[...] = 2
    assert [float(each) for each in (variable, tf.constant(41.5), tf.constant(42.5))] == [2, 41.5, 42.5]


def test_unusual_tensors():
    assert from_tf(tf.zeros([0, 3])).to_tf().shape == (0, 3)
    part = Tensor.from_value(np.arange(40.0)).Slice(1, 34)
    np.testing.assert_array_equal(tf.square(part.to_tf()), np.arange(1.0, 34) ** 2)
    variant = from_tf(tf.data.experimental.to_variant(tf.data.Dataset.range(3))).to_tf()
    dataset = tf.data.experimental.from_variant(variant, tf.TensorSpec([], tf.int64))
    assert list(dataset.as_numpy_iterator()) == [0, 1, 2]


def test_a_loop_that_crosses_keeps_no_earlier_tensor():
    first = tf.ones([4])
    watched, total, add = weakref.ref(first), first, Kernel("AddV2")
    ours = from_tf(first)
    del first
    assert watched() is not None
    for _ in range(3):
        total = add(from_tf(total), ours).to_tf()
    ours.close()
    assert watched() is None and total.numpy().tolist() == [4] * 4


def test_a_variable_is_live_and_earlier_reads_stay_as_they_were():
    initial = tf.constant([1.0, 2.0])
    variable = tf.Variable(initial)
    live, before = from_tf(variable), variable.read_value()
    live.tensor().numpy()[0] = 5
    assert (variable.numpy().tolist(), before.numpy().tolist(), initial.numpy().tolist()) == ([5, 2], [1, 2], [1, 2])
    variable.assign_add([1, 1])
    del variable
    gc.collect()
    assert isinstance(live, tfraw.Var) and live.tensor().numpy().tolist() == [6, 3]


def test_a_keras_variable():
    layer = tf.keras.layers.Dense(2)
    layer.build([None, 3])
    from_tf(layer.kernel).tensor().numpy()[...] = 2
    assert layer(tf.ones([1, 3])).numpy().tolist() == [[6, 6]]


def test_resources_of_tensorflow_work_in_a_kernel():
    variable = tf.Variable([1, 2])
    Kernel("AssignVariableOp")(from_tf(variable.handle), [3, 4])
    Kernel("AssignAddVariableOp")(variable, [1, 1])
    assert variable.numpy().tolist() == [4, 5]
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), -1)
    assert Kernel("LookupTableFindV2")(table.resource_handle, ["b", "c"], -1).numpy().tolist() == [2, -1]


def test_resources_of_a_kernel_work_in_tensorflow():
    handle = Kernel("VarHandleOp", dtype=tfraw.DT_INT32, shape=[], shared_name="crosses")()
    Kernel("AssignVariableOp")(handle, 40)
    theirs = handle.to_tf()
    assert address(from_tf(theirs)) == address(handle)
    tf.raw_ops.AssignVariableOp(resource=theirs, value=tf.raw_ops.ReadVariableOp(resource=theirs, dtype=tf.int32) + 2)
    assert Kernel("ReadVariableOp", dtype=tfraw.DT_INT32)(handle).item() == 42


def test_two_resources_of_one_name_are_not_confused():
    ours = Kernel("VarHandleOp", dtype=tfraw.DT_INT32, shape=[], shared_name="twice")()
    Kernel("AssignVariableOp")(ours, 1)
    theirs = tf.raw_ops.VarHandleOp(dtype=tf.int32, shape=[], shared_name="twice")
    tf.raw_ops.AssignVariableOp(resource=theirs, value=2)
    with pytest.raises(ValueError, match="each have a resource named twice"):
        ours.to_tf()


def test_a_graph_is_live_and_outlives_its_python():
    with tf.Graph().as_default() as graph:
        live = from_tf(graph)
        assert live.num_op_nodes() == 0
        total = tf.add(tf.constant(1, name="a"), 2, name="total")
    assert [node.name() for node in live.op_nodes()] == [op.name for op in graph.get_operations()]
    node = from_tf(total.op)
    node.set_requested_device("/device:CPU:0")
    assert total.op.device == "/device:CPU:0"
    with pytest.raises(TypeError, match="symbolic"):
        from_tf(total)
    del graph, total, live
    gc.collect()
    assert (node.type_string(), node.num_inputs()) in [("Add", 2), ("AddV2", 2)]


def test_the_eager_context():
    live = from_tf(context.context())
    concrete = tf.function(lambda: tf.constant(1)).get_concrete_function()
    assert set(live.ListFunctionNames()) == context.context().list_function_names() >= {concrete.name.decode()}
    assert [device.name() for device in live.ListLocalTfDevices()] == context.context().devices()


@pytest.mark.parametrize("value", [np.ones(2), None, tf.ragged.constant([[1], []]), Tensor(1)])
def test_other_values_are_refused(value):
    with pytest.raises(TypeError, match="expected a tf.Tensor"):  # noqa: RUF043
        from_tf(value)


def test_an_unknown_layout_raises(monkeypatch):
    with pytest.raises(RuntimeError, match="private layout"):
        tf_internals._exported("_Z18NoSuchFunctionv", None)
    with pytest.raises(OSError):
        tf_internals._read_or_raise(8, 4)
    monkeypatch.setattr(tf, "__version__", "9.0.0")
    for value in (tf.constant([1]), tf.Variable(1), tf.Graph(), context.context()):
        with pytest.raises(RuntimeError, match=r"private layout of TensorFlow 9\.0\.0"):
            from_tf(value)


def test_the_example(example):
    lines = example("look_inside.py")
    assert lines[:2] == ["score: 6.0", "after a write: 15.0"]
    assert "  Sum = Sum(Const, mul)" in lines
    assert lines[-3:] == [f"devices: {context.context().devices()}", "has score: True", "and back: no copy"]


@pytest.mark.parametrize(
    "store", [tf.Variable, tf.constant, tf.convert_to_tensor, lambda value: tf.Variable([0.0, 0.0]).assign(value)]
)
def test_tensorflow_copies_a_tensor_that_it_converts(store):
    tensor = tfraw.Tensor.from_value([1.0, 2.0])
    stored = store(tensor)
    tensor[:] = 9
    assert stored.numpy().tolist() == [1, 2]


def test_a_variable_is_read_without_a_copy_once_nothing_can_write_to_it():
    def shares():
        first, second = variable.read_value(), variable.read_value()
        return tfraw.from_tf(first).data().address() == tfraw.from_tf(second).data().address()

    variable = tf.Variable(np.zeros(64, np.float32))
    one, other = tfraw.from_tf(variable), tfraw.from_tf(variable)
    del one
    assert not shares()
    del other
    assert shares()
    array = tfraw.from_tf(variable).tensor().numpy()
    before = variable.read_value()
    array[0] = 1
    assert (before[0], variable[0]) == (0, 1)
    del array
    gc.collect()
    assert shares()


def test_a_kernel_reads_a_variable_and_leaves_it_alone():
    variable = tf.Variable(np.arange(50_000.0))
    same, doubled = tfraw.Kernel("Identity")(variable), tfraw.Kernel("AddV2")(variable, variable)
    same.numpy()[0] = 7
    variable.assign_add(tf.ones_like(variable))
    assert variable[0] == 1 and same.numpy()[1] == 1
    np.testing.assert_array_equal(doubled.numpy(), 2 * np.arange(50_000.0))
