"""Reads, prunes and inlines a GraphDef."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tfraw._engine.registry import api
from tfraw.helpers.attrs import set_attr

VARIABLES = ("VarHandleOp", "VariableV2", "Variable")
CONTROL_FLOW = ("If", "Case", "While")  # Each has a Stateless twin.
MUST_COMPILE = "_XlaMustCompile"
_INLINING = """graph_options { rewrite_options {
    optimizers: "function" min_graph_nodes: -1 fail_on_optimizer_errors: true } }"""


def node_of(tensor: str) -> str:
    return tensor.removeprefix("^").partition(":")[0]


def port_of(tensor: str) -> tuple[str, int]:
    """The node, and the number of its output. Inside a function, an input has another form."""
    node, _, index = tensor.partition(":")
    return node, int(index or 0)


def drop(mapping: Any, keys: Iterable[Any]) -> None:
    for key in set(mapping).intersection(keys):
        del mapping[key]


def registered_op(name: str) -> Any:
    """Its OpDef, or None."""
    definition = api.OpDef.null()
    return definition if api.OpRegistry.Global().LookUpOpDef(name, definition).ok() else None


def add_node(graph: Any, name: str, op: str, inputs: Iterable[str] = (), /, **attrs: Any) -> None:
    node, types = graph.add_node(), {attr.name(): attr.type() for attr in registered_op(op).attr()}
    node.set_name(name)
    node.set_op(op)
    for each in inputs:
        node.add_input(each)
    for key, value in attrs.items():
        set_attr(node.mutable_attr().setdefault(key), types[key], value)


def functions_of(graph: Any) -> dict[str, Any]:
    return {function.signature().name(): function for function in graph.library().function()}


def nodes_and_functions(graph: Any) -> Iterator[Any]:
    """All that has attributes, to be changed."""
    yield from graph.mutable_node()
    for function in graph.mutable_library().mutable_function():
        yield function
        yield from function.mutable_node_def()


def body_of(function: Any, library: Any) -> Any:
    """A GraphDef of the function's nodes, without a library. Raises StatusError."""
    body, graph = api.FunctionBody.null(), api.GraphDef()
    api.FunctionDefToBodyHelper(function, api.AttrSlice(), library, body).check()
    body.graph().ToGraphDef(graph, False)
    return graph


def callees(attr: Any) -> Iterable[Any]:
    """The NameAttrLists in an AttrValue."""
    return [attr.func()] if attr.has_func() else attr.list().func()


def redirect_calls(node: Any, new_name: Callable[[str], str]) -> None:
    """`new_name` is asked about the node's op, and about each function that its attributes name."""
    node.set_op(new_name(node.op()))
    pending = list(node.mutable_attr().values())
    for attr in pending:
        listed = attr.mutable_list().mutable_func() if attr.list().func_size() else ()
        for callee in [attr.mutable_func()] if attr.has_func() else listed:
            callee.set_name(new_name(callee.name()))
            pending += callee.mutable_attr().values()


def is_compiled(node_or_function: Any) -> bool:
    attrs = node_or_function.attr()
    return MUST_COMPILE in attrs and attrs[MUST_COMPILE].b()


def inputs_of(graph: Any) -> dict[str, list[str]]:
    return {node.name(): list(node.input()) for node in graph.node()}


def reached(inputs: dict[str, list[str]], wanted: Iterable[str]) -> set[str]:
    """The nodes that it takes to run those that are wanted."""
    needed, pending = set(), list(wanted)
    while pending:
        if (name := node_of(pending.pop())) not in needed:
            needed.add(name)
            pending += inputs.get(name, ())
    return needed


def pruned(graph: Any, wanted: Iterable[str]) -> Any:
    """A copy with only what these nodes need, and no devices."""
    needed, result = reached(inputs_of(graph), wanted), api.GraphDef()
    result.mutable_versions().CopyFrom(graph.versions())
    for node in graph.node():
        if node.name() in needed:
            kept = result.add_node()
            kept.CopyFrom(node)
            kept.clear_device()
            drop(kept.mutable_attr(), ["_class"])  # It may name a node that has gone.
    library = api.FunctionLibraryDefinition(api.OpRegistry.Global(), graph.library())
    result.mutable_library().CopyFrom(library.ReachableDefinitions(result).ToProto())
    return result


def inlined(graph: Any, wanted: list[str]) -> Any:
    """With the bodies of the calls, conditionals and loops that a session would inline, under the same names."""
    result = api.GraphDef()
    item = api.grappler.GrapplerItem().graph(graph).fetch(wanted)
    item.optimization_options().optimize_function_library(False)
    api.grappler.RunMetaOptimizer(item, api.ConfigProto.from_text(_INLINING), None, None, result).check()
    return pruned(result, wanted)
