"""Iteration for classes that are no known container, but look like one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tfraw._engine.generated import Generated
from tfraw.mixins.containers.collection import Sized
from tfraw.pointers import state


class Range(Generated):
    """A class with `begin()` and `end()`."""

    __slots__ = ()

    def __iter__(self: Any) -> Iterator[Any]:
        if hasattr(self, "_item"):
            return iter([self._item(i) for i in range(self._count())])
        cursor, end = self.begin(), self.end()
        if not hasattr(cursor, "increment"):
            raise TypeError(f"the iterators of {type(self).__name__} are not bound")
        # Gathered at once, since changing the container would leave the C++ iterators dangling.
        items = []
        while cursor != end:
            items.append(cursor.multiply())
            cursor.increment()
        return iter(items)

    def __bool__(self: Any) -> bool:
        if state.has_ended(self):
            return False
        return bool(self._count() > 0 if hasattr(self, "_item") else self.begin() != self.end())


class Indexed(Sized):
    """A class with `size()` and `operator[]`."""

    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))
