"""Pointers that are stored in memory, which keeps alive what they point to."""

from __future__ import annotations

from typing import TypeVar

from tfraw.pointers import state, views
from tfraw.pointers.null import NULL
from tfraw.pointers.pointer import Pointer
from tfraw.pointers.state import locate, state_of
from tfraw_ffi._native import Ref, borrow
from tfraw_ffi.c import ffi

P = TypeVar("P", bound=Pointer)
SLOT_BYTES: int = ffi.sizeof("void *")
_handed_over: list[tuple[Ref, object]] = []  # Each with what it points to.


def store(holder: Pointer, offset: int, target: Pointer | None, is_result: bool = False) -> None:
    """Write `target`'s address `offset` bytes past the holder's position, and keep its memory alive.

    The holder ends with its target, unless that is a call's result: then it stays usable for the next call.
    """
    anchor, slot = locate(holder, offset, SLOT_BYTES, writing=True)
    view = ref = None
    if target is not None and target is not NULL:  # type: ignore[comparison-overlap]
        views.require_pointer(target)
        if not state.is_null(target):
            ref = state.current(target)
            # A private view, since the caller may move or close its own wrapper.
            view = target if is_result and ref.peer is None else views.wrap(type(target), views.rebased(target))
    ffi.cast("uintptr_t *", slot)[0] = 0 if ref is None else ref.address
    if ref is not None and ref.root is anchor.root:
        view = None  # Keeping a view of itself would leak the holder.

    numbers = state_of(holder)
    if numbers.hands_over and ref is not None:
        _hand_over(ref.root if ref.root.address == ref.address else ref)
        return
    if numbers.targets is None:
        numbers.targets = {}
    if view is None:
        numbers.targets.pop(slot, None)
    else:
        numbers.targets[slot] = view
    # C++ may keep the array after its wrapper has gone.
    anchor.hold(view if is_result else ref, ("slot", slot))


def _hand_over(ref: Ref) -> None:
    """C++ may now own the object, so Python never releases it. Its wrappers end if C++ deletes it."""
    if ref.peer is not None:
        ref.peer._peer.given_away()
    _handed_over.append((ref, ref.disown() if ref.owned else None))
    if len(_handed_over) & (len(_handed_over) - 1) == 0:  # At each doubling, which keeps the cost linear.
        _handed_over[:] = [entry for entry in _handed_over if not entry[0].death]


def load(holder: Pointer, offset: int, cls: type[P]) -> P | None:
    anchor, slot = locate(holder, offset, SLOT_BYTES)
    address = ffi.cast("uintptr_t *", slot)[0]
    if not address:
        return None
    found = (state_of(holder).targets or {}).get(slot)
    if found is None or state_of(found).address != address:  # C++ wrote this slot.
        found = borrow(cls._tf_kind, address, True, anchor)
    peer = state.current(found).peer
    if cls is not Pointer and isinstance(peer, cls):
        return peer
    return views.wrap(cls, views.cast(cls, found, rescale=not cls._native))
