"""Moves data between NumPy arrays and tensors. C does the work, in `tfraw/native/arrays.h`."""

from __future__ import annotations

import functools
import struct
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfraw._engine.registry import api
from tfraw._tensors import array_of_tensor, connect_tensors, tensor_of_value
from tfraw.mixins.dtypes import STRING, data_type_of, numpy_dtype
from tfraw_ffi import library
from tfraw_ffi.c import ffi

ALIGNMENT = 64
_ADDRESS = ffi.typeof("uintptr_t")


@functools.lru_cache(maxsize=1024)
def _layout(dtype: np.dtype[Any], shape: tuple[int, ...]) -> tuple[bytes, bool]:
    """The type and shape as the shim reads them, and whether the array's bytes are those of a tensor."""
    data_type = data_type_of(dtype)
    return struct.pack(f"{1 + len(shape)}q", data_type, *shape), data_type != STRING and dtype == numpy_dtype(data_type)


def connect(tensor: Any) -> None:
    """Takes the class Tensor, before any other function here is called."""
    (test,) = tensor._is_quick_to_release.overloads.entries
    tensor._tf_kind.release_quickly_if(library.address(test.plan.symbol))
    members = tensor._exchange, tensor._view, tensor._view_strings
    connect_tensors(tensor._tf_kind, *members, _plain_type, numpy_dtype, lambda array: shared(array, True))


def _plain_type(dtype: np.dtype[Any]) -> int | None:
    """The type of a tensor that has this dtype itself."""
    try:
        data_type = data_type_of(dtype)
    except TypeError:
        return None
    return data_type if dtype == numpy_dtype(data_type) else None


def copied(array: NDArray[Any]) -> Any:
    allocate = api.Tensor._allocate  # Loading the class connects it.
    is_text = array.dtype.kind in "SUT"
    if (tensor := tensor_of_value(array.astype(object) if is_text else array, 0)) is not NotImplemented:
        return tensor
    if data_type_of(array.dtype) == STRING:
        return tensor_of_value(np.array([*map(_encoded, array.flat)], object).reshape(array.shape), 0)
    tensor = allocate(_layout(array.dtype, array.shape)[0])
    np.copyto(view(tensor), array)
    return tensor


def _encoded(item: object) -> bytes:
    if isinstance(item, str):
        return item.encode("utf-8", "surrogateescape")
    if isinstance(item, bytes):
        return bytes(item)
    raise TypeError(f"a string tensor needs a str or bytes for every element, not {type(item).__name__}")


def shared(array: NDArray[Any], or_copy: bool) -> Any:
    obstacle = obstacle_to_sharing(array)
    if obstacle and not or_copy:
        raise refusal_to_share(obstacle)
    if obstacle or not array.size:
        return copied(array)
    layout, memory = _layout(array.dtype, array.shape)[0], ffi.from_buffer(array)
    return api.Tensor._share_bytes(layout, int(ffi.cast(_ADDRESS, memory)), array.nbytes, array.flags.writeable, memory)


def obstacle_to_sharing(array: NDArray[Any]) -> str | None:
    is_plain = _layout(array.dtype, array.shape)[1]
    if not array.size:
        return None
    if not is_plain:
        return "its elements are strings, or have the other byte order"
    if not array.flags.c_contiguous:
        return "it is not contiguous in row-major order"
    is_aligned = int(ffi.cast(_ADDRESS, ffi.from_buffer(array))) % ALIGNMENT == 0
    return None if is_aligned else f"its data is not aligned to {ALIGNMENT} bytes"


def refusal_to_share(obstacle: str) -> ValueError:
    return ValueError(f"a tensor cannot share this array's memory: {obstacle}. Leave out copy=False to copy it")


# It keeps the tensor's buffer alive. Strings are copied.
view: Callable[[Any], NDArray[Any]] = array_of_tensor


def is_asked_by_tensorflow() -> bool:
    """For `__array__`. TensorFlow's Python API adopts an aligned array as a constant or a variable, with no copy."""
    caller = sys._getframe(1).f_back
    return caller is not None and str(caller.f_globals.get("__name__")).startswith("tensorflow.")
