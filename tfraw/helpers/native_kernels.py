"""A kernel that is a C function: a pointer for each input and output, and then their numbers of elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfraw._engine.native_functions import CType, NativeFunction


def call(function: NativeFunction, op: str, arrays: Sequence[NDArray[Any]]) -> None:
    """`arrays` are the inputs and then the outputs."""
    if any(not isinstance(array, np.ndarray) or array.dtype.hasobject for array in arrays):
        raise TypeError(f"the native kernel of {op} can take and give only numbers")
    function.require_fit("void", [*["void *"] * len(arrays), *["int64_t"] * len(arrays)])
    if function.parameters is not None and len(function.parameters) < len(arrays):
        raise TypeError(f"the native kernel of {op} needs a pointer for each of its {len(arrays)} inputs and outputs")
    for index, (parameter, array) in enumerate(zip(function.parameters or (), arrays, strict=False)):
        if parameter.kind != "pointer" or not (parameter.target is None or _fits(parameter.target, array)):
            found = f"{parameter.target}*" if parameter.target else parameter
            raise TypeError(f"the native kernel of {op} takes {found} as its parameter {index}, not {array.dtype}*")
    code = function(*(array.ctypes.data for array in arrays), *(array.size for array in arrays))
    if function.result is not None and function.result.kind == "int" and code:
        raise RuntimeError(f"the native kernel of {op} returned {code}")


def _fits(element: CType, array: NDArray[Any]) -> bool:
    """C has no 16-bit floats, so those pass as integers. A complex number is two floats."""
    kind = array.dtype.kind
    size = array.itemsize // (2 if kind == "c" else 1)
    if kind in "iu" and element.is_signed not in (None, kind == "i"):
        return False
    return (element.kind, element.size) == ("float" if kind in "fc" and size > 2 else "int", size)
