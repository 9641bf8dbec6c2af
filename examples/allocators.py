"""Allocators: TensorFlow's own, a wrapper, a tracker, and those that devices and kernels use."""

import numpy as np

import tfraw
from tfraw import DT_FLOAT, Tensor

cpu = tfraw.cpu_allocator()
print("names:", cpu.Name(), tfraw.cpu_allocator(0).Name(), tfraw.cpu_allocator_base().Name())
print("wrapped:", tfraw.AllocatorWrapper(cpu).wrapped() == cpu)

# A tracker records every allocation that passes through it.
tracker = tfraw.TrackingAllocator(cpu, True)
pair = tfraw.WrappedAllocator(cpu, tracker)
print("pair:", pair.first() == cpu, pair.second() == tracker)
del pair
small = Tensor(tracker, DT_FLOAT, [2, 3])
large = Tensor(tracker, DT_FLOAT, [100], tfraw.AllocationAttributes())
np.asarray(small)[:] = [[1, 2, 3], [4, 5, 6]]
del large
total, peak, live = tracker.GetSizes()
print("sizes:", total, peak, live)
print("records:", [record.alloc_bytes() for record in tracker.GetRecordsAndUnRef()])

proto, restored = tfraw.TensorProto(), Tensor()
small.AsProtoTensorContent(proto)
print("from proto:", restored.FromProto(cpu, proto), np.asarray(restored).tolist())

memory = tfraw.allocate_tensor("example", 256, cpu)
print("aligned:", memory.address() % 64 == 0)
cpu.DeallocateRaw(memory)

# A device hands out its allocator, and a kernel is made with one.
device = tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), "/job:localhost/replica:0/task:0")
attributes = tfraw.AllocatorAttributes()
print("device:", device.GetAllocator(attributes).Name(), device.GetStepAllocator(attributes, None).Name())

node = tfraw.NodeDef.from_text('name: "negate" op: "Neg" input: "x" attr { key: "T" value { type: DT_FLOAT } }')
status, filled, slot = tfraw.Status(), tfraw.OpKernel.null(), tfraw.PointerPointer(1)
kernel = tfraw.CreateOpKernel("CPU", device, cpu, node, 0, status)
status.check()
tfraw.CreateOpKernel("CPU", device, cpu, None, node, 0, filled).check()
tfraw.CreateOpKernel("CPU", device, cpu, None, node, 0, slot).check()
print("kernels:", [made.type_string() for made in (kernel, filled, slot.get(tfraw.OpKernel)) if made])

op_def, host = tfraw.OpDef.null(), [tfraw.HOST_MEMORY]
tfraw.OpRegistry.Global().LookUpOpDef("Neg", op_def).check()
construction = tfraw.OpKernelConstruction(
    "CPU", device, cpu, node, op_def, None, [DT_FLOAT], host, [DT_FLOAT], host, 0, status
)
print("construction:", construction.def_().name(), construction.input_type(0).name)

params = tfraw.OpKernelContext.Params().device(device).op_kernel(kernel).inputs([tfraw.TensorValue(small)])
context = tfraw.OpKernelContext(params.output_attr_array(attributes))
print("context:", context.get_allocator(attributes).Name())
print("reinitialized:", device.ReinitializeGpuDevice(context, None, None, cpu).ok())
