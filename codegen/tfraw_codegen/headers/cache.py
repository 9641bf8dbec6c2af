"""Keeps what libclang has read, which is most of a build that has little to compile."""

from __future__ import annotations

import ctypes
import gc
import time
from dataclasses import replace
from pathlib import Path

from clang import cindex

from tfraw_codegen import files
from tfraw_codegen.cache import Cache, Headers, cache_key, cached
from tfraw_codegen.cpp.declarations import Api
from tfraw_codegen.headers.parse import Parsed, parse, precompile
from tfraw_codegen.headers.reader import read_parsed
from tfraw_codegen.headers.request import HeaderRequest

_PACKAGE = Path(__file__).parent.parent


def cached_api(request: HeaderRequest) -> Api:
    def read() -> Api:
        api = read_parsed(request, parse(request))
        _release_parser_memory()
        return api

    sources = sorted([*_PACKAGE.glob("cpp/*.py"), *_PACKAGE.glob("headers/*.py"), _PACKAGE / "rules/patterns.py"])
    return cached(cache_key(request, *map(files.signature, sources)), read, lambda api: api.outside_files)


def parse_after(prelude: tuple[str, ...], request: HeaderRequest) -> Parsed:
    """`prelude` is among its first includes, and is parsed only once for all requests."""
    with files.scratch_dir() as scratch:
        return parse(request, precompiled(prelude, request, scratch))


def precompiled(prelude: tuple[str, ...], request: HeaderRequest, scratch: Path) -> Path:
    parser = files.signature(Path(cindex.__file__))  # Each release reads only its own.
    key = cache_key(prelude, request.flags, request.include_dirs, request.identity, parser)
    cache, started = Cache("headers", headers := Headers()), time.time_ns()
    if not cache.fetch(key, out := scratch / "prelude.pch"):
        outside_files = precompile(replace(request, includes=prelude, more_dirs=()), out)
        cache.store(key, out, headers.dependencies(outside_files, started))
    return out


def _release_parser_memory() -> None:
    """Cursors keep libclang's tree in a cycle, and then glibc keeps its pages: 450 MB that the compilers need."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
