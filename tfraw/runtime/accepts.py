"""What a parameter accepts: how well a value fits it, for choosing an overload, and why not, for the message.

The generator describes a parameter in a word or two, such as `int32`, `const Tensor` or `in TensorShape`, with `?` at
the end if it takes None. A lower rank is a better fit. Without `exact`, only the value's type is judged.
"""

from __future__ import annotations

import enum
import functools
import operator
from collections.abc import Sequence
from typing import Any

from tfraw.pointers import NULL, BytePointer, Pointer, PointerPointer
from tfraw.runtime.registry import resolve
from tfraw_ffi.names import ref_slot

CONVERSION = 100
_INTEGER_ORDER = ("int32", "int64", "uint64", "uint32", "int16", "uint16", "int8", "uint8", "char")
_FLOAT_ORDER = ("float32", "float64", "float16")


class Accepts:
    depends_on_value = False  # Two values of one type can rank differently.
    nullable = False
    is_pointer = False

    def __init__(self, word: str, key: str) -> None:
        self.word = word
        self.key = key

    def rank(self, value: Any, exact: bool = True) -> int | None:
        if value is None and self.nullable:
            return 0
        return 0 if value is NULL and self.is_pointer else self._rank(value, exact)

    def _rank(self, value: Any, exact: bool) -> int | None:
        return 0

    def expected(self) -> str:
        return self.word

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
        return value._unusable() if isinstance(value, Pointer) else None


def _dtype_of(value: object) -> str:
    """Of a NumPy scalar or array, without importing NumPy."""
    return str(getattr(getattr(value, "dtype", None), "name", ""))


def _is_integer(value: object) -> bool:
    return (
        hasattr(value, "__index__")
        and getattr(value, "ndim", 0) == 0
        and not _dtype_of(value).startswith(("f", "b", "c"))
    )


class _Integer(Accepts):
    depends_on_value = True

    @functools.cached_property
    def range(self) -> range:
        bits = 8 if self.word == "char" else int(self.word.partition("int")[2])
        return range(2**bits) if self.word.startswith("u") else range(-(2 ** (bits - 1)), 2 ** (bits - 1))

    def _rank(self, value: Any, exact: bool) -> int | None:
        if not _is_integer(value) or (exact and operator.index(value) not in self.range):
            return None
        if _dtype_of(value) == self.word:
            return 0
        return 1 + _INTEGER_ORDER.index(self.word) + 10 * isinstance(value, bool | enum.Enum)

    def expected(self) -> str:
        return "an int"

    def _problem_with_value(self, value: Any) -> Exception | None:
        return None if operator.index(value) in self.range else OverflowError(f"{value} does not fit in {self.word}")


class _Float(Accepts):
    def _rank(self, value: Any, exact: bool) -> int | None:
        if _dtype_of(value) == self.word and value.ndim == 0:
            return 0
        is_float = isinstance(value, float) or ("float" in _dtype_of(value) and value.ndim == 0)
        return _FLOAT_ORDER.index(self.word) + (1 if is_float else 30) if is_float or _is_integer(value) else None

    def expected(self) -> str:
        return "a number"


class _Bool(Accepts):
    depends_on_value = True

    def _rank(self, value: Any, exact: bool) -> int | None:
        if isinstance(value, bool) or (_dtype_of(value) == "bool" and value.ndim == 0):
            return 0
        return 40 if _is_integer(value) and (not exact or value in (0, 1)) else None

    def expected(self) -> str:
        return "a bool"


class _Enum(Accepts):
    def _rank(self, value: Any, exact: bool) -> int | None:
        if isinstance(value, enum.Enum):
            return 0 if isinstance(value, resolve(self.key)) else 50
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
    return is_buffer(value) and memoryview(value).ndim > 0


class _String(Accepts):
    def _rank(self, value: Any, exact: bool) -> int | None:
        if isinstance(value, str | bytes | bytearray | memoryview | BytePointer):
            return int(self.word == "c_string")
        is_string_object = hasattr(type(value), "getStringBytes")
        return 3 * CONVERSION if is_string_object or (_is_array(value)) else None

    def expected(self) -> str:
        return "a str or bytes"


class _Object(Accepts):
    """`const`, `mutable` and `move` take a wrapper. `in` and `out` also take what converts to one."""

    is_pointer = True

    def __init__(self, word: str, key: str) -> None:
        super().__init__(word, key)
        self.writes = word in ("mutable", "move", "out")
        self.converts = word in ("in", "out")
        self.depends_on_value = self.writes
        self._attribute = ref_slot(key, writing=False)

    def _rank(self, value: Any, exact: bool) -> int | None:
        if hasattr(type(value), self._attribute):
            if exact and self.writes and hasattr(value, "_p") and value._unusable(True):
                return None
            return 2 * type(value).__mro__.index(resolve(self.key)) + (not self.writes)
        if not self.converts or (self.writes and not isinstance(value, list | dict | set | bytearray | BytePointer)):
            return None
        rank = rank_conversion(resolve(self.key), value, exact)
        return None if rank is None else CONVERSION + rank

    def expected(self) -> str:
        return f"a {self.key} or something that converts to one" if self.converts else f"a {self.key}"

    def _problem_with_value(self, value: Any) -> Exception | None:
        return value._unusable(self.writes) if isinstance(value, Pointer) else None


class _Structs(_Object):
    def _rank(self, value: Any, exact: bool) -> int | None:
        return CONVERSION if isinstance(value, list | tuple) else super()._rank(value, exact)


def rank_conversion(cls: Any, value: Any, exact: bool) -> int | None:
    if cls._native.key in getattr(type(value), "_conversions", ()):
        return 0
    rank: int | None = cls._rank_source(value, exact)
    return rank


class _Memory(Accepts):
    """An array of numbers, or raw memory."""

    is_pointer = True

    def _rank(self, value: Any, exact: bool) -> int | None:
        wanted = resolve_pointer(self.key or "Pointer")
        if isinstance(value, Pointer):
            if self.key:
                return 0 if holds_same_numbers(type(value), wanted) else None
            return 0 if type(value) is Pointer else 60
        if _is_array(value):
            return 60 if not self.key or wanted._same_format(memoryview(value)) else 2 * CONVERSION
        is_list = self.word == "read_numbers" and isinstance(value, Sequence) and not isinstance(value, str)
        return 2 * CONVERSION if is_list else None

    def expected(self) -> str:
        return f"a {self.key or 'Pointer'} or an array"

    def _problem_with_value(self, value: Any) -> Exception | None:
        return value._unusable(self.word.startswith("write")) if isinstance(value, Pointer) else None


def resolve_pointer(name: str) -> Any:
    import tfraw.pointers

    return getattr(tfraw.pointers, name)


def holds_same_numbers(cls: Any, wanted: Any) -> bool:
    """Signedness aside, as JavaCPP has no unsigned pointers."""
    kinds = [getattr(pointer, "_dtype", "?")[0].replace("u", "i") for pointer in (cls, wanted)]
    return bool(cls._itemsize == wanted._itemsize and kinds[0] == kinds[1])


class _Slots(Accepts):
    is_pointer = True

    def _rank(self, value: Any, exact: bool) -> int | None:
        if isinstance(value, PointerPointer):
            return 0
        if isinstance(value, Pointer):
            return 20 if not self.key or issubclass(type(value), resolve(self.key)) else None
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


_KINDS: dict[str, type[Accepts]] = {
    **dict.fromkeys(_INTEGER_ORDER, _Integer),
    **dict.fromkeys(_FLOAT_ORDER, _Float),
    **dict.fromkeys(("string", "c_string"), _String),
    **dict.fromkeys(("const", "mutable", "move", "in", "out"), _Object),
    **dict.fromkeys(("read_numbers", "write_numbers", "read_memory", "write_memory"), _Memory),
    "bool": _Bool,
    "enum": _Enum,
    "slots": _Slots,
    "structs": _Structs,
    "callable": _Callable,
    "object": Accepts,
}


@functools.cache
def accepts(description: str) -> Accepts:
    word, _, key = description.removesuffix("?").partition(" ")
    found = _KINDS[word](word, key)
    found.nullable = description.endswith("?")
    found.is_pointer |= word == "c_string"
    return found
