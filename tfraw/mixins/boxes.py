"""C++ types that hold one value. Calls take and give the value itself."""

from __future__ import annotations

import functools
import os
from datetime import datetime, timedelta, timezone
from fractions import Fraction
from typing import Any

from tfraw._engine.accepts import TEXT, dtype_of, is_scalar
from tfraw._engine.conversions import to_bytes
from tfraw._engine.generated import Generated
from tfraw.mixins.containers.collection import Sized
from tfraw.pointers import BytePointer, Pointer, ownership, state
from tfraw_ffi.plans import FLOATS

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


class Variant(Generated):
    """Calls take and give its contents; the class itself shows only as an out-parameter."""

    __slots__ = ()

    def get(self: Any) -> Any:
        index = self.index()
        return None if index < 0 else getattr(self, f"_get{index}")()

    def _unbox(self: Any) -> Any:
        release = getattr(self, f"_release{self.index()}", None)
        if release and ownership.owner_of(self) is not None:
            return release()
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

    def __bool__(self: Any) -> bool:
        return not state.has_ended(self) and self.get() is not None

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        return 0 if value is None else super()._rank_source(value, exact)

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        return cls() if value is None else cls(value)


class Complex(Generated):
    __slots__ = ()

    def _unbox(self: Any) -> complex:
        return complex(self._get0(), self._get1())

    __complex__ = _unbox

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        own = dtype_of(value)
        if not (own.startswith("complex") and is_scalar(value) if own else isinstance(value, complex)):
            return None
        return int((cls._native.parts[0].passing.type == "float32") != (own == "complex64"))

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        make: Any = cls
        number = complex(value)
        return make(number.real, number.imag)


class Duration(Generated):
    """A `std::chrono::duration`. Calls take and give a `timedelta`, which rounds to microseconds."""

    __slots__ = ()

    def _microseconds(self: Any) -> Fraction:
        return Fraction(self.count()) * _microseconds_per_tick(self._generated_class)

    def _unbox(self) -> timedelta:
        return timedelta(microseconds=round(self._microseconds()))

    @classmethod
    def _ticks(cls: Any, value: Any) -> float | None:
        """Of a timedelta, or of an object that derives from a duration. None if they are not whole, and must be."""
        microseconds = value // timedelta(microseconds=1) if isinstance(value, timedelta) else value._microseconds()
        ticks = microseconds / _microseconds_per_tick(cls)
        is_real = cls._native.parts[0].passing.type in FLOATS
        return float(ticks) if is_real else int(ticks) if ticks.denominator == 1 else None

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        if hasattr(type(value), "_microseconds"):
            return 1
        return 0 if isinstance(value, timedelta) and not (exact and cls._ticks(value) is None) else None

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        if (ticks := cls._ticks(value)) is None:
            raise ValueError(f"{value!r} is no whole number of the ticks of a {cls._native.cpp_name}")
        return cls(ticks)


class WallTime(Duration):
    """A time point of the system clock. Calls give a `datetime` in UTC, and take a naive one for local time."""

    __slots__ = ()

    def _unbox(self: Any) -> Any:
        return _EPOCH + super()._unbox()

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        return (
            super()._rank_source(value.astimezone(timezone.utc) - _EPOCH, exact)
            if isinstance(value, datetime)
            else None
        )

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        return super()._from_source(value.astimezone(timezone.utc) - _EPOCH)


@functools.cache
def _microseconds_per_tick(cls: Any) -> Fraction:
    zero = cls(0)
    return Fraction(zero._num() * 1_000_000, zero._den())


class String(Sized):
    """A string that C++ may change."""

    __slots__ = ()

    def getString(self: Any) -> str:
        return str(self.getStringBytes(), "utf-8", "surrogateescape")

    __str__ = getString

    def __copy__(self) -> Any:
        return self._from_source(bytes(self))

    def __bytes__(self: Any) -> bytes:
        return bytes(self.getStringBytes())

    def __eq__(self, other: object) -> bool:
        is_text = isinstance(other, str | bytes | bytearray | String)
        return bytes(self) == to_bytes(other) if is_text else NotImplemented

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        return TEXT.rank(value)

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        new: Any = cls()
        return new.putString(value)

    @classmethod
    def _maker(cls: Any, value: Any) -> Any:
        return cls

    @classmethod
    def _plain_contents(cls: Any) -> tuple[type, Any]:
        return bytearray, cls.getStringBytes

    def _write_to(self, target: bytearray | BytePointer) -> None:
        if isinstance(target, BytePointer):
            target._replace(bytes(self))
        else:
            target[:] = bytes(self)


class Path(String):
    """A `std::filesystem::path` that C++ may change."""

    __slots__ = ()

    def __fspath__(self) -> str:
        return os.fsdecode(bytes(self))
