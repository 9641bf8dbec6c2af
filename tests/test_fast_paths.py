"""Short cuts in the call path give the results of the long way, whatever was called before."""

import sys

import numpy as np
import pytest

import tfraw
from tfraw import ops


@pytest.mark.parametrize("text", ["", "plain", "a\0b", "é\U0001f600", "é\udcff", "x" * 100_000], ids=range(6))
def test_a_string_arrives_as_its_bytes_in_every_form(text):
    data = text.encode("utf-8", "surrogateescape")
    value, node = tfraw.AttrValue(), tfraw.NodeDef()
    for form in (text, data, bytearray(data), memoryview(data), np.str_(text), np.bytes_(data)):
        value.set_s(form)
        node.set_name(form)
        assert (value.s(), node.name()) == (data, text)


def test_a_string_that_cannot_be_encoded_changes_nothing():
    node = tfraw.NodeDef()
    node.set_name("before")
    with pytest.raises(UnicodeEncodeError):
        node.set_name("\ud800")
    assert node.name() == "before"


def test_strings_are_not_leaked():
    node, text = tfraw.NodeDef(), "\udcff" * 50
    before = sys.getallocatedblocks()
    for _ in range(5000):
        node.set_name(text)
        node.name()
    assert sys.getallocatedblocks() - before < 1000


def test_each_list_gets_its_own_overload():
    scope = tfraw.Scope.NewRootScope()
    wanted = [([1, 2], np.int32), ([1, 2**40], np.int64), ([1.0, 2.0], np.float32), ([True, False], np.bool_)]
    for values, dtype in wanted * 2:
        result = tfraw.ScopeSession(scope).run(ops.Identity(scope, values))
        assert (result.dtype, result.tolist()) == (dtype, values)


def test_a_remembered_conversion_still_checks_its_value():
    scope = tfraw.Scope.NewRootScope()
    output = ops.Placeholder(scope, tfraw.DT_FLOAT).asOutput()
    ops.Identity(scope, output)
    output.close()
    with pytest.raises(ValueError, match="closed"):
        ops.Identity(scope, output)
    assert tuple(tfraw.Tensor(tfraw.DT_FLOAT, [2, 3]).shape()) == (2, 3)
    with pytest.raises(TypeError):
        tfraw.Tensor(tfraw.DT_FLOAT, [2, "3"])


@pytest.mark.parametrize(
    ("value", "dtype"),
    [(2**31 - 1, np.int32), (-(2**31), np.int32), (2**31, np.int64), (-(2**31) - 1, np.int64), (0.5, np.float32)],
)
def test_a_number_gets_the_type_of_a_list_of_it(value, dtype):
    alone, listed = (tfraw.Tensor.from_value(source).numpy() for source in (value, [value]))
    assert (alone.dtype, listed.dtype, alone.shape, alone.item()) == (dtype, dtype, (), value)
