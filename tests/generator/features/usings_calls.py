import pytest

from tfraw import usings


def test_names_from_another_namespace():
    inner = usings.inner
    assert (usings.Thing, usings.Color, usings.kBlue, usings.kLimit) == (inner.Thing, inner.Color, inner.kBlue, 9)
    assert (usings.only(), usings.pick(0), usings.pick("a")) == (2, 1, 3)
    assert usings.shorter.Thing is usings.all.Thing is inner.Thing
    assert (usings.all.only(), usings.all.kRed) == (2, 1)


@pytest.mark.parametrize("name", ["Quiet", "Open", "Hidden", "Mixed"])
def test_inherited_constructors(name):
    made = getattr(usings, name)(5)
    assert (made.get(), made.n()) == (5, 5)


def test_members_of_a_base():
    opened = usings.Open(1)
    assert (opened.add(2), opened.add(2, 3), opened.guarded(), opened.secret()) == (3, 6, -1, 7)
    assert usings.Hidden.Part is usings.Base.Part
    assert not hasattr(usings.Hidden, "add")


def test_using_lifts_only_what_its_own_base_shows():
    assert usings.Choosing(0).add(1) == usings.Choosing(0).add(1.5) == -1


def test_a_base_that_is_a_template_parameter():
    mixed = usings.Mixed(1)
    assert isinstance(mixed, usings.Base)
    assert (mixed.add(), mixed.add(2), usings.Recurring().twice()) == (101, 3, 8)
    assert (usings.Both().id(), usings.Both().other()) == (5, 8)


def test_explicit_instantiations_and_specializations():
    fixed = usings.Int162Fixed()
    assert (fixed.kSize, list(fixed.data()), fixed.copy()) == (2, [1, 0], [1, 0])
    assert (usings.BoolTraits.id(), usings.of_pointer().id(1)) == (1, 3)
    assert (usings.half(x=5), usings.half(5.0), usings.half(True)) == (2, 2.5, False)
    assert (usings.width_char(), usings.width_long()) == (1, 8)


def test_what_cannot_be_bound_says_why():
    with pytest.raises(AttributeError, match="stands for int"):
        _ = usings.Count
    with pytest.raises(AttributeError, match="variable template"):
        _ = usings.kZero
    with pytest.raises(AttributeError, match="unnamed namespace"):
        _ = usings.unnamed


def test_bases_in_an_order_that_python_cannot_have():
    tangled = usings.Tangled().id(1)
    assert (tangled.later(), tangled.other(), usings.ask(tangled)) == (6, 8, 7)


def test_an_instance_that_a_library_has():
    assert usings.Float64Declared().size() == 8
