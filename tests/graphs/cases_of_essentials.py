"""What ordinary TensorFlow code cannot do without is in the default build, and works."""

import numpy as np
import pytest

import tfraw
from tfraw import ops


def graph_of(scope):
    graph = tfraw.Graph(tfraw.OpRegistry.Global())
    scope.ToGraph(graph).check()
    return graph


def sum_of_constants():
    scope = tfraw.Scope.NewRootScope()
    total = ops.Add(scope.WithOpName("sum"), np.ones((2, 3), np.float32), np.float32(2))
    ops.Mul(scope.WithOpName("out"), total, ops.RandomUniform(scope, [2, 3], tfraw.DT_FLOAT))
    return scope


def test_the_profiler_records_a_sessions_ops():
    profiler = tfraw.ProfilerSession.Create(tfraw.ProfilerSession.DefaultOptions())
    scope = tfraw.Scope.NewRootScope()
    x = ops.Placeholder(scope, tfraw.DT_FLOAT)
    square = ops.MatMul(scope.WithOpName("traced"), x, x)
    with tfraw.ScopeSession(scope) as session:
        session.run(square, {x: np.ones((200, 200), np.float32)})
    profiler.CollectData(space := tfraw.profiler.XSpace()).check()
    assert "traced" in space.DebugString()


def test_a_variable_holds_its_tensor():
    variable = tfraw.Var(tfraw.DT_FLOAT)
    variable.tensor().put(tfraw.Tensor(values := np.float32([1, 2])))
    assert np.array_equal(np.asarray(variable.tensor()), values) and variable.DebugString() == "float/[2]"


def test_a_graph_becomes_a_function_and_its_body():
    scope = tfraw.Scope.NewRootScope()
    ops.Neg(scope.WithOpName("negated"), np.float32(1))
    tfraw.GraphToFunctionDef(graph_of(scope), "F", function := tfraw.FunctionDef()).check()
    library = tfraw.FunctionLibraryDefinition(tfraw.OpRegistry.Global(), tfraw.FunctionDefLibrary())
    body = tfraw.FunctionBody.null()
    tfraw.FunctionDefToBodyHelper(function, tfraw.AttrSlice(), library, body).check()
    assert function.signature().name() == "F" and "negated" in {node.name() for node in body.graph().nodes()}


def test_constants_are_folded():
    graph, folded = graph_of(sum_of_constants()), tfraw.BoolPointer(1)
    tfraw.FixupSourceAndSinkEdges(graph)
    tfraw.ConstantFold(tfraw.ConstantFoldingOptions(), None, tfraw.Env.Default(), None, graph, folded).check()
    graph.ToGraphDef(definition := tfraw.GraphDef())
    constants = [node.attr()["value"].tensor() for node in definition.node() if node.op() == "Const"]
    assert (result := tfraw.Tensor()).FromProto(constants[-1])
    assert folded.get() and np.array_equal(np.asarray(result), np.ones((2, 3)) + 2)


def test_graph_properties_infer_shapes():
    item = tfraw.grappler.GrapplerItem()
    sum_of_constants().ToGraphDef(item.graph()).check()
    properties = tfraw.grappler.GraphProperties(item)
    properties.InferStatically(False).check()
    assert [dim.size() for dim in properties.GetOutputProperties("sum")[0].shape().dim()] == [2, 3]


def test_errors_are_told_apart():
    status = tfraw.errors.NotFound("it")
    assert tfraw.errors.IsNotFound(status) and not tfraw.errors.IsAborted(status)


def test_an_eager_executor_and_a_counter():
    assert tfraw.TFE_ExecutorIsAsync(tfraw.TFE_NewExecutor(True, False, 0))
    counter = tfraw.TFE_MonitoringNewCounter0("/tfraw/test", tfraw.TF_NewStatus(), "")
    tfraw.TFE_MonitoringCounterCellIncrementBy(cell := tfraw.TFE_MonitoringGetCellCounter0(counter), 3)
    assert tfraw.TFE_MonitoringCounterCellValue(cell) == 3


@pytest.mark.parametrize(
    "path", ["WhileContext.frame_name", "port.InitMain", "TypedAllocator.Allocate", "LookupResource", "DeleteResource"]
)
def test_it_is_bound(path):
    outer, _, name = path.rpartition(".")
    assert callable(getattr(getattr(tfraw, outer) if outer else tfraw, name))


def test_mistakes_with_functions_raise():
    graph, function = graph_of(sum_of_constants()), tfraw.FunctionDef.from_text("signature { output_arg {} }")
    with pytest.raises(ValueError, match="outputs already"):
        tfraw.GraphToFunctionDef(graph, "F", function)
    with pytest.raises(ValueError, match="null"):
        tfraw.GraphToFunctionDef(graph, "F", False, False, False, [None], [], [], [], [], [], "", tfraw.FunctionDef())
    with pytest.raises(ValueError, match="lacks the node"):
        tfraw.FunctionBody(tfraw.FunctionRecord(function, {}, True), [tfraw.DT_FLOAT], [], graph)
    with pytest.raises(ValueError, match="no tensor"):
        tfraw.grappler.ConstantFolding.CreateNodeDef("c", tfraw.TensorValue(), tfraw.NodeDef())


def test_a_default_attr_builder_has_no_inputs():
    assert tfraw.AttrBuilder().BuildNodeDef().input_size() == 0


def test_javacpps_first_line_and_abseils_predicates_work():
    tfraw.InitMain("name", None, None)
    status = tfraw.Status(tfraw.StatusCode.kInvalidArgument, "why")
    assert (tfraw.IsInvalidArgument(status), tfraw.IsNotFound(status)) == (True, False)
