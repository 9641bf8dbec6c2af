from datetime import datetime, timedelta, timezone

import pytest

from tfraw import lookup


def test_a_type_that_a_function_hides():
    assert lookup.stat(lookup.stat_t()) == 3


def test_a_default_that_a_later_declaration_adds():
    assert (lookup.scaled(2), lookup.scaled(2, 3)) == (20, 6)


def test_operators_of_an_enum():
    assert lookup.Flags.kRead | lookup.Flags.kWrite is lookup.Flags.kBoth
    assert ~lookup.Flags.kRead is lookup.Flags.kWrite


def test_an_enum_default_that_is_a_variable():
    assert lookup.number_of() == 2


def test_an_inline_namespace_has_both_names():
    assert lookup.version() == lookup.v2.version() == 2


@pytest.mark.parametrize("value", [None, 0, 7, "text"])
def test_monostate_is_none(value):
    assert lookup.echoed(value) == value


def test_a_reference_to_a_function():
    assert lookup.applied(lambda value: value + 1, 4) == 5


def test_a_keyword_beside_its_escaped_form():
    assert lookup.Range().from_() == 2
    assert getattr(lookup.Range(), "from__")() == 1  # noqa: B009


def test_a_free_operator_does_not_hide_an_inherited_one():
    assert (lookup.Leaf() + 1, lookup.Leaf() + "a") == (6, "a!")


def test_the_nearest_base_wins_over_the_width_of_a_number():
    assert (lookup.taken_as(lookup.Leaf(), 1), lookup.taken_as(lookup.Base(), 1)) == ("Middle", "Base")


def test_time_points():
    noon = datetime(2020, 2, 29, 12, tzinfo=timezone(timedelta(hours=2)))
    assert lookup.an_hour_after(noon) == noon + timedelta(hours=1)
    assert lookup.two_seconds_in() == timedelta(seconds=2)
