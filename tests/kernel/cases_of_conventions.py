"""Types, attributes and arguments mean what they mean in TensorFlow's Python API."""

import inspect
import pickle

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from tensorflow.python.framework import op_def_registry

import tfraw
from tfraw import Function, Kernel, StatusError, Tensor
from tfraw.helpers import kernel
from tfraw.helpers.attrs import set_attr

REFUSALS = (TypeError, ValueError, OverflowError, StatusError)
DTYPES = st.sampled_from(["?", "i1", "u1", "i4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]).map(np.dtype)
EDGES = st.sampled_from([2**31 - 1, 2**31, -(2**31), -(2**31) - 1, 2**60 + 1, 2**63 - 1, 2**63, -(2**63) - 1, 10**400])
SCALARS = st.one_of(
    st.booleans(), st.integers(-9, 9), EDGES, st.floats(), st.floats(width=32), st.complex_numbers(),
    st.binary(max_size=3), DTYPES.flatmap(arrays.from_dtype),
)  # fmt: skip
ROWS = st.lists(SCALARS, min_size=2, max_size=2) | arrays.arrays(DTYPES, 2)


def outcome(make, value):
    try:
        tensor = make(value)
    except REFUSALS:
        return None
    array = np.asarray(tensor.numpy(), object if isinstance(tensor.numpy(), bytes) else None)
    values = np.where(array == 0, 0, array) if array.dtype.kind in "fc" else array  # Its cache takes -0.0 for 0.0.
    return array.dtype, array.shape, repr(values.tolist())


@settings(max_examples=600, deadline=None, derandomize=True, database=None)
@given(st.lists(SCALARS, max_size=3) | st.lists(ROWS, max_size=2) | SCALARS.filter(lambda each: each == each))
@example([1, np.uint64(2**60 + 1)])
@example([[], []])
@example([np.zeros(0, np.int8)])
@example([np.bytes_(b"a\0"), np.str_("b\0")])
@example([range(2), (2**40, 1)])
@example(tf.TensorShape([1, 2]))
@example(tfraw.LongVector([1, 2]))
@example([np.float16(0), 2**31])
@example(1e300)
def test_types_are_inferred_as_by_tf_constant(value):
    expected = outcome(tf.constant, value)
    if expected and expected[2].count("inf") > repr(value).count("inf"):  # It lets an integer overflow a float16.
        expected = None
    assert outcome(Tensor.from_value, value) == expected
    assert outcome(Kernel("Identity"), value) == expected


def test_a_tensor_in_a_list_decides_its_type():
    for value in ([1, tf.constant(2, tf.int8)], [tf.constant([1.0], tf.float64), [2]]):
        assert outcome(Tensor.from_value, value) == outcome(tf.convert_to_tensor, value)


@pytest.mark.parametrize(
    ("value", "dtype"),
    [([np.uint64(2**60 + 1), 1], "uint64"), ([2**63, 1], "uint64"), (2**70, "float32"), ([True], "int32"), (1, float)],
)
def test_a_given_type(value, dtype):
    ours = outcome(lambda each: Tensor.from_value(each, dtype), value)
    assert ours is not None and ours == outcome(lambda each: tf.constant(each, dtype), value)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Tensor.from_value(1e300, "float32"),
        lambda: Tensor.from_value([1e6], "float16"),
        lambda: Tensor.from_value(np.array([1e300j]), "complex64"),
        lambda: Kernel("Mul")(np.float32(1), 1e300),
        lambda: Kernel("LeakyRelu", alpha=1e300),
        lambda: Kernel("Const", value=1e300, dtype="float32"),
    ],
)
def test_no_number_becomes_infinite(make):
    with pytest.raises((OverflowError, StatusError), match=r"out of range|too large"):
        make()


def test_a_numpy_string_keeps_its_nuls():
    assert Tensor.from_value(np.bytes_(b"a\0")).item() == Kernel("Identity")(np.str_("a\0")).item() == b"a\0"


def test_int_is_no_dtype():
    for make in (tf.constant, Tensor.from_value):
        with pytest.raises(TypeError):
            make(1, int)


def test_every_attribute_has_the_name_and_the_default_that_raw_ops_gives_it():
    count = 0
    for op, raw_op in vars(tf.raw_ops).items():
        if (definition := op_def_registry.get(op)) is None:
            continue
        declared = {attr.name: attr for attr in definition.attr}
        for keyword, parameter in list(inspect.signature(raw_op).parameters.items())[len(definition.input_arg) : -1]:
            given = kernel._by_declared_names(op, declared, {keyword: 0})
            (name,) = (name for name, value in given.items() if value == 0)
            count += 1
            assert declared[name].HasField("default_value") == (parameter.default is not parameter.empty), (op, name)
            if parameter.default is not parameter.empty:
                set_attr(theirs := tfraw.AttrValue(), declared[name].type, parameter.default)
                ours = kernel._OTHER_DEFAULTS.get(op, {})
                assert (
                    ours[name] == parameter.default
                    if ours.get(name)
                    else theirs.to_python() == declared[name].default_value
                )
    assert count > 2000


def test_attributes_as_raw_ops_takes_them():
    x = np.ones([1, 2, 1])
    for attrs in ({"axis": [0]}, {"axis": None, "name": "squeeze"}):
        assert Kernel("Squeeze", **attrs)(x).numpy().shape == tf.raw_ops.Squeeze(input=x, **attrs).shape
    with pytest.raises(StatusError, match="twice"):
        Kernel("Squeeze", axis=[0], squeeze_dims=[2])
    for shape in (tf.TensorShape(None), tf.TensorShape([None]), tf.TensorShape([2]).as_proto(), 2):
        assert Kernel("EnsureShape", shape=shape)([1, 2]).numpy().tolist() == [1, 2]
    assert Kernel("Const", value=tf.make_tensor_proto(3), dtype=tf.int32)().item() == 3
    definition = 'name: "WithKeyword" attr { name: "lambda" type: "int" }'
    assert kernel._by_declared_names("", {"lambda": tfraw.OpDef.from_text(definition).attr(0)}, {"lambda_": 1}) == {
        "lambda": 1
    }


def test_keyword_arguments_are_not_bound_in_alphabetical_order(tmp_path):
    module, number = tf.Module(), tf.TensorSpec([])
    module.two = tf.function(lambda price, discount: {"net": price - discount}, input_signature=[number] * 2)
    module.one = tf.function(lambda price: {"net": price}, input_signature=[number])
    tf.saved_model.save(module, tmp_path, signatures={"two": module.two, "one": module.one})
    signatures = tf.saved_model.load(tmp_path).signatures
    traced = tf.function(lambda *, price, discount: {"net": price - discount})
    for concrete in (signatures["two"], traced.get_concrete_function(price=number, discount=number)):
        assert Function(concrete)(price=10, discount=1)["net"].item() == 9
        with pytest.raises(TypeError, match="only by name"):
            Function(concrete)(10, 1)
    assert Function(signatures["one"])(10)["net"].item() == 10


def test_a_call_that_a_tape_would_have_to_record_is_refused():
    weight, frozen, x = tf.Variable(2.0), tf.Variable(2.0, trainable=False), tf.constant(3.0)
    scale, fixed = (
        Function(tf.function(f).get_concrete_function(x)) for f in (lambda x: x * weight, lambda x: x * frozen)
    )
    with tf.GradientTape() as tape:
        assert fixed(x).item() == 6 and Kernel("Size")(weight).item() == 1
        tape.watch(x)
        for call in (lambda: scale(1.0), lambda: fixed(x), lambda: Kernel("Neg")(x), lambda: Kernel("Neg")(weight)):
            with pytest.raises(RuntimeError, match="GradientTape"):
                call()
        with tape.stop_recording():
            assert scale(x).item() == 6


def test_kernels_that_are_made_alike_are_apart():
    first, second = Kernel("Sum", keep_dims=True), Kernel("Sum", keep_dims=True)
    first.close()
    assert second([1, 2], 0).numpy().tolist() == [3] and Kernel("Sum", keep_dims=False)([1, 2], 0).item() == 3
    seeded = {"dtype": np.float32, "seed": 1, "seed2": 2}
    assert Kernel("RandomUniform", **seeded)([3]).same_value(Kernel("RandomUniform", **seeded)([3]))
    for zero in (0, -0.0, 0.0):
        assert np.signbit(Kernel("Const", value=(1, zero), dtype=np.float32)()[1]) == np.signbit(zero)
    signs = [np.signbit(Kernel("LeakyRelu", alpha=alpha)(-1.0).item()) for alpha in (0.0, -0.0)]
    assert signs == [np.signbit(tf.raw_ops.LeakyRelu(features=-1.0, alpha=alpha)) for alpha in (0.0, -0.0)]


def test_a_node_of_a_graph_is_a_kernel_and_can_be_pickled():
    def body(x):
        parts = tf.concat([tf.matmul(x, x, transpose_a=True), x], 1, name="joined")
        return tf.cond(x[0, 0] > 0, lambda: parts + 1, lambda: parts, name="chosen")

    x = np.arange(1, 5, dtype=np.float32).reshape(2, 2)
    graph = tf.function(body, autograph=False).get_concrete_function(x).graph.as_graph_def(add_shapes=True)
    nodes = {node.name: node for node in graph.node}
    nodes["MatMul"].device = "/job:other/device:GPU:3"
    kernels = [
        Kernel(nodes["MatMul"]),
        Kernel(tfraw.NodeDef(nodes["joined"])),
        Kernel(nodes["chosen"], library=graph.library),
    ]
    for product, join, choose in (kernels, pickle.loads(pickle.dumps(kernels))):
        np.testing.assert_array_equal(choose(True, [join([product(x, x), x], 1)])[0], body(x))
    np.testing.assert_array_equal(Kernel(nodes["MatMul"], transpose_a=False)(x, x), x @ x)


def test_tensorflows_tensors_arrive_the_same_each_time():
    x, text, identity = tf.constant([1.0, 2.0]), tf.constant([b"a\0"]), Kernel("Identity")
    for _ in range(2):
        identity(x).numpy()[0] = 9
        assert Kernel("Add")(x, 1).numpy().tolist() == [2, 3] and identity(text).item() == b"a\0"
        with tf.GradientTape() as tape, pytest.raises(RuntimeError, match="GradientTape"):
            tape.watch(x)
            identity(x)
        with tf.GradientTape() as tape, pytest.raises(RuntimeError, match="GradientTape"):
            tape.watch(x)
            identity([[x], [x]])
