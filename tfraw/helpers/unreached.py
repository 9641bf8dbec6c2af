"""Makes TensorFlow's own sessions and iterators raise where a replaced kernel or a graph pass cannot reach them."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn

from tfraw._engine.registry import api
from tfraw.helpers.function_bodies import is_changed_by
from tfraw.mixins import tf_internals

Rewrite = Callable[[Any], Any]


def refuse_earlier_users(op: str, types: Mapping[str, int]) -> None:
    """The sessions and iterators that exist keep the kernels that they have made."""
    session_class, iterator_class = tf_internals.session_and_iterator_classes()

    def is_replaced(node: Any) -> bool:
        return node.op == op and all(node.attr[name].type in (0, wanted) for name, wanted in types.items())

    def refuse(*_: object) -> NoReturn:
        raise ValueError(f"the kernel of {op} was replaced after this session or iterator was made. Make a new one")

    for user in gc.get_objects():
        if issubclass(type(user), session_class):
            graph = user.graph.as_graph_def()
            if any(map(is_replaced, [*graph.node, *_nodes_in(graph.library.function)])):
                user._extend_graph = refuse  # Each run begins with it.
        elif issubclass(type(user), iterator_class) and (dataset := getattr(user, "_dataset", None)) is not None:
            functions = [function for library in _libraries_of(dataset) for function in library]
            if any(map(is_replaced, _nodes_in(functions))):
                user._next_internal = refuse


def watch_for_passes(present_rewrite: Callable[[], Rewrite | None]) -> None:
    """Once in a process. `present_rewrite` gives what applies the passes that have no config, if there are any."""
    session_class, iterator_class = tf_internals.session_and_iterator_classes()
    extend, create = session_class._extend_graph, iterator_class._create_iterator

    def extend_graph(session: Any) -> None:
        if present_rewrite():
            raise ValueError("a graph pass without a config cannot reach a tf.compat.v1.Session: give it the config")
        extend(session)

    def create_iterator(iterator: Any, dataset: Any) -> None:
        if (rewrite := present_rewrite()) and tf_internals.current_context().executing_eagerly():
            for functions in _libraries_of(dataset):
                library = api.FunctionLibraryDefinition(api.OpRegistry.Global(), api.FunctionDefLibrary())
                for function in functions:
                    library.AddFunctionDef(function).check()
                if is_changed_by(rewrite, library):
                    raise ValueError("a graph pass cannot change a dataset's function here: iterate in a tf.function")
        create(iterator, dataset)

    session_class._extend_graph, iterator_class._create_iterator = extend_graph, create_iterator


def _nodes_in(functions: Any) -> Iterator[Any]:
    return (node for function in functions for node in function.node_def)


def _libraries_of(dataset: Any) -> Iterator[list[Any]]:
    """For each function of the dataset and of its inputs: its FunctionDef, and those that it calls."""
    for wrapper in dataset._functions():
        concrete = wrapper.function
        yield [concrete.function_def, *concrete.graph.as_graph_def().library.function]
    for each in dataset._inputs():
        yield from _libraries_of(each)
