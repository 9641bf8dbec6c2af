"""Shapes as sequences of sizes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tfraw._engine.generated import Generated
from tfraw.pointers import Pointer


class Shape(Generated):
    __slots__ = ()

    def _init_otherwise(self: Any, arguments: tuple[Any, ...], constructors: Any) -> bool:
        """`TensorShape(2, 1)`, as in JavaCPP. A lone size would read as a rank, or as the length of an array."""
        if len(arguments) < 2 or not all(hasattr(size, "__index__") for size in arguments):
            return Generated._init_otherwise(self, arguments, constructors)
        self._generated_class.__init__(self, list(arguments))
        return True

    def __len__(self: Any) -> int:
        if self.unknown_rank():
            raise ValueError("this shape's rank is unknown")
        return int(self.dims())

    def __iter__(self: Any) -> Iterator[int]:
        return map(self.dim_size, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    def __hash__(self: Any) -> int:
        return hash(None if self.unknown_rank() else tuple(self))

    def __repr__(self: Any) -> str:
        return Pointer.__repr__(self) if self._unusable() else f"<{type(self).__name__} {self.DebugString()}>"

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return (type(self), () if self.unknown_rank() else (list(self),))
