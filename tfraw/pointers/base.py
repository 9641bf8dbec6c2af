"""What the modules below Pointer know of it."""

from __future__ import annotations

from typing import ClassVar

from tfraw.pointers.native_class import NativeClass
from tfraw_ffi._native import Kind, Wrapper


class Base(Wrapper):
    """Pointer is its only direct subclass."""

    __slots__ = ()

    _native: ClassVar[NativeClass | None] = None
    _tf_kind: ClassVar[Kind]
    _itemsize: ClassVar[int] = 1
    _ctype: ClassVar[str] = "void"
