"""Graphs, and the inputs and outputs of ops."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tfraw._engine.generated import Generated
from tfraw._engine.registry import api
from tfraw.pointers import Pointer


class Drawable(Generated):
    __slots__ = ()

    def to_dot(self) -> str:
        """Graphviz text, which a notebook shows as a picture if Graphviz is installed."""
        from tfraw.helpers.dot import to_dot

        return to_dot(self)


class Input(Generated):
    """Besides what C++ converts, an Input takes an array, a number, a string or nested lists of them."""

    __slots__ = ()

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        if isinstance(value, Pointer):
            return super()._rank_source(value, exact)
        return 50 if _is_constant(value) else None

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        make: Any = cls
        return super()._from_source(value) if isinstance(value, Pointer) else make(api.Tensor.from_value(value))


def _is_constant(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_constant, value))
    return isinstance(value, int | float | complex | str | bytes) or (
        hasattr(value, "__array__") and not isinstance(value, Pointer)
    )


class Op(Generated):
    """An op unpacks into its outputs: `values, indices = ops.TopK(scope, x, 3)`."""

    __slots__ = ()

    def __iter__(self: Any) -> Iterator[Any]:
        if not hasattr(self, "operation"):  # The namespace also holds each op's Attrs.
            return Pointer.__iter__(self)
        operation = self.operation()
        return map(operation.output, range(operation.num_outputs()))


class Output(Generated):
    __slots__ = ()

    def __hash__(self: Any) -> int:
        return int(self.hash())
