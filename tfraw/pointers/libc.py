"""Unchecked memory, by address. `cffi.FFI` would import a C parser; its backend has one built in."""

from __future__ import annotations

from typing import Any

import _cffi_backend

ffi: Any = _cffi_backend.FFI()
_library = _cffi_backend.load_library(None)


def _function(name: str, signature: str) -> Any:
    return _library.load_function(ffi.typeof(signature), name)


aligned_alloc = _function("aligned_alloc", "uintptr_t(*)(size_t, size_t)")
calloc = _function("calloc", "uintptr_t(*)(size_t, size_t)")
malloc = _function("malloc", "uintptr_t(*)(size_t)")
realloc = _function("realloc", "uintptr_t(*)(uintptr_t, size_t)")
free = _function("free", "void(*)(uintptr_t)")
memchr = _function("memchr", "uintptr_t(*)(uintptr_t, int, size_t)")
memcmp = _function("memcmp", "int(*)(uintptr_t, uintptr_t, size_t)")
memmove = _function("memmove", "uintptr_t(*)(uintptr_t, uintptr_t, size_t)")
memset = _function("memset", "uintptr_t(*)(uintptr_t, int, size_t)")
strcoll = _function("strcoll", "int(*)(char *, char *)")
strxfrm = _function("strxfrm", "size_t(*)(char *, char *, size_t)")
strlen = _function("strlen", "size_t(*)(uintptr_t)")
strnlen = _function("strnlen", "size_t(*)(uintptr_t, size_t)")


def address_of(cdata: object) -> int:
    return int(ffi.cast("uintptr_t", cdata))


FREE = address_of(free)


def read(address: int, nbytes: int) -> bytes:
    data: bytes = ffi.unpack(ffi.cast("char *", address), nbytes)
    return data


def write(address: int, data: object, nbytes: int) -> None:
    ffi.memmove(ffi.cast("char *", address), data, nbytes)


def tied(ctype: str, address: int, keeper: object) -> Any:
    """A cffi pointer that keeps `keeper` alive."""
    return ffi.gc(ffi.cast(ctype, address), lambda _: keeper)
