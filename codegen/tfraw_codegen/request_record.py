"""A request as build.json keeps it, and as a command line."""

from __future__ import annotations

import hashlib
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from tfraw_codegen import files
from tfraw_codegen.request import Request
from tfraw_codegen.rules import CPP_RULES, DEFAULT_RULES
from tfraw_ffi import layout

# The fields of a request that hold the user's paths, and the option for each.
PATH_OPTIONS = {
    "listings": "--listing",
    "headers": "--header",
    "include_dirs": "-I",
    "libraries": "--lib",
    "rules": "--rules",
}
# Stands for a folder of the machine that made a wheel.
ELSEWHERE = Path("/<another machine>")
_OWN_RULES = CPP_RULES[0].parent
_KEPT_LISTINGS = "listings"
_PATH_FIELDS = (*PATH_OPTIONS, "below")
_PLAIN_FIELDS = ("strict", "sees_all", "name", "text", "template", "arguments", "subclass")


class _Record(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """Empty for a plain `tfraw build`."""

    tensorflow: str | None = None
    listings: list[str] = []
    headers: list[str] = []
    include_dirs: list[str] = []
    libraries: list[str] = []
    rules: list[str] = []
    base_rules: list[str] | None = None
    strict: bool = False
    listing_texts: dict[str, str] = {}  # Of the listings that only tfraw has, by path.
    below: list[str] = []
    sees_all: bool = False
    name: str | None = None
    text: str | None = None
    template: str | None = None
    arguments: tuple[str, ...] = ()
    subclass: str | None = None


def to_record(request: Request) -> dict[str, Any]:
    request = request.anchored()
    base_rules = [
        str(path.relative_to(_OWN_RULES) if path.is_relative_to(_OWN_RULES) else path.absolute())
        for path in request.base_rules
    ]
    fields: dict[str, Any] = {field: list(map(str, getattr(request, field))) for field in _PATH_FIELDS}
    fields |= {field: getattr(request, field) for field in _PLAIN_FIELDS}
    record = _Record(
        tensorflow=str(request.tensorflow) if request.tensorflow else None,
        base_rules=None if request.base_rules == DEFAULT_RULES else base_rules,
        listing_texts={str(path): path.read_text("utf-8") for path in request.listings if _is_kept(path)},
        **fields,
    )
    return {name: value for name, value in msgspec.structs.asdict(record).items() if value != getattr(_Record(), name)}


def from_record(data: object) -> Request:
    """Raises ValueError if `data` is something else."""
    try:
        record = msgspec.convert(data, _Record)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None
    fields: dict[str, Any] = {field: tuple(map(Path, getattr(record, field))) for field in _PATH_FIELDS}
    fields |= {field: getattr(record, field) for field in _PLAIN_FIELDS}
    texts = record.listing_texts
    fields["listings"] = tuple(keep_listing(texts[name]) if name in texts else Path(name) for name in record.listings)
    request = Request(tensorflow=Path(record.tensorflow) if record.tensorflow else None, **fields)
    if record.base_rules is not None:
        request = replace(request, base_rules=tuple(_OWN_RULES / name for name in record.base_rules))
    return request


def without_places(record: dict[str, Any]) -> dict[str, Any]:
    """For a wheel: still says what the build was made with, but names no file that another machine could have."""

    def hidden(name: str) -> str:
        return str(ELSEWHERE / Path(name).name) if Path(name).is_absolute() else name

    packed = {name: value for name, value in record.items() if name != "tensorflow"}
    packed |= {field: list(map(hidden, record[field])) for field in (*PATH_OPTIONS, "base_rules") if field in record}
    if "listing_texts" in record:
        packed["listing_texts"] = {hidden(name): text for name, text in record["listing_texts"].items()}
    return packed


def keep_listing(text: str) -> Path:
    """A file with this listing. The record holds its text, since the cache may be emptied."""
    data = text.encode()
    folder = files.cache_dir(_KEPT_LISTINGS)
    path = folder / f"{hashlib.sha256(data).hexdigest()[:16]}.txt"
    with files.locked(folder):
        if not path.is_file() or path.read_bytes() != data:
            path.write_bytes(data)
    return path


def _is_kept(listing: Path) -> bool:
    return listing.parent == layout.cache_root() / _KEPT_LISTINGS and listing.is_file()


def build_command(request: Request, out: Path | None) -> str:
    command = ["addon", request.name] if request.name else ["build"]
    return shlex.join(["tfraw", *command, *_options(request), *(["--out", str(out)] if out else [])])


def _options(request: Request) -> Iterator[str]:
    if request.tensorflow and not request.name:
        yield from ("--tf", str(request.tensorflow))
    for field, option in PATH_OPTIONS.items():
        for path in getattr(request, field):
            yield from (option, str(path))
    if request.strict:
        yield "--strict"
