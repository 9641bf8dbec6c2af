"""Values that can also be called, since listings show a constant both as a field and as a method."""

from __future__ import annotations

import enum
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


_BY_TYPE: dict[type, type] = {
    bool: IntConstant,
    int: IntConstant,
    float: FloatConstant,
    str: StrConstant,
    bytes: BytesConstant,
}


def callable_constant(value: Any) -> Any:
    return _BY_TYPE[type(value)](value) if type(value) in _BY_TYPE else value
