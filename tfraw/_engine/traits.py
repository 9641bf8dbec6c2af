"""What ranking looks at in a value. `native/keys.h` sums that up, so that a choice also serves other values like it."""

from __future__ import annotations

import functools
import os
import sys
from typing import Any

from tfraw._engine.accepts import outline
from tfraw.pointers import Pointer
from tfraw_ffi import _native

_FIXED_RANK = (str, bytes, complex, bool, type(None))
_MOST_LISTED, _DEEPEST = 16, 2  # As in `native/keys.h`.


def has_fixed_rank(kind: type) -> bool:
    """Whether all values of this type fit a parameter equally well."""
    if kind in _FIXED_RANK or issubclass(kind, os.PathLike):
        return True
    numpy = sys.modules.get("numpy")
    if numpy is None or not issubclass(kind, numpy.generic) or issubclass(kind, float):
        return False
    dtype = numpy.dtype(kind)
    return "float" in dtype.name or dtype.kind in "bc"  # NumPy itself does not know bfloat16 as a float.


def is_container(value: Any) -> bool:
    return isinstance(value, Pointer) and bool(getattr(value._native, "parts", ()))


def is_summed_up(value: Any, depth: int = 0) -> bool:
    """Whether its traits have all that its rank depends on. They lack the elements of containers and foreign arrays."""
    if type(value) in (list, tuple):
        items = value[:1] if len(value) > _MOST_LISTED else value  # A long one has traits only if all are of one type.
        return depth < _DEEPEST and all(is_summed_up(item, depth + 1) for item in items)
    is_ndarray = (type(value).__module__, type(value).__name__) == ("numpy", "ndarray")
    return is_ndarray or not (outline(value) or (depth and is_container(value)))


def _summary(value: Any) -> object:
    """For a value that C does not know. Another library's array has only its outline."""
    if has_fixed_rank(type(value)) or callable(value) or hasattr(type(value), "DESCRIPTOR"):
        return ()
    found = outline(value)
    return None if found is None else _the_one(found)


@functools.lru_cache(maxsize=1024)
def _the_one(summary: object) -> object:
    return summary


_native.summarize_with(_summary)
