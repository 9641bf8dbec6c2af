"""C++ types that hold one value. Calls take and give the value itself."""

from __future__ import annotations

from typing import Any

from tfraw._engine.accepts import TEXT
from tfraw._engine.generated import Generated
from tfraw.pointers import BytePointer, Pointer, ownership


class Variant(Generated):
    """Calls take and give its contents; the class itself shows only as an out-parameter."""

    __slots__ = ()

    def get(self: Any) -> Any:
        index = self.index()
        return None if index < 0 else getattr(self, f"_get{index}")()

    def _unbox(self: Any) -> Any:
        contents = self.get()
        is_new_view = isinstance(contents, Pointer) and contents._tf_ref.parent is self._tf_ref
        return contents._present_as_owner() if is_new_view and ownership.owner_of(self) is not None else contents

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        return min((rank for part in cls._native.parts if (rank := part.rank(value, exact)) is not None), default=None)

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        return cls(value)


class Optional(Variant):
    __slots__ = ()

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        return 0 if value is None else super()._rank_source(value, exact)

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        return cls() if value is None else cls(value)


class Shared(Variant):
    __slots__ = ()

    def _unbox(self: Any) -> Any:
        contents = self.get()
        return contents if contents is None or contents._tf_ref.peer is contents else contents._present_as_owner()

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        return cls._native.parts[0].rank(value, exact) if cls._native.parts else None

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        make: Any = cls
        return make(value, value._tf_ref)


class Complex(Generated):
    __slots__ = ()

    def _unbox(self: Any) -> complex:
        return complex(self._get0(), self._get1())

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        return int(cls._native.parts[0].passing.type != "float32") if isinstance(value, complex) else None

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        make: Any = cls
        return make(value.real, value.imag)


class String(Generated):
    """A string that C++ may change."""

    __slots__ = ()

    def getString(self: Any) -> str:
        return str(self.getStringBytes(), "utf-8", "surrogateescape")

    __str__ = getString

    def __copy__(self) -> Any:
        return self._from_source(bytes(self))

    def __bytes__(self: Any) -> bytes:
        return bytes(self.getStringBytes())

    def __len__(self: Any) -> int:
        return int(self.size())

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        return TEXT.rank(value)

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        new: Any = cls()
        return new.putString(value)

    def _write_to(self, target: bytearray | BytePointer) -> None:
        if isinstance(target, BytePointer):
            target._replace(bytes(self))
        else:
            target[:] = bytes(self)
