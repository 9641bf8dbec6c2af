"""Sums up all that ranking looks at in a value, so that what was chosen for it also serves others like it."""

from __future__ import annotations

import functools
import operator
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from tfraw.pointers import Pointer
from tfraw.pointers.floats import overflows

T = TypeVar("T")
Traits = tuple[object, ...]
_FIXED_RANK = (str, bytes, complex, bool, type(None))
_MOST_LISTED = 16  # A longer sequence stands for no braces, so the order of its items does not count.
_DEEPEST = 2
_MOST_REMEMBERED = 1024


def traits_of(values: Iterable[Any], depth: int = 0) -> Traits | None:
    """None where that would be much, as for a container inside a list: its rank depends on its elements."""
    traits: list[object] = []
    for value in values:
        kind: type = type(value)
        traits.append(kind)
        if has_fixed_rank(kind):
            continue
        detail: object = None
        if isinstance(value, int) or _numpy_kind(kind) in ("i", "u"):
            detail = _width(operator.index(value))
        elif isinstance(value, float):
            detail = overflows(value)
        elif isinstance(value, Pointer):
            detail = None if depth and is_container(value) else _state(value)
        elif kind in (list, tuple):
            detail = _of_items(value, depth + 1) if depth < _DEEPEST else None
        elif is_ndarray(value):
            detail = _of_array(value)
        if detail is None:
            return None
        traits.append(detail)
    return tuple(traits)


def has_fixed_rank(kind: type) -> bool:
    """Whether all values of this type fit a parameter equally well."""
    return kind in _FIXED_RANK or (_numpy_kind(kind) in ("b", "f", "c") and not issubclass(kind, float))


def deciding_items(items: Sequence[Any]) -> Sequence[Any] | None:
    """One or two of the items, among which is the worst fit for any parameter. None if it could be any of them."""
    kind, *others = set(map(type, items))
    if others:
        return None
    return (
        (min(items), max(items))
        if kind is int or issubclass(kind, float)
        else items[:1]
        if has_fixed_rank(kind)
        else None
    )


def is_ndarray(value: object) -> bool:
    """Not one of a subclass, which may behave otherwise."""
    kind: type = type(value)
    return _numpy_kind(kind) == "array"


def is_container(value: Any) -> bool:
    return isinstance(value, Pointer) and bool(getattr(value._native, "parts", ()))


def remember(choices: dict[Any, T], traits: Traits | None, choice: T) -> None:
    if len(choices) >= _MOST_REMEMBERED:
        choices.clear()
    if traits is not None:
        choices[traits] = choice


@functools.lru_cache(maxsize=_MOST_REMEMBERED)
def _numpy_kind(kind: type) -> str:
    """The `dtype.kind` of a class of scalars, or "array". NumPy is not imported for this."""
    numpy = sys.modules.get("numpy")
    if numpy is None or not issubclass(kind, numpy.ndarray | numpy.generic):
        return ""
    if issubclass(kind, numpy.ndarray):
        return "array" if kind is numpy.ndarray else ""
    dtype = numpy.dtype(kind)
    return "f" if "float" in dtype.name else str(dtype.kind)  # NumPy itself does not know bfloat16 as a float.


def _state(wrapper: Pointer) -> Traits:
    return wrapper._tf_writable, wrapper._tf_ref.death is None, bool(wrapper._tf_ref.address)


def _width(number: int) -> tuple[bool, int]:
    return number < 0, (~number if number < 0 else number).bit_length()


def _of_items(items: Sequence[Any], depth: int) -> Traits | None:
    if len(items) <= _MOST_LISTED:
        return traits_of(items, depth)
    deciding = deciding_items(items)
    return None if deciding is None else (len(items), traits_of(deciding))


def _of_array(array: Any) -> Traits | None:
    """A large array of integers is not scanned, since the call may take no more than its address."""
    if array.dtype.kind in "bfc":
        return array.dtype, array.shape
    if array.dtype.kind in "iu" and array.size <= _MOST_LISTED:
        return array.dtype, array.shape, *map(_width, array.ravel().tolist())
    return None
