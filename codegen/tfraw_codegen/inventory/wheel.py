"""Finds the names that the wheel has and a build does not bind."""

from __future__ import annotations

import re
from typing import NamedTuple

from tfraw_codegen.errors import UserError
from tfraw_codegen.inventory.members import Manifest
from tfraw_codegen.inventory.search import Pattern
from tfraw_ffi import wheel_index
from tfraw_ffi.locate import Build
from tfraw_ffi.wheel_index import MEMBER_KINDS, NAMESPACE, SYMBOL, Entry, Index


class WheelName(NamedTuple):
    entry: Entry
    path: str  # Below `tfraw`, once it is bound.
    is_handle: bool  # The build has the class without its members.


def search_wheel(build: Build, manifest: Manifest, text: str) -> list[WheelName] | None:
    """Best first. None if the build has no index."""
    try:
        with wheel_index.opened(build) as index:
            return _search(index, manifest, Pattern(text))
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot read {build.home / wheel_index.PATH}: {error}. {build.cure}") from None


def _search(index: Index, manifest: Manifest, pattern: Pattern) -> list[WheelName]:
    bound = _paths_in(manifest, index)
    handles = {cls.cpp_name for cls in manifest.classes if not cls.has_members}
    found = []
    for entry in index.containing(max(re.split(r"[.*?]", pattern.wanted), key=len)):
        path = index.path(entry.name)
        last = path.rpartition(".")[2].lower()
        if entry.kind != NAMESPACE and path not in bound and pattern.matches([last, path.lower()]):
            is_exact = pattern.wanted in (last, path.lower())
            is_minor = entry.kind in (*MEMBER_KINDS, "enumerator", SYMBOL)
            order = (pattern.wanted != path.lower(), not is_exact, is_minor, path.count("."), index.rank(entry), path)
            found.append((order, WheelName(entry, path, entry.name in handles)))
    return [name for _, name in sorted(found)]


def _paths_in(manifest: Manifest, index: Index) -> set[str]:
    """What the search of the build already shows, in the index's spelling."""
    owners = {cls.name: index.path(cls.cpp_name.partition("<")[0]) for cls in manifest.classes}
    paths = {owners[cls.name] for cls in manifest.classes if cls.has_members}
    for function in (*manifest.functions, *manifest.unbound):
        paths.add(f"{owners.get(function.owner, function.owner)}.{function.cpp_name}".lstrip("."))
    for enum in manifest.enums:
        path = index.path(enum.cpp_name)
        scopes = (path, path.rpartition(".")[0])
        paths |= {path, *(f"{scope}.{value.name}".lstrip(".") for scope in scopes for value in enum.values)}
    return paths
