"""C's memory functions, checked against what is known of each pointer."""

from __future__ import annotations

import operator
from typing import Any, TypeVar

from tfraw.pointers import memory, views
from tfraw.pointers.base import Base
from tfraw.pointers.state import Extent, Origin, State, anchored_at, end, is_null, live, locate, room, size_of
from tfraw_ffi._native import Ref
from tfraw_ffi.c import address_of, ffi, libc

P = TypeVar("P", bound=Base)
_FREED = "was freed"


def byte_value(value: int) -> int:
    if not -128 <= operator.index(value) <= 255:
        raise OverflowError(f"{value} does not fit in a byte")
    return value & 0xFF


def _bytes_at(p: Base, nbytes: int, writing: bool = False) -> tuple[Ref, int]:
    views.require_pointer(p)
    if writing and p._native and not p._native.plain_data:
        name = type(p).__name__
        raise TypeError(
            f"a {name} is more than plain data, so writing its bytes would break it. Pointer(p) is unchecked"
        )
    return locate(p, 0, operator.index(nbytes), writing)


def _from_malloc(address: int, nbytes: int) -> State | None:
    if not address:
        return None
    state = anchored_at(Ref(address, None, Base._tf_kind))
    state.extent = Extent(address, address + nbytes, Origin.MALLOC)
    return state


def _is_null(p: Base | None) -> bool:
    if p is None:
        return True
    views.require_pointer(p)
    return is_null(p)


def _block_of(p: Base) -> tuple[Ref, Extent | None]:
    """The Ref of a block that C's `free` may be given."""
    state, anchor = live(p)
    extent, root = state.extent, anchor.root
    if (extent and extent.origin is not Origin.MALLOC) or (root.owned and root.address == anchor.address):
        raise ValueError("this memory has an owner, so free() would free it twice: use close()")
    if state.address + state.position * size_of(type(p)) != anchor.address:
        raise ValueError("this pointer is not at the start of its block: set its position to 0")
    return anchor, extent


def malloc(size: int) -> State | None:
    return _from_malloc(libc.malloc(size) if size else libc.calloc(1, 8), size)


def calloc(n: int, size: int) -> State | None:
    return _from_malloc(libc.calloc(n, size) if n and size else libc.calloc(1, 8), n * size)


def realloc(p: Base | None, size: int) -> State | None:
    if p is None or _is_null(p):
        return malloc(size)
    anchor, extent = _block_of(p)
    if extent is None:
        moved = _from_malloc(libc.realloc(anchor.address, size or 8), size)
        if moved is not None:
            anchor.kill(_FREED)
            end(p, _FREED)
        return moved
    # Always a new block, since NumPy views of the old one cannot be ended.
    moved = malloc(size)
    if moved is not None:
        libc.memmove(moved.address, extent.start, min(size, extent.end - extent.start))
        MemoryFunctions.free(p)
    return moved


def memchr(p: Base, ch: int, size: int) -> State | None:
    _keeper, address = _bytes_at(p, size)
    found = libc.memchr(address, byte_value(ch), size)
    if not found:
        return None
    state, available = views.shared(p), room(p)
    state.address, state.position, state.limit = found, 0, None
    state.capacity = None if available is None else address + available * size_of(type(p)) - found
    return state


class MemoryFunctions:
    """Pointer's static methods from C. Sizes are bytes, and each pointer counts from its position."""

    __slots__ = ()

    @staticmethod
    def free(p: Base | None) -> None:
        """Free memory that came from `malloc`. `p` and its views then raise."""
        if p is None or _is_null(p):
            return
        anchor, _ = _block_of(p)
        if anchor.parent is None:
            anchor.own(memory.FREE, 0)  # It goes with the last NumPy view or running call.
        else:
            libc.free(anchor.address)
        anchor.kill(_FREED)
        end(p, _FREED)

    @staticmethod
    def memcmp(p1: Base, p2: Base, size: int) -> int:
        first, second = _bytes_at(p1, size), _bytes_at(p2, size)
        return int(libc.memcmp(first[1], second[1], size))

    @staticmethod
    def memmove(dst: P, src: Base, size: int) -> P:
        target, source = _bytes_at(dst, size, writing=True), _bytes_at(src, size)
        libc.memmove(target[1], source[1], size)
        if dst._native and src._native:
            target[0].inherit(source[0])  # The copied bytes may be pointers.
        return dst

    @staticmethod
    def memcpy(dst: P, src: Base, size: int) -> P:
        """The same as `memmove`: the two may overlap."""
        return MemoryFunctions.memmove(dst, src, size)

    @staticmethod
    def memset(dst: P, ch: int, size: int) -> P:
        _keeper, address = _bytes_at(dst, size, writing=True)
        libc.memset(address, byte_value(ch), size)
        return dst

    @staticmethod
    def getDirectBufferAddress(buffer: Any) -> int:
        """Where a contiguous Python buffer starts."""
        return 0 if buffer is None else address_of(ffi.from_buffer(buffer))
