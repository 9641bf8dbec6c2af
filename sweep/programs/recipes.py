"""Lines of Python for what the manifest alone seldom gets right.

`@` is the new object, and `<Class>` is an object of that class from the pool.
"""

_STATUS = "tfraw.TF_NewStatus()"
_REGISTRY = "tfraw.OpRegistry.Global()"
_ENV = "tfraw.Env.Default()"
_FLOATS = "tfraw.Tensor.from_value(np.arange(32, dtype='f').reshape(2, 16))"
_ADD = "tfraw.NodeDef.from_text(ADD)"
_FUNCTION = "tfraw.FunctionDef.from_text(FUNCTION)"
_DEVICE = "tfraw.DeviceFactory.NewDevice('CPU', tfraw.SessionOptions(), TASK)"
_LIBRARY = f"tfraw.FunctionLibraryDefinition({_REGISTRY}, tfraw.GraphDef.from_text(CALLER).library())"
_FEEDS = "[('x', <Tensor>), ('y', <Tensor>)]"
_PROTO = "dtype: DT_FLOAT tensor_shape { dim { size: 2 } dim { size: 2 } } float_val: [1, 2, 3, 4]"
_FEATURE = "feature { key: 'x' value { bytes_list { value: ['a', 'b'] } } } feature { key: 'y' value {} }"
_NESTED = "func { name: 'f' attr { key: 'T' value { func { name: 'g' attr { key: 'T' value { i: 3 } } } } } }"
_BYTES = "(data := {}.SerializeAsString()), len(data)"


def _message(cls: str, *texts: str) -> list[str]:
    return [f"@ = tfraw.{cls}.from_text({text if text.isupper() else repr(text)})" for text in texts]


def _graph(text: str) -> str:
    arguments = f"tfraw.GraphConstructorOptions(), tfraw.GraphDef.from_text({text}), @"
    return f"@ = tfraw.Graph({_REGISTRY}); tfraw.ConvertGraphDefToGraph({arguments}).check()"


_C_FUNCTION = f"tfraw.TF_FunctionImportFunctionDef({_BYTES.format(_FUNCTION)}, {_STATUS})"

SEEDS: dict[str, list[str]] = {
    "Tensor": [f"@ = {_FLOATS}", "@ = tfraw.Tensor.from_value([b'a' * 40, b'b'])", "@ = tfraw.Tensor.from_value(3.0)"],
    "TensorShape": ["@ = tfraw.TensorShape([2, 16])", "@ = tfraw.TensorShape([1, 2, 1, 2, 1, 2, 1, 2])"],
    "PartialTensorShape": ["@ = tfraw.PartialTensorShape([2, -1])"],
    "TensorSlice": ["@ = tfraw.TensorSlice(2)"],
    "NodeDef": _message("NodeDef", "ADD"),
    "GraphDef": _message("GraphDef", "GRAPH", "CALLER"),
    "FunctionDef": _message("FunctionDef", "FUNCTION"),
    "AttrValue": _message("AttrValue", _NESTED, f"tensor {{ {_PROTO} }}", "list { s: ['a', 'b'] shape {} shape {} }"),
    "TensorProto": _message("TensorProto", _PROTO),
    "Example": _message("Example", f"features {{ {_FEATURE} }}"),
    "MetaGraphDef": ["@ = tfraw.MetaGraphDef(); @.mutable_graph_def().CopyFrom(<GraphDef>)"],
    "OpDef": [f"found = tfraw.OpDef.null(); {_REGISTRY}.LookUpOpDef('AddV2', found).check(); @ = tfraw.OpDef(found)"],
    "AttrSlice": ["@ = tfraw.AttrSlice(<NodeDef>)"],
    "TensorVector": [f"@ = tfraw.TensorVector([<Tensor>, {_FLOATS}])"],
    "TensorShapeVector": ["@ = tfraw.TensorShapeVector([[2, 3], [4]])"],
    "StringVector": ["@ = tfraw.StringVector(['x', 'sum'])"],
    "StringTensorPairVector": [f"@ = tfraw.StringTensorPairVector({_FEEDS})"],
    "NodeDefVector": ["@ = tfraw.NodeDefVector(list(tfraw.GraphDef.from_text(GRAPH).node()))"],
    "NodeVector": ["@ = tfraw.NodeVector(list(<Graph>.op_nodes()))"],
    "StringAttrValueMap": ["@ = <NodeDef>.mutable_attr()"],
    "NodeDefRepeatedPtrField": ["@ = <GraphDef>.mutable_node()"],
    "Status": ["@ = tfraw.Status()", "@ = tfraw.Status(tfraw.StatusCode.kInvalidArgument, 'an error')"],
    "OpRegistryInterface": [f"@ = {_REGISTRY}"],
    "Graph": [_graph("GRAPH"), _graph("CALLER")],
    "Node": [f"@ = <Graph>.FindNodeId({number})" for number in (2, 3, 4, 5)],
    "Edge": ["@ = <Graph>.FindEdgeId(1)", "@ = <Graph>.FindEdgeId(2)"],
    "NodeBuilder": ["@ = tfraw.NodeBuilder('built', 'Square').Input(<Node>)"],
    "NodeDefBuilder": ["@ = tfraw.NodeDefBuilder('built', 'Square').Input('x', 0, tfraw.DT_FLOAT)"],
    "ShapeRefiner": [f"@ = tfraw.ShapeRefiner(0, {_REGISTRY})"],
    "ImportGraphDefOptions": ["@ = tfraw.ImportGraphDefOptions().prefix('p'); @.return_nodes().push_back('sum')"],
    "Scope": ["@ = tfraw.Scope.NewRootScope()"],
    "Output": ["@ = tfraw.ops.Const(<Scope>, 2.0)", "@ = tfraw.ops.Placeholder(<Scope>, tfraw.DT_FLOAT).output()"],
    "Input": ["@ = tfraw.Input(<Output>)"],
    "FunctionLibraryDefinition": [f"@ = {_LIBRARY}"],
    "Device": [f"@ = {_DEVICE}"],
    "DeviceBase": [f"@ = {_DEVICE}"],
    "DeviceMgr": [f"@ = tfraw.StaticDeviceMgr({_DEVICE})"],
    "ProcessFunctionLibraryRuntime": [
        f"@ = tfraw.ProcessFunctionLibraryRuntime(<DeviceMgr>, {_ENV}, None, 0, <FunctionLibraryDefinition>, "
        "tfraw.OptimizerOptions(), <thread.ThreadPool>)"
    ],
    "FunctionLibraryRuntime": [
        "@ = <ProcessFunctionLibraryRuntime>.GetFLR(TASK + '/device:CPU:0'); "
        "@.Instantiate('f', tfraw.AttrSlice(), tfraw.SizeTPointer(1)).check()"
    ],
    "Session": ["@ = tfraw.NewSession(tfraw.SessionOptions()); @.Create(<GraphDef>).check()"],
    "OpKernel": [f"@ = tfraw.CreateOpKernel('CPU', <Device>, tfraw.cpu_allocator(), {_ADD}, 0, tfraw.Status())"],
    "TensorValue": ["@ = tfraw.TensorValue(<Tensor>)"],
    "OpKernelContext.Params": [
        "@ = tfraw.OpKernelContext.Params().device(<Device>).op_kernel(<OpKernel>).inputs([<TensorValue>] * 2); "
        "@.output_attr_array(tfraw.AllocatorAttributes.array(8)).resource_manager(<ResourceMgr>)"
    ],
    "OpKernelContext": ["@ = tfraw.OpKernelContext(<OpKernelContext.Params>)"],
    "KernelAndDeviceOp": [
        "@ = tfraw.KernelAndDeviceOp(None, False, <FunctionLibraryRuntime>, None, None, <DeviceMgr>.HostCPU()); "
        f"@.Init({_ADD}, None).check()"
    ],
    "Allocator": [
        "@ = tfraw.cpu_allocator()",
        "@ = tfraw.AllocatorWrapper(tfraw.cpu_allocator())",
        "@ = OwnAllocator()",
        "@ = OwnWrapper(tfraw.AllocatorWrapper(OwnAllocator()))",
    ],
    "AllocatorFactory": ["@ = OwnFactory()"],
    "ResourceBase": ["@ = OwnResource()"],
    "TrackingAllocator": ["@ = tfraw.TrackingAllocator(tfraw.cpu_allocator(), True)"],
    "ResourceMgr": ["@ = tfraw.ResourceMgr()", "@ = <Device>.resource_manager()"],
    "ResourceHandle": ["@ = tfraw.ResourceHandle(); @.set_name('x'); @.set_container('localhost')"],
    "Rendezvous": ["@ = tfraw.NewLocalRendezvous(1)"],
    "CancellationManager": ["@ = tfraw.CancellationManager()"],
    "thread.ThreadPool": [f"@ = tfraw.thread.ThreadPool({_ENV}, 'pool', 1)"],
    "mutex": ["@ = tfraw.mutex()"],
    "Env": [f"@ = {_ENV}"],
    "WritableFile": [f"@ = tfraw.WritableFile.null(); {_ENV}.NewWritableFile('written', @).check()"],
    "RandomAccessFile": [
        f"file = tfraw.WritableFile.null(); {_ENV}.NewWritableFile('records', file).check(); "
        "tfraw.io.RecordWriter(file).WriteRecord(b'r' * 40).check(); file.Close().check(); "
        f"@ = tfraw.RandomAccessFile.null(); {_ENV}.NewRandomAccessFile('records', @).check()"
    ],
    "io.RecordWriter": [
        f"@ = tfraw.io.RecordWriter(<WritableFile>, tfraw.io.RecordWriterOptions.CreateRecordWriterOptions({how!r}))"
        for how in ("", "GZIP")
    ],
    "io.SequentialRecordReader": ["@ = tfraw.io.SequentialRecordReader(<RandomAccessFile>)"],
    "BundleWriter": [f"@ = tfraw.BundleWriter({_ENV}, 'new_bundle')"],
    "BundleReader": [
        f"bundle = tfraw.BundleWriter({_ENV}, 'bundle'); bundle.Add('x', {_FLOATS}).check(); bundle.Finish().check(); "
        f"@ = tfraw.BundleReader({_ENV}, 'bundle'); @.Seek('x')"
    ],
    "TSL_Status": [f"@ = {_STATUS}"],
    "TF_Buffer": ["@ = tfraw.TF_NewBuffer()", f"@ = tfraw.TF_NewBufferFromString({_BYTES.format('<GraphDef>')})"],
    "TF_Tensor": [
        "@ = tfraw.TF_AllocateTensor(tfraw.TF_FLOAT, [2, 2], 2, 16)",
        "@ = tfraw.TF_NewTensor(tfraw.TF_FLOAT, [64], 1, tfraw.FloatPointer([1.0] * 64), 256, lambda *_: None, None)",
    ],
    "TF_Graph": [
        "@ = tfraw.TF_NewGraph(); tfraw.TF_GraphImportGraphDef(@, tfraw.TF_NewBufferFromString("
        f"{_BYTES.format('tfraw.GraphDef.from_text(CALLER)')}), tfraw.TF_NewImportGraphDefOptions(), {_STATUS})"
    ],
    "TF_Operation": [f"@ = tfraw.TF_GraphOperationByName(<TF_Graph>, {name!r})" for name in ("x", "sum", "call")],
    "TF_Output": ["@ = tfraw.TF_Output().oper(<TF_Operation>).index(0)"],
    "TF_Input": ["@ = tfraw.TF_Input().oper(<TF_Operation>).index(0)"],
    "TF_OperationDescription": [
        "@ = tfraw.TF_NewOperation(<TF_Graph>, 'Square', 'built'); tfraw.TF_AddInput(@, <TF_Output>)"
    ],
    "TF_Function": [f"@ = {_C_FUNCTION}"],
    "TF_Session": [f"@ = tfraw.TF_NewSession(<TF_Graph>, tfraw.TF_NewSessionOptions(), {_STATUS})"],
    "TFE_Context": [f"@ = tfraw.TFE_NewContext(tfraw.TFE_NewContextOptions(), {_STATUS})"],
    "TFE_TensorHandle": [f"@ = tfraw.TFE_NewTensorHandle(<TF_Tensor>, {_STATUS})"],
    "TFE_Op": [
        f"@ = tfraw.TFE_NewOp(<TFE_Context>, 'Square', {_STATUS}); "
        f"tfraw.TFE_OpAddInput(@, <TFE_TensorHandle>, {_STATUS})"
    ],
}

# Calls that random arguments would seldom get right, and those that the manifest does not list. By member.
IDIOMS: dict[str, str] = {
    "Tensor.numpy": "@ = <Tensor>.numpy()",
    "Tensor.from_numpy": "@ = tfraw.Tensor.from_numpy(<Tensor>.numpy(), copy=False)",
    "Tensor.__init__": "@ = tfraw.Tensor(<Allocator>, tfraw.DT_FLOAT, [2, 16])",
    "Graph.AddNode": "@ = <Graph>.AddNode(tfraw.NodeDef.from_text(\"name: 'added' op: 'NoOp'\"))",
    "Graph.op_nodes": "@ = list(<Graph>.op_nodes())[-1]",
    "Node.in_edges": "@ = min(<Node>.in_edges(), key=lambda edge: edge.id())",
    "ImportGraphDef": "@ = tfraw.ImportGraphDefResults(); "
    "tfraw.ImportGraphDef(<ImportGraphDefOptions>, <GraphDef>, <Graph>, None, @).check()",
    "FunctionLibraryDefinition.ReplaceFunction": "<FunctionLibraryDefinition>.ReplaceFunction('f', <FunctionDef>).ok()",
    "ops.AddV2": "@ = tfraw.ops.AddV2(<Scope>, <Output>, <Output>).z()",
    "ops.Const": "@ = tfraw.ops.Const(<Scope>, <Tensor>)",
    "ops.Split": "@ = tfraw.ops.Split(<Scope>, 0, [1.0, 2.0], 2).output()",
    "ops.VarHandleOp": "@ = tfraw.ops.VarHandleOp(<Scope>, tfraw.DT_FLOAT, [2]).resource()",
    "ScopeSession.run": "@ = tfraw.ScopeSession(<Scope>).run(<Output>)",
    "Session.Run": f"@ = tfraw.TensorVector(); <Session>.Run({_FEEDS}, ['square', 'sum'], [], @).check()",
    "FunctionLibraryRuntime.RunSync": "@ = tfraw.TensorVector(); "
    "<FunctionLibraryRuntime>.RunSync(tfraw.FunctionLibraryRuntime.Options(), 0, [<Tensor>], @).check()",
    "FunctionLibraryRuntime.GetFunctionBody": "@ = <FunctionLibraryRuntime>.GetFunctionBody(0)",
    "OpKernel.Compute": "<OpKernel>.Compute(<OpKernelContext>); @ = <OpKernelContext>.mutable_output(0)",
    "TF_SessionRun": "@ = tfraw.TF_Tensor.null(); "
    "tfraw.TF_SessionRun(<TF_Session>, None, tfraw.TF_Output().oper(tfraw.TF_GraphOperationByName(<TF_Graph>, 'x'))"
    f".index(0), [<TF_Tensor>], 1, <TF_Output>, @, 1, None, 0, None, {_STATUS})",
    "TFE_Execute": "@ = tfraw.TFE_TensorHandle.null(); "
    f"tfraw.TFE_Execute(<TFE_Op>, @, tfraw.IntPointer([1]), {_STATUS})",
}

# Whole uses of objects of their own, so nothing that came before can make them wrong. By what they try.
VALID: dict[str, str] = {
    "a node after another is removed": f"{_graph('GRAPH')}; "
    "node = @.FindNodeId(2); @.RemoveNode(@.FindNodeId(5)); node.name()",
    "a node after an edge is removed": f"{_graph('GRAPH')}; "
    "node = @.FindNodeId(2); @.RemoveEdge(@.FindEdgeId(1)); node.name()",
    "a node after one is added": f"{_graph('GRAPH')}; node = @.FindNodeId(2); @.AddNode({_ADD}); node.name()",
    "an element after another is assigned": "@ = tfraw.GraphDef.from_text(GRAPH).mutable_node(); "
    "node = @[0]; @[1] = tfraw.NodeDef(); node.name()",
    "an element after one is added": "@ = tfraw.GraphDef.from_text(GRAPH); node = @.node(0); @.add_node(); node.name()",
    "a value after another key is erased": f"@ = {_ADD}.mutable_attr(); value = @['T']; @.erase('_note'); value.type()",
    "a field after another is cleared": f"@ = {_ADD}; value = @.attr()['T']; @.clear_input(); value.type()",
    "DeallocateRaw after GetRecordsAndUnRef": "tracker = tfraw.TrackingAllocator(tfraw.cpu_allocator(), True); "
    "block = tracker.AllocateRaw(64, 64); tracker.GetRecordsAndUnRef(); tracker.DeallocateRaw(block)",
    "fetching what is fed": "@ = tfraw.Scope.NewRootScope(); fed = tfraw.ops.Placeholder(@, tfraw.DT_FLOAT); "
    "tfraw.ScopeSession(@).run([fed, tfraw.ops.Square(@, fed)], {fed: 3.0})",
    "OptimizeGraph": f"{_graph('GRAPH')}; cpu = {_DEVICE}; devices = tfraw.DeviceSet(); devices.AddDevice(cpu); "
    f"tfraw.grappler.OptimizeGraph([], ['square'], {_LIBRARY}, devices, cpu, tfraw.ConfigProto(), 'id', "
    "tfraw.grappler.GrapplerItem.OptimizationOptions(), @).check()",
    "an index that the C API checks itself": f"@ = tfraw.TFE_NewContext(tfraw.TFE_NewContextOptions(), {_STATUS}); "
    f"tfraw.TF_DeviceListName(tfraw.TFE_ContextListDevices(@, {_STATUS}), 99, {_STATUS})",
    "a function without a gradient": "@ = tfraw.TF_NewGraph(); "
    f"tfraw.TF_GraphCopyFunction(@, {_C_FUNCTION}, None, {_STATUS})",
}
