"""Runs MatMul as TensorFlow's executor does: a kernel, a hand-filled `Params`, and a context."""

import numpy as np

import tfraw
from tfraw import OpKernelContext, Tensor, TensorValue

device = tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), "/job:localhost/replica:0/task:0")

node = tfraw.NodeDef()
builder = tfraw.NodeDefBuilder("product", "MatMul").Input("a", 0, tfraw.DT_FLOAT).Input("b", 0, tfraw.DT_FLOAT)
builder.Finalize(node).check()
kernel = tfraw.OpKernel.null()
tfraw.CreateOpKernel("CPU", device, tfraw.cpu_allocator(), None, node, 0, kernel).check()

a = np.array([[1, 2, 3], [4, 5, 6]], np.float32)
b = np.array([[1, 0], [0, 1], [2, 2]], np.float32)

# Params stores only pointers. tfraw keeps each of these temporaries alive for as long as it does.
params = (
    OpKernelContext.Params()
    .step_id(7)
    .device(device)
    .op_kernel(kernel)
    .inputs([TensorValue(Tensor.from_numpy(a)), TensorValue(Tensor.from_numpy(b))])
    .output_attr_array(tfraw.AllocatorAttributes.array(1))
)
context = OpKernelContext(params)
device.Compute(kernel, context)
context.status().check()

print(f"step {context.step_id()}:", np.asarray(context.mutable_output(0)).tolist())
