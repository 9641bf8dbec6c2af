"""Failures that calls report in a Status or a bool. The shim returns null for OK, which makes nothing native."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

from tfraw._engine.statements import calling_frame, discards_result, is_discarding
from tfraw.pointers.accounting import unscoped
from tfraw.pointers.state import state_of
from tfraw_ffi import failures
from tfraw_ffi._native import Ref
from tfraw_ffi.unread import Unread


@functools.cache
@unscoped()
def shared_ok(cls: Any) -> Ref:
    """What all OK results read through."""
    ref = cls()._tf_ref
    ref.disown()
    return Ref(ref.address, None, cls._tf_kind)


def watch(status: Any, path: str = "") -> Any:
    """Raises the callback's exception behind a failed Status, or else makes sure that something reads it.

    With `path`, it is the result of that member, and raises now if the caller does nothing with it.
    """
    if status.ok():
        return status
    message = status.message()
    failures.redeem(message)
    if status._tf_ref.owned and not failures.is_due():
        frame = calling_frame()
        if discards_result(frame, path.rpartition(".")[2]):
            status.check()
        status._tf_ref.watch(Unread(status.code(), message, f"{frame.f_code.co_filename}, line {frame.f_lineno}"))
    return status


def watch_argument(status: Any, is_output: bool) -> None:
    """A call may leave an out-argument as it was when it succeeds, and the old failure is then no news."""
    if status is None or not hasattr(status, "_native"):
        return
    failure = None if status.ok() else (status.code(), status.message())
    if failure or status._tf_state:
        state = state_of(status)
        is_news, state.failure = failure != state.failure, failure
        if is_news or not is_output:
            watch(status)


def refusing_unread(lower: Callable[..., Any]) -> Callable[..., Any]:
    """For a Status that the call overwrites."""

    def lower_status(status: Any, *count: Any) -> Any:
        if hasattr(status, "_tf_ref") and status._tf_ref.is_unread:
            status.check()
        return lower(status, *count)

    return lower_status


def watch_result(result: object, path: str) -> bool:
    """For a bool that tells of success, and for a result that is all that its call does.

    Says whether the place that made the call never drops a result.
    """
    frame = calling_frame()
    if result is True or not discards_result(frame, path.rpartition(".")[2]):
        return frame is sys._getframe(1).f_back and not is_discarding(frame)
    if result is False:
        raise ValueError(f"{path}() has failed, and nothing reads its result, which is False")
    raise ValueError(f"{path}() changes nothing, and its result is dropped: assign that, or pass it on")
