from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest

from tfraw import values
from tfraw_codegen.target import LIBCXX, find_target


def test_durations():
    assert values.longer(timedelta(milliseconds=-250)) == timedelta(seconds=0.75)
    assert (values.longer(), values.halved(timedelta(days=1))) == (timedelta(seconds=1.005), timedelta(hours=12))
    assert values.tiny() == timedelta(microseconds=3)
    assert values.Job().limit(timedelta(days=1)).limit() == timedelta(days=1)
    with pytest.raises(ValueError, match="no whole number"):
        values.longer(timedelta(microseconds=1500))
    with pytest.raises(TypeError):
        values.longer(5)


@pytest.mark.skipif(LIBCXX in find_target().flags, reason="the wheel's libc++ lacks std::filesystem")
def test_paths():
    assert values.child(Path("/a")) == values.child("/a") == Path("/a/x.txt")
    assert values.parts(b"a/\xff") == [Path("a"), Path("\udcff")]
    assert values.Job().folder(Path("b")).folder() == Path("b")


def test_wide_strings():
    assert (values.shout("grüß\0😀"), values.same16("€😀"), values.greeting()) == ("grüß\0😀!", "€😀", "grüß")
    assert (values.units("€😀"), values.points("€😀"), values.length("€😀")) == (3, 2, 2)
    assert (values.Job().title(), values.through(str.upper)) == ("ü", "Ä")
    text = bytearray(b"a")
    values.append(text)
    assert text.decode() == "aé"
    with pytest.raises(ValueError, match="not UTF-8"):
        values.shout(b"\xc3")


def test_other_numbers():
    assert (values.next(ord("€")), values.precise(1)) == (ord("€") + 1, 0.25)


def test_a_callback_whose_first_parameter_is_a_c_string():
    assert values.each_word(lambda word, n: n * len(word or "")) == 3
    assert values.echo(str.upper) == "WORD"


def test_enumerators_have_their_own_type():
    assert (values.Byte.kHigh, values.Huge.kAll, values.kLast) == (200, 2**64 - 1, 0xFFFF)
    assert values.flipped(values.Switch.kOff) is values.Switch.kOn


def test_defaults_mean_what_they_do_in_cpp():
    assert (values.flags(), values.tenth(), values.wrapped()) == (3, float(np.float32(0.1)), 2**32 - 1)
