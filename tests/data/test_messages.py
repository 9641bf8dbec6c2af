"""Protobuf messages."""

import copy
import pickle

import pytest

import tfraw

TEXT = 'node { name: "a" op: "Const" input: "x" input: "y" attr { key: "k" value { s: "\\377\\000" } } }'


@pytest.mark.example
@pytest.mark.parametrize("keys", [range(200), [f"key {i}" * i for i in range(200)]], ids=["numbers", "strings"])
def test_the_shim_and_the_library_hash_a_maps_keys_alike(keys):
    field = "attr" if isinstance(keys[0], str) else "arg_attr"
    written = tfraw.FunctionDef()
    for key in keys:
        getattr(written, f"mutable_{field}")().setdefault(key)
    for message in (written, tfraw.FunctionDef.FromString(written.SerializeAsString())):
        found = getattr(message, field)()
        assert (len(found), [key for key in keys if key not in found]) == (len(keys), [])


def test_repeated_and_map_fields():
    graph = tfraw.GraphDef()
    node = graph.add_node()
    node.set_name("a")
    node.set_op("Const")
    node.mutable_input().extend(["x", "y"])
    node.mutable_attr().setdefault("k").set_s(b"\xff\0")
    assert graph.to_text() == tfraw.GraphDef.from_text(TEXT).to_text()
    assert [list(node.input()) for node in graph.node()] == [["x", "y"]]
    assert {key: value.s() for key, value in node.attr().items()} == {"k": b"\xff\0"}


@pytest.mark.parametrize(
    "duplicate",
    [
        copy.copy,
        copy.deepcopy,
        lambda graph: pickle.loads(pickle.dumps(graph)),
        lambda graph: tfraw.GraphDef.FromString(graph.SerializeAsString()),
        lambda graph: tfraw.GraphDef.from_text("\ufeff\r\n" + graph.to_text().replace("\n", "\r\n")),
        lambda graph: tfraw.GraphDef(graph.to_python()),
    ],
)
def test_every_round_trip_gives_an_independent_copy(duplicate):
    graph = tfraw.GraphDef.from_text(TEXT)
    twin, text = duplicate(graph), graph.to_text()
    graph.Clear()
    assert twin.to_text() == text


def test_what_does_not_parse_is_refused():
    with pytest.raises(ValueError, match=r"line 2.*nome"):
        tfraw.NodeDef.from_text('op: "a"\nnome: "b"')
    with pytest.raises(ValueError, match="GraphDef"):
        tfraw.GraphDef.FromString(b"\xff")
    assert not tfraw.GraphDef().ParseFromString(b"\xff")


def test_a_python_message_stands_for_its_own_type_only():
    shape = tfraw.TensorShapeProto.from_text("dim { size: 2 } dim { size: 3 }").to_python()
    assert list(tfraw.TensorShape(shape)) == [2, 3]
    assert tfraw.TensorShapeProto_Dim(shape.dim[1]).size() == 3
    assert tfraw.PrintTextFormat(shape.dim[0]) == "size: 2\n"
    with pytest.raises(TypeError):
        tfraw.GraphDef().CopyFrom(shape)
