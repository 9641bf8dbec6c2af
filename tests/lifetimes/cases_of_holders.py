"""What C++ points to lives as long as its holder, and no longer."""

import copy
import gc

import numpy as np
import pytest

import tfraw
from tfraw import Tensor, TensorValue

Params = tfraw.OpKernelContext.Params


def live_objects():
    gc.collect()
    return tfraw.Pointer.totalCount()


def test_temporaries_in_a_constructor_and_a_setter():
    params = Params().inputs([TensorValue(Tensor.from_value([1, 2])), TensorValue(Tensor(3))])
    gc.collect()
    assert [value.tensor().numpy().tolist() for value in params.inputs()] == [[1, 2], 3]


def test_temporaries_in_a_builders_copies():
    attrs = copy.copy(tfraw.ops.Stage.Container("c" * 50).SharedName("s" * 50).Capacity(2))
    gc.collect()
    assert (attrs.container_(), attrs.shared_name_()) == ("c" * 50, "s" * 50)


def test_a_vector_grows_after_it_was_stored_as_a_span():
    values = tfraw.TensorValueVector([TensorValue(Tensor(7))])
    params = Params().inputs(values)
    values.resize(1000)
    values.close()
    assert [value.tensor().numpy() for value in params.inputs()] == [7]


@pytest.mark.parametrize(
    "derive",
    [
        lambda tensor: tensor,
        copy.copy,
        Tensor.numpy,
        Tensor.flat_float,
        lambda tensor: tensor.Slice(0, 1),
        lambda tensor: tfraw.TensorVector([tensor]),
    ],
)
def test_an_allocator_lasts_as_long_as_any_user_of_its_buffer(derive):
    returned = []

    class Watching(tfraw.AllocatorWrapper):
        def DeallocateRaw(self, pointer):
            returned.append(pointer.address())
            self.wrapped().DeallocateRaw(pointer)

    tensor = Tensor(Watching(tfraw.cpu_allocator()), tfraw.DT_FLOAT, [100])
    address, derived = tensor.data().address(), derive(tensor)
    del tensor
    gc.collect()
    assert returned == []
    del derived
    gc.collect()
    assert returned == [address]


def test_a_field_set_a_million_times_holds_the_last_value_only():
    value = TensorValue().tensor(Tensor(0))
    before, tensor = live_objects(), Tensor.from_value([1])
    for _ in range(1_000_000):
        value.tensor(tensor.Slice(0, 1))
    del tensor
    assert (live_objects(), value.tensor().numpy().tolist()) == (before, [1])


def test_an_object_moved_into_cpp():
    device = tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), "/job:a/replica:0/task:0")
    name, manager = device.name(), tfraw.StaticDeviceMgr(device)
    with pytest.raises(ValueError, match="moved"):
        device.name()
    device.close()
    assert [listed.name() for listed in manager.ListDevices()] == [name]


def test_cycles_are_collected():
    class Holder(Tensor):
        pass

    before = live_objects()
    holder = Holder(tfraw.DT_FLOAT, [100])
    holder.parts = (holder, holder.shape(), np.asarray(holder), TensorValue(holder))
    assert live_objects() > before
    del holder
    assert live_objects() == before


def test_a_tensor_reference_gives_its_buffer_back_once():
    tensor = Tensor.from_value([1, 2])
    dropped, ended = tfraw.TensorReference(tensor), tfraw.TensorReference(tensor)
    assert tensor.RefCount() == 3
    ended.Unref()
    del dropped, ended
    assert tensor.RefCount() == 1


def context_of(op, **attributes):
    device = tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), "/job:a/replica:0/task:0")
    attributes |= {"dtype": "type: DT_FLOAT", "shape": "shape {}"}
    attrs = "".join(f"attr {{ key: '{name}' value {{ {value} }} }}" for name, value in attributes.items())
    node, kernel = tfraw.NodeDef.from_text(f"name: 'n' op: '{op}' {attrs}"), tfraw.OpKernel.null()
    tfraw.CreateOpKernel("CPU", device, tfraw.cpu_allocator(), None, node, 0, kernel).check()
    params = Params().device(device).op_kernel(kernel).output_attr_array(tfraw.AllocatorAttributes.array(1))
    return tfraw.OpKernelContext(params)


def test_a_taken_output_outlives_its_context():
    context, tensor = context_of("Placeholder"), Tensor(1.5)
    context.set_output(0, tensor)
    taken = context.take_output(0)
    assert context.take_output(0) is None
    del context
    assert tensor.RefCount() == 2
    assert taken.numpy() == 1.5
    del taken
    assert tensor.RefCount() == 1


def test_a_context_keeps_the_tensor_of_a_reference_output():
    context = context_of("VariableV2", container="s: ''", shared_name="s: ''")
    context.set_output_ref(0, tfraw.mutex(), Tensor(2.5))
    gc.collect()
    with pytest.raises(ValueError, match="reference"):
        context.ResetOutputs(1)
    assert context.take_output(0).numpy() == 2.5


@pytest.mark.parametrize("make", [lambda: np.zeros(64), lambda: bytearray(64), lambda: tfraw.BytePointer(64)])
def test_memory_that_python_owns_is_not_given_to_cpp_to_free(make):
    for free in (tfraw.cpu_allocator().DeallocateRaw, tfraw.TF_DeletePRunHandle):
        with pytest.raises(ValueError, match="freed twice"):
            free(make())


@pytest.mark.parametrize(
    "remove",
    [
        lambda v: v.pop_back(),
        lambda v: v.resize(2),
        lambda v: v.erase(2),
        lambda v: v.put(2, TensorValue() if isinstance(v, tfraw.TensorValueVector) else None),
    ],
)
@pytest.mark.parametrize("is_struct", [False, True])
def test_a_container_lets_go_of_what_only_a_removed_element_held(remove, is_struct):
    cls, wrap = (tfraw.TensorValueVector, TensorValue) if is_struct else (tfraw.ConstTensorPtrVector, lambda t: t)
    values = cls([wrap(shared := Tensor(7)), wrap(shared), wrap(Tensor(8))])
    del shared
    before = live_objects()
    remove(values)
    assert live_objects() == before - 1
    del values[0]
    assert live_objects() == before - 1 and (values[0].tensor() if is_struct else values[0]).numpy() == 7
    values.resize(0)
    assert live_objects() == before - 2


def test_a_long_queue_holds_little_more_than_its_elements():
    queue, before = tfraw.ConstTensorPtrVector(), live_objects()
    for number in range(2000):
        queue.push_back(Tensor(number))
        if number >= 640:
            del queue[0]
    assert live_objects() - before <= 650 and [each.numpy() for each in queue] == list(range(1360, 2000))


def test_no_memory_is_taken_for_a_shared_pointers_control_block():
    graph = tfraw.Graph(tfraw.OpRegistry.Global())
    with pytest.raises(TypeError, match="no overload"):
        tfraw.GraphSharedPtr(graph, b"\x18\x01", True)
    assert tfraw.GraphSharedPtr(graph).get().num_nodes() == 2
