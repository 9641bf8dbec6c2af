"""Calls a tf.function without its Python, and then from its FunctionDef alone."""

from typing import Any

import numpy as np
import tensorflow as tf

import tfraw

calls = tf.Variable(0)


@tf.function
def collatz(n: Any) -> Any:
    steps, peak = 0, n
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps, peak = steps + 1, tf.maximum(peak, n)
    return {"steps": steps, "more": (peak, calls.assign_add(1))}


fast = tfraw.Function(collatz.get_concrete_function(tf.TensorSpec([], tf.int32)))
for start in (6, 27):
    result = fast(start)
    print(f"{start}: {result['steps'].item()} steps, peak {result['more'][0].item()}")
print("the live variable:", calls.numpy())

# These bytes are all that another process needs, and it does not have to import tensorflow.
absolute = tf.function(lambda x: tf.cond(tf.reduce_sum(x) < 0, lambda: -x, lambda: x))
source = tfraw.Function(absolute.get_concrete_function(tf.TensorSpec([None])))
definition, library = source.definition.SerializeAsString(), source.library.SerializeAsString()

copy = tfraw.Function(tfraw.FunctionDef.FromString(definition), tfraw.FunctionDefLibrary.FromString(library))
print("from bytes:", copy(np.array([1, -3], np.float32)).numpy().tolist())
