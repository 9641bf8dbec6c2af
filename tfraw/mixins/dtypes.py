"""Element types: TensorFlow's DataType numbers, NumPy's dtypes, and those that Python values get."""

from __future__ import annotations

import functools
import itertools
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfraw._engine.accepts import is_array_like
from tfraw._engine.registry import api

STRING, RESOURCE, VARIANT = 7, 20, 21
REFERENCE_TYPES = 100  # What a DataType is raised by to be a reference.

# The numbers are part of TensorFlow's file formats, so they never change.
_NUMPY_NAMES = {
    1: "float32", 2: "float64", 3: "int32", 4: "uint8", 5: "int16", 6: "int8", STRING: "object", 8: "complex64",
    9: "int64", 10: "bool", 17: "uint16", 18: "complex128", 19: "float16", 22: "uint32", 23: "uint64",
}  # fmt: skip
_NUMBERS = {name: number for number, name in _NUMPY_NAMES.items()}
# As in TensorFlow's Python API, a quantized type is a record with one field of its name.
_QUANTIZED = {"qint8": "int8", "quint8": "uint8", "qint16": "int16", "quint16": "uint16", "qint32": "int32"}
_DEEPEST = 64  # A list can contain itself.
_SCALARS = (int, float, complex, str, bytes, np.generic)
_FLOAT, _INT64 = _NUMBERS["float32"], _NUMBERS["int64"]
_WIDENING = {"b": "b", "i": "iufc", "u": "iufc", "f": "fc", "c": "c"}  # The kinds that a Python value can take.


@functools.cache
def numpy_dtype(data_type: int) -> np.dtype[Any]:
    if data_type in _NUMPY_NAMES:
        return np.dtype(_NUMPY_NAMES[data_type])
    name = api.DataTypeString(data_type)
    if name in _QUANTIZED:
        return np.dtype([(name, _QUANTIZED[name])])
    import ml_dtypes

    if not hasattr(ml_dtypes, name):
        raise TypeError(f"NumPy has no dtype for a tensor of {name}")
    scalar_type: type[np.generic] = getattr(ml_dtypes, name)
    return np.dtype(scalar_type)


@functools.cache
def data_type_of(dtype: np.dtype[Any]) -> int:
    if dtype.kind in "OSUT":
        return STRING
    name = dtype.names[0] if dtype.names else dtype.name
    number = _NUMBERS.get(name) or getattr(api.DataType, f"DT_{name.upper()}", None)
    if number is None or numpy_dtype(number) not in (dtype, dtype.newbyteorder()):
        raise TypeError(f"TensorFlow has no type for NumPy's {dtype}; convert the array with astype()")
    return int(number)


def as_data_type(dtype: Any) -> int:
    """From a DataType, a `tf.DType`, or what NumPy takes for a dtype. `float` is float32, as in TensorFlow."""
    dtype = getattr(dtype, "as_datatype_enum", dtype)
    if isinstance(dtype, int):
        return dtype
    if dtype is None:
        raise TypeError("expected a DataType or a NumPy dtype, got None")
    if dtype is float:
        return _FLOAT
    if dtype is int or dtype is complex or (isinstance(dtype, str) and dtype in ("int", "complex")):
        raise TypeError(f"{dtype!r} does not say how many bits the type has: name one such as int32 or complex64")
    named = getattr(api.DataType, f"DT_{dtype.upper()}", None) if isinstance(dtype, str) else None
    return int(named or data_type_of(np.dtype(dtype)))


def as_array(value: Any) -> NDArray[Any]:
    """From an array of any library. `np.asarray` alone would wrap one that has only DLPack as an object."""
    has_only_dlpack = hasattr(value, "__dlpack__") and not hasattr(value, "__array__")
    if hasattr(getattr(value, "dtype", None), "as_datatype_enum") and hasattr(value, "numpy"):
        value, has_only_dlpack = value.numpy(), False  # Its `__array__` drops a scalar's NULs, and fails on bfloat16.
    if isinstance(value, str | bytes):
        return np.array([value], object).reshape(())  # NumPy's own strings would lose trailing NULs.
    return np.from_dlpack(value) if has_only_dlpack else np.asarray(value)


def array_of(value: Any, data_type: int | None) -> NDArray[Any]:
    """`value` with the given type, or else with its own, or else with the one that `tf.constant` would choose."""
    if hasattr(value, "__array__") or is_array_like(value):
        array = as_array(value)
        return array if data_type is None else _cast(array, data_type)
    leaves = _Leaves(value)
    data_type = leaves.own_type if data_type is None else data_type
    if data_type == STRING or leaves.kinds == {"s"}:
        array = np.array(leaves.nest, object)
        return array if data_type is None else _cast(array, data_type)
    array = _numbers(leaves, data_type)
    return _cast(array, _inferred_type(leaves, array) if data_type is None else data_type)


class _Leaves:
    """What a scalar or nested sequences consist of."""

    def __init__(self, value: Any) -> None:
        self.types: dict[type, None] = {}  # In the order in which they occur.
        self.own_type: int | None = None  # That of the first tensor among them, to which the others adapt.
        self.nest = self._read(value, _DEEPEST)
        self.kinds = set(map(_scalar_kind, self.types))

    def _read(self, value: Any, depth: int) -> Any:
        if isinstance(value, list | tuple):
            if not depth:
                raise ValueError(f"a tensor cannot be made of lists that are nested more than {_DEEPEST} deep")
            types = dict.fromkeys(map(type, value))
            if not all(issubclass(each, _SCALARS) for each in types):
                return [self._read(item, depth - 1) for item in value]
            self.types |= types
            return value
        if isinstance(value, os.PathLike):
            value = os.fsencode(value)
        elif not isinstance(value, _SCALARS) and (hasattr(value, "__array__") or is_array_like(value)):
            return self._read_array(value)
        elif _is_other_sequence(value):
            return self._read(list(value), depth)
        self.types[type(value)] = None
        return value

    def _read_array(self, value: Any) -> Any:
        """In a list, NumPy would take another library's scalar for an object, and ask for its truth."""
        array = as_array(value)
        if self.own_type is None and not isinstance(value, np.ndarray):
            self.own_type = data_type_of(array.dtype)
        if array.dtype == object:
            return self._read(array.tolist(), _DEEPEST) if array.size else array
        if array.size:
            self.types[array.dtype.type] = None
        return array if array.ndim else array[()]


def _is_other_sequence(value: Any) -> bool:
    """A range, say, a shape or a vector."""
    if isinstance(value, (*_SCALARS, bytearray, memoryview)) or hasattr(value, "keys"):
        return False
    return hasattr(value, "__len__") and hasattr(value, "__getitem__")


@functools.cache
def _scalar_kind(scalar_type: Any) -> str:
    """As `_kind`, but `i` for all integers, `s` for strings, and `?` for what no tensor can hold."""
    if issubclass(scalar_type, str | bytes):
        return "s"
    if issubclass(scalar_type, np.generic):
        return _kind(np.dtype(scalar_type)).replace("u", "i")
    kinds = {"b": bool, "i": int, "f": float, "c": complex}
    return next((kind for kind, base in kinds.items() if issubclass(scalar_type, base)), "?")


def _numbers(leaves: _Leaves, data_type: int | None) -> NDArray[Any]:
    """With a dtype that holds each integer exactly, unless they are to become floats."""
    if not leaves.kinds <= set("bifc"):
        found = ", ".join(each.__name__ for each in leaves.types)
        raise TypeError(f"a tensor needs all numbers or all strings, not {found}")
    array = np.array(leaves.nest)
    if leaves.kinds & {"f", "c"}:
        return array if array.dtype != object else array.astype(complex if "c" in leaves.kinds else float)
    wanted = "i" if data_type is None else _kind(numpy_dtype(data_type))
    if leaves.kinds == {"b"}:
        return array if data_type is None or wanted == "b" else array.astype(np.int8)
    if _kind(array.dtype) in "iu" or not array.size:
        return array
    if wanted in "fc":
        return array.astype(float)
    # NumPy makes floats of a mix of signed and unsigned integers.
    exact = list(map(int, np.array(leaves.nest, object).flat))
    if max(exact) >= (2**63 if min(exact) < 0 else 2**64) or min(exact) < -(2**63):
        raise OverflowError("an integer does not fit in 64 bits")
    return np.array(exact, np.int64 if min(exact) < 0 else np.uint64).reshape(array.shape)


def _inferred_type(leaves: _Leaves, array: NDArray[Any]) -> int:
    """The first element decides, but for a float among integers."""
    first = next(iter(leaves.types), float)
    kind = _scalar_kind(first)
    mixes_bools = len(leaves.kinds) > 1 and (kind == "b" or np.bool_ in leaves.types)
    if mixes_bools or ("c" in leaves.kinds and kind != "c"):
        found = ", ".join(each.__name__ for each in leaves.types)
        raise TypeError(f"a mix of {found} has no type of its own: give a dtype")
    if kind == "c":
        return _NUMBERS["complex128"]
    is_numpys_own = issubclass(first, np.number)
    if kind == "b" or first in (np.float16, np.float64) or (issubclass(first, np.generic) and not is_numpys_own):
        return data_type_of(np.dtype(first))
    if kind == "f":
        return _FLOAT
    if "f" in leaves.kinds:
        if float(abs(array).max()) < 2**63:
            return _FLOAT
        items = np.array(leaves.nest, object).flat
        first_integers = itertools.takewhile(lambda each: isinstance(each, int | np.integer), items)
        if all(-(2**63) <= int(each) < 2**63 for each in first_integers):
            return _FLOAT
        raise OverflowError("an integer does not fit in 64 bits")
    return _NUMBERS["int32"] if int(array.min()) >= -(2**31) and int(array.max()) < 2**31 else _INT64


def _kind(dtype: np.dtype[Any]) -> str:
    """NumPy's letter, also for the types of ml_dtypes."""
    return dtype.kind if dtype.kind != "V" else "i" if "int" in dtype.name else "f"


def _cast(array: NDArray[Any], data_type: int) -> NDArray[Any]:
    """Rounds floats, but never to infinity, and never drops a fraction, an imaginary part or an integer's high bits."""
    if data_type_of(array.dtype) == data_type:
        return array
    dtype = numpy_dtype(data_type)
    plain = dtype[0] if dtype.names else dtype
    if array.size and _kind(plain) not in _WIDENING.get(_kind(array.dtype), ""):
        found = "strings" if array.dtype.kind in "OSUT" else f"{array.dtype} values"
        raise TypeError(f"cannot make a tensor of {api.DataTypeString(data_type)} from {found}")
    with np.errstate(over="ignore", invalid="ignore"):
        result = array.astype(plain)
        if array.size and _overflowed(array, result):
            raise OverflowError(f"a value is out of range for {plain}")
    return result.view(dtype) if dtype.names else result


def _overflowed(array: NDArray[Any], result: NDArray[Any]) -> bool:
    if _kind(result.dtype) in "iu":
        return any(int(extreme(result)) != int(extreme(array)) for extreme in (np.min, np.max))
    finite = np.isfinite(result)
    return not finite.all() and bool((np.isfinite(array) & ~finite).any())
