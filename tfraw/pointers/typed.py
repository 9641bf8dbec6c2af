"""Pointers to arrays of numbers."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, overload

from tfraw.pointers import foreign, memory, state
from tfraw.pointers.floats import require_fit
from tfraw.pointers.null import NULL
from tfraw.pointers.pointer import Pointer
from tfraw.pointers.state import install, locate, state_of
from tfraw_ffi.c import ffi, libc

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Self

V = TypeVar("V", int, float, bool)

_PICKLE_VERSION = 1
_SHOWN_VALUES = 8
# The struct codes that hold the same kind of number, by the first letter of the NumPy dtype.
_SAME_KIND = {"b": "?", "i": "bhilqn", "u": "BHILQN", "f": "fd"}
_NATIVE_ORDER = "@=<" if sys.byteorder == "little" else "@=>"


def _is_scalar(value: object) -> bool:
    return not isinstance(value, Iterable) or getattr(value, "ndim", None) == 0


def _is_count(scalar: object) -> bool:
    is_bool = isinstance(scalar, bool) or getattr(scalar, "dtype", None) == "bool"  # NumPy 1's has __index__ too.
    return hasattr(scalar, "__index__") and not is_bool


def _buffer_of(value: Any) -> memoryview | None:
    try:
        return memoryview(value)
    except (TypeError, ValueError):  # NumPy refuses some dtypes with ValueError.
        return None


def _window(total: int, offset: int, length: int | None) -> tuple[int, int]:
    offset = operator.index(offset)
    length = total - offset if length is None else operator.index(length)
    if offset < 0 or length < 0 or offset + length > total:
        raise IndexError(f"{length} values from offset {offset} are outside an array of {total}")
    return offset, length


class TypedPointer(Pointer, Generic[V]):
    """`T(n)` allocates zeros, `T(values)` copies, `T(memoryview)` shares, and `T(pointer)` casts."""

    __slots__ = ()
    _dtype: ClassVar[str]
    _format: ClassVar[str]  # Its struct code.

    def __init__(self, *values: Any) -> None:
        source: Any = values[0] if len(values) == 1 else values or None
        if source is None or source is NULL or isinstance(source, Pointer) or foreign.is_foreign_pointer(source):
            Pointer.__init__(self, source)
        elif isinstance(source, memoryview):
            if source.format not in ("B", "c") and not self._same_format(source):
                raise TypeError(f"{type(self).__name__} cannot share a buffer of format {source.format!r}")
            install(self, foreign.share_buffer(type(self), source))
        elif not _is_scalar(source):
            self._init_copy(self._pack(source))
        elif not _is_count(source):
            self._init_copy(self._pack([source]))
        else:
            self._init_array(source)

    def _init_copy(self, data: memoryview) -> None:
        self._init_array(data.nbytes // self._itemsize)
        self._write(0, data)

    @classmethod
    def _same_format(cls, view: memoryview) -> bool:
        code = view.format.lstrip(_NATIVE_ORDER)
        return view.itemsize == cls._itemsize and len(code) == 1 and code in _SAME_KIND[cls._dtype[0]]

    @classmethod
    def _pack(cls, values: Any) -> memoryview:
        """The bytes of `values` as elements of this type."""
        if isinstance(values, str):
            raise TypeError(f"{cls.__name__} takes numbers, not a str")
        view = _buffer_of(values)
        if view is not None and cls._same_format(view):
            return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())
        if isinstance(values, (bytes, bytearray)):
            raise TypeError(f"bytes could be values or memory: give {cls.__name__} list(data) or memoryview(data)")
        items = values.ravel().tolist() if hasattr(values, "ravel") else list(values)
        data = memoryview(ffi.buffer(ffi.new(f"{cls._ctype}[]", items)))
        if cls._dtype == "float32" and not math.isfinite(sum(data.cast("f"))):
            for item in items:
                require_fit(item, cls._dtype)
        return data

    def _write(self, offset: int, data: bytes | memoryview) -> None:
        _keeper, address = locate(self, offset, len(data), writing=True)
        memory.write(address, data, len(data))

    def _read(self, offset: int, nbytes: int) -> bytes:
        _keeper, address = locate(self, offset, nbytes)
        return memory.read(address, nbytes)

    def _element(self, index: int) -> V:
        _keeper, address = locate(self, index * self._itemsize, self._itemsize)
        value: V = ffi.cast(f"{self._ctype} *", address)[0]
        return value

    def _set_element(self, index: int, value: object) -> None:
        _keeper, address = locate(self, index * self._itemsize, self._itemsize, writing=True)
        require_fit(value, self._dtype)
        ffi.cast(f"{self._ctype} *", address)[0] = value

    def _values(self, count: int) -> list[V]:
        _keeper, address = locate(self, 0, count * self._itemsize)
        values: list[V] = ffi.unpack(ffi.cast(f"{self._ctype} *", address), count)
        return values

    @overload
    def get(self, i: int = 0, /) -> V: ...
    @overload
    def get(self, array: Iterable[Any], /, offset: int = 0, length: int | None = None) -> Self: ...
    def get(self, array: Any = 0, /, offset: int = 0, length: int | None = None) -> Any:
        """`get(i)` reads the element `i` past the position. `get(array)` fills a list or a writable buffer."""
        if _is_scalar(array):
            return self._element(operator.index(array))
        view = _buffer_of(array)
        if view is None:
            offset, length = _window(len(array), offset, length)
            array[offset : offset + length] = self._values(length)
            return self
        if view.readonly or not view.c_contiguous or not self._same_format(view):
            raise TypeError(f"expected a list, or a writable and contiguous buffer of {self._dtype}")
        offset, length = _window(view.nbytes // self._itemsize, offset, length)
        source = foreign.memory_of(self, length * self._itemsize)
        if length:
            view.cast("B")[offset * self._itemsize : (offset + length) * self._itemsize] = source
        return self

    def put(self, *arguments: Any) -> Self:
        """`put(value)`, `put(i, value)`, `put(array[, offset, length])`, or `put(pointer)` for its bytes."""
        if not arguments:
            raise TypeError("put() needs a value, an index and a value, an array or a pointer")
        first = arguments[0]
        if isinstance(first, Pointer):
            return Pointer.put(self, *arguments)
        if not _is_scalar(first):
            self._put_array(*arguments)
        elif len(arguments) == 1:
            self._set_element(0, first)
        elif len(arguments) == 2:
            self._set_element(operator.index(first), arguments[1])
        else:
            self._put_array(arguments)
        return self

    def _put_array(self, array: object, offset: int = 0, length: int | None = None) -> None:
        data, size = self._pack(array), self._itemsize
        offset, length = _window(len(data) // size, offset, length)
        self._write(0, data[offset * size : (offset + length) * size])

    def asBuffer(self) -> memoryview | None:
        """The elements from the position to the limit, shared and kept alive."""
        view: Any = foreign.memory_of(self, state.span_bytes(self))
        typed: memoryview = view.cast(self._format)
        return typed

    def numpy(self) -> NDArray[Any]:
        """The same elements as `len` counts, shared. The array keeps them alive, also past `close()`."""
        import numpy

        return numpy.frombuffer(foreign.memory_of(self, self._length() * self._itemsize), self._dtype)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        view = TypedPointer.numpy(self)
        converted = view if dtype is None and not copy else view.astype(dtype or view.dtype, copy=bool(copy))
        if copy is False and converted is not view:
            raise ValueError(f"cannot view {self._dtype} as {dtype} without a copy")
        return converted

    def __buffer__(self, flags: int) -> memoryview:
        view: Any = foreign.memory_of(self, self._length() * self._itemsize)
        typed: memoryview = view.cast(self._format)
        return typed

    def __bytes__(self) -> bytes:
        return self._read(0, self._length() * self._itemsize)

    def __iter__(self) -> Iterator[V]:
        return iter(self._values(self._length()))

    def __setitem__(self, index: int | slice, value: Any) -> None:
        if not isinstance(index, slice):
            self._set_element(self._resolve(index), value)
            return
        target = Pointer.__getitem__(self, index)
        length = target._length()
        data = memoryview(bytes(self._pack([value])) * length) if _is_scalar(value) else self._pack(value)
        if len(data) != length * self._itemsize:
            raise ValueError(f"cannot assign {len(data) // self._itemsize} values to a slice of {length}")
        target._write(0, data)

    def __repr__(self) -> str:
        text = Pointer.__repr__(self)
        # A length that is only claimed may be wrong, and a repr must never crash.
        length = state.remaining(self) if self._unusable() is None and state_of(self).extent else None
        if not length:
            return text
        data: Any = memoryview(self._read(0, min(length, _SHOWN_VALUES) * self._itemsize))
        shown = ", ".join(map(str, data.cast(self._format)))
        return f"{text[:-1]}: [{shown}{', ...' if length > _SHOWN_VALUES else ''}]>"

    def __reduce__(self) -> tuple[Any, ...]:
        numbers, _ = state.live(self)
        whole = Pointer.position(Pointer.getPointer(self), 0)
        count = state.room(whole)
        if count is None and (count := numbers.limit) is None:
            raise TypeError(f"cannot copy or pickle a {type(self).__name__} of unknown length: set capacity(n)")
        data = whole._read(0, count * self._itemsize)
        arguments = (_PICKLE_VERSION, type(self), data, numbers.position, numbers.limit)
        return _restore, arguments, getattr(self, "__dict__", None)

    def __copy__(self) -> Self:
        restore, arguments, attributes = TypedPointer.__reduce__(self)
        new: Self = restore(*arguments)
        if attributes:
            vars(new).update(attributes)
        return new

    def _terminated_length(self, offset: int = 0, most: int | None = None) -> int:
        """Elements before the first zero, which is looked for only in memory that is known to be there."""
        available = state.room(self)
        if available is not None:
            most = available - offset if most is None else min(most, available - offset)
        _keeper, address = locate(self, offset * self._itemsize, 0)
        if self._itemsize == 1:
            return int(libc.strlen(address) if most is None else libc.strnlen(address, most))
        elements, length = ffi.cast(f"{self._ctype} *", address), 0
        while length != most and elements[length]:
            length += 1
        return length

    def _string_bytes(self) -> bytes:
        numbers, _ = state.live(self)
        has_limit = numbers.limit is not None and numbers.limit > numbers.position
        return self._read(0, state.span_bytes(self) if has_limit else self._terminated_length() * self._itemsize)

    def _put_string(self, data: bytes) -> None:
        self._write(0, data + bytes(self._itemsize))
        numbers = state_of(self)
        numbers.limit = numbers.position + len(data) // self._itemsize

    def _init_string(self, data: bytes) -> None:
        self._init_array(len(data) // self._itemsize + 1)
        self._put_string(data)


def _restore(version: int, cls: type[TypedPointer[Any]], data: bytes, position: int, limit: int | None) -> Pointer:
    if version != _PICKLE_VERSION:
        raise ValueError(f"this {cls.__name__} was pickled in format {version}: upgrade tfraw to read it")
    p = object.__new__(cls)
    p._init_copy(memoryview(data))
    state_of(p).limit = limit
    return Pointer.position(p, position)


class _WideStringPointer(TypedPointer[int]):
    __slots__ = ()
    _encoding: ClassVar[str]

    def __init__(self, *values: Any) -> None:
        if len(values) == 1 and isinstance(values[0], str):
            self._init_string(values[0].encode(self._encoding, "surrogatepass"))
        else:
            super().__init__(*values)

    def getString(self) -> str:
        """The text from the position to the limit, or to the first zero if there is no limit."""
        return self._string_bytes().decode(self._encoding, "surrogatepass")

    def putString(self, string: str) -> Self:
        """Write the text and a zero at the position, and set the limit to the end of the text."""
        self._put_string(string.encode(self._encoding, "surrogatepass"))
        return self

    def _string_units(self) -> list[int]:
        return self._values(len(self._string_bytes()) // self._itemsize)


class BoolPointer(TypedPointer[bool]):
    """An array of C++ `bool`."""

    __slots__ = ()
    _ctype, _dtype, _format = "_Bool", "bool", "?"


class BooleanPointer(TypedPointer[bool]):
    """An array of one-byte truth values."""

    __slots__ = ()
    _ctype, _dtype, _format = "_Bool", "bool", "?"


class ShortPointer(TypedPointer[int]):
    """An array of `int16_t`."""

    __slots__ = ()
    _ctype, _dtype, _format = "int16_t", "int16", "h"


class CharPointer(_WideStringPointer):
    """An array of `uint16_t`, or a UTF-16 string."""

    __slots__ = ()
    _ctype, _dtype, _format = "uint16_t", "uint16", "H"
    _encoding = f"utf-16-{sys.byteorder[0]}e"

    def getStringChars(self) -> list[int]:
        return self._string_units()


class IntPointer(_WideStringPointer):
    """An array of `int32_t`, or a UTF-32 string."""

    __slots__ = ()
    _ctype, _dtype, _format = "int32_t", "int32", "i"
    _encoding = f"utf-32-{sys.byteorder[0]}e"

    def getStringCodePoints(self) -> list[int]:
        return self._string_units()


class LongPointer(TypedPointer[int]):
    """An array of `int64_t`."""

    __slots__ = ()
    _ctype, _dtype, _format = "int64_t", "int64", "q"


class CLongPointer(TypedPointer[int]):
    """An array of C's `long`."""

    __slots__ = ()
    _ctype, _dtype, _format = "long", "int64", "l"


class SizeTPointer(TypedPointer[int]):
    """An array of `size_t`."""

    __slots__ = ()
    _ctype, _dtype, _format = "size_t", "uint64", "L"


class FloatPointer(TypedPointer[float]):
    """An array of `float`."""

    __slots__ = ()
    _ctype, _dtype, _format = "float", "float32", "f"


class DoublePointer(TypedPointer[float]):
    """An array of `double`."""

    __slots__ = ()
    _ctype, _dtype, _format = "double", "float64", "d"
