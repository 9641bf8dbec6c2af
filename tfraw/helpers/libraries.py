"""Gathers functions, in whichever form they are given, with all that they call."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from typing import Any

from tfraw._engine.registry import api
from tfraw.helpers.attrs import message_type
from tfraw.helpers.graph_defs import redirect_calls
from tfraw.mixins import live
from tfraw.mixins.dtypes import VARIANT


def as_concrete(function: Any) -> Any:
    """The concrete function that `function` is or stands for, or None if it is not one of TensorFlow's."""
    if hasattr(function, "structured_outputs") and hasattr(function, "function_def"):
        return function
    if not hasattr(function, "get_concrete_function"):
        return None
    try:
        return function.get_concrete_function()
    except TypeError as error:
        cure = "pass f.get_concrete_function(...), or give the tf.function an input_signature"
        raise TypeError(f"{cure}: {error}") from error


def add_function(library: Any, function: Any) -> Any:
    """Adds a FunctionDef, a Function or a concrete function to a FunctionDefLibrary. Gives its FunctionDef there."""
    if (concrete := as_concrete(function)) is not None:
        function = concrete.function_def
        library.MergeFrom(live.eager_context().FuncLibDef().ReachableDefinitions(api.FunctionDef(function)).ToProto())
    elif isinstance(getattr(function, "library", None), api.FunctionDefLibrary):
        library.MergeFrom(function.library)
        function = function.definition
    elif message_type(function) != "tensorflow.FunctionDef":
        raise TypeError(f"expected a FunctionDef, a Function or a concrete function, got {type(function).__name__}")
    added = library.add_function()
    added.CopyFrom(function)
    return added


def new_library(source: Any) -> Any:
    """A FunctionDefLibrary from another, from a FunctionLibraryDefinition, from functions, or from None."""
    if isinstance(source, api.FunctionLibraryDefinition):
        return source.ToProto()
    if message_type(source) == "tensorflow.FunctionDefLibrary":
        return api.FunctionDefLibrary(source)
    if source is not None and (message_type(source) or not isinstance(source, Iterable)):
        expected = "a FunctionDefLibrary, a FunctionLibraryDefinition or a list of functions"
        raise TypeError(f"expected {expected}, got {type(source).__name__}")
    library = api.FunctionDefLibrary()
    for function in () if source is None else source:
        add_function(library, function)
    return library


def kept_apart(op_def: Any, node: Any, library: Any) -> tuple[Any, Any]:
    """The node and its library, with names of their own if the op may give a dataset.

    tf.data joins the functions of a pipeline in one graph, where of two with one name it would silently take the first.
    """
    if all(arg.type() != VARIANT for arg in op_def.output_arg()):
        return node, library
    node, library = api.NodeDef(node), api.FunctionDefLibrary(library)
    rename_functions(library, [node], hashlib.sha256(library.SerializeAsString()).hexdigest()[:8])
    return node, library


def rename_functions(library: Any, callers: Iterable[Any], suffix: str) -> None:
    """In the library, and in these nodes from outside it."""
    names = {each.signature().name(): f"{each.signature().name()}_{suffix}" for each in library.function()}

    def renamed(name: str) -> str:
        return names.get(name, name)

    nodes = list(callers)
    for function in library.mutable_function():
        function.mutable_signature().set_name(renamed(function.signature().name()))
        nodes += function.mutable_node_def()
    for node in nodes:
        redirect_calls(node, renamed)
    for gradient in library.mutable_gradient():
        gradient.set_function_name(renamed(gradient.function_name()))
        gradient.set_gradient_func(renamed(gradient.gradient_func()))


def has_seed(node: Any) -> bool:
    attrs = node.attr()
    return any(name in attrs and attrs[name].i() for name in ("seed", "seed2"))
