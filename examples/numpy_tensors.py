"""Moves data between NumPy and tensors without copying it."""

import numpy as np

import tfraw

tensor = tfraw.Tensor(tfraw.cpu_allocator(), tfraw.DT_FLOAT, tfraw.TensorShape([2, 3]))
view = np.asarray(tensor)  # TensorFlow's own buffer.
view[:] = np.arange(6).reshape(2, 3)
view *= 2
print("doubled:", tensor.numpy().tolist())

# An array is shared if it is contiguous and aligned to 64 bytes, as this one is.
shared = tfraw.Tensor.from_numpy(view, copy=False)
print("shared:", np.shares_memory(shared.numpy(), view))

print("strings:", tfraw.Tensor.from_value(["tensor", b"\x00\xff"]).numpy().tolist())
print("through DLPack:", np.from_dlpack(tensor).tolist())
