"""Lets the accelerator move a sequence container's numbers or strings in one call. The cffi path takes them singly."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from tfraw._engine.traits import deciding_items, is_ndarray
from tfraw_ffi import _native, drivers, plans
from tfraw_ffi.routines import form_of

_SHORT = 8


def accelerate(cls: Any) -> None:
    """For a sequence class that has just got its generated members."""
    cls._item_form = ""
    if not drivers.is_accelerated() or not {"size", "_get"} <= vars(cls).keys():
        return
    if all(callable(vars(cls).get(name)) for name in ("packed", "append_packed", "from_packed")) and cls._native.parts:
        passing = cls._native.parts[0].passing
        cls._item_form = form_of(passing.type) if isinstance(passing, plans.Number) else "text"

    def first_iteration(self: Any) -> Iterator[Any]:
        """Reading a plan is left until now, since most containers are only ever passed."""
        cls.__iter__ = iterating = _iterating(cls)
        return iterating(self)

    cls.__len__, cls.__iter__ = cls.size, first_iteration


def _iterating(cls: Any) -> Callable[[Any], Iterator[Any]]:
    results = [overload.plan.result for overload in cls._get.overloads.entries] if cls._item_form else []
    if not results or not all(isinstance(result, plans.Number | plans.String) for result in results):
        return _native.Iterating(cls.size, cls._get)
    return _native.Iterating(cls.size, cls._get, cls.packed, cls._item_form, getattr(results[0], "binary", False))


def packed(cls: Any, values: Any) -> bytes | None:
    """None unless the values plainly fit this class."""
    if not cls._item_form:
        return None
    if getattr(values, "_item_form", ""):
        values = list(values)
    elif _is_plain_array(values):
        values = values.tolist()
    return _native.pack_elements(values, cls._item_form)


def extremes(values: Any) -> Any:
    """Among which is the element that fits a parameter worst."""
    if _is_plain_array(values) and values.size:
        return values.min(), values.max()
    if type(values) not in (list, tuple) or len(values) <= _SHORT:
        return values
    return deciding_items(values) or values


def _is_plain_array(values: Any) -> bool:
    return is_ndarray(values) and values.ndim == 1 and values.dtype.kind in "biuf"
