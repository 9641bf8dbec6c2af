"""C's memory functions, checked against what is known of each pointer."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, TypeVar

import tfraw.pointers as pointers
from tfraw.pointers import kinds, libc, views
from tfraw.pointers.state import IS_NULL, Extent, Origin, anchored_at, end, live, locate, room, size_of, state_of

if TYPE_CHECKING:
    from tfraw.pointers.pointer import Pointer
    from tfraw_ffi.lifetime_api import Ref

P = TypeVar("P", bound="Pointer")
_FREED = "was freed"


def byte_value(value: int) -> int:
    if not -128 <= operator.index(value) <= 255:
        raise OverflowError(f"{value} does not fit in a byte")
    return value & 0xFF


def _bytes_at(p: Pointer, nbytes: int, writing: bool = False) -> tuple[Ref, int]:
    views.require_pointer(p)
    if writing and p._native and not p._native.plain_data:
        name = type(p).__name__
        raise TypeError(
            f"a {name} is more than plain data, so writing its bytes would break it. Pointer(p) is unchecked"
        )
    return locate(p, 0, operator.index(nbytes), writing)


def _from_malloc(address: int, nbytes: int) -> Pointer | None:
    if not address:
        return None
    state = anchored_at(kinds.lifetime().Ref(address, None, "Pointer"))
    state.extent = Extent(address, address + nbytes, Origin.MALLOC)
    return views.wrap(pointers.Pointer, state)


def _is_null(p: Pointer | None) -> bool:
    if p is None:
        return True
    views.require_pointer(p)
    return state_of(p).ended == IS_NULL


def _block_of(p: Pointer) -> tuple[Ref, Extent | None]:
    """The Ref of a block that C's `free` may be given."""
    state, anchor = live(p)
    extent, root = state.extent, anchor.root
    if (extent and extent.origin is not Origin.MALLOC) or (root.owned and root.address == anchor.address):
        raise ValueError("this memory has an owner, so free() would free it twice: use close()")
    if state.address + state.position * size_of(type(p)) != anchor.address:
        raise ValueError("this pointer is not at the start of its block: set its position to 0")
    return anchor, extent


class MemoryFunctions:
    """Pointer's static methods from C. Sizes are bytes, and each pointer counts from its position."""

    __slots__ = ()

    @staticmethod
    def malloc(size: int) -> Pointer | None:
        """Memory that only `free` releases, or None if there is none."""
        kinds.lifetime()
        return _from_malloc(libc.malloc(size) if size else libc.calloc(1, 8), size)

    @staticmethod
    def calloc(n: int, size: int) -> Pointer | None:
        kinds.lifetime()
        return _from_malloc(libc.calloc(n, size) if n and size else libc.calloc(1, 8), n * size)

    @staticmethod
    def realloc(p: Pointer | None, size: int) -> Pointer | None:
        """A block of the new size with `p`'s content; `p` ends. On failure None, and `p` stays."""
        if p is None or _is_null(p):
            return MemoryFunctions.malloc(size)
        anchor, extent = _block_of(p)
        if extent is None:
            moved = _from_malloc(libc.realloc(anchor.address, size or 8), size)
            if moved is not None:
                anchor.kill(_FREED)
                end(p, _FREED)
            return moved
        # Always a new block, since NumPy views of the old one cannot be ended.
        moved = MemoryFunctions.malloc(size)
        if moved is not None:
            libc.memmove(state_of(moved).address, extent.start, min(size, extent.end - extent.start))
            MemoryFunctions.free(p)
        return moved

    @staticmethod
    def free(p: Pointer | None) -> None:
        """Free memory that came from `malloc`. `p` and its views then raise."""
        if p is None or _is_null(p):
            return
        anchor, _ = _block_of(p)
        if anchor.parent is None:
            anchor.own(libc.FREE, 0)  # It goes with the last NumPy view or running call.
        else:
            libc.free(anchor.address)
        anchor.kill(_FREED)
        end(p, _FREED)

    @staticmethod
    def memchr(p: Pointer, ch: int, size: int) -> Pointer | None:
        _keeper, address = _bytes_at(p, size)
        found = libc.memchr(address, byte_value(ch), size)
        if not found:
            return None
        state, available = views.shared(p), room(p)
        state.address, state.position, state.limit = found, 0, None
        state.capacity = None if available is None else address + available * size_of(type(p)) - found
        return views.wrap(pointers.Pointer, state)

    @staticmethod
    def memcmp(p1: Pointer, p2: Pointer, size: int) -> int:
        first, second = _bytes_at(p1, size), _bytes_at(p2, size)
        return int(libc.memcmp(first[1], second[1], size))

    @staticmethod
    def memmove(dst: P, src: Pointer, size: int) -> P:
        target, source = _bytes_at(dst, size, writing=True), _bytes_at(src, size)
        libc.memmove(target[1], source[1], size)
        if dst._native and src._native:
            target[0].inherit(source[0])  # The copied bytes may be pointers.
        return dst

    @staticmethod
    def memcpy(dst: P, src: Pointer, size: int) -> P:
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
        return 0 if buffer is None else libc.address_of(libc.ffi.from_buffer(buffer))
