"""DLPack, by way of NumPy, which makes and consumes the capsules. NumPy lacks bfloat16, so that passes as uint16."""

from __future__ import annotations

import contextlib
import ctypes
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfraw.mixins import arrays, capsules
from tfraw.mixins.dtypes import as_data_type, numpy_dtype

_UNSIGNED_16, _BFLOAT_16 = bytes([1, 16]), bytes([4, 16])  # The code and bits of a DLDataType.


class _Layout(NamedTuple):
    """Of the struct in a capsule, in bytes."""

    size: int
    type_at: int
    deleter_at: int


# By the name of an unused capsule.
_LAYOUTS = {b"dltensor": _Layout(64, 20, 56), b"dltensor_versioned": _Layout(80, 52, 16)}


def _element_type(capsule: object) -> Any:
    name = capsules.name_of(capsule)
    if name not in _LAYOUTS:
        raise ValueError("this capsule holds no DLPack tensor, or has been consumed; each can be used only once")
    return (ctypes.c_char * 2).from_address(capsules.address_in(capsule, name) + _LAYOUTS[name].type_at)


def export_tensor(tensor: Any, options: dict[str, Any]) -> Any:
    if problem := tensor._unusable():
        raise problem
    try:
        array = arrays.view(tensor)
    except (TypeError, ValueError) as error:
        raise BufferError(f"DLPack cannot carry this tensor: {error}") from None
    is_bfloat16 = array.dtype.name == "bfloat16"
    try:
        capsule = (array.view(np.uint16) if is_bfloat16 else array).__dlpack__(**options)
    except (RuntimeError, ValueError) as error:  # For a stream, or another device.
        raise BufferError(str(error)) from None
    if is_bfloat16:
        _element_type(capsule).raw = _BFLOAT_16
    return capsule


class _Producer:
    """Hands NumPy one capsule."""

    def __init__(self, source: Any, copy: bool | None) -> None:
        self._source, self._copy = source, copy
        self.disguised: Any = None  # The element type in a capsule of bfloat16, which now says uint16.
        self._capsule: Any = None

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self._capsule = self._export(options) if hasattr(self._source, "__dlpack__") else self._source
        element_type = _element_type(capsule)
        if element_type.raw == _BFLOAT_16:
            element_type.raw, self.disguised = _UNSIGNED_16, element_type
        return capsule

    def _export(self, options: dict[str, Any]) -> Any:
        if self._copy is not None:
            # An older producer has no `copy`, and never copies. For one that cannot, the caller does.
            with contextlib.suppress(TypeError, *((BufferError, RuntimeError) if self._copy else ())):
                return self._source.__dlpack__(**options | {"copy": self._copy})
        return self._source.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0)  # NumPy checks the device that the capsule itself names.


def import_array(source: Any, copy: bool | None) -> NDArray[Any]:
    """Read-only unless the source says that it is writable, which capsules before DLPack 1.0 cannot."""
    if not hasattr(source, "__dlpack__"):
        if type(source).__name__ != "PyCapsule":
            raise TypeError(
                f"expected a DLPack capsule or an object with __dlpack__, got {type(source).__name__}. "
                "For a tf.Tensor without it, pass tf.experimental.dlpack.to_dlpack(tensor)"
            )
        if copy is False:
            _require_shareable(source)
    return _consume(_Producer(source, copy))


def _consume(producer: _Producer) -> NDArray[Any]:
    try:
        array = np.from_dlpack(producer)
    except BaseException:
        if producer.disguised is not None:
            producer.disguised.raw = _BFLOAT_16
        raise
    return array if producer.disguised is None else array.view(numpy_dtype(as_data_type("bfloat16")))


def _require_shareable(capsule: Any) -> None:
    """Tries a twin that owns nothing, since NumPy uses a capsule up before we see its memory."""
    _element_type(capsule)
    name = next(name for name in _LAYOUTS if name == capsules.name_of(capsule))  # The twin keeps a pointer to it.
    size, _, deleter_at = _LAYOUTS[name]
    twin = ctypes.create_string_buffer(ctypes.string_at(capsules.address_in(capsule, name), size), size)
    ctypes.c_void_p.from_buffer(twin, deleter_at).value = None
    array = _consume(_Producer(capsules.new(twin, name, None), None))
    obstacle = arrays.obstacle_to_sharing(array)
    del array  # It reads the twin when it goes.
    if obstacle:
        raise arrays.refusal_to_share(obstacle)
