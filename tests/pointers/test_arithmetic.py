"""Pointer arithmetic and round trips, against NumPy."""

import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import tfraw

DTYPES = {
    tfraw.BytePointer: np.int8,
    tfraw.BoolPointer: np.bool_,
    tfraw.BooleanPointer: np.bool_,
    tfraw.ShortPointer: np.int16,
    tfraw.CharPointer: np.uint16,
    tfraw.IntPointer: np.int32,
    tfraw.LongPointer: np.int64,
    tfraw.CLongPointer: np.int64,
    tfraw.SizeTPointer: np.uintp,
    tfraw.FloatPointer: np.float32,
    tfraw.DoublePointer: np.float64,
}
integer_classes = st.sampled_from([tfraw.BytePointer, tfraw.ShortPointer, tfraw.IntPointer, tfraw.LongPointer])
small = st.integers(-6, 14)
quick = settings(deadline=None, database=None, max_examples=150)


@seed(1)
@quick
@given(integer_classes, st.integers(0, 12), st.lists(small, max_size=3), small, small)
def test_access_reaches_the_right_element_or_raises(cls, count, moves, position, index):
    p = cls(range(count))
    for move in moves:
        p = p.getPointer(move)
    p.position(position)
    element = sum(moves) + position + index
    if 0 <= element < count and position + index >= 0:
        assert p.get(index) == element
    else:
        with pytest.raises(IndexError):
            p.get(index)
        with pytest.raises(IndexError):
            p.put(index, 0)


@seed(2)
@quick
@given(integer_classes, integer_classes, st.integers(1, 12), st.integers(0, 12))
def test_rescaled_view_matches_numpy(old, new, count, offset):
    raw = np.arange(count, dtype=DTYPES[old]).tobytes()
    expected = np.frombuffer(raw, DTYPES[new], len(raw) // new.sizeof())[offset:]
    view = old(range(count)).getPointer(new, offset)
    assert view.capacity() == len(expected)
    if offset <= len(raw) // new.sizeof():
        assert list(view) == expected.tolist()
    else:
        with pytest.raises(IndexError):
            len(view)


@seed(3)
@quick
@given(integer_classes, st.integers(0, 10), st.integers(0, 10), st.integers(1, 10))
def test_fill_touches_only_the_span(cls, count, position, limit):
    p, expected = cls(count), np.zeros(count, DTYPES[cls])
    view = p.getPointer().position(position).limit(limit)
    if position <= limit <= count:
        view.fill(-1)
        expected[position:limit] = -1
    else:
        with pytest.raises((ValueError, IndexError)):
            view.fill(-1)
    assert list(p) == expected.tolist()


@seed(4)
@quick
@given(st.integers(0, 10), small, small, small)
def test_indexing_matches_a_list(count, start, stop, index):
    p, expected = tfraw.IntPointer(range(count))[start:stop], list(range(count))[start:stop]
    assert list(p) == expected
    if -len(expected) <= index < len(expected):
        assert p[index] == expected[index]
    else:
        with pytest.raises(IndexError):
            p[index]


@seed(5)
@quick
@given(st.sampled_from(list(DTYPES)), st.data())
def test_arrays_round_trip(cls, data):
    array = data.draw(arrays.arrays(DTYPES[cls], st.integers(0, 9)))
    swapped = array.astype(array.dtype.newbyteorder())
    for source, expected in ((array, array), (array[::-2], array[::-2]), (swapped, array), (array.tolist(), array)):
        p = cls(source)
        assert p.address() % 64 == 0 and p.sizeof() == array.itemsize
        assert np.asarray(p).dtype == np.dtype(cls._dtype) == array.dtype
        np.testing.assert_array_equal(np.asarray(p), expected)
        np.testing.assert_array_equal(np.asarray(p.asBuffer()), expected)
        np.testing.assert_array_equal(np.array(list(p), array.dtype), expected)
