"""Moves a sequence container's numbers or strings in one call."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from tfraw._engine.traits import has_fixed_rank
from tfraw_ffi import _native, plans
from tfraw_ffi.routines import form_of

_SHORT = 8


def equip(cls: Any) -> None:
    """For a sequence class that has just got its generated members."""
    cls._item_form = ""
    if not {"size", "_get"} <= vars(cls).keys():
        return
    if all(callable(vars(cls).get(name)) for name in ("packed", "append_packed", "from_packed")) and cls._native.parts:
        passing = cls._native.parts[0].passing
        cls._item_form = form_of(passing.type) if isinstance(passing, plans.Number) else "text"

    def first_iteration(self: Any) -> Iterator[Any]:
        """Reading a plan is left until now, since most containers are only ever passed."""
        cls.__iter__ = iterating = _iterating(cls)
        return iterating(self)

    cls.__len__, cls.__iter__ = cls.size, first_iteration
    if cls._item_form not in ("", "text"):
        cls.__array__ = _as_array


def _iterating(cls: Any) -> Callable[[Any], Iterator[Any]]:
    results = [overload.plan.result for overload in cls._get.overloads.entries] if cls._item_form else []
    if not results or not all(isinstance(result, plans.Number | plans.String) for result in results):
        return _native.Iterating(cls.size, cls._get)
    return _native.Iterating(cls.size, cls._get, cls.packed, cls._item_form, getattr(results[0], "binary", False))


def _as_array(self: Any, dtype: Any = None, copy: bool | None = None) -> Any:
    """A copy, with the type of the elements."""
    import numpy as np

    if copy is False:
        raise ValueError(f"the elements of a {type(self).__name__} cannot be had without a copy")
    array = np.empty(len(self), self._item_form)
    if array.size:
        self._copy_to(array, array.nbytes)
    return array if dtype is None else array.astype(dtype, copy=False)


def packed(cls: Any, values: Any) -> bytes | None:
    """None unless the values plainly fit this class."""
    if not cls._item_form:
        return None
    if getattr(values, "_item_form", "") == cls._item_form:
        return values.packed(0, len(values))  # type: ignore[no-any-return]
    return _native.pack_elements(list(values) if getattr(values, "_item_form", "") else values, cls._item_form)


def extremes(values: Any) -> Any:
    """Among which is the element that fits a parameter worst."""
    if type(values).__name__ == "ndarray" and values.ndim == 1 and values.dtype.kind in "biuf" and values.size:
        return values.min(), values.max()
    if type(values) not in (list, tuple) or len(values) <= _SHORT:
        return values
    kind, *others = set(map(type, values))
    if not others and (kind is int or issubclass(kind, float)):
        return min(values), max(values)
    return values[:1] if not others and has_fixed_rank(kind) else values
