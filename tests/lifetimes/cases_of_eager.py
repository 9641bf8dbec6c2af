"""The C++ eager classes and function runtimes, before they are ready and with unsound parts."""

import gc

import numpy as np
import pytest

import tfraw
from support import is_before
from tfraw import DT_FLOAT, NodeDef, Tensor

TASK = "/job:localhost/replica:0/task:0"
SQUARE = """
    signature { name: 'f' input_arg { name: 'a' type: DT_FLOAT } output_arg { name: 'b' type: DT_FLOAT } }
    node_def { name: 'n' op: 'Square' input: 'a' attr { key: 'T' value { type: DT_FLOAT } } }
    ret { key: 'b' value: 'n:y:0' }"""


def cpu(task=TASK):
    return tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), task)


@pytest.fixture
def runtimes():
    library = tfraw.FunctionLibraryDefinition(tfraw.OpRegistry.Global(), tfraw.FunctionDefLibrary())
    library.AddFunctionDef(tfraw.FunctionDef.from_text(SQUARE)).check()
    devices, env = tfraw.StaticDeviceMgr(cpu()), tfraw.Env.Default()
    return tfraw.ProcessFunctionLibraryRuntime(devices, env, None, 0, library, tfraw.OptimizerOptions())


@pytest.fixture
def context():
    parts = tfraw.ContextDevicePlacementPolicy(0), False, tfraw.StaticDeviceMgr(cpu()), False
    return tfraw.EagerContext(tfraw.SessionOptions(), *parts, tfraw.NewLocalRendezvous(1), None, None, False, False)


def function_kernel(runtimes, inputs=None, host=None, factory=lambda *_: None):
    host = host or runtimes.device_mgr().HostCPU()
    flags = [False] * (5 if is_before("2.20") else 6)
    parts = None, runtimes, inputs or [host], {}, {}, None, None, host, "f", *flags
    return tfraw.KernelAndDeviceFunc(*parts, None, True, tfraw.Rendezvous.Factory(factory), lambda: 0)


def init(kernel):
    kernel.Init(False, NodeDef.from_text("name: 'call' op: 'f'"), None, None).check()
    return kernel


def run(kernel, values):
    outputs = tfraw.TensorTensorShapeVariantVector()
    kernel.Run(None, tfraw.EagerKernelArgs(values), outputs, None, None, None, None).check()
    return np.asarray(outputs[0])


def test_a_function_kernel_runs_only_after_init_and_with_its_inputs(runtimes):
    kernel, three = function_kernel(runtimes), [tfraw.TensorValue(Tensor.from_value(3.0))]
    with pytest.raises(ValueError, match="call Init first"):
        run(kernel, three)
    for device in (kernel.InputDevice, kernel.OutputDevice, kernel.OutputResourceDevice):
        with pytest.raises(IndexError):
            device(0)
    assert run(init(kernel), three) == np.square(3)  # Its factory gives no rendezvous, and it needs none.
    assert kernel.InputDevice(0).name().startswith(TASK)
    for values, message in (([], "more inputs"), ([tfraw.TensorValue()], "no tensor")):
        with pytest.raises(ValueError, match=message):
            run(kernel, values)


def test_a_function_kernel_needs_its_devices(runtimes):
    with pytest.raises(ValueError, match="input device is null"):
        init(function_kernel(runtimes, inputs=[None]))
    with pytest.raises(ValueError, match="a device of pflr"):
        init(function_kernel(runtimes, host=cpu("/job:other/replica:0/task:0")))


def test_an_exception_leaves_a_rendezvous_factory(runtimes):
    kernel = init(function_kernel(runtimes, factory=lambda *_: 1 / 0))
    with pytest.raises(ZeroDivisionError):
        run(kernel, [tfraw.TensorValue(Tensor.from_value(3.0))])


def test_arguments_need_their_tensors(runtimes):
    empty, outputs = tfraw.EagerKernelArgs(1), tfraw.TensorTensorShapeVariantVector()
    with pytest.raises(ValueError, match="no tensor"):
        empty.GetLocalTensors()
    with pytest.raises(ValueError, match="no tensor"):
        runtimes.Run(tfraw.FunctionLibraryRuntime.Options(), 0, empty, outputs, lambda status: None)


def test_a_cloned_runtime_keeps_what_came_with_it(runtimes):
    library, owner = tfraw.FunctionLibraryDefinition.null(), tfraw.ProcessFunctionLibraryRuntime.null()
    clone = tfraw.FunctionLibraryRuntime.null()
    runtimes.GetFLR(f"{TASK}/device:CPU:0").Clone(library, owner, clone).check()
    del library, owner
    gc.collect()
    assert clone.GetFunctionLibraryDefinition().ListFunctionNames() == ["f"]


def test_instantiation_checks_its_callback():
    def instantiate(callback):
        function = tfraw.FunctionDef.from_text(SQUARE)
        return tfraw.InstantiateFunction(function, tfraw.AttrSlice(), callback, tfraw.InstantiationResult())

    assert instantiate(tfraw.OpRegistry.Global().LookUpOpDef).ok()
    assert "put nothing" in instantiate(lambda *_: None).message()
    with pytest.raises(ZeroDivisionError):
        instantiate(lambda *_: 1 / 0)


def test_a_context_checks_what_it_is_given(context, runtimes):
    host = runtimes.device_mgr().HostCPU()
    unready = tfraw.KernelAndDeviceOp(None, False, runtimes.GetFLR(host.name()), None, None, host)
    with pytest.raises(ValueError, match="call Init first"):
        context.AddKernelToCache(tfraw.Fprint128(), unready)
    assert context.CreateTensor(DT_FLOAT, [2]).NumElements() == 2
    with pytest.raises(tfraw.StatusError):
        context.CreateTensor(DT_FLOAT, [-1])
    with pytest.raises(ValueError, match="too small"):
        context.CreateTensor(DT_FLOAT, [9], 1, tfraw.FloatPointer(2), 8, lambda *_: None, tfraw.BytePointer(1))


def test_operations_and_handles_check_their_arguments(context):
    operation, handle = tfraw.EagerOperation(context), tfraw.TensorHandle.CreateLocalHandle(Tensor.from_value(1.0))
    with pytest.raises(ValueError, match="negative"):
        operation.SetAttrIntList("a", [1], -1)
    with pytest.raises(IndexError):
        operation.UpdateInput(0, handle)
    with pytest.raises(ValueError, match="call Reset first"):
        operation.Executor()
    with pytest.raises(ValueError, match="made with its tensor"):
        handle.SetTensor(Tensor.from_value(2.0), None)
    with pytest.raises(ValueError, match="not on that device"):
        handle.Poison(tfraw.errors.Internal("bad"), cpu())
    with pytest.raises(ValueError, match="is null"):
        tfraw.TensorHandle.CreatePackedHandle([None], context, tfraw.TensorHandle.null())
    with pytest.raises(ValueError, match="not a device's name"):
        tfraw.TensorHandle.CreatePackedHandle([handle], DT_FLOAT, [], "x", context, tfraw.TensorHandle.null())


def test_an_executor_outlives_a_context_that_has_moved_on():
    context = tfraw.TFE_NewContext(tfraw.TFE_NewContextOptions(), tfraw.TF_NewStatus())
    first, second = (tfraw.TFE_NewExecutor(is_async, False, 0) for is_async in (False, True))
    for executor in (first, second):
        tfraw.TFE_ContextSetExecutorForThread(context, executor)
    assert tfraw.TFE_ExecutorIsAsync(tfraw.TFE_ContextGetExecutorForThread(context))
    del context, first


@pytest.mark.parametrize("make", ["TFE_NewExecutor", "EagerExecutor"])
def test_an_executor_needs_a_limit_that_it_can_meet(make):
    with pytest.raises(ValueError, match="must not be negative"):
        getattr(tfraw, make)(True, False, -1)
    assert getattr(tfraw, make)(False, False, -1)


def test_a_tensor_keeps_its_values_when_a_handle_is_made_of_it():
    device = tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), "/job:localhost/replica:0/task:0")
    policy, devices = tfraw.ContextDevicePlacementPolicy(0), tfraw.StaticDeviceMgr(device)
    rest = False, tfraw.NewLocalRendezvous(1), None, None, True, False
    context, tensor = tfraw.EagerContext(tfraw.SessionOptions(), policy, False, devices, *rest), tfraw.Tensor(3.0)
    context.CreateLocalHandleFromTFTensor(tensor, "")
    assert tensor.item() == 3
