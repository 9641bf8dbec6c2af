"""Bytes, C strings, and numbers at any offset."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tfraw.pointers import accounting, ownership, state
from tfraw.pointers.c_strings import StringFunctions
from tfraw.pointers.floats import require_fit
from tfraw.pointers.pointer import Pointer
from tfraw.pointers.slots import load, store
from tfraw.pointers.state import install, state_of
from tfraw_ffi.c import ffi

if TYPE_CHECKING:
    from typing_extensions import Self


def encode(string: str | bytes, encoding: str = "utf-8") -> bytes:
    return string.encode(encoding, "surrogateescape") if isinstance(string, str) else bytes(memoryview(string))


def _accessors(ctype: str) -> tuple[Callable[..., Any], Callable[..., BytePointer]]:
    def get(self: BytePointer, i: int = 0, /) -> Any:
        return ffi.from_buffer(f"{ctype}[]", self._read(operator.index(i), ffi.sizeof(ctype)))[0]

    def put(self: BytePointer, first: Any, value: Any = None, /) -> BytePointer:
        i, value = (0, first) if value is None else (operator.index(first), value)
        if ctype == "float":
            require_fit(value, "float32")
        self._write(i, ffi.buffer(ffi.new(f"{ctype} *", value))[:])
        return self

    get.__doc__ = f"The `{ctype}` that starts `i` bytes past the position, aligned or not."
    put.__doc__ = f"Write a `{ctype}`: `(value)` at the position, or `(i, value)` `i` bytes past it."
    return get, put


class BytePointer(StringFunctions):
    """An array of `int8_t`. `BytePointer(text[, encoding])` holds the encoded text and a NUL."""

    __slots__ = ()
    _ctype, _dtype, _format = "int8_t", "int8", "b"

    def __init__(self, *values: Any) -> None:
        if values and isinstance(values[0], str):
            self._init_string(encode(*values))
        else:
            super().__init__(*values)

    @classmethod
    def _same_format(cls, view: memoryview) -> bool:
        return view.format.lstrip("@=<>") in ("b", "B", "c")

    @staticmethod
    def strerror(errnum: int) -> BytePointer:
        return BytePointer(os.strerror(errnum))

    def getStringBytes(self) -> bytes:
        """The bytes from the position to the limit, or to the first NUL if there is no limit."""
        return self._string_bytes()

    def getString(self, encoding: str = "utf-8") -> str:
        return self._string_bytes().decode(encoding, "surrogateescape")

    def putString(self, string: str | bytes, encoding: str = "utf-8") -> Self:
        """Write the text and a NUL at the position, and set the limit to the end of the text."""
        self._put_string(encode(string, encoding))
        return self

    getUnsigned, putUnsigned = _accessors("uint8_t")
    getBool, putBool = _accessors("_Bool")
    getShort, putShort = _accessors("int16_t")
    getChar, putChar = _accessors("uint16_t")
    getInt, putInt = _accessors("int32_t")
    getLong, putLong = _accessors("int64_t")
    getCLong, putCLong = _accessors("long")
    getSizeT, putSizeT = _accessors("size_t")
    getFloat, putFloat = _accessors("float")
    getDouble, putDouble = _accessors("double")

    def getPointerValue(self, i: int = 0, /) -> Pointer | None:
        """The pointer that is stored `i` bytes past the position."""
        return load(self, operator.index(i), Pointer)

    def putPointerValue(self, *arguments: Any) -> Self:
        """Store a pointer and keep its memory alive: `(p)` at the position, or `(i, p)` `i` bytes past it."""
        i, target = (0, *arguments) if len(arguments) == 1 else arguments
        store(self, operator.index(i), target)
        return self

    def _replace(self, data: bytes) -> None:
        """Hold `data` as a string from now on: in place if it fits, else in new memory."""
        old = state_of(self)
        if not state.is_null(self):
            state.live(self, writing=True)
            if (state.room(self) or 0) > len(data):
                self._put_string(data)
                return
        was_owner = ownership.owner_of(self) is self
        new = ownership.allocate(type(self), len(data) + 1)
        new.count = old.count if was_owner else 0
        install(self, new)
        self._put_string(data)
        if not was_owner:
            accounting.admit(self)
