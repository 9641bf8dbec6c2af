"""TensorFlow's C API: graphs, eager execution, and who deletes what."""

import textwrap

from support import run_script

PRELUDE = """
import gc
import numpy as np
import tfraw as c

def checked(function, *arguments):
    status = c.TF_NewStatus()
    result = function(*arguments, status)
    assert c.TF_GetCode(status) == 0, c.TF_Message(status)
    return result

def tensor(values):
    array = np.array(values, np.float32)
    return c.TF_NewTensor(c.TF_FLOAT, array.shape, array.ndim, array, array.nbytes, None, None)

def values(tensor):
    data = c.FloatPointer(c.TF_TensorData(tensor))
    return [data.get(index) for index in range(c.TF_TensorElementCount(tensor))]

def operation(graph, kind, *inputs):
    description = c.TF_NewOperation(graph, kind, kind.lower())
    for source in inputs:
        c.TF_AddInput(description, c.TF_Output(source, 0))
    if not inputs:
        c.TF_SetAttrType(description, "dtype", c.TF_FLOAT)
    return checked(c.TF_FinishOperation, description)

def leaks(work):
    counts = []
    for _ in range(2):
        work()
        gc.collect()
        counts.append(c.Pointer.totalCount())
    return counts[1] - counts[0]
"""


def run(script):
    return run_script(PRELUDE + textwrap.dedent(script)).splitlines()


def test_a_graph_runs_after_its_parts_were_deleted():
    script = """
        def work():
            graph = c.TF_NewGraph()
            x = operation(graph, "Placeholder")
            y = operation(graph, "Square", x)
            gradient, status = c.TF_Output(), c.TF_NewStatus()
            c.TF_AddGradients(graph, c.TF_Output(y, 0), 1, c.TF_Output(x, 0), 1, None, status, gradient)
            session = checked(c.TF_NewSession, graph, c.TF_NewSessionOptions())
            c.TF_DeleteGraph(graph)

            results = [None, None]
            outputs = c.TF_Output.array(2)
            outputs[0].oper(y)
            outputs[1].oper(gradient.oper()).index(gradient.index())
            feeds, fetches = (c.TF_Output(x, 0), [tensor([1, 3])], 1), (outputs, results, 2)
            checked(c.TF_SessionRun, session, None, *feeds, *fetches, None, 0, None)
            checked(c.TF_CloseSession, session)
            checked(c.TF_DeleteSession, session)
            print(c.TF_OperationName(y), *map(values, results))

        print(leaks(work))
    """
    assert run(script) == ["square [1.0, 9.0] [2.0, 6.0]"] * 2 + ["0"]


def test_a_while_loop_outlives_its_parameters():
    script = """
        def constant(graph, name, value):
            description = c.TF_NewOperation(graph, "Const", name)
            c.TF_SetAttrType(description, "dtype", c.TF_FLOAT)
            checked(c.TF_SetAttrTensor, description, "value", tensor(value))
            return checked(c.TF_FinishOperation, description)

        def work():
            graph = c.TF_NewGraph()
            loop = checked(c.TF_NewWhile, graph, c.TF_Output(constant(graph, "start", 2), 0), 1)
            gc.collect()
            condition, body = loop.cond_graph(), loop.body_graph()
            below = operation(condition, "Less", loop.cond_inputs().oper(), constant(condition, "limit", 100))
            loop.cond_output(c.TF_Output(below, 0)).name("loop")
            loop.body_outputs().oper(operation(body, "Square", loop.body_inputs().oper())).index(0)
            c.TF_FinishWhile(loop, status := c.TF_NewStatus(), end := c.TF_Output())
            assert c.TF_GetCode(status) == 0, c.TF_Message(status)
            del loop, condition, body, below
            session, results = checked(c.TF_NewSession, graph, c.TF_NewSessionOptions()), [None]
            checked(c.TF_SessionRun, session, None, None, None, 0, end, results, 1, None, 0, None)
            print(values(results[0]))

        print(leaks(work))
    """
    assert run(script) == ["[256.0]", "[256.0]", "0"]


def test_a_temporary_files_name_is_text():
    assert run('print(c.TF_GetTempFileName("bin").endswith(".bin"))') == ["True"]


def test_eager_results_outlive_their_context():
    script = """
        def work():
            context = checked(c.TFE_NewContext, c.TFE_NewContextOptions())
            op = checked(c.TFE_NewOp, context, "MatMul")
            for _ in range(2):
                checked(c.TFE_OpAddInput, op, checked(c.TFE_NewTensorHandle, tensor([[1, 2], [3, 4]])))
            checked(c.TFE_Execute, op, result := c.TFE_TensorHandle.null(), np.ones(1, np.int32))
            c.TFE_DeleteOp(op)
            c.TFE_DeleteContext(context)
            print(values(checked(c.TFE_TensorHandleResolve, result)))

        print(leaks(work))
    """
    assert run(script) == ["[7.0, 10.0, 15.0, 22.0]"] * 2 + ["0"]


def test_every_result_to_delete_is_owned_and_deleted_once(tmp_path):
    script = f"""
        graph = c.TF_NewGraph()
        x = operation(graph, "Placeholder")
        y = operation(graph, "Neg", x)
        checked(c.TF_GraphToGraphDef, graph, definition := c.TF_NewBuffer())
        print([node.op() for node in c.GraphDef.FromString(definition.getStringBytes()).node()])
        print(c.TF_GetBuffer(definition).length() == definition.length())
        context = checked(c.TFE_NewContext, c.TFE_NewContextOptions())
        handle = checked(c.TFE_NewTensorHandle, tensor([1]))
        ends = (1, c.TF_Output(x, 0), 1, c.TF_Output(y, 0), None, None, None)

        for make, delete in [
            (c.TF_NewStatus, c.TF_DeleteStatus),
            (c.TF_NewGraph, c.TF_DeleteGraph),
            (c.TF_NewSessionOptions, c.TF_DeleteSessionOptions),
            (c.TF_NewImportGraphDefOptions, c.TF_DeleteImportGraphDefOptions),
            (c.TF_NewShapeHandle, c.TF_DeleteShapeHandle),
            (c.TF_NewDimensionHandle, c.TF_DeleteDimensionHandle),
            (c.TF_GetAllOpList, c.TF_DeleteBuffer),
            (c.TFE_NewContextOptions, c.TFE_DeleteContextOptions),
            (lambda: c.TF_NewBufferFromString(b"abc", 3), c.TF_DeleteBuffer),
            (lambda: c.TF_AllocateTensor(c.TF_INT32, [2], 1, 8), c.TF_DeleteTensor),
            (lambda: c.TF_NewOpDefinitionBuilder("Unused"), c.TF_DeleteOpDefinitionBuilder),
            (lambda: checked(c.TF_GetRegisteredKernelsForOp, "Neg"), c.TF_DeleteBuffer),
            (lambda: checked(c.TF_GetChildren, {str(tmp_path)!r}), c.TF_StringStreamDone),
            (lambda: checked(c.TF_GraphToFunction, graph, "f", 0, -1, None, *ends), c.TF_DeleteFunction),
            (lambda: checked(c.TFE_ContextListDevices, context), c.TF_DeleteDeviceList),
            (lambda: checked(c.TFE_TensorHandleCopySharingTensor, handle), c.TFE_DeleteTensorHandle),
            (lambda: checked(c.TFE_TensorHandleResolve, handle), c.TF_DeleteTensor),
        ]:
            before = c.Pointer.totalCount()
            made = make()
            assert c.Pointer.totalCount() == before + 1, made
            delete(made)
            assert c.Pointer.totalCount() == before, delete
            try:
                delete(made)
            except ValueError:
                print("closed")
    """
    assert run(script) == ["['Placeholder', 'Neg']", "True", *["closed"] * 17]


MISTAKES = {
    "c.TF_Dim(tensor([1]), 1)": "IndexError",
    "c.TF_AllocateTensor(c.TF_FLOAT, [-2], 1, 8)": "StatusError",
    "c.TF_OperationOutputType(c.TF_Output())": "ValueError",
    "c.TF_OperationOutputType(c.TF_Output(x, 1))": "IndexError",
    "c.TF_OperationInput(c.TF_Input(x, 0))": "IndexError",
    "operation(c.TF_NewGraph(), 'Neg', x)": "ValueError",
    "c.TF_SetDevice(finished, 'cpu')": "ValueError",
    "checked(c.TF_FinishOperation, finished)": "ValueError",
    "checked(c.TF_SessionRun, session, None, None, None, 1, None, None, 0, None, 0, None)": "ValueError",
    "checked(c.TFE_TensorHandleDim, checked(c.TFE_NewTensorHandle, tensor([1])), 1)": "IndexError",
}


def test_mistakes_raise():
    script = f"""
        graph = c.TF_NewGraph()
        x = operation(graph, "Placeholder")
        checked(c.TF_FinishOperation, finished := c.TF_NewOperation(graph, "NoOp", "done"))
        session = checked(c.TF_NewSession, graph, c.TF_NewSessionOptions())
        for mistake in {list(MISTAKES)}:
            try:
                print("returned", eval(mistake))
            except Exception as error:
                print(type(error).__name__)
    """
    assert dict(zip(MISTAKES, run(script), strict=True)) == MISTAKES


def test_eager_objects_of_cpp_are_owned():
    script = """
        def work():
            handle = c.TensorHandle.CreateLocalHandle(c.Tensor(2.5))
            handle.Tensor(held := c.Tensor.null()).check()
            del handle
            print(np.asarray(held))

        print(leaks(work))
        before, handle = c.Pointer.totalCount(), c.TensorHandle.CreateLocalHandle(c.Tensor(1))
        print(c.Pointer.totalCount() > before)
    """
    assert run(script) == ["2.5", "2.5", "0", "True"]
