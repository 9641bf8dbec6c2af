"""Makes Python values into the arrays that a native call takes. `count` is how many elements it will use."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from tfraw._engine.accepts import holds_same_numbers, is_buffer
from tfraw._engine.conversions import converter, ref_as, to_bytes, usable_ref
from tfraw.pointers import NULL, Pointer, PointerPointer
from tfraw.pointers.state import Origin, state_of
from tfraw_ffi._native import Ref, borrow, own
from tfraw_ffi.c import ffi, libc

_ADDRESSES = ffi.typeof("uintptr_t *")


def c_string(value: Any, count: int | None = None) -> Any:
    if value is NULL:
        return 0
    data = to_bytes(value)
    if count is not None:
        _require_elements(count, len(data) + 1)
    elif b"\0" in data:
        raise ValueError("a C string would end at the NUL inside this one")
    return data


def padded_c_string(extent: int, value: Any, count: int | None = None) -> Any:
    """C++ may read all of an array that it declares, NULs included."""
    return 0 if value is NULL else c_string(to_bytes(value).ljust(extent, b"\0"), count or 0)


def at_least(extent: int, lower: Callable[[Any, int], Any], value: Any, count: int = 0) -> Any:
    return lower(value, max(extent, operator.index(count)))


def wide_string(lower: Callable[..., Any], encoding: str, value: Any, count: int | None = None) -> Any:
    if isinstance(value, str):
        if count is None and "\0" in value:
            raise ValueError("a C string would end at the NUL inside this one")
        value = memoryview(bytearray(f"{value}\0", encoding)).cast("H" if "16" in encoding else "i")
    return lower(value, count)


def _require_elements(count: int | None, available: int | None) -> None:
    if count is not None and available is not None and operator.index(count) > available:
        raise IndexError(f"the call would use {count} elements of an array of {available}")


def numbers(cls: Any, writing: bool, value: Any, count: int | None = None) -> Any:
    kind = cls.__name__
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
    return usable_ref(value, writing)


def _shares(view: memoryview, cls: Any) -> bool:
    is_integers = cls._dtype[0] in "iu" and view.format.lstrip("@=<").lower() in ("b", "h", "i", "l", "q")
    return bool(
        view.nbytes and view.c_contiguous and view.itemsize == cls._itemsize and (is_integers or cls._same_format(view))
    )


def memory(writing: bool, value: Any, count: int | None = None) -> Any:
    if value is NULL:
        return 0
    pointer = value if isinstance(value, Pointer) else Pointer._of_buffer(value)
    remaining = pointer._remaining()
    _require_elements(count, remaining and remaining * max(1, Pointer.sizeof(pointer)))
    return usable_ref(pointer, writing)


def allocation(value: Any) -> Any:
    """Memory that C++ is about to free, which therefore must not be Python's to free as well."""
    if value is NULL:
        return 0
    pointer = value if isinstance(value, Pointer) else Pointer._of_buffer(value)
    extent = state_of(pointer).extent
    if extent and extent.origin is not Origin.MALLOC:
        raise ValueError("this memory belongs to a Python object, so it would be freed twice")
    return memory(False, pointer)


def objects(lower: Callable[[Any], Any], value: Any, count: int) -> Any:
    """A value that is converted makes one object."""
    ref = lower(value)
    if value is not NULL:
        _require_elements(count, value._remaining() if isinstance(value, Pointer) and value._native else 1)
    return ref


def complex_numbers(cls: Any, writing: bool, dtype: str, value: Any, count: int | None = None) -> Any:
    import numpy as np

    if value is NULL or isinstance(value, Pointer):
        return structs(cls, writing, value, count)
    if writing and not (isinstance(value, np.ndarray) and value.dtype == dtype and value.flags.c_contiguous):
        raise TypeError(f"expected a contiguous array of {dtype} for the call to write to")
    if value is None:  # NumPy would make a NaN of it.
        raise TypeError(f"expected an array of {dtype}, got None")
    array = np.ascontiguousarray(value, dtype).reshape(-1)
    _require_elements(1 if count is None else count, array.size)
    return memory(writing, array.view(np.uint8))


def structs(cls: Any, writing: bool, value: Any, count: int | None = None) -> Any:
    key = cls._native.key
    if isinstance(value, list | tuple) and not writing:
        items, value = value, cls.array(len(value))
        for index, item in enumerate(items):
            if item is NULL:
                raise TypeError(f"an array of {key} has no place for NULL")
            source = converter(cls)(item)
            libc.memmove(value[index]._tf_ref, source, cls._native.size)
            value._tf_ref.inherit(source)
    ref = ref_as(value, key, writing)
    if ref is None:
        raise TypeError(f"expected an array of {key}, got {type(value).__name__}")
    _require_elements(count, None if value is NULL else value._remaining())
    return ref


class Slots:
    """A `T**`. It stands for a PointerPointer, for a list, or for one wrapper that the call may replace."""

    def __init__(self, cls: Any, const: bool, value: Any, count: Any = None) -> None:
        self._value, self._cls, self._const = value, cls, const
        self.filled: list[Ref] = []  # What the call stored.
        self._ref: Ref | int = 0
        self._array: Any = value
        self._before: list[int] = []
        if value is NULL:
            return
        if not isinstance(value, PointerPointer):
            items = value if isinstance(value, list | tuple) else [value]
            if count is None and type(value) is list and not value:  # It gets what the call stores.
                items = [None]
            self._array = PointerPointer([self._element(item) for item in items])
        if isinstance(count, Pointer | list) or getattr(count, "ndim", None):  # The call writes to it too.
            count = count[0]
        length = self._array._remaining()
        _require_elements(1 if count is None else count, length)
        self._ref = usable_ref(self._array, False)
        self._before = self._addresses(max(1, count or 1) if length is None else length)

    def _element(self, item: Any) -> Any:
        if (
            item is None
            or item is NULL
            or (isinstance(item, Pointer) and not item._tf_ref.address and item is self._value)
        ):
            return None
        if self._cls is None:
            return item
        if ref_as(item, self._cls._native.key, writing=not self._const) is None:
            raise TypeError(f"expected a {self._cls._native.key} or None, got {type(item).__name__}")
        return self._cls.cast(item)

    def _addresses(self, length: int) -> list[int]:
        addresses: list[int] = ffi.unpack(ffi.cast(_ADDRESSES, operator.index(self._ref)), length)
        return addresses

    def __index__(self) -> int:
        return operator.index(self._ref)

    __int__ = __index__

    def fill(self, owned: bool, parent: Any) -> None:
        """Wraps what the call stored, and hands it to the caller's value."""
        value = self._value
        if hasattr(parent, "filled"):
            parent = next(iter(parent.filled), None)
        is_typed = isinstance(value, Pointer) and value is not self._array and not value._native
        kind = (self._cls or (value if is_typed else Pointer))._tf_kind
        for index, address in enumerate(self._addresses(len(self._before)) if self._before else ()):
            if address == self._before[index]:
                continue
            wrapper = own(kind, address) if owned else borrow(kind, address, not self._const, parent)
            self.filled += [] if wrapper is None else [wrapper._tf_ref]
            if value is self._array:
                value._store(index, wrapper)
            elif isinstance(value, list):
                value[index : index + 1] = [wrapper]
            elif isinstance(value, Pointer):
                if self._cls is None and value._native and self._before[index]:
                    raise TypeError(f"the call stored something other than a {type(value).__name__}")
                value._become(wrapper)
