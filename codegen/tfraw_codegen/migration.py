"""Works out the request behind a build of tfraw 0.1.0, which recorded only a checksum of it.

The request is read off the build's files, and then tried against that checksum. The checksum covers the contents of the
rules files, so a match proves that none is missing. It also covers the compiler and each path as it was typed, so the
likely spellings are tried, and no match proves nothing.
"""

from __future__ import annotations

import hashlib
import itertools
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tfraw_codegen.request import Request, file_digests
from tfraw_codegen.request_record import ELSEWHERE, keep_listing
from tfraw_codegen.rules import CPP_RULES, DEFAULT_RULES
from tfraw_ffi import layout

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.MULTILINE)
_REFERENCE_LISTING = "tfraw_codegen/data/reference.txt"
_SHIM_FOLDER = "/tfraw_shim/include/"
# What 0.1.0 hashed of itself, one line each: its sources, its default rules, and its rules for C++ alone.
_RELEASE_DIGESTS = Path(__file__).parent / "data" / "release_digests.txt"
_MAX_TRIES = 100_000
_MAX_MIXED = 4  # Of more paths than this, all are taken to be typed in one way and in the order found.
_MAX_FILES, _MAX_BYTES = 5000, 100 << 20  # A larger folder is not read in the hope that it was a listing.

Interface = dict[str, object]
_Typed = tuple[str, str]  # A path as it was typed, and resolved.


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


@dataclass(frozen=True)
class Proposal:
    request: Request
    is_proven: bool  # The build's checksum shows that nothing is missing.


def propose(recovered: Recovered, checksum: str, given: Request, compiler: str) -> Proposal:
    """`given` holds what the user passed: what could not be recovered, and the new places of files that moved."""
    old = recovered.request
    choices = [given.listings] if given.listings else _listings(old.listings, recovered.places)
    for listings in choices:
        found = replace(old, listings=listings, rules=given.rules)
        amended = found.amended(given)
        as_given = replace(
            amended,
            headers=given.headers or amended.headers,
            include_dirs=given.include_dirs or amended.include_dirs,
        )
        for tried in dict.fromkeys((found, amended, as_given)):
            if (strict := _strictness(checksum, tried, compiler, recovered.places)) is not None:
                return Proposal(replace(tried.amended(given), strict=strict), is_proven=True)
    # A file that the checksum does not vouch for may have been edited, or be another one of that name.
    listings = given.listings or ((keep_listing(recovered.listed),) if old.listings else ())
    return Proposal(replace(old, listings=listings).amended(given), is_proven=False)


def _listings(typed: Sequence[Path], places: Sequence[Path]) -> Iterator[tuple[Path, ...]]:
    """The files that the report's locations may stand for, and the folders that may have been given for them."""
    if not typed:
        yield ()
        return
    for found in dict.fromkeys(tuple(place / path for path in typed) for place in places):
        if all(path.is_file() for path in found):
            yield found
            for folder in itertools.takewhile(_is_small, found[0].parents):
                if all(path.is_relative_to(folder) for path in found):
                    yield (folder,)


def _is_small(folder: Path) -> bool:
    if folder == folder.parent:
        return False
    size = 0
    for count, path in enumerate(folder.rglob("*")):
        with suppress(OSError):
            size += path.stat().st_size
        if count > _MAX_FILES or size > _MAX_BYTES or not os.access(path, os.R_OK):
            return False
    return True


def _strictness(checksum: str, request: Request, compiler: str, places: Sequence[Path]) -> bool | None:
    """Whether the build was made with --strict, or None if it cannot be shown that `request` made it."""
    sources, default_rules, cpp_rules = _RELEASE_DIGESTS.read_text().splitlines()
    rules = repr(list(map(file_digests, request.rules)))
    base_rules = default_rules if request.base_rules == DEFAULT_RULES else cpp_rules
    ends = [
        f"{sources}{list(listings)!r}{rules}{base_rules}".encode()
        for listings in _orders(list(map(file_digests, request.listings)))
    ]
    starts = {repr((compiler, str(strict))): strict for strict in (False, True)}
    for paths in itertools.islice(_spellings(request, places), _MAX_TRIES // len(ends)):
        for (start, strict), end in itertools.product(starts.items(), ends):
            if hashlib.sha256(f"{start}{paths}".encode() + end).hexdigest() == checksum:
                return strict
    return None


def _spellings(request: Request, places: Sequence[Path]) -> Iterator[str]:
    seen = set()
    # `../x.h` is spelt alike from every folder beside the one that holds it.
    for place in (*places, *(place / "_" for place in places), *(place / "_" / "_" for place in places)):
        headers = _mixed([_header_ways(path, place, request.include_dirs) for path in request.headers])
        folders = _mixed([_ways(path, place) for path in request.include_dirs])
        libraries = _mixed([_ways(path, place) for path in request.libraries])
        for groups in itertools.product(headers, [o for typed in folders for o in _orders(typed)], libraries):
            text = "".join(repr(list(group)) for group in groups)
            if text not in seen:
                seen.add(text)
                yield text


def _ways(path: Path, place: Path) -> list[_Typed]:
    relative = str(path.relative_to(place)) if path.is_relative_to(place) else os.path.relpath(path, place)
    return [(typed, str(path.resolve())) for typed in (str(path), relative)]


def _header_ways(header: Path, place: Path, include_dirs: Sequence[Path]) -> list[_Typed]:
    """A header may be named as an `#include` would, which was resolved as if it were in the current folder."""
    if not header.is_absolute():
        return [(str(header), str((place / header).resolve()))]
    names = [header.relative_to(folder) for folder in include_dirs if header.is_relative_to(folder)]
    return [*_ways(header, place), *((str(name), str((place / name).resolve())) for name in names[:1])]


def _mixed(ways: Sequence[Sequence[_Typed]]) -> list[Sequence[_Typed]]:
    if len(ways) <= _MAX_MIXED:
        return list(itertools.product(*ways))
    return [[each[min(style, len(each) - 1)] for each in ways] for style in range(max(map(len, ways)))]


def _orders(items: Sequence[object]) -> list[Sequence[object]]:
    return list(itertools.permutations(items)) if len(items) < _MAX_MIXED else [items]


def interface_of(build: Path) -> Interface:
    """By C symbol: what rules and listings decide, as far as a manifest of 0.1.0 shows it."""
    return {
        function["symbol"]: (
            function["python"],
            [(v["c_type"], v["ownership"], v["nullable"]) for v in (function["result"], *function["params"])],
        )
        for function in json.loads((build / layout.MANIFEST_NAME).read_bytes())["functions"]
    }


def lost_or_changed(old: Interface, new: Interface) -> list[str]:
    return [symbol for symbol, entry in old.items() if new.get(symbol) != entry]
