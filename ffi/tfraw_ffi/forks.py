"""Holds a fork back while another thread is in the middle of a first use, which the child could never finish.

Such a thread has the lock of a module that it is importing, is loading a library, or is initialising a C++ static.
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
    began = time.monotonic()
    _imp.acquire_lock()
    while time.monotonic() - began < max(map(_patience_with, _other_threads()), default=0):
        _imp.release_lock()
        try:
            time.sleep(0.001)
        finally:
            _imp.acquire_lock()


def _other_threads() -> list[FrameType]:
    return [frame for thread, frame in sys._current_frames().items() if thread != threading.get_ident()]


def _patience_with(frame: FrameType | None) -> float:
    """How long to wait for the thread that is at this frame."""
    is_loading = False
    while frame:
        module = str(frame.f_globals.get("__name__"))
        is_loading |= module in _LOADING
        if is_loading and module.startswith(_OURS):
            return _LONGEST_WAIT_SECONDS
        frame = frame.f_back
    return 0
