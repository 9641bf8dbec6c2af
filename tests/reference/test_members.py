"""The members of the reference listings that the examples do not show."""

import numpy as np
import pytest

import tfraw
from support import run_script
from tfraw import OpKernelContext, Tensor, TensorValue, ops
from tfraw_codegen.listings import REFERENCE_LISTING, read_listings

Params = OpKernelContext.Params
REMOVED = {"is_eager", "record_tensor_accesses", "create_rendezvous", "input_device_contexts"}
SETTERS = [
    member
    for member in read_listings([REFERENCE_LISTING]).members
    if member.owner == "OpKernelContext.Params" and member.params and member.params[0].name in ("setter", "fn")
]


@pytest.fixture(scope="module")
def device():
    return tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), "/job:localhost/replica:0/task:0")


def node_of(op, inputs):
    node = tfraw.NodeDef()
    builder = tfraw.NodeDefBuilder("node", op)
    for index in range(inputs):
        builder.Input(f"x{index}", 0, tfraw.DT_FLOAT)
    builder.Finalize(node).check()
    return node


def kernel_of(device, op="AddV2", inputs=2):
    kernel = tfraw.OpKernel.null()
    tfraw.CreateOpKernel("CPU", device, tfraw.cpu_allocator(), None, node_of(op, inputs), 0, kernel).check()
    return kernel


def floats(*values):
    return Tensor.from_numpy(np.array(values, np.float32), copy=True)


@pytest.mark.parametrize("setter", SETTERS, ids=lambda member: member.name)
def test_every_listed_field_reads_what_was_written(setter):
    params, name, java_type = Params(), setter.name, setter.params[0].type
    if name in REMOVED:
        with pytest.raises(AttributeError, match=f"{name} is not bound: it was removed"):
            getattr(params, name)
        return
    field, calls = getattr(params, name), []
    values = {
        "long": (2**40, lambda read: read == 2**40),
        "boolean": (True, lambda read: read is True),
        "BytePointer": ("a\0b", lambda read: read == "a\0b"),
        "IntPointer": (tfraw.IntPointer([Params.kNeverForward]), lambda read: read.get() == -2),
        "FrameAndIter": (tfraw.FrameAndIter(3, 4), lambda read: (read.frame_id(), read.iter_id()) == (3, 4)),
        "TensorValueVector": ([TensorValue(Tensor(5))], lambda read: np.asarray(read[0].tensor()) == 5),
        "AllocatorAttributesVector": (tfraw.AllocatorAttributesVector(2), lambda read: len(read) == 2),
        "tensorflow.Fn": (lambda: calls.append(1), lambda read: read() or calls == [1]),
        "Pointer": (lambda work: work(), lambda read: read(lambda: calls.append(1)) or calls == [1]),
        "PerOpGpuDevice": (None, lambda read: read is None),  # A CPU wheel cannot make one.
    }
    if java_type in values:
        value, is_right = values[java_type]
        assert field(value) is params
        assert is_right(field())
        return
    # The field only stores the address, so an object of the class is not needed.
    cls = tfraw.RendezvousInterface if java_type == "Rendezvous" else find_class(java_type)
    assert field() is None
    assert field(cls.from_address(4096)) is params
    assert (type(field()), tfraw.Pointer.address(field())) == (cls, 4096)
    assert field(None) is params
    assert field() is None


def find_class(name):
    return getattr(tfraw, name, None) or getattr(tfraw.checkpoint, name)


def test_constants():
    assert (Params.kNeverForward, Params.kNoReservation()) == (-2, -1)
    library = tfraw.FunctionLibraryDefinition
    names = ("kArgOp", "kDeviceArgOp", "kRetOp", "kDeviceRetOp", "kIntsOnDeviceAttr", "kGradientOp", "kFuncAttr")
    assert [getattr(library, name)() for name in names] == [
        "_Arg", "_DeviceArg", "_Retval", "_DeviceRetval", "experimental_ints_on_device", "SymbolicGradient", "f",
    ]  # fmt: skip


def test_stage_attrs_builders_return_copies():
    first = tfraw.Stage.MemoryLimit(64)
    second = first.Capacity(3).Container(tfraw.BytePointer("c")).SharedName("s").MemoryLimit(128)
    fields = lambda a: (a.capacity_(), a.memory_limit_(), a.container_(), a.shared_name_())  # noqa: E731
    assert (fields(first), fields(second)) == ((0, 64, "", ""), (3, 128, "c", "s"))
    assert fields(ops.Stage.Attrs().capacity_(1).memory_limit_(2).container_("x").shared_name_("y")) == (1, 2, "x", "y")
    assert (ops.Stage.Container("c").container_(), ops.Stage.SharedName("s").shared_name_()) == ("c", "s")


def test_both_stage_constructors():
    scope, graph = tfraw.Scope.NewRootScope(), tfraw.GraphDef()
    ops.Stage(scope.WithOpName("plain"), [ops.Const(scope, 1)])
    ops.Stage(scope.WithOpName("limited"), [1.5], ops.Stage.Capacity(4))
    scope.ToGraphDef(graph).check()
    capacities = {node.name(): node.attr()["capacity"].i() for node in graph.node() if node.op() == "Stage"}
    assert capacities == {"plain": 0, "limited": 4}


@pytest.fixture
def eager_op(device):
    manager = tfraw.StaticDeviceMgr(
        tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), "/job:a/replica:0/task:0")
    )
    library = tfraw.FunctionLibraryDefinition(tfraw.OpRegistry.Global(), tfraw.FunctionDefLibrary())
    runtimes = tfraw.ProcessFunctionLibraryRuntime(
        manager, tfraw.Env.Default(), None, 0, library, tfraw.OptimizerOptions()
    )
    return tfraw.KernelAndDeviceOp(
        None, False, runtimes.GetFLR(manager.HostCPU().name()), None, None, manager.HostCPU()
    )


def test_an_op_before_init_raises(eager_op):
    for getter in (eager_op.num_inputs, eager_op.name, eager_op.output_dtypes, lambda: eager_op.input_type(0)):
        with pytest.raises(ValueError, match="call Init first"):
            getter()
    assert eager_op.kernel() is None


def test_an_adapter_refuses_what_has_no_use_today(eager_op):
    eager_op.Init(node_of("Neg", 1), None).check()
    inputs = [TensorValue(floats(1))]
    for position, unused in ((2, tfraw.NodeExecStats()), (3, tfraw.StepStats()), (4, tfraw.GraphCollector())):
        arguments = [inputs, [], None, None, None, None]
        arguments[position] = unused
        with pytest.raises(ValueError, match="has no use for"):
            eager_op.Run(*arguments)
    with pytest.raises(IndexError):
        eager_op.input_type(1)


BAD_INPUTS = {
    "takes 2 inputs, not 1": lambda: [floats(1)],
    "wants float for input 1, not int32": lambda: [floats(1), Tensor(1)],
    "unaligned input 0": lambda: [floats(1, 2).Slice(1, 2), floats(1)],
}


@pytest.mark.parametrize("message", BAD_INPUTS)
def test_inputs_that_do_not_fit_raise(message, device, eager_op):
    inputs, kernel = [TensorValue(tensor) for tensor in BAD_INPUTS[message]()], kernel_of(device)
    params = Params().device(device).op_kernel(kernel).inputs(inputs).output_attr_array(tfraw.AllocatorAttributes())
    eager_op.Init(node_of("AddV2", 2), None).check()
    for run in (
        lambda: kernel.Compute(OpKernelContext(params)),
        lambda: eager_op.Run(inputs, [], None, None, None, None),
    ):
        with pytest.raises((ValueError, TypeError), match=message):
            run()


def test_a_context_on_incomplete_params_raises(device):
    kernel, params = kernel_of(device, "Neg", 1), Params()
    with pytest.raises(ValueError, match="device is not set"):
        OpKernelContext(params)
    with pytest.raises(ValueError, match="op_kernel is not set"):
        OpKernelContext(params.device(device))
    context = OpKernelContext(params.op_kernel(kernel).inputs([TensorValue(floats(2))]))
    with pytest.raises(ValueError, match="output_attr_array is not set"):
        kernel.Compute(context)
    params.output_attr_array(tfraw.AllocatorAttributes())
    kernel.Compute(context)
    assert np.asarray(context.mutable_output(0)) == np.negative(2)
    with pytest.raises(ValueError, match="already run"):
        kernel.Compute(context)
    with pytest.raises(IndexError):
        context.input(1)
    params.track_allocations(True)
    with pytest.raises(ValueError, match="track_allocations"):
        context.get_allocator(tfraw.AllocatorAttributes())


def test_each_create_op_kernel_can_make_a_variable():
    script = """
        import tfraw
        device = tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), "/job:a/replica:0/task:0")
        node, properties, status = tfraw.NodeDef(), tfraw.ConstNodePropertiesSharedPtr(), tfraw.Status()
        builder = tfraw.NodeDefBuilder("v", "VariableV2").Attr("dtype", tfraw.DT_FLOAT)
        builder.Attr("shape", tfraw.TensorShape([])).Finalize(node).check()
        tfraw.NodeProperties.CreateFromNodeDef(node, tfraw.OpRegistry.Global(), properties).check()
        start = ("CPU", device, tfraw.cpu_allocator())
        kernels = [tfraw.CreateOpKernel(*start, described, 0, status) for described in (node, properties)]
        for middle in ((None, node), (None, properties), (None, None, properties)):
            kernels.append(tfraw.OpKernel.null())
            tfraw.CreateOpKernel(*start, *middle, 0, kernels[-1]).check()
        print(*(kernel.type_string() for kernel in kernels))
    """
    assert run_script(script).split() == ["VariableV2"] * 5


def test_a_scoped_allocator_needs_a_scope(device):
    with pytest.raises(ValueError, match="scope_id"):
        device.GetScopedAllocator(tfraw.AllocatorAttributes(), 1)
