"""Crossing over: Python buffers, raw addresses, cffi and ctypes."""

from __future__ import annotations

import operator
import sys
from typing import Any, TypeVar

from tfraw.pointers import accounting, memory, ownership, views
from tfraw.pointers.base import Base
from tfraw.pointers.state import (
    Extent,
    Origin,
    State,
    anchored_at,
    install,
    locate,
    mark_single,
    size_of,
)
from tfraw_ffi._native import Ref, borrow
from tfraw_ffi.c import address_of, ffi

P = TypeVar("P", bound=Base)


def memory_of(p: Base, nbytes: int) -> memoryview:
    """The bytes from the position on. The view keeps them alive, even if C++ frees them."""
    keeper, address = locate(p, 0, nbytes)
    view = memoryview(ffi.buffer(memory.tied("char *", address, keeper.pin(address)), nbytes))
    return view if p._tf_writable else view.toreadonly()


def share_buffer(cls: type[Base], buffer: Any) -> State:
    view = memoryview(buffer)
    if not view.c_contiguous:
        raise ValueError("only a C-contiguous buffer can be shared: copy it first")
    size = size_of(cls)
    # An empty buffer may have no address at all.
    export = ffi.from_buffer(view) if view.nbytes else ffi.new("uint64_t[8]")
    address = address_of(export)
    if view.nbytes % size or address % size:
        raise ValueError(f"a buffer for {cls.__name__} needs an address and a length that are multiples of {size}")
    root = Ref(address, None, cls._tf_kind)
    root.keep(export)
    state = anchored_at(root)
    state.set_length(view.nbytes // size)
    state.extent = Extent(address, address + view.nbytes, Origin.BUFFER)
    state.is_array, state.writable = True, not view.readonly
    return state


def is_foreign_pointer(value: object) -> bool:
    """A ctypes pointer is also a buffer, of its own eight bytes, so ask this first."""
    ctypes = sys.modules.get("ctypes")
    return isinstance(value, ffi.CData) or (
        ctypes is not None and isinstance(value, (ctypes.c_void_p, ctypes.c_char_p, ctypes._Pointer))
    )


def _address_in(source: Any) -> int:
    if isinstance(source, ffi.CData):
        if ffi.typeof(source).kind not in ("pointer", "array", "function"):
            raise TypeError(f"expected a cffi pointer, got {source!r}")
        return address_of(source)
    if is_foreign_pointer(source):
        import ctypes

        return ctypes.cast(source, ctypes.c_void_p).value or 0
    if isinstance(source, bool) or not hasattr(source, "__index__"):
        raise TypeError(f"expected an address, a cffi pointer or a ctypes.c_void_p, got {type(source).__name__}")
    address = operator.index(source)
    if not 0 <= address < 1 << 63:
        raise OverflowError(f"{address} is not an address")
    return address


def from_address(
    cls: type[P], source: object, owned: bool = False, capacity: int | None = None, deallocator: object = None
) -> P:
    address = 0 if source is None else _address_in(source)
    if capacity is not None and (capacity := operator.index(capacity)) < 0:
        raise ValueError("a capacity cannot be negative")
    if not address:
        return object.__new__(cls)
    kind, native = cls._tf_kind, cls._native
    # Borrowing finds the owner of this object, if Python has one.
    found = borrow(kind, address)
    anchor = found._tf_ref
    has_owner = anchor.parent is not None or anchor.owned or anchor.peer is not None
    if has_owner and (owned or deallocator is not None):
        raise ValueError(f"Python already owns the object at {address:#x}: call deallocate(False) on its owner first")
    if anchor.peer is found and isinstance(found, cls):
        return found

    releases = owned and deallocator is None
    if releases and native and (capacity is not None or not native.release):
        what = "an array of" if native.release else "a"
        raise TypeError(f"tfraw cannot know how to release {what} {native.cpp_name}: pass deallocator=")
    if releases and type(source) is type(ffi.new("char *")):
        raise ValueError("cffi owns memory that came from ffi.new(): wrap it as borrowed, which keeps it alive")
    if owned or deallocator is not None:
        # Earlier wrappers of this address would neither keep it alive nor know that it has a new owner.
        anchor.retire("was handed to a new owner")
        anchor = Ref(address, None, kind)

    state = anchored_at(anchor)
    state.anchor_key = kind.key
    if capacity is not None:
        state.set_length(capacity)
        state.is_array = True
    elif isinstance(source, ffi.CData) and ffi.typeof(source).kind == "array" and size_of(cls):
        state.set_length(ffi.sizeof(source) // size_of(cls))
        state.extent, state.is_array = Extent(address, address + ffi.sizeof(source), Origin.BUFFER), True

    if releases:
        if native:
            mark_single(state, cls)
        anchor.own(native.release if native else memory.FREE, (state.capacity or 0) * size_of(cls))
    if is_foreign_pointer(source) and not has_owner:
        anchor.keep(source)  # It may be what keeps the memory alive, as one from `ffi.new` is.
    p = views.wrap(cls, state)
    if releases:
        accounting.admit(p)
    elif deallocator is not None:
        ownership.set_deallocator(p, deallocator)
    return p


def init_from_address(p: Base, source: object) -> None:
    install(p, views.cast(type(p), from_address(type(p), source)))
