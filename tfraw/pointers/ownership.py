"""Who releases memory and when: allocation, reference counts and deallocators."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from tfraw.pointers import accounting, memory
from tfraw.pointers.base import Base
from tfraw.pointers.state import (
    Extent,
    Origin,
    State,
    anchored_at,
    end,
    end_with,
    install,
    key_of,
    live,
    size_of,
    state_of,
)
from tfraw_ffi._native import MAY_BLOCK, Kind, Ref
from tfraw_ffi.c import ffi, libc

CLOSED = "is closed"
_ALIGNMENT = 64  # What TensorFlow asks of a tensor's buffer.
_MOST_BYTES = 1 << 62
# The root of an array of C++ objects. It has element 0's address, so only its family tells the two apart.
_OBJECT_ARRAY = Kind(Base, "[]", None, 0, 0, MAY_BLOCK)

# What objects that were let go by `deallocate(False)` still point to, by the id of their Ref.
_abandoned: dict[int, tuple[Ref, object]] = {}


def _checked_count(count: int, size: int) -> int:
    if isinstance(count, bool):
        raise TypeError("expected a number of elements, got a bool")
    count = operator.index(count)
    if count < 0:
        raise ValueError(f"cannot allocate {count} elements")
    if count * size > _MOST_BYTES:
        raise MemoryError(f"cannot allocate {count} elements of {size} bytes")
    accounting.require_room(count * size)
    return count


def allocate(cls: type[Base], count: int) -> State:
    """The state of a new array. Installing it, and then `accounting.admit`, is up to the caller."""
    size, native = size_of(cls), cls._native
    if native and not native.new_array:
        raise TypeError(f"C++ cannot make an array of {native.cpp_name}: it needs a public default constructor")
    count = _checked_count(count, size)
    nbytes = count * size
    if native and native.new_array:
        address, kind, release = native.new_array(count), _OBJECT_ARRAY, native.delete_array
    else:
        # At least one spare zero byte ends any C string in it.
        padded = (nbytes // _ALIGNMENT + 1) * _ALIGNMENT
        address, kind, release = libc.aligned_alloc(_ALIGNMENT, padded), cls._tf_kind, memory.FREE
        if address:
            libc.memset(address, 0, padded)
    if not address:
        raise MemoryError(f"cannot allocate {count} elements of {size} bytes")
    root = Ref(address, None, kind)
    root.own(release, nbytes)
    state = anchored_at(root)
    state.set_length(count)
    state.extent, state.is_array = Extent(address, address + nbytes, Origin.ARRAY), True
    return state


def owner_of(p: Base) -> Base | None:
    """The wrapper that owns `p`'s memory and keeps its count: `p`, or the one that it was cast from."""
    state = state_of(p)
    if state.owner is not None:
        p, state = state.owner
        if state_of(p) is not state:
            return None
    anchor = state.anchor
    return p if anchor is not None and (anchor.owned or state.presented_as_owner or state.suspended) else None


def link_to_owner(p: Base) -> tuple[Base, State]:
    """What a new view of `p` has as its `owner`."""
    state = state_of(p)
    return state.owner or (p, state)


def reference_count(p: Base) -> int:
    owner = owner_of(p)
    return -1 if owner is None else state_of(owner).count


def retain(p: Base) -> None:
    if (owner := owner_of(p)) is not None:
        state_of(owner).count += 1


def release(p: Base) -> bool:
    if (owner := owner_of(p)) is None:
        return False
    state = state_of(owner)
    state.count -= 1
    if state.count > 0:
        return False
    deallocate(p)
    return True


def close(p: Base) -> None:
    if owner_of(p) is p:
        release(p)
    elif (anchor := state_of(p).anchor) is not None and anchor.peer is not p:
        end(p, CLOSED)


def deallocate(p: Base) -> None:
    if (owner := owner_of(p)) is None:
        return
    _resume(state_of(owner))
    if p is not owner:
        end(p, CLOSED)
    anchor = state_of(owner).anchor
    instance: Any = None if anchor is None else anchor.peer
    if id(instance) == id(owner):  # C++ may still call the instance of a Python subclass.
        instance._peer.let_go()
    else:
        end(owner, CLOSED)


def suspend(p: Base) -> None:
    """Leave the memory to C++, or to an explicit release."""
    if (owner := owner_of(p)) is None:
        return
    state = state_of(owner)
    anchor = state.anchor
    if anchor is None or state.suspended:
        return
    state.suspended = (anchor.release, anchor.nbytes)
    kept = anchor.disown() if anchor.owned else anchor
    if kept is not None:
        _abandoned[id(anchor)] = (anchor, kept)


def _resume(state: State) -> None:
    anchor, suspended, state.suspended = state.anchor, state.suspended, None
    # A dead Ref means that C++ has taken or ended the object meanwhile.
    if anchor is None or suspended is None or anchor.death:
        return
    _, kept = _abandoned.pop(id(anchor), (None, None))
    if kept is not anchor:
        finalizer = anchor.finalizer
        anchor.own(*suspended)
        anchor.finalizer = finalizer
        anchor.hold(kept)


def take_over(p: Base, other: Base) -> None:
    """Move `other`'s state to `p`. A scope that has `other` as a member then releases `p`."""
    state = state_of(other)
    forward = State()
    forward.owner = state.owner or (p, state)
    install(p, state)
    end_with(other, "was moved", forward)


def get_deallocator(p: Base) -> object:
    if (owner := owner_of(p)) is None:
        return None
    state = state_of(owner)
    return NativeDeallocator(owner) if state.deallocator is None else state.deallocator


class NativeDeallocator:
    """Stands for the way in which tfraw itself releases an owner."""

    def __init__(self, owner: Base) -> None:
        self._owner = owner

    def deallocate(self) -> None:
        deallocate(self._owner)

    __call__ = deallocate

    def __repr__(self) -> str:
        return "NativeDeallocator"


class _Finalizer:
    """The user's deallocator, which can be replaced, and then whatever else the release needs."""

    def __init__(self, afterwards: Callable[[int], object] | None) -> None:
        self.deallocator: Callable[[int], object] | None = None
        self._afterwards = afterwards

    def __call__(self, address: int) -> None:
        try:
            if self.deallocator is not None:
                self.deallocator(address)
        finally:
            if self._afterwards is not None:
                self._afterwards(address)


def set_deallocator(p: Base, deallocator: object) -> None:
    function = None if deallocator is None else _as_finalizer(deallocator)
    live(p)
    owner = owner_of(p)
    p = p if owner is None else owner
    state, anchor = live(p)
    if deallocator is state.deallocator:
        return
    _resume(state)
    if not anchor.owned:
        anchor = _start_owning(p, state, anchor)
    finalizer = anchor.finalizer
    if not isinstance(finalizer, _Finalizer):
        finalizer = anchor.finalizer = _Finalizer(finalizer)
        anchor.show_to_collector()
    replaced, finalizer.deallocator = finalizer.deallocator, function
    state.deallocator = deallocator
    if replaced is not None:
        replaced(anchor.address)
    if owner is None and owner_of(p) is p:
        accounting.admit(p)


def _start_owning(p: Base, state: State, anchor: Ref) -> Ref:
    nbytes = max(0, state.capacity or 0) * size_of(type(p))
    state.owner = None
    if anchor.parent is None and anchor.address == state.address:
        anchor.own(None, nbytes)
        return anchor
    # Only a root can own. Earlier views do not keep the new root alive, so they end with it.
    root = Ref(state.address, None, p._tf_kind)
    root.own(lambda _: anchor.kill("was released by its deallocator"), nbytes)
    root.hold(anchor)
    state.anchor, state.anchor_key = root, key_of(type(p))
    install(p, state)
    return root


def _as_finalizer(deallocator: Any) -> Callable[[int], object]:
    import inspect

    if isinstance(deallocator, NativeDeallocator):
        raise TypeError("a NativeDeallocator belongs to the pointer that it came from")
    if isinstance(deallocator, ffi.CData) and ffi.typeof(deallocator).kind == "function":
        return lambda address: ffi.cast("void(*)(uintptr_t)", deallocator)(address)
    function: Callable[..., object] = getattr(deallocator, "deallocate", deallocator)
    if not callable(function):
        raise TypeError(f"a deallocator is a callable or has a deallocate() method; got {type(deallocator).__name__}")
    if hasattr(function, "argtypes"):  # ctypes would cut a plain int down to 32 bits.
        import ctypes

        return lambda address: function(ctypes.c_void_p(address))
    try:
        inspect.signature(function).bind()
    except (TypeError, ValueError):
        return function
    return lambda _: function()
