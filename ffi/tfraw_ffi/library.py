"""The build that this process uses, from its first need of one until it ends, and that build's C functions."""

from __future__ import annotations

import functools
from typing import Any

from tfraw_ffi import _native
from tfraw_ffi.c import ffi, libc
from tfraw_ffi.errors import BuildError
from tfraw_ffi.loader import load_library
from tfraw_ffi.locate import Build, find_build

addon_handles: list[int] = []


@functools.cache
def build() -> Build:
    """Loads nothing."""
    return find_build()


@functools.cache
def handle() -> int:
    """Checks the build, and loads TensorFlow and the shim."""
    loaded = load_library(build())
    check_with = ffi.cast("void(*)(uintptr_t)", libc.dlsym(loaded, b"tfraw_check_interruptions_with"))
    check_with(_native.interruption_check())
    return loaded


def address(symbol: str) -> int:
    for library in (handle(), *addon_handles):
        if found := libc.dlsym(library, symbol.encode()):
            return int(found)
    raise BuildError(f"The build in {build().home} is damaged: its library has no {symbol}. {build().cure}")


@functools.cache
def function(symbol: str, c_type: str) -> Any:
    return ffi.cast(c_type, address(symbol))


def take_string(string_address: int) -> bytes | None:
    """The contents of a `tfraw_string`, which it frees."""
    if not string_address:
        return None
    string = ffi.cast("tfraw_string *", string_address)
    try:
        data: bytes = ffi.unpack(string.data, string.size)
        return data
    finally:
        function("tfraw_string_free", "void(*)(tfraw_string *)")(string)


def new_string(data: bytes) -> int:
    made: int = function("tfraw_string_new", "uintptr_t(*)(char *, size_t)")(data, len(data))
    return made
