"""A wrapper's position, limit and capacity, and the checks that they allow.

Whether a wrapper may be used is a matter of its Ref alone. The State is a layer above that, which a wrapper gets when
the Pointer model first needs it. These are functions, not methods, since a C++ member may override any method.
"""

from __future__ import annotations

import enum
import functools
from typing import Any, NamedTuple

from tfraw.pointers.base import Base
from tfraw_ffi._native import NULL_REF, Ref

_ADDRESS_SPACE = 1 << 63


@functools.cache
def _tombstone(reason: str) -> Ref:
    """The Ref of the wrappers that have ended for this reason."""
    ref = Ref(0)
    ref.kill(reason)
    return ref


_OUTSIDE = _tombstone("is at a position outside its memory")  # Unlike the others, it is not final.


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
    writable = True

    address = 0
    position = 0
    limit: int | None = None
    capacity: int | None = None
    extent: Extent | None = None
    is_array = False
    is_presumed_single = False  # C++ gave it, and its class seldom comes in arrays. A capacity overrides this.

    # On a view: the wrapper that keeps the reference count, for as long as it has this State.
    owner: tuple[Base, State] | None = None
    count = 0
    presented_as_owner = False
    shared: Ref | None = None  # The shared_ptr whose control block all others to this object get.
    deallocator: object = None
    suspended: tuple[int, int] | None = None  # The release function and byte count that `deallocate(False)` set aside.
    failure: tuple[int, str] | None = None  # What a Status held after the last call that it was given to.
    hands_over = False  # It is a callback's `T**`, so what is stored in it may become C++'s.
    targets: dict[int, Any] | None = None  # What a PointerPointer's slots point to, by slot address.

    def set_length(self, length: int) -> None:
        self.limit = self.capacity = length


def key_of(cls: type[Base]) -> str:
    return cls._tf_kind.key


def size_of(cls: type[Base]) -> int:
    """Bytes per element; 0 for a class that C++ only declares."""
    return (cls._native.size or 0) if cls._native else cls._itemsize


def state_of(p: Base) -> State:
    state: State | None = p._tf_state
    while state is None:
        ref = p._tf_ref
        p._tf_swap(ref, None, ref, _first_state(p, ref))
        state = p._tf_state
    return state


def _first_state(p: Base, ref: Ref) -> State:
    if not ref.address:
        return State()
    state = anchored_at(ref)
    state.anchor_key, state.writable = key_of(type(p)), p._tf_writable
    if ref.owned:
        mark_single(state, type(p))
    state.is_presumed_single = p._native is not None and not p._native.plain_data
    return state


def anchored_at(anchor: Ref) -> State:
    state = State()
    state.anchor, state.address = anchor, anchor.address
    return state


def mark_single(state: State, cls: type[Base]) -> None:
    state.set_length(1)
    if size := size_of(cls):
        state.extent = Extent(state.address, state.address + size, Origin.OBJECT)


def install(p: Base, state: State) -> None:
    """Give `p` this state, and the Ref that follows from it."""
    p._tf_set(_ref_at_position(type(p), state, p._tf_ref), state.writable, state)


def refresh(p: Base) -> None:
    """After a change of position or bounds. A wrapper that has ended, even just now on another thread, stays so."""
    state, ref = state_of(p), p._tf_ref
    if ref.address or ref is _OUTSIDE:
        p._tf_swap(ref, state, _ref_at_position(type(p), state, ref), state)


def _ref_at_position(cls: type[Base], state: State, former: Ref) -> Ref:
    anchor = state.anchor
    if anchor is None:
        return NULL_REF
    size = size_of(cls)
    address = state.address + state.position * size
    low, high = bounds(state, size)
    # Empty memory always has some zeroed bytes behind it, so that it can be passed along with a length of 0.
    is_empty = state.extent is not None and address == state.extent.start == state.extent.end and not cls._native
    if not (is_empty or low <= address <= high - size):
        return _OUTSIDE
    if address == anchor.address and (not cls._native or state.anchor_key == cls._native.key):
        return anchor
    return former if former.address == address and former.parent is anchor else Ref(address, anchor, cls._tf_kind)


def end(p: Base, reason: str) -> None:
    """Drop the wrapper's Refs. The memory goes with the last of them."""
    state = state_of(p)
    end_with(p, reason, state)
    state.anchor = state.owner = state.targets = state.deallocator = state.shared = None


def end_with(p: Base, reason: str, state: State) -> None:
    p._tf_set(_tombstone(reason), state.writable, state)


def set_null(p: Base) -> None:
    state = state_of(p)
    if not has_ended(p):
        p._tf_set(NULL_REF, state.writable, state)


def is_null(p: Base) -> bool:
    return p._tf_ref is NULL_REF


def has_ended(p: Base) -> bool:
    """Whether it is null, closed or moved, as opposed to a view of something that has gone."""
    ref = p._tf_ref
    return not ref.address and ref is not _OUTSIDE


def bounds(state: State, size: int) -> tuple[int, int]:
    """The lowest address that may be used, and the first that may not."""
    low, high = 1, _ADDRESS_SPACE
    if state.capacity is not None:
        low, high = max(low, state.address), min(high, state.address + state.capacity * size)
    elif state.is_presumed_single and state.anchor is not None:
        low, high = state.anchor.address, state.anchor.address + size
    if state.extent is not None:
        low, high = max(low, state.extent.start), min(high, state.extent.end)
    return low, high


def death_of(p: Base) -> str | None:
    """Why it has no memory, wherever its position is. Completes "this object ..."."""
    ref = p._tf_ref
    return (state_of(p).anchor or NULL_REF).death if ref is _OUTSIDE else ref.death


def live(p: Base, writing: bool = False) -> tuple[State, Ref]:
    """The state and anchor of a wrapper that has memory, wherever its position is."""
    state = state_of(p)
    anchor, death = state.anchor, death_of(p)
    if death or anchor is None:
        raise ValueError(f"this {type(p).__name__} {death or NULL_REF.death}")
    if writing and not p._tf_writable:
        raise TypeError(f"this {type(p).__name__} is read-only: it views a const object or a read-only buffer")
    return state, anchor


def current(p: Base, writing: bool = False) -> Ref:
    """The Ref of the element at the position."""
    ref = p._tf_ref
    if ref.death or (writing and not p._tf_writable):
        state, _ = live(p, writing)
        raise IndexError(f"position {state.position} is outside {_describe_room(p, state)}")
    return ref


def locate(p: Base, offset: int, nbytes: int, writing: bool = False) -> tuple[Ref, int]:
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


def _describe_room(p: Base, state: State) -> str:
    size = size_of(type(p)) or 1
    high = bounds(state, size)[1]
    if high == _ADDRESS_SPACE:
        return "the address space"
    room = max(0, high - state.address)
    return f"this {type(p).__name__}, which has room for {room // size} element(s) ({room} bytes)"


def room(p: Base) -> int | None:
    """Elements from the position to the end of the memory, ignoring the limit. None if that is unknown."""
    state, size = state_of(p), size_of(type(p)) or 1
    address = state.address + state.position * size
    low, high = bounds(state, size)
    if has_ended(p) or address < low:
        return 0
    return None if high == _ADDRESS_SPACE else max(0, (high - address) // size)


def remaining(p: Base) -> int | None:
    """Elements from the position to the limit or the capacity, and never more than are there."""
    state, available = state_of(p), room(p)
    if state.limit is None:
        return available
    wanted = max(0, state.limit - state.position)
    return wanted if available is None else min(wanted, available)


def span_bytes(p: Base) -> int:
    """The bytes from the position to the limit, or of one element if there is no limit."""
    state, _ = live(p)
    size = known_size(type(p))
    if state.limit is None:
        return size
    if state.limit < state.position:
        raise ValueError(f"limit {state.limit} is below position {state.position}")
    return (state.limit - state.position) * size


def known_size(cls: type[Base]) -> int:
    if size := size_of(cls):
        return size
    raise TypeError(f"C++ only declares {cls.__name__}, so the size of its elements is unknown")
