"""Reads a request off the files of a build."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfraw_codegen.request import Request
from tfraw_codegen.request_record import ELSEWHERE
from tfraw_codegen.rules.load import CPP_RULES, DEFAULT_RULES
from tfraw_ffi import layout

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.MULTILINE)
_REFERENCE_LISTING = "tfraw_codegen/data/reference.txt"
_SHIM_FOLDER = "/tfraw_shim/include/"


@dataclass(frozen=True)
class Recovered:
    request: Request  # With no rules. Its listings are as they were typed, so perhaps relative to any folder.
    listed: str  # The listed members, as a listing.
    places: tuple[Path, ...]  # Folders in which the command may have been run.


def recover(home: Path, record: dict[str, Any], known_dirs: Sequence[Path]) -> Recovered:
    """`known_dirs` are searched for includes without -I. Raises OSError, ValueError and the like on damage."""
    manifest = json.loads((home / layout.MANIFEST_NAME).read_bytes())
    listed = json.loads((home / "report.json").read_bytes())["listed"]
    prelude = _includes(home / "src" / "prelude.h")
    package = Path(record["tensorflow"]["package"])
    is_packed = not package.is_absolute()
    read = [Path(name) for name in record["dependencies"] if _SHIM_FOLDER not in name]

    # Each unit for the user's headers includes them all, in the order in which they were given.
    in_order = [name for unit in sorted(home.glob("src/extra_*.cc"))[:1] for name in _includes(unit)]
    bound = set(manifest["headers"]) - set(prelude)
    names = [name for name in dict.fromkeys([*in_order, *sorted(bound)]) if name in bound]
    headers = [_packed_header(name, known_dirs) if is_packed else _header(name, read) for name in names]
    folders = [_folder_of(path, name) for name, path in zip(names, headers, strict=True) if str(path) != name]
    folders += _include_dirs(headers, read, known_dirs, folders)

    sources = dict.fromkeys(member["location"].rpartition(":")[0].partition("!/")[0] for member in listed)
    listings = tuple(Path(name) for name in sources if not name.endswith(_REFERENCE_LISTING))
    libraries = tuple(ELSEWHERE / Path(name).name if is_packed else Path(name) for name in record["libraries"])
    request = Request(
        tensorflow=None if record["tensorflow"]["installed"] else package,
        listings=listings,
        headers=tuple(headers),
        include_dirs=tuple(dict.fromkeys(folder for folder in folders if folder != ELSEWHERE)),
        libraries=libraries,
        base_rules=DEFAULT_RULES if any(name.startswith("tensorflow/") for name in prelude) else CPP_RULES,
    )
    landmarks = [Path.cwd() / "_", home / "_", package, *listings, *headers, *libraries]
    places = dict.fromkeys(folder for path in landmarks if path.is_absolute() for folder in path.parents)
    text = "".join(f"{member['signature']}\n" for member in listed)
    return Recovered(request, text, (*places, Path.home()))


def _includes(path: Path) -> list[str]:
    return _INCLUDE.findall(path.read_text("utf-8", "surrogateescape"))


def _header(name: str, read: Sequence[Path]) -> Path:
    """The user's file behind an include name, or the name itself if it is absolute or one of TensorFlow's."""
    return min(_files_named(name, read), key=lambda path: len(path.parts), default=Path(name))


def _packed_header(name: str, known_dirs: Sequence[Path]) -> Path:
    """A wheel does not list the files that were read."""
    is_known = not Path(name).is_absolute() and any((folder / name).is_file() for folder in known_dirs)
    return Path(name) if is_known else ELSEWHERE / Path(name).name


def _files_named(name: str, read: Sequence[Path]) -> list[Path]:
    return [path for path in read if str(path).endswith(f"/{name}")]


def _folder_of(path: Path, name: str) -> Path:
    return path.parent if path.parent == ELSEWHERE else path.parents[len(Path(name).parts) - 1]


def _include_dirs(
    headers: Sequence[Path], read: Sequence[Path], known_dirs: Sequence[Path], named: Sequence[Path]
) -> Iterator[Path]:
    """The folders without which the user's headers would not find the files that the build read."""
    folders = list(named)
    seen = [header for header in headers if header.is_absolute()]
    for includer in seen:
        names: list[str] = []
        with suppress(OSError):  # A header that is gone is reported by its name later.
            names = _includes(includer)
        for name in names:
            if not (includer.parent / name).is_file() and any((known / name).is_file() for known in known_dirs):
                continue
            nearby = [folder / name for folder in (includer.parent, *folders) if (folder / name).is_file()]
            for path in nearby[:1] or _files_named(name, read)[:1]:
                if not nearby:
                    folders.append(_folder_of(path, name))
                    yield folders[-1]
                if path.resolve() not in seen:
                    seen.append(path.resolve())
