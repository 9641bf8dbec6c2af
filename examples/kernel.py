"""Runs TensorFlow's kernels directly, with no graph and no session."""

import numpy as np

import tfraw

x = np.arange(6, dtype=np.float32).reshape(2, 3)

gram = tfraw.Kernel("MatMul", transpose_b=True)
print("gram:", gram(x, x).numpy().tolist())

values, indices = tfraw.Kernel("TopKV2")(x, 2)  # Several outputs come as a tuple.
print("top two:", values.numpy().tolist(), indices.numpy().tolist())

joined = tfraw.Kernel("ConcatV2")([x, x + 10], 1)  # A list for a list input; T and N are inferred.
print("joined:", joined.numpy().tolist())

# State lasts from call to call, and a resource can pass from one kernel to another.
counter = tfraw.Kernel("VarHandleOp", dtype=tfraw.DT_INT32, shape=[], shared_name="counter")()
tfraw.Kernel("AssignVariableOp")(counter, 40)
tfraw.Kernel("AssignAddVariableOp")(counter, 2)
print("counter:", tfraw.Kernel("ReadVariableOp", dtype=tfraw.DT_INT32)(counter).numpy())

try:
    gram(x, x.T)
except tfraw.StatusError as error:
    print("refused:", tfraw.StatusCode(error.code).name)
