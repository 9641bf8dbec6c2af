"""What a Kernel does with state, threads, Python kernels and mistakes."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfraw
from tfraw import Kernel, Tensor

ONES = np.ones(4, np.float32)


def test_one_kernel_takes_several_types_and_counts():
    add = Kernel("AddN")
    for dtype, count in [("f4", 2), ("i8", 2), ("f4", 3), ("f4", 2)]:
        total = add([np.ones(2, dtype)] * count).numpy()
        assert (total.dtype, total.tolist()) == (dtype, [count, count])


def test_python_values_take_the_type_of_the_other_inputs():
    assert Kernel("Sub")(3, np.float64(1)).numpy().dtype == np.float64
    assert Kernel("Neg", T=np.int8)(3).numpy().dtype == np.int8
    assert Kernel("Const", value=[1, 2], dtype=np.float64)().numpy().dtype == np.float64


@pytest.mark.parametrize("size", [4, 10_000])
def test_inputs_are_left_unchanged(size):
    owned = Tensor.from_value(np.ones(size, np.float32))
    shared = Tensor.from_value(owned).numpy()
    for value in (owned, shared, Tensor.from_numpy(shared, copy=False)):
        assert Kernel("AddV2")(value, value).numpy()[0] == 2
        assert Kernel("InplaceAdd")(value, [0], [5]).numpy()[0] == 6
        assert (np.asarray(value) == 1).all()


def test_an_unaligned_slice():
    part = Tensor.from_value(np.arange(40.0)).Slice(1, 34)
    assert not part.IsAligned()
    np.testing.assert_array_equal(Kernel("Square")(part), np.arange(1.0, 34) ** 2)


def test_state_lasts_and_belongs_to_its_kernel():
    first, second = (Kernel("RandomUniform", dtype=tfraw.DT_FLOAT, seed=1, seed2=2) for _ in range(2))
    draws = [first([3]).numpy().tolist() for _ in range(2)]
    assert draws[0] != draws[1]
    assert draws == [second([3]).numpy().tolist() for _ in range(2)]


def test_state_does_not_share_the_callers_memory():
    value = Tensor.from_value([1, 2])
    Kernel("Stage", shared_name="area")([value])
    value.numpy()[:] = 0
    (staged,) = Kernel("Unstage", dtypes=[tfraw.DT_INT32], shared_name="area")()
    assert staged.numpy().tolist() == [1, 2]


def test_an_asynchronous_kernel_waits_for_another_thread():
    types = {"component_types": [tfraw.DT_INT32]}
    make_queue = Kernel("FIFOQueueV2", **types)
    with ThreadPoolExecutor() as pool:
        taken = pool.submit(Kernel("QueueDequeueV2", **types), make_queue())
        Kernel("QueueEnqueueV2")(make_queue(), [7])
        assert taken.result()[0].numpy() == 7


def test_a_dataset_passes_through_variant_and_resource_tensors():
    spec = {"output_types": [tfraw.DT_INT64], "output_shapes": [[]]}
    iterator = Kernel("IteratorV2", shared_name="numbers", container="", **spec)()
    Kernel("MakeIterator")(Kernel("RangeDataset", **spec)(0, 2, 1), iterator)
    get_next = Kernel("IteratorGetNext", **spec)
    assert [get_next(iterator)[0].numpy() for _ in range(2)] == [0, 1]
    with pytest.raises(tfraw.StatusError, match="OUT_OF_RANGE"):
        get_next(iterator)


def test_a_python_kernel_runs_and_raises_its_own_exception():
    problem = KeyError("negative")

    def triple(x):
        if (x < 0).any():
            raise problem
        return Kernel("Mul")(x, 3).numpy()

    tfraw.register_op("TripleForKernel", inputs=["x: T"], outputs=["y: T"], attrs=["T: type"], kernel=triple)
    kernel = Kernel("TripleForKernel")
    with pytest.raises(KeyError) as raised:
        kernel(-ONES)
    assert raised.value is problem
    np.testing.assert_array_equal(kernel(ONES), 3 * ONES)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Kernel("AddV3"), "AddV3"),
        (lambda: Kernel("MatMul", transpose=True), "transpose_a"),
        (lambda: Kernel("MatMul", transpose_a="yes"), "needs a bool"),
        (lambda: Kernel("Cast"), "DstT"),
        (lambda: Kernel("Split", num_split=2**31 - 1), "outputs"),
        (lambda: Kernel("Assign"), "reference"),
        (lambda: Kernel("PartitionedCall", Tout=[], f="absent")([]), "absent"),
        (lambda: Kernel("AddV2")(ONES), r"takes 2 input\(s\) \(x, y\), not 1"),
        (lambda: Kernel("AddV2")(ONES, ONES, ONES), "not 3"),
        (lambda: Kernel("AddV2")(ONES, np.ones(4)), "takes float for its input y, not double"),
        (lambda: Kernel("AddV2", T=tfraw.DT_INT32)(ONES, ONES), "takes int32"),
        (lambda: Kernel("AddV2")(ONES, None), "input y"),
        (lambda: Kernel("AddV2")(np.ones(4, np.int32), 0.5), "input y"),
        (lambda: Kernel("AddV2")(ONES, ONES[:3]), "shapes"),
        (lambda: Kernel("Sin")(np.ones(1, bool)), "bool"),
        (lambda: Kernel("AddN")(ONES), "takes a list"),
        (lambda: Kernel("AddN")([]), "AddN"),
        (lambda: Kernel("AddN", N=3)([ONES]), "takes 3 tensors"),
        (lambda: Kernel("IdentityN", T=[tfraw.DT_FLOAT] * 2)([ONES]), "IdentityN"),
        (lambda: Kernel("Fill")([2**20, 2**20, 2**10], 1.0), "RESOURCE_EXHAUSTED"),
        (lambda: tfraw.KernelRunner(tfraw.NodeDef.from_text('op: "AddV2"')).RunUnary(ONES), "lacks its input y"),
        (lambda: tfraw.KernelRunner(tfraw.NodeDef.from_text('op: "AddN"')).Run([ONES], [2]), "lacks its input"),
    ],
)
def test_mistakes_raise(mistake, message):
    with pytest.raises(tfraw.StatusError, match=message):
        mistake()


def test_a_kernel_outlives_a_pointer_scope():
    with tfraw.PointerScope():
        negate = Kernel("Neg")
        result = negate(ONES).numpy()
    np.testing.assert_array_equal(negate(result), ONES)


@pytest.mark.parametrize("attempt", range(5))
def test_eight_threads_while_another_closes(attempt):
    kernel, all_have_run = Kernel("MatMul"), threading.Barrier(9)

    def work(number):
        matrix = np.full((40, 40), number, ["f4", "f8", "i4", "i8"][number % 4])
        with pytest.raises(ValueError, match="closed"):
            for count in range(10**9):
                is_right = (kernel(matrix, matrix).numpy() == 40 * number**2).all()
                if count == 10:
                    all_have_run.wait(60)
                assert is_right

    with ThreadPoolExecutor(8) as pool:
        results = pool.map(work, range(8))
        try:
            all_have_run.wait(60)
        finally:
            kernel.close()
        list(results)
