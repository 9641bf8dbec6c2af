"""Ops and kernels written in Python."""

import gc
import itertools
import traceback
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfraw
from support import EXAMPLES, run_script

X = np.array([1, 2, 3], np.float32)
_numbers = itertools.count()


def register(kernel, name=None, **more):
    name = name or f"CallbacksTest{next(_numbers)}"
    tfraw.register_op(name, **{"inputs": ["x: float"], "outputs": ["y: float"], "kernel": kernel} | more)
    return name


def session_with(name, copies=1):
    """A function that runs `copies` nodes of the op side by side, on TensorFlow's threads."""
    nodes = "".join(f'node {{ name: "y{i}" op: "{name}" input: "x" }}' for i in range(copies))
    graph = tfraw.GraphDef.from_text(
        f'node {{ name: "x" op: "Placeholder" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} }} {nodes}'
    )
    session = tfraw.NewSession(tfraw.SessionOptions())
    session.Create(graph).check()

    def run(x):
        outputs = tfraw.TensorVector()
        session.Run([("x", x)], [f"y{i}" for i in range(copies)], [], outputs).check()
        return [np.asarray(output) for output in outputs]

    return run


@pytest.mark.parametrize("size", [0, 3, 5000])
def test_a_kernel_gets_read_only_views_that_stay_valid(size):
    kept, x = [], np.arange(size, dtype=np.float32)
    kernel = tfraw.Kernel(register(lambda x: kept.append(x) or x[::-1] * 2, stateful=False))
    tensor = tfraw.Tensor.from_value(x)
    np.testing.assert_array_equal(kernel(tensor), x[::-1] * 2)
    assert not size or np.shares_memory(kept[0], np.asarray(tensor))
    del tensor, kernel
    np.testing.assert_array_equal(kept[0], x)
    assert not kept[0].flags.writeable


def test_attributes_lists_strings_and_several_outputs():
    seen = {}

    def kernel(*inputs, **attrs):
        seen.update(attrs)
        return sum(inputs), [attrs["word"]] * len(inputs), len(inputs)

    attrs = ["N: int", "T: type", "word: string = 'hi'", "on: bool = true", "sizes: list(int) = [1, 2]", "like: shape"]
    name = register(kernel, inputs=["xs: N * T"], outputs=["sum: T", "words: string", "count: int64"], attrs=attrs)
    total, words, count = (np.asarray(t) for t in tfraw.Kernel(name, like=[-1, 2])([X, X]))
    assert (total.tolist(), words.tolist(), count.tolist(), count.dtype) == ([2, 4, 6], [b"hi"] * 2, 2, np.int64)
    assert seen == {"N": 2, "T": np.float32, "word": "hi", "on": True, "sizes": [1, 2], "like": (None, 2)}


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"kernel": lambda x: None}, TypeError, "returned None"),
        ({"kernel": lambda x: x / 2, "outputs": ["y: int32"]}, TypeError, "int32 from float values"),
        ({"kernel": lambda x: x, "outputs": ["y: float", "z: float"]}, TypeError, "tuple of 2"),
        ({"kernel": lambda x: x[1:], "shape": lambda x: x}, ValueError, r"shape function says \(3,\)"),
        ({"kernel": lambda x: x, "shape": lambda x: 3}, TypeError, "a shape is None, or a tuple"),
    ],
)
def test_a_wrong_result_is_an_error(options, error, message):
    with pytest.raises(error, match=message):
        tfraw.Kernel(register(**options))(X)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "AddV2"}, "already registered"),
        ({"name": "lower case"}, "Invalid name"),
        ({"inputs": ["x: T"]}, "unknown attr 'T'"),
        ({"inputs": ["x: Ref(float)"]}, "Ref"),
    ],
)
def test_a_bad_definition_raises(options, message):
    with pytest.raises(ValueError, match=message):
        register(np.negative, **options)


def test_registering_again_replaces_the_kernel_but_not_the_definition():
    def first(x):
        return x + 1

    name, watched = register(first), weakref.ref(first)
    kernel = tfraw.Kernel(name)
    assert np.asarray(kernel(X)).tolist() == [2, 3, 4]
    register(np.negative, name)
    with pytest.raises(ValueError, match="another definition"):
        register(first, name, inputs=["x: double"])
    del first
    assert np.asarray(kernel(X)).tolist() == [-1, -2, -3]
    gc.collect()
    assert watched() is None


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_exception_reaches_the_caller_of_a_session_and_the_next_run_works(error):
    def fussy(x):
        if x[0] < 0:
            raise error("negative")
        return x

    run = session_with(register(fussy, stateful=True), copies=4)
    with pytest.raises(error, match="negative") as caught:
        run(-X)
    assert "fussy" in [frame.name for frame in traceback.extract_tb(caught.value.__traceback__)]
    np.testing.assert_array_equal(run(X), [X] * 4)


def test_concurrent_callers_each_get_their_own_outcome():
    def odd_only(x):
        if x % 2 == 0:
            raise KeyError(int(x))
        return x

    run = session_with(register(odd_only))

    def outcome(number):
        try:
            return int(run(np.array(number, np.float32))[0])
        except KeyError as error:
            return -error.args[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(outcome, range(200))) == [n if n % 2 else -n for n in range(200)]


def test_running_a_kernel_leaks_nothing():
    name = register(lambda x: (np.zeros(5000), "text"), outputs=["y: float", "z: string"], shape=lambda x: ([5000], ()))
    counts = []
    for _ in range(3):
        session_with(name)(X)
        gc.collect()
        counts.append(tfraw.Pointer.totalCount())
    assert counts[1] == counts[2]


def test_a_subclass_of_op_kernel_comes_back_from_create_op_kernel():
    kept, made = [], weakref.WeakSet()

    class Negate(tfraw.OpKernel):
        def __init__(self, construction):
            super().__init__(construction)
            made.add(self)
            if self.name() == "refused":
                raise OSError("not this one")

        def Compute(self, context):
            kept.append(context)
            context.set_output(0, -np.asarray(context.input(0)))

    builder = tfraw.OpDefBuilder("CallbacksNegate").Input("x: float").Output("y: float")
    tfraw.OpRegistry.Global().Register(builder.Finalize)
    tfraw.kernel_factory.OpKernelRegistrar(tfraw.KernelDefBuilder("CallbacksNegate").Device("CPU").Build(), "N", Negate)
    assert np.asarray(tfraw.Kernel("CallbacksNegate")(X)).tolist() == [-1, -2, -3]
    with pytest.raises(ValueError, match="callback that has returned"):
        kept[0].num_inputs()

    device = tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), "/job:localhost/replica:0/task:0")

    def create(name):
        node = tfraw.NodeDef.from_text(f'name: "{name}" op: "CallbacksNegate" input: "x"')
        return tfraw.CreateOpKernel("CPU", device, tfraw.cpu_allocator(), node, 0, tfraw.Status())

    kernel = create("accepted")
    assert (list(made), kernel.name()) == ([kernel], "accepted")
    del kernel
    assert not made
    with pytest.raises(OSError, match="not this one"):
        create("refused")


@pytest.mark.example
def test_the_example_and_a_saved_model_in_another_process(tmp_path):
    output = run_script(f"""
        import runpy
        soft_clip = runpy.run_path({str(EXAMPLES / "custom_op.py")!r})["soft_clip"]
        import tensorflow as tf, tfraw

        module = tf.Module()
        module.clip = tf.function(lambda x: {{"y": soft_clip(x, limit=2.0)}}, [tf.TensorSpec([3], name="x")])
        tf.saved_model.save(module, {str(tmp_path)!r}, signatures=module.clip)

        failing = tfraw.register_op("Failing", inputs="x: float", outputs="y: float", kernel=lambda x: x[5])
        try:
            tf.function(failing)([1.0])
        except tf.errors.UnknownError as error:
            print("traceback:", "IndexError" in error.message, "in <lambda>" in error.message)
    """)
    clipped = 2 * np.tanh(np.array([0, 1, 10]) / 2)
    values, slopes = (" ".join(f"{value:.4f}" for value in row) for row in (clipped, 1 - (clipped / 2) ** 2))
    assert output.splitlines() == [
        *(f"{label}: {values}" for label in ("Kernel", "Session", "tf.function")),
        "shape: (None, 3)",
        f"tf.data: {values}",
        f"gradient: {slopes}",
        "traceback: True True",
    ]

    loaded = run_script(f"""
        import numpy as np, tfraw

        tfraw.register_op(
            "SoftClip", inputs=["x: T"], outputs=["y: T"], attrs=["T: {{float, double}}", "limit: float = 1.0"],
            shape=lambda x: x, kernel=lambda x, limit: limit * np.tanh(x / limit),
        )
        import tensorflow as tf
        print(*(f"{{value:.4f}}" for value in tf.saved_model.load({str(tmp_path)!r}).clip([0.0, 1.0, 10.0])["y"]))
    """)
    assert loaded.strip() == values


def test_a_gradient_function_for_the_cpp_api():
    name = register(np.square)

    def gradient(scope, op, upstream, results):
        results.append(tfraw.ops.Multiply(scope, upstream[0], tfraw.ops.AddV2(scope, op.input(0), op.input(0))))

    registry = tfraw.ops.GradOpRegistry.Global()
    registry.Register(name, gradient)
    with pytest.raises(ValueError, match="already registered"):
        registry.Register(name, gradient)

    scope, node, slopes = tfraw.Scope.NewRootScope(), tfraw.Node.null(), tfraw.OutputVector()
    x = tfraw.ops.Const(scope, X)
    tfraw.NodeBuilder("y", name).Input(x.node()).Finalize(scope.graph(), node).check()
    scope.DoShapeInference(node).check()
    tfraw.AddSymbolicGradients(scope, [tfraw.Output(node)], [x], slopes).check()
    np.testing.assert_array_equal(tfraw.ScopeSession(scope).run(slopes[0]), 2 * X)


def test_importing_tensorflow_after_taking_one_of_its_names_raises():
    script = """
        import tfraw
        tfraw.register_op("Simple", inputs=["x: float"], outputs=["y: float"], kernel=lambda x: x)
        try:
            import tensorflow
        except ImportError as error:
            print(error, tfraw.Kernel("Simple")(2.0).item())
    """
    assert "named Simple too" in (output := run_script(script)) and output.endswith("2.0\n")
