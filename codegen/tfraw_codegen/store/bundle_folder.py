"""Puts a bundle into its folder whole, or leaves the folder as it was."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from tfraw_codegen import files
from tfraw_codegen.errors import UserError

RECORD_NAME = "bundle.json"
_KIND = "tfraw-bundle"
_WORK = ".tfraw-partial"


@contextmanager
def replacing_bundle(folder: Path, facts: Mapping[str, object]) -> Iterator[Path]:
    """Gives a folder to fill. `folder` may be new, empty, or an earlier bundle."""
    _require_replaceable(folder)
    # An existing folder may be a mount point or somebody's working directory, so it stays and its entries change.
    work = folder / _WORK if folder.exists() else folder.with_name(f".{folder.name}{_WORK}")
    with files.locked(work):
        new, old = work / "new", work / "old"
        try:
            for each in (new, old):
                files.remove(each)  # What a killed run has left.
                each.mkdir()
            yield new
            names = sorted(_files_in(new))
            (new / RECORD_NAME).write_text(json.dumps({"kind": _KIND, **facts, "files": names}, indent=1) + "\n")
            _require_replaceable(folder)
            if folder.exists():
                _swap_entries(folder, new, old)
            else:
                new.rename(folder)
        finally:
            files.remove(work)


def _swap_entries(folder: Path, new: Path, old: Path) -> None:
    moves = [(folder / name, old / name) for name in os.listdir(folder) if name != _WORK]
    moves += [(new / name, folder / name) for name in os.listdir(new)]
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                target.rename(source)
        raise


def _require_replaceable(folder: Path) -> None:
    if not os.path.lexists(folder):
        return
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder.")
    ours: set[str] = set()
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads((folder / RECORD_NAME).read_bytes())
        if record["kind"] == _KIND:
            ours = {RECORD_NAME, *record["files"]}
    ours |= {str(parent) for name in ours for parent in Path(name).parents}
    for path in _entries(folder):
        if str(path.relative_to(folder)) not in ours:
            raise UserError(f"{path} is no part of a bundle. Move it, or name a new or empty folder.")


def _entries(folder: Path) -> Iterator[Path]:
    """At any depth, without following links."""
    for path in sorted(folder.iterdir()):
        if path.name != _WORK:
            yield path
            if path.is_dir() and not path.is_symlink():
                yield from _entries(path)


def _files_in(folder: Path) -> list[str]:
    return [str(path.relative_to(folder)) for path in _entries(folder) if path.is_file()]
