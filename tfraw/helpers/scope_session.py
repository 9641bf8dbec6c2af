"""The short way from a Scope to arrays."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

from numpy.typing import NDArray

from tfraw._engine.registry import api
from tfraw.helpers.runs import Run, session_options
from tfraw.pointers.accounting import unscoped

if TYPE_CHECKING:
    from typing_extensions import Self

_REMEMBERED_CALLS = 256
_REFERENCE_TYPES = 100  # What a DataType is raised by to be a reference.


class ScopeSession:
    """Runs the graph of a scope, with ops that are added later too. Threads can share it.

    `options` is a SessionOptions or a ConfigProto.
    """

    @unscoped()
    def __init__(self, scope: Any, options: Any = None) -> None:
        if not isinstance(scope, api.Scope):
            raise TypeError(f"expected a Scope, got {type(scope).__name__}")
        self._scope = api.Scope(scope)
        self._graph = self._scope.graph()
        self._shared: Any = api.SharedSession(_extensible(session_options(options)))
        self._lock = threading.Lock()
        self._sent_nodes = 0
        self._by_names: dict[object, Run] = {}
        # An entry keeps its arguments, so no other object can get their ids.
        self._by_identity: dict[object, tuple[Run, object]] = {}

    @overload
    def run(self, fetches: str, feeds: Mapping[Any, Any] | None = ..., targets: Any = ...) -> NDArray[Any]: ...
    @overload
    def run(
        self, fetches: Sequence[Any] = ..., feeds: Mapping[Any, Any] | None = ..., targets: Any = ...
    ) -> list[NDArray[Any]]: ...
    @overload
    def run(self, fetches: Any, feeds: Mapping[Any, Any] | None = ..., targets: Any = ...) -> Any: ...

    def run(self, fetches: Any = (), feeds: Mapping[Any, Any] | None = None, targets: Any = ()) -> Any:
        """The value of each fetch: an array for an op, an Output or a name, and a list or dict for one of those.

        `feeds` gives values for outputs, and `targets` are ops to run for their effects. Raises StatusError.
        """
        kind = type(fetches)
        is_list = kind is list or kind is tuple or _is_list(fetches)
        wanted = tuple(fetches) if is_list else tuple(fetches.values()) if isinstance(fetches, dict) else (fetches,)
        fed = tuple(feeds) if feeds is not None else ()
        if type(targets) is not tuple:
            targets = () if targets is None else tuple(targets) if _is_list(targets) else (targets,)

        key = (len(wanted), len(fed), *map(id, wanted + fed + targets))
        run, _ = self._by_identity.get(key) or self._prepare(key, wanted, fed, targets)
        arrays = run(feeds.values() if feeds else ())
        return (
            arrays if is_list else dict(zip(fetches, arrays, strict=True)) if isinstance(fetches, dict) else arrays[0]
        )

    @property
    def session(self) -> Any:
        """The raw Session, with every op so far."""
        with self._lock:
            return self._extended().session()

    def close(self) -> None:
        """Returns at once. Runs that are waiting raise, and the session's memory goes when its last op has ended."""
        shared, self._shared = self._shared, None
        self._by_names, self._by_identity = {}, {}
        if shared is not None:
            shared.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @unscoped()
    def _prepare(
        self, key: object, fetches: Iterable[Any], feeds: Iterable[Any], targets: Iterable[Any]
    ) -> tuple[Run, object]:
        by_names, by_identity = self._by_names, self._by_identity  # These are not the ones that close() leaves.
        names = (
            tuple((output.name(), output.type() % _REFERENCE_TYPES) for output in map(self._output, feeds)),
            tuple(self._output(fetch).name() for fetch in fetches),
            tuple(self._node(target).name() for target in targets),
        )
        with self._lock:
            shared = self._extended()
            if names not in by_names:
                if not names[1] and not names[2]:
                    raise ValueError("there is nothing to run: give a fetch or a target")
                by_names[names] = Run(shared, *names)
        if len(by_identity) >= _REMEMBERED_CALLS:
            by_identity.clear()
        entry = by_identity[key] = (by_names[names], (fetches, feeds, targets))
        return entry

    def _extended(self) -> Any:
        shared = self._shared
        if shared is None:
            raise ValueError("this session is closed")
        while (count := self._graph.num_node_ids()) > self._sent_nodes:
            self._scope.status().check()
            added = api.GraphDef()
            self._graph.ToGraphDefSubRange(added, self._sent_nodes)
            if count == self._graph.num_node_ids():  # Else another thread added an op in between.
                shared.extend(added)
                self._sent_nodes = count
        return shared

    def _output(self, value: Any) -> Any:
        if isinstance(value, str):
            name, _, index = value.partition(":")
            if not (index or "0").isdecimal():
                raise ValueError(f"{value!r} is not the name of an output, such as 'x' or 'x:0'")
            return api.Operation(self._node(name)).output(int(index or 0))
        if not isinstance(value, api.Output) and not hasattr(value, "asOutput"):
            cure = ": pick one of its outputs, or pass it in `targets`" * _is_op(value)
            raise TypeError(f"expected an Output, a name or an op with one output, got {type(value).__name__}{cure}")
        self._node(value)
        return value if isinstance(value, api.Output) else value.asOutput()

    def _node(self, value: Any) -> Any:
        if isinstance(value, str):
            nodes = self._graph.BuildNodeNameIndex()
            if value not in nodes:
                raise ValueError(f"the graph has no op named {value!r}")
            return nodes[value]
        if not isinstance(value, api.Output) and not _is_op(value):
            raise TypeError(f"expected an op, an Operation, an Output or a name, got {type(value).__name__}")
        node = (value.operation() if hasattr(value, "operation") else value).node()
        if node is None:
            raise ValueError(f"this {type(value).__name__} is empty: no op made it")
        if not self._graph.IsValidNode(node).ok():
            raise ValueError(f"{node.name()!r} belongs to another graph")
        return node


def _extensible(options: Any) -> Any:
    """Newer releases drop a session's graph after its first run, unless told that it will grow."""
    copy = api.SessionOptions(options)
    experimental = copy.config().mutable_experimental()
    if hasattr(experimental, "set_disable_optimize_for_static_graph"):
        experimental.set_disable_optimize_for_static_graph(True)
    return copy


def _is_op(value: object) -> bool:
    return isinstance(value, api.Operation) or hasattr(value, "operation")


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple | api.OutputVector)
