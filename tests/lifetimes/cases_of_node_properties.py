"""What points into a node's definition, when that is copied, changed or freed."""

import gc

import pytest

import tfraw

PLACEHOLDER = 'name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }'


def new_graph():
    return tfraw.Graph(tfraw.OpRegistry.Global())


def graph_and_node():
    return (graph := new_graph()), graph.AddNode(tfraw.NodeDef.from_text(PLACEHOLDER))


def copy_by(copy):
    def copied(graph, node):
        copy(graph, other := new_graph())
        return other

    return copied


COPIES = {
    "CopyNode": lambda graph, node: (other := new_graph(), other.CopyNode(node))[0],
    "Clone": lambda graph, node: graph.Clone(),
    "Copy": copy_by(lambda graph, other: other.Copy(graph)),
    "CopyGraph": copy_by(tfraw.CopyGraph),
}


@pytest.mark.parametrize("copy", COPIES)
def test_attrs_follow_their_own_node(copy):
    graph, node = graph_and_node()
    attrs, other = node.attrs(), COPIES[copy](graph, node)
    node.set_name("y")
    node.AddAttr("_count", 3)
    del other
    assert (attrs.Find("dtype").type(), attrs.Find("_count").i()) == (tfraw.DT_FLOAT, 3)


@pytest.mark.parametrize("copy", COPIES)
def test_a_change_does_not_reach_a_copy(copy):
    graph, node = graph_and_node()
    definition, other = node.mutable_def(), COPIES[copy](graph, node)
    definition.mutable_attr()["dtype"].set_type(tfraw.DT_INT32)
    node.UpdateProperties()
    (twin,) = other.op_nodes()
    assert (node.output_type(0), twin.name(), twin.attrs().Find("dtype").type()) == (
        tfraw.DT_INT32,
        "x",
        tfraw.DT_FLOAT,
    )


@pytest.mark.parametrize("free", ["Clear", "RemoveNode", "Prune", "properties"])
def test_attrs_raise_once_their_definition_is_freed(free):
    graph, node = graph_and_node()
    attrs = node.attrs()
    {
        "Clear": graph.Clear,
        "RemoveNode": lambda: graph.RemoveNode(node),
        "Prune": lambda: tfraw.PruneForReverseReachability(graph, set()),
        "properties": lambda: (node.properties(), node.set_name("y")),
    }[free]()
    with pytest.raises(ValueError):
        attrs.size()


def library_and_call():
    function = tfraw.FunctionDef.from_text('signature { name: "F" output_arg { name: "y" type: DT_FLOAT } }')
    library = tfraw.FunctionLibraryDefinition(tfraw.OpRegistry.Global(), tfraw.FunctionDefLibrary())
    library.AddFunctionDef(function).check()
    return library, tfraw.NodeDef.from_text('name: "call" op: "F"')


@pytest.mark.parametrize("place", ["NodeProperties.null()", "ConstNodePropertiesSharedPtr()"])
def test_properties_keep_their_function_library(place):
    library, call = library_and_call()
    tfraw.NodeProperties.CreateFromNodeDef(call, library, found := eval(f"tfraw.{place}")).check()
    properties = found if isinstance(found, tfraw.NodeProperties) else found.get()
    copy = tfraw.NodeProperties(properties)
    library.RemoveFunction("F").check()
    del library
    assert properties.op_def().name() == "F"
    del found, properties
    gc.collect()
    assert (copy.op_def().name(), list(copy.output_types_slice())) == ("F", [tfraw.DT_FLOAT])


def test_properties_of_a_node_keep_its_graphs_library():
    library, call = library_and_call()
    properties = tfraw.Graph(library).AddNode(call).properties()
    del library
    assert properties.op_def().name() == "F"


def test_a_c_graph_loses_no_node_and_no_input():
    c_graph, status = tfraw.TF_NewGraph(), tfraw.TF_NewStatus()
    text = f'node {{ {PLACEHOLDER} }} node {{ name: "y" op: "Neg" input: "x" attr {{ key: "T" value {{ type: 1 }} }} }}'
    data = tfraw.GraphDef.from_text(text).SerializeAsString()
    options = tfraw.TF_NewImportGraphDefOptions()
    tfraw.TF_GraphImportGraphDef(c_graph, tfraw.TF_NewBufferFromString(data, len(data)), options, status)
    graph, node = c_graph.graph(), tfraw.TF_GraphOperationByName(c_graph, "y").node()
    (edge,) = node.in_edges()
    for remove in (
        lambda: graph.RemoveNode(node),
        lambda: graph.RemoveEdge(edge),
        graph.Clear,
        lambda: tfraw.PruneForReverseReachability(graph, set()),
    ):
        with pytest.raises(ValueError, match="cannot lose nodes"):
            remove()
    assert [each.name() for each in c_graph.graph().op_nodes()] == ["x", "y"]
    (clone := c_graph.graph().Clone()).Clear()
    assert clone.num_op_nodes() == 0
    tfraw.TF_GraphToGraphDef(c_graph, buffer := tfraw.TF_NewBuffer(), status)
    assert b"tfraw" not in buffer.getStringBytes()
