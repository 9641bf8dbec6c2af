"""Notices when C++ frees an object that a container of raw pointers points to.

Only a Ref is told of a free. So a container that a call has returned or filled keeps a Ref for each of its pointers.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

from tfraw._engine.generated import Generated
from tfraw._engine.registry import resolve
from tfraw.pointers import Pointer
from tfraw_ffi import plans
from tfraw_ffi._native import Ref

_KEY = "pointees"


def are_pointers(part: Any) -> bool:
    """For what a container's elements accept."""
    return bool(part.nullable and isinstance(part.passing, plans.Object | plans.Convertible))


def equip(cls: Any, getter: str) -> None:
    """For a vector or a map that has just got its generated members. `getter` gives one of its elements."""
    if cls._native.parts and getter in vars(cls) and are_pointers(cls._native.parts[-1]):
        setattr(cls, getter, _checking(getattr(cls, getter)))
        for name in {"push_back", "_put"} & vars(cls).keys():
            setattr(cls, name, _watching(getattr(cls, name)))


class Pointing(Generated):
    """What the engine asks of a vector or a map."""

    __slots__ = ()

    @classmethod
    def _has_pointees(cls) -> bool:
        for part in cls._native.parts[-1:]:
            inner: Any = resolve(part.passing.cls) if isinstance(part.passing, plans.Convertible) else Pointer
            return are_pointers(part) or (issubclass(inner, Pointing) and bool(inner._has_pointees()))
        return False

    def _watch_pointees(self) -> None:
        if (ref := self._tf_ref).owned:
            ref.hold(None, _KEY)
            kinds = {each._tf_ref.address: each._tf_kind for each in _pointees(self)}
            ref.hold({address: Ref(address, None, kind) for address, kind in kinds.items()}, _KEY)

    def _require_pointees(self) -> None:
        """Before C++ reads them."""
        if any(ref.death for ref in _watched(self).values()):
            for pointee in _pointees(self):
                if death := pointee._tf_ref.death:
                    raise ValueError(f"this {type(self).__name__} points to an object that {death}")


def _pointees(container: Any) -> Iterator[Pointer]:
    elements = container.values() if hasattr(container, "keys") else container
    if are_pointers(container._native.parts[-1]):
        yield from (element for element in elements if isinstance(element, Pointer))
    else:
        yield from (pointee for inner in elements for pointee in _pointees(inner))


def _watched(container: Any) -> dict[int, Ref]:
    return container._tf_ref.root.held_under(_KEY) or {}


def _checking(get: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def checked(self: Any, place: Any) -> Any:
        element = get(self, place)
        first = _watched(self).get(element._tf_ref.address) if isinstance(element, Pointer) else None
        if first is not None and first.death:
            element = type(element).null()
            element._tf_set(first, False)
        return element

    return checked


def _watching(store: Callable[..., Any]) -> Callable[..., Any]:
    """What is stored is watched anew, since it may well have the address of a dead object."""

    @functools.wraps(store, updated=())
    def storing(self: Any, /, *arguments: Any, **named: Any) -> Any:
        result, value, root = store(self, *arguments, **named), (*arguments, *named.values())[-1], self._tf_ref.root
        # The container keeps any other object alive, but not one that was reached through itself.
        if isinstance(value, Pointer) and root.owned and ((watched := _watched(self)) or value._tf_ref.root is root):
            watched[value._tf_ref.address] = Ref(value._tf_ref.address, None, value._tf_kind)
            root.hold(watched, _KEY)
        return result

    return storing
