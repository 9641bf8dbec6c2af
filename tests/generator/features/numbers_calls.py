import enum

import numpy as np
import pytest

import tfraw
from tfraw import numbers


def test_integers_are_range_checked():
    assert numbers.narrow(-128) == -128
    assert numbers.wide(2**64 - 1) == 2**64 - 1
    assert numbers.narrow(np.int64(7)) == 7
    for function, value in ((numbers.narrow, 128), (numbers.narrow, -129), (numbers.wide, -1), (numbers.wide, 2**64)):
        with pytest.raises(OverflowError, match=f"argument 'x': {value} does not fit"):
            function(value)


@pytest.mark.parametrize("value", [1.5, np.float32(1.5), "1", None])
def test_nothing_is_cut_down_to_an_integer(value):
    with pytest.raises(TypeError, match="expected an int"):
        numbers.narrow(value)


def test_floats_and_bools():
    assert numbers.half(3) == 1.5
    assert numbers.flip(False) is True


def test_enums():
    assert issubclass(numbers.Color, enum.IntEnum)
    assert numbers.next(numbers.RED) is numbers.Color.GREEN
    assert numbers.next(5) == 10
    assert numbers.size_of() is numbers.Size.None_
    assert not hasattr(numbers, "kSmall")


def test_constants_read_both_ways():
    assert numbers.kAnswer == numbers.kAnswer() == 42


def test_keywords_and_defaults():
    assert numbers.lambda_(1) == 3
    assert numbers.lambda_(step=5, from_=1) == 6


def test_out_parameters():
    quotient, rest = tfraw.IntPointer(1), np.zeros(1, np.int32)
    numbers.divide(7, 2, quotient, rest)
    assert (quotient.get(), rest[0]) == divmod(7, 2)
    with pytest.raises(TypeError, match=r"tfraw\.NULL"):
        numbers.divide(7, 2, None, rest)


def test_a_count_is_checked_against_its_array():
    assert numbers.sum([1, 2, 3], 3) == 6
    with pytest.raises(IndexError, match="4 elements of an array of 3"):
        numbers.sum([1, 2, 3], 4)
