"""C's string functions, which never read or write outside a known capacity."""

from __future__ import annotations

import operator
import os
import threading
from typing import TYPE_CHECKING

import tfraw.pointers as pointers
from tfraw.pointers import libc, views

if TYPE_CHECKING:
    from tfraw.pointers.byte_pointer import BytePointer

    Text = BytePointer | str | bytes

_tokens = threading.local()


def _checked(p: BytePointer) -> BytePointer:
    if not isinstance(p, pointers.BytePointer):
        raise TypeError(f"expected a BytePointer, got {type(p).__name__}")
    return p


def _text(string: Text, most: int | None = None) -> bytes:
    """What comes before the first NUL."""
    if most is not None and operator.index(most) < 0:
        raise ValueError("a length cannot be negative")
    if isinstance(string, str):
        string = string.encode("utf-8", "surrogateescape")
    if isinstance(string, bytes):
        return string.partition(b"\0")[0][:most]
    return _checked(string)._read(0, string._terminated_length(most=most))


def _at(p: BytePointer, offset: int) -> BytePointer | None:
    if offset < 0:
        return None
    state = views.rebased(_checked(p), offset)
    state.limit = None
    return views.wrap(type(p), state)


def _write(dst: BytePointer, offset: int, data: bytes) -> BytePointer:
    _checked(dst)._write(offset, data)
    return dst


def _order(a: bytes, b: bytes) -> int:
    return (a > b) - (a < b)


def _run_length(text: bytes, members: bytes, inside: bool) -> int:
    return next((i for i, byte in enumerate(text) if (byte in members) != inside), len(text))


class StringFunctions:
    """BytePointer's static methods from C. A string that is only read may also be a `str` or `bytes`."""

    __slots__ = ()

    @staticmethod
    def strlen(string: Text) -> int:
        return len(_text(string))

    @staticmethod
    def strcmp(a: Text, b: Text) -> int:
        return _order(_text(a), _text(b))

    @staticmethod
    def strncmp(a: Text, b: Text, n: int) -> int:
        return _order(_text(a, n), _text(b, n))

    @staticmethod
    def strcoll(a: Text, b: Text) -> int:
        return int(libc.strcoll(_text(a), _text(b)))

    @staticmethod
    def strxfrm(dst: BytePointer | None, src: Text, n: int) -> int:
        text = _text(src)
        length = int(libc.strxfrm(libc.ffi.NULL, text, 0))
        if dst is not None and length < n:
            result = libc.ffi.new("char[]", length + 1)
            libc.strxfrm(result, text, length + 1)
            _write(dst, 0, libc.ffi.buffer(result)[:])
        return length

    @staticmethod
    def strcpy(dst: BytePointer, src: Text) -> BytePointer:
        return _write(dst, 0, _text(src) + b"\0")

    @staticmethod
    def strncpy(dst: BytePointer, src: Text, n: int) -> BytePointer:
        text = _text(src, n)
        return _write(pointers.Pointer.memset(_checked(dst), 0, n), 0, text)

    @staticmethod
    def strcat(dst: BytePointer, src: Text) -> BytePointer:
        return _write(dst, len(_text(dst)), _text(src) + b"\0")

    @staticmethod
    def strncat(dst: BytePointer, src: Text, n: int) -> BytePointer:
        return _write(dst, len(_text(dst)), _text(src, n) + b"\0")

    @staticmethod
    def strchr(string: BytePointer, ch: int) -> BytePointer | None:
        return _at(string, (_text(string) + b"\0").find(ch & 0xFF))

    @staticmethod
    def strrchr(string: BytePointer, ch: int) -> BytePointer | None:
        return _at(string, (_text(string) + b"\0").rfind(ch & 0xFF))

    @staticmethod
    def strstr(string: BytePointer, wanted: Text) -> BytePointer | None:
        return _at(string, _text(string).find(_text(wanted)))

    @staticmethod
    def strspn(string: Text, accepted: Text) -> int:
        return _run_length(_text(string), _text(accepted), inside=True)

    @staticmethod
    def strcspn(string: Text, rejected: Text) -> int:
        return _run_length(_text(string), _text(rejected), inside=False)

    @staticmethod
    def strtok(string: BytePointer | None, delimiters: Text) -> BytePointer | None:
        """The first token of `string`, or with None the next one of this thread's last string."""
        if string is not None:
            _tokens.rest = (_at(string, 0), memoryview(_text(string)), 0)
        if getattr(_tokens, "rest", None) is None:
            return None
        (source, text, start), separators = _tokens.rest, _text(delimiters)
        start += _run_length(text[start:], separators, inside=True)
        stop = start + _run_length(text[start:], separators, inside=False)
        _tokens.rest = None
        if stop < len(text):
            _write(source, stop, b"\0")
            _tokens.rest = (source, text, stop + 1)
        return _at(source, start) if stop > start else None

    @staticmethod
    def strerror(errnum: int) -> BytePointer:
        return pointers.BytePointer(os.strerror(errnum))
