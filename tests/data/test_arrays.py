"""Tensors to and from NumPy."""

import copy
import gc
import pickle
import weakref

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as st_numpy

import tfraw
from support import run_example, run_script

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
NUMERIC = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
SHAPES = st_numpy.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=7)


def at_offset(offset, count=32):
    """A float32 array that starts this many bytes past a multiple of 64."""
    memory = np.zeros(4 * count + 128, np.uint8)
    start = -memory.ctypes.data % 64 + offset
    return memory[start : start + 4 * count].view(np.float32)


@seeded
@given(st.data(), st.sampled_from(NUMERIC), st.sampled_from("<>"), st.sampled_from([None, True]), st.booleans())
def test_any_array_round_trips(data, code, order, copies, transposed):
    whole = data.draw(st_numpy.arrays(np.dtype(order + code), SHAPES))
    array = np.asarray(whole[data.draw(st_numpy.basic_indices(whole.shape))])
    array = array.T if transposed else array
    tensor = tfraw.Tensor.from_numpy(array, copy=copies)
    result = tensor.numpy()
    assert (result.dtype, result.shape, tuple(tensor.shape())) == (np.dtype(code), array.shape, array.shape)
    assert result.tobytes() == tensor.tensor_data() == array.astype(code).tobytes()


@seeded
@given(st_numpy.arrays(object, SHAPES, elements=st.binary(max_size=40)))
def test_strings_round_trip_any_bytes(array):
    tensor = tfraw.Tensor.from_numpy(array)
    assert tensor.numpy().shape == array.shape
    assert tensor.numpy().tolist() == array.tolist()
    assert list(tensor.flat_string()) == list(array.flat)


@pytest.mark.parametrize("code", ["<f8", ">f8"])
def test_large_strided_arrays(code):
    array = np.arange(30_000).astype(code).reshape(100, 300)[::-1, ::2].T
    np.testing.assert_array_equal(tfraw.Tensor.from_numpy(array), array)


@pytest.mark.parametrize("name", ["bfloat16", "float8_e5m2", "float8_e4m3fn"])
def test_types_that_numpy_lacks(name):
    array = np.array([1.5, -2], getattr(ml_dtypes, name))
    tensor = tfraw.Tensor.from_numpy(array)
    assert tfraw.DataTypeString(tensor.dtype()) == name
    assert (tensor.numpy().dtype, tensor.numpy().tolist()) == (array.dtype, [1.5, -2])


@pytest.mark.parametrize("array", [np.zeros(1, "M8[s]"), np.zeros(1, "g"), np.zeros(1, "i4,i4"), np.array([1, None])])
def test_other_types_are_refused(array):
    with pytest.raises(TypeError):
        tfraw.Tensor.from_numpy(array)


def test_an_aligned_array_is_shared_until_the_last_tensor_goes():
    array = at_offset(0)
    alive = weakref.ref(array)
    part = tfraw.Tensor.from_numpy(array, copy=False).Slice(16, 32)
    array[16] = 5
    assert np.shares_memory(part.numpy(), array)
    assert not np.shares_memory(tfraw.Tensor.from_numpy(array, copy=True).numpy(), array)
    del array
    assert alive() is not None and part.numpy()[0] == 5
    del part
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize(
    ("array", "reason"),
    [(at_offset(4), "aligned"), (at_offset(0)[::2], "contiguous"), (at_offset(0).view(">f4"), "byte order")],
)
def test_what_cannot_be_shared_is_copied_or_refused(array, reason):
    assert not np.shares_memory(tfraw.Tensor.from_numpy(array).numpy(), array)
    with pytest.raises(ValueError, match=reason):
        tfraw.Tensor.from_numpy(array, copy=False)


def test_read_only_memory_stays_so_in_every_alias():
    array = at_offset(0)
    array.flags.writeable = False
    tensor = tfraw.Tensor.from_numpy(array, copy=False)
    for alias in (tensor, tfraw.Tensor(tensor), tensor.Slice(16, 32)):
        with pytest.raises(ValueError, match="WRITEABLE"):
            alias.numpy().flags.writeable = True
        with pytest.raises(TypeError, match="read-only"):
            alias.flat_float()[0] = 1


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda tensor: pickle.loads(pickle.dumps(tensor))])
@pytest.mark.parametrize("value", [[[1.5, 2]], [b"a\0", b""], 3, []])
def test_deepcopy_and_pickle_copy_the_data(duplicate, value):
    tensor = tfraw.Tensor.from_value(value)
    twin = duplicate(tensor)
    assert (twin.dtype(), twin.numpy().tolist()) == (tensor.dtype(), value)
    assert not twin.SharesBufferWith(tensor)


def test_an_array_stands_for_a_const_tensor():
    vector = tfraw.TensorVector([np.array([1, 2], np.int16)])
    assert (vector[0].dtype(), vector[0].numpy().tolist()) == (tfraw.DT_INT16, [1, 2])
    assert vector[0].IsSameSize(np.zeros(2)) and not vector[0].IsSameSize(np.zeros(3))


@pytest.mark.parametrize(
    ("value", "dtype", "error"),
    [
        (1.5, np.int32, TypeError),
        (1j, np.float32, TypeError),
        (1, bool, TypeError),
        ("1", np.float32, TypeError),
        (1, tfraw.DT_STRING, TypeError),
        ([1, "a"], None, TypeError),
        (["a", 1], None, TypeError),
        (None, None, TypeError),
        (256, np.uint8, OverflowError),
        (-1, np.uint64, OverflowError),
        (2**64, None, OverflowError),
        ([[1], [1, 2]], None, ValueError),
    ],
)
def test_from_value_loses_nothing_silently(value, dtype, error):
    with pytest.raises(error):
        tfraw.Tensor.from_value(value, dtype)


def test_element_access():
    expected = np.arange(6, dtype=np.float32).reshape(2, 3)
    tensor = tfraw.Tensor.from_value(expected)
    tensor.matrix_float()[1, 0] = expected[1, 0] = 9
    tensor.flat()[1] = expected[0, 1] = 7
    assert tensor.matrix_float()(1, 2) == expected[1, 2]
    assert list(tensor.flat_float()) == expected.ravel().tolist()
    assert tensor.SubSlice(1).vec_float()[-1] == tensor.matrix()[1, 2] == 5
    assert tfraw.Tensor(4).scalar_int32()() == tfraw.Tensor(4).scalar() == 4
    text = tfraw.Tensor.from_value(["a", "b"])
    text.vec_string()[1] = b"\xff" * 50
    assert text.numpy().tolist() == [b"a", b"\xff" * 50]
    for error, mistake in [
        (TypeError, tensor.flat_int32),
        (ValueError, tensor.vec_float),
        (ValueError, tensor.vec),
        (ValueError, tensor.scalar_float),
        (IndexError, lambda: tensor.matrix_float()[0, 3]),
        (IndexError, lambda: tensor.flat_float().get(6)),
    ]:
        with pytest.raises(error):
            mistake()


def test_more_than_two_gibibytes():
    """Only the pages at the ends are touched."""
    script = """
        import numpy as np, tfraw
        tensor = tfraw.Tensor(tfraw.DT_UINT8, [2**31 + 64])
        tensor.numpy()[-1] = 7
        shared = tfraw.Tensor.from_numpy(tensor.numpy(), copy=False)
        print(shared.NumElements() - 2**31, shared.Slice(2**31, 2**31 + 64).numpy()[-1], shared.flat_uint8()[-1])
    """
    assert run_script(script, env={"MALLOC_PERTURB_": "0"}).split() == ["64", "7", "7"]


@pytest.mark.example
def test_the_example():
    doubled = 2 * np.arange(6, dtype=np.float32).reshape(2, 3)
    assert run_example("numpy_tensors.py").splitlines() == [
        f"doubled: {doubled.tolist()}",
        "shared: True",
        f"strings: {[b'tensor', bytes([0, 255])]}",
        f"through DLPack: {doubled.tolist()}",
    ]
