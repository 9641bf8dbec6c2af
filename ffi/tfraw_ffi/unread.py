"""Failures that a call has reported in a Status, and that nothing has looked at yet.

One that is dropped raises at its thread's next call. Any that is left at exit is printed, and the process fails.
"""

from __future__ import annotations

import functools
import os
import sys
import threading
import traceback
import weakref
from collections.abc import Callable
from typing import NoReturn

from tfraw_ffi import _native
from tfraw_ffi.errors import StatusError


class Unread:
    """For `Ref.watch`. The Ref lets go of it when the Status is read, and calls it if that is dropped first."""

    __slots__ = ("__weakref__", "_code", "_message", "_place")

    def __init__(self, code: int, message: str, place: str) -> None:
        self._code, self._message, self._place = code, message, place
        _all[weakref.ref(self, _all.pop)] = os.getpid()
        watch_exit_of_child()

    def __call__(self, address: int) -> None:
        if _has_reported:
            self.report()
        else:
            dropped.setdefault(threading.get_ident(), []).append(self)

    def error(self) -> StatusError:
        error = StatusError(self._code, self._message)
        error._suggestion = (
            f"\nNothing read this Status, which came from {self._place}. To ignore a failure, call IgnoreError() on it."
        )
        return error

    def report(self) -> None:
        if _all.get(reference := weakref.ref(self)) == os.getpid():
            _all[reference] = 0
            print(f"tfraw.StatusError: {self.error()}", file=sys.stderr)
            _failed.add(os.getpid())
            _native.fail_at_exit()


last_steps: list[Callable[[], object]] = []  # They run after all exit handlers, while callbacks still work.
dropped: dict[int, list[Unread]] = {}  # By thread.
_all: dict[weakref.ref[Unread], int] = {}  # With the process that has to report each.
_failed: set[int] = set()  # The processes that have reported one.
_has_reported = False


def _is_finalizing() -> bool:
    """Python only prints what a finalizer raises, and the finalizer's own work would be left undone."""
    codes = (frame.f_code for frame, _ in traceback.walk_stack(sys._getframe()))
    return any(code.co_name == "__del__" or code is weakref.finalize.__call__.__code__ for code in codes)


def raise_dropped() -> None:
    thread = threading.get_ident()
    if thread in dropped and not _is_finalizing():
        waiting = dropped.pop(thread)
        error = waiting.pop(0).error()
        error._suggestion += "".join(f"\nAlso unread: {other.error()}" for other in waiting[:3])
        waiting.clear()
        raise error


def report_at_exit() -> None:
    global _has_reported
    _has_reported = True
    for reference in list(_all):
        if unread := reference():
            unread.report()
    dropped.clear()


def watch_exit_of_child() -> None:
    """A child that `multiprocessing` has forked ends with `os._exit`, which runs no exit handlers."""
    if (processes := sys.modules.get("multiprocessing.process")) and processes.parent_process():
        _report_before_os_exit()


@functools.cache
def _report_before_os_exit() -> None:
    leave = os._exit

    def report_and_leave(status: int) -> NoReturn:
        try:
            for step in last_steps:
                step()
            report_at_exit()
            sys.stderr.flush()
        finally:
            leave(status or os.getpid() in _failed)

    os._exit = report_and_leave
