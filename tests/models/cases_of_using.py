"""Signatures, what is inside a model, replaced ops, and gradients."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

import model_zoo as zoo
import tfraw
from tfraw import ops

ROWS = [[1.0, 2.0], [], [3.0]]
SPARSE = tf.SparseTensor([[0, 1], [2, 3]], [5.0, 6.0], [3, 4])


def saved(folder, function, *specs, state=(), **options):
    module = tf.Module()
    module.state = state
    tf.saved_model.save(module, folder, tf.function(function, **options).get_concrete_function(*specs))
    return tfraw.load_saved_model(folder)


def test_a_signature_takes_a_dict(tmp_path):
    model = saved(tmp_path, lambda a, b: {"y": a - b}, tf.TensorSpec([]), tf.TensorSpec([]))
    assert model({"b": 1, "a": 3}) == model["serving_default"].run({"a": 3, "b": 1})[0] == {"y": 2}
    for mistake in (lambda: model({"a": 1}), lambda: model({"a": 1}, b=2), lambda: model(1), lambda: model(1, 2)):
        with pytest.raises(TypeError, match=r"takes .*a.*b"):
            mistake()


def composite_results(r, s):
    return {"r": r * 2, "s": tf.sparse.transpose(s, [1, 0]), "total": tf.reduce_sum(r.flat_values) + s.values[0]}


@pytest.mark.parametrize("version", [1, 2])
def test_sparse_and_ragged_values(version, tmp_path):
    if version == 2:
        specs = tf.RaggedTensorSpec([None, None], tf.float32), tf.SparseTensorSpec([None, 4])
        model = saved(tmp_path, composite_results, *specs)
    else:
        with tf.Graph().as_default(), zoo.v1.Session() as session:
            inputs = {"r": zoo.v1.ragged.placeholder(tf.float32, 1, []), "s": zoo.v1.sparse_placeholder(tf.float32)}
            zoo.v1.saved_model.simple_save(session, str(tmp_path), inputs, composite_results(**inputs))
        model = tfraw.load_saved_model(tmp_path)
    ragged, plain = tf.ragged.constant(ROWS), ([[0, 1], [2, 3]], [5, 6], [3, 4])
    expected = composite_results(ragged, SPARSE)
    assert model["serving_default"].outputs["r"] == ("", tfraw.DT_FLOAT, (None, None))
    for call in (model, model.with_graph(model.freeze())):
        for r, s in [(ragged, SPARSE), (ROWS, plain), ([*map(np.float32, ROWS)], zoo.v1.SparseTensorValue(*plain))]:
            found = call(r=r, s=s)
            assert found["r"].to_list() == tf.RaggedTensor.from_nested_row_splits(*found["r"]).to_list()
            assert found["r"].to_list() == expected["r"].to_list() and found["total"] == expected["total"]
            np.testing.assert_array_equal(*map(tf.sparse.to_dense, (tf.SparseTensor(*found["s"]), expected["s"])))
    assert model(r=found["r"], s=SPARSE)["r"].to_list() == (ragged * 4).to_list()
    assert model(r=[], s=SPARSE)["r"].to_list() == []
    assert any(
        np.array_equal(each[0], [2, 4, 6]) for each in model["serving_default"].node_values(r=ROWS, s=SPARSE).values()
    )
    for r, s in [(SPARSE, SPARSE), (tf.ragged.constant([ROWS]), SPARSE), ([1.0, 2.0], SPARSE), (ROWS, np.ones((3, 4)))]:
        with pytest.raises(TypeError, match=r"'[rs]'"):
            model(r=r, s=s)


def test_a_lone_ragged_input_of_strings_needs_no_name(tmp_path):
    spec, words = tf.RaggedTensorSpec([None, None, None], tf.string, row_splits_dtype=tf.int32), [[["a", "bc"], []], []]
    model = saved(tmp_path, lambda words: {"y": tf.strings.upper(words.flat_values)}, spec)
    assert model(words)["y"].tolist() == model(tf.ragged.constant(words))["y"].tolist() == [b"A", b"BC"]


@pytest.mark.parametrize("version", [1, 2])
def test_composite_values_without_items(version, tmp_path):
    def shapes(r, s):
        return {"r": tf.shape(r.flat_values), "s": tf.shape(s.indices)}

    if version == 2:
        model = saved(tmp_path, shapes, tf.RaggedTensorSpec([None, None, 3], tf.string, 1), tf.SparseTensorSpec([4, 4]))
    else:
        with tf.Graph().as_default(), zoo.v1.Session() as session:
            inputs = {"r": zoo.v1.ragged.placeholder(tf.string, 1, [3]), "s": zoo.v1.sparse_placeholder(tf.float32)}
            zoo.v1.saved_model.simple_save(session, str(tmp_path), inputs, shapes(**inputs))
        model = tfraw.load_saved_model(tmp_path)
    found = model(r=[[], []], s=([], [], [4, 4]))
    assert found["r"].tolist() == [0, 3] and found["s"].tolist() == [0, 2]


def test_an_extension_type_is_its_tensors(tmp_path):
    class Pair(tf.experimental.ExtensionType):
        __name__ = "tests.Pair"
        first: tf.Tensor
        second: tf.Tensor

    pair = Pair(1.0, [2, 3])
    model = saved(tmp_path, lambda p: {"y": Pair(p.first + 1, p.second)}, tf.type_spec_from_value(pair))
    assert [each.tolist() for each in model(pair)["y"]] == [2, [2, 3]]


@pytest.mark.parametrize("kind", zoo.KINDS, ids=lambda kind: kind.__name__)
def test_variables_and_nodes_of_any_model(kind, tmp_path):
    x = kind(folder := tmp_path / "model")
    model, reader = tfraw.load_saved_model(folder), tf.train.load_checkpoint(str(folder / "variables" / "variables"))
    stored = [reader.get_tensor(name) for name in reader.get_variable_to_shape_map() if "OBJECT_GRAPH" not in name]
    found, stored = ({*np.concatenate([*map(np.ravel, each)]).tolist()} for each in (model.variables.values(), stored))
    assert found == stored

    signature, (expected,) = model["serving_default"], zoo.in_tensorflow(folder, x).values()
    values = signature.node_values(x)
    (output,) = signature.outputs.values()
    assert output.name == f"{list(values)[-1]}:0"
    np.testing.assert_allclose(list(values.values())[-1][0], expected, rtol=1e-4, atol=1e-6)
    with tfraw.profile() as profile:
        signature(x)
    printed = {name.split(":")[0] for name in profile.usage(by_node=True) if name.endswith(("Mul", "Relu", "Tanh"))}
    assert printed <= values.keys() and (printed or kind is zoo.compiled)
    assert any(name.endswith("Relu") for name in values)


def test_variables_follow_the_model(tmp_path):
    x = zoo.trainable(tmp_path)
    with tfraw.load_saved_model(tmp_path) as model:
        variables = model.variables
        before = dict(variables)
        model["train"](x), model["train"].node_values(x)
        assert (before["weights"].tolist(), variables["weights"].tolist()) == ([1, 2], [3, 4])
        assert list(model["serving_default"].node_values(x).values())[-1][0].tolist() == [4, 5]
        assert list(variables) == ["weights"] and variables.get("other") is None
        with pytest.raises(ValueError, match="read-only"):
            variables["weights"][0] = 0
    for use in (lambda: variables["weights"], lambda: model["train"].node_values(x)):
        with pytest.raises(ValueError, match="closed"):
            use()


@pytest.mark.parametrize("options", [{}, {"jit_compile": True}, {"experimental_attributes": {"_noinline": True}}])
def test_the_first_nan_in_a_loop(options, tmp_path):
    @tf.function(**options)
    def step(x):
        return tf.math.log(tf.abs(x, name="size") - 1, name="culprit")

    def serve(x):
        for _ in tf.range(4):
            x = step(x) if x != 0 else tf.sqrt(x, name="untaken")
        return {"y": x}

    signature = saved(tmp_path, serve, tf.TensorSpec([]))["serving_default"]
    with ThreadPoolExecutor(2) as pool:
        late, early = pool.map(signature.node_values, [20.0, 0.5])
    for values, expected in ((late, "culprit#3"), (early, "culprit")):
        first = next(name for name, outputs in values.items() if any(np.isnan(each).any() for each in outputs))
        assert first.rpartition("/")[2] == expected
    assert not any("untaken" in name for name in late)
    logarithms = [outputs[0] for name, outputs in late.items() if "culprit" in name]
    np.testing.assert_allclose(logarithms, [np.log(19), np.log(np.log(19) - 1), np.nan, np.nan], rtol=1e-5)


def test_the_errors_of_node_values_have_the_nodes_own_names(tmp_path):
    signature = saved(tmp_path, lambda x: {"y": tf.debugging.check_numerics(x, "bad")}, tf.TensorSpec([1]))[
        "serving_default"
    ]
    for wrong in ([1.0, 2.0], ["text"], [np.nan]):
        with pytest.raises(
            (TypeError, ValueError, tfraw.StatusError), match=r"serving_default_x|CheckNumerics"
        ) as raised:
            signature.node_values(wrong)
        assert "watcher" not in str(raised.value)


@pytest.mark.parametrize("kind", [zoo.recurrent_with_dropout, zoo.with_vocabulary, zoo.of_tensorflow_1])
def test_a_model_runs_the_graph_that_all_of_grappler_would_give(kind, tmp_path, monkeypatch):
    def executed():
        signature = tfraw.load_saved_model(tmp_path / "model")["serving_default"]
        _, metadata = signature.run(x, tfraw.RunOptions(output_partition_graphs=True))
        return sorted((node.op(), node.input_size()) for node in metadata.partition_graphs(0).node())

    x = kind(tmp_path / "model")
    ours = executed()
    monkeypatch.setattr("tfraw.helpers.saved_model.without_idle_passes", lambda options, _: options)
    assert ours == executed()


def test_node_values_keep_the_random_numbers_of_xla(tmp_path):
    def serve(seed):
        return {"y": tf.random.stateless_uniform([3], seed)}

    signature = saved(tmp_path, serve, tf.TensorSpec([2], tf.int32), jit_compile=True)["serving_default"]
    assert list(signature.node_values([1, 2]).values())[-1][0].tolist() == signature([1, 2])["y"].tolist()


def test_node_values_of_several_outputs_a_dataset_and_a_fed_intermediate(tmp_path):
    with tf.Graph().as_default(), zoo.v1.Session() as session:
        _, fed = tf.split(zoo.v1.placeholder(tf.float32, [6]), 2)
        top = tf.math.top_k(fed, 2, name="top")
        total = tf.data.Dataset.from_tensor_slices(top.values).map(lambda x: tf.square(x, "square")).reduce(0.0, tf.add)
        zoo.v1.saved_model.simple_save(session, str(tmp_path), {"x": fed}, {"y": total})
    values = tfraw.load_saved_model(tmp_path)["serving_default"].node_values({"x": [1, 5, 3]})
    assert [each.tolist() for each in values["top"]] == [[5, 3], [1, 2]]
    assert sorted([*values["square"], *values["square#2"]]) == [9, 25]  # tf.data may map in parallel.


def graph_of(function, *specs):
    """With the function in its library."""
    inner = tf.function(function)
    return tf.function(lambda *x: tf.identity(inner(*x), "y")).get_concrete_function(*specs).graph.as_graph_def()


def run(graph, x):
    with tf.Graph().as_default(), zoo.v1.Session() as session:
        return session.run(tf.import_graph_def(graph, {"x:0": tf.constant(x)}, ["y:0"]))[0]


DOUBLES = tfraw.register_op("DoublesFloats", inputs=["x: float"], outputs=["twice: float"], kernel=lambda x: 2 * x)
X = np.float32([[1, -2], [3, 4]])


@pytest.mark.parametrize(
    ("function", "old", "new", "attrs", "expected"),
    [
        (lambda x: tf.nn.relu(tf.nn.relu(x) - 1), "Relu", "Tanh", {}, np.tanh(np.tanh(X) - 1)),
        (lambda x: tf.nn.leaky_relu(x, 0.3), "LeakyRelu", "Relu", {}, np.maximum(X, 0)),
        (tf.nn.relu, "Relu", "LeakyRelu", {"alpha": 0.5}, np.maximum(X, X / 2)),
        (lambda x: tf.cond(x[0, 0] > 0, lambda: tf.abs(x), lambda: x), "Abs", DOUBLES, {}, 2 * X),
        (DOUBLES, DOUBLES, "Neg", {}, -X),
        (lambda x: x * (x + 1), "Mul", "AddN", {}, 2 * X + 1),
        (lambda x: tf.add_n([x, x + 1]), "AddN", "Maximum", {}, X + 1),
        (lambda x: tf.reduce_sum(x, 1, keepdims=True), "Sum", "Max", {}, [[1], [4]]),
    ],
)
def test_replace_op(function, old, new, attrs, expected):
    theirs = graph_of(function, tf.TensorSpec([2, 2], name="x"))
    ours, count = tfraw.GraphDef(theirs), str(theirs).count(f'op: "{getattr(old, "name", old)}"')
    assert tfraw.replace_op(ours, old, new, **attrs) == tfraw.replace_op(theirs, old, new, **attrs) == count > 0
    assert ours == theirs and tfraw.replace_op(ours, old, new, **attrs) == 0
    np.testing.assert_allclose(run(theirs, X), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Rellu", "Tanh", "no op 'Rellu'"),
        ("Relu", "tanh", "no op 'tanh'"),
        ("Relu", "AddV2", r"takes \(float\), where AddV2 takes \(float, float\)"),
        ("Relu", "IsNan", r"gives \(float\), where IsNan gives \(bool\)"),
        ("Relu", "Tanh", "cannot make integers in .*int32"),
        ("Relu", "EnsureShape", r"give it the attributes \['shape'\]"),
    ],
)
def test_an_op_that_does_not_fit_changes_nothing(old, new, message):
    def function(x):
        return tf.nn.relu(tf.cast(tf.nn.relu(x), tf.int32), name="integers")

    graph = tfraw.GraphDef(before := graph_of(function, tf.TensorSpec([2])))
    with pytest.raises(ValueError, match=message):
        tfraw.replace_op(graph, old, new)
    assert graph == before


def slope_of(frozen, x):
    """Of the sum of the last output."""
    scope, slopes, signature = tfraw.Scope.NewRootScope(), [], frozen.signature_def()["serving_default"]
    tfraw.ImportGraphDef(tfraw.ImportGraphDefOptions(), frozen.graph_def(), scope.graph(), None).check()
    nodes = scope.graph().BuildNodeNameIndex()
    names = [max(side.items())[1].name().split(":") for side in (signature.inputs(), signature.outputs())]
    fed, y = (tfraw.Output(nodes[name], int(index)) for name, index in names)
    tfraw.AddSymbolicGradients(scope, [y], [fed], slopes).check()
    return tfraw.ScopeSession(scope).run(slopes[0], {fed: x})


def slope_in_python(function, x):
    with tf.GradientTape() as tape:
        tape.watch(x := tf.constant(x))
        y = function(x)
    return tape.gradient(y, x)


def test_gradients_of_a_frozen_model(tmp_path):
    layers = zoo.layers
    hidden = [layers.Conv2D(3, 2, activation="relu"), layers.BatchNormalization(), layers.DepthwiseConv2D(2)]
    hidden += [layers.GlobalAveragePooling2D(), layers.Dense(4, activation="gelu"), layers.Dropout(0.5)]
    network = zoo.keras.Sequential([zoo.keras.Input((4, 4, 2)), *hidden, layers.Dense(2)])
    x, spec = np.random.default_rng(0).normal(size=(2, 4, 4, 2)).astype(np.float32), tf.TensorSpec([None, 4, 4, 2])
    state = [variable.value for variable in network.variables]
    model = saved(tmp_path, lambda x: {"shape": tf.shape(x), "sum": x + 1, "y": network(x)}, spec, state=state)
    np.testing.assert_allclose(slope_of(model.freeze(), x), slope_in_python(network, x), atol=1e-5)


def test_the_gradient_of_a_frozen_loop_raises(tmp_path):
    model = saved(
        tmp_path, lambda x: {"y": tf.while_loop(lambda y: y < 9, lambda y: [y * 2], [x])[0]}, tf.TensorSpec([])
    )
    with pytest.raises(ValueError, match="cannot differentiate a loop"):
        slope_of(model.freeze(), 1.0)


def test_a_custom_gradient_is_not_silently_skipped(tmp_path):
    halved = tf.custom_gradient(lambda x: (x * 1, lambda upstream: upstream / 2))
    model = saved(tmp_path, lambda x: {"y": halved(x)}, tf.TensorSpec([]))
    with pytest.raises(tfraw.StatusError, match="custom_gradient"):
        slope_of(model.freeze(), 1.0)


def test_the_gradient_of_a_python_op_serves_cpp_graphs(tmp_path):
    calls, three = [], tf.constant(3.0)

    def kernel(x, n, gain):
        calls.append(x)
        return gain * x**n

    def register(gradient):
        definition = {"inputs": ["x: float", "n: int32"], "outputs": ["y: float"], "attrs": ["gain: float"]}
        return tfraw.register_op("Powers", **definition, kernel=kernel, shape=lambda x, n: x, gradient=gradient)

    def gradient(op, upstream):
        slope = tf.cast(op.inputs[1], tf.float32) * op.outputs[0] / op.inputs[0] * op.get_attr("gain") / three
        return tf.reshape(upstream * slope, op.inputs[0].shape), None

    def slope():
        scope, node, slopes = tfraw.Scope.NewRootScope(), tfraw.Node.null(), []
        x = y = ops.Const(scope, X)
        for name in "ab":
            builder = tfraw.NodeBuilder(name, "Powers").Input(y.node()).Input(ops.Const(scope, 2).node())
            builder.Attr("gain", 3.0).Finalize(scope.graph(), node := tfraw.Node.null()).check()
            scope.DoShapeInference(node).check()
            y = tfraw.Output(node)
        tfraw.AddSymbolicGradients(scope, [y], [x], slopes).check()
        return tfraw.ScopeSession(scope).run(slopes[0])

    register(gradient)
    np.testing.assert_allclose(slope(), 108 * X**3, rtol=1e-5)
    assert len(calls) == 2
    register(lambda op, upstream: (tf.cond(three > 0, lambda: upstream * 2, lambda: upstream), None))
    assert slope().tolist() == [[4, 4], [4, 4]]
    variable = tf.Variable(1.0)
    register(lambda op, upstream: (upstream * variable, None))
    with pytest.raises((ValueError, tfraw.StatusError), match="GradOpRegistry"):
        slope()

    def own(scope, op, upstream, results):
        results.extend([upstream[0], tfraw.NoGradient()])

    ops.GradOpRegistry.Global().Register("Powers", own)
    register(gradient)
    assert slope().tolist() == [[1, 1], [1, 1]]
