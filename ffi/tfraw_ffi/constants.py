"""Values that can also be called, since listings show a constant both as a field and as a method."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import Any


class IntConstant(int):
    __slots__ = ()

    def __call__(self) -> int:
        return int(self)


class FloatConstant(float):
    __slots__ = ()

    def __call__(self) -> float:
        return float(self)


class StrConstant(str):
    __slots__ = ()

    def __call__(self) -> str:
        return str(self)


class BytesConstant(bytes):
    __slots__ = ()

    def __call__(self) -> bytes:
        return bytes(self)


class Enum(enum.IntEnum):
    """The base of every generated enum."""

    def __call__(self) -> Enum:
        return self


def enum_of(name: str, values: Sequence[tuple[str, int]], module: str, qualname: str) -> Any:
    """`enum` refuses or ignores names such as `_x_` and `__x__`, so each becomes an alias of one that it takes."""
    taken = {own for own, _ in values}
    members = {own: _as_member(own, name, taken) for own, _ in values}
    make: Any = Enum
    cls = make(name, [(members[own], value) for own, value in values], module=module, qualname=qualname)
    for own, member in members.items():
        if own != member and not hasattr(cls, own):
            type.__setattr__(cls, own, cls[member])
    return cls


def _as_member(name: str, enum_name: str, taken: set[str]) -> str:
    if not (name.startswith("_") and (name.endswith("_") or name.startswith(f"_{enum_name}__"))):
        return name
    name = f"k{name}"
    while name in taken:
        name += "_"
    return name


_BY_TYPE: dict[type, type] = {
    bool: IntConstant,
    int: IntConstant,
    float: FloatConstant,
    str: StrConstant,
    bytes: BytesConstant,
}


def callable_constant(value: Any) -> Any:
    return _BY_TYPE[type(value)](value) if type(value) in _BY_TYPE else value
