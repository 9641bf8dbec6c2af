"""Shapes as sequences of sizes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tfraw._engine.generated import Generated
from tfraw.pointers import Pointer


class Shape(Generated):
    __slots__ = ()

    def __len__(self: Any) -> int:
        if self.unknown_rank():
            raise ValueError("this shape's rank is unknown")
        return int(self.dims())

    def __iter__(self: Any) -> Iterator[int]:
        return map(self.dim_size, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    def __repr__(self: Any) -> str:
        return Pointer.__repr__(self) if self._unusable() else f"<{type(self).__name__} {self.DebugString()}>"

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return (type(self), () if self.unknown_rank() else (list(self),))
