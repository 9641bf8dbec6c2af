"""A new op in Python, in a Kernel, a Session, tf.function and tf.data."""

from typing import Any

import numpy as np
import tensorflow as tf

import tfraw


def gradient(op: Any, upstream: Any) -> Any:
    return upstream * (1 - tf.square(op.outputs[0] / op.get_attr("limit")))


soft_clip = tfraw.register_op(
    "SoftClip",
    inputs=["x: T"],
    outputs=["y: T"],
    attrs=["T: {float, double}", "limit: float = 1.0"],
    shape=lambda x: x,
    kernel=lambda x, limit: limit * np.tanh(x / limit),
    gradient=gradient,
)


def show(label: str, values: Any) -> None:
    print(f"{label}:", *(f"{value:.4f}" for value in np.asarray(values)))


x = np.array([0.0, 1.0, 10.0], np.float32)
show("Kernel", tfraw.Kernel("SoftClip", limit=2.0)(x))

with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    placeholder = tf.compat.v1.placeholder(tf.float32)
    show("Session", session.run(soft_clip(placeholder, limit=2.0), {placeholder: x}))

function = tf.function(lambda x: soft_clip(x, limit=2.0))
show("tf.function", function(x))
print("shape:", function.get_concrete_function(tf.TensorSpec([None, 3])).output_shapes)

show("tf.data", list(tf.data.Dataset.from_tensor_slices(x).map(function).as_numpy_iterator()))

variable = tf.Variable(x)
with tf.GradientTape() as tape:
    y = soft_clip(variable, limit=2.0)
show("gradient", tape.gradient(y, variable))
