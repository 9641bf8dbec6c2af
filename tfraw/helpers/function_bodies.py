"""Rewrites the functions that a graph calls as if they were graphs. Grappler leaves many of them out."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from tfraw._engine.registry import api
from tfraw.helpers.graph_defs import body_of, redirect_calls

_MARK = "_rewritten_by_"


def is_rewritten(function: str) -> bool:
    return _MARK in function


def rewrite_functions(
    graph: Any, rewrite: Callable[[Any], Any], tag: str, is_spared: Callable[[Any], bool] = lambda _: False
) -> None:
    """Makes the graph call rewritten copies. TensorFlow keeps functions by name, so `tag` must tell the rewrite.

    `is_spared` is asked about each function, and about each node that may call one.
    """
    library = api.FunctionLibraryDefinition(api.OpRegistry.Global(), graph.library())
    names: dict[str, str] = {}

    def redirected(name: str) -> str:
        if name in names:
            return names[name]
        function = library.Find(name)
        if function is None or is_rewritten(name) or is_spared(function) or function.signature().attr_size():
            return name  # One with attributes has no body until Grappler has made a copy for each call.
        names[name] = f"{name}{_MARK}{tag}"
        copy = _rewritten(function, library, rewrite)
        copy.mutable_signature().set_name(names[name])
        redirect(copy.mutable_node_def())
        graph.mutable_library().add_function().CopyFrom(copy)
        return names[name]

    def redirect(nodes: Iterable[Any]) -> None:
        for node in nodes:
            if node.op() != "SymbolicGradient" and not is_spared(node):  # A gradient is found by its function's name.
                redirect_calls(node, redirected)

    if graph.library().function_size():
        redirect(graph.mutable_node())


def is_changed_by(rewrite: Callable[[Any], Any], library: Any) -> bool:
    functions = (each for each in map(library.Find, library.ListFunctionNames()) if not each.signature().attr_size())
    return any(_rewritten(function, library, rewrite) != function for function in functions)


def _rewritten(function: Any, library: Any, rewrite: Callable[[Any], Any]) -> Any:
    before = body_of(function, library)
    if (after := rewrite(before)) == before:
        return api.FunctionDef(function)
    options, graph, made = api.GraphConstructorOptions(), api.Graph(library), api.FunctionDef()
    options.allow_internal_ops(True)
    api.ConvertGraphDefToGraph(options, after, graph).check()
    api.GraphToFunctionDef(graph, function.signature().name(), made).check()

    # Callers know the old names of the outputs, and the graph says nothing of which nodes must run.
    result = api.FunctionDef(function)
    result.clear_node_def()
    result.mutable_node_def().extend(made.node_def())
    for old, new in zip(result.mutable_signature().mutable_input_arg(), made.signature().input_arg(), strict=True):
        old.set_name(new.name())
    for old, new in zip(function.signature().output_arg(), made.signature().output_arg(), strict=True):
        result.mutable_ret()[old.name()] = made.ret()[new.name()]
    if missing := set(function.control_ret().values()) - {node.name() for node in made.node_def()}:
        raise ValueError(f"the rewritten {function.signature().name()} lacks {', '.join(sorted(missing))}")
    return result
