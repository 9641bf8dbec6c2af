"""Runs an op through `KernelAndDeviceOp`, eager execution's own class, in its 1.15 form and in today's."""

import numpy as np

import tfraw
from tfraw import Tensor, TensorValue

manager = tfraw.StaticDeviceMgr(
    tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), "/job:localhost/replica:0/task:0")
)
device = manager.HostCPU()
library = tfraw.FunctionLibraryDefinition(tfraw.OpRegistry.Global(), tfraw.FunctionDefLibrary())
runtimes = tfraw.ProcessFunctionLibraryRuntime(manager, tfraw.Env.Default(), None, 0, library, tfraw.OptimizerOptions())

op = tfraw.KernelAndDeviceOp(None, False, runtimes.GetFLR(device.name()), lambda work: work(), None, device)
node = tfraw.NodeDef.from_text('name: "sum" op: "AddV2" input: ["x", "y"] attr { key: "T" value { type: DT_FLOAT } }')
op.Init(node, None).check()

print("kernel:", op.name(), op.kernel().type_string(), op.num_inputs(), op.num_outputs())
print("types:", op.input_type(0).name, [dtype.name for dtype in op.output_dtypes()])
print("devices:", [d and d.device_type() for d in (op.device(), op.InputDevice(0), op.OutputDevice(0))])
print("resource device:", op.OutputResourceDevice(0))

x = Tensor(tfraw.DT_FLOAT, [3])
np.asarray(x)[:] = [1, 2, 3]
inputs, outputs = tfraw.TensorValueVector([TensorValue(x), TensorValue(x)]), tfraw.TensorVector()

op.Run(inputs, outputs, None, None, None, None).check()
print("listed form:", np.asarray(outputs[0]).tolist())

step = tfraw.ScopedStepContainer(1, lambda name: None)
op.Run(step, inputs, outputs, None, None, None, tfraw.CancellationManager()).check()
print("with a step container:", np.asarray(outputs[0]).tolist())
print("input:", np.asarray(x).tolist())

results: list[Tensor] = []
op.Run(None, tfraw.EagerKernelArgs(inputs), results, None, None, None, None).check()
print("today's form:", np.asarray(results[0]).tolist())
