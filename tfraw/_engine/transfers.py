"""What a call does to the objects that it was given: takes them over, empties, releases or destroys them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfraw.pointers import NULL, Pointer, ownership
from tfraw.pointers.state import state_of
from tfraw_ffi._native import borrow

MOVED = "was moved into C++"
EMPTIED = "was in a container that was moved into C++"

# What moved objects point to, where no object here is known to own them now.
_kept_for_ever: list[object] = []


def _owning_ref(value: Pointer) -> Any:
    owner = ownership.owner_of(value)
    if owner is None or state_of(owner).is_array or not owner._tf_ref.owned:
        shared = "shared" if owner is not None and not state_of(owner).is_array else "borrowed"
        raise ValueError(f"the call takes over its {type(value).__name__}, but this one is {shared}")
    return owner._tf_ref


def movable(lower: Callable[[Any], Any], value: Any) -> Any:
    ref = lower(value)
    if value is not NULL:
        _owning_ref(value)
    return ref


def moved(value: Any, successor: Any) -> None:
    """`successor` is the Ref of the object that may have it now."""
    if value is None or value is NULL or (hasattr(value, "_peer") and value._peer.is_deleted):
        return  # C++ may delete a subclass's instance during the very call that takes it.
    ref, owner = _owning_ref(value), ownership.owner_of(value)
    kept = ref.disown()
    if kept and successor:
        successor.keep(kept)
    elif kept:
        _kept_for_ever.append(kept)
    if ref.peer is not None:  # It tells us when C++ deletes it, so it stays usable until then.
        ref.peer._peer.given_away()
        return
    ref.retire(MOVED, successor or True)
    wrappers: tuple[Any, ...] = (value, owner)
    for wrapper in wrappers:
        if wrapper is not None:  # Not its truth: that would ask a freed container for its length.
            wrapper._end(MOVED)


def moved_and_given_back(value: Any, successor: Any, result: Any, parent: Any) -> None:
    """As in `T* Add(unique_ptr<T>)`: the result was made a view of the former owner, and would end with that."""
    moved(value, successor)
    if isinstance(result, Pointer) and result._tf_ref.death == MOVED and not (parent and parent.death):
        writable = result._tf_writable
        result._tf_set(borrow(result._tf_kind, result._tf_ref.address, writable, parent)._tf_ref, writable)


def emptied(container: Any, new_owner: Any) -> None:
    """What holds a former element holds this container, so the container now holds the elements' new owner."""
    container.restructure(EMPTIED)
    container.hold(new_owner or None)


def release(value: Any) -> None:
    """For a C API's delete function. The memory goes with the last view or holder, as after `close()`."""
    if value is None or value is NULL:
        return
    if problem := value._unusable():
        raise problem
    if ownership.owner_of(value) is None:
        raise ValueError(f"this {type(value).__name__} is borrowed, so it is not yours to delete")
    ownership.deallocate(value)


def destroyed(ref: Any, reason: str) -> None:
    if ref:
        ref.retire(reason)
        if ref.root.address == ref.address and ref.root.death:
            ref.root.disown()
