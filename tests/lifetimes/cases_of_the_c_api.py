"""Where the C API sets a TF_Status, takes null, or gives a struct by value."""

import pytest

import tfraw as c
from tfraw import TF_Input, TF_Output

INVALID, NOT_FOUND, EXISTS, OUT_OF_RANGE = 3, 5, 6, 11


def code(function, *arguments):
    status = c.TF_NewStatus()
    function(*arguments, status)
    return c.TF_GetCode(status)


def checked(function, *arguments):
    status = c.TF_NewStatus()
    result = function(*arguments, status)
    assert c.TF_GetCode(status) == 0, c.TF_Message(status)
    return result


def placeholder(graph, name):
    description = c.TF_NewOperation(graph, "Placeholder", name)
    c.TF_SetAttrType(description, "dtype", c.TF_FLOAT)
    c.TF_SetAttrShape(description, "shape", None, -1)
    c.TF_SetAttrIntList(description, "_none", None, 0)
    return checked(c.TF_FinishOperation, description)


def negating(graph, source, op="Neg"):
    description = c.TF_NewOperation(graph, op, "y")
    c.TF_AddInput(description, source)
    return description


def pair():
    return c.TF_AllocateTensor(c.TF_FLOAT, [2], 1, 8)


def function_of(graph, inputs, outputs, status):
    return c.TF_GraphToFunction(graph, "f", 0, -1, None, 1, inputs, 1, outputs, None, None, None, status)


@pytest.fixture
def graph():
    return c.TF_NewGraph()


@pytest.fixture
def x(graph):
    return placeholder(graph, "x")


@pytest.fixture
def y(graph, x):
    return checked(c.TF_FinishOperation, negating(graph, TF_Output(x, 0)))


@pytest.fixture
def context():
    return checked(c.TFE_NewContext, c.TFE_NewContextOptions())


def test_a_bad_output_sets_the_status(graph, x, y):
    stranger = TF_Output(placeholder(c.TF_NewGraph(), "stranger"), 0)
    for bad in (TF_Output(x, 1), TF_Output(x, -2), TF_Output()):
        assert code(c.TF_FinishOperation, negating(graph, bad)) == INVALID
    for bad in (TF_Output(x, 1), TF_Output(x, -2), TF_Output(), stranger):
        assert code(function_of, graph, bad, TF_Output(y, 0)) in (INVALID, OUT_OF_RANGE)
        assert code(function_of, graph, TF_Output(x, 0), bad) in (INVALID, OUT_OF_RANGE)
    for bad in (TF_Output(x, 1), TF_Output(x, -2), stranger):
        assert code(c.TF_GraphSetTensorShape, graph, bad, None, 0) == INVALID
    assert code(c.TF_GraphGetTensorNumDims, graph, stranger) == INVALID
    assert code(c.TF_GraphGetTensorShape, graph, stranger, None, 0) == INVALID
    assert code(c.TF_UpdateEdge, graph, TF_Output(x, 1), TF_Input(y, 0)) == OUT_OF_RANGE
    assert code(c.TF_UpdateEdge, graph, TF_Output(x, 0), TF_Input(y, 1)) == OUT_OF_RANGE


def test_a_bad_input_mapping_sets_the_status(graph, x, y):
    definition, options = c.TF_NewBuffer(), c.TF_NewImportGraphDefOptions()
    checked(c.TF_GraphToGraphDef, graph, definition)
    c.TF_ImportGraphDefOptionsSetPrefix(options, "again")
    c.TF_ImportGraphDefOptionsAddInputMapping(options, "x", 0, TF_Output(x, 4))
    assert code(c.TF_GraphImportGraphDefWithReturnOutputs, graph, definition, options, None, 0) == INVALID


def test_a_bad_fetch_sets_the_status(graph, x, y):
    session, other = checked(c.TF_NewSession, graph, c.TF_NewSessionOptions()), c.TF_NewGraph()

    def run(fetch, feed=None):
        feed = feed or TF_Output(x, 0)
        return code(c.TF_SessionRun, session, None, feed, [pair()], 1, fetch, [None], 1, None, 0, None)

    assert run(TF_Output(y, 0)) == 0
    for bad in (TF_Output(y, 1), TF_Output(y, -1), TF_Output(y, -2), TF_Output(placeholder(other, "absent"), 0)):
        assert run(bad) in (INVALID, NOT_FOUND, OUT_OF_RANGE)
        assert run(TF_Output(y, 0), bad) in (INVALID, NOT_FOUND, OUT_OF_RANGE)
    with pytest.raises(ValueError, match="another graph"):  # TensorFlow would silently take its namesake.
        run(TF_Output(placeholder(other, "y"), 0))


def test_what_would_crash_still_raises(graph, x):
    with pytest.raises(IndexError):
        negating(graph, TF_Output(x, 1), "NoSuchOp")
    with pytest.raises(ValueError, match="None only if"):
        c.TF_SetAttrIntList(c.TF_NewOperation(graph, "NoOp", "n"), "list", None, 1)
    with pytest.raises(ValueError, match="too small"):
        c.TF_SetShape(pair(), [3], 1)
    builder = c.TF_NewKernelBuilder("Neg", "CPU", None, print, None)
    c.TF_KernelBuilder_Label(builder, "first")
    with pytest.raises(ValueError, match="label already"):
        c.TF_KernelBuilder_Label(builder, "second")


def test_none_where_tensorflow_takes_null(graph, x, y, context):
    other = c.TF_NewGraph()
    checked(c.TF_GraphCopyFunction, other, checked(function_of, graph, TF_Output(x, 0), TF_Output(y, 0)), None)
    assert c.TF_GraphNumFunctions(other) == 1
    assert code(c.TF_GraphCopyFunction, other, None, None) == INVALID
    assert code(c.TF_DeviceListName, None, 0) == INVALID
    assert code(c.TFE_TensorHandleDim, None, 0) == INVALID
    assert code(c.TFE_TensorHandleResolve, None) == INVALID
    assert code(c.TFE_TensorHandleCopyToDevice, None, context, "") == INVALID
    assert c.TF_TensorElementCount(c.TF_NewTensor(c.TF_FLOAT, [0], 1, None, 0, None, None)) == 0
    with pytest.raises(ValueError, match="None only if"):
        c.TF_NewTensor(c.TF_FLOAT, [1], 1, None, 4, None, None)
    nothing = checked(c.TFE_NewOp, context, "NoOp")
    checked(c.TFE_OpSetDevice, nothing, None)
    checked(c.TFE_Execute, nothing, None, c.IntPointer([0]))


def test_an_eager_op_takes_no_input_too_many(context):
    handle, negate = checked(c.TFE_NewTensorHandle, pair()), checked(c.TFE_NewOp, context, "Neg")
    checked(c.TFE_OpAddInput, negate, handle)
    with pytest.raises(ValueError, match="no further input"):
        code(c.TFE_OpAddInput, negate, handle)
    add = checked(c.TFE_NewOp, context, "AddN")
    with pytest.raises(ValueError, match="empty list"):
        code(c.TFE_OpAddInputList, add, None, 0)
    for _ in range(3):  # A list may also come one by one.
        checked(c.TFE_OpAddInput, add, handle)
    assert checked(c.TFE_OpGetFlatInputCount, add) == 3


def test_a_bad_op_definition_sets_the_status():
    outcomes = [
        code(c.TF_RegisterOpDefinition, c.TF_NewOpDefinitionBuilder(name)) for name in ("not valid", "Novel", "Novel")
    ]
    assert outcomes == [INVALID, 0, EXISTS]


def test_a_buffer_by_value_frees_nothing():
    source = c.TF_NewBufferFromString(b"data", 4)
    loaded = checked(c.TF_LoadLibrary, "libm.so.6")
    for copy in (c.TF_GetBuffer(source), c.TF_GetOpList(loaded)):
        assert not copy.data_deallocator()
        copy.close()
    assert not loaded.op_list().data_deallocator()
    assert source.getStringBytes() == b"data"


def test_a_copy_of_a_loop_ends_with_it(graph, x):
    loop = checked(c.TF_NewWhile, graph, TF_Output(x, 0), 1)
    copy = c.TF_WhileParams(loop)
    c.TF_AbortWhile(loop)
    with pytest.raises(ValueError, match="TF_AbortWhile"):
        c.TF_AbortWhile(copy)


def test_a_loop_ends_once_through_its_copy(graph, x):
    for _ in range(3):  # The next loop may get the same addresses.
        loop = checked(c.TF_NewWhile, graph, TF_Output(x, 0), 1)
        c.TF_AbortWhile(c.TF_WhileParams(loop))
        with pytest.raises(ValueError, match="ended it already"):
            c.TF_AbortWhile(loop)


def test_a_description_keeps_its_graph():
    status = c.TF_NewStatus()
    operation = c.TF_FinishOperationLocked(c.TF_OperationDescription(graph := c.TF_NewGraph(), "NoOp", "x"), status)
    twin = c.TF_OperationDescription(graph, "NoOp", "x")
    del graph, operation
    assert c.TF_FinishOperationLocked(twin, status) is None and "Duplicate node name" in c.TF_Message(status)


def test_execute_needs_room_for_its_results_which_have_the_truth_of_their_values():
    status = c.TF_NewStatus()
    context = c.TFE_NewContext(c.TFE_NewContextOptions(), status)
    zero = c.TF_AllocateTensor(c.TF_FLOAT, [], 0, 4)
    op = c.TFE_NewOp(context, "Cos", status)
    c.TFE_OpAddInput(op, handle := c.TFE_NewTensorHandle(zero, status), status)
    with pytest.raises(IndexError):
        c.TFE_Execute(op, [], c.IntPointer([1]), status)
    c.TFE_Execute(op, results := [None], c.IntPointer([1]), status)
    assert results[0] and not handle and not zero
