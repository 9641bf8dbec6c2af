import pytest
from tfraw.implicit import Any, Constant, Longer, Named, Pointing, Wide

from tfraw import implicit


def test_assignment():
    named = Named()
    assert named.put(Named("a" * 40, 2)) is named
    assert (named.name(), named.rank()) == ("a" * 40, 2)
    assert Longer().put(Longer().more(3)).more() == 3
    assert Longer().put(implicit.Assigned().base(2)).base() == 2
    with pytest.raises(TypeError):
        Constant().put(Constant())


def test_an_assigned_pointer_keeps_its_target():
    copy = Pointing().put(Pointing().named(Named("b" * 40)))
    assert copy.named().name() == "b" * 40


def test_put_still_copies_a_whole_array_of_plain_data():
    source, target, named = Pointing(2), Pointing(2), Named("c")
    source[1].named(named)
    assert target.put(source)[1].named().name() == "c"


def test_an_aggregate_takes_its_fields():
    assert (Named("a").rank(), Named(rank=3).name(), Named("a", rank=4).rank()) == (1, "", 4)
    assert implicit.ranks([("a", 2), {"rank": 5}]) == 7
    assert implicit.Fixed(3, named=("a",)).id() == 3
    for wrong in (lambda: Named("a", 1, 2), lambda: Named(size=1), lambda: Named("a", name="b")):
        with pytest.raises(TypeError, match="name, rank"):
            wrong()


def test_a_constructor_that_is_a_template():
    assert bytes(Any(value).kind() for value in (True, 5, 2**40, 0.5, "x")) == b"biifs"
    assert implicit.kind_of("x") == ord("s")
    assert (implicit.Counted().count(), implicit.Counted(7).count()) == (0, 1)


def test_an_integer_makes_no_array_where_cpp_would_construct():
    with pytest.raises(TypeError):
        Wide(5)
    assert len(Wide.array(5)) == 5


def test_a_class_that_views_a_string_keeps_it():
    text = "more than fits in a small string, \0 and a NUL"
    assert implicit.copied(text) == implicit.copied(implicit.Slice(text)) == text


def test_a_tuple_stands_for_braces():
    assert implicit.copied(("abc", 2)) == "ab"


def test_iterators_that_have_no_class():
    assert bytes(list(implicit.Slice("abc"))) == b"abc"
    assert [each.name() for each in implicit.Roster([("a",), ("b",)])] == ["a", "b"]
