"""Chooses how routines reach their C functions: in registers and with every shortcut, or through cffi."""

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


def prepare(routine: Routine) -> Callable[..., Any]:
    """A function of the routine's arguments, all positional."""
    return _native.new_call(routine, unread.dropped, cffi_driver.function_of, engine() == ACCELERATED)
