"""C's string functions, which never read or write outside a known capacity."""

from __future__ import annotations

import operator
import threading
from typing import Any, TypeVar, Union

from tfraw.pointers import views
from tfraw.pointers.typed import TypedPointer
from tfraw_ffi.c import ffi, libc

Bytes = TypeVar("Bytes", bound="StringFunctions")
Text = Union["StringFunctions", str, bytes]

_tokens = threading.local()


def _checked(p: Bytes) -> Bytes:
    if not isinstance(p, StringFunctions):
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


def _at(p: Bytes, offset: int) -> Bytes | None:
    if offset < 0:
        return None
    state = views.rebased(_checked(p), offset)
    state.limit = None
    return views.wrap(type(p), state)


def _write(dst: Bytes, offset: int, data: bytes) -> Bytes:
    _checked(dst)._write(offset, data)
    return dst


def _order(a: bytes, b: bytes) -> int:
    return (a > b) - (a < b)


def _run_length(text: bytes, members: bytes, inside: bool) -> int:
    return next((i for i, byte in enumerate(text) if (byte in members) != inside), len(text))


class StringFunctions(TypedPointer[int]):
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
    def strxfrm(dst: StringFunctions | None, src: Text, n: int) -> int:
        text = _text(src)
        length = int(libc.strxfrm(ffi.NULL, text, 0))
        if dst is not None and length < n:
            result = ffi.new("char[]", length + 1)
            libc.strxfrm(result, text, length + 1)
            _write(dst, 0, ffi.buffer(result)[:])
        return length

    @staticmethod
    def strcpy(dst: Bytes, src: Text) -> Bytes:
        return _write(dst, 0, _text(src) + b"\0")

    @staticmethod
    def strncpy(dst: Bytes, src: Text, n: int) -> Bytes:
        text = _text(src, n)
        return _write(TypedPointer.memset(_checked(dst), 0, n), 0, text)

    @staticmethod
    def strcat(dst: Bytes, src: Text) -> Bytes:
        return _write(dst, len(_text(dst)), _text(src) + b"\0")

    @staticmethod
    def strncat(dst: Bytes, src: Text, n: int) -> Bytes:
        return _write(dst, len(_text(dst)), _text(src, n) + b"\0")

    @staticmethod
    def strchr(string: Bytes, ch: int) -> Bytes | None:
        return _at(string, (_text(string) + b"\0").find(ch & 0xFF))

    @staticmethod
    def strrchr(string: Bytes, ch: int) -> Bytes | None:
        return _at(string, (_text(string) + b"\0").rfind(ch & 0xFF))

    @staticmethod
    def strstr(string: Bytes, wanted: Text) -> Bytes | None:
        return _at(string, _text(string).find(_text(wanted)))

    @staticmethod
    def strspn(string: Text, accepted: Text) -> int:
        return _run_length(_text(string), _text(accepted), inside=True)

    @staticmethod
    def strcspn(string: Text, rejected: Text) -> int:
        return _run_length(_text(string), _text(rejected), inside=False)

    @staticmethod
    def strtok(string: StringFunctions | None, delimiters: Text) -> Any:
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
