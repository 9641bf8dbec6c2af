"""Calls that are right or wrong only because of what came before them."""

import os
import threading
import time

import numpy as np
import pytest

import tfraw
from support import since
from tfraw import DT_FLOAT, NodeDef, Tensor, ops

TASK = "/job:localhost/replica:0/task:0"
OF_FLOAT = "attr { key: 'T' value { type: DT_FLOAT } }"


def function(name, argument="a"):
    return tfraw.FunctionDef.from_text(
        f"signature {{ name: '{name}' input_arg {{ name: '{argument}' type: DT_FLOAT }} }}"
    )


def library(*names, registry=None):
    made = tfraw.FunctionLibraryDefinition(registry or tfraw.OpRegistry.Global(), tfraw.FunctionDefLibrary())
    for name in names:
        made.AddFunctionDef(function(name)).check()
    return made


def empty_graph():
    return tfraw.Graph(tfraw.OpRegistry.Global())


def negation(graph, name):
    return graph.AddNode(NodeDef.from_text(f"name: '{name}' op: 'Neg' {OF_FLOAT}"))


def cpu():
    return tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), TASK)


@pytest.fixture
def calling():
    graph = tfraw.Graph(library("callee"))
    graph.AddNode(NodeDef.from_text("name: 'call' op: 'callee'"))
    return graph


@pytest.fixture
def context():
    device, node = cpu(), NodeDef.from_text(f"name: 'n' op: 'Neg' input: 'x' {OF_FLOAT}")
    kernel = tfraw.CreateOpKernel("CPU", device, tfraw.cpu_allocator(), node, 0, tfraw.Status())
    params = tfraw.OpKernelContext.Params().device(device).op_kernel(kernel)
    params.inputs([tfraw.TensorValue(Tensor.from_value([1.0]))]).output_attr_array(tfraw.AllocatorAttributes())
    return tfraw.OpKernelContext(params)


def test_a_call_is_copied_only_to_a_graph_that_has_its_function(calling):
    bare = empty_graph()
    for copy in (bare.Copy, lambda g: tfraw.CopyGraph(g, bare), lambda g: bare.CopyNode(g.FindNodeId(2))):
        with pytest.raises(tfraw.StatusError, match="callee"):
            copy(calling)
    assert bare.num_op_nodes() == 0
    bare.mutable_flib_def().AddFunctionDef(function("callee")).check()
    bare.Copy(calling)
    assert bare.Clone().num_op_nodes() == 1

    calling.mutable_flib_def().RemoveFunction("callee").check()
    with pytest.raises(tfraw.StatusError, match="callee"):
        calling.Clone()


def test_a_graph_needs_a_usable_registry():
    with pytest.raises(tfraw.StatusError, match="NoOp"):
        tfraw.Graph(tfraw.OpRegistry())
    shadowing = library("twice")
    shadowing.set_default_registry(library("twice"))
    with pytest.raises(tfraw.StatusError, match="twice"):
        tfraw.Graph(shadowing)


def test_registries_form_no_cycle():
    first = library()
    second = library(registry=first)
    for change in (first.set_default_registry, lambda other: first.put(library(registry=other))):
        for registry in (first, second):
            with pytest.raises(ValueError, match="its own default registry"):
                change(registry)
    assert not second.LookUpOpDef("Absent", tfraw.OpDef.null()).ok()


@pytest.mark.parametrize(
    "change",
    [
        lambda functions: functions.ReplaceFunction("callee", function("callee", "other")).check(),
        lambda functions: functions.RemoveFunction("callee").check(),
        lambda functions: functions.Clear(),
        lambda functions: functions.put(library()),
    ],
)
def test_a_node_keeps_the_signature_that_it_was_made_with(calling, change):
    change(calling.mutable_flib_def())
    calling.mutable_flib_def().Clear()
    calling.mutable_flib_def().put(library("unrelated"))
    signature = calling.FindNodeId(2).op_def()
    assert (signature.name(), signature.input_arg(0).name()) == ("callee", "a")


def test_a_function_replaces_itself():
    functions = library("same")
    for _ in range(3):
        functions.ReplaceFunction("same", functions.Find("same")).check()
    assert functions.Find("same").to_text() == function("same").to_text()
    assert list(functions.ListFunctionNames()) == ["same"]


def test_an_input_has_two_edges_only_for_a_while():
    graph = empty_graph()
    source, target = negation(graph, "source"), negation(graph, "target")
    graph.AddEdge(source, 0, target, 0)
    with pytest.raises(ValueError, match="does not list input 0"):
        graph.UpdateEdge(source, 0, target, 0)
    extra = graph.AddEdge(graph.FindNodeId(2), 0, graph.FindNodeId(3), 0)
    with pytest.raises(ValueError, match="one edge too many"):
        graph.ToGraphDef(tfraw.GraphDef())
    graph.RemoveEdge(extra)
    assert list(graph.ToGraphDefDebug().node(1).input()) == ["source"]
    assert not graph.IsValidNode(None).ok()


def test_an_output_is_set_once_by_any_route(context):
    outputs, value = tfraw.OpOutputList(), Tensor.from_value([2.0])
    context.output_list("y", outputs).check()
    with pytest.raises(ValueError, match="no reference"):
        outputs.set_ref(0, tfraw.mutex(), value)
    assert not context.set_output("absent", value).ok()
    outputs.set(0, value)
    for again in (lambda: outputs.set(0, value), lambda: context.set_output("y", value)):
        with pytest.raises(ValueError, match="already set"):
            again()


def test_a_list_stays_inside_its_context(context):
    with pytest.raises(IndexError):
        tfraw.OpInputList(context, 1, 2)[0]
    with pytest.raises(IndexError):
        tfraw.OpOutputList(context, 1, 2).required(0)
    with pytest.raises(ValueError, match="no reference"):
        tfraw.OpMutableInputList(context, 0, 1).at(0, False)
    assert np.asarray(tfraw.OpInputList(context, 0, 1)[0]) == [1]


def test_a_resource_needs_a_manager(context):
    handle = tfraw.ResourceHandle()
    assert not tfraw.DeleteResource(context, handle).ok()
    handle.set_device(context.device().name())
    with pytest.raises(ValueError, match="resource_manager"):
        tfraw.DeleteResource(context, handle)


def test_a_kernel_builder_builds_once():
    builder = tfraw.KernelDefBuilder("Neg").Label("first")
    with pytest.raises(ValueError, match="label already"):
        builder.Label("second")
    assert builder.Build().label() == "first"
    with pytest.raises(ValueError, match="has taken"):
        builder.Priority(1)


def test_a_rendezvous_is_aborted_only_with_an_error():
    for rendezvous in (tfraw.NewLocalRendezvous(1), tfraw.PrivateIntraProcessRendezvous(tfraw.StaticDeviceMgr(cpu()))):
        with pytest.raises(ValueError, match="with an error"):
            rendezvous.StartAbort(tfraw.Status())
        rendezvous.StartAbort(tfraw.Status(10, "stop"))


def test_a_cancellation_callback_does_not_wait_for_itself():
    manager, outcomes = tfraw.CancellationManager(), []
    token = manager.get_cancellation_token()

    def on_cancel():
        outcomes.append(manager.TryDeregisterCallback(token))
        with pytest.raises(ValueError, match="wait for itself") as caught:
            manager.DeregisterCallback(token)
        outcomes.append(caught.type)

    manager.RegisterCallback(token, on_cancel)
    manager.StartCancel()
    assert outcomes == [False, ValueError]
    assert not manager.DeregisterCallback(token)


def test_only_a_locked_mutex_is_unlocked():
    mutex = tfraw.mutex()
    for lock, unlock in ((mutex.lock, mutex.unlock), (mutex.lock_shared, mutex.unlock_shared)):
        lock()
        unlock()
        with pytest.raises(ValueError, match="not locked"):
            unlock()
    assert mutex.try_lock()
    mutex.unlock()


def pool():
    return tfraw.thread.ThreadPool(tfraw.Env.Default(), "pool", 1)


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: tfraw.DynamicDeviceMgr([cpu(), cpu()]), ValueError, "two devices"),
        (lambda: tfraw.tensor.Split(Tensor.from_value([1, 2]), [3, -1], []), IndexError, "out of range"),
        (lambda: tfraw.LocalTensorHandleData(Tensor(1)).SetTensor(Tensor(2)), ValueError, "made with its tensor"),
        (lambda: pool().Schedule(tfraw.Fn()), ValueError, "empty"),
        (lambda: pool().ScheduleWithHint(print, 1, 2), IndexError, "range of threads"),
        (lambda: pool().ParallelFor(-1, 1, print), ValueError, "negative"),
    ],
)
def test_mistakes_raise(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()


@since("2.20", "RandomAccessFile is abstract")
def test_reading_a_file_that_was_never_opened_is_an_error():
    for file in (tfraw.RandomAccessFile(), tfraw.RandomAccessFile.array(1)):
        with pytest.raises(ValueError, match="is no file"):
            file.Read(0, 1)
    reader = tfraw.io.SequentialRecordReader(tfraw.RandomAccessFile())
    assert "never opened" in reader.ReadRecord(bytearray()).message()


def test_memory_is_freed_after_its_records_were_taken():
    tracker = tfraw.TrackingAllocator(tfraw.cpu_allocator(), True)
    memory, tensor = tracker.AllocateRaw(64, 128), Tensor(tracker, DT_FLOAT, [64])
    assert [record.alloc_bytes() for record in tracker.GetRecordsAndUnRef()] == [128, 256]
    tracker.DeallocateRaw(memory)
    tracker.close()
    assert tensor.AllocatedBytes() == 256


def test_what_is_fed_can_be_fetched():
    scope = tfraw.Scope.NewRootScope()
    x = ops.Placeholder(scope.WithOpName("x"), DT_FLOAT, ops.Placeholder.Shape([2]))
    minus = ops.Neg(scope, x)
    session, fed = tfraw.ScopeSession(scope), Tensor.from_value([1.0, 2.0])
    for _ in range(50):  # A run that recurs takes another route.
        results = session.run([x, minus, "x"], {x: fed})
    assert [result.tolist() for result in results] == [[1, 2], [-1, -2], [1, 2]]
    assert session.run(minus, {minus: [5, 6]}).tolist() == [5, 6]
    session.run(x, {x: fed})[:] = 0
    assert np.asarray(fed).tolist() == [1, 2]
    with pytest.raises(ValueError, match="was fed"):
        session.run(x, {x: [1, 2, 3]})


def test_a_signature_gives_its_input_back(tmp_path):
    info = "{ key: 'value' value { name: 'x:0' dtype: DT_FLOAT } }"
    model = tfraw.SavedModel.from_text(f"""meta_graphs {{
        meta_info_def {{ tags: 'serve' }}
        graph_def {{ node {{ name: 'x' op: 'Placeholder' attr {{ key: 'dtype' value {{ type: DT_FLOAT }} }} }} }}
        signature_def {{ key: 'echo' value {{ inputs {info} outputs {info} }} }} }}""")
    (tmp_path / "saved_model.pb").write_bytes(model.SerializeAsString())
    assert tfraw.load_saved_model(tmp_path)(7) == {"value": 7}


def test_a_signature_that_tensorflow_saved_gives_the_same(tmp_path):
    tf = pytest.importorskip("tensorflow").compat.v1
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tf.float32, [None])
        outputs = {"double": x + x, "same": x, "total": tf.reduce_sum(x)}
        tf.saved_model.simple_save(session, str(tmp_path / "model"), {"x": x}, outputs)
        expected = session.run(outputs, {x: [1, 2]})
    np.testing.assert_equal(tfraw.load_saved_model(tmp_path / "model")([1, 2]), expected)


def test_none_where_tensorflow_takes_null(tmp_path):
    left, right = tfraw.TensorSlice.ParseOrDie("0,2"), tfraw.TensorSlice.ParseOrDie("2,2")
    assert left.Intersect(left, None) and not left.Intersect(right, None)
    assert tfraw.Env.Default().FilesExist([str(tmp_path)], None)
    assert tfraw.FindKernelDef("CPU", NodeDef.from_text(f"op: 'Neg' {OF_FLOAT}"), None, None).ok()
    assert not tfraw.checkpoint.TensorSliceReader(str(tmp_path / "absent")).HasTensor("any", None, None)


@pytest.mark.parametrize("functions", [library, lambda: None])
def test_grappler_replaces_a_graph(functions):
    scope, graph, device, devices = tfraw.Scope.NewRootScope(), empty_graph(), cpu(), tfraw.DeviceSet()
    ops.Neg(scope.WithOpName("y"), ops.Const(scope, 2.0))
    scope.ToGraph(graph).check()
    devices.AddDevice(device)
    config, options = tfraw.ConfigProto(), tfraw.grappler.GrapplerItem.OptimizationOptions()
    rewriting = config.mutable_graph_options().mutable_rewrite_options()
    rewriting.set_min_graph_nodes(-1)

    def optimized(graph):
        tfraw.grappler.OptimizeGraph(["y"], [], functions(), devices, device, config, "id", options, graph).check()
        return [node.type_string() for node in graph.op_nodes()]

    old_node = graph.FindNodeId(3)
    rewriting.set_disable_meta_optimizer(True)
    assert optimized(graph) == ["Const", "Neg"]
    rewriting.set_disable_meta_optimizer(False)
    assert optimized(graph) == ["Const"]
    assert old_node.type_string() == "Neg"
    with pytest.raises(ValueError, match="must hold a graph"):
        optimized(tfraw.Graph.null())


def test_both_ends_of_a_pipe_let_python_run():
    sent, received = NodeDef.from_text(f"name: '{'n' * 500_000}'"), NodeDef()  # More than a pipe holds.
    reader, writer = os.pipe()

    def send():
        time.sleep(0.05)
        sent.SerializeToFileDescriptor(writer)
        os.close(writer)

    threading.Thread(target=send).start()
    assert received.ParseFromFileDescriptor(reader)
    os.close(reader)
    assert received.name() == sent.name()


@since("2.20", "a runtime has no Finalize")
@pytest.mark.parametrize("whole", [False, True])
def test_a_function_runs_for_the_first_time_after_finalize(whole):
    functions = library()
    signature = "name: 'same' input_arg { name: 'a' type: DT_FLOAT } output_arg { name: 'b' type: DT_FLOAT }"
    same = tfraw.FunctionDef.from_text(f"signature {{ {signature} }} ret {{ key: 'b' value: 'a' }}")
    functions.AddFunctionDef(same).check()
    devices, options = tfraw.StaticDeviceMgr(cpu()), tfraw.OptimizerOptions()
    pool = tfraw.thread.ThreadPool(tfraw.Env.Default(), "pool", 1)
    process = tfraw.ProcessFunctionLibraryRuntime(devices, tfraw.Env.Default(), None, 0, functions, options, pool)
    runtime, handle, results = process.GetFLR(f"{TASK}/device:CPU:0"), tfraw.SizeTPointer(1), tfraw.TensorVector()
    runtime.Instantiate("same", tfraw.AttrSlice(), handle).check()
    for _ in range(2):
        (process if whole else runtime).Finalize().ok()
    runtime.RunSync(runtime.Options(), handle[0], [Tensor(2.5)], results).check()
    assert results[0].numpy() == 2.5
    with pytest.raises(ValueError, match="Finalize"):
        runtime.DebugString(handle[0])


def test_a_reader_does_not_wait_for_itself():
    mutex, never = tfraw.mutex(), tfraw.Condition(tfraw.BoolPointer([False]))
    with tfraw.tf_shared_lock(mutex):
        mutex.lock_shared()
        with pytest.raises(ValueError, match="twice"):
            mutex.AwaitWithDeadline(never, 0)
        mutex.unlock_shared()
        assert not mutex.AwaitWithDeadline(never, 0)


def test_a_builder_takes_no_node_of_another_graph():
    foreign, options = negation(empty_graph(), "foreign"), tfraw.GraphDefBuilder().opts()
    with pytest.raises(ValueError, match="another graph"):
        ops.SourceOp("NoOp", options.WithControlInput(foreign))
    with pytest.raises(ValueError, match="another graph"):
        ops.UnaryOp("Neg", tfraw.NodeBuilder.NodeOut(foreign), options)
    failed = tfraw.GraphDefBuilder.Options(empty_graph(), status := tfraw.Status(3, "earlier"))
    status.IgnoreError()
    with pytest.raises(ValueError, match="another graph"):
        failed.FinalizeBuilder(tfraw.NodeBuilder("n", "Neg").Input(foreign))


def test_an_output_of_an_unknown_op():
    scope = tfraw.Scope.NewRootScope()
    with pytest.raises(tfraw.StatusError, match="Unheard"):
        tfraw.CreateOutputWithScope("Unheard", [1.0], scope, tfraw.Output())


def test_unknown_fields_do_not_move_into_their_own_group():
    fields = tfraw.protobuf.UnknownFieldSet()
    group = fields.AddGroup(2)
    for move in (lambda: group.MergeFromAndDestroy(fields), lambda: fields.Swap(group)):
        with pytest.raises(ValueError, match="a part of the other"):
            move()
    assert fields.field_count() == 1


def test_a_cancel_callback_does_not_wait_for_its_options():
    options = tfraw.CallOptions()
    options.SetCancelCallback(options.ClearCancelCallback)
    with pytest.raises(ValueError, match="wait for itself"):
        options.StartCancel()


def test_a_task_may_have_the_last_reference_to_its_pool():
    release, sizes = threading.Event(), []
    pool = tfraw.thread.ThreadPool(tfraw.Env.Default(), "pool", 1)
    pool.Schedule(lambda pool=pool: release.wait() and sizes.append(pool.NumThreads()))
    del pool
    release.set()
    for _ in range(30):
        time.sleep(0.01)
    assert sizes == [1]


def test_nodes_are_removed_while_views_of_the_others_are_in_use():
    nodes = tfraw.GraphDef.from_text("".join(f"node {{ name: '{name}' }}" for name in "abcd")).mutable_node()
    views = list(nodes)
    del nodes[2], nodes[0]
    assert [views[1].name(), views[3].name()] == ["b", "d"]
    with pytest.raises(ValueError, match="remov"):
        views[0].name()


def test_a_list_of_nodes_whose_graph_has_lost_one():
    item = tfraw.grappler.GrapplerItem()
    item.graph().CopyFrom(tfraw.GraphDef.from_text("node { name: 'a' } node { name: 'b' input: 'a' }"))
    item.fetch().push_back("b")
    fanin = item.MainOpsFanin()
    del item.graph().mutable_node()[0]
    assert fanin[0].name() == "b"
    with pytest.raises(ValueError, match="was freed"):
        fanin[1].name()


def test_an_array_on_a_tensors_data_outlasts_the_buffer():
    tensor = Tensor.from_value(np.ones(100, "f"))
    array = np.asarray(tfraw.FloatPointer(tensor.data()).capacity(100))
    tensor.put(Tensor(1))
    assert array.sum() == 100


@pytest.mark.parametrize("ending", ["StartCancel", "close"])
def test_a_deregistration_may_be_a_callback_of_its_own_manager(ending):
    manager, calls = tfraw.CancellationManager(), []
    deregister = tfraw.OpKernelContext.Params().inc_num_deferred_ops_function()
    tfraw.RegisterCancellationCallback(manager, lambda: calls.append("first"), deregister).check()
    manager.RegisterCallback(manager.get_cancellation_token(), lambda: calls.append(deregister() or "second"))
    getattr(manager, ending)()
    assert sorted(calls) == ["first", "second"]


def test_a_deregistered_callback_does_not_run():
    manager, calls = tfraw.CancellationManager(), []
    deregister = tfraw.OpKernelContext.Params().inc_num_deferred_ops_function()
    tfraw.RegisterCancellationCallback(manager, lambda: calls.append(1), deregister).check()
    deregister()
    manager.StartCancel()
    assert calls == []


def test_a_vector_that_a_call_has_filled_notices_a_removed_node():
    graph, order = empty_graph(), tfraw.NodeVector()
    negation(graph, "last")
    tfraw.FixupSourceAndSinkEdges(graph)
    tfraw.GetReversePostOrder(graph, order)
    names = [node.name() for node in order]
    graph.RemoveNode(order[names.index("last")])
    with pytest.raises(ValueError, match="RemoveNode"):
        order[names.index("last")].name()
    assert order[0].name() == names[0]


def test_an_out_argument_with_no_room():
    registry, found = tfraw.OpRegistry.Global(), []
    registry.LookUpOpDef("AddV2", found).check()
    assert [each.name() for each in found] == ["AddV2"]
    with pytest.raises(IndexError, match="array of 0"):
        registry.LookUpOpDef("AddV2", tfraw.PointerPointer(0))
