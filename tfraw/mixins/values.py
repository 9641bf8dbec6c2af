"""Tensors from Python values. The shim's `values.h` chooses their type and converts the numbers.

C reads evenly nested lists of Python's own numbers and strings, and plain arrays. Anything else is made an array here.
"""

from __future__ import annotations

import functools
import itertools
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfraw._engine.accepts import is_array_like
from tfraw._tensors import tensor_of_value
from tfraw.mixins import arrays
from tfraw.mixins.dtypes import STRING, data_type_of, numpy_dtype

_DEEPEST = 64  # A list can contain itself.
_SCALARS = (int, float, complex, str, bytes, np.generic)


def tensor_of(value: Any, data_type: int) -> Any:
    """For a value that C does not read. Without a type, which is 0, it gets the one that `tf.constant` would choose."""
    if isinstance(value, np.ndarray) and value.dtype == object and value.size and data_type not in (0, STRING):
        value = value.tolist()  # It may hold numbers.
    is_loose = not (hasattr(value, "__array__") or is_array_like(value))
    if is_loose:
        leaves = _Leaves(value)
        data_type = data_type or leaves.own_type
        is_text = data_type == STRING or leaves.kinds == {"s"}
        array = np.array(leaves.nest, object) if is_text else _numbers(leaves, data_type)
        data_type = data_type or (STRING if is_text else _type_of_first(leaves, array))
    else:
        array = as_array(value)
    own = data_type_of(array.dtype)
    if data_type == own or not (data_type or is_loose):
        return arrays.copied(array)
    plain = arrays.view(arrays.copied(array)) if own == STRING else np.require(array, numpy_dtype(own), "C")
    return tensor_of_value(plain, data_type, is_loose)


def as_array(value: Any) -> NDArray[Any]:
    """From an array of any library. `np.asarray` alone would wrap one that has only DLPack as an object."""
    has_only_dlpack = hasattr(value, "__dlpack__") and not hasattr(value, "__array__")
    if hasattr(getattr(value, "dtype", None), "as_datatype_enum") and hasattr(value, "numpy"):
        value, has_only_dlpack = value.numpy(), False  # Its `__array__` drops a scalar's NULs, and fails on bfloat16.
    if isinstance(value, str | bytes):
        return np.array([value], object).reshape(())  # NumPy's own strings would lose trailing NULs.
    return np.from_dlpack(value) if has_only_dlpack else np.asarray(value)


class _Leaves:
    """What a scalar or nested sequences consist of."""

    def __init__(self, value: Any) -> None:
        self.types: dict[type, None] = {}  # In the order in which they occur.
        self.own_type = 0  # That of the first tensor among them, to which the others adapt.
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
        if not self.own_type and not isinstance(value, np.ndarray):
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


def _numbers(leaves: _Leaves, data_type: int) -> NDArray[Any]:
    """With a dtype that holds each integer exactly, unless they are to become floats."""
    if not leaves.kinds <= set("bifc"):
        found = ", ".join(each.__name__ for each in leaves.types)
        raise TypeError(f"a tensor needs all numbers or all strings, not {found}")
    array = np.array(leaves.nest)
    if leaves.kinds & {"f", "c"}:
        return array if array.dtype != object else array.astype(complex if "c" in leaves.kinds else float)
    if _kind(array.dtype) in "biu" or not array.size:
        return array
    if data_type and _kind(numpy_dtype(data_type)) in "fc":
        return array.astype(float)
    # NumPy makes floats of a mix of signed and unsigned integers.
    exact = list(map(int, np.array(leaves.nest, object).flat))
    if max(exact) >= (2**63 if min(exact) < 0 else 2**64) or min(exact) < -(2**63):
        raise OverflowError("an integer does not fit in 64 bits")
    return np.array(exact, np.int64 if min(exact) < 0 else np.uint64).reshape(array.shape)


def _type_of_first(leaves: _Leaves, array: NDArray[Any]) -> int:
    """The type that a first element of NumPy's gives to all, or else 0. Like `tf.constant`, it refuses some mixes."""
    first = next(iter(leaves.types), np.float32)
    kind = _scalar_kind(first)
    mixes_bools = len(leaves.kinds) > 1 and (kind == "b" or np.bool_ in leaves.types)
    if mixes_bools or ("c" in leaves.kinds and kind != "c"):
        found = ", ".join(each.__name__ for each in leaves.types)
        raise TypeError(f"a mix of {found} has no type of its own: give a dtype")
    if kind == "c":
        return data_type_of(np.dtype(complex))
    if issubclass(first, np.generic) and not issubclass(first, np.integer | np.longdouble):
        return data_type_of(np.dtype(first))
    if kind == "i" and "f" in leaves.kinds and not float(abs(array).max()) < 2**63:
        items = np.array(leaves.nest, object).flat
        first_integers = itertools.takewhile(lambda each: isinstance(each, int | np.integer), items)
        if not all(-(2**63) <= int(each) < 2**63 for each in first_integers):
            raise OverflowError("an integer does not fit in 64 bits")
    return 0


def _kind(dtype: np.dtype[Any]) -> str:
    """NumPy's letter, also for the types of ml_dtypes."""
    return dtype.kind if dtype.kind != "V" else "i" if "int" in dtype.name else "f"
