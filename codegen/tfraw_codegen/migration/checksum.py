"""Tells whether a request is the one behind the `inputs` checksum of a build.

The checksum covers the contents of the rules files, so a match proves that none is missing. It also covers the
compiler and each path as it was typed, so the likely spellings are tried, and no match proves nothing.
"""

from __future__ import annotations

import hashlib
import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from tfraw_codegen.request import Request, file_digests
from tfraw_codegen.rules.load import DEFAULT_RULES

# What 0.1.0 hashed of itself, one line each: its sources, its default rules, and its rules for C++ alone.
_RELEASE_DIGESTS = Path(__file__).parent / "release_digests.txt"
_MAX_TRIES = 100_000
_MAX_MIXED = 4  # Of more paths than this, all are taken to be typed in one way and in the order found.

_Typed = tuple[str, str]  # A path as it was typed, and resolved.


def strictness(checksum: str, request: Request, compiler: str, places: Sequence[Path]) -> bool | None:
    """Whether the build was made with --strict, or None if it cannot be shown that `request` made it."""
    sources, default_rules, cpp_rules = _RELEASE_DIGESTS.read_text().splitlines()
    rules = repr(list(map(file_digests, request.rules)))
    base_rules = default_rules if request.base_rules == DEFAULT_RULES else cpp_rules
    ends = [
        f"{sources}{list(listings)!r}{rules}{base_rules}".encode()
        for listings in _orders(list(map(file_digests, request.listings)))
    ]
    # The last start is that of a build made through the pipeline, without the command.
    starts = {repr((compiler, "False")): False, repr((compiler, "True")): True, "()": False}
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
