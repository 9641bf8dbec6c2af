"""Types that the generated stubs name. Only type checkers import this."""

from __future__ import annotations

from os import PathLike
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike, NDArray
from typing_extensions import Buffer

from tfraw.pointers import BytePointer
from tfraw_ffi.constants import BytesConstant, FloatConstant, IntConstant, StrConstant

__all__ = [
    "_Array", "_ArrayLike", "_Buffer", "_BytesConstant", "_Collection", "_FloatConstant", "_IntConstant", "_Message",
    "_PathLike", "_StrConstant", "_Text",
]  # fmt: skip

_Array: TypeAlias = NDArray[Any]
_ArrayLike: TypeAlias = float | ArrayLike  # Without `float`, mypy's answer depends on what it checked before.
_Buffer: TypeAlias = Buffer
_Collection: TypeAlias = list[Any] | dict[Any, Any] | set[Any]
_PathLike: TypeAlias = PathLike[str] | PathLike[bytes]
_Text: TypeAlias = str | bytes | bytearray | memoryview | BytePointer
_BytesConstant: TypeAlias = BytesConstant
_FloatConstant: TypeAlias = FloatConstant
_IntConstant: TypeAlias = IntConstant
_StrConstant: TypeAlias = StrConstant


class _Message(Protocol):
    """A message of the Python protobuf package."""

    def ListFields(self) -> Any: ...
