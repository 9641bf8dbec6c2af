"""register_op with resources, in place of stock kernels, and on other threads."""

import asyncio
import gc
import threading
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

import tfraw

SPEC = {"inputs": ["x: float"], "outputs": ["y: float"], "shape": lambda x: x}


def test_a_kernel_changes_a_variable_in_program_order():
    def grow(variable, step):
        variable.tensor().numpy()[...] += step
        return variable

    op = tfraw.register_op("Grow", inputs=["v: resource", "step: float"], outputs=["same: resource"], kernel=grow)
    variable = tf.Variable([1.0, 2.0])

    @tf.function
    def around():
        before = variable.read_value()
        handle = op(variable.handle, 10.0)
        return before, tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32)

    assert [each.numpy().tolist() for each in around()] == [[1, 2], [11, 12]]
    tfraw.Kernel("Grow")(variable, 1)
    assert variable.numpy().tolist() == [12, 13]


def test_a_resource_in_python_lives_as_long_as_its_handle():
    class Tally(tfraw.ResourceBase):
        count = 0

        def DebugString(self):
            return "tally"

        def __del__(self):
            ended.append(self.count)

    def bump(tally):
        tally.count += 1
        return tally.count

    ended = []
    new = tfraw.register_op("NewTally", outputs=["handle: resource"], kernel=lambda: Tally())
    op = tfraw.register_op("Bump", inputs=["handle: resource"], outputs=["count: int32"], kernel=bump)
    first, second = new(), new()
    gc.collect()
    assert [int(op(each)) for each in (first, first, second)] == [1, 2, 1]
    del first
    gc.collect()
    assert ended == [2]


def test_other_resources_and_variants_pass():
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([1], [2]), -1)
    describe = tfraw.register_op(
        "Describe", inputs=["r: resource"], outputs=["y: string"], kernel=lambda r: r.DebugString()
    )
    assert b"lookup table" in describe(table.resource_handle).numpy()
    with pytest.raises(tf.errors.NotFoundError):
        describe(tf.raw_ops.VarHandleOp(dtype=tf.int32, shape=[], shared_name="never assigned"))
    keep = tfraw.register_op("KeepVariant", inputs=["x: variant"], outputs=["y: variant"], kernel=lambda x: x)
    assert (
        tf.raw_ops.TensorListLength(
            input_handle=keep(tf.raw_ops.TensorListFromTensor(tensor=[1, 2], element_shape=tf.constant([], tf.int32)))
        )
        == 2
    )


def test_a_stock_kernel_is_replaced_for_one_dtype():
    x = np.float64([0.25, 0.5])
    function = tf.function(tf.math.erfinv, input_signature=[tf.TensorSpec([2], tf.float64)])
    stock = [tf.math.erfinv(x.astype(dtype)).numpy() for dtype in ("f8", "f4")]
    np.testing.assert_array_equal(function(x), stock[0])
    for factor in (2, 3):
        op = tfraw.register_op("Erfinv", dtype=tf.float64, kernel=lambda x, factor=factor: x * factor)
        for run in (tf.math.erfinv, function, op, tfraw.Kernel("Erfinv")):
            np.testing.assert_array_equal(run(x), x * factor)
    np.testing.assert_array_equal(tf.math.erfinv(x.astype("f4")), stock[1])


def test_the_last_replacement_wins():
    x, axis = np.int16([2, 3]), np.int64(0)
    folded = tf.function(lambda: tf.math.cumsum(x, axis))
    for offset, types in enumerate([np.int16, {"T": np.int16, "Tidx": np.int64}, np.int16, np.int16]):
        tfraw.register_op("Cumsum", dtype=types, kernel=lambda x, axis, offset=offset: x + offset)
        for result in (tf.math.cumsum(x, axis), folded(), tfraw.Kernel("Cumsum")(x, axis)):
            np.testing.assert_array_equal(result, x + offset)


def test_registering_again_reaches_a_constant_that_was_folded():
    folded = tf.function(lambda: op(1.0))
    for factor in (2, 3):
        op = tfraw.register_op("Folded", **SPEC, kernel=lambda x, factor=factor: x * factor)
        assert folded() == factor


def test_a_replacement_reaches_an_op_that_onednn_would_take():
    x = tf.ones([2, 64, 64])
    tfraw.register_op("BatchMatMulV2", dtype=tf.float32, kernel=lambda a, b: a + b)
    for run in (tf.matmul, tf.function(tf.matmul)):
        assert run(x, x).numpy().tolist() == (x + x).numpy().tolist()


def test_a_replacement_gets_attributes_and_can_name_several_types():
    types = {"T": np.int16, "Tidx": np.int64}
    tfraw.register_op("Cumprod", dtype=types, kernel=lambda x, axis, reverse: x + axis + reverse)
    x = np.int16([2, 3])
    assert tf.math.cumprod(x, np.int64(0), reverse=True).numpy().tolist() == [3, 4]
    assert tf.math.cumprod(x, np.int32(0), reverse=True).numpy().tolist() == [6, 3]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("NoSuchOp", {"dtype": np.float32}, "no op"),
        ("Sin", {"dtype": np.int32}, "does not allow int32"),
        ("Cast", {"dtype": np.int32}, "must be a dict"),
        ("Sin", {"dtype": {"U": np.float32}}, "no type attribute"),
        ("Sin", {"dtype": np.float32, "inputs": ["x: float"]}, "leave out"),
        ("Assign", {"dtype": np.float32}, "Ref"),
    ],
)
def test_a_wrong_replacement_raises(name, options, message):
    with pytest.raises(ValueError, match=message):
        tfraw.register_op(name, kernel=np.negative, **options)


def test_asynchronous_kernels_wait_together_without_holding_a_thread():
    waiting, lock = [], threading.Lock()

    def kernel(x):
        with lock:
            waiting.append((future := Future(), x))
            if len(waiting) == 24:  # More than TensorFlow has threads.
                threading.Thread(target=lambda: [each.set_result(value * 2) for each, value in waiting]).start()
        return future

    op = tfraw.register_op("Together", **SPEC, kernel=kernel, asynchronous=True)
    assert tf.function(lambda x: tf.add_n([op(x + i) for i in range(24)]))(tf.constant(0.0)) == 2 * sum(range(24))


def test_a_coroutine_may_call_the_op_of_another():
    async def count_down(x):
        await asyncio.sleep(0)
        return x if x == 0 else tfraw.Kernel("CountsDown")(float(x) - 1).item() + 10

    tfraw.register_op("CountsDown", **SPEC, kernel=count_down)
    assert tfraw.Kernel("CountsDown")(3.0).item() == 30


def test_a_coroutine_and_its_exception():
    async def kernel(x):
        await asyncio.sleep(0.001)
        if x < 0:
            raise KeyError("negative")
        return x + (threading.current_thread() is not threading.main_thread())

    op = tfraw.register_op("Awaits", **SPEC, kernel=kernel)
    with pytest.raises(tf.errors.UnknownError, match="KeyError: 'negative'"):
        op(-1.0)
    with pytest.raises(KeyError, match="negative"):
        tfraw.Kernel("Awaits")(-1.0)
    assert op(1.0) == tfraw.Kernel("Awaits")(1.0).item() == 2


def test_a_wrong_result_from_another_thread_fails_the_op():
    with ThreadPoolExecutor(1) as pool:
        tfraw.register_op("WrongLater", **SPEC, kernel=lambda x: pool.submit(np.ones, 7), asynchronous=True)
        with pytest.raises(ValueError, match="its shape function says"):
            tfraw.Kernel("WrongLater")(1.0)


def test_the_example(example):
    assert example("serious_kernels.py") == [
        "decayed: [1.0, 2.0]",
        f"rounded: 3.0 {np.round(2.5)}",
        "sorted: [1.0, 2.0, 3.0]",
        f"on two threads: {np.maximum.accumulate([[1.0, 3, 2], [5, 4, 6]], axis=1).tolist()}",
    ]
