"""Notices when C++ frees an object that a vector of raw pointers points to.

Only a view is told of a free. So a vector that a call has returned or filled keeps a view of each element.
"""

from __future__ import annotations

from typing import Any

from tfraw.pointers import Pointer
from tfraw.pointers.state import state_of


def equip(cls: Any) -> None:
    """For a vector of pointers that has just got its generated members."""
    get = cls._get

    def checked_get(self: Any, i: int) -> Any:
        element = get(self, i)
        epoch, views = (self._tf_state and self._tf_state.pointees) or (None, ())
        if epoch == self._tf_ref.root.epoch and element is not None and i < len(views) and views[i] is not None:
            first = views[i]._tf_ref
            if first.death and first.address == element._tf_ref.address:
                return views[i]
        return element

    def watch(self: Any) -> None:
        elements = (get(self, i) for i in range(len(self)))
        views = [element if isinstance(element, Pointer) else None for element in elements]
        state_of(self).pointees = self._tf_ref.root.epoch, views

    cls._get, cls._watch_pointees = checked_get, watch


def forget(vector: Any) -> None:
    """Before an assignment, which may well store the address of a dead object again, for a new one."""
    if vector._tf_state:
        vector._tf_state.pointees = None
