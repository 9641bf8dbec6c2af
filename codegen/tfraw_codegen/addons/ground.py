"""All that an add-on stands on: its build's settings and declarations, and those of its parents."""

from __future__ import annotations

import pickle
from dataclasses import dataclass, replace
from pathlib import Path

from tfraw_codegen.addons.records import Addon, AddonRequest, changed_file, open_addon
from tfraw_codegen.analysis import read_surface
from tfraw_codegen.cpp.declarations import Api
from tfraw_codegen.errors import UserError
from tfraw_codegen.lower.foundation import Foundation
from tfraw_codegen.request import Request, is_gone
from tfraw_codegen.request_record import PATH_OPTIONS, from_record
from tfraw_codegen.surface import Surface, settle_surface
from tfraw_codegen.target import Target, find_target, with_vendored_headers
from tfraw_codegen.toolchain import Compiler
from tfraw_ffi.loader import check_build
from tfraw_ffi.locate import Build, read_record
from tfraw_ffi.table import Depth, Table

DECLARATIONS_NAME = "declarations.pickle"  # Only the tfraw that wrote an add-on ever finds it.


@dataclass(frozen=True)
class Ground:
    base: Build
    request: Request  # The base's.
    surface: Surface
    parents: tuple[Addon, ...]
    api: Api
    foundation: Foundation

    def inherited(self, request: AddonRequest, field: str) -> tuple[Path, ...]:
        """The paths of one option, with those that the parents were given."""
        requests = (*(parent.description.request for parent in self.parents), request)
        return tuple(dict.fromkeys(Path(path) for each in requests for path in getattr(each, field)))


def target_of(base: Build) -> Target:
    return find_target(check_build(base).package)


def ground_of(base: Build, request: AddonRequest, target: Target, compiler: Compiler) -> Ground:
    """The base's declarations come from the cache that making it filled."""
    base_request = _available(from_record(read_record(base.path)["request"])[0])
    surface, api = with_vendored_headers(
        target, lambda wider: read_surface(settle_surface(base_request, wider), compiler)
    )
    parents = tuple(open_addon(Path(folder)) for folder in request.parents)
    for parent in parents:
        if changed := changed_file(parent):
            raise UserError(f"{changed} has changed since this process included it. Restart Python.")
        api = api.extended(pickle.loads((parent.build.path / DECLARATIONS_NAME).read_bytes()))
    return Ground(base, base_request, surface, parents, api, _foundation([base, *(p.build for p in parents)]))


def _available(request: Request) -> Request:
    """A build from a wheel names files of the machine that made it."""
    present = {field: tuple(path for path in getattr(request, field) if not is_gone(path)) for field in PATH_OPTIONS}
    return replace(request, **present)  # type: ignore[arg-type]


def _foundation(builds: list[Build]) -> Foundation:
    keys: dict[str, str] = {}
    depths: dict[str, Depth] = {}
    symbols: set[str] = set()
    for contents in (Table(build).contents() for build in builds):
        symbols.update(contents["functions"])
        for key, (cpp_name, depth, _) in contents["types"].items():
            keys.setdefault(cpp_name, key)
            depths[key] = max(depths.get(key, Depth.NAME), Depth(depth))
    return Foundation(keys, depths, frozenset(symbols))
