"""Values that cross in bulk. `make test-cffi` runs these too, so both engines have to agree with NumPy."""

import itertools
import struct

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import tfraw
from tfraw import Kernel, Tensor

SHAPES = arrays.array_shapes(min_dims=0, max_dims=3, min_side=1, max_side=4)
TYPES = [np.int8, np.uint8, np.int16, np.int32, np.int64, np.uint32, np.float16, np.float32, np.float64, np.complex64]
LAYOUTS = [
    np.asarray,
    np.transpose,
    np.flip,
    lambda a: a.astype(a.dtype.newbyteorder()),
    lambda a: np.broadcast_to(a, (2, *a.shape)),
]
some = settings(max_examples=150, deadline=None, derandomize=True, database=None)


@some
@given(arrays.arrays(st.sampled_from(TYPES), SHAPES), st.sampled_from(LAYOUTS))
def test_an_array_arrives_in_any_layout(array, layout):
    array = layout(array)
    result = Kernel("Identity")(array).numpy()
    assert (result.dtype.name, result.shape) == (array.dtype.name, array.shape)
    np.testing.assert_array_equal(result, array)


@some
@given(st.sampled_from(TYPES), arrays.arrays(np.int64, SHAPES, elements=st.integers(-300, 300)))
def test_python_numbers_take_the_other_inputs_type_or_are_refused(dtype, numbers):
    zero, add = np.zeros((), dtype), Kernel("AddV2")
    if np.array_equal(numbers.astype(dtype), numbers):
        np.testing.assert_array_equal(add(numbers.tolist(), zero).numpy(), numbers.astype(dtype), strict=True)
    else:
        with pytest.raises(tfraw.StatusError, match="cannot take this value"):
            add(numbers.tolist(), zero)


@pytest.mark.parametrize("value", [0.5, [1, 2.5], [[1], [2, 3]], [1, [2]], 2**64, "1", None])
def test_what_is_no_integer_is_not_made_one(value):
    with pytest.raises(tfraw.StatusError, match="cannot take this value"):
        Kernel("AddV2")(np.int32(1), value)


@some
@given(st.lists(st.binary(max_size=40) | st.text(max_size=40), min_size=1))
def test_strings_keep_their_bytes(strings):
    encoded = [each.encode() if isinstance(each, str) else each for each in strings]
    assert Tensor.from_value(strings).numpy().tolist() == encoded
    assert Kernel("StringLength")(strings).numpy().tolist() == list(map(len, encoded))


@pytest.mark.parametrize("count", [1, 2, 9, 70, 3000])
def test_any_number_of_inputs_and_outputs(count):
    rows = np.arange(2 * count, dtype=np.float32).reshape(count, 2)
    forms = (np.asarray, Tensor.from_numpy, np.ndarray.tolist)
    packed = Kernel("Pack")([forms[index % 3](row) for index, row in enumerate(rows)])
    assert [row.numpy().tolist() for row in Kernel("Unpack", num=count)(packed)] == rows.tolist()


def test_containers_cross_in_the_documented_form():
    numbers = tfraw.LongVector.from_packed(np.arange(5).tobytes())
    assert list(numbers) == [0, 1, 2, 3, 4] and numbers.packed(3, 10) == np.arange(3, 5).tobytes()
    data = b"".join(struct.pack("Q", len(word)) + word for word in (b"a\0b", b""))
    words = tfraw.StringVector.from_packed(data)
    with pytest.raises(ValueError, match="ends inside an element"):
        words.append_packed(data[:-1])
    assert list(words) == ["a\0b", ""] and words.packed(0, 2) == data


@pytest.mark.parametrize("count", [0, 1, 63, 64, 65, 5000])
def test_a_repeated_field_of_any_length(count):
    names, node = [f"input_{index}" for index in range(count)], tfraw.NodeDef()
    node.mutable_input().extend(names)
    node.mutable_input().insert(count, "last")
    assert list(node.input()) == list(node.to_python().input) == [*names, "last"]


@pytest.mark.parametrize("places", [slice(0, 1), slice(0, 4, 2), slice(3, 1, -1)])
def test_assigning_a_slice_of_the_same_length_leaves_the_other_elements(places):
    names, graph = list("abcde"), tfraw.GraphDef()
    for name in names:
        graph.add_node().set_name(name)
    nodes = graph.mutable_node()
    last = nodes[4]
    nodes[places], names[places] = nodes[places][::-1], names[places][::-1]
    assert [node.name() for node in nodes] == names and last.name() == "e"


def test_a_slice_with_a_wrong_element_changes_nothing():
    numbers = tfraw.LongVector([1, 2, 3])
    with pytest.raises(TypeError):
        numbers[:2] = [5, "six"]
    assert list(numbers) == [1, 2, 3]


NUMBERS = [*TYPES, np.uint16, np.uint64, np.complex128, ml_dtypes.bfloat16, ml_dtypes.float8_e5m2]
EDGES = [0, 1, -1, 127, 128, 255, 256, 65504, 65520, 2**31, 2**53, 2**63, 0.1, 1 + 2**-11 + 2**-40, 6e-8, 1e39, np.inf]


def kind_of(dtype):
    """0 for integers, 1 for floats, and 2 for complex numbers."""
    return {"i": 0, "u": 0, "c": 2}.get(np.dtype(dtype).kind, 1)


@pytest.mark.parametrize("given", NUMBERS)
def test_any_numbers_convert_as_in_numpy_or_are_refused(given):
    with np.errstate(all="ignore"):
        for wanted, edge in itertools.product(NUMBERS, EDGES):
            array = np.full(300, edge, float).astype(given)
            if kind_of(wanted) < kind_of(given):
                with pytest.raises(TypeError, match="cannot make a tensor of"):
                    Tensor.from_value(array, wanted)
                continue
            expected = (array.astype(float) if kind_of(given) == 1 else array).astype(wanted)
            if kind_of(wanted):
                fits = np.isfinite(expected[0]) or not np.isfinite(array[0])
            else:
                fits = int(expected[0]) == int(array[0])
            if fits:
                np.testing.assert_array_equal(Tensor.from_value(array, wanted).numpy(), expected, strict=True)
            else:
                with pytest.raises(OverflowError, match="out of range"):
                    Tensor.from_value(array, wanted)


@pytest.mark.skipif(not hasattr(tfraw, "DT_FLOAT4_E2M1FN"), reason="this release has no such type")
def test_a_float_without_infinity_does_not_saturate():
    assert Tensor.from_value([6.0, -0.5], tfraw.DT_FLOAT4_E2M1FN).numpy().tolist() == [6.0, -0.5]
    with pytest.raises(OverflowError):
        Tensor.from_value(8.0, tfraw.DT_FLOAT4_E2M1FN)


def test_an_insertion_leaves_the_other_elements_and_their_views():
    graph, numbers = tfraw.GraphDef(node=[{"name": "a"}, {"name": "b"}]), tfraw.LongVector([1, 2, 3])
    last = graph.node(1)
    graph.mutable_node().insert(0, last)
    numbers.insert(-1, 9)
    assert [node.name() for node in graph.node()] == ["b", "a", "b"] and last.address() == graph.node(2).address()
    assert numbers == [1, 2, 9, 3]


@pytest.mark.parametrize("value", [[np.int8(1), -1], [[np.uint64(2**40)], [3]], [1.5, np.int32(2)]])
def test_numpys_integers_in_a_list_count_as_pythons(value):
    plain = np.array(value, object).astype(float if 1.5 in value else int).tolist()
    np.testing.assert_array_equal(Kernel("Identity")(value).numpy(), Tensor.from_value(plain).numpy(), strict=True)


def test_an_array_of_objects_may_hold_numbers():
    assert Tensor.from_value(np.array([1.5, 2], object), np.float32).numpy().tolist() == [1.5, 2]
