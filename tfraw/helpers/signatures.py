"""Calls a signature of a SavedModel, with arrays."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import NDArray

from tfraw._engine.registry import api
from tfraw.helpers import composites
from tfraw.helpers.attrs import shape_from, tensor_from
from tfraw.helpers.meta_graphs import parts_of
from tfraw.helpers.runs import Run
from tfraw.pointers.accounting import unscoped

if TYPE_CHECKING:
    from tfraw.helpers.node_values import Watcher


class TensorSpec(NamedTuple):
    """An input or output. None stands for an unknown size or rank, and `name` is empty for a sparse or ragged one."""

    name: str
    dtype: int
    shape: tuple[int | None, ...] | None

    @classmethod
    def of(cls, info: Any) -> TensorSpec:
        if not info.has_composite_tensor():
            return cls(info.name(), info.dtype(), shape_from(info.tensor_shape()))
        state = info.composite_tensor().type_spec().type_state().tuple_value().values()
        if composites.kind_of(info) == "composite":
            return cls("", info.dtype(), None)
        return cls("", state[1].tensor_dtype_value(), shape_from(state[0].tensor_shape_value()))


class _Side:
    """The inputs or the outputs of a signature, in the order of their keys."""

    def __init__(self, infos: Any) -> None:
        ordered = sorted(infos.items())
        self.specs = {key: TensorSpec.of(info) for key, info in ordered}
        self.layout = [(key, composites.kind_of(info), len(parts_of(info))) for key, info in ordered]
        self.tensors = [part for _, info in ordered for part in parts_of(info)]
        self.names = [name for name, _ in self.tensors]
        self.is_dense = all(kind == "dense" for _, kind, _ in self.layout)


class Signature:
    """Call it with its inputs by name, or in a dict. A lone input needs no name. It gives a dict of arrays."""

    def __init__(self, name: str, meta_graph: Any, session: Any) -> None:
        definition = meta_graph.signature_def()[name]
        self.name = name
        self._feeds, self._fetches = _Side(definition.inputs()), _Side(definition.outputs())
        self.inputs, self.outputs = self._feeds.specs, self._fetches.specs
        defaults = definition.defaults() if hasattr(definition, "defaults") else {}
        self._defaults = {key: tensor_from(proto, f"the default of {key}") for key, proto in defaults.items()}
        self._meta_graph, self._session = meta_graph, session
        self._lock, self._watching = threading.Lock(), threading.Lock()
        self._runs: dict[bytes | None, Run] = {}  # By their serialised RunOptions.
        self._watcher: Watcher | None = None

    def __call__(self, /, *only: Any, **inputs: Any) -> dict[str, Any]:
        values = self._in_order(only, inputs)
        return (self._runs.get(None) or self._prepare()).arrays_for(values, self._named)  # type: ignore[no-any-return]

    def run(self, inputs: Any, options: Any = None) -> tuple[dict[str, Any], Any]:
        """A call with RunOptions, for tracing or a timeout. It gives the outputs, and the RunMetadata."""
        values = self._in_order((inputs,), {})
        options = api.RunOptions() if options is None else api.RunOptions(options)
        return self._prepare(options).arrays_for(values, self._with_metadata)  # type: ignore[no-any-return]

    def node_values(self, /, *only: Any, **inputs: Any) -> dict[str, tuple[NDArray[Any], ...]]:
        """Makes one call, and gives the outputs of every node, in the order in which the nodes ran.

        The names are those of `profile`. A node that runs again, as in a loop, is `name#2`, then `name#3`.
        """
        from tfraw.helpers.node_values import Watcher

        values = self._in_order(only, inputs)
        with self._watching:
            meta_graph, session = self._meta_graph, self._open_session()
            if self._watcher is None or self._watcher.is_spoilt:
                self._watcher = Watcher(session, meta_graph.graph_def(), self._feeds.tensors, self._fetches.names)
            return self._watcher.values_for(values)

    def _named(self, arrays: list[NDArray[Any]], _: object) -> dict[str, Any]:
        if self._fetches.is_dense:
            return dict(zip(self.outputs, arrays, strict=True))
        parts, layout = iter(arrays), self._fetches.layout
        return {key: composites.joined(kind, [*itertools.islice(parts, count)]) for key, kind, count in layout}

    def _with_metadata(self, arrays: list[NDArray[Any]], pending: Any) -> tuple[dict[str, Any], Any]:
        return self._named(arrays, pending), pending.metadata()

    def _in_order(self, only: tuple[Any, ...], inputs: Mapping[str, Any]) -> list[Any]:
        """A value for each tensor that is fed."""
        if only:
            inputs = self._by_name(only, inputs)
        given = {**self._defaults, **inputs} if self._defaults else inputs
        if given.keys() != self.inputs.keys() and (given := self._spread(given)).keys() != self.inputs.keys():
            raise TypeError(f"{self.name} takes the inputs {list(self.inputs)}, but got {list(inputs)}")
        if self._feeds.is_dense:
            return [*map(given.__getitem__, self.inputs)]
        layout = self._feeds.layout
        return [part for key, kind, count in layout for part in self._split(key, kind, count, given[key])]

    def _by_name(self, only: tuple[Any, ...], inputs: Mapping[str, Any]) -> Mapping[str, Any]:
        if len(only) == 1 and not inputs:
            if hasattr(only[0], "keys") and isinstance(only[0], Mapping):
                return only[0]
            first = next(iter(self.inputs), "")
            if len(self.inputs) == 1 or len(self.inputs) == 1 + len(self._further_parts(first, {})):
                return {first: only[0]}
        raise TypeError(f"{self.name} takes its inputs by name, or in one dict: {', '.join(self.inputs)}")

    def _further_parts(self, key: str, given: Mapping[str, Any]) -> list[str]:
        names = (f"{key}_{number}" for number in itertools.count(1))
        return [*itertools.takewhile(lambda name: name in self.inputs and name not in given, names)]

    def _spread(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """TensorFlow 2 saves a sparse or ragged input `x` as the dense inputs `x`, `x_1` and so on."""
        spread = dict(given)
        for key, value in given.items():
            if not (further := self._further_parts(key, given)):
                continue
            kind, count = composites.kind_of_value(value), 1 + len(further)
            if kind is None and isinstance(value, tuple) and len(value) == count and self._is_sparse(key, further):
                kind = "sparse"
            elif kind is None and all(map(self._may_be_splits, further)):
                try:
                    value, kind = composites.joined("ragged", composites.split("ragged", count, value)), "ragged"
                except TypeError:  # Then it is dense, and the others are missing.
                    continue
            if kind is not None:
                spread.update(zip((key, *further), self._split(key, kind, count, value), strict=True))
        return spread

    def _split(self, key: str, kind: str, count: int, value: Any) -> list[Any]:
        try:
            parts = [value] if kind == "dense" else composites.split(kind, count, value)
        except TypeError as error:
            raise TypeError(f"cannot feed {key!r}: {error}") from None
        if kind in ("sparse", "ragged") and isinstance(parts[0], list) and not parts[0]:
            # An empty list does not show the shape that its items would have.
            spec = self.inputs[key]
            inner = [len(parts[2])] if kind == "sparse" else (spec.shape or ())[1 if spec.name else count :]
            dtype = api.DT_INT64 if kind == "sparse" else api.DataType(spec.dtype)
            parts[0] = api.Tensor(dtype, api.TensorShape([0, *(size or 0 for size in inner)]))
        return parts

    def _is_sparse(self, key: str, further: list[str]) -> bool:
        indices, dense_shape = self.inputs[key], self.inputs[further[-1]]
        return (
            len(further) == 2
            and indices.dtype == dense_shape.dtype == api.DT_INT64
            and None not in (dense_shape.shape or ())
        )

    def _may_be_splits(self, key: str) -> bool:
        spec = self.inputs[key]
        return spec.dtype in (api.DT_INT32, api.DT_INT64) and spec.shape is not None and len(spec.shape) == 1

    def __repr__(self) -> str:
        return f"<Signature {self.name}({', '.join(self.inputs)}) -> {', '.join(self.outputs)}>"

    def _open_session(self) -> Any:
        if (session := self._session) is None:
            raise ValueError("this model is closed")
        return session

    @unscoped()
    def _prepare(self, options: Any = None) -> Run:
        key = None if options is None else options.SerializeAsString()
        with self._lock:
            if key not in self._runs:
                session = self._open_session()
                self._runs[key] = Run(session, self._feeds.tensors, self._fetches.names, run_options=options)
            return self._runs[key]

    def _close(self) -> None:
        with self._lock:
            self._session, self._meta_graph, self._watcher, self._runs = None, None, None, {}
