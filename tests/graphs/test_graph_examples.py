"""Each example, against TensorFlow's Python API or NumPy."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tfraw
from support import run_example


@pytest.fixture(scope="module")
def tf():
    import tensorflow

    return tensorflow


@pytest.fixture(scope="module")
def exported(tf, tmp_path_factory):
    """A Keras model, and the folder that it was exported to."""
    keras = tf.keras
    keras.utils.set_random_seed(1)
    layers = [keras.layers.Dense(4, activation="relu", bias_initializer="normal"), keras.layers.Dense(2)]
    model = keras.Sequential([keras.Input((3,), name="features"), *layers])
    folder = tmp_path_factory.mktemp("models") / "keras"
    model.export(str(folder))
    return model, folder


@pytest.mark.example
def test_training_follows_a_gradient_tape(tf):
    random = np.random.default_rng(0)
    values = [random.normal(size=(1, 16)), np.zeros(16), random.normal(size=(16, 1)) / 4, np.zeros(1)]
    variables = w1, b1, w2, b2 = [tf.Variable(value, dtype=tf.float32) for value in values]
    x = np.linspace(-3, 3, 64, dtype=np.float32).reshape(-1, 1)

    @tf.function(autograph=False)
    def step():
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((tf.tanh(x @ w1 + b1) @ w2 + b2 - np.sin(x)) ** 2)
        for variable, gradient in zip(variables, tape.gradient(loss, variables), strict=True):
            variable.assign_sub(0.05 * gradient)
        return loss

    expected = [float(step()) for _ in range(301)][::100]
    losses = [float(line.split()[-1]) for line in run_example("train.py").splitlines()]
    assert losses == pytest.approx(expected, rel=2e-3)
    assert losses[-1] < losses[0] / 4


@pytest.mark.example
def test_a_keras_model_is_called_by_its_signature(exported):
    model, folder = exported
    names, result = run_example("saved_model.py", folder, "serve").splitlines()
    assert names == "signatures: ['serve', 'serving_default']"
    np.testing.assert_allclose(ast.literal_eval(result.partition(": ")[2]), model(np.ones((2, 3))), rtol=1e-5)


def test_mistakes_with_a_loaded_model_name_their_cause(exported, tmp_path):
    keras_model, folder = exported
    with tfraw.load_saved_model(folder) as model:
        signature = model["serve"]
        assert signature.inputs["features"][1:] == (tfraw.DT_FLOAT, (None, 3))
        np.testing.assert_allclose(model([[1, 2, 3]])["output_0"], keras_model(np.array([[1, 2, 3]])), rtol=1e-5)
        with pytest.raises(KeyError, match="serving_default"):
            model["predict"]
        with pytest.raises(TypeError, match="features"):
            signature(x=np.ones((1, 3)))
        with pytest.raises(ValueError, match=r"shape \[\?,3\], but was fed \[1,4\]"):
            signature(np.ones((1, 4)))
    with pytest.raises(ValueError, match="closed"):
        signature(np.ones((1, 3)))
    with pytest.raises(tfraw.StatusError, match="tags"):
        tfraw.load_saved_model(folder, "train")
    with pytest.raises(tfraw.StatusError, match="NOT_FOUND"):
        tfraw.load_saved_model(tmp_path)


@pytest.mark.example
def test_tensorflow_loads_an_edited_model(tf, exported, tmp_path):
    model, folder = exported
    assert int(run_example("edit_saved_model.py", folder, tmp_path / "edited").split()[-1]) >= 1

    x = np.random.default_rng(0).normal(size=(5, 3)).astype(np.float32)
    w1, b1, w2, b2 = model.get_weights()
    expected = np.tanh(x @ w1 + b1) @ w2 + b2
    loaded = tf.saved_model.load(str(tmp_path / "edited"))
    np.testing.assert_allclose(
        loaded.signatures["serving_default"](features=tf.constant(x))["output_0"], expected, atol=1e-5
    )
    np.testing.assert_allclose(tfraw.load_saved_model(tmp_path / "edited")(x)["output_0"], expected, atol=1e-5)


@pytest.mark.example
def test_checkpoints_pass_to_and_from_tf_train(tf, tmp_path):
    variables = {
        "weights": tf.Variable([[2.0, 4.0], [6.0, 8.0]]),
        "step": tf.Variable(7),
        "tag": tf.Variable(b"\0\xff"),
    }
    checkpoint = tf.train.Checkpoint(**variables)
    source = checkpoint.write(str(tmp_path / "source"))
    lines = run_example("checkpoint.py", source, tmp_path / "halved").splitlines()
    listed = [(name, ast.literal_eval(shape)) for name, _, shape in (line.split(" ", 2) for line in lines)]
    assert listed == tf.train.list_variables(source)

    variables["step"].assign(0)
    variables["tag"].assign(b"")
    checkpoint.read(str(tmp_path / "halved")).assert_consumed()
    assert [np.asarray(v.numpy()).tolist() for v in variables.values()] == [[[1, 2], [3, 4]], 7, b"\0\xff"]


@pytest.mark.example
def test_records_pass_to_and_from_tf_data(tf, tmp_path):
    rows = {b"plain": [1.0, 2.5], b"\xff\0binary": [-4.0], b"": []}
    with tf.io.TFRecordWriter(str(tmp_path / "source")) as writer:
        for name, values in rows.items():
            example = tf.train.Example()
            example.features.feature["name"].bytes_list.value.append(name)
            example.features.feature["values"].float_list.value.extend(values)
            writer.write(example.SerializeToString())
    printed = run_example("records.py", tmp_path / "source", tmp_path / "copy")
    assert printed.splitlines() == [f"{name} {float(sum(values))}" for name, values in rows.items()]

    schema = {"name": tf.io.FixedLenFeature([], tf.string), "total": tf.io.FixedLenFeature([], tf.float32)}
    read = [tf.io.parse_single_example(r, schema) for r in tf.data.TFRecordDataset(str(tmp_path / "copy"), "GZIP")]
    assert {row["name"].numpy(): float(row["total"]) for row in read} == {name: sum(v) for name, v in rows.items()}


@pytest.fixture
def isolation():
    """The start of a command that runs in a network namespace of its own."""
    command = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*command, "true"], capture_output=True).returncode:
        pytest.skip("a server must not run outside a network namespace, and `unshare` and `ip` cannot make one here")
    return command


def test_a_server_listens_only_where_and_while_it_should(isolation):
    command = [*isolation, sys.executable, Path(__file__).with_name("serving.py"), os.readlink("/proc/self/ns/net")]
    environment = os.environ | {"no_grpc_proxy": "127.0.0.1,127.0.0.2,localhost,0.0.0.0"}
    finished = subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment)
    assert (finished.returncode, finished.stdout) == (0, "done\n"), finished.stderr


@pytest.mark.example
def test_one_graph_runs_on_two_workers(isolation):
    result, *places = run_example("two_workers.py", timeout=90).splitlines()
    matrix = np.arange(4.0).reshape(2, 2)
    assert result == f"result: {((matrix @ matrix) ** 2).tolist()}"
    assert sorted(places) == [
        "MatMul ran on /job:worker/replica:0/task:0/device:CPU:0",
        "Square ran on /job:worker/replica:0/task:1/device:CPU:0",
    ]
