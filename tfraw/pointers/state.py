"""A wrapper's address, position, limit and capacity, and the checks that they allow.

Native code makes wrappers that have only a Ref. One gets its State, in the slot `_s`, when the Pointer model first
needs it. These are functions, not methods, since a C++ member may override any method of Pointer.
"""

from __future__ import annotations

import enum
import os
import threading
from typing import TYPE_CHECKING, NamedTuple

from tfraw.pointers import kinds

if TYPE_CHECKING:
    from tfraw.pointers.pointer import Pointer
    from tfraw_ffi.lifetime_api import Ref

IS_NULL = "is null"
_ADDRESS_SPACE = 1 << 63

# Makes a change of slots and State one step for other threads. No Ref is dropped under it: destructors can block.
_lock = threading.RLock()


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_lock)


class Origin(enum.Enum):
    ARRAY = enum.auto()  # Allocated by a constructor.
    OBJECT = enum.auto()  # One C++ object, which may be of a larger, derived class.
    BUFFER = enum.auto()  # Belongs to a Python object.
    MALLOC = enum.auto()


class Extent(NamedTuple):
    """The memory that is really there, whatever a cast or `capacity(n)` claims."""

    start: int
    end: int
    origin: Origin


class State:
    """The class attributes are the values for a null pointer."""

    anchor: Ref | None = None  # Keeps the memory alive.
    anchor_key: str | None = None  # The C++ class that the anchor stands for.
    current: Ref | None = None  # What `_p` holds: the element at `position`.
    ended: str | None = IS_NULL  # Completes "this object ...".
    writable = True

    address = 0
    position = 0
    limit: int | None = None
    capacity: int | None = None
    extent: Extent | None = None
    is_array = False

    # On a view: the wrapper that keeps the reference count, for as long as it has this State.
    owner: tuple[Pointer, State] | None = None
    count = 0
    presented_as_owner = False
    deallocator: object = None
    suspended: tuple[int, int] | None = None  # The release function and byte count that `deallocate(False)` set aside.
    targets: dict[int, Pointer] | None = None  # What a PointerPointer's slots point to, by slot address.

    def set_length(self, length: int) -> None:
        self.limit = self.capacity = length


def key_of(cls: type[Pointer]) -> str:
    return cls._native.key if cls._native else cls._kind


def size_of(cls: type[Pointer]) -> int:
    """Bytes per element; 0 for a class that C++ only declares."""
    return (cls._native.size or 0) if cls._native else cls._itemsize


def state_of(p: Pointer) -> State:
    with _lock:
        ref: Ref | None = getattr(p, "_p", None)
        found: State | None = getattr(p, "_s", None)
        state = found
        if state is None or (ref is not None and ref is not state.current):
            state = p._s = _first_state(type(p), ref)
        if ref is not None:
            state.writable = hasattr(p, "_w")
    return state


def _first_state(cls: type[Pointer], ref: Ref | None) -> State:
    if ref is None:
        return State()
    state = anchored_at(ref)
    state.current = ref
    state.anchor_key = key_of(cls)
    if ref.owned:
        mark_single(state, cls)
    return state


def anchored_at(anchor: Ref) -> State:
    state = State()
    state.anchor, state.address, state.ended = anchor, anchor.address, None
    return state


def mark_single(state: State, cls: type[Pointer]) -> None:
    state.set_length(1)
    if size := size_of(cls):
        state.extent = Extent(state.address, state.address + size, Origin.OBJECT)


def install(p: Pointer, state: State) -> None:
    """Give `p` this state, and the Refs that follow from it. Call it again after any change of position or bounds."""
    ref = _current_ref(type(p), state)
    with _lock:
        replaced = (getattr(p, "_p", None), getattr(p, "_s", None))
        p._s, state.current = state, ref
        if ref is not None:
            p._p = ref
        elif hasattr(p, "_p"):
            del p._p
        if ref is not None and state.writable:
            p._w = ref
        elif hasattr(p, "_w"):
            del p._w
    del replaced


def _current_ref(cls: type[Pointer], state: State) -> Ref | None:
    anchor = state.anchor
    if anchor is None or state.ended:
        return None
    size = size_of(cls)
    address = state.address + state.position * size
    low, high = bounds(state, size)
    # Empty memory always has some zeroed bytes behind it, so that it can be passed along with a length of 0.
    is_empty = state.extent is not None and address == state.extent.start == state.extent.end and not cls._native
    if not (is_empty or low <= address <= high - size):
        return None
    if address == anchor.address and (not cls._native or state.anchor_key == cls._native.key):
        return anchor
    if state.current is not None and state.current.address == address and state.current.parent is anchor:
        return state.current
    return kinds.lifetime().Ref(address, anchor, key_of(cls))


def end(p: Pointer, reason: str) -> None:
    """Drop the wrapper's Refs. The memory goes with the last of them."""
    state = state_of(p)
    with _lock:
        dropped = (state.anchor, state.current, state.owner, state.targets, state.deallocator)
        state.anchor = state.owner = state.targets = state.deallocator = None
        state.ended = reason
        install(p, state)
    del dropped


def bounds(state: State, size: int) -> tuple[int, int]:
    """The lowest address that may be used, and the first that may not."""
    low, high = 1, _ADDRESS_SPACE
    if state.capacity is not None:
        low, high = max(low, state.address), min(high, state.address + state.capacity * size)
    if state.extent is not None:
        low, high = max(low, state.extent.start), min(high, state.extent.end)
    return low, high


def death_of(state: State) -> str | None:
    if state.ended:
        return state.ended
    ref = state.current or state.anchor
    return ref.death if ref is not None else IS_NULL


def live(p: Pointer, writing: bool = False) -> tuple[State, Ref]:
    """The state and anchor of a wrapper that has memory, wherever its position is."""
    state = state_of(p)
    anchor, death = state.anchor, death_of(state)
    if death or anchor is None:
        raise ValueError(f"this {type(p).__name__} {death or IS_NULL}")
    if writing and not state.writable:
        raise TypeError(f"this {type(p).__name__} is read-only: it views a const object or a read-only buffer")
    return state, anchor


def current(p: Pointer, writing: bool = False) -> Ref:
    """The Ref of the element at the position."""
    state, _ = live(p, writing)
    ref = state.current
    if ref is None:
        live(p)  # Another thread may just have closed it.
        raise IndexError(f"position {state.position} is outside {_describe_room(p, state)}")
    return ref


def locate(p: Pointer, offset: int, nbytes: int, writing: bool = False) -> tuple[Ref, int]:
    """The address `offset` bytes past the position, if `nbytes` fit there. Hold the Ref while using the address."""
    state, anchor = live(p, writing)
    if nbytes < 0:
        raise ValueError("a length cannot be negative")
    size = size_of(type(p))
    address = state.address + state.position * size + offset
    low, high = bounds(state, size)
    if not low <= address <= high - nbytes:
        first = address - state.address
        raise IndexError(f"bytes {first} to {first + nbytes} are outside {_describe_room(p, state)}")
    return anchor, address


def _describe_room(p: Pointer, state: State) -> str:
    size = size_of(type(p)) or 1
    high = bounds(state, size)[1]
    if high == _ADDRESS_SPACE:
        return "the address space"
    room = max(0, high - state.address)
    return f"this {type(p).__name__}, which has room for {room // size} element(s) ({room} bytes)"


def room(p: Pointer) -> int | None:
    """Elements from the position to the end of the memory, ignoring the limit. None if that is unknown."""
    state, size = state_of(p), size_of(type(p)) or 1
    address = state.address + state.position * size
    low, high = bounds(state, size)
    if state.ended or address < low:
        return 0
    return None if high == _ADDRESS_SPACE else max(0, (high - address) // size)


def remaining(p: Pointer) -> int | None:
    """Elements from the position to the limit or the capacity, and never more than are there."""
    state, available = state_of(p), room(p)
    if state.limit is None:
        return available
    wanted = max(0, state.limit - state.position)
    return wanted if available is None else min(wanted, available)


def span_bytes(p: Pointer) -> int:
    """The bytes from the position to the limit, or of one element if there is no limit."""
    state, _ = live(p)
    size = known_size(type(p))
    if state.limit is None:
        return size
    if state.limit < state.position:
        raise ValueError(f"limit {state.limit} is below position {state.position}")
    return (state.limit - state.position) * size


def known_size(cls: type[Pointer]) -> int:
    if size := size_of(cls):
        return size
    raise TypeError(f"C++ only declares {cls.__name__}, so the size of its elements is unknown")
