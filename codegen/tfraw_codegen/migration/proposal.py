"""Settles on the request with which a build is migrated."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from tfraw_codegen.migration.checksum import strictness
from tfraw_codegen.migration.recovery import Recovered
from tfraw_codegen.request import Request
from tfraw_codegen.request_record import keep_listing

# A larger folder is not read in the hope that it was a listing.
_MAX_FILES, _MAX_BYTES = 5000, 100 << 20


@dataclass(frozen=True)
class Proposal:
    request: Request
    strict: bool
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
            if (strict := strictness(checksum, tried, compiler, recovered.places)) is not None:
                return Proposal(tried.amended(given), strict, is_proven=True)
    # A file that the checksum does not vouch for may have been edited, or be another one of that name.
    listings = given.listings or ((keep_listing(recovered.listed),) if old.listings else ())
    return Proposal(replace(old, listings=listings).amended(given), strict=False, is_proven=False)


def _listings(typed: Sequence[Path], places: Sequence[Path]) -> Iterator[tuple[Path, ...]]:
    """The files that the report's locations may stand for, and the folders that may have been given for them."""
    if not typed:
        yield ()
        return
    for found in dict.fromkeys(tuple(place / path for path in typed) for place in places):
        if all(path.is_file() for path in found):
            yield found
            for folder in takewhile(_is_small, found[0].parents):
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
