"""Scopes, ops, nodes and attributes."""

import array
import gc

import numpy as np
import pytest

import tfraw
from support import run_script
from tfraw import ops


@pytest.fixture
def scope():
    return tfraw.Scope.NewRootScope()


def op_names(scope):
    return [node.name() for node in scope.graph().op_nodes()]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((3,), np.int32(3)),
        ((2**40,), np.int64(2**40)),
        ((0.1,), np.float32(0.1)),
        ((True,), np.True_),
        ((np.int8(3),), np.int8(3)),
        (([[1, 2], [3, 4]],), np.array([[1, 2], [3, 4]], np.int32)),
        ((np.arange(3.0),), np.arange(3.0)),
        (("text",), np.array(b"text", object)),
        ((0.1, tfraw.DT_DOUBLE), np.float64(0.1)),
        ((2**62 + 1, tfraw.DT_UINT64), np.uint64(2**62 + 1)),
        ((2, tfraw.DT_HALF), np.float16(2)),
        ((1.5, [2, 3]), np.full((2, 3), 1.5, np.float32)),
        ((1.5, [0, 3]), np.full((0, 3), 1.5, np.float32)),
        (([1, 2, 3, 4], [2, 2]), np.array([[1, 2], [3, 4]], np.int32)),
    ],
    ids=repr,
)
def test_constants(scope, arguments, expected):
    np.testing.assert_array_equal(tfraw.ScopeSession(scope).run(ops.Const(scope, *arguments)), expected, strict=True)


@pytest.mark.parametrize("arguments", [(300, tfraw.DT_INT8), (0.5, tfraw.DT_INT32), ([1, 2], [3])], ids=repr)
def test_a_constant_is_never_bent_to_fit(scope, arguments):
    with pytest.raises(ValueError, match=r"cannot hold|as many as"):
        ops.Const(scope, *arguments)


@pytest.mark.parametrize(
    ("other", "message"),
    [(np.ones((4, 4), np.float32), "Dimensions must be equal"), (np.ones((3, 3), int), "DT_INT64")],
)
def test_a_bad_op_raises_and_leaves_no_trace(scope, other, message):
    a = ops.Const(scope.WithOpName("a"), 1.0, [2, 3])
    with pytest.raises(tfraw.StatusError, match=message):
        ops.MatMul(scope.NewSubScope("inner"), a, other)
    assert scope.ok()
    assert op_names(scope) == ["a"]
    assert tfraw.ScopeSession(scope).run(ops.Sum(scope, a, [0, 1])) == 6


def test_failed_gradients_leave_no_trace(scope):
    x = ops.Placeholder(scope, tfraw.DT_FLOAT)
    y = ops.Square(scope, ops.Zeta(scope, ops.NextAfter(scope, x, x), x))
    before = op_names(scope)
    with pytest.raises(tfraw.StatusError, match="No gradient defined"):
        tfraw.AddSymbolicGradients(scope, [y], [x], []).check()
    assert scope.ok()
    assert op_names(scope) == before


@pytest.mark.parametrize(
    "use",
    [
        lambda scope, own, foreign: ops.AddV2(scope, own, foreign),
        lambda scope, own, foreign: ops.AddN(scope, [own, foreign]),
        lambda scope, own, foreign: scope.WithControlDependencies([foreign.op()]),
        lambda scope, own, foreign: scope.ColocateWith(foreign),
        lambda scope, own, foreign: tfraw.AddSymbolicGradients(scope, [own], [foreign], []),
        lambda scope, own, foreign: scope.graph().AddControlEdge(own.node(), foreign.node()),
        lambda scope, own, foreign: tfraw.NodeBuilder("n", "Neg").Input(foreign.node()).Finalize(scope.graph()),
        lambda scope, own, foreign: tfraw.ScopeSession(scope).run(foreign),
        lambda scope, own, foreign: tfraw.ScopeSession(scope).run(own, {foreign: 1.0}),
    ],
)
def test_an_input_from_another_graph_raises(scope, use):
    own, foreign = (ops.Const(s.WithOpName("twin"), 1.0) for s in (scope, tfraw.Scope.NewRootScope()))
    with pytest.raises(ValueError, match="'twin' belongs to another graph"):
        use(scope, own, foreign)


ATTRIBUTES = [
    (2**40, "i: 1099511627776"),
    (0.5, "f: 0.5"),
    (True, "b: true"),
    (tfraw.DT_HALF, "type: DT_HALF"),
    ("text", 's: "text"'),
    ([1, 2], "list { i: [1, 2] }"),
    ([0.5, 2.0], "list { f: [0.5, 2] }"),
    (["a", "b"], 'list { s: ["a", "b"] }'),
    ([tfraw.DT_INT32], "list { type: DT_INT32 }"),
    ([], "list {}"),
    (tfraw.PartialTensorShape([-1, 2]), "shape { dim { size: -1 } dim { size: 2 } }"),
    (tfraw.TensorShape([3]), "shape { dim { size: 3 } }"),
    (tfraw.Tensor(7), "tensor { dtype: DT_INT32 tensor_shape {} int_val: 7 }"),
]


@pytest.mark.parametrize(("value", "text"), ATTRIBUTES, ids=[text for _, text in ATTRIBUTES])
def test_every_builder_takes_every_kind_of_attribute(value, text):
    graph, builder = tfraw.Graph(tfraw.OpRegistry.Global()), tfraw.GraphDefBuilder()
    built = tfraw.NodeBuilder("built", "NoOp").Attr("_a", value).Finalize(graph)
    changed = tfraw.NodeBuilder("changed", "NoOp").Finalize(graph)
    changed.AddAttr("_a", value)
    source = ops.SourceOp("NoOp", builder.opts().WithAttr("_a", value))
    expected = tfraw.AttrValue.from_text(text).to_text()
    assert [node.def_().attr()["_a"].to_text() for node in (built, changed, source)] == [expected] * 3


def test_a_container_is_judged_by_its_own_elements():
    cases = [
        (tfraw.DataTypeVector(), "list {}"),
        (tfraw.DataTypeVector([tfraw.DT_FLOAT]), "list { type: DT_FLOAT }"),
        (tfraw.Int64Vector(), "list {}"),
        (tfraw.Int64Vector([1]), "list { i: 1 }"),
        (tfraw.Int64Vector([2**40]), f"list {{ i: {2**40} }}"),
    ]
    for value, text in cases * 2:
        node = tfraw.NodeDef()
        tfraw.AddNodeAttr("a", value, node)
        assert node.attr()["a"].to_text() == tfraw.AttrValue.from_text(text).to_text()


@pytest.mark.parametrize("value", [array.array("d", [0.1]), memoryview(np.arange(3)), memoryview(np.array(0.1))])
def test_a_buffer_of_numbers_is_an_input(scope, value):
    for result in (tfraw.ScopeSession(scope).run(ops.Identity(scope, value)), tfraw.Tensor(value).numpy()):
        np.testing.assert_array_equal(result, np.asarray(value), strict=True)


def test_nodes_and_edges_can_be_walked(scope):
    x = ops.Const(scope.WithOpName("x"), [1.0, 2.0])
    first, second = ops.Split(scope.WithOpName("halves"), 0, x, 2)
    total = ops.AddV2(scope.WithOpName("total"), first, second).node()
    assert [node.name() for node in total.in_nodes()] == ["halves", "halves"]
    assert sorted((edge.src_output(), edge.dst_input()) for edge in total.in_edges()) == [(0, 0), (1, 1)]
    assert tfraw.Operation(total).input(1) == second


def test_what_a_scope_made_keeps_its_graph():
    script = """
        import gc, tfraw
        from tfraw import ops

        def make():
            scope = tfraw.Scope.NewRootScope()
            x = ops.Placeholder(scope.WithOpName("x"), tfraw.DT_FLOAT)
            return scope, x, ops.Square(scope.WithOpName("y"), x)

        def gradient():
            scope, x, y = make()
            tfraw.AddSymbolicGradients(scope, [y], [x], found := []).check()
            return found[0]

        def ordered():
            graph = make()[0].graph()
            tfraw.FixupSourceAndSinkEdges(graph)
            tfraw.GetReversePostOrder(graph, order := [])
            return order[2]

        kept = [make()[2].node(), make()[2].y().op().input(0).node(), gradient().node(), ordered()]
        kept.append(tfraw.NodeBuilder("z", "NoOp").Finalize(tfraw.Graph(tfraw.OpRegistry.Global())))
        kept.append(ops.SourceOp("NoOp", tfraw.GraphDefBuilder().opts().WithName("w")))
        gc.collect()
        print(*(node.type_string() for node in kept))
    """
    assert run_script(script).split() == ["Square", "Placeholder", "Mul", "Square", "NoOp", "NoOp"]


def test_building_leaks_nothing():
    def build():
        scope = tfraw.Scope.NewRootScope()
        x = ops.Placeholder(scope, tfraw.DT_FLOAT)
        y = ops.AddN(scope.WithControlDependencies(x), [x, ops.Neg(scope, x)])
        scope.graph().AddControlEdge(x.node(), y.node())
        tfraw.AddSymbolicGradients(scope, [y], [x], gradients := []).check()
        assert tfraw.ScopeSession(scope).run(gradients, {x: 1.0}) == [0]

    counts = []
    for _ in range(3):
        build()
        gc.collect()
        counts.append(tfraw.Pointer.totalCount())
    assert counts[1] == counts[2]


MISTAKES = {
    "tfraw.Output().name()": "ValueError",
    "tfraw.Output().type()": "ValueError",
    "tfraw.Operation().num_inputs()": "ValueError",
    "tfraw.Operation().output(0)": "ValueError",
    "ops.Neg(scope, tfraw.Output())": "ValueError",
    "ops.AddN(scope, [tfraw.Output()])": "ValueError",
    "ops.AddN(scope, [])": "StatusError",
    "scope.ColocateWith(tfraw.Operation())": "ValueError",
    "scope.WithControlDependencies(tfraw.Output())": "ValueError",
    "tfraw.AddSymbolicGradients(scope, [tfraw.Output()], [x], [])": "ValueError",
    "x.op().input(0)": "IndexError",
    "x.op().output(-1)": "IndexError",
    "x.op().input_type(0)": "IndexError",
    "x.node().output_type(1)": "IndexError",
    "tfraw.Output(x.node(), 1).type()": "IndexError",
    "ops.Neg(scope, tfraw.Output(x.node(), 1))": "IndexError",
    "ops.Split(scope, 0, [1, 2], 2)[2]": "IndexError",
    "graph.FindNodeId(10**6)": "IndexError",
    "graph.FindEdgeId(-1)": "IndexError",
    "graph.AddEdge(x.node(), 3, x.node(), 0)": "IndexError",
    "graph.nodes().end().multiply()": "IndexError",
    "x.node().set_assigned_device_name_index(9)": "IndexError",
    "graph.RemoveNode(graph.source_node())": "ValueError",
    "graph.Copy(graph)": "ValueError",
    "removed_node.name()": "ValueError",
    "removed_edge.dst()": "ValueError",
    "removed.node().name()": "ValueError",
    "removed.name()": "ValueError",
    "ops.Neg(scope, removed)": "ValueError",
    "ops.NoOp(after_removed)": "ValueError",
    "orphan.operation().input(0)": "StatusError",
    "tfraw.ScopeSession(scope).run(removed)": "ValueError",
}


def test_mistakes_raise():
    script = f"""
        import tfraw
        from tfraw import ops

        scope = tfraw.Scope.NewRootScope()
        graph, x, removed = scope.graph(), ops.Const(scope, 1.0), ops.Const(scope, 2.0)
        orphan, after_removed = ops.Neg(scope, removed), scope.WithControlDependencies(removed)
        removed_node, (removed_edge,) = removed.node(), orphan.node().in_edges()
        graph.RemoveNode(removed.node())
        ops.Neg(scope, ops.Neg(scope, x))  # These could take the memory of what was removed.
        for mistake in {list(MISTAKES)}:
            try:
                print("returned", eval(mistake))
            except Exception as error:
                print(type(error).__name__)
    """
    assert dict(zip(MISTAKES, run_script(script).splitlines(), strict=True)) == MISTAKES


def test_attributes_can_be_read_in_shape_inference_and_set_in_functions(scope):
    node = ops.MatMul(scope, [[1.0]], [[2.0]], ops.MatMul.TransposeB(True)).node()
    refiner = tfraw.ShapeRefiner(scope.graph().versions(), tfraw.OpRegistry.Global())
    for added in scope.graph().op_nodes():
        refiner.AddNode(added).check()
    refiner.GetContext(node).GetAttr("transpose_b", flag := tfraw.BoolPointer(1)).check()
    assert flag.get() is True
    assert tfraw.FunctionDefHelper.AttrValueWrapper(tfraw.DT_HALF).proto().type() == tfraw.DT_HALF
