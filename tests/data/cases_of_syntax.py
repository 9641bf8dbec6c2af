"""Python's syntax means on a wrapper what it means on the Python value that the wrapper stands for."""

import operator

import numpy as np
import pytest

import tfraw
from tfraw import Tensor

ARRAYS = [
    np.bool_(False), np.float32(2), np.int64([0]), np.zeros([0, 2], "f"), np.int32([[3, 0, 1], [1, 5, 9]]),
    np.complex64([1j, 0]), np.array([b"a", b""], object), np.array(b"", object),
]  # fmt: skip
FORMS = [
    bool, len, list, reversed, lambda x: 1 in x, lambda x: x[0], lambda x: x[-1], lambda x: x[5], lambda x: x[()],
    lambda x: x[..., ::-1], lambda x: x[np.int64(1), 2], lambda x: x[x == 1], lambda x: x == x, lambda x: x == None,  # noqa: E711
    lambda x: x != [3, 5, 1], lambda x: x < 2, lambda x: np.ones(3) <= x, hash,
]  # fmt: skip


def outcome(function, *values):
    try:
        result = function(*values)
        return np.asarray(list(result) if isinstance(result, reversed) else result).tolist()
    except (TypeError, ValueError, IndexError) as error:
        return type(error)


@pytest.mark.parametrize("array", ARRAYS, ids=repr)
def test_a_tensor_acts_as_its_array(array):
    array = np.asarray(array)
    for number, form in enumerate(FORMS):
        if array.dtype != object or number not in (4, 11, 14, 15, 16):  # Those compare with numbers.
            assert outcome(form, Tensor.from_numpy(array)) == outcome(form, array), number


def test_strings_compare_with_text():
    words = Tensor.from_value(["a", "é"])
    assert (words == "é").tolist() == (words == np.array(["x", "é"])).tolist() == [False, True]
    assert "a" in words and "b" not in words


def test_assignment_writes_to_the_tensor_unless_that_is_read_only():
    tensor = Tensor.from_value([1, 2, 3])
    tensor[tensor > 1] = 7
    assert list(tensor.flat_int32()) == [1, 7, 7]
    with pytest.raises(ValueError, match="read-only"):
        Tensor.from_value(["a"])[0] = b"b"


def test_pointer_methods_and_arrays_of_tensors_keep_their_meaning():
    a, b, several = Tensor(1), Tensor(1), Tensor.array(3)
    assert a == b and not a.equals(b) and not Tensor(0).isNull() and not Tensor.null()
    assert len(several) == 3 and several and several[2].dims() == 1


def test_messages_compare_by_value():
    a, b = (
        tfraw.NodeDef.from_text(f"attr {{ key: '{x}' value {{}} }} attr {{ key: '{y}' value {{}} }}")
        for x, y in ("xy", "yx")
    )
    assert a == b == a.to_python() and not a.equals(b) and [a] == tfraw.NodeDefVector([b]) and a.attr() == b.attr()
    b.set_name("other")
    assert a != b and a != tfraw.OpDef() and a != "a" and tfraw.OpDef() != tfraw.NodeDef()
    with pytest.raises(TypeError, match="unhashable"):
        hash(a)


def test_only_setdefault_adds_a_key():
    attrs = tfraw.NodeDef().mutable_attr()
    assert (attrs.get("x"), attrs.get("x", 1), len(attrs)) == (None, 1, 0)
    attrs.setdefault("x").set_i(3)
    assert attrs.setdefault("x", tfraw.AttrValue()).i() == attrs.get("x").i() == 3
    assert attrs.setdefault("y", attrs["x"]).i() == 3


def test_what_is_empty_is_false_and_equal_contents_are_equal():
    scope = tfraw.Scope.NewRootScope()
    node = tfraw.ops.Const(scope, 1).node()
    assert not any(
        [tfraw.StdString(""), tfraw.Cord(), tfraw.Fn(), tfraw.StringOptional(), scope.graph().source_node().in_edges()]
    )
    assert all(
        [
            tfraw.StdString("a"),
            tfraw.Cord("a"),
            tfraw.Fn(print),
            tfraw.StringOptional(""),
            scope.graph().op_nodes(),
            node,
        ]
    )
    assert tfraw.StdString("é") == "é" == tfraw.tstring("é") and tfraw.StdString("a") != b"b"
    assert tfraw.StringUnorderedSet(["a", "b"]) == {"b", "a"} != tfraw.StringUnorderedSet(["a"])


def test_a_node_of_a_graph_has_no_truth():
    greater = tfraw.ops.Greater(tfraw.Scope.NewRootScope(), 1, 2)
    for symbol in (greater, greater.z()):
        with pytest.raises(TypeError, match="session"):
            bool(symbol)


@pytest.mark.parametrize("kind", [np.int64, np.uint8, np.array])
def test_numpy_integers_count_and_index_as_ints_do(kind):
    uses = [
        lambda n: list(tfraw.Int64Vector(n)),
        lambda n: list(tfraw.StringVector(n)),
        lambda n: list(tfraw.Int64Vector([1, 2, 3]).put(n, 9)),
        lambda n: len(tfraw.OpKernelContext.Params(n)),
        lambda n: len(tfraw.TF_Output(n)),
        lambda n: len(tfraw.NodeDef(n)),
        lambda n: len(tfraw.FloatPointer(n)),
        lambda n: len(tfraw.PointerPointer(n)),
        lambda n: list(tfraw.TensorShape(n, n)),
        lambda n: list(tfraw.TensorShape(n)),
    ]
    assert [outcome(use, kind(2)) for use in uses] == [outcome(use, 2) for use in uses]


def test_a_float_that_does_not_fit_takes_a_wider_overload_or_raises():
    for value in (1.5, 1e300, 2.5, -1e39, float("inf")):  # In turn, since each choice is remembered.
        tensor = Tensor(value)
        assert (tensor.item(), tensor.dtype() == tfraw.DT_DOUBLE) == (value, 1e38 < abs(value) < float("inf"))
    floats = tfraw.FloatList()
    writes = [
        floats.add_value, lambda x: floats.mutable_value().extend([0.0] * 20 + [x]), lambda x: tfraw.FloatPointer([x]),
        tfraw.FloatPointer(1).put, tfraw.BytePointer(4).putFloat, lambda x: tfraw.FloatPointer(np.array([x])),
        lambda x: operator.setitem(Tensor.from_value([1.0]).flat_float(), 0, x),
    ]  # fmt: skip
    for write in writes:
        write(float(np.finfo("f").max)), write(float("-inf"))
        with pytest.raises(OverflowError, match="float32"):
            write(1e39)


@pytest.mark.parametrize("dtype", ["DT_UINT8", "DT_BOOL", "DT_COMPLEX128", "DT_BFLOAT16"])
def test_a_new_tensor_is_zeroed(dtype):
    """This process fills new memory with a pattern."""
    for allocator in ([], [tfraw.cpu_allocator()]):
        assert not Tensor(*allocator, getattr(tfraw, dtype), [5, 99]).tensor_data().strip(b"\0")


def test_memory_is_shared_only_where_that_is_asked_for():
    aligned = Tensor(tfraw.DT_FLOAT, [4]).numpy()
    tensors = [
        make(aligned, **how) for make in (Tensor.from_numpy, Tensor.from_dlpack) for how in ({}, {"copy": False})
    ]
    aligned[0] = 1
    assert [tensor[0] for tensor in tensors] == [0, 1, 0, 1]


def test_a_position_past_an_object_that_cpp_returned_raises():
    node = tfraw.GraphDef.from_text("node {} node {}").node(0)
    for moved in (lambda: node.getPointer(1), lambda: node.getPointer().position(-1), lambda: node.position(1)):
        with pytest.raises(IndexError):
            moved().name()


def test_a_write_to_the_copy_of_a_span_is_refused():
    params = tfraw.OpKernelContext.Params().inputs([tfraw.TensorValue(Tensor(1))])
    with pytest.raises(TypeError, match="read-only"):
        params.inputs().clear()


def test_bytes_and_complex_numbers_are_as_in_numpy():
    assert (bytes(Tensor.from_value([1, 2])), bytes(Tensor("a"))) == (bytes(np.int32([1, 2])), b"a")
    assert Tensor(0.1j).item() == 0.1j
