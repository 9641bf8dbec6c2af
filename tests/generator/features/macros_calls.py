import pytest

import tfraw


def test_numbers_and_strings():
    assert (tfraw.MACRO_ANSWER, tfraw.MACRO_MASK, tfraw.MACRO_BIG) == (42, 2**31 + 15, 2**64 - 1)
    assert (tfraw.MACRO_RATIO, tfraw.MACRO_CHOSEN) == (-0.25, 2)
    assert (tfraw.MACRO_TEXT, tfraw.MACRO_BYTES, tfraw.MACRO_WIDE) == ('a, "b" {c', "a\0b", "größe")


def test_other_names():
    assert (tfraw.MACRO_SAME, tfraw.MACRO_NEXT(1)) == (42, 2)
    assert tfraw.MACRO_FAILED is tfraw.macros.kFailed
    assert tfraw.MACRO_WIDGET is tfraw.macros.Widget


@pytest.mark.parametrize("name", ["BEGIN", "ALSO_BEGIN", "LIST", "CHANGING", "MAX"])
def test_any_other_macro_says_why_it_is_not_bound(name):
    with pytest.raises(AttributeError, match="it is a macro"):
        getattr(tfraw, f"MACRO_{name}")


@pytest.mark.parametrize("name", ["NEVER", "GONE"])
def test_one_that_is_not_defined_is_absent(name):
    with pytest.raises(AttributeError, match="has no attribute"):
        getattr(tfraw, f"MACRO_{name}")
