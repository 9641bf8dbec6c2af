"""Lets a container release what only its removed elements pointed to.

C++ may have moved or copied elements, so no record by index could be trusted. The elements themselves are read
instead. That needs all their pointers in their own bytes; other containers let go when they are empty.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterable, Iterator
from typing import Any

from tfraw._engine.registry import resolve
from tfraw_ffi import plans
from tfraw_ffi._native import has_other_views
from tfraw_ffi.c import ffi

_KEY = "removed"
_ELEMENTS_PER_REMOVAL = 64  # A longer container is read less often, which keeps the time linear.
_WORD = ffi.sizeof("uintptr_t")


@contextlib.contextmanager
def removing(container: Any, places: Iterable[Any]) -> Iterator[None]:
    """Around a call that removes or overwrites the elements at these indices or keys."""
    size = _element_size(container._generated_class) if container._tf_ref.holds else None
    removed = set() if size is None else _addresses(container, places, size)
    yield
    is_let_go = container._tf_ref.holds and not len(container) and _let_go_of_all(container)
    if removed and size is not None and not is_let_go:
        ref = container._tf_ref
        pending = ref.held_under(_KEY)
        if pending is None:
            ref.hold(pending := set(), _KEY)
        pending |= removed
        if len(pending) * _ELEMENTS_PER_REMOVAL >= len(container):
            unused = pending - _addresses(container, container._places(), size)
            pending.clear()
            ref.let_go(unused)


def _let_go_of_all(container: Any) -> bool:
    """For one that is empty, unless it had pointers and gave views through them, which need what it holds."""
    if _element_size(container._generated_class) == 0 and has_other_views(container):
        return False
    container._tf_ref.forget()
    return True


@functools.cache
def _element_size(cls: Any) -> int | None:
    """0 for pointers. None if an element's bytes, and a map's values, do not show all that is pointed to."""
    *keys, element = cls._native.parts or [None]
    if element is None or any(not isinstance(key.passing, plans.Text | plans.Number) for key in keys):
        return None
    if not isinstance(element.passing, plans.Object | plans.Convertible):
        return None
    target = resolve(element.passing.cls)
    if hasattr(target, "_unbox"):
        return None
    return 0 if element.nullable else target._native.size if target._native.plain_data else None


def _addresses(container: Any, places: Iterable[Any], size: int) -> set[int]:
    found = {element._tf_ref.address for element in map(container.__getitem__, places) if element is not None}
    if not size:
        return found
    return {word for address in found for word in ffi.unpack(ffi.cast("uintptr_t *", address), size // _WORD)}
