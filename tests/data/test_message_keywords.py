"""Messages from keywords, beside Python's protobuf."""

import numpy as np
import pytest

import tfraw
from support import run_script

FIELDS = [
    ("NodeDef", {"name": "n", "input": ("a", "b"), "attr": {"T": {"type": 1}, "s": {"list": {"s": [b"\xff"]}}}}),
    ("NodeDef", {"name": b"bytes", "device": None, "experimental_type": {}}),
    ("AttrValue", {"type": "DT_HALF"}),
    ("AttrValue", {"i": 0}),
    ("GraphDef", {"node": [{"name": "a"}, {"op": "B"}], "versions": {"producer": np.int64(3)}}),
    ("Example", {"features": {"feature": {"x": {"float_list": {"value": np.array([0.5, 2])}}}}}),
    ("ConfigProto", {"device_count": {"CPU": 2}, "allow_soft_placement": True}),
    ("TensorShapeProto_Dim", {"size": -1}),
]


def pythons(name):
    return type(getattr(tfraw, name)().to_python())


def skip_unless_python_takes(fields):
    if fields.keys() & {"attr", "features"}:
        try:
            pythons("NodeDef")(attr={"T": {}})
        except TypeError:
            pytest.skip("this release of protobuf takes no dict as a map's value")


@pytest.mark.parametrize(("name", "fields"), FIELDS)
def test_keywords_mean_what_they_do_in_pythons_protobuf(name, fields):
    skip_unless_python_takes(fields)
    assert getattr(tfraw, name)(**fields).to_python() == pythons(name)(**fields)


@pytest.mark.parametrize(
    "fields",
    [{"nam": "n"}, {"name": 1}, {"input": [1]}, {"attr": {"T": {"type": "DT_NO"}}}, {"attr": {"T": {"i": 2**63}}}],
)
def test_mistakes_raise_as_they_do_there(fields):
    skip_unless_python_takes(fields)
    with pytest.raises((TypeError, ValueError)) as theirs:
        pythons("NodeDef")(**fields)
    with pytest.raises(theirs.type):
        tfraw.NodeDef(**fields)


def test_values_may_be_messages_and_containers_of_either_kind():
    node = tfraw.NodeDef.from_text('input: "a" attr { key: "T" value { type: DT_INT32 } }')
    assert tfraw.NodeDef(input=node.input(), attr=node.attr()) == node
    assert tfraw.NodeDef(input=iter("a"), attr={"T": tfraw.AttrValue(type=tfraw.DT_INT32)}) == node
    graph = tfraw.GraphDef(node=[node, node.to_python()])
    node.set_name("changed later")
    assert [each.name() for each in tfraw.GraphDef(node=graph.node()).node()] == ["", ""]
    with pytest.raises(TypeError, match=r"node: expected a tensorflow\.NodeDef"):
        tfraw.GraphDef(node=[tfraw.OpDef()])
    with pytest.raises(TypeError, match="takes a list"):
        tfraw.NodeDef(input="ab")
    with pytest.raises(TypeError):
        tfraw.NodeDef(node, name="n")


def test_it_does_not_import_tensorflow():
    script = "import sys, tfraw; print(tfraw.NodeDef(name='n').name(), 'tensorflow' in sys.modules)"
    assert run_script(script).split() == ["n", "False"]


def test_a_wrong_value_names_its_field():
    with pytest.raises(TypeError, match=r"NodeDef\.op"):
        tfraw.GraphDef(node=[{"name": "a", "op": 3}])
    with pytest.raises(ValueError, match=r"VersionDef\.producer"):
        tfraw.GraphDef(versions={"min_consumer": 1, "producer": 2**40})
    with pytest.raises(TypeError, match=r"Int64List\.value"):
        tfraw.Int64List(value=np.ones((2, 2), int))
