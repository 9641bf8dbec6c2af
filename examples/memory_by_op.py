"""Which ops of a Keras model use the memory, on the CPU."""

import keras
import numpy as np
import tensorflow as tf

import tfraw

memory = tfraw.MemoryByOp()  # Before TensorFlow's first tensor.

model = keras.Sequential(
    [
        keras.Input((1024,)),
        keras.layers.Dense(1024, use_bias=False, name="wide"),
        keras.layers.Dense(16, use_bias=False, name="narrow"),
    ],
    name="model",
)
batch = tf.constant(np.ones((1024, 1024), np.float32))
predict = tf.function(model)

with memory:
    predict(batch)
print(memory.table(top=5))
