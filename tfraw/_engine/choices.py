"""Gives a Python function the memory that generated members have, so that a usual call runs no Python frame."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tfraw._engine.traits import is_container, is_summed_up
from tfraw_ffi._native import HOLDS_FOR_TRAITS, HOLDS_ONCE, Method

Function = Callable[..., Any]


class _Chooser:
    def __init__(self, pick: Callable[..., tuple[Function, int]], general: Function | None) -> None:
        self._pick, self._general = pick, general
        if general:
            functools.update_wrapper(self, general, updated=())  # type: ignore[arg-type]

    def choose(self, values: tuple[Any, ...], names: tuple[str, ...] = ()) -> tuple[Function, int]:
        if not names:
            return self._pick(*values)
        count = len(values) - len(names)
        general: Any = self._general
        return lambda *given: general(*given[:count], **dict(zip(names, given[count:], strict=True))), HOLDS_FOR_TRAITS


def remembering(pick: Callable[..., tuple[Function, int]]) -> Function:
    """Calls what `pick` gives for the arguments. That also says for which later calls it holds. It is never freed."""
    return Method(_Chooser(pick, None))


def with_shortcuts(general: Function, shortcut: Callable[..., Function | None]) -> Function:
    """A method that does what `general` does. `shortcut` may give a quicker function for arguments with such traits."""
    return Method(_Chooser(lambda *values: (shortcut(*values) or general, holds_for_traits(*values)), general))


def holds_for_traits(*values: Any) -> int:
    return HOLDS_FOR_TRAITS if all(map(is_summed_up, values)) else HOLDS_ONCE


def holds_for_conversion(value: Any) -> int:
    """What a container converts to depends on its elements."""
    return HOLDS_ONCE if is_container(value) else holds_for_traits(value)
