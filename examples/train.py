"""Builds a small network with `ops`, adds symbolic gradients, and trains it to fit a sine."""

import numpy as np
from numpy.typing import NDArray

import tfraw
from tfraw import ops

random = np.random.default_rng(0)
scope = tfraw.Scope.NewRootScope()
variables: list[tfraw.Output] = []
initializers: list[ops.Assign] = []


def variable(value: NDArray[np.float64]) -> tfraw.Output:
    output = ops.Variable(scope, list(value.shape), tfraw.DT_FLOAT).asOutput()
    variables.append(output)
    initializers.append(ops.Assign(scope, output, value.astype(np.float32)))
    return output


def dense(inputs: ops.Placeholder | ops.Tanh, rows: int, columns: int) -> ops.BiasAdd:
    product = ops.MatMul(scope, inputs, variable(random.normal(size=(rows, columns)) / rows**0.5))
    return ops.BiasAdd(scope, product, variable(np.zeros(columns)))


column = ops.Placeholder.Shape([-1, 1])
x = ops.Placeholder(scope.WithOpName("x"), tfraw.DT_FLOAT, column)
y = ops.Placeholder(scope.WithOpName("y"), tfraw.DT_FLOAT, column)
prediction = dense(ops.Tanh(scope, dense(x, 1, 16)), 16, 1)
loss = ops.Mean(scope, ops.SquaredDifference(scope, prediction, y), [0, 1])

gradients = tfraw.OutputVector()
tfraw.AddSymbolicGradients(scope, [loss], variables, gradients).check()
# No variable may change until every gradient has been computed from it.
afterwards = scope.WithControlDependencies([gradient.op() for gradient in gradients])
updates = [ops.ApplyGradientDescent(afterwards, v, 0.05, g) for v, g in zip(variables, gradients, strict=True)]

points = np.linspace(-3, 3, 64).reshape(-1, 1)
with tfraw.ScopeSession(scope) as session:
    session.run(targets=initializers)
    for step in range(301):
        value = session.run(loss, {x: points, y: np.sin(points)}, updates)
        if step % 100 == 0:
            print(f"step {step}: loss {value:.6f}")
