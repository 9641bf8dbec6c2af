import copy

from tfraw.names import Odd

import tfraw
from tfraw import names


def test_names_beyond_ascii():
    assert (names.größe(höhe=1), names.länge(), names.µ(), names.cost_()) == (2, 8, 6, 7)
    assert names.Maß().größe(5).größe() == 5


def test_enumerators_that_python_reserves():
    assert (Odd._hidden_, Odd.__both__, Odd.mro_, Odd.None__, Odd.None_) == (1, 2, 3, 4, 5)
    assert (Odd["name"], Odd["value"], Odd._value__, Odd.grün) == (6, 7, 8, 9)
    assert names.same(1) is names._hidden_ is Odd._hidden_


def test_members_that_would_clash():
    clash = names.Clash()
    assert (clash.get(), clash._get(), clash._length_(), clash.__class___(), clash.from_()) == (1, 2, 3, 4, 5)
    assert (copy.copy(names.a_b.C()).s(), copy.copy(names.a.b_C()).n()) == ("first", 2)


def test_a_name_that_tfraw_has_itself():
    assert tfraw.include_() == 12


def test_parameters_that_would_clash():
    assert names.locals(1, 2, 3, "four", 5, 6, lambda_=7) == 28


def test_unnamed_types():
    outer = names.Outer()
    outer.position().x(2)
    assert (outer.position().x(), outer.position().deep().z(), outer.slots(1).id()) == (2, 3, 4)
    assert (outer.state(), outer.state(names.Outer.kIdle).state()) == (names.Outer.kBusy, 0)
    assert outer.as_float(1).as_int() == 0x3F800000
    assert (names.area(names.Size().width(3), names.kLarge), names.kFree) == (6, 11)
