"""A context's Params point to arrays with one element for each output. Only Python knows how long those are."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tfraw._engine.generated import Generated, after_construction
from tfraw.pointers import Pointer

_ARRAYS = ("output_attr_array", "forward_from_array", "outputs_required_array")
_LENGTHS = "lengths"


class Params(Generated):
    __slots__ = ()

    @classmethod
    def _complete(cls) -> None:
        for name in vars(cls).keys() & _ARRAYS:
            setattr(cls, name, _noting_the_length(name, vars(cls)[name]))


def _noting_the_length(name: str, field: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(field, updated=())
    def noted(self: Params, /, *arguments: Any, **named: Any) -> Any:
        result, ref = field(self, *arguments, **named), self._tf_ref
        for value in (*arguments, *named.values()) if ref.owned else ():
            ref.hold({**_lengths_in(ref), name: _length_of(value)}, _LENGTHS)
        return result

    return noted


def _lengths_in(ref: Any) -> dict[str, int | None]:
    return ref.held_under(_LENGTHS) or {}


def _length_of(value: Any) -> int | None:
    if isinstance(value, Pointer):
        return value._remaining() if value._tf_ref.address else None
    return len(value) if hasattr(value, "__len__") else None


class Context(Generated):
    __slots__ = ()

    @classmethod
    def _complete(cls: Any) -> None:
        after_construction(cls, _require_long_arrays)


def _require_long_arrays(context: Any, /, *arguments: Any, **named: Any) -> None:
    params = arguments[0] if arguments else named.get("params")
    for name, length in _lengths_in(params._tf_ref).items() if isinstance(params, Params) else ():
        if length is not None and length < (count := context.num_outputs()):
            raise IndexError(f"Params.{name} has {length} element(s), and the kernel has {count} outputs")
