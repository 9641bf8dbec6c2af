"""Packs all the inputs of a call for one crossing. The shim's `helpers/packing.h` describes the records."""

from __future__ import annotations

import functools
import struct
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from tfraw._engine.registry import api
from tfraw.mixins import arrays
from tfraw.mixins.dtypes import data_type_of
from tfraw.pointers.accounting import unscoped

_TENSOR, _LIST = struct.pack("q", -1), -2
_Array, _Tensor, _Tensors = np.ndarray, api.Tensor, api.TensorVector
with unscoped():
    _NO_TENSORS = _Tensors()


class ListOf(NamedTuple):
    """Goes before the elements of a list input."""

    length: int


@functools.lru_cache(maxsize=1024)
def _head(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes | None:
    """What goes before the bytes of an array, if it is one that is quickest copied."""
    if arrays.small_layout(dtype, shape) is None:
        return None
    return struct.pack(f"{2 + len(shape)}q", data_type_of(dtype), len(shape), *shape)


def pack(values: Iterable[Any]) -> tuple[bytes, Any] | None:
    """The records, and the tensors beside them. None unless every value is an array, a Tensor or a ListOf."""
    records, tensors = [], _NO_TENSORS
    for value in values:
        kind = type(value)
        if kind is _Array:
            if head := _head(value.dtype, value.shape):
                records.append(head)
                records.append(value.tobytes())
                continue
            value = arrays.shared(value, True)
        elif kind is ListOf:
            records.append(struct.pack("2q", _LIST, value.length))
            continue
        elif not isinstance(value, _Tensor):
            return None
        if tensors is _NO_TENSORS:
            tensors = _Tensors()
        tensors.push_back(value)
        records.append(_TENSOR)
    return b"".join(records), tensors
