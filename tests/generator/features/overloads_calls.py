import numpy as np
import pytest
from tfraw.overloads import Meters

from tfraw import overloads

CHOICES = [
    (True, "bool"),
    (3, "int32"),
    (2**40, "int64"),
    (np.int64(3), "int64"),
    (1.5, "float32"),
    (np.float64(1.5), "float64"),
    (overloads.FAST, "enum"),
    ("x", "string"),
    ([1], "ints"),
    (["x"], "strings"),
]


def test_the_exact_kind_wins_whatever_came_before():
    for value, chosen in CHOICES + CHOICES[::-1]:
        assert overloads.pick(value) == chosen


def test_an_array_is_judged_by_its_own_type_and_shape():
    choices = [(np.float32([1]), "floats"), (np.array(1.5), "float32"), (np.array(1), "int32")]
    for value, chosen in choices * 2:
        assert overloads.width(value) == chosen


def test_a_tuple_is_judged_by_its_own_items():
    for value, chosen in [((1.0, 2.0, 3.0), "doubles"), (("m", 2.0), "span")] * 2:
        assert overloads.place(1, value) == chosen


def test_no_match_lists_the_signatures():
    with pytest.raises(TypeError, match=r"(?s)takes \(dict\).*pick\(bool.*pick\(double"):
        overloads.pick({})


def test_constness_picks_the_twin():
    length = Meters(1)
    assert [length.access(), length.frozen().access(), length.access()] == ["mutable", "const", "mutable"]


def test_implicit_conversions_and_defaults_that_only_cpp_knows():
    assert overloads.walk(1.5) == 11.5
    assert overloads.walk(Meters(1), second=2) == 3


def test_operators():
    assert Meters(1) + Meters(2) == Meters(3)
    assert Meters(1) < Meters(2)
    assert Meters(1) != "one"


def test_templates_that_rules_instantiate():
    assert (overloads.doubled(2), overloads.doubled("ab")) == (4, "abab")
