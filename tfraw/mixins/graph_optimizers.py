"""Grappler logs the error of an optimizer, and goes on without it. So a failed one leaves a graph that fails."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfraw._engine.generated import Generated
from tfraw._engine.registry import api
from tfraw_ffi import failures
from tfraw_ffi.errors import StatusError

_FAILURE = "failed_graph_optimizer"
# Nodes that fail a run. `_make_fail` adds the text of the first.
_ASSERTION = """
node { name: "failed_graph_optimizer/message" op: "Const" attr { key: "dtype" value { type: DT_STRING } }
       attr { key: "value" value { tensor { dtype: DT_STRING tensor_shape {} } } } }
node { name: "failed_graph_optimizer/false" op: "Const" attr { key: "dtype" value { type: DT_BOOL } }
       attr { key: "value" value { tensor { dtype: DT_BOOL tensor_shape {} bool_val: false } } } }
node { name: "failed_graph_optimizer" op: "Assert" attr { key: "T" value { list { type: DT_STRING } } }
       input: ["failed_graph_optimizer/false", "failed_graph_optimizer/message"]
       attr { key: "summarize" value { i: 1 } } }
"""


class CustomGraphOptimizer(Generated):
    """If an override of `Init` or `Optimize` fails, so does every run of the graph."""

    __slots__ = ()

    @staticmethod
    def _wrap_hook(peer: Any, name: str, hook: Callable[..., Any]) -> Callable[..., Any]:
        errors: list[BaseException] = vars(peer).setdefault("errors_of_init", [])

        def checked(*arguments: Any) -> None:
            if (status := hook(*arguments)) is not None:
                if not isinstance(status, api.Status):
                    raise TypeError(f"{name} must return a Status or None, not a {type(status).__name__}")
                status.check()

        def init(*arguments: Any) -> None:
            errors.clear()
            try:
                checked(*arguments)
            except BaseException as error:
                errors.append(error)

        def optimize(cluster: Any, item: Any, optimized: Any) -> None:
            try:
                if any(node.name() == _FAILURE for node in item.graph().node()):  # Grappler's second round.
                    return optimized.CopyFrom(item.graph())  # type: ignore[no-any-return]
                if errors:
                    raise errors[0]
                checked(cluster, item, optimized)
                require_valid(optimized, item)
            except BaseException as error:
                optimized.CopyFrom(item.graph())
                if not _is_nothing_to_do(error):
                    _make_fail(optimized, item, failures.take(failures.record(error, carried=True))[2])

        return {"Init": init, "Optimize": optimize}.get(name, hook)


def _is_nothing_to_do(error: BaseException) -> bool:
    """That is what ABORTED means to Grappler."""
    return isinstance(error, StatusError) and error.code == api.StatusCode.kAborted


def require_valid(graph: Any, item: Any) -> None:
    """TensorFlow would silently run the old graph in place of one that it cannot import."""
    # The body of a function may call others that it does not carry, and then the old graph fails too.
    if (problem := _import_problem(graph)) and not _import_problem(item.graph()):
        raise ValueError(f"the optimized graph is not valid: {problem}")
    if missing := _results(item) - {node.name() for node in graph.node()}:
        raise ValueError(f"the optimized graph lacks {', '.join(sorted(missing))}")


def _import_problem(graph: Any) -> str | None:
    options = api.GraphConstructorOptions()
    options.allow_internal_ops(True)
    status = api.ConvertGraphDefToGraph(options, graph, api.Graph(api.OpRegistry.Global()))
    return None if status.ok() else str(status.message())


def _results(item: Any) -> set[str]:
    return {name.removeprefix("^").partition(":")[0] for name in item.fetch()}


def _make_fail(graph: Any, item: Any, message: str) -> None:
    names = _results(item) | set(item.keep_ops())
    results = [node for node in graph.mutable_node() if node.name() in names]
    for node in results:
        node.add_input(f"^{_FAILURE}")
    assertion = api.GraphDef.from_text(_ASSERTION)
    text = assertion.mutable_node(0).mutable_attr()["value"].mutable_tensor()
    text.add_string_val(f"a graph optimizer failed: {message}")
    for node in assertion.mutable_node():
        node.set_device(results[0].device() if results else "")
    graph.MergeFrom(assertion)
