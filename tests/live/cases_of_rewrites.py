"""Python kernels, replaced kernels and graph passes apply on every route, and freezing changes no result."""

import itertools
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

import tfraw
from tfraw import ops

SPEC = {"inputs": ["x: float"], "outputs": ["y: float"], "shape": lambda x: x}


def saved(folder, signatures, *state):
    module = tf.Module()
    module.state = state
    tf.saved_model.save(module, folder, signatures)
    return tfraw.load_saved_model(folder)


def frozen(model, folder, *signatures):
    model.save(folder, model.freeze(*signatures))
    return tfraw.load_saved_model(folder)


def concrete(function, *specs, **options):
    return tf.function(function, autograph=False, **options).get_concrete_function(*specs)


def test_a_python_kernel_runs_for_every_call_and_keeps_its_gradient():
    numbers = itertools.count()
    op = tfraw.register_op("Counts", **SPEC, kernel=lambda x: x + next(numbers), gradient=lambda op, up: 3 * up)
    twice = tf.function(lambda: tf.stack([op(0.0), op(0.0)]) * 1)
    assert [twice().numpy().tolist() for _ in range(2)] == [[0, 1], [2, 3]]
    assert list(tf.data.Dataset.from_tensors(0.0).repeat(2).map(op).as_numpy_iterator()) == [4, 5]
    with tf.GradientTape() as tape:
        y = tf.function(op)(x := tf.Variable(1.0))
    assert tape.gradient(y, x) == 3


def test_registering_again_leaves_seeded_random_ops_alone():
    def draws(between):
        tf.random.set_seed(1)
        first = tf.random.uniform([], seed=2)
        between()
        return float(first), float(tf.random.uniform([], seed=2))

    def register():
        tfraw.register_op("Pure", **SPEC, kernel=np.negative, stateful=False)
        tfraw.register_op("Lgamma", dtype=np.float16, kernel=np.negative)

    register()
    assert draws(register) == draws(lambda: None)
    tf.random.set_seed(None)


def test_a_replaced_kernel_is_not_fused_even_in_what_has_run(tmp_path):
    weights, ones = tf.Variable(tf.ones([8, 8])), np.ones((8, 8), np.float32)

    def layer(x):
        return tf.nn.relu6(tf.nn.bias_add(x @ weights, ones[0]))

    inner = tf.function(layer, experimental_attributes={"_noinline": True})
    traced, nested, compiled = (
        concrete(each, tf.TensorSpec([8, 8]), jit_compile=jit)
        for each, jit in [(layer, None), (inner, None), (layer, True)]
    )
    model, scope = saved(tmp_path, {"serving_default": traced, "nested": nested}, weights), tfraw.Scope.NewRootScope()
    x, session = ops.Placeholder(scope, tfraw.DT_FLOAT), tfraw.ScopeSession(scope)
    y = ops.Relu6(scope, ops.BiasAdd(scope, ops.MatMul(scope, x, ones), ones[0]))
    routes = [layer, traced, nested, lambda x: model(x)["output_0"], lambda x: model["nested"](x)["output_0"]]
    routes += [lambda value: session.run(y, {x: value}), tfraw.Function(traced), tfraw.Function(nested)]
    routes += [lambda x: next(iter(tf.data.Dataset.from_tensors(x).map(layer)))]
    assert [np.asarray(route(ones))[0, 0] for route in [*routes, compiled]] == [6] * (len(routes) + 1)
    tfraw.register_op("Relu6", dtype=np.float32, kernel=lambda x: x * 2)
    assert [np.asarray(route(ones))[0, 0] for route in routes] == [18] * len(routes)
    with pytest.raises(tf.errors.OpError, match="XLA cannot compile"):
        compiled(ones)


def test_a_replaced_kernel_is_not_simplified_away():
    tfraw.register_op("Neg", dtype=np.float64, kernel=lambda x: x + 1)
    tfraw.register_op("MaxPool", dtype=np.float32, kernel=lambda x: x[:, ::2, ::2] + 5)
    loop = tf.function(lambda x: tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, -(-y)), [0, x])[1])  # noqa: B002
    assert loop(tf.constant(0, tf.float64)) == 6
    for pool in (tf.nn.max_pool2d, tf.function(tf.nn.max_pool2d)):
        assert pool(tf.ones([1, 2, 2, 1]), 2, 2, "VALID") == 6


def to_cosine(graph):
    for node in graph.mutable_node():
        if node.op() == "Sin":
            node.set_op("Cos")


def test_a_pass_reaches_other_threads_and_what_has_run(tmp_path):
    sine, scope = concrete(lambda x: tf.sin(x), tf.TensorSpec([])), tfraw.Scope.NewRootScope()
    x, session, model = ops.Placeholder(scope, tfraw.DT_FLOAT), tfraw.ScopeSession(scope), saved(tmp_path, sine)
    y, zero, fast = ops.Sin(scope, x), tf.constant(0.0), tfraw.Function(sine)
    with ThreadPoolExecutor(1) as pool:

        def results():
            in_thread = pool.submit(sine, zero).result()
            return list(map(float, [sine(zero), in_thread, fast(0.0), session.run(y, {x: 0}), model(0)["output_0"]]))

        assert results() == [0] * 5
        with tfraw.graph_pass(to_cosine):
            assert results() == [1] * 5
            with pytest.raises(ValueError, match="XLA"):
                tf.function(tf.sin, jit_compile=True)(zero)
        assert results() == [0] * 5
    with tfraw.graph_pass(to_cosine, config := tfraw.ConfigProto()):
        later = tfraw.ScopeSession(scope, config)
    assert later.run(y, {x: 0}) == 1


def test_a_pass_sees_each_op_once_before_it_is_folded_and_inside_any_function(tmp_path):
    def swap(graph):
        for node in graph.mutable_node():
            node.set_op({"Sin": "Cos", "Cos": "Sin"}.get(node.op(), node.op()))

    calls = tf.Variable(0)

    @tf.function(experimental_attributes={"_noinline": True})
    def inner(x):
        calls.assign_add(1)
        return tf.sin(x)

    def body(x):
        mapped = tf.data.Dataset.from_tensors(x).map(tf.sin).reduce(0.0, tf.add)
        return {"y": tf.stack([tf.sin(0.0), inner(x), mapped])}

    function = concrete(body, tf.TensorSpec([]))
    model = saved(tmp_path, function, calls)
    with tfraw.graph_pass(swap):
        assert function(0.0)["y"].numpy().tolist() == model(0)["y"].tolist() == [1, 1, 1]
    assert function(0.0)["y"].numpy().tolist() == model(0)["y"].tolist() == [0, 0, 0]
    assert calls == 2


def test_a_pass_that_leaves_an_invalid_graph_fails_the_call():
    def misspell(graph):
        next(node for node in graph.mutable_node() if node.op() == "Sin").set_op("Cosine")

    with pytest.raises(tf.errors.OpError, match="Cosine"), tfraw.graph_pass(misspell):
        tf.function(lambda x: tf.sin(x))(tf.constant(0.0))


@pytest.mark.parametrize("method", ["Init", "Optimize"])
def test_the_error_of_an_optimizer_fails_every_run(method):
    def fail(self, *arguments):
        raise KeyError("no such luck")

    methods = {
        "name": lambda self: method,
        "UsesFunctionLibrary": lambda self: False,
        "Init": lambda self, config: None,
    }
    methods |= {"Optimize": lambda self, cluster, item, graph: graph.CopyFrom(item.graph()), method: fail}
    registry = tfraw.grappler.CustomGraphOptimizerRegistry
    registry.RegisterOptimizerOrDie(type("Failing", (tfraw.grappler.CustomGraphOptimizer,), methods), method)
    config = tf.compat.v1.ConfigProto()
    config.graph_options.rewrite_options.min_graph_nodes = -1
    config.graph_options.rewrite_options.custom_optimizers.add(name=method)
    with tf.Graph().as_default(), tf.compat.v1.Session(config=config) as session:
        y = tf.sin(x := tf.compat.v1.placeholder(tf.float32))
        for _ in range(2):
            with pytest.raises(tf.errors.OpError, match="no such luck"):
                session.run(y, {x: 1})


def test_freezing_keeps_xla(tmp_path):
    table, gain = tf.Variable(np.arange(8, dtype=np.float32).reshape(4, 2)), tf.Variable(1.5)
    scaled = tf.function(lambda x: x * gain)

    def body(seed):
        def step(i, x):
            return i + 1, tf.cond(i > 0, lambda: scaled(x), lambda: x + tf.gather(table, seed[0]))

        return {"y": tf.while_loop(lambda i, _: i < 3, step, [0, tf.random.stateless_uniform([2], seed)])[1]}

    model = saved(tmp_path / "m", concrete(body, tf.TensorSpec([2], tf.int32), jit_compile=True), table, gain)
    assert frozen(model, tmp_path / "f")([1, 2])["y"].tolist() == model([1, 2])["y"].tolist()
    assert (
        tf.saved_model.load(tmp_path / "f").signatures["serving_default"](tf.constant([1, 2]))["y"].numpy().tolist()
        == model([1, 2])["y"].tolist()
    )


def test_freezing_keeps_the_state_that_calls_share(tmp_path):
    gain = tf.Variable(2.0)
    draw = tf.function(lambda: tf.random.uniform([], seed=3) * gain, experimental_attributes={"_noinline": True})

    def body():
        with tf.control_dependencies([first := draw()]):
            return {"y": tf.stack([first, draw()])}

    model = saved(tmp_path / "m", concrete(body), gain)
    copy = frozen(model, tmp_path / "f")
    assert [copy()["y"].tolist() for _ in range(2)] == [model()["y"].tolist() for _ in range(2)]


def test_freezing_keeps_side_effects(tmp_path):
    limit = tf.Variable(2.0)

    def checked(x):
        tf.debugging.assert_less(x, limit, "too large")
        return {"y": x + 1}

    def counted(x):
        limit.assign_add(1)
        return {"y": x + 1}

    signatures = {"checked": checked, "counted": counted}
    model = saved(tmp_path / "m", {key: concrete(each, tf.TensorSpec([])) for key, each in signatures.items()}, limit)
    with pytest.raises(tfraw.StatusError, match="too large"):
        frozen(model, tmp_path / "f", "checked")(3)
    with pytest.raises(ValueError, match="AssignAddVariableOp"):
        model.freeze("counted")


def test_a_variable_that_the_initializer_sets_is_frozen_with_its_present_value(tmp_path):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        local = v1.Variable(tf.random.uniform([]), collections=[v1.GraphKeys.LOCAL_VARIABLES])
        builder = v1.saved_model.Builder(str(tmp_path / "m"))
        x = v1.placeholder(tf.float32, [])
        signature = v1.saved_model.predict_signature_def({"x": x}, {"y": x + local})
        builder.add_meta_graph_and_variables(
            session, ["serve"], {"serving_default": signature}, main_op=local.initializer
        )
        builder.save()
    model = tfraw.load_saved_model(tmp_path / "m")
    assert frozen(model, tmp_path / "f")(0) == model(0)


def test_refilling_what_a_signature_was_fed_changes_no_variable(tmp_path):
    stored, batch = tf.Variable([0.0, 0.0]), tfraw.Tensor.from_value([1.0, 2.0])
    store = concrete(lambda x: {"y": tf.identity(stored.assign(x))}, tf.TensorSpec([2], name="x"))
    model = saved(tmp_path, {"store": store, "read": concrete(lambda: {"y": stored.read_value()})}, stored)
    for call in (model["store"], lambda x: model["store"].run({"x": x})[0]):
        batch.numpy()[:] = 1, 2
        call(batch)["y"][:] = batch.numpy()[:] = 0
        assert model["read"]()["y"].tolist() == [1, 2]


def test_an_iterator_that_runs_a_python_kernel_can_be_saved(tmp_path):
    op = tfraw.register_op("Saved", **SPEC, kernel=np.negative)
    iterator = iter(tf.data.Dataset.from_tensor_slices([1.0, 2.0]).map(op))
    checkpoint = tf.train.Checkpoint(iterator=iterator)
    path = checkpoint.save(str(tmp_path / "c"))
    next(iterator), checkpoint.restore(path)
    assert next(iterator) == -1


def test_an_interrupted_signature_loses_no_element_of_an_iterator(tmp_path):
    opened = threading.Event()
    gate = tfraw.register_op(
        "Gate", inputs=["x: int64"], outputs=["y: int64"], shape=lambda x: x, kernel=lambda x: opened.wait() * x
    )
    kinds = {"output_types": [tf.int64], "output_shapes": [[]]}

    def iterator():
        return tf.raw_ops.IteratorV2(shared_name="numbers", container="", **kinds)

    def start():
        numbers = tf.data.Dataset.range(1, 40).map(gate, num_parallel_calls=2)
        tf.raw_ops.MakeIterator(dataset=tf.data.experimental.to_variant(numbers), iterator=iterator())
        return {"done": tf.constant(True)}

    take = concrete(lambda: {"n": tf.raw_ops.IteratorGetNext(iterator=iterator(), **kinds)[0]})
    model = saved(tmp_path, {"start": concrete(start), "take": take})
    model["start"]()
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for call in (model["take"], lambda: model["take"].run({})):
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.3)
            call()
    opened.set()
    assert [model["take"]()["n"] for _ in range(39)] == list(range(1, 40))


def test_what_a_pass_cannot_reach_raises():
    sine = concrete(tf.sin, tf.TensorSpec([]))
    call = tfraw.Kernel("PartitionedCall", f=sine, Tout=["float32"])
    branch = tfraw.Kernel("If", then_branch=sine, else_branch=sine, Tout=["float32"])
    with tf.Graph().as_default() as graph:
        tf.sin(0.0, name="y")
    old, raw = tf.compat.v1.Session(graph=graph), tfraw.NewSession(tfraw.SessionOptions())
    raw.Create(graph.as_graph_def()).check()
    zeros = tf.data.Dataset.from_tensors(0.0)
    runs = [
        lambda: old.run("y:0"),
        lambda: (raw.Run([], ["y"], [], outputs := []).check(), outputs[0].item())[1],
        lambda: next(iter(zeros.map(tf.sin).batch(1)))[0],
        lambda: branch(True, [0.0])[0].item(),
    ]
    assert [run() for run in runs] == [0] * 4 and call([0.0])[0].item() == 0
    with tfraw.graph_pass(to_cosine):
        assert call([0.0])[0].item() == 1
        assert next(iter(zeros.map(tf.exp))) == 1
        for run in runs:
            with pytest.raises(ValueError, match="graph pass"):
                run()
    assert [run() for run in runs] == [0] * 4 and call([0.0])[0].item() == 0


def test_a_session_or_iterator_from_before_a_replacement_raises():
    def start(op):
        with tf.Graph().as_default() as graph:
            op(tf.constant(0.0), name="y")
        session, iterator = tf.compat.v1.Session(graph=graph), iter(tf.data.Dataset.from_tensors(0.0).repeat().map(op))
        return lambda: session.run("y:0"), lambda: next(iterator)

    earlier, others = start(tf.math.asinh), start(tf.math.atanh)
    assert [run() for run in earlier] == [0, 0]
    tfraw.register_op("Asinh", dtype=np.float32, kernel=lambda x: x + 7)
    for run in earlier:
        with pytest.raises(ValueError, match="Asinh was replaced"):
            run()
    assert [run() for run in (*others, *start(tf.math.asinh))] == [0, 0, 7, 7]


def test_a_function_heeds_the_options_of_the_optimizer():
    checked = concrete(lambda x: tf.debugging.check_numerics(x, "bad"), tf.TensorSpec([9]))
    nans = np.full(9, np.nan, np.float32)
    with pytest.raises(tfraw.StatusError, match="bad"):
        tfraw.Function(checked)(nans)
    tf.config.optimizer.set_experimental_options({"debug_stripper": True, "min_graph_nodes": -1})
    try:
        np.testing.assert_array_equal(tfraw.Function(checked)(nans), checked(tf.constant(nans)))
    finally:
        tf.config.optimizer.set_experimental_options({"debug_stripper": False, "min_graph_nodes": 4})


def test_a_model_is_frozen_after_one_of_its_kernels_was_replaced(tmp_path):
    gain = tf.Variable([1.0, 2.0])
    model = saved(tmp_path, concrete(lambda x: {"y": tf.math.atanh(x * gain)}, tf.TensorSpec([2])), gain)
    tfraw.register_op("Atanh", dtype=np.float32, kernel=np.negative)
    assert model.with_graph(model.freeze())([3, 3])["y"].tolist() == [-3, -6]
