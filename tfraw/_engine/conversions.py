"""Makes Python values into the strings and objects that a native call takes."""

from __future__ import annotations

import functools
import operator
import os
from collections.abc import Callable
from typing import Any

from tfraw._engine.accepts import TEXT, is_place_for, rank_conversion
from tfraw._engine.choices import holds_for_conversion, remembering
from tfraw._engine.traits import is_container
from tfraw.pointers import NULL, BytePointer, Pointer
from tfraw_ffi._native import HOLDS_FOR_TYPES, borrow, own, then
from tfraw_ffi.table import TEXT_KEY

_NO_CLASSES: dict[str, Any] = {}


def to_bytes(value: Any) -> bytes:
    if type(value) is bytes:
        return value
    if isinstance(value, str):
        return value.encode("utf-8", "surrogateescape")
    if hasattr(type(value), "__fspath__"):
        return path_bytes(value)
    if hasattr(value, "getStringBytes"):
        return value.getStringBytes()  # type: ignore[no-any-return]
    if method := getattr(type(value), "_conversions", _NO_CLASSES).get(TEXT_KEY):
        return to_bytes(getattr(value, method)())
    if problem := TEXT.problem(value):  # The memory of an array of numbers is no string.
        raise problem
    return memoryview(value).tobytes()


def path_bytes(path: os.PathLike[Any]) -> bytes:
    if b"\0" in (data := os.fsencode(path)):
        raise ValueError("a file name must not have a NUL in it")
    return data


def without_paths(value: Any) -> Any:
    """A value or nested lists of them, with bytes in place of each Path."""
    if isinstance(value, list | tuple):
        return list(map(without_paths, value))
    return path_bytes(value) if hasattr(type(value), "__fspath__") else value


def ref_as(value: Any, key: str, writing: bool = False) -> Any:
    """The Ref of a wrapper as the class `key`, or None if it is of another class."""
    upcasts = getattr(type(value), "_tf_upcasts", _NO_CLASSES)
    if key not in upcasts:
        return 0 if value is NULL else None
    upcast = upcasts[key]
    return usable_ref(value, writing) if upcast is None else upcast(usable_ref(value, writing))


def usable_ref(wrapper: Any, writing: bool) -> Any:
    if (wrapper._tf_ref.death or (writing and not wrapper._tf_writable)) and (problem := wrapper._unusable(writing)):
        raise problem
    return wrapper._tf_ref


@functools.cache
def converter(cls: Any, writing: bool = False) -> Callable[[Any], Any]:
    """What gives the Ref of a `cls`, or of a new one that a value converts to: as in C++, or by a mixin."""

    def pick(value: Any) -> tuple[Callable[[Any], Any], int]:
        key = cls._native.key
        if value is NULL or key in getattr(type(value), "_tf_upcasts", _NO_CLASSES):
            return functools.partial(ref_as, key=key, writing=writing), HOLDS_FOR_TYPES
        if method := getattr(type(value), "_conversions", _NO_CLASSES).get(key):
            return _giving_ref(getattr(type(value), method)), HOLDS_FOR_TYPES
        if rank_conversion(cls, value, exact=False) is None:
            raise TypeError(f"expected a {key} or something that converts to one, got {type(value).__name__}")
        make = cls._maker(value)
        is_general = make == cls._from_source  # That looks at each value itself.
        return _giving_ref(make), HOLDS_FOR_TYPES if is_general and is_container(value) else holds_for_conversion(value)

    return remembering(pick)


def _giving_ref(make: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return functools.partial(then, make, operator.attrgetter("_tf_ref"))


def apart(lower: Callable[[Any], Any], may_be_same: bool, value: Any, changed: Any) -> Any:
    """A call that changes an object could free a part of it before reading that, so it gets a copy of the part."""
    if isinstance(value, Pointer) and isinstance(changed, Pointer) and value._native and value._native.copy:
        ref, other = value._tf_ref, changed._tf_ref
        if not (may_be_same and ref.address == other.address) and not ref.death and ref.overlaps(other):
            value = own(value._tf_kind, value._native.copy(ref))
            value._tf_ref.inherit(ref, True)
    return lower(value)


def or_empty(cls: Any, value: Any) -> Any:
    return converter(cls)(cls() if value is None or value is NULL else value)


def with_living_pointees(lower: Callable[[Any], Any], value: Any) -> Any:
    ref = lower(value)
    if hasattr(value, "_require_pointees"):
        value._require_pointees()
    return ref


def own_copy(cls: Any, value: Any) -> Any:
    """A container that only the caller's holder will have."""
    return value.__copy__()._tf_ref if type(value) is cls else converter(cls)(value)


def to_fill(cls: Any, value: Any) -> Any:
    """A container or string for the call to fill. A Python collection gets the contents afterwards."""
    if isinstance(value, bytearray):
        value.append(0)  # It raises BufferError now, and not after the call, if an array is using the memory.
        value.pop()
    if isinstance(value, list | dict | set | bytearray):
        return converter(cls)(value)
    key = cls._native.key
    ref = ref_as(value, key, writing=True)
    if ref is not None:
        return ref
    if is_place_for(cls, value):
        return cls()._tf_ref
    if not isinstance(value, BytePointer):
        raise TypeError(f"expected a {key}, or a mutable collection for its contents; got {type(value).__name__}")
    return converter(cls)(b"" if Pointer.isNull(value) else value)


def write_back(cls: Any, value: Any, ref: Any) -> None:
    if not ref:
        return
    if not isinstance(value, Pointer) or isinstance(value, BytePointer) or is_place_for(cls, value):
        borrow(cls._tf_kind, ref.address, True, ref)._write_to(value)
    elif value._native and value._native.parts:
        ref.restructure("was in a container that a call has refilled")
        if has_pointees(cls):
            cls._watch_pointees(value)


@functools.cache
def has_pointees(cls: Any) -> bool:
    """Whether it is a container of raw pointers, or of such containers."""
    return hasattr(cls, "_has_pointees") and bool(cls._has_pointees())
