"""Element types: TensorFlow's DataType numbers, NumPy's dtypes, and those that Python values get."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfraw._engine.accepts import is_array_like
from tfraw._engine.registry import api

STRING, RESOURCE, VARIANT = 7, 20, 21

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
    """From a DataType, a `tf.DType`, or anything that NumPy takes for a dtype."""
    dtype = getattr(dtype, "as_datatype_enum", dtype)
    if isinstance(dtype, int):
        return dtype
    if dtype is None:
        raise TypeError("expected a DataType or a NumPy dtype, got None")
    named = getattr(api.DataType, f"DT_{dtype.upper()}", None) if isinstance(dtype, str) else None
    return int(named or data_type_of(np.dtype(dtype)))


def as_array(value: Any) -> NDArray[Any]:
    """From an array of any library. `np.asarray` alone would wrap one that has only DLPack as an object."""
    has_only_dlpack = hasattr(value, "__dlpack__") and not hasattr(value, "__array__")
    if hasattr(getattr(value, "dtype", None), "as_datatype_enum") and hasattr(value, "numpy"):
        value = value.numpy()  # For a scalar, TensorFlow's `__array__` drops trailing NULs, and fails on bfloat16.
        return np.asarray(value, object if isinstance(value, bytes) else None)
    return np.from_dlpack(value) if has_only_dlpack else np.asarray(value)


def array_of(value: Any, data_type: int | None) -> NDArray[Any]:
    """`value` with the given type, or else with its own, or else with the one that `tf.constant` would choose."""
    if hasattr(value, "__array__") or is_array_like(value):
        array = as_array(value)
    else:
        value = _without_foreign_arrays(value, _DEEPEST)
        leaf = _first_leaf(value)
        is_text = data_type == STRING or isinstance(leaf, str | bytes) or getattr(leaf, "dtype", None) == "O"
        # NumPy's own strings would lose trailing NULs.
        array = np.array(value, dtype=object) if is_text else _numbers(value, data_type)
    return array if data_type is None else _cast(array, data_type)


def _without_foreign_arrays(value: Any, depth: int) -> Any:
    """In a list, NumPy takes another library's scalar for an object, and asks for its truth or keeps it whole."""
    if isinstance(value, list | tuple):
        if not depth:
            raise ValueError(f"a tensor cannot be made of lists that are nested more than {_DEEPEST} deep")
        if all(issubclass(kind, _SCALARS) for kind in set(map(type, value))):
            return value
        return [_without_foreign_arrays(item, depth - 1) for item in value]
    if isinstance(value, _SCALARS) or not (hasattr(value, "__array__") or is_array_like(value)):
        return value
    array = as_array(value)
    return array if array.ndim else array[()]


def _first_leaf(value: Any) -> Any:
    for _ in range(_DEEPEST):
        if not isinstance(value, list | tuple) or not value:
            break
        value = value[0]
    return value


def _numbers(value: Any, data_type: int | None) -> NDArray[Any]:
    array = np.array(value)
    kind, leaf = array.dtype.kind, _first_leaf(value)
    if kind in "OSU" or isinstance(leaf, bytearray | memoryview):
        if kind == "O" and all(isinstance(item, int) for item in array.flat):
            raise OverflowError("an integer does not fit in 64 bits")
        raise TypeError(f"a tensor needs all numbers or all strings, which this {type(value).__name__} does not have")
    if kind == "f" and array.size and isinstance(leaf, int) and array.max() >= 2**63:
        items = np.array(value, dtype=object)  # NumPy makes floats of a mix of small and very large integers.
        array = items.astype(np.uint64) if all(isinstance(item, int) for item in items.flat) else array
    if data_type is not None:
        return array
    if hasattr(leaf, "__array__"):  # NumPy widens its type for a Python number beside it, and TensorFlow does not.
        first = np.asarray(leaf).dtype
        if first == array.dtype or first.kind != kind or not _only_mixes_in_python(value, first):
            return array
        narrow = array.astype(first)
        return narrow if kind in "fc" or np.array_equal(narrow, array) else array
    if array.dtype.kind == "i" and array.min(initial=0) >= -(2**31) and array.max(initial=0) < 2**31:
        return array.astype(np.int32)
    return array.astype(np.float32) if array.dtype.kind == "f" else array


def _only_mixes_in_python(value: Any, dtype: np.dtype[Any]) -> bool:
    if isinstance(value, list | tuple):
        return all(_only_mixes_in_python(item, dtype) for item in value)
    return bool(getattr(value, "dtype", dtype) == dtype)


def _kind(dtype: np.dtype[Any]) -> str:
    """NumPy's letter, also for the types of ml_dtypes."""
    return dtype.kind if dtype.kind != "V" else "i" if "int" in dtype.name else "f"


def _cast(array: NDArray[Any], data_type: int) -> NDArray[Any]:
    """Rounds floats, but never drops a fraction, an imaginary part or the high bits of an integer."""
    if data_type_of(array.dtype) == data_type:
        return array
    dtype = numpy_dtype(data_type)
    plain = dtype[0] if dtype.names else dtype
    if array.size and _kind(plain) not in _WIDENING.get(_kind(array.dtype), ""):
        found = "strings" if array.dtype.kind in "OSUT" else f"{array.dtype} values"
        raise TypeError(f"cannot make a tensor of {api.DataTypeString(data_type)} from {found}")
    result = array.astype(plain)
    if _kind(plain) in "iu" and array.size and any(int(f(result)) != int(f(array)) for f in (np.min, np.max)):
        raise OverflowError(f"a value is out of range for {plain}")
    return result.view(dtype) if dtype.names else result
