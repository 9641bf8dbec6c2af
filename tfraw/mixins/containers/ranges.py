"""Iteration for classes that are no known container, but look like one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tfraw._engine.generated import Generated

if TYPE_CHECKING:
    pass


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


class Indexed(Generated):
    """A class with `size()` and `operator[]`."""

    __slots__ = ()

    def __len__(self: Any) -> int:
        return int(self.size())

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))
