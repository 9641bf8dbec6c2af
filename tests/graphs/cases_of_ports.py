"""Programs in the manner of TensorFlow's and JavaCPP's own, as a person would port them."""

import numpy as np
import pytest

import tfraw
from tfraw import DT_FLOAT, DT_INT32, TF_CHECK_OK, ops
from tfraw import FunctionDefHelper as FDH

TASK = "/job:localhost/replica:0/task:0"
CPU = f"{TASK}/device:CPU:0"


def library_of(*functions):
    library = tfraw.FunctionLibraryDefinition(tfraw.OpRegistry.Global(), tfraw.FunctionDefLibrary())
    for function in functions:
        TF_CHECK_OK(library.AddFunctionDef(function))
    return library


def tripled():
    return FDH.Define(
        "Tripled",
        ["x: T"],
        ["y: T"],
        ["T: {float, int32}"],
        [
            FDH.Const("three", 3),
            (["scale"], "Cast", ["three"], [("SrcT", DT_INT32), ("DstT", "$T")]),
            FDH.Node(["y"], "Mul", ["x", "scale"], [("T", FDH.AttrValueWrapper("$T"))]),
        ],
    )


def cpu_devices(count=1):
    options, devices = tfraw.SessionOptions(), []
    options.config().mutable_device_count()["CPU"] = count
    TF_CHECK_OK(tfraw.DeviceFactory.AddDevices(options, TASK, devices))
    return devices


def attrs(**values):
    return {name: FDH.AttrValueWrapper(value).proto() for name, value in values.items()}


def test_attribute_values():
    made = attrs(t="$T", s="text", n=3, sizes=[1, 2], names=["a"], f=FDH.FunctionRef("F", [("T", DT_FLOAT)]))
    assert (made["t"].placeholder(), made["s"].s(), made["n"].i()) == ("T", b"text", 3)
    assert (list(made["sizes"].list().i()), list(made["names"].list().s())) == ([1, 2], [b"a"])
    assert made["f"].func().attr()["T"].type() is DT_FLOAT


def test_a_function_is_instantiated():
    library, result = library_of(), tfraw.InstantiationResult()
    TF_CHECK_OK(tfraw.InstantiateFunction(tripled(), tfraw.AttrSlice(attrs(T=DT_FLOAT)), library.LookUpOpDef, result))
    assert (list(result.arg_types()), [node.op() for node in result.nodes()][-2:]) == ([DT_FLOAT], ["Mul", "_Retval"])


def test_a_function_runs_with_a_rendezvous_from_python():
    manager, steps = tfraw.StaticDeviceMgr(cpu_devices(2)), []

    def make(step, devices):
        steps.append(step)
        return tfraw.IntraProcessRendezvous(manager)

    factory = tfraw.Rendezvous.Factory(lambda step, devices, out: make(step, devices))
    runtime = tfraw.ProcessFunctionLibraryRuntime(
        manager, tfraw.Env.Default(), None, tfraw.TF_GRAPH_DEF_VERSION, library_of(tripled()),
        tfraw.OptimizerOptions(), tfraw.thread.ThreadPool(tfraw.Env.Default(), "ports", 2), None, None, factory,
    )  # fmt: skip
    options = tfraw.FunctionLibraryRuntime.InstantiateOptions().target(CPU).is_multi_device_function(True)
    options.input_devices([CPU]).output_devices([f"{TASK}/device:CPU:1"])
    handle, results = tfraw.SizeTPointer(1), []
    TF_CHECK_OK(runtime.Instantiate("Tripled", tfraw.AttrSlice(attrs(T=DT_FLOAT)), options, handle))
    TF_CHECK_OK(runtime.RunSync(tfraw.FunctionLibraryRuntime.Options(), handle.get(), [np.float32([1, 2])], results))
    assert (results[0].numpy().tolist(), len(steps)) == ([3, 6], 1)


def test_a_factory_fills_its_ref_count_pointer():
    factory = tfraw.Rendezvous.Factory(lambda step, devices, out: out.put(tfraw.NewLocalRendezvous()) and None)
    TF_CHECK_OK(factory(1, tfraw.StaticDeviceMgr(cpu_devices()), made := tfraw.Rendezvous.null()))
    key, args, received = tfraw.Rendezvous.ParsedKey(), tfraw.Rendezvous.Args(), tfraw.Tensor()
    TF_CHECK_OK(tfraw.Rendezvous.ParseKey(tfraw.Rendezvous.CreateKey(CPU, 1, CPU, "x", tfraw.FrameAndIter(0, 0)), key))
    TF_CHECK_OK(made.Send(key, args, tfraw.Tensor(7), False))
    TF_CHECK_OK(made.Recv(key, args, received, tfraw.BoolPointer(1)))
    assert (received.numpy(), made.RefCountIsOne()) == (7, True)


def test_a_while_loop():
    scope, outputs = tfraw.Scope.NewRootScope(), []

    def condition(inner, values, result):
        result.put(ops.Less(inner, values[0], 10))
        return inner.status()

    def body(inner, values, results):
        results.extend([ops.Add(inner, values[0], 1), ops.Add(inner, values[1], values[0])])
        return inner.status()

    TF_CHECK_OK(ops.BuildWhileLoop(scope, [ops.Const(scope, 0), ops.Const(scope, 0)], condition, body, "sum", outputs))
    with tfraw.ScopeSession(scope) as session:
        assert [int(np.asarray(each)) for each in session.run(outputs)] == [10, 45]


@pytest.mark.parametrize("is_subclass", [False, True])
def test_a_kernel_on_a_bare_device(is_subclass):
    asked = []
    if is_subclass:

        class Dummy(tfraw.DeviceBase):
            def GetAllocator(self, attributes):
                asked.append(attributes.on_host())
                return tfraw.cpu_allocator()

    device, node = (Dummy if is_subclass else tfraw.DeviceBase)(tfraw.Env.Default()), tfraw.NodeDef()
    TF_CHECK_OK(tfraw.NodeDefBuilder("n", "Neg").Input("x", 0, DT_FLOAT).Finalize(node))
    kernel = tfraw.CreateOpKernel(
        tfraw.DEVICE_CPU, device, tfraw.cpu_allocator(), node, tfraw.TF_GRAPH_DEF_VERSION, status := tfraw.Status()
    )
    TF_CHECK_OK(status)
    x = tfraw.Tensor(np.float32([1, 2]))
    params = tfraw.OpKernelContext.Params().device(device).op_kernel(kernel).inputs([tfraw.TensorValue(x)])
    params.output_attr_array(tfraw.AllocatorAttributes()).forward_from_array(tfraw.IntPointer([params.kNeverForward]))
    kernel.Compute(context := tfraw.OpKernelContext(params))
    assert (context.mutable_output(0).numpy().tolist(), bool(asked)) == ([-1, -2], is_subclass)


def test_shape_inference():
    node, data = tfraw.NodeDef(), tfraw.OpRegistry.Global().LookUp("MatMul")
    TF_CHECK_OK(tfraw.NodeDefBuilder("m", "MatMul").Input("a", 0, DT_FLOAT).Input("b", 0, DT_FLOAT).Finalize(node))
    shapes = [tfraw.PartialTensorShape(2, -1), tfraw.PartialTensorShape(3, 4)]
    context = tfraw.shape_inference.InferenceContext(
        tfraw.TF_GRAPH_DEF_VERSION, node, data.op_def(), shapes, [], [], []
    )
    TF_CHECK_OK(context.Run(data.shape_inference_fn()))
    assert context.DebugString(context.output(0)) == "[2,4]"


def test_nodes_take_braced_inputs():
    graph, source, total = tfraw.Graph(tfraw.OpRegistry.Global()), tfraw.Node.null(), tfraw.Node.null()
    TF_CHECK_OK(tfraw.NodeBuilder("x", "Placeholder").Attr("dtype", DT_FLOAT).Finalize(graph, source))
    TF_CHECK_OK(tfraw.NodeBuilder("sum", "AddN").Input([source, (source, 0)]).Finalize(graph, total))
    assert [edge.src().name() for edge in total.in_edges()] == ["x", "x"]


def test_javacpps_first_sample():
    scope, graph, results = tfraw.Scope.NewRootScope(), tfraw.GraphDef(), tfraw.TensorVector()
    a = ops.Const(scope, tfraw.Tensor.create(np.float32([3, 2, -1, 0]), tfraw.TensorShape(2, 2)))
    x = ops.Placeholder(scope.WithOpName("x"), DT_FLOAT)
    ops.MatMul(scope.WithOpName("y"), a, x)
    TF_CHECK_OK(scope.ToGraphDef(graph))
    fed = tfraw.Tensor(DT_FLOAT, tfraw.TensorShape(2, 1))
    fed.createBuffer().put(0, 1.0).put(1, 2.0)
    with tfraw.Session(tfraw.SessionOptions()) as session:
        TF_CHECK_OK(session.Create(graph))
        feeds = tfraw.StringTensorPairVector(["x"], [fed])
        TF_CHECK_OK(session.Run(feeds, tfraw.StringVector("y:0"), tfraw.StringVector(), results))
        with pytest.raises(tfraw.StatusError, match="nothing"):
            TF_CHECK_OK(session.Run(feeds, ["nothing:0"], [], results := tfraw.TensorVector(results)))
    assert (list(fed.createBuffer(1)), fed.createIndexer().shape) == ([2], (2, 1))


def test_javacpps_constructors_refuse_mistakes():
    with pytest.raises(TypeError):
        tfraw.TensorShape(5)
    with pytest.raises(ValueError):
        tfraw.TensorShape(2, -1)
    with pytest.raises(ValueError):
        tfraw.Tensor.create([1, 2, 3], [2, 2])
    with pytest.raises(tfraw.StatusError):
        tfraw.Session(tfraw.SessionOptions().target("nowhere://"))


def test_the_c_api_with_its_status_codes():
    status, graph = tfraw.TF_Status.newStatus(), tfraw.TF_Graph.newGraph()
    value = tfraw.TF_Tensor.newTensor(tfraw.TF_FLOAT, [2], tfraw.FloatPointer([1, 2]))
    description = tfraw.TF_NewOperation(graph, "Const", "c")
    tfraw.TF_SetAttrTensor(description, "value", value, status)
    tfraw.TF_SetAttrType(description, "dtype", tfraw.TF_FLOAT)
    constant = tfraw.TF_FinishOperation(description, status)
    description = tfraw.TF_NewOperation(graph, "AddN", "sum")
    tfraw.TF_AddInputList(description, [(constant, 0), tfraw.TF_Output(constant, 0)], 2)
    total = tfraw.TF_FinishOperation(description, status)
    session, out = tfraw.TF_Session.newSession(graph, tfraw.TF_SessionOptions.newSessionOptions(), status), [None]
    tfraw.TF_SessionRun(session, None, None, None, 0, [(total, 0)], out, 1, None, 0, None, status)
    assert tfraw.TF_GetCode(status) is tfraw.TF_OK
    assert list(tfraw.FloatPointer(tfraw.TF_TensorData(out[0])).capacity(2)) == [2, 4]
    tfraw.TF_FinishOperation(tfraw.TF_NewOperation(graph, "Neg", "lacks_an_input"), status)
    assert tfraw.TF_GetCode(status) == tfraw.TF_INVALID_ARGUMENT == 3


def test_the_eager_c_api():
    status, out, count = tfraw.TF_NewStatus(), [None], tfraw.IntPointer([1])
    context = tfraw.TFE_NewContext(tfraw.TFE_NewContextOptions(), status)
    tensor = tfraw.TF_Tensor.allocateTensor(tfraw.TF_INT32, [], 4)
    tfraw.IntPointer(tfraw.TF_TensorData(tensor)).put(6)
    op = tfraw.TFE_NewOp(context, "Square", status)
    tfraw.TFE_OpAddInput(op, tfraw.TFE_NewTensorHandle(tensor, status), status)
    tfraw.TFE_Execute(op, out, count, status)
    assert tfraw.TF_GetCode(status) is tfraw.TF_OK
    assert tfraw.IntPointer(tfraw.TF_TensorData(tfraw.TFE_TensorHandleResolve(out[0], status))).get() == 36
