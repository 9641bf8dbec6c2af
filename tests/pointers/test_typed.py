"""Typed pointers, strings and PointerPointer."""

import copy
import pickle
import struct

import numpy as np
import pytest

import tfraw
from tfraw import BoolPointer, BytePointer, CharPointer, FloatPointer, IntPointer, Pointer, PointerPointer


def test_constructors():
    assert list(IntPointer(3)) == list(IntPointer(np.int64(3))) == [0, 0, 0]
    assert list(IntPointer(1, 2)) == [1, 2]
    assert list(FloatPointer(1.5)) == [1.5]
    assert list(BoolPointer(True)) == list(BoolPointer(np.True_)) == [True]
    assert list(IntPointer(np.arange(4).reshape(2, 2).T)) == [0, 2, 1, 3]
    assert IntPointer(0) and len(IntPointer(0)) == 0 and IntPointer(0)._unusable() is None


@pytest.mark.parametrize(
    ("source", "error"),
    [
        (-1, ValueError),
        (2**61, MemoryError),
        ([2**31], OverflowError),
        (np.array([2**40]), OverflowError),
        ([1.5], TypeError),
        (np.ones(2, np.float32), TypeError),
        (b"abcd", TypeError),
        (memoryview(np.ones(2, np.float32)), TypeError),
        (memoryview(bytes(6)), ValueError),
    ],
)
def test_bad_values_raise(source, error):
    with pytest.raises(error):
        IntPointer(source)


def test_arrays_are_copied_and_memoryviews_shared():
    array = np.zeros(2, np.int32)
    IntPointer(array).put(0, 1)
    IntPointer(memoryview(array)).put(1, 2)
    assert array.tolist() == [0, 2]


def test_bulk_get_and_put():
    p = IntPointer(4).position(1)
    assert p.put([7, 8, 9, 10], 1, 2).put(2, 5) is p
    as_list, as_array = [-1] * 4, np.full(4, -1, np.int32)
    p.get(as_list, 1, 3).get(as_array, 1, 3)
    assert as_list == as_array.tolist() == [-1, 8, 9, 5]
    for overrun in (lambda: p.put([1, 2, 3, 4]), lambda: p.put([1], 1, 1), lambda: p.get(as_list)):
        with pytest.raises(IndexError):
            overrun()
    assert p.position() == 1 and list(p) == [8, 9, 5]
    p[-1], p[:2] = 1, [3, 2]
    assert list(p) == [3, 2, 1]
    with pytest.raises(ValueError, match="slice of 2"):
        p[:2] = [1]


def test_numpy_view_shares_and_outlives_close():
    before = Pointer.totalCount()
    p = FloatPointer(4).position(1)
    view, duplicate = np.asarray(p), np.array(p)
    view[0] = 2
    assert p.get() == 2 and duplicate[0] == 0
    p.close()
    assert Pointer.totalCount() == before + 1 and view.tolist() == [2, 0, 0]
    del view
    assert Pointer.totalCount() == before


def test_unknown_length_is_not_guessed():
    owner = IntPointer([4, 5])
    p = IntPointer.from_address(owner.address())
    assert p and p[1] == 5 and p._remaining() is None
    for use in (len, list, np.asarray, copy.copy):
        with pytest.raises(TypeError, match="capacity"):
            use(p)
    assert list(p.capacity(2)) == [4, 5]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda p: pickle.loads(pickle.dumps(p))])
def test_copies_are_real(duplicate):
    p = IntPointer([1, 2, 3, 4]).position(1).limit(3)
    new = duplicate(p)
    p.zero()
    assert (new.position(), new.limit(), new.capacity(), list(new)) == (1, 3, 4, [2, 3])
    assert new.get(-1) == 1


def test_strings():
    p = BytePointer("é\0x")
    assert (p.limit(), p.capacity(), p.getString(), p.get()) == (4, 5, "é\0x", -61)
    assert p.limit(0).getStringBytes() == "é".encode()
    assert p.position(1).putString("ab").getString() == "ab"
    with pytest.raises(IndexError):
        p.putString("abcd")
    assert BytePointer("").getString() == "" and len(BytePointer("")) == 0
    assert bytes(BytePointer("é", "latin-1")) == b"\xe9"
    assert BytePointer(BytePointer(b"\xff").getString()).getStringBytes() == b"\xff"
    assert BytePointer(memoryview(b"abcdef")[:3]).limit(0).getString() == "abc"
    assert IntPointer("a😀").getStringCodePoints() == [97, 0x1F600]
    assert CharPointer("a😀").limit() == 3 and CharPointer("a😀").limit(0).getString() == "a😀"


@pytest.mark.parametrize(
    ("name", "code", "value"),
    [
        ("Short", "h", -2),
        ("Char", "H", 65000),
        ("Int", "i", -3),
        ("Long", "q", -(2**40)),
        ("Float", "f", 1.5),
        ("Double", "d", 0.1),
        ("Bool", "?", True),
        ("Unsigned", "B", 200),
    ],
)
def test_numbers_at_unaligned_offsets(name, code, value):
    size = struct.calcsize(code)
    p = getattr(BytePointer(1 + size), f"put{name}")(1, value)
    assert bytes(p) == b"\0" + struct.pack(code, value)
    assert getattr(p, f"get{name}")(1) == value
    with pytest.raises(IndexError):
        getattr(p, f"get{name}")(2)


def test_c_string_functions():
    text = BytePointer.strcat(BytePointer.strcpy(BytePointer(8), "a,b"), BytePointer(",,cd"))
    assert BytePointer.strlen(text) == 7
    assert BytePointer.strcmp(text, "b") < 0 == BytePointer.strncmp(text, "a,z", 2) == BytePointer.strcoll("a", "a")
    assert BytePointer.strchr(text, ord(",")).getString() == ",b,,cd"
    assert BytePointer.strrchr(text, ord(",")).getString() == ",cd"
    assert BytePointer.strstr(text, "cd").address() == text.address() + 5
    assert BytePointer.strstr(text, "x") is None
    assert (BytePointer.strspn(text, "a,"), BytePointer.strcspn(text, "c")) == (2, 5)
    assert BytePointer.strxfrm(None, "", 0) == 0
    assert bytes(BytePointer.strncpy(BytePointer(b"xxxx"), "a", 3)) == b"a\0\0x"
    with pytest.raises(IndexError):
        BytePointer.strncat(text, "ef", 1)
    tokens = [BytePointer.strtok(source, ",") for source in (text, None, None, None)]
    assert [token and token.getString() for token in tokens] == ["a", "b", "cd", None]


def test_write_back_of_a_string():
    p = BytePointer()
    p._replace(b"ab\0c")
    address, view = p.address(), p.getPointer()
    p._replace(b"")
    assert (p.address(), p._remaining()) == (address, 0)
    p._replace(b"x" * 100)
    assert p.getStringBytes() == b"x" * 100 and view.get(1) == ord("b")
    view.deallocate()
    assert p
    with pytest.raises(TypeError, match="read-only"):
        BytePointer(memoryview(b"abc"))._replace(b"a")


def test_pointer_pointer_keeps_its_targets():
    before = Pointer.totalCount()
    pointers, target = PointerPointer(3), IntPointer([1, 2, 3]).position(1)
    pointers.put(1, target)
    assert pointers.get(1).address() == target.address() + 4 and pointers.get() is None
    target.close()
    view = pointers.get(IntPointer, 1)
    pointers.close()
    assert list(view) == [2, 3]
    del view
    assert Pointer.totalCount() == before


def test_a_slot_keeps_only_its_last_target():
    pointers = PointerPointer(1)
    before = Pointer.totalCount()
    for value in range(50):
        pointers.put(IntPointer([value]))
        pointers._store(0, IntPointer([value]))
    assert Pointer.totalCount() == before + 1 and pointers.get(IntPointer).get() == 49
    pointers[0] = None
    assert Pointer.totalCount() == before
    pointers.put(pointers).close()
    assert Pointer.totalCount() == before - 1


def test_pointer_pointer_from_values():
    pointers = PointerPointer("ab", None, np.array([1.5], np.float32))
    assert (len(pointers), pointers.getString(0), pointers.getString(1)) == (3, "ab", None)
    assert list(pointers.get(FloatPointer, 2)) == [1.5]
    assert PointerPointer("abc").getString() == "abc"
    with pytest.raises(IndexError):
        pointers.get(3)
    with pytest.raises(IndexError):
        pointers.put(["a"] * 4)
    assert pointers.getString(0) == "ab"


def test_a_slot_that_native_code_overwrote_is_read_afresh():
    pointers, other = PointerPointer([IntPointer([1])]), IntPointer([2])
    tfraw.SizeTPointer(pointers).put(other.address())
    assert pointers.get(IntPointer).get() == 2


def test_freeing_a_target_ends_the_array_unless_a_call_stored_it():
    given, filled, block = PointerPointer(1), PointerPointer(1), Pointer.malloc(4)
    given.put(block)
    filled._store(0, block)
    Pointer.free(block)
    assert isinstance(given._unusable(), ValueError) and filled._unusable() is None
    with pytest.raises(ValueError, match="was freed"):
        filled.get()


def test_pointer_value_in_bytes():
    p = BytePointer(9).putPointerValue(1, IntPointer([6]))
    assert IntPointer(p.getPointerValue(1)).get() == 6
