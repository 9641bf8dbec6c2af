import pytest
from tfraw.operators import Counter, Row, Text

from tfraw import operators


def test_an_operator_in_place_leaves_the_same_object_whatever_it_returns():
    first = counter = Counter(1)
    counter += 9
    counter -= 3
    counter *= 3
    counter %= 8
    counter <<= 1
    assert counter is first
    assert counter.n() == 10


def test_reflected_operators():
    two = Counter(2)
    assert ((10 - two).n(), (1 + two).n(), (two + 1).n(), 1 << two, str(two)) == (8, 3, 3, 4, "#2")
    assert (1.5 < two, 2.5 < two) == (True, False)  # noqa: SIM300
    with pytest.raises(TypeError):
        "a" - two


def test_friends():
    assert (operators.doubled(Counter(2)), operators.peek(counter=Counter(3))) == (4, 3)


def test_operators_of_a_template_instance():
    assert 3 * operators.boxed(2) == operators.boxed(6) != operators.boxed(5)


def test_assigning_to_a_subscript():
    row = Row()
    row[1] = 5
    assert list(row.cells()) == [0, 5]
    with pytest.raises(IndexError):
        row[2] = 1


def test_an_rvalue_reference_gives_a_value():
    moved = Text().moved()
    assert (moved.number(), moved.only_once(), moved.take()) == (3, 3, "more than fits in a small string")
