"""Files, locks, iterators and small helpers, used out of order."""

import contextlib
import gc
import sys
import threading
import time
import zlib

import pytest

import tfraw
from support import since
from tfraw import NodeDef, OpDef, Tensor

TASK = "/job:localhost/replica:0/task:0"
LONG = "x" * 50


def graph_of(count):
    """A node with this many control inputs."""
    graph = tfraw.Graph(tfraw.OpRegistry.Global())
    last, *others = (graph.AddNode(NodeDef.from_text(f"name: 'n{i}' op: 'NoOp'")) for i in range(count + 1))
    for other in others:
        graph.AddControlEdge(other, last)
    return graph, last


def signature(name):
    tfraw.OpRegistry.Global().LookUpOpDef(name, found := OpDef.null()).check()
    return OpDef(found)


def addition():
    return tfraw.AttrSlice(NodeDef.from_text("op: 'AddV2' attr { key: 'T' value { type: DT_FLOAT } }"))


def inference(shapes, handles=()):
    no_shapes = tfraw.PartialTensorShapeVector()
    shapes = tfraw.PartialTensorShapeVector(shapes)
    return tfraw.shape_inference.InferenceContext(0, addition(), signature("AddV2"), shapes, [], no_shapes, handles)


def test_a_zlib_buffer_works_only_between_init_and_close(tmp_path):
    tfraw.Env.Default().NewWritableFile(str(tmp_path / "z"), file := tfraw.WritableFile.null()).check()
    buffer = tfraw.io.ZlibOutputBuffer(file, 64, 64, tfraw.io.ZlibCompressionOptions())
    uses = [
        lambda: buffer.Append("a"),
        buffer.Flush,
        buffer.Sync,
        lambda: tfraw.io.RecordWriter(buffer).WriteRecord("a"),
    ]
    assert all("call Init first" in use().message() for use in (*uses, buffer.Close))
    for step in (buffer.Init, lambda: buffer.Append(LONG), buffer.Close, buffer.Close, file.Close):
        step().check()
    assert all("is closed" in use().message() for use in (*uses, buffer.Init))
    assert zlib.decompress((tmp_path / "z").read_bytes()) == LONG.encode()


@pytest.mark.parametrize("count", [0, 2, 20])
def test_an_iterator_over_edges_stops_at_its_end(count):
    _, node = graph_of(count)
    for whole in (node.in_edges(), node.in_nodes()):
        assert len(list(whole)) == count
        for use in (whole.end().multiply, whole.end().increment):
            with pytest.raises(IndexError):
                use()


@since("2.20", "a Cord has no Find")
@pytest.mark.parametrize("change", [tfraw.Cord.Clear, lambda cord: NodeDef().SerializeToCord(cord)])
def test_a_change_to_a_cord_ends_its_iterators_and_not_its_ranges(change):
    cord = tfraw.Cord(LONG)
    chunks = cord.Chunks()
    cursors = [chunks.begin(), cord.chunk_begin(), tfraw.Cord.CharIterator(cord.Find("x"))]
    assert (cord.size(), cursors[0].multiply()) == (50, LONG)
    change(cord)
    for cursor in cursors:
        with pytest.raises(ValueError):
            cursor.multiply()
    assert list(chunks) == []


def test_what_points_into_a_node_keeps_its_graph():
    attrs, neighbors = graph_of(1)[1].attrs(), graph_of(1)[1].in_nodes()
    gc.collect()
    assert (attrs.size(), [node.name() for node in neighbors]) == (0, ["n1"])


def test_what_points_to_text_keeps_its_source():
    tfraw.NameRangesForNode(addition(), signature("AddV2"), None, outputs := tfraw.NameRangeMap()).check()
    assert outputs.keys() == ["z"]
    assert tfraw.TensorId(tfraw.SafeTensorId(LONG, 1)).node() == LONG


def test_a_kernel_outlasts_the_node_that_it_was_made_from():
    graph = tfraw.GraphDef.from_text("node { name: 'n' op: 'NoOp' }")
    kernel = tfraw.CreateOpKernel("CPU", cpu(), tfraw.cpu_allocator(), graph.node(0), 0, tfraw.Status())
    graph.Clear()
    assert kernel.name() == "n"


def test_a_holder_ends_when_cpp_deletes_what_was_moved_there():
    pointers, owners = tfraw.DeviceVector([device := cpu()]), tfraw.DeviceUniquePtrVector()
    owners.push_back(device)
    assert pointers[0].device_type() == "CPU"
    del owners[0]
    with pytest.raises(ValueError):
        pointers[0]


def test_an_output_keeps_the_allocator_of_the_input_that_it_reuses():
    device, node = cpu(), NodeDef.from_text("name: 'n' op: 'Neg' input: 'x' attr { key: 'T' value { type: DT_FLOAT } }")
    kernel = tfraw.CreateOpKernel("CPU", device, tfraw.cpu_allocator(), node, 0, tfraw.Status())
    given = Tensor(tfraw.AllocatorWrapper(tfraw.cpu_allocator()), tfraw.DT_FLOAT, [4])
    params = tfraw.OpKernelContext.Params().device(device).op_kernel(kernel).inputs([tfraw.TensorValue(given)])
    kernel.Compute(context := tfraw.OpKernelContext(params.output_attr_array(tfraw.AllocatorAttributes.array(1))))
    output = Tensor(context.mutable_output(0))
    assert output.SharesBufferWith(given)
    del given, params, context
    output.close()


def test_a_name_alone_ends_no_views(tmp_path):
    _, node = graph_of(1)
    scope, devices = tfraw.Scope.NewRootScope(), tfraw.StaticDeviceMgr(cpu())
    tfraw.Env.Default().GetFileSystemForFile("a", files := tfraw.FileSystem.null()).check()
    edges, graph, device = node.in_edges(), scope.graph(), devices.HostCPU()
    node.ClearAttr("absent"), scope.ClearColocation(), devices.ClearContainers([])
    assert not tfraw.Env.Default().DeleteFile(str(tmp_path / "absent")).ok()
    assert (edges.size(), graph.num_nodes(), device.device_type()) == (1, 2, "CPU")
    files.FileExists(str(tmp_path)).check()


def cpu():
    return tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), TASK)


def test_a_span_may_contain_the_output():
    parts = tfraw.TensorVector([Tensor.from_value([1, 2]), Tensor.from_value([3])])
    tfraw.tensor.Concat(parts, parts[0]).check()
    assert parts[0].numpy().tolist() == [1, 2, 3]


def test_a_lock_notices_that_its_mutex_was_unlocked_by_hand():
    mutex = tfraw.mutex()
    with tfraw.mutex_lock(mutex) as lock:
        with pytest.raises(ValueError, match="locked for writing"):
            mutex.unlock_shared()
        mutex.unlock()
        with pytest.raises(ValueError, match="not locked"):
            tfraw.condition_variable().wait(lock)
    with tfraw.tf_shared_lock(mutex):
        mutex.unlock_shared()
    assert mutex.try_lock()
    mutex.unlock()


def test_a_value_may_come_after_its_timeout():
    device, key = f"{TASK}/device:CPU:0", tfraw.Rendezvous.ParsedKey()
    tfraw.Rendezvous.ParseKey(tfraw.Rendezvous.CreateKey(device, 1, device, "e", tfraw.FrameAndIter(0, 0)), key).check()
    place, args, value, is_dead = tfraw.NewLocalRendezvous(1), tfraw.Rendezvous.Args(), Tensor(), tfraw.BoolPointer(1)
    assert "Timed out" in place.Recv(key, args, value, is_dead, 1).message()
    for number in (1.0, 2.0):  # The abandoned call takes the first.
        place.Send(key, args, Tensor.from_value(number), False).check()
    place.Recv(key, args, value, is_dead, 1000).check()
    assert value.numpy() == 2


def race(first, second):
    def repeat(call):
        while time.monotonic() < end:
            with contextlib.suppress(RuntimeError):
                call()

    end = time.monotonic() + 0.5
    thread = threading.Thread(target=repeat, args=[first])
    thread.start()
    repeat(second)
    thread.join()


def test_threads_take_turns_through_a_holder_and_with_a_builder():
    node, builder = NodeDef(), tfraw.NodeDefBuilder("n", "NoOp")
    source = NodeDef.from_text("".join(f"attr {{ key: 'a{i}' value {{ s: '{LONG}' }} }}" for i in range(300)))
    race(lambda: node.CopyFrom(source), tfraw.AttrSlice(node).DebugString)
    race(lambda: builder.ControlInput(LONG), lambda: builder.Finalize(NodeDef()).ok())


def test_a_callback_that_fails_alike_many_times_is_reported_once(monkeypatch):
    monkeypatch.setattr(sys, "unraisablehook", (reported := []).append)
    with pytest.raises(ZeroDivisionError):
        tfraw.DFS(graph_of(5)[0], lambda node: 1 / 0, lambda node: None)
    assert len(reported) == 1  # Besides the first, which was raised.


def test_a_buffer_takes_other_data():
    buffer = tfraw.TF_NewBufferFromString(LONG.encode(), len(LONG))
    assert buffer.data(b"ab").length(2).getStringBytes() == b"ab"
    buffer.close()


def marked_as_deleted():
    graph = tfraw.TF_NewGraph()
    with tfraw.TF_NewSession(graph, tfraw.TF_NewSessionOptions(), tfraw.TF_NewStatus()):
        graph.delete_requested(True)


def returned_into_an_operation():
    graph, status = tfraw.TF_NewGraph(), tfraw.TF_NewStatus()
    operation = tfraw.TF_FinishOperation(tfraw.TF_NewOperation(graph, "NoOp", "n"), status)
    tfraw.TF_ImportGraphDefResultsReturnOperations(tfraw.TF_ImportGraphDefResults(), tfraw.IntPointer(1), operation)


def unknown_field():
    fields = tfraw.protobuf.UnknownFieldSet()
    fields.AddVarint(1, 1)
    return fields.field(0)


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: tfraw.port.EncodeStringList(tfraw.tstring("a"), 2, tfraw.StdString()), IndexError, "2 elements"),
        (lambda: tfraw.NewSession(tfraw.SessionOptions().env(None)), ValueError, "env is not set"),
        (lambda: tfraw.thread.ThreadPool(tfraw.Env.Default(), "p", 2**31 - 1), ValueError, "at most"),
        (lambda: tfraw.TF_GetBuffer(tfraw.TF_NewBuffer().length(1)), ValueError, "no data"),
        (lambda: tfraw.DynamicDeviceMgr().AddDevices([None]), ValueError, "is null"),
        (lambda: tfraw.grappler.GrapplerItem().fetch(["a"]).MainOpsFanin(), tfraw.StatusError, "terminal node"),
        (
            lambda: tfraw.GraphDefBuilder(tfraw.GraphDefBuilder.kFailImmediately).opts().StatusToString(),
            ValueError,
            "no Status",
        ),
        (lambda: inference([[1]]), tfraw.StatusError, "inputs"),
        (returned_into_an_operation, TypeError, "something other"),
        (marked_as_deleted, ValueError, "has sessions"),
        (lambda: tfraw.protobuf.UnknownFieldSet().field(0), IndexError, "out of range"),
        (lambda: unknown_field().group(), ValueError, "not a group"),
        (lambda: tfraw.TStringOutputStream(tfraw.tstring()).WriteAliasedRaw(b"a", 1), ValueError, "aliasing"),
        (lambda: tfraw.Cord("").Chunks().end().increment(), IndexError, "at its end"),
        (lambda: tfraw.gradient.RegisterOp("Square", lambda *_: None), ValueError, "already"),
        (lambda: inference([], [tfraw.PartialTensorShapeDataTypePairVector()]), ValueError, "handle data"),
        (lambda: tfraw.shape_inference.GatherNdShape(inference([])), tfraw.StatusError, "inputs"),
        (lambda: tfraw.shape_inference.SliceShape(inference([[1], [1]])), ValueError, "more inputs"),
        (
            lambda: tfraw.TensorCApi.MakeTensor(tfraw.TF_FLOAT, [9], tfraw.TensorCApi.Buffer(Tensor.from_value(1.0))),
            ValueError,
            "buffer",
        ),
        (
            lambda: tfraw.InMemoryRunStepResponse().AddTensorFromRunGraphResponse(
                "y", tfraw.OwnedProtoRunGraphResponse(), 0
            ),
            IndexError,
            "out of range",
        ),
    ],
)
def test_mistakes_raise(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()


def test_a_list_of_nodes_has_no_nulls_and_no_removed_ones():
    graph, node = graph_of(1)
    options, nodes = tfraw.GraphDefBuilder.Options(graph, tfraw.Status()), tfraw.NodeVector([node])
    with pytest.raises(ValueError, match="null"):
        options.WithControlInputs([None])
    graph.RemoveNode(node)
    with pytest.raises(ValueError, match="no longer valid"):
        options.WithControlInputs(nodes)


def test_a_message_serializes_itself_into_its_own_field():
    node = NodeDef.from_text(f"name: '{LONG}' op: 'o'")
    expected = b"o" + node.SerializeAsString()
    assert node.AppendToString(field := node.mutable_op())
    assert bytes(field) == expected


def test_an_arena_whose_allocator_fails():
    options = tfraw.protobuf.ArenaOptions().block_alloc(lambda size: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        tfraw.protobuf.Arena(options)


@pytest.mark.parametrize("null", [None, tfraw.NULL])
def test_an_arena_whose_allocator_gives_null(null):
    options = tfraw.protobuf.ArenaOptions().block_alloc(lambda size: null)
    with pytest.raises(MemoryError):
        tfraw.protobuf.Arena(options)


def test_a_list_of_c_strings_has_no_nulls():
    names, node = tfraw.ConstCharPtrVector(), tfraw.NodeDef()
    names.resize(2)
    with pytest.raises(ValueError, match="is null"):
        tfraw.AddNodeAttr("names", names, node)
    with pytest.raises(ValueError, match="is null"):
        tfraw.NodeDefBuilder("n", "NoOp").Attr("names", names)
    assert not node.attr_size()


def test_a_resources_node_keeps_the_builder_that_it_lies_in():
    variable, node = tfraw.Var(tfraw.DT_FLOAT), tfraw.Node.null()
    variable.tensor().put(tfraw.Tensor(1.5))
    variable.AsGraphDef(tfraw.GraphDefBuilder(), node).check()
    assert node.type_string() == "Identity"


def test_a_refiner_keeps_the_graph_that_was_imported_through_it():
    registry = tfraw.OpRegistry.Global()
    graph, refiner = tfraw.Graph(registry), tfraw.ShapeRefiner(tfraw.TF_GRAPH_DEF_VERSION, registry)
    text = 'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }'
    tfraw.ImportGraphDef(tfraw.ImportGraphDefOptions(), tfraw.GraphDef.from_text(text), graph, refiner).check()
    context = refiner.GetContext(*graph.op_nodes())
    before = context.DebugString()
    del graph
    assert "DT_FLOAT" in before and context.DebugString() == before


def test_a_class_that_derives_from_a_pair_compares_as_one():
    first, same, other = (tfraw.SafeTensorId(LONG, index) for index in (1, 1, 2))
    assert first == same != other and first == (LONG, 1) and first != LONG and len({first, same, other}) == 2
