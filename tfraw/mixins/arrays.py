"""Moves data between NumPy arrays and tensors. The accelerator takes the plain cases, in `native/arrays.h`."""

from __future__ import annotations

import functools
import itertools
import math
import struct
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfraw._engine.registry import api
from tfraw.mixins.dtypes import STRING, data_type_of, numpy_dtype
from tfraw_ffi import _native, drivers
from tfraw_ffi.c import ffi

ALIGNMENT = 64
SMALL_BYTES = 4096  # Up to here a second copy is quicker than a second call.
_IS_ACCELERATED = drivers.is_accelerated()
_BYTES, _ADDRESS = ffi.typeof("char *"), ffi.typeof("uintptr_t")
_Array, _buffer, _cast, _tie = np.ndarray, ffi.buffer, ffi.cast, ffi.gc
_read_address = struct.Struct("Q").unpack_from


@functools.lru_cache(maxsize=1024)
def _layout(dtype: np.dtype[Any], shape: tuple[int, ...]) -> tuple[bytes, bool]:
    """The type and shape as the shim reads them, and whether the array's bytes are those of a tensor."""
    data_type = data_type_of(dtype)
    return struct.pack(f"{1 + len(shape)}q", data_type, *shape), data_type != STRING and dtype == numpy_dtype(data_type)


def accelerate(tensor: Any) -> None:
    """Takes the class Tensor, before any other function here is called."""
    if drivers.is_accelerated():
        members = tensor._exchange, tensor._view, tensor._view_strings
        _native.connect_tensors(tensor._tf_kind, *members, _plain_type, numpy_dtype, lambda array: shared(array, True))


def _plain_type(dtype: np.dtype[Any]) -> int | None:
    """The type of a tensor that has this dtype itself."""
    try:
        data_type = data_type_of(dtype)
    except TypeError:
        return None
    return data_type if dtype == numpy_dtype(data_type) else None


def at_once(value: Any, data_type: int = 0) -> Any:
    """A new tensor, or NotImplemented unless the accelerator finds that the value plainly fits the type."""
    return _native.tensor_of_value(value, data_type) if _IS_ACCELERATED else NotImplemented


def copied(array: NDArray[Any]) -> Any:
    if (tensor := at_once(array.astype(object) if array.dtype.kind in "SUT" else array)) is not NotImplemented:
        return tensor
    layout, is_plain = _layout(array.dtype, array.shape)
    if is_plain and array.nbytes <= SMALL_BYTES:
        return api.Tensor._copy_bytes(layout, array.tobytes())
    if data_type_of(array.dtype) == STRING:
        strings = [_encoded(item) for item in array.flat]
        ends = np.fromiter(itertools.accumulate(map(len, strings)), np.int64, len(strings))
        return api.Tensor._unpack_strings(layout, ends.tobytes(), b"".join(strings))
    tensor = api.Tensor._allocate(layout)
    np.copyto(view(tensor), array)
    return tensor


def _encoded(item: object) -> bytes:
    if isinstance(item, str):
        return item.encode("utf-8", "surrogateescape")
    if isinstance(item, bytes):
        return item
    raise TypeError(f"a string tensor needs a str or bytes for every element, not {type(item).__name__}")


def shared(array: NDArray[Any], or_copy: bool) -> Any:
    obstacle = obstacle_to_sharing(array)
    if obstacle and not or_copy:
        raise refusal_to_share(obstacle)
    if obstacle or not array.size:
        return copied(array)
    layout, memory = _layout(array.dtype, array.shape)[0], ffi.from_buffer(array)
    return api.Tensor._share_bytes(layout, int(_cast(_ADDRESS, memory)), array.nbytes, array.flags.writeable, memory)


def obstacle_to_sharing(array: NDArray[Any]) -> str | None:
    is_plain = _layout(array.dtype, array.shape)[1]
    if not array.size:
        return None
    if not is_plain:
        return "its elements are strings, or have the other byte order"
    if not array.flags.c_contiguous:
        return "it is not contiguous in row-major order"
    is_aligned = int(_cast(_ADDRESS, ffi.from_buffer(array))) % ALIGNMENT == 0
    return None if is_aligned else f"its data is not aligned to {ALIGNMENT} bytes"


def refusal_to_share(obstacle: str) -> ValueError:
    return ValueError(f"a tensor cannot share this array's memory: {obstacle}. Leave out copy=False to copy it")


@functools.lru_cache(maxsize=1024)
def _read_layout(packed: bytes) -> tuple[tuple[int, ...], np.dtype[Any], int, bool]:
    """The shape, the dtype, the size in bytes (-1 for strings), and whether the memory is writable."""
    writable, data_type, *shape = memoryview(packed).cast("q")
    dtype = numpy_dtype(data_type)
    return tuple(shape), dtype, -1 if data_type == STRING else math.prod(shape) * dtype.itemsize, bool(writable)


def view(tensor: Any) -> NDArray[Any]:
    """A view of the tensor's own buffer, which it keeps alive. Strings alone are copied."""
    if _IS_ACCELERATED:
        return _native.array_of_tensor(tensor)  # type: ignore[no-any-return]
    pinned = tensor._pin()  # A reference to the buffer that nobody else can reassign or close.
    packed = pinned._describe()
    shape, dtype, nbytes, writable = _read_layout(packed[8:])
    if nbytes < 0:
        return _strings(pinned._pack_strings(), shape)
    # cffi keeps a pointer's destructor alive, and this one does nothing but hold the Ref.
    memory = _buffer(_tie(_cast(_BYTES, _read_address(packed)[0] or ALIGNMENT), pinned._tf_ref.__eq__), nbytes)
    if writable and tensor._tf_writable:
        return _Array(shape, dtype, memory)
    return np.frombuffer(memoryview(memory).toreadonly(), dtype).reshape(shape)


def _strings(packed: bytes, shape: tuple[int, ...]) -> NDArray[Any]:
    ends = np.frombuffer(packed, np.int64, math.prod(shape))
    bounds = [ends.nbytes, *(ends + ends.nbytes).tolist()]
    strings = np.empty(ends.size, object)
    strings[:] = [packed[start:end] for start, end in itertools.pairwise(bounds)]
    strings.flags.writeable = False  # A write would not reach the tensor.
    return strings.reshape(shape)


def is_asked_by_tensorflow() -> bool:
    """For `__array__`. TensorFlow's Python API adopts an aligned array as a constant or a variable, with no copy."""
    caller = sys._getframe(1).f_back
    return caller is not None and str(caller.f_globals.get("__name__")).startswith("tensorflow.")
