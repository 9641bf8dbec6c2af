"""For each way in which a value leaves C++, the function that makes it a Python value."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

from tfraw._engine import statuses
from tfraw._engine.resolving import Resolve, pointer_class
from tfraw.pointers.state import Extent, Origin, size_of, state_of
from tfraw_ffi import library, plans
from tfraw_ffi._native import borrow, own
from tfraw_ffi.c import ffi
from tfraw_ffi.routines import Output, Values, form_of


def output_of(lift: plans.Lift, resolve: Resolve, path: str = "") -> Output:
    """A box comes out as it is: opening it is the last step of a call."""
    match lift:
        case plans.Nothing():
            return Output("void", _as_it_is, "as it is")
        case plans.Itself():
            return Output("void", lambda raw, subject, held: subject, "itself")
        case plans.Number(number):
            return Output(form_of(number), _as_it_is, "as it is")
        case plans.Enumerator(key, number):
            members = _members(resolve(key))  # C++ enums may hold values that have no name.
            return Output(form_of(number), lambda raw, subject, held: members.get(raw, raw), "enum", members)
        case plans.CText():
            return Output("c text", _c_string, "c text")
        case plans.String(is_path=True):
            return Output("address", _path)
        case plans.String(binary):
            free = library.address("tfraw_string_free")
            return Output("address", _bytes if binary else _text, "bytes" if binary else "string", free)
        case plans.Status(key, watched):
            return _status(resolve(key), watched, path)
        case plans.Owner(key, const):
            kind, writable = resolve(key)._tf_kind, not const
            return Output("address", lambda raw, subject, held: own(kind, raw, writable), "owner", kind, writable)
        case plans.Constructed(key):
            kind = resolve(key)._tf_kind
            return Output("address", lambda raw, subject, held: own(kind, raw, True, subject), "constructed", kind)
        case plans.View():
            output = _view(lift, (pointer_class if lift.raw else resolve)(lift.cls)._tf_kind)
            return (
                Output("address", functools.partial(_array, output.lift, lift.length, lift.is_text))
                if lift.length
                else output
            )


def is_boxed(lift: plans.Lift) -> bool:
    return isinstance(lift, plans.Owner | plans.View) and lift.box is not None


def _as_it_is(raw: Any, subject: Any, held: Values) -> Any:
    return raw


@functools.cache
def _members(enum: Any) -> dict[int, int]:
    return {member.value: member for member in enum}


def _bytes(raw: int, subject: Any, held: Values) -> bytes | None:
    return library.take_string(raw)


def _text(raw: int, subject: Any, held: Values) -> str | None:
    return _decoded(library.take_string(raw))


def _c_string(raw: int, subject: Any, held: Values) -> str | None:
    return _decoded(ffi.string(ffi.cast("char *", raw)) if raw else None)


def _path(raw: int, subject: Any, held: Values) -> Any:
    import pathlib

    data = library.take_string(raw)
    return None if data is None else pathlib.Path(os.fsdecode(data))


def _array(lift: Callable[..., Any], length: int, is_text: bool, raw: int, subject: Any, held: Values) -> Any:
    array = lift(raw, subject, held)
    numbers = state_of(array)
    numbers.capacity, numbers.limit = length, None if is_text else length
    numbers.is_array, numbers.extent = True, Extent(raw, raw + length * size_of(type(array)), Origin.OBJECT)
    return array


def _decoded(data: bytes | None) -> str | None:
    return None if data is None else data.decode("utf-8", "surrogateescape")


def _status(cls: Any, watched: bool, path: str) -> Output:
    shared = statuses.shared_ok(cls)

    def lift(raw: int, subject: Any, held: Values) -> Any:
        if raw:
            return statuses.watch(own(cls._tf_kind, raw), path) if watched else own(cls._tf_kind, raw)
        ok = object.__new__(cls)
        ok._tf_set(shared, False)
        return ok

    return Output("address", lift, "status", shared)


def _view(view: plans.View, kind: Any) -> Output:
    writable = None if view.access == "as receiver" else view.access == "mutable"
    within = -1 if view.of is None else 0 if view.of == plans.CALLBACK else view.of  # A callback holds only its scope.
    tag, chained = view.tag and sys.intern(view.tag), view.chained

    def lift(raw: int, subject: Any, held: Values) -> Any:
        if chained and held[0] and raw == held[0].address:
            return subject
        may_write = bool(held[0]) and subject._tf_writable if writable is None else writable
        return borrow(kind, raw, may_write, None if within < 0 else held[within], tag)

    return Output("address", lift, "view", kind, writable, within, tag, chained)
