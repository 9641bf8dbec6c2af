"""The short way from a Scope to arrays."""

from __future__ import annotations

import functools
import threading
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, overload

from numpy.typing import NDArray

from tfraw._engine.registry import api
from tfraw._tensors import run_key
from tfraw.helpers.runs import Run, session_options
from tfraw.mixins import graph_edits
from tfraw.mixins.dtypes import REFERENCE_TYPES
from tfraw.pointers.accounting import unscoped

if TYPE_CHECKING:
    from typing_extensions import Self

    from tfraw.helpers.fetch_types import Fetch, Fetches, Key

_Output = api.Output
_hash_output = _Output.hash
_LISTS = (list, tuple, api.OutputVector)
_NESTS = (dict, *_LISTS)
_SPARE_ENTRIES = 256  # For objects that are made anew for each call.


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
        self._shared: Any = api.SharedSession(session_options(options))
        self._lock = threading.Lock()
        self._node_ids: dict[str, int] = {}
        self._named_nodes = 0
        self._by_names: dict[object, Run] = {}
        # An entry keeps its arguments, so no other object can get their ids.
        self._by_arguments: dict[object, tuple[Run, object]] = {}
        self._edited: str | None = None
        graph_edits.readers.add(self)

    @overload
    def run(  # type: ignore[overload-overlap, unused-ignore]
        self, fetches: Fetch, feeds: Mapping[Any, Any] | None = ..., targets: Any = ...
    ) -> NDArray[Any]: ...
    @overload
    def run(
        self, fetches: Fetches = ..., feeds: Mapping[Any, Any] | None = ..., targets: Any = ...
    ) -> list[NDArray[Any]]: ...
    @overload
    def run(
        self, fetches: dict[Key, Any], feeds: Mapping[Any, Any] | None = ..., targets: Any = ...
    ) -> dict[Key, NDArray[Any]]: ...

    def run(self, fetches: Any = (), feeds: Mapping[Any, Any] | None = None, targets: Any = ()) -> Any:
        """The value of each fetch: an array for an op, an Output or a name, and a list or dict for one of those.

        `feeds` gives values for outputs, and `targets` are ops to run for their effects. Raises StatusError.
        """
        is_nested, finish = isinstance(fetches, _NESTS), None
        if is_nested and isinstance(fetches, dict):
            fetches, finish = [*fetches.values()], functools.partial(_by_key, [*fetches])
        if type(targets) is not tuple:
            targets = () if targets is None else tuple(targets) if isinstance(targets, _LISTS) else (targets,)
        wanted, fed = tuple(fetches) if is_nested else (fetches,), tuple(feeds) if feeds is not None else ()
        key = run_key(_Output, _hash_output, wanted, fed, targets)
        run, _ = self._by_arguments.get(key) or self._prepare(key, wanted, fed, targets)
        arrays = run.arrays_for(feeds.values() if feeds else (), finish)
        return arrays if is_nested else arrays[0]

    @property
    def session(self) -> Any:
        """The raw Session, with every op so far."""
        with self._lock:
            return self._extended().session()

    def close(self) -> None:
        """Returns at once. Runs that are waiting raise, and the session's memory goes when its last op has ended."""
        if (shared := self._shared) is not None:
            shared.cancel()
        self._shared, self._by_names, self._by_arguments = None, {}, {}

    def __repr__(self) -> str:
        return "<ScopeSession (closed)>" if self._shared is None else f"<ScopeSession of {self._graph!r}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @unscoped()
    def _prepare(
        self, key: object, fetches: Iterable[Any], feeds: Iterable[Any], targets: Iterable[Any]
    ) -> tuple[Run, object]:
        by_names, by_arguments = self._by_names, self._by_arguments  # These are not the ones that close() leaves.
        names = (
            tuple((output.name(), output.type() % REFERENCE_TYPES) for output in map(self._output, feeds)),
            tuple(self._output(fetch).name() for fetch in fetches),
            tuple(self._node(target).name() for target in targets),
        )
        with self._lock:
            shared = self._extended()
            if names not in by_names:
                if not names[1] and not names[2]:
                    raise ValueError("there is nothing to run: give a fetch or a target")
                by_names[names] = Run(shared, *names)
        if len(by_arguments) >= _SPARE_ENTRIES + 2 * len(by_names):
            by_arguments.clear()
        entry = by_arguments[key] = (by_names[names], (fetches, feeds, targets))
        return entry

    def _note_edit(self, node: Any) -> None:
        was_read = self._shared is not None and isinstance(node, api.Node) and node.id() < self._shared.mark()
        if was_read and node.IsOp() and self._graph.IsValidNode(node).ok():
            self._edited, self._by_arguments = node.name(), {}

    def _extended(self) -> Any:
        shared = self._shared
        if shared is None:
            raise ValueError("this session is closed")
        if self._edited is not None:
            raise ValueError(f"the op {self._edited!r} was changed after this session had read it: make a new session")
        while (count := self._graph.num_node_ids()) > (sent := shared.mark()):
            self._scope.status().check()
            added = api.GraphDef()
            self._graph.ToGraphDefSubRange(added, sent)
            if count == self._graph.num_node_ids():  # Else another thread added an op in between.
                shared.extend_to(added, count)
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
            return self._node_named(value)
        if not isinstance(value, api.Output) and not _is_op(value):
            raise TypeError(f"expected an op, an Operation, an Output or a name, got {type(value).__name__}")
        node = (value.operation() if hasattr(value, "operation") else value).node()
        if node is None:
            raise ValueError(f"this {type(value).__name__} is empty: no op made it")
        if not self._graph.IsValidNode(node).ok():
            raise ValueError(f"{node.name()!r} belongs to another graph")
        return node

    def _node_named(self, name: str) -> Any:
        """Reads only the nodes that are new, unless that fails: one may have been renamed."""
        for first in (self._named_nodes, 0):
            count = self._graph.num_node_ids()
            nodes = filter(None, map(self._graph.FindNodeId, range(first, count)))
            self._node_ids.update({node.name(): node.id() for node in nodes})
            self._named_nodes = count
            node = self._graph.FindNodeId(self._node_ids[name]) if name in self._node_ids else None
            if node is not None and node.name() == name:
                return node
        raise ValueError(f"the graph has no op named {name!r}")


def _by_key(keys: list[Any], arrays: list[NDArray[Any]], _: object) -> dict[Any, NDArray[Any]]:
    return dict(zip(keys, arrays, strict=True))


def _is_op(value: object) -> bool:
    return isinstance(value, api.Operation) or hasattr(value, "operation")
