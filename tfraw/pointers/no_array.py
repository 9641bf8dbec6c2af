"""Without an `__array__`, NumPy would silently make an array that holds the wrapper."""

from __future__ import annotations

import types
from typing import Any

from tfraw.pointers.state import state_of


class NoArray:
    """The `__array__` of a wrapper that has no values. A sequence gets none, as NumPy reads that by itself."""

    def __set_name__(self, owner: Any, name: str) -> None:
        self._plain_length = owner.__len__

    def __get__(self, instance: Any, owner: Any) -> Any:
        is_sequence = owner.__len__ is not self._plain_length and not hasattr(owner, "keys")
        if instance is None or is_sequence or state_of(instance).is_array:
            raise AttributeError("__array__")
        return types.MethodType(_refuse, instance)


def _refuse(wrapper: object, dtype: Any = None, copy: bool | None = None) -> Any:
    import numpy as np

    if dtype is None or np.dtype(dtype) != object:
        raise TypeError(f"a {type(wrapper).__name__} has no values for an array; dtype=object would hold the wrapper")
    holder = np.empty((), object)
    holder[()] = wrapper
    return holder
