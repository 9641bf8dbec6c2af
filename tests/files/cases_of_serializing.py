"""A message that could not be read back is refused on every way out."""

import os
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfraw
from support import is_before

ENV = tfraw.Env.Default
BAD_TEXT = b"caf\xe9"


def to_descriptor(message, path):
    descriptor = os.open(path, os.O_WRONLY)
    try:
        message.SerializeToFileDescriptor(descriptor)
    finally:
        os.close(descriptor)


WAYS_OUT = {
    "SerializeAsString": lambda message, path: message.SerializeAsString(),
    "SerializePartialAsString": lambda message, path: message.SerializePartialAsString(),
    "SerializeToString": lambda message, path: message.SerializeToString(bytearray()),
    "SerializePartialToString": lambda message, path: message.SerializePartialToString(bytearray()),
    "AppendToString": lambda message, path: message.AppendToString(bytearray()),
    "SerializeToArray": lambda message, path: message.SerializeToArray(bytearray(4096), 4096),
    "SerializeToFileDescriptor": to_descriptor,
    "pickle": lambda message, path: pickle.dumps(message),
    "to_python": lambda message, path: message.to_python(),
    "to_text": lambda message, path: message.to_text(),
    "WriteBinaryProto": lambda message, path: tfraw.WriteBinaryProto(ENV(), path, message).check(),
    "WriteTextProto": lambda message, path: tfraw.WriteTextProto(ENV(), path, message).check(),
}
if not is_before("2.20"):
    WAYS_OUT["SerializeToCord"] = lambda message, path: message.SerializeToCord(tfraw.Cord())


def assert_no_way_out(message, cause, folder):
    (path := folder / "model").write_bytes(b"the old model")
    for name, way in WAYS_OUT.items():
        with pytest.raises(ValueError, match=cause):
            way(message, path)
        assert path.read_bytes() == b"the old model", name
    assert type(message).__name__ in repr(message)


def test_text_that_is_not_utf8(tmp_path):
    graph = tfraw.GraphDef()
    graph.add_node().add_input(BAD_TEXT)
    assert_no_way_out(graph, r"NodeDef\.input is not valid UTF-8", tmp_path)


def test_a_map_key_that_is_not_utf8(tmp_path):
    example = tfraw.Example()
    example.mutable_features().mutable_feature()[BAD_TEXT] = tfraw.Feature()
    assert_no_way_out(example, "key is not valid UTF-8", tmp_path)


def test_a_message_over_two_gibibytes(tmp_path):
    large = tfraw.Tensor(tfraw.DT_FLOAT, [2**29])
    with pytest.raises(ValueError, match="2 GiB"):
        tfraw.Kernel("SerializeTensor")(large)
    large.AsProtoTensorContent(proto := tfraw.TensorProto())
    assert_no_way_out(proto, "2 GiB", tmp_path)


def nested(depth):
    inner = outer = tfraw.FullTypeDef()
    for _ in range(depth):
        inner = inner.add_args()
    return outer


def test_nesting_is_refused_where_parsing_would_fail(tmp_path):
    assert tfraw.FullTypeDef.FromString(nested(100).SerializeAsString()).same_value(nested(100))
    assert_no_way_out(nested(101), "nested more than 100 deep", tmp_path)


def test_bytes_fields_and_good_text_go_out_every_way(tmp_path):
    node = tfraw.NodeDef.from_text(r'name: "größe 😀" attr { key: "k" value { s: "\xff\xfe" } }')
    (path := tmp_path / "node").touch()
    for way in WAYS_OUT.values():
        way(node, path)
    assert node.SerializeAsString() == node.to_python().SerializeToString()
    assert tfraw.NodeDef.from_text(path.read_text()).same_value(node)


EDGES = [
    0x00,
    0x41,
    0x7F,
    0x80,
    0x8F,
    0x90,
    0x9F,
    0xA0,
    0xBF,
    0xC0,
    0xC1,
    0xC2,
    0xE0,
    0xED,
    0xEF,
    0xF0,
    0xF4,
    0xF5,
    0xFF,
]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.text(max_size=12), st.lists(st.sampled_from(EDGES), max_size=4).map(bytes))
def test_text_is_judged_as_python_judges_it(start, end):
    (node := tfraw.NodeDef()).set_name(name := start.encode() + end)
    try:
        text = name.decode()
    except UnicodeDecodeError:
        with pytest.raises(ValueError):
            node.SerializeAsString()
    else:
        assert tfraw.NodeDef.FromString(node.SerializeAsString()).name() == text


def test_the_c_api_fills_no_buffer():
    graph, status = tfraw.TF_NewGraph(), tfraw.TF_NewStatus()
    operation = tfraw.TF_FinishOperation(tfraw.TF_NewOperation(graph, "NoOp", "n"), status)
    tfraw.TF_GraphToGraphDef(graph, good := tfraw.TF_NewBuffer(), status)
    assert tfraw.GraphDef.FromString(good.getStringBytes()).node(0).name() == "n"
    operation.node().set_requested_device(BAD_TEXT)
    for fill, source in ((tfraw.TF_GraphToGraphDef, graph), (tfraw.TF_OperationToNodeDef, operation)):
        fill(source, buffer := tfraw.TF_NewBuffer(), status)
        assert "NodeDef.device is not valid UTF-8" in tfraw.TF_Message(status)
        assert (tfraw.TF_GetCode(status), buffer.length()) == (tfraw.TF_INVALID_ARGUMENT, 0)


def test_a_resource_handle():
    (handle := tfraw.ResourceHandle()).set_name(BAD_TEXT)
    with pytest.raises(ValueError, match="UTF-8"):
        handle.SerializeAsString()


def test_unknown_fields_are_not_written_as_text(tmp_path):
    node = tfraw.NodeDef.FromString(b"\x0a\x02\n7\xf8\x07\x01")
    for write in (node.to_text, lambda: tfraw.WriteTextProto(tfraw.Env.Default(), tmp_path / "a", node)):
        with pytest.raises(ValueError, match="unknown fields"):
            write()
    node.DiscardUnknownFields()
    assert tfraw.NodeDef.from_text(node.to_text()) == node and not (tmp_path / "a").exists()
