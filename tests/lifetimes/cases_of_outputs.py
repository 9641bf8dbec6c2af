"""Tensors and arrays that a call writes to, and the C API's tensors."""

import numpy as np
import pytest

import tfraw
from tfraw import Tensor, batch_util


@pytest.fixture
def mapped(tmp_path):
    """Four zeros in memory that the processor will not write to."""
    np.zeros(4, np.float32).tofile(tmp_path / "zeros")
    return Tensor.from_numpy(np.memmap(tmp_path / "zeros", np.float32, "r"), copy=False)


def test_read_only_memory_is_no_output(mapped, tmp_path):
    ones, rows = Tensor.from_value(np.ones(4, np.float32)), Tensor.from_value(np.ones((2, 4), np.float32))
    with tfraw.BundleWriter(tfraw.Env.Default(), tmp_path / "model") as writer:
        writer.Add("x", ones).check()
    reader = tfraw.BundleReader(tfraw.Env.Default(), tmp_path / "model")
    for write in (
        lambda: reader.Lookup("x", mapped),
        lambda: reader.LookupSlice("x", tfraw.TensorSlice(1), mapped),
        lambda: tfraw.tensor.DeepCopy(ones, mapped),
        lambda: batch_util.CopySliceToElement(rows, mapped, 0),
        lambda: batch_util.MaybeMoveSliceToElement(rows, mapped, 0),
        lambda: batch_util.CopyElementToSlice(Tensor(1.0), mapped, 0),
        lambda: batch_util.CopyContiguousSlices(ones, 0, 0, 2, mapped.Slice(0, 2)),
        lambda: tfraw.TensorValue(tfraw.mutex(), mapped),
    ):
        with pytest.raises(ValueError, match="read-only"):
            write()


def test_read_only_memory_is_still_an_input(mapped):
    assert tfraw.TensorValue(mapped).dtype() == tfraw.DT_FLOAT
    batch_util.MaybeMoveSliceToElement(mapped, element := Tensor(1.0), 2).check()
    assert element.item() == 0


def test_an_element_keeps_its_strings():
    element, batch = Tensor.from_value([b"a" * 40]), Tensor(tfraw.DT_STRING, [2, 1])
    batch_util.CopyElementToSlice(element, batch, 1).check()
    assert element.numpy().tolist() == batch.numpy()[1].tolist() == [b"a" * 40]


def test_only_rows_of_one_shape_are_joined():
    with pytest.raises(ValueError, match="same shape"):
        tfraw.tensor.Concat([Tensor.from_value(np.ones((1, 4))), Tensor.from_value(np.ones((1, 2)))], Tensor())


def test_an_array_that_is_too_short():
    with pytest.raises(IndexError):
        tfraw.io.RecordWriter.PopulateHeader(bytearray(8), b"abc", 3)
    with pytest.raises(IndexError):
        tfraw.port.CopySubrangeToArray("abcdef", 0, 6, bytearray(2))
    ends = tfraw.TF_Output.array(2)
    with pytest.raises(IndexError):
        tfraw.TF_AddGradients(tfraw.TF_NewGraph(), ends, 2, ends, 2, None, tfraw.TF_NewStatus(), tfraw.TF_Output())


@pytest.mark.parametrize("size", [0, 96])
def test_a_new_c_tensor_has_empty_strings(size):
    assert np.asarray(tfraw.TF_AllocateTensor(tfraw.TF_STRING, [4], 1, size)).tolist() == [b""] * 4


@pytest.mark.parametrize("dtype", ["TF_STRING", "TF_VARIANT", "TF_RESOURCE"])
def test_objects_never_come_from_raw_memory(dtype):
    dtype = getattr(tfraw, dtype)
    for count in (0, 3):
        tensor = tfraw.TF_AllocateTensor(dtype, [count], 1, 0)
        assert tfraw.TF_TensorElementCount(tensor) == count and (tfraw.TF_TensorByteSize(tensor) > 0) == (count > 0)
        with pytest.raises(ValueError, match="too small"):
            tfraw.TF_SetShape(tensor, [1000], 1)
    with pytest.raises(ValueError, match="more than they take"):
        tfraw.TF_AllocateTensor(dtype, [1], 1, 4096)
    for deallocator in (None, lambda *_: None):
        with pytest.raises(ValueError, match="raw memory"):
            tfraw.TF_NewTensor(dtype, [1], 1, bytearray(b"a" * 512), 512, deallocator, None)


def test_a_new_c_tensor_of_numbers_is_zeroed_and_large_enough():
    assert np.asarray(tfraw.TF_AllocateTensor(tfraw.TF_INT32, [64], 1, 256)).tolist() == [0] * 64
    with pytest.raises(ValueError, match="too small"):
        tfraw.TF_AllocateTensor(tfraw.TF_INT32, [64], 1, 255)


def test_a_status_shows_its_payloads_to_a_callable():
    status, seen = tfraw.Status(tfraw.StatusCode.kInternal, "failed"), []
    status.SetPayload("kind", tfraw.Cord("abc"))
    status.ForEachPayload(lambda url, payload: seen.append((url, payload.size())))
    assert seen == [("kind", 3)]


@pytest.mark.parametrize("field", ["output_attr_array", "forward_from_array"])
def test_params_need_an_element_for_each_output(field):
    device = tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), "/job:localhost/replica:0/task:0")
    tfraw.NodeDefBuilder("n", "Unique").Input("x", 0, tfraw.DT_INT32).Finalize(node := tfraw.NodeDef()).check()
    tfraw.CreateOpKernel("CPU", device, tfraw.cpu_allocator(), None, node, 0, kernel := tfraw.OpKernel.null()).check()
    params = tfraw.OpKernelContext.Params().device(device).op_kernel(kernel)
    array = tfraw.AllocatorAttributes.array if field == "output_attr_array" else tfraw.IntPointer
    with pytest.raises(IndexError, match=f"{field} has 1 element"):
        tfraw.OpKernelContext(getattr(params, field)(array(1)))
    assert tfraw.OpKernelContext(getattr(params, field)(array(2))).num_outputs() == 2


def test_a_callback_cannot_change_an_output_that_is_being_filled():
    scope, order = tfraw.Scope.NewRootScope(), tfraw.NodeVector()
    tfraw.ops.Add(scope, 1, 2)
    tfraw.FixupSourceAndSinkEdges(scope.graph())
    with pytest.raises(RuntimeError, match="callback cannot change"):
        tfraw.GetPostOrder(scope.graph(), order, lambda a, b: order.clear() is None)


def test_ends_of_edges_compare_by_value():
    operation = tfraw.TF_FinishOperation(tfraw.TF_NewOperation(tfraw.TF_NewGraph(), "NoOp", "n"), tfraw.TF_NewStatus())
    assert len({tfraw.TF_Output(operation, index) for index in (0, 0, 1)}) == 2
