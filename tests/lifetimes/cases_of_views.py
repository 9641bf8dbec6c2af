"""A view gives valid data or an exception, whatever happens to its owner."""

import copy
import gc
import pickle
import threading

import numpy as np
import pytest

import tfraw
from tfraw import GraphDef, Tensor

NAME = "a name too long to be stored in line"


def graph():
    return GraphDef.from_text(f'node {{ name: "{NAME}" }}')


def function(op):
    return tfraw.FunctionDef.from_text(f'signature {{ name: "f" }} node_def {{ name: "n" op: "{op}" }}')


def test_a_borrowed_result_outlives_its_owner():
    assert graph().node(0).name() == NAME
    owner = graph()
    node = owner.node(0)
    owner.close()
    owner.close()
    assert node.name() == NAME
    with pytest.raises(ValueError, match="closed"):
        owner.node_size()


@pytest.mark.parametrize("change", [GraphDef.Clear, GraphDef.clear_node, lambda owner: owner.ParseFromString(b"")])
def test_a_part_that_is_gone_raises(change):
    owner = graph()
    node = owner.node(0)
    change(owner)
    with pytest.raises(ValueError):
        node.name()


@pytest.mark.parametrize(
    "change", [lambda lib: lib.RemoveFunction("f"), lambda lib: lib.ReplaceFunction("f", function("Abs"))]
)
def test_a_find_result_outlasts_its_place_in_the_library(change):
    library = tfraw.FunctionLibraryDefinition(tfraw.OpRegistry.Global(), tfraw.FunctionDefLibrary())
    library.AddFunctionDef(function("NoOp")).check()
    found = library.Find("f")
    signature = found.signature()
    change(library).check()
    assert (found.node_def(0).op(), signature.name()) == ("NoOp", "f")


def test_an_element_ends_when_its_vector_grows():
    vector = tfraw.TensorVector([Tensor(5)])
    element, array = vector[0], vector[0].numpy()
    vector.resize(1000)
    with pytest.raises(ValueError):
        element.dims()
    assert array == vector[0].numpy() == 5


@pytest.mark.parametrize(
    "change",
    [
        Tensor.close,
        lambda tensor: tensor.put(Tensor(1)),
        lambda tensor: tensor.CopyFrom(Tensor(1), [1]),
        lambda tensor: Tensor.BuildTensor(tfraw.DT_BOOL, [1], tensor).check(),
    ],
)
def test_arrays_and_elements_keep_the_buffer(change):
    tensor = Tensor.from_value(list(range(100)))
    array = tensor.numpy()[50:]
    change(tensor)
    tensor = Tensor.from_value(list(range(100)))
    elements = tensor.flat_int32()
    change(tensor)
    del tensor
    gc.collect()
    assert array.tolist() == list(elements)[50:] == list(range(50, 100))


def test_an_array_outlives_the_callback_that_lent_its_tensor():
    kept = []
    tfraw.register_op("KeepsItsInput", inputs=["x: int32"], outputs=["y: int32"], kernel=lambda x: kept.append(x) or 0)
    tfraw.Kernel("KeepsItsInput")(list(range(100)))
    assert kept[0].tolist() == list(range(100))


def test_a_const_result_cannot_be_written():
    with pytest.raises(TypeError, match="read-only"):
        GraphDef().versions().set_producer(5)
    assert GraphDef().versions().producer() == 0

    tensor = tfraw.Input(Tensor(5)).tensor()
    assert tensor.numpy() == 5
    with pytest.raises(ValueError, match="WRITEABLE"):
        tensor.numpy().flags.writeable = True
    with pytest.raises(TypeError, match="read-only"):
        tensor.flat_int32()[0] = 1


def test_copy_and_pickle_give_a_real_copy_or_raise():
    shape = tfraw.TensorShape([2, 3])
    twins = [copy.copy(shape), copy.deepcopy(shape), pickle.loads(pickle.dumps(shape))]
    shape.AddDim(4)
    shape.close()
    assert [list(twin) for twin in twins] == [[2, 3]] * 3
    assert pickle.loads(pickle.dumps(tfraw.Status(3, "wrong"))).message() == "wrong"
    for duplicate in (copy.copy, copy.deepcopy, pickle.dumps):
        with pytest.raises(TypeError):
            duplicate(tfraw.cpu_allocator())


def test_close_during_a_call_on_another_thread():
    inside, closed, results = threading.Event(), threading.Event(), []

    def wait_for_the_close(x):
        inside.set()
        closed.wait(60)
        return x + 1

    tfraw.register_op("WaitsForClose", inputs=["x: int64"], outputs=["y: int64"], kernel=wait_for_the_close)
    kernel, tensor = tfraw.Kernel("WaitsForClose"), Tensor.from_value(np.arange(100))
    thread = threading.Thread(target=lambda: results.append(kernel(tensor).numpy().tolist()))
    thread.start()
    assert inside.wait(60)
    tensor.close()
    kernel.close()
    closed.set()
    thread.join()
    assert results == [list(range(1, 101))]
