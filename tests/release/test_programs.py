"""What users wrote for the release runs unchanged: its examples, its C client and its reader of the manifest."""

import shlex
import shutil
import subprocess

import pytest

from support import run, run_script, run_tfraw

pytestmark = pytest.mark.usefixtures("same_tensorflow")

# Each example, its arguments, and a part of what it prints.
EXAMPLES = {
    "allocators.py": ((), "reinitialized: True"),
    "checkpoint.py": (("checkpoint", "halved"), "weights/"),
    "custom_op.py": ((), "gradient: 1.0000 0.7864"),
    "edit_saved_model.py": (("model", "edited"), "inlined: True"),
    "function_library.py": ((), "traced: ['Tanh', 'Identity']"),
    "graph_pass.py": ((), "with the pass: 1.0"),
    "kernel.py": ((), "counter: 42"),
    "kernel_and_device.py": ((), "today's form: [2.0, 4.0, 6.0]"),
    "kernel_context.py": ((), "step 7: [[7.0, 8.0], [16.0, 17.0]]"),
    "memory_by_op.py": ((), "model/wide/MatMul"),
    "mmap_allocator.py": ((), "in the mapping: [11.0, 22.0, 33.0]"),
    "numpy_tensors.py": ((), "shared: True"),
    "records.py": (("records", "copy"), "row' 3.5"),
    "saved_model.py": (("model",), "output_0: [[2.0, 0.0], [2.0, 0.0]]"),
    "staging.py": ((), "taken: [10, 20, 30]"),
    "train.py": ((), "step 300: loss 0.02"),
    "two_workers.py": ((), "Square ran on /job:worker/replica:0/task:1"),
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    script = """
        import tensorflow as tf

        model = tf.Module()
        model.weights = tf.Variable([[2.0, -4.0]])
        inner = tf.function(lambda x: tf.nn.relu(x * model.weights), autograph=False)
        model.call = tf.function(lambda x: inner(x), [tf.TensorSpec([None, 2])], autograph=False)
        tf.saved_model.save(model, "model", model.call)
        tf.train.Checkpoint(weights=model.weights).write("checkpoint")
        example = tf.train.Example()
        example.features.feature["name"].bytes_list.value.append(b"row")
        example.features.feature["values"].float_list.value.extend([1, 2.5])
        with tf.io.TFRecordWriter("records") as writer:
            writer.write(example.SerializeToString())
    """
    run_script(script, cwd=folder, poisoned=False)
    return folder


def test_no_example_is_left_out(release):
    assert {path.name for path in (release / "examples").glob("*.py")} == set(EXAMPLES)


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name, release, inputs):
    isolated = ["unshare", "--map-root-user", "--net", "ip", "link", "set", "lo", "up"]
    if name == "two_workers.py" and (
        not shutil.which("unshare") or subprocess.run(isolated, capture_output=True).returncode
    ):
        pytest.skip("its servers need a network namespace, and `unshare` and `ip` cannot make one here")
    arguments, expected = EXAMPLES[name]
    assert expected in run(release / "examples" / name, *arguments, cwd=inputs).stdout


def test_the_c_client(release, tmp_path):
    flags = shlex.split(run_tfraw("info", "--cflags", "--libs", check=True).stdout)
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-pthread"]
    subprocess.run(["cc", *strict, release / "examples/embedding/client.c", *flags, "-o", tmp_path / "c"], check=True)
    check_client(subprocess.check_output([tmp_path / "c"], text=True))


def test_a_reader_of_manifest_format_1(release):
    build = run_tfraw("info", "--path", check=True).stdout.rstrip("\n")
    check_client(run("-S", "-B", release / "examples/embedding/client.py", build).stdout)


def check_client(output):
    lines = output.splitlines()
    assert (lines[0], lines[-1]) == ("square: 7 10 15 22", "error: index 5 is out of range for size 2")
