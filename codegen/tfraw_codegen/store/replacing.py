"""Replaces what a command wrote in a user's folder: all of it, or nothing. A record there lists those files."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tfraw_codegen import files
from tfraw_codegen.errors import UserError

_WORK = ".tfraw-partial"


@dataclass(frozen=True)
class Output:
    kind: str
    record: str  # The name of its file.
    refusal: str  # What to say after the path of a file that is in the way.
    shares_folder: bool  # Whether the user's own files may lie beside it.


@contextmanager
def replacing(folder: Path, output: Output, facts: Mapping[str, object] | None = None) -> Iterator[Path]:
    """Gives an empty folder to fill. `facts` go into the record."""
    folder = Path(os.path.realpath(folder.expanduser()))
    existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not existing.is_dir():
        raise UserError(f"{existing} is not a folder.")
    # An existing folder may be a mount point or somebody's working directory, so it stays and its files change.
    work = existing / (_WORK if existing == folder else f".{folder.name}{_WORK}")

    def write_record(path: Path, names: set[str]) -> None:
        path.write_text(json.dumps({"kind": output.kind, **(facts or {}), "files": sorted(names)}, indent=1) + "\n")

    with files.locked(work):
        new, old, interim, record = work / "new", work / "old", work / "interim", folder / output.record
        try:
            _replaceable_files(folder, output, ())
            for each in (new, old):
                files.remove(each)  # What a killed run has left.
                each.mkdir()
            yield new
            names = {str(path.relative_to(new)) for path in _entries(new) if path.is_file()}
            write_record(new / output.record, names)
            if not folder.exists():
                _move_all([(new, folder)])
                return
            earlier = _replaceable_files(folder, output, names)
            write_record(interim, names | earlier)  # So that a run after a kill knows the files of both.
            moves = [(record, old / output.record)] if record.exists() else []
            moves += [(interim, record), *((folder / name, old / name) for name in earlier)]
            moves += [(new / name, folder / name) for name in names]
            _move_all([*moves, (record, interim), (new / output.record, record)])
            _remove_empty(folder / parent for name in earlier for parent in Path(name).parents[:-1])
        finally:
            files.remove(work)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    begun, made = [], list[Path]()
    try:
        for source, target in moves:
            made += (parent for parent in target.parents if not parent.exists())
            target.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                target.rename(source)
        _remove_empty(made)
        raise


def _remove_empty(folders: Iterable[Path]) -> None:
    for folder in sorted(set(folders), reverse=True):
        with suppress(OSError):
            folder.rmdir()


def _replaceable_files(folder: Path, output: Output, names: Iterable[str]) -> set[str]:
    """Those of the last run. Raises if anything else is in the way of files with these names."""
    if not folder.exists():
        return set()
    recorded: set[Path] = set()
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads((folder / output.record).read_bytes())
        if record["kind"] == output.kind:
            recorded = {Path(name) for name in (output.record, *record["files"])}
    recorded = {name for name in recorded if not name.is_absolute() and ".." not in name.parts}
    ours = {name for name in recorded if os.path.lexists(folder / name) and not (folder / name).is_dir()}
    if output.shares_folder:
        wanted = {Path(name) for name in (output.record, *names)}
        folders = {parent for name in wanted for parent in name.parents}
        in_the_way = {name for name in wanted if os.path.lexists(folder / name)}
        in_the_way |= {name for name in folders if os.path.lexists(folder / name) and not (folder / name).is_dir()}
    else:
        in_the_way = {path.relative_to(folder) for path in _entries(folder)}
        in_the_way -= {parent for name in recorded for parent in name.parents if not (folder / parent).is_symlink()}
    if in_the_way - ours:
        raise UserError(f"{folder / min(in_the_way - ours)} {output.refusal}")
    return {str(name) for name in ours} - {output.record}


def _entries(folder: Path) -> Iterator[Path]:
    """At any depth, without following links."""
    for path in folder.iterdir():
        if path.name != _WORK:
            yield path
            if path.is_dir() and not path.is_symlink():
                yield from _entries(path)
