"""Variables in a session have their own memory and type, and a session knows when its graph is stale."""

import numpy as np
import pytest

import tfraw
from tfraw import ops


@pytest.fixture
def scope():
    return tfraw.Scope.NewRootScope()


def variable(scope, value):
    value = tfraw.Tensor.from_value(value)
    handle = ops.VarHandleOp(scope, value.dtype(), tfraw.PartialTensorShape(list(value.shape())))
    return handle, ops.AssignVariableOp(scope, handle, value), ops.ReadVariableOp(scope, handle, value.dtype())


def test_variables_without_names_are_apart(scope):
    (_, set_a, a), (_, set_b, b) = variable(scope, 1.0), variable(scope, 2.0)
    with tfraw.ScopeSession(scope) as session:
        session.run(targets=[set_a, set_b])
        assert session.run([a, b]) == [1, 2]


def test_an_update_has_the_type_of_its_variable(scope):
    handle, start, value = variable(scope, np.ones(2))
    with pytest.raises(TypeError, match="'delta': got float for a variable of double"):
        ops.ResourceApplyGradientDescent(scope, handle, 0.1, np.ones(2, np.float32))
    with tfraw.ScopeSession(scope) as session:
        session.run(targets=start)
        session.run(targets=ops.ResourceApplyGradientDescent(scope, handle, 0.1, [1, 2]))
        session.run(targets=ops.AssignAddVariableOp(scope, handle, [0.1, 0.1]))
        assert session.run(value).tolist() == (np.ones(2) - 0.1 * np.array([1, 2]) + 0.1).tolist()


def test_bools_are_no_numbers(scope):
    with pytest.raises(tfraw.StatusError, match="bool"):
        ops.Sum(scope, [True, True], 0)


@pytest.mark.parametrize("by_c_arrays", [False, True])
def test_a_raw_session_shares_no_memory_with_its_caller(scope, by_c_arrays):
    fed = ops.Placeholder(scope.WithOpName("fed"), tfraw.DT_FLOAT)
    handle = ops.VarHandleOp(scope, tfraw.DT_FLOAT, tfraw.PartialTensorShape([2]))
    ops.AssignVariableOp(scope.WithOpName("assign"), handle, fed)
    ops.ReadVariableOp(scope.WithOpName("read"), handle, tfraw.DT_FLOAT)
    scope.ToGraphDef(graph := tfraw.GraphDef()).check()
    session = tfraw.NewSession(tfraw.SessionOptions())
    session.Create(graph).check()
    tensor = tfraw.Tensor.from_value([1.0, 2.0])
    if by_c_arrays:
        tfraw.RunSession(session, ["fed"], 1, [tensor], 1, None, 0, ["assign"], 1)
    else:
        session.Run([("fed", tensor)], [], ["assign"], []).check()
    for _ in range(2):
        tensor[:] = 9
        session.Run([], ["read"], [], fetched := []).check()
        tensor = fetched[0]
        assert tensor.numpy().tolist() == [1, 2]


@pytest.mark.parametrize(
    "edit",
    [
        lambda scope, node: scope.graph().UpdateEdge(ops.Const(scope, [3, 4]).node(), 0, node, 0).check(),
        lambda scope, node: node.ClearAttr("reverse"),
        lambda scope, node: scope.graph().RemoveEdge(next(iter(node.in_edges()))),
    ],
)
def test_a_session_refuses_to_run_an_op_that_was_changed(scope, edit):
    sums = ops.Cumsum(scope.WithOpName("sums"), [1, 2], 0)
    with tfraw.ScopeSession(scope) as session:
        assert session.run(sums).tolist() == [1, 3]
        later = ops.Cumsum(scope, sums, 0)
        scope.graph().UpdateEdge(ops.Const(scope, [5, 6]).node(), 0, later.node(), 0).check()
        assert session.run(later).tolist() == [5, 11]
        edit(scope, sums.node())
        with pytest.raises(ValueError, match="'sums' was changed"):
            session.run(sums)


def test_a_builder_whose_result_is_dropped_raises(scope):
    attrs = ops.MatMul.TransposeA(True)
    with pytest.raises(ValueError, match="changes nothing"):
        attrs.TransposeB(True)
    with pytest.raises(ValueError, match="WithOpName"):
        scope.WithOpName("x")
    assert attrs.TransposeB(True).transpose_b_()


def test_what_is_equal_hashes_alike(scope):
    negated = ops.Neg(scope, 1.0)
    assert negated == negated.y() and negated.y() == negated
    assert {negated.operation(): 1}[tfraw.Operation(negated.node())] == 1
    assert tfraw.TensorShape([2, 3]) in {tfraw.TensorShape([2, 3])}
    assert tfraw.TensorSlice(2) in {tfraw.TensorSlice(2)}


def test_a_session_refuses_a_graph_whose_update_would_abort(scope):
    handle, _, _ = variable(scope, np.ones(2))
    ops.ResourceApplyGradientDescent(scope.WithOpName("step"), handle, 0.1, np.ones(2))
    scope.ToGraphDef(graph := tfraw.GraphDef()).check()
    next(node for node in graph.mutable_node() if node.name() == "step").mutable_attr()["T"].set_type(tfraw.DT_FLOAT)
    with pytest.raises(tfraw.StatusError, match="'step' was given float for a variable of double"):
        tfraw.NewSession(tfraw.SessionOptions()).Create(graph)
