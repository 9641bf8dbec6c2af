"""A request as build.json keeps it, and as a command line."""

import argparse
import hashlib
import json
import shlex
from collections.abc import Iterator
from dataclasses import fields, replace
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
_TEXTS = "listing_texts"  # The record's key for the contents of those listings that only tfraw has, by path.


def to_record(request: Request) -> dict[str, Any]:
    """The fields that are not at their default, so it is empty for a plain `tfraw build`."""
    request, plain = request.anchored(), Request()
    names = [field.name for field in fields(request) if getattr(request, field.name) != getattr(plain, field.name)]
    record = {name: getattr(request, name) for name in names}
    if request.base_rules != DEFAULT_RULES:
        record["base_rules"] = [
            path.relative_to(_OWN_RULES) if path.is_relative_to(_OWN_RULES) else path.absolute()
            for path in request.base_rules
        ]
    if texts := {str(path): path.read_text("utf-8") for path in request.listings if _is_kept(path)}:
        record[_TEXTS] = texts
    return dict(json.loads(json.dumps(record, default=str)))


def from_record(record: Any) -> Request:
    """Raises ValueError if it is something else, or has a field that only a later tfraw knows."""
    try:
        request = msgspec.convert(record, Request, dec_hook=lambda _type, name: Path(name))
        texts = msgspec.convert(record.get(_TEXTS, {}), dict[str, str])
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None
    if unknown := record.keys() - {_TEXTS, *(field.name for field in fields(request))}:
        raise ValueError(f"it has the field {min(unknown)}")
    listings = tuple(keep_listing(texts[str(path)]) if str(path) in texts else path for path in request.listings)
    return replace(request, listings=listings, base_rules=tuple(_OWN_RULES / path for path in request.base_rules))


def without_places(record: dict[str, Any]) -> dict[str, Any]:
    """For a wheel: still says what the build was made with, but names no file that another machine could have."""

    def hidden(name: str) -> str:
        return str(ELSEWHERE / Path(name).name) if Path(name).is_absolute() else name

    packed = {name: value for name, value in record.items() if name != "tensorflow"}
    packed |= {field: list(map(hidden, record[field])) for field in (*PATH_OPTIONS, "base_rules") if field in record}
    if _TEXTS in record:
        packed[_TEXTS] = {hidden(name): text for name, text in record[_TEXTS].items()}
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


def from_options(args: argparse.Namespace) -> Request:
    paths: dict[str, Any] = {field: tuple(getattr(args, field)) for field in PATH_OPTIONS}
    return Request(tensorflow=args.tf, **paths)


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
