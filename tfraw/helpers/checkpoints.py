"""Reads and writes whole checkpoints."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import sys
import types
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfraw._engine.registry import api
from tfraw.helpers import atomic, checkpoint_formats, object_graphs
from tfraw.mixins import live

if TYPE_CHECKING:
    from tfraw_bindings import DataType, Tensor  # type: ignore[import-not-found, unused-ignore]
    from typing_extensions import Self


class Checkpoint(Mapping[str, "Tensor"]):
    """A checkpoint's tensors by name. Each lookup reads a new tensor from the files, and nothing is kept."""

    def __init__(self, path: atomic.StrPath) -> None:
        self.prefix, self._reader = checkpoint_formats.open_checkpoint(atomic.file_name(path))
        self._names: dict[str, None] = dict.fromkeys(self._reader.names())

    @functools.cached_property
    def shapes(self) -> Mapping[str, tuple[int, ...]]:
        """By name. No tensor is read for it."""
        return types.MappingProxyType({name: tuple(self._reader.shape(name)) for name in self})

    @functools.cached_property
    def dtypes(self) -> Mapping[str, DataType]:
        """By name. No tensor is read for it."""
        return types.MappingProxyType({name: self._reader.dtype(name) for name in self})

    def __getitem__(self, name: str) -> Tensor:
        if name not in self._names:
            raise KeyError(name)
        tensor: Tensor = self._reader.read(name)
        return tensor

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<Checkpoint {self.prefix!r} with {len(self)} tensors>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Checkpoint, (self.prefix,)

    def close(self) -> None:
        """Closes its files, as dropping it does. Tensors that were read stay valid."""
        self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def read_checkpoint(prefix: atomic.StrPath) -> Checkpoint:
    """A lazy, read-only mapping from name to Tensor, with `shapes` and `dtypes`. Slices are joined.

    In place of the prefix, it takes one of the checkpoint's files, a SavedModel's folder, or a folder of checkpoints,
    of which it reads the latest.
    """
    return Checkpoint(prefix)


def write_checkpoint(prefix: atomic.StrPath, tensors: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> None:
    """Writes tensors, arrays or variables by name. From pairs or a lazy mapping, it holds one at a time.

    Names such as "a/b/.ATTRIBUTES/VARIABLE_VALUE" are entered in the object graph, by which `tf.train.Checkpoint`
    restores them. A checkpoint that is there stays as it is until the new one is whole.
    """
    name = atomic.file_name(prefix)
    if not isinstance(tensors, Iterable) or isinstance(tensors, str | bytes):
        raise TypeError(f"write_checkpoint() takes a mapping from names to tensors, not a {type(tensors).__name__}")
    if os.path.isdir(name) or name.endswith("/"):
        raise ValueError(
            f"{name} is a folder. Give the start of the files' names, such as {os.path.join(name, 'ckpt')}"
        )
    pairs = tensors.items() if hasattr(tensors, "items") else tensors
    if not atomic.is_local(name):
        return _write_bundle(name, pairs)
    target = Path(name).absolute()
    with atomic.stage_in(target.parent) as stage:
        _write_bundle(str(stage / "new"), pairs)
        with atomic.locked(target.parent):
            _publish(stage / "new", target)


def _write_bundle(prefix: str, pairs: Iterable[tuple[str, Any]]) -> None:
    names: dict[str, None] = {}
    graph = None
    with api.BundleWriter(api.Env.Default(), prefix) as writer:
        for pair in pairs:
            if not isinstance(pair, tuple | list) or len(pair) != 2 or not isinstance(name := pair[0], str):
                raise TypeError("write_checkpoint() takes a mapping or pairs, with a str as each tensor's name")
            if not name or name.startswith("\0") or name in names:
                raise ValueError(f"{name!r} is given twice" if name in names else f"no tensor can be named {name!r}")
            names[name] = None
            try:
                with _as_tensor(pair[1]) as tensor:
                    if name == object_graphs.KEY:
                        graph = object_graphs.parsed(tensor)
                    else:
                        writer.Add(name, tensor).check()
            except (TypeError, ValueError, OverflowError) as error:
                error.args = (f"cannot write {name!r}: {error}",)
                raise
            del pair  # Or it would still be in memory while the next is read.
        if (graph := object_graphs.fitted(graph, names)) is not None:
            writer.Add(object_graphs.KEY, api.Tensor.from_value(graph)).check()


def _as_tensor(value: Any) -> Any:
    """A wrapper of its own."""
    if live.is_variable(value):
        value = sys.modules["tensorflow"].convert_to_tensor(value)
    if (tf := sys.modules.get("tensorflow")) and isinstance(value, tf.Tensor):
        return live.from_tf(value)
    return api.Tensor(value) if isinstance(value, api.Tensor) else api.Tensor.from_value(value)


def _publish(new: Path, target: Path) -> None:
    """Two files cannot be replaced in one step. But the index names its data file, by the number of shards.

    So the new data first gets a name that nothing uses, and an index for that name takes the old one's place. At every
    moment the index has its own data.
    """
    if _data_of(target).exists():
        count = next(count for count in itertools.count(2) if not _data_of(target, count).exists())
        with api.CheckpointBundle(new) as bundle:
            bundle.write_index(interim := new.with_name("interim"), count)
        atomic.link_or_copy(_data_of(new), _data_of(new, count))
        atomic.sync(_data_of(new, count))
        atomic.move_over(_data_of(new, count), _data_of(target, count))
        atomic.move_over(interim, _index_of(target))
    elif _index_of(target).exists():
        atomic.sync(_data_of(new))
    has_other_shards = _index_of(target).exists()
    atomic.move_over(_data_of(new), _data_of(target))
    atomic.move_over(_index_of(new), _index_of(target))
    kept = _data_of(target).name, _index_of(target).name
    for name in os.listdir(target.parent) if has_other_shards else ():
        if name not in kept and checkpoint_formats.is_file_of(target.name, name):
            with contextlib.suppress(OSError):
                target.with_name(name).unlink()


def _index_of(prefix: Path) -> Path:
    return Path(f"{prefix}.index")


def _data_of(prefix: Path, shard_count: int = 1) -> Path:
    return Path(f"{prefix}.data-00000-of-{shard_count:05}")
