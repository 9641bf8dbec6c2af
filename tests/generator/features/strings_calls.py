import copy

import pytest

import tfraw
from tfraw import strings


@pytest.mark.parametrize("text", ["a\0é", "a\0é".encode(), bytearray("a\0é".encode()), tfraw.BytePointer("a\0é")])
def test_every_form_goes_in_whole(text):
    assert strings.twice(text) == "a\0é" * 2


def test_any_bytes_come_back():
    assert strings.twice(b"\xff") == "\udcff\udcff"
    assert strings.raw("\udcff") == b"\xff"


def test_c_strings():
    assert (strings.or_null("x"), strings.or_null("")) == ("x", None)
    with pytest.raises(ValueError, match="NUL"):
        strings.or_null("a\0b")


def test_changes_are_written_back():
    pointer, array = tfraw.BytePointer("hi"), bytearray(b"ho")
    strings.shout(pointer)
    strings.shout(array)
    assert (pointer.getString(), array) == ("hi!", b"ho!")


def test_a_stored_view_outlives_its_text_in_every_copy():
    source = bytearray(b"x" * 100)
    built = strings.Label().With(source)
    assigned = strings.Label().text("y" * 50 + "z")
    source[:] = b"changed"
    copies = copy.copy(built), strings.Label(assigned)
    del built, assigned
    assert [label.text() for label in copies] == ["x" * 100, "y" * 50 + "z"]


def test_a_comment_stays_text():
    assert 'Ends a comment */ and a docstring """' in strings.twice.__doc__


def test_a_default_keeps_its_spaces_and_slashes():
    assert (strings.joined(), strings.joined("x")) == ("  a/*b*/c//d", "xa/*b*/c//d")
