"""tfraw.Function, and Kernel with function attributes, against tf.function."""

import collections
import dataclasses
import gc
from concurrent.futures import ThreadPoolExecutor

import attrs
import numpy as np
import pytest
import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

import tfraw
from support import run_example
from tfraw import Function, Kernel

Pair = collections.namedtuple("Pair", "first second")
X = np.float32([[1, -2], [3, 4]])
WEIGHTS, OFFSET = tf.Variable([[1.0, 2.0], [3.0, 4.0]]), tf.constant(np.ones([40, 40, 2], np.float32))
TABLE = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), -1)


@attrs.define
class Record:
    z: object
    a: object


@dataclasses.dataclass
class Scaled:
    z: object
    a: object
    scale: float = 2.0

    def __tf_flatten__(self):
        return (self.scale,), (self.z, self.a)

    @classmethod
    def __tf_unflatten__(cls, metadata, components):
        return cls(*components, *metadata)


def loop(x, n):
    seen = tf.TensorArray(tf.float32, n)
    for i in tf.range(n):
        x = x @ WEIGHTS if i % 2 == 0 else x / 8
        seen = seen.write(i, x)
    return seen.stack()


def gradient(x):
    with tf.GradientTape() as tape:
        y = tf.reduce_sum(tf.tanh(x @ WEIGHTS / 20))
    return tape.gradient(y, WEIGHTS)


def pinned(x):
    with tf.device("/GPU:0"):
        return x + 1


CASES = {
    "variable": (lambda x: x @ WEIGHTS, X),
    "captured tensor": (lambda x: x[0] + OFFSET, X),
    "table": (TABLE.lookup, np.array([b"b", b"z"], object)),
    "loop": (loop, X, np.int32(5)),
    "case": (lambda i, x: tf.switch_case(i, [lambda: x, lambda: -x]), np.int32(1), X),
    "gradient": (gradient, X),
    "nested call": (lambda x: tf.function(lambda y: y @ WEIGHTS)(x) + 1, X),
    "nested results": (lambda x: {"z": [x, (None, -x)], "a": Pair(x + 1, collections.OrderedDict(k=x, b=2))}, X),
    "list of one": (lambda x: [x], X),
    "nothing": (lambda x: None, X),
    "no inputs": (lambda: WEIGHTS + 1,),
    "nested inputs": (lambda d, pair: d["b"] - d["a"] * pair[1], {"b": X, "a": X + 1}, (X, X * 2)),
    "ordered dict": (lambda d: d["b"] - d["a"], collections.OrderedDict(b=X, a=X * 3)),
    "attrs class": (lambda r: Record(r.z["k"] - r.a[0], r.z["k"] * r.a[1]), Record({"k": X}, [X + 1, 3.0])),
    "dataclass": (lambda s: Scaled(s.z * s.scale - s.a.a, s.a.z), Scaled(X, Record(X + 1, X * 3))),
    "constant argument": (lambda x, scale, y: x * scale - y, X, 3.0, X + 1),
    "variable argument": (lambda a, x, b: a @ x + b, WEIGHTS, X, WEIGHTS),
    "ragged": (lambda r: (r + 1, tf.sparse.from_dense(r.to_tensor())), tf.ragged.constant([[1], [2, 3]])),
    "python": (lambda x: tf.py_function(lambda y: y * 2, [x], tf.float32), X),
    "dataset": (lambda n: tf.data.Dataset.range(n).map(tf.square).reduce(np.int64(0), tf.add), np.int64(5)),
    "large": (lambda x: x * 2, np.arange(5000.0)),
    "pinned": (pinned, X),
}


def assert_same(ours, theirs):
    tf.nest.assert_same_structure(ours, theirs, expand_composites=True)
    for a, b in zip(*(tf.nest.flatten(each, expand_composites=True) for each in (ours, theirs)), strict=True):
        if b is None:
            assert a is None
        else:
            assert np.asarray(a).dtype == b.numpy().dtype
            np.testing.assert_allclose(a, b, rtol=1e-6)


@pytest.mark.parametrize("name", CASES)
def test_results_are_those_of_the_tf_function(name):
    source, *inputs = CASES[name]
    function = tf.function(source)
    assert_same(Function(function.get_concrete_function(*inputs))(*inputs), function(*inputs))


def test_xla_compiles_what_asks_for_it():
    function = tf.function(lambda x: xla.sort(x @ WEIGHTS), jit_compile=True)
    fast = Function(function.get_concrete_function(X))
    assert_same(fast(X), function(X))


def test_variables_are_live_and_outlive_their_python():
    total = tf.Variable([0.0, 0.0])
    add = Function(tf.function(total.assign_add).get_concrete_function(tf.TensorSpec([2])))
    first = add([1, 2])
    total.assign_add([10, 10])
    assert add(tf.ones(2)).numpy().tolist() == total.numpy().tolist() == [12, 13]
    del total
    gc.collect()
    assert (add([1, 1]).numpy().tolist(), first.numpy().tolist()) == ([13, 14], [1, 2])


def test_state_does_not_share_the_callers_memory():
    kept, value = tf.Variable(np.zeros(5000)), tfraw.Tensor.from_value(np.ones(5000))
    Function(tf.function(kept.assign).get_concrete_function(tf.TensorSpec([5000], tf.float64)))(value)
    value.numpy()[:] = 0
    assert kept.numpy().sum() == 5000


def test_names_defaults_and_traced_constants():
    function = tf.function(lambda x, training=False, *, b, a: x * a - b if training else x)
    fast = Function(function.get_concrete_function(X, True, b=X, a=X))
    assert_same(fast(X, a=X + 1, b=X), function(X, True, a=X + 1, b=X))
    assert_same(fast(a=X, b=X + 1, x=X, training=True), function(X, True, a=X, b=X + 1))
    for wrong in ({"training": False, "a": X, "b": X}, {"a": X}, {"a": X, "b": X, "c": X}):
        with pytest.raises(TypeError):
            fast(X, **wrong)


def test_fields_go_by_name():
    concrete = tf.function(lambda pair: pair.first - pair.second).get_concrete_function(Pair(X, X))
    swapped = collections.namedtuple("Pair", "second first")(X, X * 3)
    assert_same(Function(concrete)(swapped), concrete(swapped))
    with pytest.raises(TypeError, match="with the fields"):
        Function(concrete)(collections.namedtuple("Pair", "first other")(X, X))


@pytest.mark.parametrize(
    ("traced", "given"),
    [(Scaled(X, X), Scaled(X, X, 3.0)), (Scaled(X, X), (X, X)), (Record(X, 1), Record(X, 2)), (Record(X, X), X)],
)
def test_a_record_that_it_was_not_traced_for_is_refused(traced, given):
    with pytest.raises(TypeError, match=r"was traced with|must be a"):
        Function(tf.function(lambda record: record.z).get_concrete_function(traced))(given)


def test_defaults_under_an_input_signature(tmp_path):
    module, row, signature = tf.Module(), np.float64([1, 2]), [tf.TensorSpec(None)] * 3
    function = tf.function(lambda x, y=2.0, z=row, w=WEIGHTS, k=3: (x * y - z) @ w * k, input_signature=signature)
    module.f = tf.function(lambda x, y=2.0, z=5.0: x * y - z, input_signature=signature)
    tf.saved_model.save(module, tmp_path)
    for each in (function, tf.saved_model.load(tmp_path).f):
        assert_same(Function(each)(X), each(X))
        assert_same(Function(each)(X, z=X), each(X, z=X))
        with pytest.raises(TypeError, match="'x' is missing"):
            Function(each)(y=X)


def test_the_names_of_specs_are_keywords():
    left, right, x = tf.TensorSpec(None, name="Left"), tf.TensorSpec(None, name="the/right"), tf.constant(X)
    flat = tf.function(lambda a, b: a - b).get_concrete_function(left, right)
    nested = tf.function(lambda d: d["b"] - d["a"]).get_concrete_function({"b": left, "a": right})
    for concrete in (flat, nested):
        assert_same(Function(concrete)(the_right=x, Left=x * 3), concrete(the_right=x, Left=x * 3))
        with pytest.raises(TypeError):
            Function(concrete)(Left=x)
    assert_same(Function(flat)(x * 3, **{"the/right": x}), flat(x * 3, **{"the/right": x}))


def test_a_capture_that_is_evaluated_at_each_call():
    values = [tf.constant(1.0)]
    late = tf.function(
        lambda: tf.compat.v1.get_default_graph().capture_call_time_value(lambda: values[0], tf.TensorSpec([])) + 1
    )
    fast = Function(late)
    values[0] = tf.constant(5.0)
    assert fast().item() == late().numpy() == 6


def test_loaded_and_frozen_functions(tmp_path):
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    module = tf.Module()
    module.weights = WEIGHTS
    module.f = tf.function(lambda x, y: {"out": x @ WEIGHTS - y}, input_signature=[tf.TensorSpec([None, 2])] * 2)
    tf.saved_model.save(module, tmp_path, signatures=module.f)
    loaded = tf.saved_model.load(tmp_path)
    signature = Function(loaded.signatures["serving_default"])
    for result in (signature(y=X, x=X + 1), Function(loaded.f)(X + 1, X)):
        assert_same(result, module.f(X + 1, X))
    frozen = convert_variables_to_constants_v2(module.f.get_concrete_function())
    assert_same(Function(frozen)(X + 1, X), frozen(tf.constant(X + 1), tf.constant(X)))


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ((np.ones([3, 2], "f4"),), r"shape \[2,2\] for its input x"),
        ((X.astype("f8"),), "takes float"),
        (("a",), "input x"),
    ],
)
def test_inputs_that_it_was_not_traced_for_are_refused(inputs, message):
    with pytest.raises(tfraw.StatusError, match=message):
        Function(tf.function(lambda x: tf.shape(x)).get_concrete_function(X))(*inputs)


def test_a_failure_leaves_it_usable_on_many_threads():
    fast = Function(
        tf.function(lambda x, n: tf.debugging.check_numerics(loop(x, n), "bad")).get_concrete_function(X, np.int32(1))
    )
    with pytest.raises(tfraw.StatusError, match="bad"):
        fast(X * np.nan, 3)
    with ThreadPoolExecutor(4) as pool:
        for n, result in enumerate(pool.map(lambda n: fast(X, n), [1, 2, 3, 4] * 5)):
            np.testing.assert_allclose(result, loop(X, tf.constant(n % 4 + 1)), rtol=1e-6)
    fast.close()
    with pytest.raises(ValueError, match="closed"):
        fast(X, 1)


def test_a_function_that_was_not_traced_says_how():
    with pytest.raises(TypeError, match="get_concrete_function"):
        Function(tf.function(lambda x: x))


def test_a_kernel_takes_concrete_functions():
    number = tf.TensorSpec([], tf.int32)
    below = tf.function(lambda i, total: i < 10, input_signature=[number, number])
    body = tf.function(
        lambda i, total: (i + 1, tf.cond(i % 2 == 0, lambda: total + i, lambda: total)),
        input_signature=[number, number],
    )
    expected = tf.while_loop(below, body, [0, 0])
    assert [each.item() for each in Kernel("While", cond=below, body=Function(body))([0, 0])] == [
        each.numpy() for each in expected
    ]


def test_the_examples(example, tmp_path):
    assert example("call_function.py") == [
        "6: 8 steps, peak 16",
        "27: 111 steps, peak 9232",
        "the live variable: 2",
        "from bytes: [-1.0, 3.0]",
    ]
    path = str(tmp_path / "numbers.tfrecord")
    with tf.io.TFRecordWriter(path) as writer:
        for number in range(6):
            writer.write(f"{number}.5")
    batches = tf.data.TFRecordDataset(path).map(lambda text: tf.strings.to_number(text) ** 2).batch(4)
    assert run_example("dataset.py", path).splitlines() == [
        *(str(batch.tolist()) for batch in batches.as_numpy_iterator()),
        "imported tensorflow: False",
    ]


def test_setting_the_seed_starts_seeded_ops_again():
    concrete = tf.function(lambda: tf.random.uniform([], seed=1)).get_concrete_function()
    function, draws = tfraw.Function(concrete), []
    for call in (concrete, function, function):
        tf.random.set_seed(1)
        draws.append([float(call()) for _ in range(2)])
    tf.random.set_seed(None)
    assert draws[0] == draws[1] == draws[2] and draws[0][0] != draws[0][1]
