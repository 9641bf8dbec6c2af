"""Short cuts in the call path give the results of the long way, whatever was called before."""

import sys

import ml_dtypes
import numpy as np
import pytest

import tfraw
from tfraw import ops
from tfraw._engine.overloads import Overloads
from tfraw_ffi import drivers
from tfraw_ffi._native import traits_of


@pytest.mark.parametrize("text", ["", "plain", "a\0b", "é\U0001f600", "é\udcff", "x" * 100_000], ids=range(6))
def test_a_string_arrives_as_its_bytes_in_every_form(text):
    data = text.encode("utf-8", "surrogateescape")
    value, node = tfraw.AttrValue(), tfraw.NodeDef()
    for form in (text, data, bytearray(data), memoryview(data), np.str_(text), np.bytes_(data)):
        value.set_s(form)
        node.set_name(form)
        assert (value.s(), node.name()) == (data, text)


def test_a_string_that_cannot_be_encoded_changes_nothing():
    node = tfraw.NodeDef()
    node.set_name("before")
    with pytest.raises(UnicodeEncodeError):
        node.set_name("\ud800")
    assert node.name() == "before"


def test_strings_are_not_leaked():
    node, text = tfraw.NodeDef(), "\udcff" * 50
    before = sys.getallocatedblocks()
    for _ in range(5000):
        node.set_name(text)
        node.name()
    assert sys.getallocatedblocks() - before < 1000


def test_each_list_gets_its_own_overload():
    scope = tfraw.Scope.NewRootScope()
    wanted = [([1, 2], np.int32), ([1, 2**40], np.int64), ([1.0, 2.0], np.float32), ([True, False], np.bool_)]
    for values, dtype in wanted * 2:
        result = tfraw.ScopeSession(scope).run(ops.Identity(scope, values))
        assert (result.dtype, result.tolist()) == (dtype, values)


def test_a_remembered_conversion_still_checks_its_value():
    scope = tfraw.Scope.NewRootScope()
    output = ops.Placeholder(scope, tfraw.DT_FLOAT).asOutput()
    ops.Identity(scope, output)
    output.close()
    with pytest.raises(ValueError, match="closed"):
        ops.Identity(scope, output)
    assert tuple(tfraw.Tensor(tfraw.DT_FLOAT, [2, 3]).shape()) == (2, 3)
    with pytest.raises(TypeError):
        tfraw.Tensor(tfraw.DT_FLOAT, [2, "3"])


@pytest.mark.parametrize(
    ("value", "dtype"),
    [(2**31 - 1, np.int32), (-(2**31), np.int32), (2**31, np.int64), (-(2**31) - 1, np.int64), (0.5, np.float32)],
)
def test_a_number_gets_the_type_of_a_list_of_it(value, dtype):
    alone, listed = (tfraw.Tensor.from_value(source).numpy() for source in (value, [value]))
    assert (alone.dtype, listed.dtype, alone.shape, alone.item()) == (dtype, dtype, (), value)


def sample_values():
    integers = [0, 1, 2, 3, -1, -2, 200, 255, 2**31 - 1, 2**31, 2**32 - 1, -(2**31), -(2**31) - 1, 2**62, 2**63]
    reals = (float, complex, bool, np.bool_, np.float16, np.float32, np.float64, np.complex64, ml_dtypes.bfloat16)
    scalars = [*integers, "", "a", b"", b"a", *(kind(number) for kind in reals for number in (0, 1, 2.5))]
    for kind in (np.int8, np.uint32, np.int64, np.uint64):
        scalars += [kind(number) for number in integers if np.iinfo(kind).min <= number <= np.iinfo(kind).max]
    for scalar in scalars:
        yield from (scalar, [scalar], (scalar, 1), [[scalar], [scalar]], [1] * 20 + [scalar], [scalar] * 21)
        yield from (np.full(shape, scalar) for shape in ((), (0,), (2,), (2, 1), (21,)))


def test_values_with_equal_traits_fit_every_parameter_equally():
    members = [tfraw.Tensor.__init__, tfraw.TensorShape.__init__, tfraw.AddNodeAttr]
    members += [tfraw.NodeDefBuilder.Attr, ops.AddV2.__init__, ops.AddN.__init__]
    parameters = {wanted for member in members for entry in member.overloads.entries for wanted in entry.accepts}
    first_ranks, compared = {}, 0
    for value in sample_values():
        if (traits := traits_of(value)) is not None:
            ranks = [wanted.rank(value) for wanted in parameters]
            compared += traits in first_ranks
            assert first_ranks.setdefault(traits, ranks) == ranks, value
    assert compared > 300 and len(parameters) > 30


@pytest.mark.parametrize(
    "make",
    [
        lambda n: tfraw.Tensor(np.int64(n)),
        lambda n: tfraw.Tensor(np.float32(n)),
        lambda n: tfraw.Tensor(complex(n)),
        lambda n: tfraw.TensorShape(np.array([n, 3])),
        lambda n: tfraw.TensorShape([np.int32(n), 3]),
        lambda n: tfraw.TensorShape([n] + [1] * 20),
        lambda n: tfraw.Tensor(tfraw.DT_FLOAT, (n, 3)),
        lambda n: ops.Const(tfraw.Scope.NewRootScope(), np.full((2, 3), n, np.float32)),
    ],
)
def test_overloads_are_not_ranked_again_for_a_like_value(make, monkeypatch):
    make(4)
    rankings, rank = [], Overloads._ranked
    monkeypatch.setattr(Overloads, "_ranked", lambda *given, **named: rankings.append(given) or rank(*given, **named))
    make(5)
    assert not rankings


def test_each_numpy_integer_and_long_list_gets_its_own_overload():
    for number in (3, 2**40, 3, 2**40):
        for value in (np.int64(number), np.uint64(number), [np.uint64(1), np.uint64(number)], [1] * 20 + [number]):
            node = tfraw.NodeDef()
            tfraw.AddNodeAttr("n", value, node)
            attr = node.attr()["n"]
            assert (attr.i() or list(attr.list().i())) == np.asarray(value).tolist()


def test_a_closed_wrapper_and_a_destroyed_one_are_each_refused_in_their_own_way():
    scope = tfraw.Scope.NewRootScope()
    closed, removed = ops.Const(scope, 1).node(), ops.Const(scope, 2).node()
    closed.close()
    scope.graph().RemoveNode(removed)
    for node, error in [(closed, ValueError), (removed, TypeError)] * 2:
        with pytest.raises(error):
            tfraw.OutputVector().push_back((node, 0))


def frames_in(work):
    """The names of tfraw's Python functions that run when `work` is done again."""
    work()
    names = []
    ours = (tfraw.__path__[0], "tfraw_ffi")
    sys.setprofile(lambda frame, event, _: event == "call" and names.append(frame.f_code))
    work()
    sys.setprofile(None)
    return [code.co_name for code in names if any(part in code.co_filename for part in ours)]


def everyday_calls(folder):
    env, shape, value, node = tfraw.Env.Default(), tfraw.TensorShape([2, 3]), tfraw.AttrValue(), tfraw.NodeDef()
    (path := folder / "file").write_bytes(b"data")
    text, names, size, sizes = bytearray(), [], np.zeros(1, np.uint64), np.array([4, 5])
    status, graph, registry = tfraw.TF_NewStatus(), tfraw.TF_NewGraph(), tfraw.OpRegistry.Global()
    read_file = getattr(tfraw.ReadFileToString, "plain", tfraw.ReadFileToString)
    node.mutable_attr().setdefault("k").set_i(7)
    return {
        "keyword": (lambda: shape.dim_size(d=1), 3),
        "keyword among overloads": (lambda: tfraw.Tensor(type=tfraw.DT_INT8, shape=shape).dtype(), tfraw.DT_INT8),
        "NumPy integer": (lambda: shape.dim_size(np.int16(0)), 2),
        "integer as a float": (lambda: (value.set_f(2), value.f())[1], 2.0),
        "array as a list": (lambda: tfraw.TensorShape(sizes).num_elements(), 20),
        "long list": (lambda: tfraw.TensorShape([1] * 30 + [7]).num_elements(), 7),
        "list as an object": (lambda: tfraw.Tensor(tfraw.DT_FLOAT, [2, 4]).NumElements(), 8),
        "path and string out": (lambda: (read_file(env, path, text).ok(), text), (True, b"data")),
        "list out": (lambda: (env.GetChildren(folder, names).ok(), names), (True, ["file"])),
        "array out": (lambda: (env.GetFileSize(path, size).ok(), size[0]), (True, 4)),
        "pointer out": (lambda: (registry.LookUpOpDef("Add", op := object.__new__(tfraw.OpDef)), op.name())[1], "Add"),
        "C string": (lambda: tfraw.TF_GraphOperationByName(graph, "none"), None),
        "status out": (lambda: tfraw.TF_GraphToGraphDef(graph, tfraw.TF_NewBuffer(), status), None),
        "builder": (lambda: ops.MatMul.TransposeA(True).transpose_a_(), True),
        "map": (lambda: ("k" in node.attr(), node.attr()["k"].i()), (True, 7)),
    }


@pytest.mark.skipif(drivers.engine() == drivers.CFFI, reason="this is where the general functions are tested")
def test_no_ordinary_call_runs_a_python_frame_a_second_time(tmp_path):
    calls = everyday_calls(tmp_path)
    assert {name: frames for name, (call, _) in calls.items() if (frames := frames_in(call))} == {}


def test_an_ordinary_call_gives_the_same_each_time(tmp_path):
    for name, (call, wanted) in everyday_calls(tmp_path).items():
        assert [call(), call(), call()] == [wanted] * 3, name


@pytest.mark.parametrize(
    ("message", "dtype"), [(tfraw.FloatList, np.float32), (tfraw.Int64List, np.int64)], ids=["float", "int64"]
)
def test_a_repeated_field_has_its_own_dtype_in_numpy(message, dtype):
    field = message().mutable_value()
    assert np.array(field).dtype == dtype and np.array(field).shape == (0,)
    field.extend(np.arange(10)[::2])
    array = np.asarray(field)
    assert (array.dtype, array.tolist()) == (dtype, [0, 2, 4, 6, 8])


def test_an_array_that_does_not_fit_a_field_is_refused():
    for values in (np.array([1.5]), np.array([2**63], np.uint64)):
        with pytest.raises((TypeError, OverflowError)):
            tfraw.Int64List().mutable_value().extend(values)
    with pytest.raises(OverflowError):
        tfraw.FloatList().mutable_value().extend(np.array([1e300]))


def test_the_repr_of_a_large_message_is_its_start():
    graph = tfraw.GraphDef(
        node=[{"name": f"n{index}", "attr": {"b": {"i": 2}, "a": {"s": b"x"}}} for index in range(999)]
    )
    assert repr(graph) == f"<GraphDef {' '.join(graph.to_text().split())[:200].rstrip()}>"


def test_slices_and_assignments_are_those_of_a_list():
    graph = tfraw.GraphDef(node=[{"name": str(index), "input": list("abcdef")} for index in range(9)])
    nodes, field, model = graph.mutable_node(), graph.mutable_node(0).mutable_input(), list("abcdef")
    for index in 2 * [slice(1, None), slice(None, None, -2), slice(4, 2), slice(-2, 99), -1, 0]:
        assert field[index] == model[index]
    field[1] = field[-1] = model[1] = model[-1] = "z"
    assert field == model and list(reversed(field)) == model[::-1]
    with pytest.raises(IndexError):
        field[6] = "x"
    gone, kept = nodes[3], nodes[7]
    del nodes[2:6]
    assert [node.name() for node in nodes] == list("01678") and kept.name() == "7"
    with pytest.raises(ValueError, match=r"freed|removal"):
        gone.name()


def test_a_bytearray_that_cannot_grow_is_refused_before_the_call(tmp_path):
    tfraw.write_records(tmp_path / "r", [b"first", b"second"])
    tfraw.Env.Default().NewRandomAccessFile(tmp_path / "r", file := tfraw.RandomAccessFile.null()).check()
    reader, record = tfraw.io.SequentialRecordReader(file), bytearray(1)
    with memoryview(record), pytest.raises(BufferError):
        reader.ReadRecord(record)
    assert reader.ReadRecord(record).ok() and record == b"first"
