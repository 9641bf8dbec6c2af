"""The null that any pointer parameter accepts."""

from __future__ import annotations


class Null:
    """Passes a null pointer where `None` is refused, at the caller's risk."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "tfraw.NULL"

    def __reduce__(self) -> str:
        return "NULL"


NULL = Null()
