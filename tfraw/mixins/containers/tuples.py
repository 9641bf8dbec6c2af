"""Tuples and pairs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Generic

from tfraw._engine.generated import Generated
from tfraw.mixins.containers.collection import (
    Out,
    worst_rank,
)
from tfraw.pointers import Pointer

if TYPE_CHECKING:
    from typing_extensions import Self


class Tuple(Generated, Generic[Out]):
    __slots__ = ()

    def __len__(self) -> int:
        return len(self._native.parts)

    def __iter__(self) -> Iterator[Out]:
        return (getattr(self, f"_get{index}")() for index in range(len(self)))

    def __getitem__(self, index: Any) -> Out:
        element: Out = tuple(self)[index]
        return element

    get = __getitem__

    def release(self: Any, index: int) -> Out:
        """Take over the object of the unique pointer at `index`, which leaves a null there."""
        if not hasattr(self, f"_release{index}"):
            raise TypeError(f"element {index} of a {type(self).__name__} is no unique pointer")
        owner: Out = getattr(self, f"_release{index}")()
        return owner

    def __eq__(self, other: object) -> bool:
        return tuple(self) == tuple(other) if isinstance(other, Tuple | tuple) else NotImplemented

    def __repr__(self) -> str:
        return Pointer.__repr__(self) if self._unusable() else f"<{type(self).__name__} {tuple(self)!r}>"

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        if not isinstance(value, tuple | list | Tuple) or (exact and len(value) != len(cls._native.parts)):
            return None
        return worst_rank(cls._native.parts, value, exact)

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        if len(value) != len(cls._native.parts):
            raise TypeError(f"a {cls.__name__} has {len(cls._native.parts)} elements, not {len(value)}")
        return cls(*value)


class Pair(Tuple[Out]):
    __slots__ = ()

    def __iter__(self: Any) -> Iterator[Out]:
        return iter((self.first(), self.second()))

    def put(self, *halves: Any) -> Self:
        """`put(first, second)`, or `put(pair)`."""
        pair: Any = self
        first, second = halves[0] if len(halves) == 1 else halves
        pair.first(first).second(second)
        return self
