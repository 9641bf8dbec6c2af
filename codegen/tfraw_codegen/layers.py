"""What a layer knows of the layers below it. Each of them stored its part, so none is read or planned again."""

from __future__ import annotations

import functools
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tfraw_codegen import files, store
from tfraw_codegen.cpp.declarations import Api
from tfraw_codegen.errors import UserError
from tfraw_codegen.lower.bound import Bound
from tfraw_codegen.request import Request, is_gone
from tfraw_codegen.request_record import PATH_OPTIONS, from_record
from tfraw_ffi.locate import Build, open_build
from tfraw_ffi.version import __version__

PATH = "table/layer.pickle"


@dataclass(frozen=True)
class Layers:
    """One layer, or several read as one."""

    api: Api
    bound: Bound
    includes: tuple[str, ...] = ()  # What shows their declarations, beyond the prelude.
    vendored: tuple[str, ...] = ()  # The include folders that they need inside the wheel.
    builds: tuple[Build, ...] = ()  # Empty while they are only planned.

    def extended(self, later: Layers) -> Layers:
        return Layers(
            self.api.extended(later.api),
            self.bound.extended(later.bound),
            tuple(dict.fromkeys((*self.includes, *later.includes))),
            (*self.vendored, *later.vendored),
            (*self.builds, *later.builds),
        )

    def requests(self) -> Iterator[Request]:
        """Without the files that are gone, as those are that a build from a wheel names."""
        for request in (from_record(build.record["request"]) for build in self.builds):
            present: dict[str, Any] = {
                field: tuple(path for path in getattr(request, field) if not is_gone(path)) for field in PATH_OPTIONS
            }
            yield replace(request, **present)


class _Deferred(Sequence[Any]):
    """A class's members, unpickled when they are first used. A layer above looks at those of very few classes."""

    def __init__(self, items: Sequence[Any]) -> None:
        self._pickled = pickle.dumps(items)

    @functools.cached_property
    def _items(self) -> Sequence[Any]:
        items: Sequence[Any] = pickle.loads(self._pickled)
        return items

    def __getitem__(self, index: Any) -> Any:
        return self._items[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)


def write_layer(layer: Layers, folder: Path) -> None:
    """Any Python may read it, so it must hold no Path, whose class has moved between versions."""
    api = layer.api
    records = {
        name: replace(record, functions=_Deferred(record.functions), variables=_Deferred(record.variables))
        for name, record in api.records.items()
    }
    templates = [function for function in api.functions if function.is_template]  # The others are bound, or cannot be.
    needed = replace(api, records=records, functions=templates, variables=[], outside_files=[], unread=[])
    (folder / PATH).write_bytes(pickle.dumps(replace(layer, api=needed)))


def read_layers(folders: Sequence[Path]) -> Layers:
    return functools.reduce(Layers.extended, (_read_layer(open_build(folder)) for folder in folders))


def _read_layer(build: Build) -> Layers:
    known = build.record["files"].get(PATH)
    if build.record["tfraw"] != __version__ or not known or files.signature(build.path / PATH) != known:
        raise UserError(f"The build in {build.home} is damaged, or another version of tfraw made it. {build.cure}")
    if build.name and (changed := store.changed_file(build)):
        raise UserError(f"{changed} has changed since this process included it. Restart Python.")
    layer: Layers = pickle.loads((build.path / PATH).read_bytes())
    return replace(layer, builds=(build,))
