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
        lambda tensor: tfraw.Kernel("Identity")(tensor),
        lambda tensor: tfraw.Kernel("IdentityN")([tensor]),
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
