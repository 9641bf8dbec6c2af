"""cffi's view of `runtime.h` and of the C library."""

from typing import Any

from tfraw_ffi._declarations import ffi as ffi

libc: Any = ffi.dlopen(None)


def address_of(cdata: object) -> int:
    return int(ffi.cast("uintptr_t", cdata))
