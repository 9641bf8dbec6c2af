"""Reads and changes a live variable, walks a live graph, and lists what the eager context has."""

import tensorflow as tf
from tensorflow.python.eager import context

import tfraw

weights = tf.Variable([1.0, 2.0, 3.0])


@tf.function
def score(x: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(x * weights)


print("score:", float(score(tf.ones(3))))
values = tfraw.from_tf(weights).tensor().numpy()  # The variable's own memory.
values[0] = 10
print("after a write:", float(score(tf.ones(3))))

concrete = score.get_concrete_function(tf.TensorSpec([3]))
for node in tfraw.from_tf(concrete.graph).op_nodes():
    sources = sorted(edge.src().name() for edge in node.in_edges() if not edge.IsControlEdge())
    print(f"  {node.name()} = {node.type_string()}({', '.join(sources)})")

eager = tfraw.from_tf(context.context())
print("devices:", [device.name() for device in eager.ListLocalTfDevices()])
print("has score:", concrete.name.decode() in eager.ListFunctionNames())

words = tfraw.from_tf(tf.constant(["no", "copy"]))  # It keeps the tf.Tensor alive.
print("and back:", tf.strings.reduce_join(words.to_tf(), separator=" ").numpy().decode())
