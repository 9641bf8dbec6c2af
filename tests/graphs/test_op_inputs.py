"""Python values take the types that an op needs, and what is fed stays the caller's."""

import re

import numpy as np
import pytest

import tfraw
from tfraw import Tensor, ops
from tfraw.mixins.op_inputs import op_behind


@pytest.fixture
def scope():
    return tfraw.Scope.NewRootScope()


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda s: ops.Mul(s, ops.Const(s, np.float64(3)), 0.1), np.float64(3) * 0.1),
        (lambda s: ops.Subtract(s, y=np.float64([3]), x=[0.1]), 0.1 - np.float64([3])),
        (lambda s: ops.AddV2(s, 2**40, Tensor.from_value(1, np.int64)), np.int64(2**40 + 1)),
        (lambda s: ops.AddV2(s, ops.Identity(s, np.float16(1)), 2), np.float16(3)),
        (lambda s: ops.Reshape(s, [7], []), np.int32(7)),
        (lambda s: ops.Sum(s, [1.0, 2.0], []), np.float32([1, 2])),
        (lambda s: ops.Sqrt(s, 4), np.float32(2)),
        (lambda s: ops.Where3(s, [True, False], [0.1, 0.2], np.float64([5, 6])), np.float64([0.1, 6])),
        (lambda s: ops.Concat(s, [[], [0.1], np.float64([2])], 0), np.float64([0.1, 2])),
        (lambda s: ops.Stack(s, [Tensor.from_value(1, np.int8), 2]), np.int8([1, 2])),
        (lambda s: ops.AddN(s, [Tensor.from_value([1.0])]), np.float32([1])),
        (lambda s: ops.AddN(s, tfraw.TensorVector([Tensor.from_value(1), Tensor.from_value(2)])), np.int32(3)),
        (lambda s: ops.Const(s, [[0.1], [2]], tfraw.DT_DOUBLE), np.float64([[0.1], [2]])),
        (lambda s: ops.Const(s, [], tfraw.DT_INT64), np.int64([])),
        (lambda s: ops.Const(s, 2**63, tfraw.DT_UINT64), np.uint64(2**63)),
    ],
)
def test_python_values_take_the_type_that_the_op_needs(scope, build, expected):
    found = tfraw.ScopeSession(scope).run(build(scope))
    assert (found.dtype, found.tolist()) == (expected.dtype, expected.tolist())


def test_a_value_that_does_not_fit_names_its_argument(scope):
    with pytest.raises(TypeError, match=r"ops.Multiply\(\), argument 'y'.*int32"):
        ops.Mul(scope, np.int32(1), 0.5)
    with pytest.raises(OverflowError, match="uint8"):
        ops.AddV2(scope, np.uint8(1), 300)
    with pytest.raises(tfraw.StatusError, match="DT_FLOAT"):
        ops.Mul(scope, np.float64(1), np.float32(1))


def signature(op):
    defaults = {attr.name(): attr.default_value().type() for attr in op.attr()}
    return [(arg.type(), arg.type_attr(), defaults.get(arg.type_attr())) for arg in op.input_arg()]


def test_each_class_is_matched_with_the_op_that_it_makes():
    checked = 0
    for name in dir(ops):
        cls = getattr(ops, name)
        if not hasattr(cls, "operation") or name.startswith("_"):
            continue
        plan = min(
            (plan for plan in cls.__init__._entry.plans if plan.parameters),
            key=lambda p: p.parameters[0].name != "scope",
        )
        kinds = [getattr(each.passing, "cls", None) for each in plan.parameters[1:]]
        if not (count := kinds.count("Input") + kinds.count("InputList")):
            continue
        op = op_behind(name, count)
        lists = [bool(arg.number_attr() or arg.type_list_attr()) for arg in op.input_arg()]
        assert lists == [kind == "InputList" for kind in kinds[:count]], name
        if count == len(kinds):
            wrong = tfraw.Input("wrong", 0, tfraw.DT_QINT16)
            try:
                made = cls(tfraw.Scope.DisabledShapeInferenceScope(), *([wrong] if each else wrong for each in lists))
                found = made.operation().node().type_string()
            except tfraw.StatusError as error:
                found = re.search(r"Op<name=(\w+)", str(error))[1]
            assert signature(tfraw.OpRegistry.Global().LookUp(found).op_def()) == signature(op), name
            checked += 1
    assert checked > 400


@pytest.mark.parametrize("size", [2, 100_000])
def test_refilling_a_tensor_changes_nothing_that_was_stored(scope, size):
    batch, x = Tensor.from_value(np.ones(size, np.float32)), ops.Placeholder(scope, tfraw.DT_FLOAT)
    variable, constant = ops.VarHandleOp(scope, tfraw.DT_FLOAT, [size]), ops.Const(scope, batch)
    stores = [
        ops.AssignVariableOp(scope, variable, ops.Reshape(scope, x, [-1])),
        ops.Stage(scope, [x], ops.Stage.SharedName("area")),
    ]
    staged = ops.Unstage(scope, [tfraw.DT_FLOAT], ops.Unstage.SharedName("area"))[0]
    session = tfraw.ScopeSession(scope)
    echoes = [*session.run([x, ops.Identity(scope, x)], {x: batch}), session.run(x, {x: batch}, stores)]
    batch.numpy()[:] = 0
    stored = session.run([ops.ReadVariableOp(scope, variable, tfraw.DT_FLOAT), staged, constant])
    assert [array.sum() for array in (*echoes, *stored)] == [size] * 6
