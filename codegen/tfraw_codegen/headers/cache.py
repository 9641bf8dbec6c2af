"""Keeps what was read from the headers and planned from it, which is most of a build that has little to compile."""

from __future__ import annotations

import contextlib
import ctypes
import gc
import hashlib
import os
import pickle
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from clang import cindex

from tfraw_codegen import files
from tfraw_codegen.cpp.declarations import Api
from tfraw_codegen.headers.parse import Parsed, parse, precompile
from tfraw_codegen.headers.reader import read_parsed
from tfraw_codegen.headers.request import HeaderRequest

_PACKAGE = Path(__file__).parent.parent
_MOST_ENTRIES = 24
_Value = TypeVar("_Value")


def cached_api(request: HeaderRequest) -> Api:
    def read() -> Api:
        api = read_parsed(request, parse(request))
        _release_parser_memory()
        return api

    sources = sorted([*_PACKAGE.glob("cpp/*.py"), *_PACKAGE.glob("headers/*.py"), _PACKAGE / "rules/patterns.py"])
    key = hashlib.sha256(repr(request).encode() + b"".join(path.read_bytes() for path in sources)).hexdigest()
    return cached(key, read, lambda api: api.outside_files)


def parse_after(prelude: tuple[str, ...], request: HeaderRequest) -> Parsed:
    """`prelude` is among its first includes, and is parsed only once for all requests."""
    with files.scratch_dir() as scratch:
        (scratch / "prelude.pch").write_bytes(precompiled(prelude, request))
        return parse(request, scratch / "prelude.pch")


def precompiled(prelude: tuple[str, ...], request: HeaderRequest) -> bytes:
    def make() -> tuple[bytes, list[str]]:
        with files.scratch_dir() as scratch:
            outside_files = precompile(replace(request, includes=prelude, more_dirs=()), scratch / "prelude.pch")
            return (scratch / "prelude.pch").read_bytes(), outside_files

    parser = files.signature(Path(cindex.__file__))  # Each release reads only its own.
    settings = prelude, request.flags, request.include_dirs, request.identity, parser
    return cached(hashlib.sha256(repr(settings).encode()).hexdigest(), make, lambda made: made[1])[0]


def cached(key: str, make: Callable[[], _Value], files_of: Callable[[_Value], list[str]]) -> _Value:
    """A value is made again once one of its files has changed."""
    entry = files.cache_dir("headers") / f"{key}.pickle"
    with contextlib.suppress(Exception):  # A missing or damaged entry is simply made again.
        digest, _, payload = entry.read_bytes().partition(b"\n")
        if digest == _digest(payload):
            stored: tuple[_Value, list[bytes]] = pickle.loads(payload)
            if stored[1] == _signatures(files_of(stored[0])):
                entry.touch()  # The least recently used ones are removed first.
                return stored[0]

    value = make()
    with contextlib.suppress(OSError), files.scratch_dir() as scratch:
        payload = pickle.dumps((value, _signatures(files_of(value))))
        (scratch / "entry").write_bytes(_digest(payload) + b"\n" + payload)
        os.replace(scratch / "entry", entry)
        for old in sorted(entry.parent.iterdir(), key=os.path.getmtime)[:-_MOST_ENTRIES]:
            old.unlink()
    return value


def _release_parser_memory() -> None:
    """Cursors keep libclang's tree in a cycle, and then glibc keeps its pages: 450 MB that the compilers need."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)


def _signatures(names: list[str]) -> list[bytes]:
    return [_digest(Path(name).read_bytes()) for name in names]


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()
