"""What must hold across several calls, on TensorFlow's own classes."""

import asyncio
import copy
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfraw
from tfraw import GraphDef, NodeDef, PointerScope, Tensor, ops

TASK = "/job:localhost/replica:0/task:0"
LONG = b"a value too long to be stored in line"
CHAIN = """node { name: 'a' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }
           node { name: 'b' op: 'Neg' input: 'a' attr { key: 'T' value { type: DT_FLOAT } } }
           node { name: 'c' op: 'Neg' input: 'b' attr { key: 'T' value { type: DT_FLOAT } } }"""
NEGATE = """signature { name: 'negate' input_arg { name: 'x' type: DT_FLOAT } output_arg { name: 'y' type: DT_FLOAT } }
            node_def { name: 'n' op: 'Neg' input: 'x' attr { key: 'T' value { type: DT_FLOAT } } }
            ret { key: 'y' value: 'n:y:0' }"""


def chain():
    graph = tfraw.Graph(tfraw.OpRegistry.Global())
    tfraw.ConvertGraphDefToGraph(tfraw.GraphConstructorOptions(), GraphDef.from_text(CHAIN), graph).check()
    return graph, dict(graph.BuildNodeNameIndex().items())


def library():
    functions = tfraw.FunctionLibraryDefinition(tfraw.OpRegistry.Global(), tfraw.FunctionDefLibrary())
    functions.AddFunctionDef(tfraw.FunctionDef.from_text(NEGATE)).check()
    return functions


def cpu():
    return tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), TASK)


@pytest.mark.parametrize("change", [NodeDef.Clear, NodeDef.clear_attr, lambda node: node.mutable_attr().erase("k")])
def test_a_view_that_came_through_another_object_ends_with_its_target(change):
    node = NodeDef()
    node.mutable_attr().setdefault("k").set_s(LONG)
    value = tfraw.AttrSlice(node).Find("k")
    assert value.s() == LONG
    change(node)
    with pytest.raises(ValueError, match=r"was freed by C\+\+"):
        value.s()


def test_a_free_function_ends_the_views_of_what_it_frees_and_no_others():
    graph, nodes = chain()
    definitions = {name: node.def_() for name, node in nodes.items()}
    tfraw.PruneForReverseReachability(graph, {nodes["b"]})
    assert [definitions[name].name() for name in "ab"] == ["a", "b"]
    with pytest.raises(ValueError, match="was freed"):
        definitions["c"].name()


def test_raw_memory_ends_with_its_buffer():
    tensor = Tensor.from_value(np.ones(1000, np.float32))
    data = tfraw.FloatPointer(tensor.data())
    assert tensor.FromProto(tfraw.TensorProto.from_text("dtype: DT_FLOAT float_val: 2"))
    with pytest.raises(ValueError):
        data.get()


def test_removing_a_node_or_an_edge_leaves_the_others():
    graph, nodes = chain()
    edges = {name: next(edge for edge in nodes[name].in_edges() if not edge.IsControlEdge()) for name in "bc"}
    graph.RemoveEdge(edges["c"])
    graph.RemoveNode(nodes["c"])
    assert (edges["b"].src().name(), nodes["b"].def_().op()) == ("a", "Neg")
    for use in (edges["c"].src, nodes["c"].name):
        with pytest.raises(ValueError):
            use()


def test_import_results_keep_their_graph():
    options, results = tfraw.ImportGraphDefOptions(), tfraw.ImportGraphDefResults()
    options.return_nodes().push_back("c")
    graph = tfraw.Graph(tfraw.OpRegistry.Global())
    tfraw.ImportGraphDef(options, GraphDef.from_text(CHAIN), graph, None, results).check()
    del graph
    assert [node.name() for node in results.return_nodes()] == ["c"]


def test_an_asynchronous_run_has_its_arguments_until_done_and_then_lets_go():
    before, start, seen = tfraw.Pointer.totalCount(), threading.Event(), []

    def run():
        env, results, handle = tfraw.Env.Default(), [], tfraw.SizeTPointer(1)
        pool = tfraw.thread.ThreadPool(env, "pool", 1)
        runtime = tfraw.ProcessFunctionLibraryRuntime(
            tfraw.StaticDeviceMgr(cpu()), env, None, 0, library(), tfraw.OptimizerOptions(), pool
        ).GetFLR(f"{TASK}/device:CPU:0")
        runtime.Instantiate("negate", tfraw.AttrSlice(), handle).check()
        pool.Schedule(start.wait)

        def done(status):
            seen.append((status.ok(), [result.numpy().tolist() for result in results]))

        runtime.Run(tfraw.FunctionLibraryRuntime.Options(), handle[0], [Tensor.from_value([1.0, 2.0])], results, done)

    run()
    start.set()
    deadline = time.monotonic() + 60
    while (not seen or tfraw.Pointer.totalCount() > before) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert seen == [(True, [[-1, -2]])] and tfraw.Pointer.totalCount() <= before


def test_a_kernel_that_a_callback_makes_is_released_once():
    device, segment, kernel = cpu(), tfraw.OpSegment(), tfraw.OpKernel.null()
    segment.AddHold("session")
    for name in "ab":
        node = NodeDef.from_text(f"name: '{name}' op: 'NoOp'")

        def create(slot, node=node):
            return tfraw.CreateOpKernel("CPU", device, tfraw.cpu_allocator(), None, node, 0, slot)

        segment.FindOrCreate("session", name, kernel, create).check()
        assert kernel.name() == name
    segment.RemoveHold("session")
    with pytest.raises(ValueError):
        kernel.name()


def test_repeated_fields_swap_and_take_their_own_parts():
    graph = GraphDef.from_text(CHAIN)
    nodes = graph.mutable_node()
    nodes[0], nodes[2] = nodes[2], nodes[0]
    assert [node.name() for node in graph.node()] == ["c", "b", "a"]
    functions = library()
    functions.ReplaceFunction("negate", functions.Find("negate")).check()
    assert functions.Find("negate").to_text() == tfraw.FunctionDef.from_text(NEGATE).to_text()


def test_a_scope_leaves_what_helpers_keep():
    with PointerScope():
        scope = tfraw.Scope.NewRootScope().retainReference()
        session, kernel = tfraw.ScopeSession(scope), tfraw.Kernel("Neg")
        ops.Const(scope.WithOpName("three"), 3.0)
    for _ in range(2):
        with PointerScope():
            assert session.run("three") == 3 and kernel(2.0).numpy() == -2


def test_a_scope_collects_its_own_task_and_those_of_a_loop_inside_it():
    async def make():
        await asyncio.sleep(0)
        return Tensor(1.0)

    async def scoped():
        with PointerScope():
            return await make(), await asyncio.create_task(make()), await asyncio.to_thread(Tensor, 1.0)

    async def both():
        return await asyncio.gather(scoped(), make())

    with PointerScope():
        (own, child, threaded), sibling = asyncio.run(both())
        assert [tensor.isNull() for tensor in (own, child, threaded, sibling)] == [True, False, False, False]
    assert [tensor.isNull() for tensor in (child, threaded, sibling)] == [True, False, True]


def test_threads_share_a_message():
    message, sources = GraphDef(), [GraphDef.from_text(CHAIN * count) for count in (50, 100)]
    whole, stop = {"", *(source.to_text() for source in sources)}, threading.Event()

    def write():
        while not stop.is_set():
            for source in sources:
                message.CopyFrom(source)

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write)
        try:
            assert {message.to_text() for _ in range(50)} <= whole
        finally:
            stop.set()
        writer.result()


def test_an_exception_leaves_a_while_loop():
    scope = tfraw.Scope.NewRootScope()
    with pytest.raises(ZeroDivisionError):
        ops.BuildWhileLoop(scope, [ops.Const(scope, 0)], lambda *_: 1 / 0, lambda *_: None, "loop", [])


@pytest.mark.parametrize("cls", [tfraw.tstring, tfraw.StdString])
def test_a_string_object_is_copied(cls):
    original = cls().putString(LONG)
    copies = copy.copy(original), copy.deepcopy(original)
    original.putString("other")
    assert list(map(bytes, copies)) == [LONG, LONG]


def test_an_input_may_be_the_output_too():
    shape = tfraw.PartialTensorShape([2, -1])
    tfraw.PartialTensorShape([-1, 3]).MergeWith(shape, shape).check()
    assert list(shape) == [2, 3]


def test_null_elements_and_aliased_results_are_refused():
    shape = tfraw.PartialTensorShape([2, -1])
    for mistake in (
        lambda: tfraw.StaticDeviceMgr(cpu()).RemoveDevices([None]),
        lambda: tfraw.NodeBuilder("n", "NoOp").ControlInputs([None]),
        lambda: shape.MergeWith([2, 3], shape),
        lambda: tfraw.AddSymbolicGradients([], [], [], [], chain()[0]),
    ):
        with pytest.raises(ValueError):
            mistake()


def test_the_c_api_takes_a_graph_defs_address_only_where_it_is_one():
    graph, status, source = tfraw.TF_NewGraph(), tfraw.TF_NewStatus(), GraphDef.from_text(CHAIN)
    data, options = source.SerializeAsString(), tfraw.TF_NewImportGraphDefOptions()
    load = tfraw.TF_GraphImportGraphDefWithResultsNoSerialization
    for buffer in (tfraw.TF_NewBuffer(), tfraw.TF_NewBufferFromString(data, len(data))):
        with pytest.raises(ValueError, match="address of a GraphDef"):
            load(graph, buffer, options, status)
    load(graph, tfraw.TF_NewBuffer().data(source), options, status)
    absent = tfraw.TF_OperationGetAttrMetadata(tfraw.TF_GraphOperationByName(graph, "b"), "absent", status)
    assert (tfraw.TF_GetCode(status), absent.list_size(), absent.total_size()) == (3, 0, 0)  # Invalid argument.


def test_views_that_are_reached_alike_share_their_record():
    node = NodeDef()
    assert node.attr()._tf_ref is node.attr()._tf_ref


def test_an_element_that_is_put_back_into_its_emptied_vector():
    manager = tfraw.StaticDeviceMgr(
        tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), "/job:a/replica:0/task:0")
    )
    devices = manager.ListDevices()
    first = devices[0]
    popped = devices.pop_back()
    devices.push_back(first)
    del manager
    assert devices[0].name() == first.name() == popped.name() == "/job:a/replica:0/task:0/device:CPU:0"


def test_a_context_allocates_with_no_scoped_allocator():
    device = tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), "/job:a/replica:0/task:0")
    node = tfraw.NodeDef(name="n", op="Neg", input=["x"], attr={"T": {"type": "DT_FLOAT"}})
    kernel = tfraw.CreateOpKernel("CPU", device, tfraw.cpu_allocator(), node, 0, tfraw.Status())
    params = (
        tfraw.OpKernelContext.Params().device(device).op_kernel(kernel).inputs([tfraw.TensorValue(tfraw.Tensor(1.0))])
    )
    context = tfraw.OpKernelContext(params.output_attr_array(tfraw.AllocatorAttributes.array(1)))
    scoped = tfraw.AllocatorAttributes().scope_id(1)
    with pytest.raises(ValueError, match="scoped allocators"):
        context.allocate_output(0, [2], tfraw.Tensor.null(), scoped)
    with pytest.raises(ValueError, match="scoped allocators"):
        context.allocate_temp(tfraw.DT_FLOAT, [2], tfraw.Tensor(), scoped)
    context.allocate_output(0, [2], tfraw.Tensor.null()).check()
