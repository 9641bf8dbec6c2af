"""read_checkpoint and write_checkpoint, on what TensorFlow writes and judged by what it restores."""

import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

import tfraw
from support import is_before

VALUE, GRAPH = "/.ATTRIBUTES/VARIABLE_VALUE", "_CHECKPOINTABLE_OBJECT_GRAPH"
v1 = tf.compat.v1


def save(prefix, tensors, slices=None):
    names, values = zip(*tensors, strict=True)
    tf.raw_ops.SaveV2(
        prefix=str(prefix), tensor_names=names, shape_and_slices=slices or [""] * len(names), tensors=values
    )


def restored(prefix, name, dtype):
    return tf.raw_ops.RestoreV2(prefix=str(prefix), tensor_names=[name], shape_and_slices=[""], dtypes=[dtype])[0]


def renamed(source, target, old, new):
    tfraw.write_checkpoint(target, {name.replace(old, new): t for name, t in tfraw.read_checkpoint(source).items()})
    return str(target)


def test_every_dtype_passes_both_ways(tmp_path):
    numbers = "float16 bfloat16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 complex64 complex128"
    names = [*numbers.split(), "bool", "float8_e5m2", "float8_e4m3fn"]
    tensors = {name: tf.constant(np.arange(6).reshape(2, 3).astype(tf.as_dtype(name).as_numpy_dtype)) for name in names}
    tensors |= {each.name: tf.constant([1, 2], each) for each in (tf.qint8, tf.quint8, tf.qint16, tf.qint32)}
    tensors |= {"wörds": tf.constant([[b"a\0", b""], [b"\xff", b"b" * 99]]), "scalar": tf.constant(2.5)}
    tensors |= {"empty": tf.zeros([0, 3]), "no words": tf.constant([], tf.string), "large": tf.range(3_000_001)}
    save(tmp_path / "theirs", tensors.items())
    checkpoint = tfraw.read_checkpoint(tmp_path / "theirs")
    assert list(checkpoint) == sorted(tensors)
    assert checkpoint.shapes == {name: tuple(each.shape) for name, each in tensors.items()}
    assert checkpoint.dtypes == {name: each.dtype.as_datatype_enum for name, each in tensors.items()}
    arrays = {name: each.numpy() for name, each in checkpoint.items()}
    for number, source in enumerate((checkpoint, tensors, arrays, iter(arrays.items()))):
        tfraw.write_checkpoint(tmp_path / f"{number}", source)
        assert [name for name, _ in tf.train.list_variables(f"{tmp_path}/{number}")] == sorted(tensors)
        for name, each in tensors.items():
            np.testing.assert_array_equal(restored(tmp_path / f"{number}", name, each.dtype).numpy(), each.numpy())


def test_it_is_a_read_only_mapping_that_threads_can_share(tmp_path):
    values = {f"{n}": np.full(n * 500, n) if n % 2 else np.array([b"%d" % n], object) for n in range(40)}
    save(tmp_path / "c", values.items())
    with tfraw.read_checkpoint(tmp_path / "c") as checkpoint, ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda name: checkpoint[name].same_value(values[name]), [*values] * 20))
        assert "1" in checkpoint and "" not in checkpoint and checkpoint.get(1) is None and len(checkpoint) == 40
        with pytest.raises(KeyError):
            checkpoint.__getitem__("absent")
        first = checkpoint["1"]
        first[:] = 0
        assert pickle.loads(pickle.dumps(checkpoint))["1"][0] == checkpoint["1"][0] == 1
    with pytest.raises(ValueError):
        checkpoint.__getitem__("1")
    assert first[0] == 0


def test_slices_are_joined(tmp_path):
    whole, words = np.arange(24.0).reshape(4, 6), np.array([b"a", b"b", b"c"], object)
    parts = {
        "rows": [("4 6 1,3:-", whole[1:]), ("4 6 0,1:-", whole[:1])],
        "columns": [("4 6 -:0,2", whole[:, :2]), ("4 6 -:2,4", whole[:, 2:])],
        "words": [("3 0,2", words[:2]), ("3 2,1", words[2:])],
        "lacking": [("4 6 0,3:-", whole[:3])],
    }
    pairs = [(name, part) for name, listed in parts.items() for _, part in listed]
    save(tmp_path / "c", pairs, [spec for listed in parts.values() for spec, _ in listed])
    checkpoint = tfraw.read_checkpoint(tmp_path / "c")
    assert list(checkpoint) == sorted(parts)
    assert all(
        checkpoint[name].same_value(words if name == "words" else whole) for name in ("rows", "columns", "words")
    )
    with pytest.raises(tfraw.StatusError, match="do not cover"):
        checkpoint.__getitem__("lacking")


def test_a_sharded_checkpoint_is_read_and_replaced_by_itself(tmp_path):
    values = np.arange(30_000, dtype=np.float32).reshape(30, 10, 100)
    options = tf.train.CheckpointOptions(experimental_sharding_callback=tf.train.experimental.MaxShardSizePolicy(1500))
    prefix = tf.train.Checkpoint(v=tf.Variable(values)).write(str(tmp_path / "c"), options)
    assert len(os.listdir(tmp_path)) > (30 if is_before("2.22") else 70)  # Older releases split less finely.
    (tmp_path / "c2.data-00000-of-00002").touch()
    tfraw.write_checkpoint(prefix, tfraw.read_checkpoint(prefix))
    assert sorted(os.listdir(tmp_path)) == ["c.data-00000-of-00001", "c.index", "c2.data-00000-of-00002"]
    tf.train.Checkpoint(v=(variable := tf.Variable(values * 0))).read(prefix).assert_consumed()
    np.testing.assert_array_equal(variable, values)


@pytest.mark.parametrize(("version", "sharded"), [(1, False), (1, True), (2, True)])
def test_what_a_tf1_saver_writes(tmp_path, version, sharded):
    values = np.arange(12, dtype=np.float32).reshape(6, 2)
    with tf.Graph().as_default(), v1.Session() as session:
        parts = v1.fixed_size_partitioner(3)
        v1.get_variable("scope/w", initializer=tf.constant(values), partitioner=parts)
        v1.Variable([b"a", b"b"], name="words"), v1.train.get_or_create_global_step()
        session.run(v1.global_variables_initializer())
        prefix = v1.train.Saver(write_version=version, sharded=sharded).save(session, str(tmp_path / "mödel"), 7)
    for path in (prefix, tmp_path):
        checkpoint = tfraw.read_checkpoint(path)
        assert checkpoint.shapes == {"global_step": (), "scope/w": (6, 2), "words": (2,)}
        assert checkpoint.dtypes["words"] is tfraw.DT_STRING
        assert checkpoint["scope/w"].same_value(values) and checkpoint["words"].same_value([b"a", b"b"])
    tfraw.write_checkpoint(tmp_path / "copy", {"w": checkpoint["scope/w"]})
    with tf.Graph().as_default(), v1.Session() as session:
        variable = v1.get_variable("w", [6, 2], partitioner=v1.fixed_size_partitioner(2))
        v1.train.Saver().restore(session, str(tmp_path / "copy"))
        np.testing.assert_array_equal(session.run(variable.as_tensor()), values)


def test_a_file_or_a_folder_stands_for_the_prefix(tmp_path):
    model = tf.Module()
    model.v = tf.Variable(1)
    tf.saved_model.save(model, str(tmp_path / "model"))
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(v=model.v), str(tmp_path / "run"), 2)
    manager.save(), model.v.assign(2), manager.save()
    paths = {"model": 1, "model/variables": 1, "run": 2, "run/ckpt-1.index": 1, "run/ckpt-2.data-00000-of-00001": 2}
    paths["run/checkpoint"] = 2
    assert {path: tfraw.read_checkpoint(tmp_path / path)[f"v{VALUE}"].item() for path in paths} == paths
    for path in ("", "absent", "model/saved_model.pb"):
        with pytest.raises(tfraw.StatusError, match=r"(no|not a) checkpoint"):
            tfraw.read_checkpoint(tmp_path / path)


def test_the_folder_of_a_saver_is_read_after_it_has_moved(tmp_path):
    (tmp_path / "old").mkdir()
    with tf.Graph().as_default(), v1.Session() as session:
        session.run(v1.Variable(3, name="w").initializer)
        v1.train.Saver().save(session, str(tmp_path / "old" / "model"))
    folder = (tmp_path / "old").rename(tmp_path / "new")
    assert tfraw.read_checkpoint(folder)["w"].item() == tfraw.read_checkpoint(folder / "model.meta")["w"].item() == 3


def training_state(name, start):
    layer = tf.Module()
    layer.kernel = tf.Variable([float(start)])
    table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1)
    table.insert(["key"], [start])
    layer.table, layer.iterator = table, iter(tf.data.Dataset.range(9).shuffle(4, seed=1).map(lambda x: x + 1))
    for _ in range(start):
        next(layer.iterator)
    optimizer = v1.train.MomentumOptimizer(0.0, 0.9)
    optimizer.apply_gradients([(tf.constant([float(start)]), layer.kernel)])

    def values():
        slot = optimizer.get_slot(layer.kernel, "momentum")
        return float(layer.kernel[0]), int(table.lookup(tf.constant("key"))), float(slot[0]), len(list(layer.iterator))

    return tf.train.Checkpoint(**{name: layer}, optimizer=optimizer, other={"path": {"to": layer}}), values


def test_renamed_variables_slots_tables_and_iterators_are_restored(tmp_path):
    source = training_state("old", 3)[0].write(str(tmp_path / "source"))
    assert tfraw.DT_VARIANT in tfraw.read_checkpoint(source).dtypes.values()
    same = renamed(source, tmp_path / "same", "", "")
    assert tfraw.read_checkpoint(same)[GRAPH].same_value(tfraw.read_checkpoint(source)[GRAPH])
    new = renamed(source, tmp_path / "new", "old/", "n..e.Sw/")
    without_graph = {name: each for name, each in tfraw.read_checkpoint(new).items() if name != GRAPH}
    tfraw.write_checkpoint(tmp_path / "bare", without_graph)
    for name, prefix in (("old", same), ("n.e/w", new), ("n.e/w", str(tmp_path / "bare"))):
        checkpoint, values = training_state(name, 1)
        checkpoint.read(prefix).assert_consumed()
        assert values() == (3, 3, 3, 6)


def test_a_keras_model_is_restored_under_another_name(tmp_path):
    def trained(steps):
        model = tf.keras.Sequential(
            [tf.keras.Input([2]), tf.keras.layers.Dense(3), tf.keras.layers.BatchNormalization()]
        )
        optimizer = tf.keras.optimizers.Adam()
        for _ in range(steps):
            optimizer.apply_gradients((tf.ones(each.shape), each) for each in model.trainable_variables)
        return model, optimizer

    (model, optimizer), (other, its_optimizer) = trained(2), trained(1)
    source = tf.train.Checkpoint(model=model, optimizer=optimizer).write(str(tmp_path / "source"))
    prefix = renamed(source, tmp_path / "renamed", "model/", "net/")
    tf.train.Checkpoint(net=other, optimizer=its_optimizer).read(prefix).assert_consumed()
    for ours, theirs in zip(
        model.variables + optimizer.variables, other.variables + its_optimizer.variables, strict=True
    ):
        np.testing.assert_array_equal(ours.numpy(), theirs.numpy())
    alone = trained(0)[0]  # Its kernel is saved under the optimizer's name.
    tf.train.Checkpoint(net=alone).read(prefix).expect_partial().assert_existing_objects_matched()
    np.testing.assert_array_equal(alone.variables[0].numpy(), model.variables[0].numpy())
    tfraw.write_checkpoint(prefix, {each.path: each for each in model.variables})
    np.testing.assert_array_equal(tf.train.load_variable(prefix, model.variables[0].path), model.variables[0].numpy())


@pytest.mark.parametrize(
    "paths",
    [
        {"a": "x", "b": "y"},
        {"a": "b", "b": "a"},
        {"a": "b", "b": "c"},
        {"a": "a/inner", "b": "b"},
        {"a": "deep/er/a", "b": "deep/er/b"},
        {"a": "b/a", "b": "b"},
    ],
)
def test_each_tensor_goes_where_its_new_name_says(tmp_path, paths):
    def holding(values):
        root = tf.train.Checkpoint()
        for path, value in values.items():
            owner = root
            for part in path.split("/"):
                if not hasattr(owner, part):
                    setattr(owner, part, tf.Module())
                owner = getattr(owner, part)
            owner.w = value
        return root

    source = tfraw.read_checkpoint(holding({"a": tf.Variable(1), "b": tf.Variable(2)}).write(str(tmp_path / "old")))
    tensors = {f"{new}/w{VALUE}": source[f"{old}/w{VALUE}"] for old, new in paths.items()}
    tfraw.write_checkpoint(tmp_path / "new", tensors | {GRAPH: source[GRAPH]})
    variables = {new: tf.Variable(0) for new in paths.values()}
    holding(variables).read(str(tmp_path / "new")).assert_consumed()
    assert list(map(int, variables.values())) == [1, 2]


def test_tensors_are_dropped_added_and_untied(tmp_path):
    shared = tf.Variable(1)
    source = tf.train.Checkpoint(a=shared, b=shared, gone=tf.Variable(5)).write(str(tmp_path / "c"))
    tensors = {name: each for name, each in tfraw.read_checkpoint(source).items() if "gone" not in name}
    tfraw.write_checkpoint(source, tensors | {f"b{VALUE}": 2, f"c/0{VALUE}": tf.Variable(3)})
    a, b, c = (tf.Variable(0) for _ in range(3))
    tf.train.Checkpoint(a=a, b=b, c=[c]).read(source).assert_consumed()
    assert (int(a), int(b), int(c)) == (1, 2, 3)
    with pytest.raises(AssertionError):
        tf.train.Checkpoint(gone=a).read(source).expect_partial().assert_existing_objects_matched()


def test_damage_names_the_tensor_or_the_index(tmp_path):
    save(tmp_path / "c", {"a": tf.ones(9), "b": tf.ones(2_000_000), "c": tf.constant(["word"])}.items())
    data = tmp_path / "c.data-00000-of-00001"
    whole = data.read_bytes()
    for name, damaged in (
        ("a", b"x" + whole[1:]),
        ("b", whole[:-99] + b"x" + whole[-98:]),
        ("b", whole[:-99]),
        ("c", whole[:-1]),
    ):
        data.write_bytes(damaged)
        with pytest.raises(tfraw.StatusError, match=f"DATA_LOSS: cannot read {name} "):
            tfraw.read_checkpoint(tmp_path / "c").get(name)
    data.unlink()
    assert tfraw.read_checkpoint(tmp_path / "c").shapes["b"] == (2_000_000,)
    tfraw.write_checkpoint(tmp_path / "many", {f"{n:04}{'x' * 400}": n for n in range(2000)})  # Several blocks.
    index = (tmp_path / "many.index").read_bytes()
    for damaged in (index[:400_000] + b"?" + index[400_001:], index[:-9], b""):
        (tmp_path / "many.index").write_bytes(damaged)
        with pytest.raises(tfraw.StatusError, match="many"):
            tfraw.read_checkpoint(tmp_path / "many")


def test_mistakes_leave_the_old_checkpoint(tmp_path):
    tfraw.write_checkpoint(prefix := tmp_path / "c", {"old": 1})
    for wrong in ({"a": 1, "b": object()}, {"b": None}, {"b": [[1], [1, 2]]}, {"b": tf.Variable(1).handle}):
        with pytest.raises((TypeError, ValueError), match="cannot write 'b'"):
            tfraw.write_checkpoint(prefix, wrong)
    for wrong in ({1: 1}, {"": 1}, [("a", 1), ("a", 2)], [np.ones(2)], "ab", None, {GRAPH: 1}):
        with pytest.raises((TypeError, ValueError)):
            tfraw.write_checkpoint(prefix, wrong)
    with pytest.raises(ValueError, match="is a folder"):
        tfraw.write_checkpoint(tmp_path, {})
    assert tf.train.load_variable(str(prefix), "old") == 1 and len(os.listdir(tmp_path)) == 2
    tfraw.write_checkpoint(prefix, {})
    assert tf.train.list_variables(str(prefix)) == [] == list(tfraw.read_checkpoint(prefix))


def test_another_file_system():
    tfraw.write_checkpoint("ram://folder/c", {"a": [1, 2]})
    assert tfraw.read_checkpoint("ram://folder/c")["a"].same_value(restored("ram://folder/c", "a", tf.int32))
