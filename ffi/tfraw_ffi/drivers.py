"""Chooses what runs routines: the accelerator, or cffi alone."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any

from tfraw_ffi import _native, cffi_driver, unread
from tfraw_ffi.errors import BuildError
from tfraw_ffi.routines import Routine

ACCELERATED, CFFI = "accelerated", "cffi"


@functools.cache
def engine() -> str:
    chosen = os.environ.get("TFRAW_ENGINE") or ACCELERATED
    if chosen not in (ACCELERATED, CFFI):
        raise BuildError(f"TFRAW_ENGINE is {chosen!r}. Set it to {ACCELERATED} or {CFFI}, or unset it.")
    return chosen


def is_accelerated() -> bool:
    return engine() == ACCELERATED


def prepare(routine: Routine) -> Callable[..., Any]:
    """A function of the routine's arguments, all positional."""
    if is_accelerated() and (call := _native.accelerate(routine, unread.dropped)):
        return call
    return cffi_driver.prepare(routine)


def stand_in(member: Callable[..., Any]) -> Callable[..., Any]:
    """What goes into a class or a module for this member."""
    return _native.Method(member) if is_accelerated() else member
