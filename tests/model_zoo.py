"""SavedModels as TensorFlow writes them in each of its ways. Each function saves one, and gives an input for it."""

import contextlib

import numpy as np
import tensorflow as tf

v1, keras = tf.compat.v1, tf.keras
layers = keras.layers


def words_beside(folder):
    (words := folder.with_name("words.txt")).write_text("a\nb\nc\n")
    return str(words)


def table_of(words, kind=tf.lookup.StaticHashTable):
    return kind(tf.lookup.TextFileInitializer(words, tf.string, -2, tf.int64, -1), -1)


def exported(folder, first, *others):
    keras.utils.set_random_seed(1)
    keras.Sequential([first, *others]).export(str(folder))


def recurrent_with_dropout(folder):
    recurrent = layers.LSTM(3, dropout=0.2, recurrent_dropout=0.1)
    last = layers.Dense(4, activation="relu", bias_initializer="normal")
    exported(folder, keras.Input((5,), dtype="int32"), layers.Embedding(9, 4), recurrent, layers.Dropout(0.5), last)
    return np.int32([[1, 2, 3, 4, 5], [8, 0, 8, 0, 1]])


def with_vocabulary(folder):
    module = tf.Module()
    module.table, module.rows = table_of(words_beside(folder)), tf.Variable([[1.0, -2.0], [-3.0, 4.0], [5.0, -6.0]])
    serve = tf.function(lambda x: {"y": tf.nn.relu(tf.gather(module.rows, module.table.lookup(x)))})
    tf.saved_model.save(module, folder, serve.get_concrete_function(tf.TensorSpec([None], tf.string)))
    return np.array([b"c", b"a"], object)


def compiled(folder):
    module = tf.Module()
    module.gain = tf.Variable([1.0, -2.0], name="gain")
    serve = tf.function(lambda x: {"y": tf.nn.relu(x * module.gain)}, jit_compile=True)
    tf.saved_model.save(module, folder, serve.get_concrete_function(tf.TensorSpec([2])))
    return np.float32([2, 3])


@contextlib.contextmanager
def control_flow_of_tensorflow_1():
    v1.disable_control_flow_v2()
    try:
        yield
    finally:
        v1.enable_control_flow_v2()


def of_tensorflow_1(folder, use_resource=False):
    """It has a partitioned variable and a table, and reads its variables in a branch inside a loop."""
    with control_flow_of_tensorflow_1(), tf.Graph().as_default(), v1.Session() as session:
        x, table = v1.placeholder(tf.float32, [None]), table_of(words_beside(folder), v1.lookup.StaticHashTable)
        w = v1.get_variable("w", initializer=3.0, use_resource=use_resource)
        rows = v1.get_variable("rows", [6], use_resource=use_resource, partitioner=v1.fixed_size_partitioner(2))

        def step(i, y):
            return i + 1, tf.cond(i > 0, lambda: y * w + tf.nn.embedding_lookup(rows, i), lambda: y + w.read_value())

        y = tf.while_loop(lambda i, _: i < 3, step, [0, tf.cond(x[0] > 0, lambda: tf.nn.relu(x) * w, lambda: x)])[1]
        y += tf.cast(table.lookup(tf.constant("c")), tf.float32)
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(folder), {"x": x}, {"y": y}, legacy_init_op=v1.tables_initializer())
    return np.float32([1, -2])


def of_tensorflow_1_with_resources(folder):
    return of_tensorflow_1(folder, use_resource=True)


def trainable(folder):
    module, spec = tf.Module(), tf.TensorSpec([2], name="x")
    module.weights = tf.Variable([1.0, 2.0], name="weights")
    module.seen = tf.lookup.experimental.MutableHashTable(tf.int32, tf.float32, -1.0)

    def train(x):
        module.seen.insert(7, x[0])
        return {"weights": module.weights.assign_add(x)}

    module.serve = tf.function(lambda x: {"y": tf.nn.relu(x * module.weights) + module.seen.lookup(7)}, [spec])
    tf.saved_model.save(module, folder, {"serving_default": module.serve, "train": tf.function(train, [spec])})
    return np.float32([1, 1])


KINDS = [recurrent_with_dropout, with_vocabulary, compiled, of_tensorflow_1, of_tensorflow_1_with_resources]


def in_tensorflow(folder, x):
    loaded = tf.saved_model.load(str(folder))
    return {key: value.numpy() for key, value in loaded.signatures["serving_default"](tf.constant(x)).items()}


def assert_close(found, expected):
    assert found.keys() == expected.keys()
    for key in expected:
        np.testing.assert_allclose(found[key], expected[key], rtol=1e-4, atol=1e-6)
