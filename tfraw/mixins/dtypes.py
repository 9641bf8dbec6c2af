"""Element types: TensorFlow's DataType numbers and NumPy's dtypes."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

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
        return _NUMBERS["float32"]
    if dtype is int or dtype is complex or (isinstance(dtype, str) and dtype in ("int", "complex")):
        raise TypeError(f"{dtype!r} does not say how many bits the type has: name one such as int32 or complex64")
    named = getattr(api.DataType, f"DT_{dtype.upper()}", None) if isinstance(dtype, str) else None
    return int(named or data_type_of(np.dtype(dtype)))
