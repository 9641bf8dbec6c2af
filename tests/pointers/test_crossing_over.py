"""Buffers, addresses, cffi and ctypes."""

import ctypes
import weakref

import cffi
import numpy as np
import pytest

from tfraw import BytePointer, IntPointer, Pointer

ffi = cffi.FFI()


def test_a_shared_buffer_lives_as_long_as_the_pointer():
    array = np.arange(3, dtype=np.int32)
    alive, before = weakref.ref(array), Pointer.totalCount()
    p = Pointer(array).getPointer(IntPointer)
    assert p.address() == array.ctypes.data == Pointer.getDirectBufferAddress(array)
    del array
    assert list(p) == [0, 1, 2] and Pointer.totalCount() == before
    p.close()
    assert alive() is None


def test_a_shared_buffer_cannot_be_resized():
    data = bytearray(4)
    with Pointer(data), pytest.raises(BufferError):
        data.extend(bytes(1000))
    data.extend(b"x")


def test_a_read_only_buffer_stays_read_only():
    p = BytePointer(Pointer._of_buffer(b"abc"))
    assert not p._tf_writable and p._unusable() is None
    assert not np.asarray(p).flags.writeable and p.asByteBuffer().readonly
    for write in (p.zero, lambda: p.put(0), lambda: p[1:].put(0), lambda: Pointer.memcpy(p, p, 1)):
        with pytest.raises(TypeError, match="read-only"):
            write()


def test_empty_and_strided_buffers():
    assert Pointer(b"")._remaining() == 0 and int(Pointer(b"")._tf_ref)
    with pytest.raises(ValueError, match="contiguous"):
        Pointer(np.zeros(4)[::2])


def test_cffi_pointer_is_at_the_position_and_keeps_the_memory():
    before = Pointer.totalCount()
    cdata = IntPointer([1, 2]).position(1).to_cffi()
    assert cdata[0] == 2 and Pointer.totalCount() == before + 1
    del cdata
    assert Pointer.totalCount() == before and Pointer().to_cffi() == ffi.NULL


@pytest.mark.parametrize("form", [int, ctypes.c_void_p, lambda address: ffi.cast("void *", address)])
def test_wrapping_an_address(form):
    before, block = Pointer.totalCount(), Pointer.calloc(2, 4)
    address = block.address()
    owner = IntPointer.from_address(form(address), owned=True, capacity=2).put(1, 9)
    assert Pointer.totalCount() == before + 1 and not block
    with pytest.raises(ValueError, match="already owns"):
        IntPointer.from_address(form(address), owned=True)
    borrowed = IntPointer.from_address(form(address))
    owner.close()
    assert borrowed.get(1) == 9 and borrowed.referenceCount() == -1
    del borrowed
    assert Pointer.totalCount() == before and IntPointer.from_address(form(0)).isNull()


def test_a_foreign_pointer_is_not_mistaken_for_its_own_buffer():
    assert Pointer(ctypes.c_void_p(4096)).address() == 4096
    assert IntPointer(ctypes.pointer(ctypes.c_int(3))).get() == 3
    assert list(IntPointer(ffi.new("int[]", [1, 2]))) == [1, 2]


def test_handing_over_frees_once():
    first = IntPointer([4])
    first.deallocate(False)
    IntPointer.from_address(first.address(), owned=True).close()
    assert "new owner" in repr(first)
    first.close()


def test_foreign_functions_as_deallocators():
    calls = []
    by_cffi = ffi.callback("void(void *)", lambda p: calls.append(int(ffi.cast("uintptr_t", p))))
    by_ctypes = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(calls.append)
    for deallocator in (by_cffi, by_ctypes):
        Pointer.from_address(1 << 40, deallocator=deallocator).close()
    assert calls == [1 << 40] * 2


@pytest.mark.parametrize(
    ("address", "error"),
    [(-1, OverflowError), ("1", TypeError), (ffi.cast("int", 1), TypeError), (ffi.new("int *"), ValueError)],
)
def test_bad_addresses(address, error):
    with pytest.raises(error):
        Pointer.from_address(address, owned=True)
