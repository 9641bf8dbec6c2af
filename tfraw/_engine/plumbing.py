"""The C functions behind the Pointer model: a class's size, casts, copies and arrays."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tfraw._engine.resolving import Resolve
from tfraw.pointers.native_class import Cast, NativeClass
from tfraw_ffi import drivers, library
from tfraw_ffi._native import Ref
from tfraw_ffi.routines import Input, Output, Routine
from tfraw_ffi.table import ClassEntry

_SOME_ADDRESS = 1 << 20
_CAST = "uintptr_t(*)(uintptr_t)"


def native_class(cls: Any, key: str, entry: ClassEntry, resolve: Resolve) -> NativeClass:
    upcasts: dict[str, Cast | None] = {}
    downcasts: dict[str, Cast] = {}
    for direct in entry.bases:
        base = resolve(direct.key)
        stays = not direct.virtual and library.function(direct.upcast, _CAST)(_SOME_ADDRESS) == _SOME_ADDRESS
        up = None if stays else functools.partial(_cast, direct.upcast, base)
        down = functools.partial(_cast, direct.downcast, cls)
        for ancestor, further in {direct.key: None, **base._native.upcasts}.items():
            upcasts.setdefault(ancestor, _then(up, further))
            downcasts.setdefault(ancestor, _then(base._native.downcasts.get(ancestor), down) or down)

    symbols = entry.symbols
    return NativeClass(
        key=key,
        cpp_name=entry.cpp_name,
        size=library.function(symbols["sizeof"], "size_t(*)(void)")() if "sizeof" in symbols else None,
        release=library.address(symbols["destructor"]) if "destructor" in symbols else 0,
        offsetof=functools.partial(_offset, symbols.get("offsetof")),
        new_array=_maker(symbols["new_array"], waits=False) if "new_array" in symbols else None,
        delete_array=library.address(symbols["delete_array"]) if "delete_array" in symbols else 0,
        copy=_maker(symbols["copy"], waits=True) if "copy" in symbols else None,
        upcasts=upcasts,
        downcasts=downcasts,
        plain_data=entry.plain_data,
    )


def _offset(symbol: str | None, field: str) -> int:
    return library.function(symbol, "int64_t(*)(char *)")(field.encode()) if symbol else -1


def _maker(symbol: str, waits: bool) -> Callable[[Any], int]:
    """For a C function that takes one word, and gives the address of something new."""
    word, address = Input("address", lambda value: value), Output("address", lambda raw, subject, held: raw, "as it is")
    routine = Routine(library.address(symbol), waits, 0, (word,), (), address, lambda values: None)
    return drivers.prepare(routine)


def _cast(symbol: str | None, cls: Any, ref: Ref) -> Ref:
    key = cls._native.key
    if symbol is None:
        raise TypeError(f"C++ cannot check a cast to {key} here; {key}.from_address(p.address()) casts unchecked")
    address = library.function(symbol, _CAST)(ref)
    if not address:
        raise TypeError(f"this object is not a {key}")
    return Ref(address, ref, cls._tf_kind)


def _then(first: Cast | None, second: Cast | None) -> Cast | None:
    return (lambda ref: second(first(ref))) if first and second else first or second
