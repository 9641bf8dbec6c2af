"""Checkpoints whose tensors are stored in slices."""

import itertools

import numpy as np
import pytest

import tfraw
from tfraw import Tensor

ENV = tfraw.Env.Default


def spec_of(box):
    return tfraw.TensorSlice.ParseOrDie(":".join(f"{part.start},{part.stop - part.start}" for part in box))


def reader_of(folder, values, cuts):
    """`values` is saved under "a", cut at these indices of each dimension. A whole tensor "b" follows."""
    edges = [[0, *inner, size] for inner, size in zip(cuts, values.shape, strict=True)]
    with tfraw.BundleWriter(ENV(), folder / "model") as writer:
        for box in itertools.product(*([slice(*pair) for pair in itertools.pairwise(each)] for each in edges)):
            writer.AddSlice("a", list(values.shape), spec_of(box), Tensor.from_value(values[box])).check()
        writer.Add("b", Tensor(7)).check()
    return tfraw.BundleReader(ENV(), folder / "model")


@pytest.mark.parametrize("dtype", ["float32", "float16", "uint16", "uint64", "complex128", "bool", "S"])
@pytest.mark.parametrize("cuts", [([], [], []), ([1, 3], [], []), ([], [2], []), ([2], [1], [4])])
def test_any_part_of_any_type_reads_as_numpy_slices_it(tmp_path, dtype, cuts):
    values = np.arange(4 * 3 * 5).reshape(4, 3, 5).astype(dtype)
    reader, random = reader_of(tmp_path, values, cuts), np.random.default_rng(0)
    reader.Lookup("a", whole := Tensor()).check()
    assert whole.numpy().tolist() == values.tolist()
    for _ in range(8):
        box = tuple(slice(*sorted(random.choice(size + 1, 2, replace=False))) for size in values.shape)
        for part in (Tensor(), Tensor(whole.dtype(), list(values[box].shape))):
            reader.LookupSlice("a", spec_of(box), part).check()
            assert part.numpy().tolist() == values[box].tolist()


def test_reading_the_current_entry_keeps_the_place(tmp_path):
    reader, found = reader_of(tmp_path, np.arange(6), ([2, 4],)), {}
    reader.Seek("a")
    while reader.Valid():
        reader.ReadCurrent(tensor := Tensor()).check()
        found[reader.key()] = tensor.numpy().tolist()
        reader.Next()
    assert found == {"a": [0, 1, 2, 3, 4, 5], "b": 7}


def test_a_tensor_of_another_size_or_type_is_left_alone(tmp_path):
    reader, around = reader_of(tmp_path, np.arange(1, 65), ([32],)), Tensor.from_value(np.zeros(64, np.int64))
    for wrong in (around.Slice(0, 8), Tensor.from_value(np.zeros(40, np.int8))):
        with pytest.raises(ValueError, match=r"the dtype int64 and the shape \[40\]"):
            reader.LookupSlice("a", spec_of([slice(0, 40)]), wrong)
    assert not around.numpy().any()


def test_slices_that_are_missing_or_outside(tmp_path):
    with tfraw.BundleWriter(ENV(), tmp_path / "model") as writer:
        writer.AddSlice("a", [8], spec_of([slice(0, 4)]), np.arange(4)).check()
        with pytest.raises(ValueError, match=r"must have the shape \[4\]"):
            writer.AddSlice("a", [8], spec_of([slice(4, 8)]), np.arange(2))
    reader = tfraw.BundleReader(ENV(), tmp_path / "model")
    assert "do not cover" in reader.Lookup("a", Tensor()).message()
    for box in ([slice(6, 10)], [slice(0, 1), slice(0, 1)]):
        assert not reader.LookupSlice("a", spec_of(box), Tensor()).ok()
    reader.Seek("")
    with pytest.raises(ValueError, match="header"):
        reader.ReadCurrent(Tensor())


def test_a_second_lookup_leaves_the_first_result_and_a_merge_its_source(tmp_path):
    env, saved = tfraw.Env.Default(), {"a": [1, 2], "b": [3, 4], "c": [5.0]}
    with tfraw.BundleWriter(env, tmp_path / "saved") as writer:
        for key, value in saved.items():
            writer.Add(key, tfraw.Tensor.from_value(value)).check()
    with pytest.raises(ValueError, match="same file"):
        tfraw.MergeBundles(env, [str(tmp_path / "saved")], tmp_path / "saved")
    reader, out, found = tfraw.BundleReader(env, tmp_path / "saved"), tfraw.Tensor(), {}
    for key in saved:
        reader.Lookup(key, out).check()
        found[key] = out.numpy()
    assert {key: array.tolist() for key, array in found.items()} == saved
