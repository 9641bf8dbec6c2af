"""DLPack, by way of NumPy, which makes and consumes the capsules. NumPy lacks bfloat16, so that passes as uint16."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfraw.mixins.dtypes import as_data_type, numpy_dtype

_UNSIGNED_16, _BFLOAT_16 = bytes([1, 16]), bytes([4, 16])  # The code and bits of a DLDataType.
_TYPE_OFFSETS = {b"dltensor": 20, b"dltensor_versioned": 52}  # Where that lies, by the name of an unused capsule.
_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_address_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _element_type(capsule: object) -> Any:
    name = _name_of(capsule)
    if name not in _TYPE_OFFSETS:
        raise ValueError("this capsule holds no DLPack tensor, or has been consumed; each can be used only once")
    return (ctypes.c_char * 2).from_address(_address_in(capsule, name) + _TYPE_OFFSETS[name])


def export_array(array: NDArray[Any], options: dict[str, Any]) -> Any:
    if array.dtype.name != "bfloat16":
        return array.__dlpack__(**options)
    capsule = array.view(np.uint16).__dlpack__(**options)
    _element_type(capsule).raw = _BFLOAT_16
    return capsule


class _Producer:
    def __init__(self, source: Any) -> None:
        self._source = source
        self.is_bfloat16 = False

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self._source.__dlpack__(**options) if hasattr(self._source, "__dlpack__") else self._source
        element_type = _element_type(capsule)
        if element_type.raw == _BFLOAT_16:
            element_type.raw, self.is_bfloat16 = _UNSIGNED_16, True
        return capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0)  # NumPy checks the device that the capsule itself names.


def import_array(source: Any) -> NDArray[Any]:
    """Read-only unless the source says that it is writable, which capsules before DLPack 1.0 cannot."""
    if not hasattr(source, "__dlpack__") and type(source).__name__ != "PyCapsule":
        raise TypeError(
            f"expected a DLPack capsule or an object with __dlpack__, got {type(source).__name__}. "
            "For a tf.Tensor without it, pass tf.experimental.dlpack.to_dlpack(tensor)"
        )
    producer = _Producer(source)
    array = np.from_dlpack(producer)
    return array.view(numpy_dtype(as_data_type("bfloat16"))) if producer.is_bfloat16 else array
