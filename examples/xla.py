"""Builds x * x + 1 with XLA's C++ builder, compiles it, and runs it."""

from typing import Any

import numpy as np

import tfraw

tfraw.include(
    "xla::XlaBuilder", "xla::XlaComputation", "xla::ClientLibrary", "xla::LocalClient", "xla::Literal", "xla::ShapeUtil"
)
xla: Any = tfraw.xla  # type: ignore[attr-defined]

builder = xla.XlaBuilder("square_plus_one")
shape = xla.ShapeUtil.MakeShape(xla.F32, [3])
x = xla.Parameter(builder, 0, shape, "x")
xla.Add(xla.Mul(x, x), xla.ConstantR0[np.float32](builder, 1))
computation = builder.Build()

values = xla.Literal(shape)
values.PopulateR1[np.float32]([1, 2, 3])
client = xla.ClientLibrary.LocalClientOrDie()
result = client.ExecuteAndTransfer(computation, [client.TransferToServer(values)])
print("result:", result.ToStringWithoutShape())
for instruction in computation.proto().computations(0).instructions():
    print(f"{instruction.id()} = {instruction.opcode()}{list(instruction.operand_ids())}")
