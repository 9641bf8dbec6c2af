"""Tells sessions of a change to a node. A session reads each node once, so it would go on with the old one."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable
from typing import Any

readers: weakref.WeakSet[Any] = weakref.WeakSet()  # Each has a method `_note_edit(node)`.
# For each member of Graph or Node, the place and the name of the argument that it changes.
_CHANGED = {
    "AddEdge": (3, "dest"), "AddControlEdge": (2, "dest"), "UpdateEdge": (3, "dst"), "RemoveNode": (1, "node"),
    "RemoveEdge": (1, "edge"), "RemoveControlEdge": (1, "e"),
    **dict.fromkeys(("AddAttr", "ClearAttr", "set_requested_device"), (0, "self")),
}  # fmt: skip


def report_edits_of(cls: Any) -> None:
    for name in _CHANGED.keys() & vars(cls).keys():
        if callable(edit := vars(cls)[name]):
            setattr(cls, name, _reporting(edit, *_CHANGED[name]))


def _reporting(edit: Callable[..., Any], place: int, name: str) -> Callable[..., Any]:
    @functools.wraps(edit, updated=())
    def reported(*arguments: Any, **named: Any) -> Any:
        changed: Any = arguments[place] if place < len(arguments) else named.get(name)
        if readers and hasattr(changed, "_tf_ref") and not changed._unusable():
            node = changed.dst() if hasattr(changed, "dst") else changed
            for reader in list(readers):
                reader._note_edit(node)
        return edit(*arguments, **named)

    return reported
