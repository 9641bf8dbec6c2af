"""What a parameter accepts: how well a value fits it, for choosing an overload, and why not, for the message.

A lower rank is a better fit. Without `exact`, only the value's type is judged, or an array's `outline`.
"""

from __future__ import annotations

import enum
import functools
import numbers
import operator
from collections.abc import Sequence
from typing import Any

from tfraw._engine.resolving import Resolve, pointer_class
from tfraw.pointers import NULL, BytePointer, Pointer, PointerPointer
from tfraw.pointers.floats import overflows
from tfraw_ffi import plans
from tfraw_ffi._native import NULL_REF
from tfraw_ffi.table import TEXT_KEY

CONVERSION = 100
_NO_ARRAYS = (Pointer, str, bytes, bytearray, int, float)
_INTEGER_ORDER = ("int32", "int64", "uint64", "uint32", "int16", "uint16", "int8", "uint8", "char")


class Accepts:
    depends_on_value = False  # Two values of one type can rank differently.
    nullable = False
    may_be_empty = False
    is_pointer = False
    writes = False

    passing: plans.Passing

    def rank(self, value: Any, exact: bool = True) -> int | None:
        if value is None and (self.nullable or self.may_be_empty):
            return 0
        return 0 if value is NULL and self.is_pointer else self._rank(value, exact)

    def _rank(self, value: Any, exact: bool) -> int | None:
        return 0

    def expected(self) -> str:
        return "any object"

    def problem(self, value: Any) -> Exception | None:
        """Completes "argument x: ..."."""
        if self.rank(value, exact=False) is not None:
            return self._problem_with_value(value) if value is not None and value is not NULL else None
        if value is None and self.is_pointer:
            return TypeError(
                f"expected {self.expected()}, got None; tfraw.NULL passes a null pointer, at your own risk"
            )
        return TypeError(f"expected {self.expected()}, got {type(value).__name__}")

    def _problem_with_value(self, value: Any) -> Exception | None:
        return value._unusable(self.writes) if isinstance(value, Pointer) else None


def dtype_of(value: object) -> str:
    """Of a NumPy scalar or array, without importing NumPy."""
    dtype = getattr(value, "dtype", "")
    return "" if callable(dtype) else str(getattr(dtype, "name", dtype)).rpartition(".")[2]


def is_scalar(value: object) -> bool:
    return bool(getattr(value, "ndim", len(getattr(value, "shape", None) or ())) == 0)


def _is_integer(value: object) -> bool:
    return hasattr(value, "__index__") and is_scalar(value) and dtype_of(value) in ("", *_INTEGER_ORDER)


def is_count(value: object) -> bool:
    """Whether it stands for a count or an index where a value would do too: an integer of Python's or NumPy's."""
    return _is_integer(value) and not isinstance(value, bool | enum.Enum | Pointer)


def integer_range(number: str) -> range:
    bits = 8 if number == "char" else int(number.partition("int")[2])
    return range(2**bits) if number.startswith("u") else range(-(2 ** (bits - 1)), 2 ** (bits - 1))


class _Integer(Accepts):
    depends_on_value = True

    def __init__(self, number: str) -> None:
        self._number, self.range = number, integer_range(number)

    def _rank(self, value: Any, exact: bool) -> int | None:
        if not _is_integer(value) or (exact and operator.index(value) not in self.range):
            return None
        if dtype_of(value) == self._number:
            return 0
        return 1 + _INTEGER_ORDER.index(self._number) + 10 * isinstance(value, bool | enum.Enum)

    def expected(self) -> str:
        return "an int"

    def _problem_with_value(self, value: Any) -> Exception | None:
        return None if operator.index(value) in self.range else OverflowError(f"{value} does not fit in {self._number}")


class _Float(Accepts):
    def __init__(self, number: str) -> None:
        self._number, self.depends_on_value = number, number != "float64"

    def _rank(self, value: Any, exact: bool) -> int | None:
        rank = self._rank_of_type(value)
        return None if rank is not None and exact and overflows(value, self._number) else rank

    def _rank_of_type(self, value: Any) -> int | None:
        own, place = dtype_of(value), plans.FLOATS.index(self._number)
        if "float" not in own or not is_scalar(value):
            return 1 + place if isinstance(value, float) else 30 + place if _is_integer(value) else None
        own = own.replace("float128", "float64")  # A `long double` crosses as a double.
        # An 8-bit float would rather become a tensor, which keeps its type.
        return 0 if own == self._number else 1 + place + 2 * CONVERSION * (own not in plans.FLOATS)

    def expected(self) -> str:
        return "a number"

    def _problem_with_value(self, value: Any) -> Exception | None:
        return OverflowError(f"{value} does not fit in {self._number}") if overflows(value, self._number) else None


class _Bool(Accepts):
    depends_on_value = True

    def _rank(self, value: Any, exact: bool) -> int | None:
        if isinstance(value, bool) or (dtype_of(value) == "bool" and is_scalar(value)):
            return 0
        return 40 if _is_integer(value) and (not exact or value in (0, 1)) else None

    def expected(self) -> str:
        return "a bool"


class _Enum(Accepts):
    def __init__(self, key: str, resolve: Resolve) -> None:
        self.key, self._resolve = key, resolve

    def _rank(self, value: Any, exact: bool) -> int | None:
        if isinstance(value, enum.Enum):
            return 0 if isinstance(value, self._resolve(self.key)) else 50
        return 25 if _is_integer(value) and not isinstance(value, bool) else None

    def expected(self) -> str:
        return f"a {self.key}"


def is_buffer(value: Any) -> bool:
    try:
        memoryview(value)
    except (TypeError, ValueError):
        return False
    return True


def _is_array(value: Any) -> bool:
    """NumPy's scalars have buffers too."""
    return isinstance(value, memoryview) or (is_buffer(value) and memoryview(value).ndim > 0)


def is_array_like(value: Any) -> bool:
    """Whether it is an array of any library, as opposed to a wrapper, a number or a string."""
    if isinstance(value, _NO_ARRAYS) or hasattr(value, "getStringBytes"):
        return False
    if hasattr(value, "__array__") or hasattr(value, "__array_interface__") or hasattr(value, "__dlpack__"):
        return True
    # Plain bytes, as in an mmap, have no type of element. An `array.array` has.
    return _is_array(value) and (memoryview(value).format not in ("B", "c", "<c") or hasattr(value, "typecode"))


def outline(value: Any) -> tuple[object, ...] | None:
    """What an array's rank depends on besides its class and its numbers. None for any other value."""
    if isinstance(value, numbers.Number) or not (isinstance(value, memoryview) or is_array_like(value)):
        return None
    return is_scalar(value), *(getattr(value, name, None) for name in ("dtype", "format", "typecode"))


def _has_bytes(value: Any) -> bool:
    return _is_array(value) and memoryview(value).format.lstrip("@=<>|") in ("B", "b", "c")


class _String(Accepts):
    def __init__(self, is_c_string: bool, is_path: bool = False) -> None:
        self.is_pointer, self._is_path = is_c_string, is_path

    def _rank(self, value: Any, exact: bool) -> int | None:
        if isinstance(value, str | bytes | bytearray | memoryview | BytePointer):
            return 3 * CONVERSION if is_array_like(value) else int(self.is_pointer) + 2 * self._is_path
        if hasattr(type(value), "__fspath__"):
            return 0 if self._is_path else 3 * CONVERSION
        is_string_object = hasattr(type(value), "getStringBytes") or TEXT_KEY in getattr(
            type(value), "_conversions", ()
        )
        return 3 * CONVERSION if is_string_object or _has_bytes(value) else None

    def expected(self) -> str:
        return "a path, a str or bytes" if self._is_path else "a str or bytes"


class _Object(Accepts):
    is_pointer = True

    def __init__(self, key: str, resolve: Resolve, writes: bool = False, converts: bool = False) -> None:
        self.key, self._resolve, self.converts = key, resolve, converts
        self.writes = self.depends_on_value = writes

    def _rank(self, value: Any, exact: bool) -> int | None:
        if _stands_for(value, self.key):
            if exact and self.writes and value._tf_ref.address and value._unusable(True):
                return None
            lineage, cls = type(value).__mro__, self._resolve(self.key)
            return 2 * (lineage.index(cls) if cls in lineage else 1) + (not self.writes)
        if self.converts and self.writes and is_place_for(self._resolve(self.key), value):
            return CONVERSION
        if not self.converts or (self.writes and not isinstance(value, list | dict | set | bytearray | BytePointer)):
            return None
        cls = self._resolve(self.key)
        if isinstance(value, str | bytes) and hasattr(cls, "getStringBytes"):  # Text that C++ keeps is still text.
            return 0
        rank = rank_conversion(cls, value, exact)
        return None if rank is None else CONVERSION + rank

    def derives_from(self, other: _Object) -> bool:
        return other.key in self._resolve(self.key)._native.upcasts

    def expected(self) -> str:
        return f"a {self.key} or something that converts to one" if self.converts else f"a {self.key}"


def is_nearer(one: Accepts, other: Accepts, value: Any) -> bool | None:
    """True if `one` takes `value` as a nearer base. None if they differ in no more than a number's width."""
    if one is other or (type(one) is type(other) and isinstance(one, _Integer | _Float) and not dtype_of(value)):
        return None
    if not (isinstance(one, _Object) and isinstance(other, _Object)):
        return False
    if not (_stands_for(value, one.key) and _stands_for(value, other.key)):
        return False
    return None if one.key == other.key and one.writes == other.writes else one.derives_from(other)


def is_place_for(box: Any, value: Any) -> bool:
    """Whether `value` is a `T.null()`, which a call that fills this `shared_ptr<T>` replaces."""
    is_null = isinstance(value, Pointer) and value._tf_ref is NULL_REF
    return is_null and hasattr(box, "_shares") and box._native.parts[0].rank(value, exact=False) is not None


def _stands_for(value: Any, key: str) -> bool:
    """Like `isinstance`, but it loads no class."""
    native = value._native if isinstance(value, Pointer) else None
    return native is not None and (key == native.key or key in native.upcasts)


class _Structs(_Object):
    def _rank(self, value: Any, exact: bool) -> int | None:
        return CONVERSION if isinstance(value, list | tuple) else super()._rank(value, exact)


class _ComplexArray(_Object):
    def __init__(self, key: str, resolve: Resolve, writes: bool, dtype: str) -> None:
        super().__init__(key, resolve, writes)
        self._dtype = dtype

    def _rank(self, value: Any, exact: bool) -> int | None:
        if isinstance(value, Pointer):
            return super()._rank(value, exact)
        if dtype_of(value) == self._dtype:
            return 0
        is_convertible = isinstance(value, list | tuple | complex) or dtype_of(value).startswith("complex")
        return 2 * CONVERSION if is_convertible and not self.writes else None

    def expected(self) -> str:
        return f"an array of {self._dtype}"


def rank_conversion(cls: Any, value: Any, exact: bool) -> int | None:
    if cls._native.key in getattr(type(value), "_conversions", ()):
        return 0
    rank: int | None = cls._rank_source(value, exact)
    return rank


class _Memory(Accepts):
    """An array of numbers, or raw memory."""

    is_pointer = True

    def __init__(self, pointer: str | None, writes: bool, takes_text: bool = False) -> None:
        self.key, self.writes, self._takes_text = pointer, writes, takes_text

    def _rank(self, value: Any, exact: bool) -> int | None:
        if self._takes_text and isinstance(value, str):
            return 3
        wanted = pointer_class(self.key or "Pointer")
        if isinstance(value, Pointer):
            if self.key:
                return 0 if holds_same_numbers(type(value), wanted) else None
            return 0 if type(value) is Pointer else 60
        if _is_array(value):
            return 60 if not self.key or wanted._same_format(memoryview(value)) else 2 * CONVERSION
        is_list = self.key and not self.writes and isinstance(value, Sequence) and not isinstance(value, str)
        return 2 * CONVERSION if is_list else None

    def expected(self) -> str:
        return f"a {self.key or 'Pointer'} or an array"


def holds_same_numbers(cls: Any, wanted: Any) -> bool:
    """Signedness aside, as JavaCPP has no unsigned pointers."""
    kinds = [getattr(pointer, "_dtype", "?")[0].replace("u", "i") for pointer in (cls, wanted)]
    return bool(cls._itemsize == wanted._itemsize and kinds[0] == kinds[1])


class _Slots(Accepts):
    is_pointer = True

    def __init__(self, key: str | None, resolve: Resolve) -> None:
        self.key, self._resolve = key, resolve

    def _rank(self, value: Any, exact: bool) -> int | None:
        if isinstance(value, PointerPointer):
            return 0
        if isinstance(value, Pointer):
            return 20 if not self.key or issubclass(type(value), self._resolve(self.key)) else None
        return 2 * CONVERSION if isinstance(value, list | tuple) else None

    def expected(self) -> str:
        return f"a PointerPointer, a list or {self.key or 'Pointer'}.null()"

    def _problem_with_value(self, value: Any) -> Exception | None:
        return value._unusable() if isinstance(value, PointerPointer) else None


class _Callable(Accepts):
    is_pointer = True

    def _rank(self, value: Any, exact: bool) -> int | None:
        return 0 if callable(value) else None

    def expected(self) -> str:
        return "a callable"


TEXT: Accepts = _String(is_c_string=False)


def accepts(parameter: plans.Parameter, resolve: Resolve) -> Accepts:
    """Equal parameters share one."""
    return _shared(parameter.passing, parameter.nullable, resolve)


@functools.cache
def _shared(passing: plans.Passing, nullable: bool, resolve: Resolve) -> Accepts:
    found = _for_passing(passing, resolve)
    found.passing, found.nullable = passing, nullable
    return found


def _for_passing(passing: plans.Passing, resolve: Resolve) -> Accepts:
    match passing:
        case plans.Number(number):
            return _Bool() if number == "bool" else _Float(number) if number in plans.FLOATS else _Integer(number)
        case plans.Enumerator(key):
            return _Enum(key, resolve)
        case plans.Text() | plans.CText():
            return _String(isinstance(passing, plans.CText), passing == plans.Text(is_path=True))
        case plans.Object(key, writable):
            return _Object(key, resolve, writable)
        case plans.Structs(key, writable, str(dtype)):
            return _ComplexArray(key, resolve, writable, dtype)
        case plans.Structs(key, writable):
            return _Object(key, resolve, writes=True) if writable else _Structs(key, resolve)
        case plans.Convertible(key) | plans.Fillable(key):
            wanted = _Object(key, resolve, writes=isinstance(passing, plans.Fillable), converts=True)
            wanted.may_be_empty = isinstance(passing, plans.Convertible) and passing.may_be_empty
            return wanted
        case plans.Numbers(pointer, writable, encoding):
            return _Memory(pointer, writable, encoding is not None)
        case plans.Memory(writable):
            return _Memory(None, writable)
        case plans.Slots(key):
            return _Slots(key, resolve)
        case plans.Callback():
            return _Callable()
        case plans.Context():
            return Accepts()
