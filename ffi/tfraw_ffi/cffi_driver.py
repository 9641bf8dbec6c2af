"""Makes the native calls that go through cffi's documented interface."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator
from typing import Any

from tfraw_ffi.c import ffi
from tfraw_ffi.routines import FORMS, Routine

# cffi releases the GIL in every call. Calls that never wait are promised to run one at a time, so this stands in.
_quick_calls = [threading.RLock()]
os.register_at_fork(after_in_child=lambda: _quick_calls.__setitem__(0, threading.RLock()))


def function_of(routine: Routine) -> tuple[Any, list[Any]]:
    """The C function, whose last parameter is the error slot, and the list that has the lock."""
    parameters = ", ".join([*(c_type for entry in routine.inputs for c_type in FORMS[entry.form]), "uintptr_t"])
    return ffi.cast(f"{FORMS[routine.output.form][0]}(*)({parameters})", routine.address), _quick_calls


@contextlib.contextmanager
def others_may_call() -> Iterator[None]:
    """Around a callback, which may wait for another thread even though the call that led to it does not."""
    lock, depth = _quick_calls[0], 0
    with contextlib.suppress(RuntimeError):  # This thread no longer holds it.
        while True:
            lock.release()
            depth += 1
    try:
        yield
    finally:
        for _ in range(depth):
            lock.acquire()
