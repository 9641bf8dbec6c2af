import numpy as np
import pytest
from tfraw.arrays import Bits, Cell, Record

import tfraw
from tfraw import arrays


def test_an_array_parameter_needs_all_its_elements():
    out = np.zeros(16, np.int32)
    arrays.fill(out)
    assert out[15] == 15
    assert (arrays.sum3([1, 2, 3]), arrays.by_reference([3, 4]), arrays.trace(np.int32([[1, 2], [3, 4]]))) == (6, 12, 5)
    assert arrays.second_x([Cell(1, 2), Cell(3, 4)]) == 3
    for call, short in [
        (arrays.fill, out[:2]),
        (arrays.fill, tfraw.IntPointer(15)),
        (arrays.sum3, [1, 2]),
        (arrays.by_reference, [3]),
        (arrays.trace, [1, 2, 3]),
        (arrays.second_x, Cell()),
    ]:
        with pytest.raises(IndexError):
            call(short)


def test_a_short_text_is_padded_to_its_array():
    assert (arrays.last_of_key("ab"), arrays.last_of_key(b"1234567A")) == (0, 65)


def test_an_array_field_knows_its_length():
    record = Record()
    counts = record.counts()
    counts[1] = 7
    assert (record.counts(1), record.counts(2, 9).counts(2), list(counts)) == (7, 9, [1, 7, 9])
    assert list(record.counts([4, 5, 6]).counts()) == list(counts) == [4, 5, 6]
    for outside in (lambda: counts.get(3), lambda: record.counts(3), lambda: record.counts(-1, 0)):
        with pytest.raises(IndexError):
            outside()
    with pytest.raises(ValueError, match="exactly as many"):
        record.counts([1, 2])
    assert list(Record.kPrimes()) == list(arrays.table()) == [2, 3, 5]


def test_two_dimensions():
    record = Record().grid(1, 2, 9.5)
    assert (record.grid(1, 2), list(record.grid())) == (9.5, [1, 2, 3, 4, 5, 9.5])
    assert record.grid([[0, 0, 0], [7, 0, 0]]).grid(1, 0) == 7
    with pytest.raises(IndexError):
        record.grid(0, 3)


def test_arrays_of_characters():
    record = Record()
    assert (record.name().getString(), record.name("abcde").name().getString(), record.tag()) == ("ab", "abcde", "ok")
    with pytest.raises(ValueError, match="do not fit"):
        record.name("abcdef")


def test_arrays_of_objects():
    record = Record()
    record.cells(1).x(8)
    assert [cell.x() for cell in record.cells()] == [1, 8]
    assert (record.words(0, "z").words(0), record.words(1), record.shades(1)) == ("z", "b", arrays.kLight)
    assert (record.links(0), record.links(1, Cell(5, 6)).links(1).y()) == (None, 6)


def test_std_array():
    assert arrays.reversed([1, 2, 3]) == [3, 2, 1]
    out = ["", ""]
    arrays.label(out)
    record = Record().pair([2, 3])
    record.pair()[0] = 4
    assert (out, record.pair()) == (["x", "y"], [4, 3])
    with pytest.raises(ValueError, match="has 3 elements, not 2"):
        arrays.reversed([1, 2])
    with pytest.raises(TypeError, match="always has 2"):
        record.pair().append(1)


def test_a_bit_field_refuses_what_does_not_fit():
    bits = Bits().low(7).sign(-8).flag(True).shade(arrays.kDark).wide(2**40 - 1)
    for field, value in [("low", 9), ("sign", 8), ("sign", -9), ("shade", arrays.kLight), ("wide", 2**40)]:
        with pytest.raises(OverflowError):
            getattr(bits, field)(value)
    assert (bits.low(), bits.sign(), bits.flag(), bits.shade(), bits.wide()) == (7, -8, True, 1, 2**40 - 1)
