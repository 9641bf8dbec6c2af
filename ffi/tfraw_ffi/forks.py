"""Holds a fork back while another thread is in the middle of a first use, which the child could never finish.

Such a thread has the lock of a module that it is importing, or is loading a library.
"""

from __future__ import annotations

import _imp
import os
import sys
import threading
import time
from types import FrameType

_LONGEST_WAIT_SECONDS = 30  # That thread may be waiting for the one that forks.
_OURS = ("tfraw.", "tfraw_ffi.")
_LOADING = ("importlib._bootstrap", "_frozen_importlib", "tfraw_ffi.loader")


def wait_for_first_uses() -> None:
    os.register_at_fork(before=_before, after_in_parent=_imp.release_lock, after_in_child=_imp.release_lock)


def _before() -> None:
    """It returns with Python's import lock, without which no import can begin."""
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    _imp.acquire_lock()
    while time.monotonic() < deadline and any(map(_is_in_first_use, _other_threads())):
        _imp.release_lock()
        try:
            time.sleep(0.001)
        finally:
            _imp.acquire_lock()


def _other_threads() -> list[FrameType]:
    return [frame for thread, frame in sys._current_frames().items() if thread != threading.get_ident()]


def _is_in_first_use(frame: FrameType | None) -> bool:
    is_loading = False
    while frame:
        module = str(frame.f_globals.get("__name__"))
        is_loading |= module in _LOADING
        if is_loading and module.startswith(_OURS):
            return True
        frame = frame.f_back
    return False
