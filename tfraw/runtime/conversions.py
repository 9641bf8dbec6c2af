"""Makes Python values into what a native call takes. Each function gives something that keeps its memory alive."""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable, Sequence
from typing import Any

from tfraw.pointers import NULL, BytePointer, Pointer, PointerPointer
from tfraw.pointers.state import Origin, state_of
from tfraw.runtime.accepts import holds_same_numbers, is_buffer, rank_conversion, resolve_pointer
from tfraw.runtime.library import ffi, lifetime
from tfraw.runtime.registry import resolve
from tfraw_ffi.names import ref_slot

_converters: dict[tuple[type, str], Callable[[Any], Any]] = {}


def to_bytes(value: Any) -> bytes:
    if type(value) is bytes:
        return value
    if isinstance(value, str):
        return value.encode("utf-8", "surrogateescape")
    return value.getStringBytes() if hasattr(value, "getStringBytes") else memoryview(value).tobytes()


def c_string(value: Any, count: int | None) -> Any:
    if value is NULL:
        return ffi.NULL
    data = to_bytes(value)
    if count is not None:
        _require_elements(count, len(data) + 1)
    elif b"\0" in data:
        raise ValueError("a C string would end at the NUL inside this one")
    return data


def _require_elements(count: int | None, available: int | None) -> None:
    if count is not None and available is not None and operator.index(count) > available:
        raise IndexError(f"the call would use {count} elements of an array of {available}")


def ref_as(value: Any, key: str, writing: bool = False) -> Any:
    """The Ref of a wrapper as the class `key`, or None if it is of another class."""
    attribute = ref_slot(key, writing)
    if value is not NULL and not hasattr(type(value), attribute):
        return None
    try:
        return getattr(value, attribute)
    except AttributeError:
        raise value._unusable(writing) from None


def converted(value: Any, key: str) -> Any:
    """A new wrapper of the class `key`, by the implicit conversion that C++ would apply, or by a mixin's."""
    converter = _converters.get((type(value), key))
    if converter is None:
        cls, method = resolve(key), getattr(type(value), "_conversions", {}).get(key)
        if method:
            converter = _converters[type(value), key] = getattr(type(value), method)
        elif rank_conversion(cls, value, exact=False) is None:
            raise TypeError(f"expected a {key} or something that converts to one, got {type(value).__name__}")
        else:
            converter = cls._from_source
            if _converts_by_type(value) and ref_as(value, key) is None:
                _converters[type(value), key] = converter
    return converter(value)


def _converts_by_type(value: Any) -> bool:
    """Whether every value of this type converts to the same classes. For a collection that depends on its elements."""
    if isinstance(value, Pointer):
        return value._native is not None and not value._native.parts
    return type(value) in (bool, int, float, str, bytes)


def convert(value: Any, key: str, writing: bool = False) -> Any:
    converter = _converters.get((type(value), key))
    if converter is not None:
        return converter(value)._p
    ref = ref_as(value, key, writing)
    return converted(value, key)._p if ref is None else ref


def own_copy(value: Any, key: str) -> Any:
    """A container that only the caller's holder will have."""
    return copy.copy(value)._p if type(value) is resolve(key) else convert(value, key)


def out(value: Any, key: str) -> Any:
    """A container or string for the call to fill. A Python collection gets the contents afterwards."""
    ref = ref_as(value, key, writing=True)
    if ref is not None:
        return ref
    if not isinstance(value, list | dict | set | bytearray | BytePointer):
        raise TypeError(f"expected a {key}, or a mutable collection for its contents; got {type(value).__name__}")
    return converted(b"" if isinstance(value, BytePointer) and Pointer.isNull(value) else value, key)._p


def write_back(value: Any, key: str, ref: Any) -> None:
    if not ref:
        return
    if not isinstance(value, Pointer) or isinstance(value, BytePointer):
        lifetime.borrow(key, ref.address, ref)._write_to(value)
    elif value._native and value._native.parts:
        ref.restructure("was in a container that a call has refilled")


def numbers(value: Any, kind: str, writing: bool, count: int | None) -> Any:
    cls = resolve_pointer(kind)
    if value is NULL:
        return 0
    if isinstance(value, Pointer):
        if not holds_same_numbers(type(value), cls):
            raise TypeError(f"expected a {kind}, got {type(value).__name__}")
    elif is_buffer(value) and _shares(memoryview(value), cls):
        value = cls(memoryview(value).cast("B"))
    elif writing:
        raise TypeError(f"expected a {kind}, or a contiguous array of {cls._dtype} for the call to write to")
    else:
        value = cls(value if is_buffer(value) else list(value))
    _require_elements(count, value._remaining())
    return _usable_ref(value, writing)


def _usable_ref(pointer: Any, writing: bool) -> Any:
    try:
        return pointer._w if writing else pointer._p
    except AttributeError:
        raise pointer._unusable(writing) from None


def _shares(view: memoryview, cls: Any) -> bool:
    is_integers = cls._dtype[0] in "iu" and view.format.lstrip("@=<").lower() in ("b", "h", "i", "l", "q")
    return bool(
        view.nbytes and view.c_contiguous and view.itemsize == cls._itemsize and (is_integers or cls._same_format(view))
    )


def memory(value: Any, writing: bool, count: int | None) -> Any:
    if value is NULL:
        return 0
    pointer = value if isinstance(value, Pointer) else Pointer._of_buffer(value)
    remaining = pointer._remaining()
    _require_elements(count, remaining and remaining * max(1, Pointer.sizeof(pointer)))
    return _usable_ref(pointer, writing)


def allocation(value: Any) -> Any:
    """Memory that C++ is about to free, which therefore must not be Python's to free as well."""
    if value is NULL:
        return 0
    pointer = value if isinstance(value, Pointer) else Pointer._of_buffer(value)
    extent = state_of(pointer).extent
    if extent and extent.origin is not Origin.MALLOC:
        raise ValueError("this memory belongs to a Python object, so it would be freed twice")
    return memory(pointer, False, None)


def structs(value: Any, key: str, writing: bool, count: int) -> Any:
    if isinstance(value, list | tuple) and not writing:
        items, value = value, resolve(key).array(len(value))
        for index, item in enumerate(items):
            source = convert(item, key)
            ffi.memmove(
                ffi.cast("void *", operator.index(value[index]._w)),
                ffi.cast("void *", operator.index(source)),
                value._native.size,
            )
            value._p.inherit(source)
    ref = ref_as(value, key, writing)
    if ref is None:
        raise TypeError(f"expected an array of {key}, got {type(value).__name__}")
    _require_elements(count, None if value is NULL else value._remaining())
    return ref


class Slots:
    """A `T**`. It stands for a PointerPointer, for a list, or for one wrapper that the call may replace."""

    def __init__(self, value: Any, key: str | None, const: bool, count: int | None) -> None:
        self._value, self._key, self._const = value, key, const
        self._array: Any = value
        self._before: list[int] = []
        if value is NULL:
            return
        if not isinstance(value, PointerPointer):
            items = value if isinstance(value, list | tuple) else [value]
            self._array = PointerPointer([self._element(item) for item in items])
        _require_elements(count, self._array._remaining())
        self._before = self._addresses(count)

    def _element(self, item: Any) -> Any:
        if (
            item is None
            or item is NULL
            or (isinstance(item, Pointer) and not hasattr(item, "_p") and item is self._value)
        ):
            return None
        if self._key is None:
            return item
        if ref_as(item, self._key, writing=not self._const) is None:
            raise TypeError(f"expected a {self._key} or None, got {type(item).__name__}")
        return resolve(self._key).cast(item)

    def _addresses(self, count: int | None) -> list[int]:
        length = self._array._remaining()
        length = max(1, count or 1) if length is None else length
        addresses: list[int] = ffi.unpack(ffi.cast("uintptr_t *", self.__index__()), length)
        return addresses

    def __index__(self) -> int:
        return operator.index(self._array._p)

    def fill(self, owned: bool, parent: Any) -> list[Any]:
        """Wraps what the call stored, and hands it to the caller's value. Returns the new Refs."""
        value, made = self._value, list[Any]()
        key = self._key or (type(value)._kind if isinstance(value, Pointer) and value is not self._array else "Pointer")
        for index, address in enumerate(self._addresses(len(self._before)) if self._before else ()):
            if address == self._before[index]:
                continue
            view = lifetime.borrow_const if self._const else lifetime.borrow
            wrapper = lifetime.own(key, address) if owned else view(key, address, parent)
            made += [] if wrapper is None else [wrapper._p]
            if value is self._array:
                value._store(index, wrapper)
            elif isinstance(value, list):
                value[index] = wrapper
            elif isinstance(value, Pointer):
                value._become(wrapper)
        return made


def fill(slots: Slots | int, owned: bool, parent: Any) -> Sequence[Any]:
    return slots.fill(owned, parent) if isinstance(slots, Slots) else ()
