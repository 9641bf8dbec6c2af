"""A Grappler pass in Python that rewrites the graph of a tf.function."""

import tensorflow as tf

import tfraw


def sine_to_cosine(graph: tfraw.GraphDef) -> None:
    for node in graph.mutable_node():
        if node.op() == "Sin":
            node.set_op("Cos")


def refuse(graph: tfraw.GraphDef) -> None:
    raise NotImplementedError("this pass cannot rewrite it")


sine = tf.function(lambda x: tf.sin(x))
zero = tf.constant(0.0)

with tfraw.graph_pass(sine_to_cosine):
    print("with the pass:", float(sine(zero)))
print("without it:", float(sine(zero)))

try:
    with tfraw.graph_pass(refuse):
        sine(zero)
except NotImplementedError as error:
    print("raised:", error)
