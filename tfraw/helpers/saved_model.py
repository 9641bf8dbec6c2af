"""Calls the signatures of a SavedModel, with arrays."""

from __future__ import annotations

import functools
import os
import threading
import weakref
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import NDArray

from tfraw._engine.registry import api
from tfraw.helpers.attrs import shape_from, tensor_from
from tfraw.helpers.runs import Run, session_options
from tfraw.pointers.accounting import unscoped

if TYPE_CHECKING:
    from typing_extensions import Self

DEFAULT_SIGNATURE = "serving_default"
_WILDCARDS = "*?[\\"
_NOT_CALLABLE = ("__saved_model_init_op", "__saved_model_train_op")


class TensorSpec(NamedTuple):
    """An input or output. None stands for an unknown size or rank, and `name` is empty for a sparse or ragged one."""

    name: str
    dtype: int
    shape: tuple[int | None, ...] | None

    @classmethod
    def of(cls, info: Any) -> TensorSpec:
        return cls(info.name(), info.dtype(), shape_from(info.tensor_shape()))


class Signature:
    """Call it with its inputs by name. A lone input needs no name. It gives a dict of arrays."""

    def __init__(self, name: str, definition: Any, session: Any) -> None:
        self.name = name
        self.inputs = {key: TensorSpec.of(info) for key, info in sorted(definition.inputs().items())}
        self.outputs = {key: TensorSpec.of(info) for key, info in sorted(definition.outputs().items())}
        defaults = definition.defaults() if hasattr(definition, "defaults") else {}
        self._defaults = {key: tensor_from(proto, f"the default of {key}") for key, proto in defaults.items()}
        self._session = session
        self._lock = threading.Lock()
        self._run: Run | None = None
        self._runs_by_options: dict[bytes, Run] = {}

    def __call__(self, /, *only: Any, **inputs: Any) -> dict[str, NDArray[Any]]:
        if only and (inputs or len(only) > 1 or len(self.inputs) != 1):
            raise TypeError(f"{self.name} takes its inputs by name: {', '.join(self.inputs)}")
        values = self._in_order(dict.fromkeys(self.inputs, only[0]) if only else inputs)
        return (self._run or self._prepare()).arrays_for(values, self._named)  # type: ignore[no-any-return]

    def run(self, inputs: Mapping[str, Any], options: Any = None) -> tuple[dict[str, NDArray[Any]], Any]:
        """A call with RunOptions, for tracing or a timeout. It gives the outputs, and the RunMetadata."""
        values, options = self._in_order(inputs), api.RunOptions() if options is None else api.RunOptions(options)
        return self._prepare(options).arrays_for(values, self._with_metadata)  # type: ignore[no-any-return]

    def _named(self, arrays: list[NDArray[Any]], _: object) -> dict[str, NDArray[Any]]:
        return dict(zip(self.outputs, arrays, strict=True))

    def _with_metadata(self, arrays: list[NDArray[Any]], pending: Any) -> tuple[dict[str, NDArray[Any]], Any]:
        return self._named(arrays, pending), pending.metadata()

    def _in_order(self, inputs: Mapping[str, Any]) -> list[Any]:
        given = {**self._defaults, **inputs} if self._defaults else inputs
        if given.keys() != self.inputs.keys():
            raise TypeError(f"{self.name} takes the inputs {list(self.inputs)}, but got {list(inputs)}")
        return [*map(given.__getitem__, self.inputs)]

    def __repr__(self) -> str:
        return f"<Signature {self.name}({', '.join(self.inputs)}) -> {', '.join(self.outputs)}>"

    @unscoped()
    def _prepare(self, options: Any = None) -> Run:
        if composite := [key for key, spec in (*self.inputs.items(), *self.outputs.items()) if not spec.name]:
            raise TypeError(f"{composite[0]!r} is a sparse or ragged tensor: run its parts with the model's `session`")
        with self._lock:
            if self._session is None:
                raise ValueError("this model is closed")
            feeds = [(spec.name, spec.dtype) for spec in self.inputs.values()]
            prepare = functools.partial(Run, self._session, feeds, [spec.name for spec in self.outputs.values()])
            if options is None:
                run = self._run = self._run or prepare()
                return run
            if (key := options.SerializeAsString()) not in self._runs_by_options:
                self._runs_by_options[key] = prepare(run_options=options)
            return self._runs_by_options[key]

    def _close(self) -> None:
        with self._lock:
            self._session, self._run, self._runs_by_options = None, None, {}


class _Signatures(dict[str, Signature]):
    def __missing__(self, name: str) -> Signature:
        raise KeyError(f"the model has no signature {name!r}; it has {list(self)}")


class _Alias:
    """Another name for a folder. TensorFlow takes the path of a checkpoint for a pattern."""

    def __init__(self, folder: str) -> None:
        descriptor = os.open(folder, os.O_PATH)
        weakref.finalize(self, os.close, descriptor)
        self.path = f"/proc/self/fd/{descriptor}"


class LoadedModel:
    """`model[name]` is a signature, and calling the model calls its default one. Threads can share it."""

    @unscoped()
    def __init__(self, path: str, tags: set[str], options: Any) -> None:
        options.config().set_allow_soft_placement(True)
        self.meta_graph_def: Any = api.MetaGraphDef()
        api.ReadMetaGraphDefFromSavedModel(path, tags, self.meta_graph_def).check()
        alias = _Alias(path) if set(_WILDCARDS) & set(path) and os.path.isdir(path) else None
        self._shared: Any = api.SharedSession(options, self.meta_graph_def, alias.path if alias else path)
        if alias:
            self._shared._tf_ref.keep(alias)  # The model may read its assets at any time.
        self.signatures: Mapping[str, Signature] = _Signatures(
            (name, Signature(name, definition, self._shared))
            for name, definition in sorted(self.meta_graph_def.signature_def().items())
            if name not in _NOT_CALLABLE
        )

    def __getitem__(self, name: str) -> Signature:
        return self.signatures[name]

    def __call__(self, /, *only: Any, **inputs: Any) -> dict[str, NDArray[Any]]:
        name = next(iter(self.signatures)) if len(self.signatures) == 1 else DEFAULT_SIGNATURE
        return self.signatures[name](*only, **inputs)

    @property
    def session(self) -> Any:
        """The raw Session."""
        if self._shared is None:
            raise ValueError("this model is closed")
        return self._shared.session()

    def freeze(self, *signatures: str) -> Any:
        """A MetaGraphDef with only what these signatures need, or all of them, and constants in place of variables.

        Raises ValueError if a signature changes a variable.
        """
        from tfraw.helpers.freezing import freeze

        return freeze(self.meta_graph_def, self.session, [self[name].name for name in signatures or self.signatures])

    def close(self) -> None:
        """Calls that are waiting raise, and the model's memory goes when its last op has ended."""
        if (shared := self._shared) is not None:
            shared.cancel()
        self._shared = None
        for signature in self.signatures.values():
            signature._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def load_saved_model(
    path: str | os.PathLike[str], tags: str | Iterable[str] = "serve", options: Any = None
) -> LoadedModel:
    """Loads the graph with these tags from a SavedModel's folder, and restores its variables. Raises StatusError.

    `options` is a SessionOptions or a ConfigProto. An op that is pinned to an absent device runs on the CPU.
    A SavedModel is a program: load only those that you trust.
    """
    return LoadedModel(os.fsdecode(path), {tags} if isinstance(tags, str) else set(tags), session_options(options))
