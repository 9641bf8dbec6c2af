"""Pointer's own state, casts and raw memory."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest

import tfraw
from tfraw import BytePointer, IntPointer, LongPointer, Pointer, PointerPointer


def numbers(p):
    return p.address(), p.position(), p.limit(), p.capacity()


def test_importing_is_light():
    code = "import sys, tfraw.pointers; print({'numpy', 'pycparser', 'tensorflow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("cls", [Pointer, BytePointer, IntPointer, PointerPointer])
def test_default_constructor_gives_null(cls):
    for p in (cls(), cls.null(), cls(None), cls(tfraw.NULL), cls.cast(Pointer())):
        assert p.isNull() and not p and p.equals(None)
        assert numbers(p) == (0, 0, 0, 0)
        assert p.asByteBuffer() is None
        assert p.referenceCount() == -1
        with pytest.raises(ValueError, match="is null"):
            p.zero()
    assert Pointer.isNull(None)


def test_null_is_one_false_object():
    assert not tfraw.NULL
    assert not hasattr(tfraw.NULL, "__array__")
    assert pickle.loads(pickle.dumps(tfraw.NULL)) is tfraw.NULL


def test_native_code_receives_the_position():
    p = IntPointer(4)
    assert p.position(3) is p
    assert int(p._tf_ref) == p.address() + 12
    for outside in (4, -1, 2**70):
        p.position(outside)
        assert p._tf_ref.death and not p._tf_ref.address
        assert isinstance(p._unusable(), IndexError)
    assert p.position(0)._unusable(writing=True) is None


def test_cast_keeps_the_numbers_but_not_the_right_to_overrun():
    small = BytePointer(16).position(1).limit(9)
    wide = IntPointer(small)
    assert numbers(wide) == numbers(small)
    assert len(wide) == wide._remaining() == 3
    with pytest.raises(IndexError):
        wide.get(3)
    with pytest.raises(IndexError):
        wide.zero()


def test_capacity_cannot_claim_more_than_was_allocated():
    p = IntPointer(4).capacity(100)
    assert (p.limit(), p.capacity()) == (100, 100)
    with pytest.raises(IndexError):
        p.put(4, 1)
    with pytest.raises(IndexError):
        p.capacity(0).put(4, 1)
    assert len(BytePointer(p).capacity(16)) == 16


def test_get_pointer_rescales():
    p = IntPointer(range(8)).position(2).limit(7)
    assert numbers(p.getPointer(LongPointer, 1)) == (p.address() + 8, 1, 2, 3)
    assert numbers(p.getPointer(BytePointer)) == (p.address(), 8, 28, 32)
    assert p.getPointer(3).get() == 5
    assert numbers(p.getPointer(9))[2:] == (0, 0)
    with pytest.raises(IndexError):
        p.getPointer(8).position(0).get()
    with pytest.raises(TypeError, match="subclass of Pointer"):
        p.getPointer(int)


def test_sizeof_and_offsetof():
    assert (Pointer().sizeof(), Pointer.sizeof(Pointer), PointerPointer().sizeof()) == (1, 8, 8)
    assert IntPointer().sizeof() == IntPointer.sizeof() == Pointer.sizeof(IntPointer) == 4
    assert IntPointer().offsetof("x") == -1
    with pytest.raises(ValueError, match="no field 'x'"):
        Pointer.offsetof(IntPointer, "x")


def test_equality():
    p = IntPointer(2)
    assert p.equals(p.getPointer()) and p.equals(Pointer(p)) and p == p.getPointer()
    assert not p.equals(BytePointer(p)) and not p.equals(p.getPointer().position(1)) and not p.equals(None)
    assert p.hashCode() == np.uint64(p.address()).astype(np.int32)
    members, other = {p}, IntPointer(2)
    assert p.getPointer() in members
    p.close()
    other.close()
    assert p in members and p != other


def test_text_forms():
    p = IntPointer(range(10)).position(1)
    assert p.toString().startswith(f"tfraw.IntPointer[address={p.address():#x},position=1,limit=10,capacity=10,")
    assert Pointer().toString() == "tfraw.Pointer[address=0x0,position=0,limit=0,capacity=0,deallocator=null]"
    assert "[1, 2, 3, 4, 5, 6, 7, 8, ...]" in repr(p)
    p.close()
    assert repr(p) == "<IntPointer that is closed>"


def test_span_operations():
    p = IntPointer([1, 2, 3, 4])
    assert p.position(1).limit(3).fill(255) is p
    assert bytes(p.asByteBuffer()) == b"\xff" * 8
    assert list(IntPointer(4).position(2).put(p).position(0)) == [0, 0, -1, -1]
    p.limit(0).zero()
    assert list(p.position(0)) == [1, 0, -1, 4]
    with pytest.raises(ValueError, match="below position"):
        p.position(3).limit(2).zero()
    with pytest.raises(IndexError):
        IntPointer(1).put(IntPointer(2))


def test_c_functions_count_positions_in_elements():
    a, b = IntPointer([1, 2, 3, 4]), IntPointer(4)
    assert Pointer.memcpy(b.position(1), a.position(2), 8) is b
    assert Pointer.memcmp(a, b, 8) == 0
    assert list(b.position(0)) == [0, 3, 4, 0]
    assert Pointer.memcmp(a, b, 4) > 0
    assert Pointer.memchr(b, 4, 16).address() == b.address() + 8
    assert Pointer.memchr(b, 9, 16) is None
    assert list(Pointer.memset(b, 0, 8)) == [0, 0, 4, 0]
    for bad, error in ((17, IndexError), (-1, ValueError)):
        with pytest.raises(error):
            Pointer.memset(b, 0, bad)
    with pytest.raises(TypeError):
        Pointer.memcpy(b, None, 1)


def test_malloc_realloc_free():
    before = Pointer.totalCount()
    block = Pointer.calloc(2, 4)
    assert (block.capacity(), block.referenceCount(), Pointer.totalCount()) == (0, -1, before)
    ints = IntPointer(block).put(1, 7)
    array = np.asarray(ints)
    with pytest.raises(IndexError):
        ints.get(2)
    larger = Pointer.realloc(block, 4096)
    assert IntPointer(larger).get(1) == 7 and array.tolist() == [0, 7]
    Pointer.free(larger)
    for use in (ints.get, lambda: Pointer.free(larger)):
        with pytest.raises(ValueError, match="was freed"):
            use()
    del array, ints
    assert Pointer.totalCount() == before
    assert Pointer.malloc(2**62) is None
    with pytest.raises(ValueError, match="close"):
        Pointer.free(IntPointer(1))


def test_untyped_memory_cannot_be_copied_or_pickled():
    for p in (Pointer(bytearray(2)), PointerPointer(1)):
        for duplicate in (copy.copy, copy.deepcopy, pickle.dumps):
            with pytest.raises(TypeError):
                duplicate(p)


def test_overriding_public_names_does_not_disturb_the_rest():
    class Overriding(IntPointer):
        position = limit = capacity = address = close = put = get = sizeof = isNull = None

    with Overriding([1, 2, 3]) as p:
        assert p and list(p[1:]) == [2, 3] and list(copy.copy(p)) == [1, 2, 3]
        assert "capacity=3" in repr(p) and "capacity=3" in p.toString()
    assert not p
