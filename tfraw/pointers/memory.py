"""Unchecked memory, by address."""

from __future__ import annotations

from typing import Any

from tfraw_ffi.c import address_of, ffi, libc

FREE = address_of(libc.free)


def read(address: int, nbytes: int) -> bytes:
    data: bytes = ffi.unpack(ffi.cast("char *", address), nbytes)
    return data


def write(address: int, data: object, nbytes: int) -> None:
    ffi.memmove(ffi.cast("char *", address), data, nbytes)


def tied(ctype: str, address: int, keeper: object) -> Any:
    """A cffi pointer that keeps `keeper` alive."""
    return ffi.gc(ffi.cast(ctype, address), lambda _: keeper)
