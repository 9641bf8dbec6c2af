"""Profiling, freezing, drawing and loading models."""

import gc
import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.tsl.profiler.protobuf import xplane_pb2

import tfraw

IDS = np.int32([2, 0, 1])
needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


class Model(tf.Module):
    def __init__(self, words):
        self.embedding = tf.Variable(np.arange(12, dtype=np.float32).reshape(4, 3))
        self.gain, self.unused = tf.Variable(0.5), tf.Variable(0)
        self.words = tf.lookup.StaticHashTable(tf.lookup.TextFileInitializer(words, tf.string, -2, tf.int64, -1), -1)

    @tf.function
    def scaled(self, x):
        return x * self.gain

    @tf.function(input_signature=[tf.TensorSpec([None], tf.int32)])
    def serve(self, ids):
        with tf.device("/GPU:0"):
            x = tf.gather(self.embedding, ids) + self.embedding.gather_nd([[0, 1]])
        for i in tf.range(tf.size(ids)):
            x = self.scaled(x) if i % 2 == 0 else x + tf.gather(self.embedding, i)
        found = self.words.lookup(tf.strings.as_string(ids))
        return {"x": tf.switch_case(ids[0], [lambda: x, lambda: x - self.gain]), "found": found}

    @tf.function(input_signature=[])
    def count(self):
        return {"n": self.unused.assign_add(1)}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    (folder / "words.txt").write_text("1\n2\n")
    model = Model(str(folder / "words.txt"))
    tf.saved_model.save(model, folder / "model", {"serving_default": model.serve, "count": model.count})
    return folder / "model", {key: value.numpy() for key, value in model.serve(IDS).items()}


def assert_outputs(found, expected):
    assert found.keys() == expected.keys()
    for key in expected:
        np.testing.assert_allclose(found[key], expected[key], rtol=1e-6)


def test_a_model_that_is_pinned_to_a_gpu_loads_with_any_options(saved):
    folder, expected = saved
    for options in (None, config := tfraw.ConfigProto()):
        assert_outputs(tfraw.load_saved_model(folder, options=options)(IDS), expected)
    assert not config.allow_soft_placement()


def test_a_model_keeps_the_env_of_its_options(saved):
    env = tfraw.EnvWrapper(tfraw.Env.Default())
    options, gone = tfraw.SessionOptions(), []
    env.deallocator(lambda: gone.append(True))
    options.env(env)
    signature = tfraw.load_saved_model(saved[0], options=options)["serving_default"]
    del env, options
    gc.collect()
    assert_outputs(signature(IDS), saved[1])
    assert not gone
    del signature
    gc.collect()
    assert gone


def test_a_folder_with_brackets_loads(tmp_path):
    module = tf.Module()
    module.one = tf.Variable(1.0)
    module.f = tf.function(lambda x: x + module.one, input_signature=[tf.TensorSpec([])])
    tf.saved_model.save(module, tmp_path / "m", module.f)
    folder = (tmp_path / "m").rename(tmp_path / "m[1]")
    assert tfraw.load_saved_model(folder)(1.0) == {"output_0": 2}


def test_a_signature_takes_run_options(saved):
    signature = tfraw.load_saved_model(saved[0])["serving_default"]
    outputs, metadata = signature.run({"ids": IDS}, tf.compat.v1.RunOptions(trace_level="FULL_TRACE"))
    assert_outputs(outputs, saved[1])
    assert any("Gather" in node.node_name() for node in metadata.step_stats().dev_stats(0).node_stats())
    assert not signature.run({"ids": IDS})[1].has_step_stats()
    with pytest.raises(ValueError, match="has the shape"):
        signature.run({"ids": [[1]]})


def test_stock_tensorflow_gets_the_same_outputs_from_a_frozen_model(saved, example, tmp_path):
    folder, expected = saved
    before, after = example("freeze.py", folder, tmp_path)
    # The one that stays holds the path of the words.
    assert before.startswith("before: 4 variables") and after == "after: 1 variables, 0 functions"
    loaded = tf.saved_model.load(tmp_path)
    assert list(loaded.signatures) == ["serving_default"] and not loaded.variables
    assert_outputs(loaded.signatures["serving_default"](ids=tf.constant(IDS)), expected)
    assert_outputs(tfraw.load_saved_model(tmp_path)(IDS), expected)
    assert [(tmp_path / f"{name}.dot").read_text().count("\\nVarHandleOp") for name in ("before", "after")] == [4, 1]


def test_a_signature_that_changes_a_variable_cannot_be_frozen(saved):
    with pytest.raises(ValueError, match="AssignAddVariableOp"):
        tfraw.load_saved_model(saved[0]).freeze("count")


def frozen_and_loaded(model, folder):
    model.save(folder, model.freeze("serving_default"))
    return tf.saved_model.load(folder).signatures["serving_default"]


@pytest.mark.parametrize("is_saved_twice", [False, True])
@pytest.mark.parametrize("kind", ["MutableHashTable", "DenseHashTable"])
def test_a_table_that_only_the_checkpoint_fills_cannot_be_frozen(kind, is_saved_twice, tmp_path):
    module, spec = tf.Module(), [tf.TensorSpec([None], tf.int32)]
    reserved = (-2, -3) if kind == "DenseHashTable" else ()
    changing = module.changing = getattr(tf.lookup.experimental, kind)(tf.int32, tf.int32, -1, *reserved)
    fixed = module.fixed = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(IDS, IDS + 5), -1)
    changing.insert(IDS, IDS + 1)
    module.find = tf.function(lambda ids: changing.lookup(ids), input_signature=spec)
    module.serve = tf.function(lambda ids: fixed.lookup(ids), input_signature=spec)
    if is_saved_twice:  # Then a function makes each table.
        tf.saved_model.save(module, tmp_path / "first")
        module = tf.saved_model.load(tmp_path / "first")
    tf.saved_model.save(module, tmp_path / "m", {"serving_default": module.serve, "find": module.find})
    model = tfraw.load_saved_model(tmp_path / "m")
    with pytest.raises(ValueError, match=r"only the checkpoint.*HashTable"):
        model.freeze("find")
    assert_outputs(frozen_and_loaded(model, tmp_path / "f")(ids=tf.constant(IDS)), {"output_0": module.serve(IDS)})


def test_a_variable_of_a_dataset_must_be_read_outside_its_functions(tmp_path):
    def total(factor):
        return tf.data.Dataset.range(4).map(lambda x: x * factor).reduce(np.int64(0), tf.add)

    module = tf.Module()
    module.factor = tf.Variable(np.int64(3))
    inside, outside = tf.function(lambda: total(module.factor)), tf.function(lambda: total(module.factor.read_value()))
    signatures = {"inside": inside.get_concrete_function(), "serving_default": outside.get_concrete_function()}
    tf.saved_model.save(module, tmp_path / "m", signatures)
    model = tfraw.load_saved_model(tmp_path / "m")
    with pytest.raises(ValueError, match=r"MapDataset.*Read the variable outside"):
        model.freeze("inside")
    assert_outputs(frozen_and_loaded(model, tmp_path / "f")(), {"output_0": inside()})


def test_a_model_of_tensorflow_1_freezes(tmp_path):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [])
        y = x * v1.get_variable("old", initializer=3.0, use_resource=False) + tf.Variable(4.0)
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(tmp_path / "m"), {"x": x}, {"y": y})
    frozen = tfraw.load_saved_model(tmp_path / "m").freeze()
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(frozen.graph_def().to_python(), name="")
        assert session.run(y.name, {x.name: 2}) == 10


def texts_in(dot):
    return [text.text for text in ElementTree.fromstring(dot._repr_svg_()).iter("{http://www.w3.org/2000/svg}text")]


@needs_dot
def test_names_stay_text():
    names = ['a"] ; x -> y [', "<b>bold</b>", "back\\N\\", "a&amp;b", "node", "port:n"]
    graph = tfraw.GraphDef()
    for previous, name in zip(["^absent", *names], names, strict=False):
        node = graph.add_node()
        node.set_name(name)
        node.set_op("<Op>")
        node.add_input(previous)
    dot = graph.to_dot()
    assert set(texts_in(dot)) == {*names, "<Op>", "absent", "(not in the graph)"}
    assert dot._repr_svg_().count('class="edge"') == len(names)


def test_a_live_graph_and_a_function_are_drawn(monkeypatch):
    concrete = tf.function(lambda x: tf.unique(x)[1]).get_concrete_function(tf.TensorSpec([3]))
    edges = sum(len(op.inputs) for op in concrete.graph.get_operations())
    graph, function = tfraw.from_tf(concrete.graph).to_dot(), tfraw.FunctionDef(concrete.function_def).to_dot()
    assert (graph.count("->"), function.count("->")) == (edges, edges + 1)
    assert "label=1" in graph and "label=idx" in function and "Unique" in function
    monkeypatch.setenv("PATH", "")
    assert graph._repr_svg_() is None


def test_a_profile_counts_eager_and_graph_ops_once():
    x, function = (
        tf.ones([300, 300]),
        tf.function(lambda x: tf.while_loop(lambda i, _: i < 4, lambda i, y: (i + 1, tf.math.lgamma(y)), [0, x])),
    )
    function(x)
    with tfraw.profile() as profile:
        for _ in range(3):
            tf.math.digamma(x)
        function(x)
        with pytest.raises(tfraw.StatusError, match="ALREADY_EXISTS"), tfraw.profile():
            pass
        with pytest.raises(ValueError, match="has ended"):
            profile.table()
    usage = profile.usage()
    assert (usage["Digamma"].calls, usage["Lgamma"].calls) == (3, 4)
    assert all(each.seconds >= 0 for each in usage.values())
    assert [line.split()[0] for line in profile.table(top=2).splitlines()] == ["op", *list(usage)[:2]]


def test_the_profiling_example_writes_what_other_tools_read(example, tmp_path):
    lines = example("profile_model.py", tmp_path)
    assert sum("Conv2D" in line for line in lines) >= 2 and lines[-1].startswith("slowest in RunMetadata: ")
    (file,) = tmp_path.glob("plugins/profile/*/*.xplane.pb")
    planes = xplane_pb2.XSpace.FromString(file.read_bytes()).planes
    durations = [event.duration_ps / 1e6 for plane in planes for line in plane.lines for event in line.events]
    events = [event for event in json.loads((tmp_path / "trace.json").read_text())["traceEvents"] if event["ph"] == "X"]
    assert [event["dur"] for event in events] == durations
    assert any("Conv2D" in event["name"] and event["ts"] >= 0 for event in events)
