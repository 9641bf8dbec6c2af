"""A model that is saved as it is, trained, edited or frozen gives the same values in TensorFlow and in tfraw."""

import gc
import os
import resource
import shutil
import signal

import numpy as np
import pytest
import tensorflow as tf

import model_zoo as zoo
import tfraw
from model_zoo import assert_close, in_tensorflow
from support import run_script


@pytest.fixture(scope="module", params=zoo.KINDS, ids=lambda kind: kind.__name__)
def any_model(request, tmp_path_factory):
    x = request.param(folder := tmp_path_factory.mktemp("any") / "model")
    return folder, x, in_tensorflow(folder, x)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return (folder := tmp_path_factory.mktemp("text") / "model"), zoo.with_vocabulary(folder)


@pytest.fixture
def text(original, tmp_path):
    """The folder of a model with a vocabulary, and an input."""
    return shutil.copytree(original[0], tmp_path / "model"), original[1]


def assert_both_give(folder, x, expected):
    assert_close(in_tensorflow(folder, x), expected)
    assert_close(tfraw.load_saved_model(folder)(x), expected)


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def fingerprint(folder):
    return tf.saved_model.experimental.read_fingerprint(str(folder))


def test_as_it_is(any_model, tmp_path):
    folder, x, expected = any_model
    tfraw.load_saved_model(folder).save(tmp_path / "new" / "copy")
    assert_both_give(tmp_path / "new" / "copy", x, expected)
    variables = "variables/variables"
    assert tf.train.list_variables(tmp_path / "new/copy" / variables) == tf.train.list_variables(folder / variables)


def test_frozen(any_model, tmp_path):
    folder, x, expected = any_model
    model = tfraw.load_saved_model(folder)
    frozen = model.freeze("serving_default")
    assert_close((unsaved := model.with_graph(frozen))(x), expected)
    assert not unsaved.variables
    model.save(copy := shutil.copytree(folder, tmp_path / "copy"), frozen)
    assert_both_give(copy, x, expected)
    assert not os.listdir(copy / "variables") and fingerprint(copy).checkpoint_hash == 0


def test_edited(any_model, tmp_path):
    folder, x, expected = any_model
    model = tfraw.load_saved_model(folder)
    assert tfraw.replace_op(model.meta_graph_def, "Relu", "LeakyRelu", alpha=0.5) > 0
    assert_close(model(x), expected)
    edited = model.with_graph(model.meta_graph_def)(x)
    assert not all(np.allclose(edited[key], expected[key]) for key in expected)
    model.save(tmp_path)
    assert_both_give(tmp_path, x, edited)
    model.save(tmp_path, model.freeze("serving_default"))
    assert_both_give(tmp_path, x, edited)


def test_trained_over_its_own_folder(tmp_path):
    x, before = zoo.trainable(tmp_path), fingerprint(tmp_path)
    model = tfraw.load_saved_model(tmp_path)
    for step in (1, 2):
        model["train"](np.float32([step, 10]))
        model.save(tmp_path)
    assert_both_give(tmp_path, x, {"y": [4 + 2, 22 + 2]})
    loaded = tf.saved_model.load(str(tmp_path))
    assert loaded.weights.numpy().tolist() == [4, 22] and loaded.serve(x)["y"].numpy().tolist() == [6, 24]
    assert fingerprint(tmp_path).graph_def_program_hash == before.graph_def_program_hash
    assert fingerprint(tmp_path).checkpoint_hash != before.checkpoint_hash

    copy = model.with_graph(model.meta_graph_def)
    copy["train"](x)
    assert [each.variables["weights"].tolist() for each in (model, copy)] == [[4, 22], [5, 23]]


def test_an_edit_outside_the_functions_reaches_python(text, tmp_path):
    model = tfraw.load_saved_model(text[0])
    output = model.meta_graph_def.mutable_signature_def()["serving_default"].mutable_outputs()["y"]
    node = f'name: "negated" op: "Neg" input: "{output.name()}" attr {{ key: "T" value {{ type: DT_FLOAT }} }}'
    model.meta_graph_def.mutable_graph_def().add_node().CopyFrom(tfraw.NodeDef.from_text(node))
    output.set_name("negated:0")
    model.save(tmp_path / "new", model.meta_graph_def.to_python())
    assert_both_give(tmp_path / "new", text[1], {"y": -in_tensorflow(*text)["y"]})


def test_collections_lose_the_nodes_that_were_pruned(tmp_path):
    with tf.Graph().as_default(), zoo.v1.Session() as session:
        x = zoo.v1.placeholder(tf.float32, [])
        y = x * tf.Variable(2.0)
        zoo.v1.train.GradientDescentOptimizer(0.1).minimize(y, name="train")
        session.run(zoo.v1.global_variables_initializer())
        zoo.v1.saved_model.simple_save(session, str(tmp_path / "old"), {"x": x}, {"y": y})
    model = tfraw.load_saved_model(tmp_path / "old")
    remove(model.meta_graph_def, "train")
    model.save(tmp_path / "new")
    assert_both_give(tmp_path / "new", np.float32(3), {"y": 6})
    assert len(tf.saved_model.load(str(tmp_path / "new")).variables) == 1


def inner(meta_graph, op):
    functions = meta_graph.mutable_graph_def().mutable_library().mutable_function()
    return next(node for each in functions for node in each.mutable_node_def() if node.op() == op)


def remove(meta_graph, name):
    nodes = meta_graph.mutable_graph_def().mutable_node()
    del nodes[[node.name() for node in nodes].index(name)]


def retype(meta_graph):
    inner(meta_graph, "Relu").mutable_attr()["T"].set_type(tfraw.DT_DOUBLE)


def forget_initializer(meta_graph):
    del meta_graph.mutable_signature_def()["__saved_model_init_op"]
    meta_graph.clear_collection_def()


def served(meta_graph):
    return meta_graph.mutable_signature_def()["serving_default"]


BROKEN_EDITS = {
    "Relu:activations": lambda graph: inner(graph, "Relu").set_op("Tanh"),
    "Rellu": lambda graph: inner(graph, "Relu").set_op("Rellu"),
    "nowhere": lambda graph: inner(graph, "Relu").set_input(0, "nowhere:y:0"),
    "Relu": retype,
    "serving_default_x": lambda graph: remove(graph, "serving_default_x"),
    "placeholder serving_default_x": lambda graph: served(graph).clear_inputs(),
    "no nodes": lambda graph: graph.Clear(),
    "lost:0": lambda graph: served(graph).mutable_outputs()["y"].set_name("lost:0"),
    "as int32 rather than float": lambda graph: served(graph).mutable_outputs()["y"].set_dtype(tfraw.DT_INT32),
    "not in the library": lambda graph: graph.mutable_graph_def().clear_library(),
    "a VarHandleOp, which neither": lambda graph: graph.clear_saver_def(),
    "hash_table": forget_initializer,
    "an asset needs gone": lambda graph: graph.mutable_asset_file_def(0).mutable_tensor_info().set_name("gone:0"),
}


@pytest.mark.parametrize("named", BROKEN_EDITS)
def test_a_broken_edit_is_named_and_nothing_is_written(text, named, tmp_path):
    model, before = tfraw.load_saved_model(text[0]), contents(tmp_path)
    BROKEN_EDITS[named](model.meta_graph_def)
    with pytest.raises(ValueError, match=named):
        model.save(text[0])
    assert contents(tmp_path) == before


def test_an_edit_with_shapes_that_do_not_fit_is_named(tmp_path):
    serve = tf.function(lambda x: {"y": tf.add(x, tf.transpose(tf.abs(tf.transpose(x))), name="total")})
    tf.saved_model.save(tf.Module(), tmp_path, serve.get_concrete_function(tf.TensorSpec([2, 3])))
    model = tfraw.load_saved_model(tmp_path)
    tfraw.replace_op(model.meta_graph_def, "AddV2", "MatMul")
    with pytest.raises(ValueError, match=r"Dimensions must be equal.*total"):
        model.save(tmp_path)


def test_only_a_model_is_replaced_and_other_files_stay(text, tmp_path, monkeypatch):
    folder, x = text
    (folder / "assets.extra").mkdir()
    (folder / "assets.extra" / "warmup").write_text("requests")
    (folder / "keras_metadata.pb").write_text("layers")
    model = tfraw.load_saved_model(folder)
    (folder / "notes").mkdir()
    (folder / "notes" / "variables").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(FileExistsError, match="neither empty nor a SavedModel"):
        model.save(tmp_path)
    with pytest.raises(NotADirectoryError):
        model.save(folder / "notes" / "variables")
    with pytest.raises(ValueError, match="local folder"):
        model.save("ram://model")
    with pytest.raises(TypeError, match="MetaGraphDef, got GraphDef"):
        model.save(folder, model.meta_graph_def.graph_def())
    with pytest.raises(TypeError, match="names of signatures"):
        model.freeze(["serving_default"])
    assert contents(tmp_path) == before

    model.save(odd := tmp_path / "a [1] é%s")
    assert sorted(os.listdir(odd)) == sorted({*os.listdir(folder)} - {"notes"})
    assert_close(tfraw.load_saved_model(odd)(x), model(x))
    monkeypatch.chdir(folder)
    model.save(".", model.freeze())
    assert sorted(os.listdir()) == ["assets", "assets.extra", "fingerprint.pb", "notes", "saved_model.pb", "variables"]
    assert (folder / "notes" / "variables").read_text() == "mine"
    model.save(folder / "inside")
    assert_both_give(folder / "inside", x, model(x))


def test_assets_that_have_changed_are_not_saved(text, tmp_path):
    model, words = tfraw.load_saved_model(text[0]), text[0] / "assets" / "words.txt"
    words.write_text("c\nb\na\nd\n")
    with pytest.raises(ValueError, match=r"words\.txt has changed"):
        model.save(tmp_path / "new")
    words.unlink()
    with pytest.raises(FileNotFoundError, match=r"words\.txt"):
        model.save(tmp_path / "new")


def test_the_graphs_of_other_tags_are_not_lost(tmp_path):
    with tf.Graph().as_default(), zoo.v1.Session() as session:
        session.run(tf.Variable(2.0).initializer)
        builder = zoo.v1.saved_model.Builder(str(tmp_path / "both"))
        builder.add_meta_graph_and_variables(session, ["train"])
        builder.add_meta_graph(["serve"])
        builder.save()
    model = tfraw.load_saved_model(tmp_path / "both", "train")
    with pytest.raises(ValueError, match="would keep only one"):
        model.save(tmp_path / "both")
    model.save(tmp_path / "one")
    assert tf.saved_model.load(str(tmp_path / "one"), ["train"]).variables[0].numpy() == 2


@pytest.mark.parametrize("room", [16, 2000])  # Too little for the checkpoint, and for the graph.
def test_a_full_disk_leaves_the_old_model(text, room, tmp_path):
    model, before = tfraw.load_saved_model(text[0]), contents(tmp_path)
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises((OSError, tfraw.StatusError), match="too large"):
            model.save(text[0])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert contents(tmp_path) == before


def test_a_kill_leaves_the_old_model_and_nothing_imports_tensorflow(text, tmp_path):
    before = contents(text[0])
    script = f"""
        import os, sys, tfraw
        model = tfraw.load_saved_model({str(text[0])!r})
        model["serving_default"].node_values([b"a"]), dict(model.variables)
        tfraw.replace_op(model.meta_graph_def, "Relu", "Tanh")
        model.save({str(tmp_path / "frozen")!r}, model.freeze())
        print("tensorflow" in sys.modules, flush=True)
        sys.addaudithook(lambda event, _: event == "shutil.copytree" and os._exit(0))  # The last step but one.
        model.save({str(text[0])!r})
        print("survived")
    """
    assert run_script(script).split() == ["False"]
    assert contents(text[0]) == before


def test_a_model_that_runs_a_frozen_graph_is_saved(tmp_path):
    x = zoo.compiled(tmp_path / "plain")
    model = tfraw.load_saved_model(tmp_path / "plain")
    model.with_graph(model.freeze()).save(tmp_path / "frozen")
    assert_both_give(tmp_path / "frozen", x, in_tensorflow(tmp_path / "plain", x))


def test_a_model_with_another_graph_leaves_no_files(text, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with tfraw.load_saved_model(text[0]) as model, model.with_graph(model.meta_graph_def) as copy:
        assert_close(copy(text[1]), model(text[1]))
    gc.collect()
    assert os.listdir(tmp_path) == ["model"]
    with pytest.raises(ValueError, match="closed"):
        model.save(tmp_path / "new")


def test_dropout_that_changes_the_results_cannot_be_frozen(tmp_path):
    model = zoo.keras.Sequential([zoo.keras.Input((3,)), zoo.layers.Dropout(0.5)])
    (archive := zoo.keras.export.ExportArchive()).track(model)
    archive.add_endpoint("serve", lambda x: model(x, training=True), [tf.TensorSpec([None, 3])])
    archive.write_out(str(tmp_path))
    with pytest.raises(ValueError, match="the results depend on it"):
        tfraw.load_saved_model(tmp_path).freeze()


def test_a_variable_of_tensorflow_1_that_a_loop_changes_cannot_be_frozen(tmp_path):
    with zoo.control_flow_of_tensorflow_1(), tf.Graph().as_default(), zoo.v1.Session() as session:
        count = zoo.v1.get_variable("count", initializer=0, use_resource=False)
        y = tf.while_loop(lambda i: i < 3, lambda _: tf.identity(zoo.v1.assign_add(count, 1)), [0])
        session.run(count.initializer)
        zoo.v1.saved_model.simple_save(
            session, str(tmp_path / "m"), {"x": tf.constant(0)}, {"y": tf.nest.flatten(y)[0]}
        )
    with pytest.raises(ValueError, match=r"cannot freeze count.*AssignAdd"):
        tfraw.load_saved_model(tmp_path / "m").freeze()


@pytest.mark.parametrize("is_inlined", [True, False])
def test_a_model_that_takes_gradients_is_frozen(is_inlined, tmp_path):
    module, x = tf.Module(), np.float32([1, -2])
    module.gain = tf.Variable([3.0, 4.0])

    @tf.function(input_signature=[tf.TensorSpec([2])])
    def serve(x):
        tf.raw_ops.DisableCopyOnRead(resource=module.gain.handle)
        with tf.GradientTape() as tape:  # Its gradients ask for the variable's shape.
            y = x * tf.gather(module.gain, [1, 1])
            for _ in tf.range(2):
                y *= module.gain
        noise = 0 if is_inlined else 0 * tf.random.uniform([2], seed=1)
        return {"y": tf.convert_to_tensor(tape.gradient(y, module.gain)) + noise}

    tf.saved_model.save(module, tmp_path, serve)
    (model := tfraw.load_saved_model(tmp_path)).save(tmp_path, model.freeze())
    assert_both_give(tmp_path, x, serve(x))


def test_other_files_among_the_variables_and_assets_stay(text, tmp_path):
    folder, mine = text[0], {"assets/licence", "variables/best.index", "variables/variables.index.old"}
    for name in (*mine, "variables/variables.data-00001-of-00002"):
        (folder / name).write_text("mine")
    x = zoo.compiled(tmp_path / "other")
    (model := tfraw.load_saved_model(tmp_path / "other")).save(folder, model.freeze())
    assert {str(name) for name, data in contents(folder).items() if data} == {"fingerprint.pb", "saved_model.pb", *mine}
    assert_both_give(folder, x, model(x))


def test_parts_that_are_links_and_private_files(text, tmp_path):
    folder, x = text
    (folder / "assets.extra").mkdir()
    (folder / "assets.extra" / "warmup").write_text("requests")
    for part in ("assets", "assets.extra", "variables"):
        (folder / part).symlink_to((folder / part).rename(tmp_path / part))
    private = [folder / "saved_model.pb", folder / "variables" / "variables.data-00000-of-00001"]
    for path in private:
        path.chmod(0o600)
    model, linked = tfraw.load_saved_model(folder), contents(tmp_path / "variables")
    model.save(folder)
    assert_both_give(folder, x, model(x))
    assert (folder / "assets.extra" / "warmup").read_text() == "requests" and contents(tmp_path / "variables") == linked
    assert [path.stat().st_mode & 0o777 for path in private] == [0o600, 0o600]


@pytest.mark.parametrize("name", ["plain", "a [1]"])
def test_an_asset_that_a_call_reads_is_found_after_a_save_and_from_another_folder(name, tmp_path, monkeypatch):
    module = tf.Module()
    module.asset = tf.saved_model.Asset(zoo.words_beside(tmp_path / "model"))
    serve = tf.function(lambda: {"y": tf.io.read_file(module.asset)}, input_signature=[])
    tf.saved_model.save(module, tmp_path / "model", serve)
    (tmp_path / "model").rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    (model := tfraw.load_saved_model(name)).save(name)
    monkeypatch.chdir("/")
    assert model()["y"] == b"a\nb\nc\n"


def test_a_model_that_has_lost_its_checkpoint_does_not_load(tmp_path):
    module = tf.Module()
    module.table = tf.lookup.experimental.MutableHashTable(tf.int32, tf.int32, -1)
    tf.saved_model.save(module, tmp_path / "table")
    zoo.compiled(tmp_path / "variable")
    tf.saved_model.save(tf.Module(), tmp_path / "nothing", tf.function(lambda: {"y": 1}, input_signature=[]))
    for folder in tmp_path.iterdir():
        shutil.rmtree(folder / "variables")
    for name in ("table", "variable"):
        with pytest.raises(tfraw.StatusError, match=r"checkpoint is missing.*variables\.index"):
            tfraw.load_saved_model(tmp_path / name)
    assert tfraw.load_saved_model(tmp_path / "nothing")() == {"y": 1}
