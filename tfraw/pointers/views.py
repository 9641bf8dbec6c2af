"""New wrappers of memory that another wrapper has: casts, offsets and elements."""

from __future__ import annotations

from typing import TypeVar

from tfraw.pointers import ownership
from tfraw.pointers.base import Base
from tfraw.pointers.null import NULL
from tfraw.pointers.state import (
    Origin,
    State,
    anchored_at,
    current,
    install,
    is_null,
    key_of,
    known_size,
    live,
    size_of,
    state_of,
)

P = TypeVar("P", bound=Base)


def wrap(cls: type[P], state: State) -> P:
    p = object.__new__(cls)
    install(p, state)
    return p


def require_class(cls: object) -> None:
    if not (isinstance(cls, type) and issubclass(cls, Base)):
        raise TypeError(f"expected a subclass of Pointer, got {cls!r}")


def require_pointer(p: object) -> None:
    if not isinstance(p, Base):
        raise TypeError(f"expected a Pointer, got {type(p).__name__}")


def shared(source: Base) -> State:
    """The state of a view with the source's address, position, limit and capacity."""
    old, anchor = live(source)
    state = anchored_at(anchor)
    state.anchor_key, state.writable, state.extent = old.anchor_key, old.writable, old.extent
    state.address, state.position, state.limit, state.capacity = old.address, old.position, old.limit, old.capacity
    state.is_array, state.targets, state.hands_over = old.is_array, old.targets, old.hands_over
    state.owner = ownership.link_to_owner(source)
    return state


def cast(cls: type[Base], source: Base | None, rescale: bool = False) -> State:
    if source is None or source is NULL:  # type: ignore[comparison-overlap]
        return State()
    require_pointer(source)
    if is_null(source):
        return State()
    if cls._native and source._native and cls._native.key != source._native.key:
        return _related(cls, source)

    state = shared(source)
    if key_of(cls) == key_of(type(source)):
        state.is_presumed_single = state_of(source).is_presumed_single
        return state
    if not size_of(cls):  # A class of unknown size has no position but 0.
        state = rebased(source)
    if cls._native and state.extent and state.extent.origin is Origin.OBJECT:
        state.extent = state.extent._replace(end=max(state.extent.end, state.extent.start + size_of(cls)))
    old_size, new_size = size_of(type(source)), size_of(cls)
    if rescale and old_size and new_size:
        state.position = state.position * old_size // new_size
        state.limit = None if state.limit is None else state.limit * old_size // new_size
        state.capacity = None if state.capacity is None else state.capacity * old_size // new_size
    return state


def _related(cls: type[Base], source: Base) -> State:
    """Casts the current element. An array of one class is no array of its base, whose size differs."""
    wanted, given = cls._native, source._native
    assert wanted and given
    if wanted.key in given.upcasts:
        convert = given.upcasts[wanted.key]
    elif given.key in wanted.downcasts:
        convert = wanted.downcasts[given.key]
    else:
        raise TypeError(
            f"cannot cast {given.cpp_name} to {wanted.cpp_name}: neither is a base of the other. "
            f"{cls.__name__}.cast(Pointer(p)) reinterprets the address, unchecked"
        )
    ref, old = current(source), state_of(source)
    state = anchored_at(convert(ref) if convert else ref)
    state.writable, state.owner = old.writable, ownership.link_to_owner(source)
    if old.capacity is not None:
        state.set_length(1)
    return state


def move(state: State, cls: type[Base], elements: int) -> State:
    """Moves the address. The limit and the capacity keep marking the same memory."""
    if not elements:
        return state
    if state.anchor is None:
        raise ValueError(f"this {cls.__name__} is null")
    state.address += elements * known_size(cls)
    if state.limit is not None:
        state.limit = max(0, state.limit - elements)
    if state.capacity is not None:
        state.capacity -= elements  # Negative past the end, so that the end stays where it is.
    return state


def rebased(source: Base, offset: int = 0) -> State:
    """The state of a view whose element 0 lies `offset` elements past the source's position."""
    state = shared(source)
    move(state, type(source), state.position + offset)
    state.position = 0
    return state


def part(source: P, start: int, length: int, is_array: bool) -> P:
    state = rebased(source, start)
    state.set_length(length)
    state.is_array = is_array
    return wrap(type(source), state)
