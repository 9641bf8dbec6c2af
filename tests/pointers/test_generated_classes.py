"""The Pointer model on TensorFlow's classes."""

import copy
import ctypes
import gc
import pickle

import numpy as np
import pytest

import tfraw
from tfraw import Pointer, PointerPointer, PointerScope


@pytest.fixture
def Params():
    return tfraw.OpKernelContext.Params


def test_a_single_object(Params):
    p = Params()
    assert p and (p.position(), p.limit(), p.capacity(), p.referenceCount()) == (0, 1, 1, 0)
    assert np.asarray(p, dtype=object).shape == ()
    for use in (len, list, lambda p: p[0]):
        with pytest.raises(TypeError, match="single object"):
            use(p)
    with pytest.raises(IndexError):
        p.position(1).step_id()


def test_array_of_objects(Params):
    gc.collect()
    count, nbytes = Pointer.totalCount(), Pointer.totalBytes()
    array = Params(4)
    assert (Pointer.totalCount(), Pointer.totalBytes()) == (count + 1, nbytes + 4 * Params.sizeof())
    for i in range(4):
        array.position(i).step_id(10 + i)
    with pytest.raises(IndexError):
        array.position(4).step_id()
    assert [element.step_id() for element in array.position(1)] == [11, 12, 13]
    assert array.position(0).getPointer(2).step_id() == 12
    last = array[-1]
    array.close()
    assert last.step_id() == 13
    del last
    assert Pointer.totalCount() == count


def test_elements_are_constructed_and_separate():
    array = tfraw.AllocatorAttributes.array(3)
    array[1].set_on_host(True)
    assert [element.on_host() for element in array] == [False, True, False]


def test_invalidating_one_element_spares_the_others(Params):
    array = Params.array(2)
    second = array[1].step_id(5)
    array[0]._tf_ref.invalidate("was reset")
    assert second.step_id() == 5


def test_offsetof_finds_the_field(Params):
    p = Params().step_id(0x1122334455)
    assert p.offsetof("step_id") == Pointer.offsetof(Params, "step_id")
    assert ctypes.c_int64.from_address(p.address() + p.offsetof("step_id")).value == 0x1122334455
    assert ctypes.c_bool.from_address(p.track_allocations(True).address() + p.offsetof("track_allocations")).value
    assert p.offsetof("absent") == -1
    assert len(p.asByteBuffer()) == p.sizeof() == Pointer.sizeof(Params)


def test_casts(Params):
    p = Params().step_id(3)
    assert Params(Pointer(p)).step_id() == Params.cast(p).step_id() == 3
    assert Params.cast(Params().step_id(4)).step_id() == 4
    with pytest.raises(TypeError, match="neither is a base"):
        tfraw.TensorShape.cast(p)
    with pytest.raises(IndexError):
        Params.cast(tfraw.BytePointer(8)).step_id()


def test_cast_to_a_base_and_back():
    library = tfraw.FunctionLibraryDefinition(tfraw.OpRegistry.Global(), tfraw.FunctionDefLibrary())
    base = tfraw.OpRegistryInterface.cast(library)
    assert tfraw.FunctionLibraryDefinition.cast(base) == library
    with pytest.raises(TypeError):
        tfraw.OpRegistry.cast(base)


def test_cast_keeps_constness():
    shape = tfraw.TensorShape.cast(tfraw.Tensor(tfraw.DT_FLOAT, tfraw.TensorShape([2])).shape())
    assert shape.dims() == 1
    with pytest.raises(TypeError):
        shape.AddDim(1)


def test_crossing_over(Params):
    first = Params().step_id(8)
    assert Params.from_address(first.to_cffi()).step_id() == 8
    first.deallocate(False)
    before = Pointer.totalCount()
    with Params.from_address(ctypes.c_void_p(first.address()), owned=True) as second:
        assert second.step_id() == 8 and Pointer.totalCount() == before + 1


def test_pointer_pointer_of_objects(Params):
    assert PointerPointer([Params().step_id(6)]).get(Params).step_id() == 6


def test_scope_takes_results():
    with PointerScope():
        status = tfraw.Status()
        tensor = tfraw.Tensor(tfraw.DT_FLOAT, tfraw.TensorShape([2]))
        part = tensor.Slice(0, 1)
    assert Pointer.isNull(status) and Pointer.isNull(tensor)
    with pytest.raises(ValueError, match="closed"):
        part.dims()


def test_max_bytes_applies_to_objects(Params):
    gc.collect()
    Pointer.maxBytes(Pointer.totalBytes() + Params.sizeof())
    try:
        with Params(), pytest.raises(MemoryError):
            Params()
    finally:
        Pointer.maxBytes(0)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_copy_is_real(duplicate):
    shape = tfraw.TensorShape([2, 3])
    new = duplicate(shape)
    shape.AddDim(4)
    shape.close()
    assert new.num_elements() == 6
    for uncopyable in (tfraw.OpRegistry.Global(), tfraw.AllocatorAttributes.array(2)):
        with pytest.raises(TypeError, match="cannot copy"):
            duplicate(uncopyable)


def test_pickle_is_real_or_raises(Params):
    node = tfraw.NodeDef()
    node.set_name("n")
    assert pickle.loads(pickle.dumps(node)).name() == "n"
    with pytest.raises(TypeError, match="cannot pickle"):
        pickle.dumps(Params())
