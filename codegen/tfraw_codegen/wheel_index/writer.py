"""Writes the index into a build. It depends on the wheel alone, so it is cached."""

from __future__ import annotations

import hashlib
from pathlib import Path

from tfraw_codegen.cache import cached
from tfraw_codegen.rules import DEFAULT_RULES
from tfraw_codegen.rules.load import load_rules
from tfraw_codegen.target import Target
from tfraw_codegen.wheel_index.entries import entries_of
from tfraw_ffi import wheel_index


def write_wheel_index(target: Target, build: Path) -> None:
    namespaces = load_rules(DEFAULT_RULES, target.version).namespaces
    path = build / wheel_index.PATH
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(wheel_index.encode_heading(namespaces) + _cached_lines(target))


def _cached_lines(target: Target) -> bytes:
    sources = [*sorted(Path(__file__).parent.glob("*.py")), Path(wheel_index.__file__)]
    key = hashlib.sha256(target.fingerprint.encode() + b"".join(path.read_bytes() for path in sources)).hexdigest()
    return cached(key, lambda: wheel_index.encode_entries(entries_of(target)), lambda _: [])
