import copy

import pytest

from tfraw import failures


@pytest.mark.parametrize(
    ("name", "reason"),
    [("defined_nowhere", "no library exports"), ("formatted", "varargs"), ("never_instantiated", "template")],
)
def test_what_is_not_bound_says_why(name, reason):
    with pytest.raises(AttributeError, match=reason):
        getattr(failures, name)()


def test_a_bad_declaration_spares_its_neighbours():
    assert failures.defined_in_library(1) == 2
    assert failures.Lies().fine() == 1
    with pytest.raises(TypeError, match="copy"):
        copy.copy(failures.Lies())


def test_cpp_exceptions_become_pythons():
    with pytest.raises(IndexError, match="too far"):
        failures.throws(True)
    with pytest.raises(RuntimeError, match="broken"):
        failures.throws(False)


def test_a_rule_guards_a_precondition():
    assert failures.guarded(5) == 2
    with pytest.raises(ValueError, match="x must not be 0"):
        failures.guarded(0)
