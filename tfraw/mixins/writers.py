"""Writers. C++ lets them lose their last data quietly when they are destroyed, so here each is finished first."""

from __future__ import annotations

import contextlib
import functools
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, ClassVar, Literal

from tfraw._engine import statuses
from tfraw._engine.generated import Generated, after_construction
from tfraw._engine.registry import api
from tfraw.pointers import Pointer
from tfraw.pointers.accounting import unscoped
from tfraw_ffi import unread
from tfraw_ffi._native import borrow
from tfraw_ffi.errors import UNKNOWN, StatusError

_Ending = Literal["closed", "interrupted", "dropped"]


class _Progress:
    """What is left to do for one writer that Python owns. It is the finalizer of that writer's Ref."""

    def __init__(self, writer: Writer) -> None:
        self.target: Any = None  # The stream that it writes to.
        self.sources: list[weakref.ref[_Progress]] = []  # The writers that write to it.
        self.is_finished = False
        self.is_settled = False  # Its target has been flushed too.
        self._kind, self._address, self._process = writer._tf_kind, writer._tf_ref.address, os.getpid()
        unread.watch_exit_of_child()

    def __call__(self, address: int) -> None:
        """No caller is there to raise to, so a failure takes the way of a Status that is dropped unread."""
        if self.is_settled or self._process != os.getpid():
            return
        earlier = unread.dropped.pop(threading.get_ident(), [])  # The calls below would raise these.
        try:
            with unscoped():
                borrow(self._kind, address)._settle("dropped")
        except Exception as error:
            code, message = (error.code, error.message) if isinstance(error, StatusError) else (UNKNOWN, repr(error))
            earlier.append(unread.Unread(code, message, "a writer that was never closed"))
        for failure in earlier:
            failure(address)

    def flush_target(self) -> Any:
        """Gives a Status, or None if there was nothing to do."""
        if self.target is not None and not self.target._unusable():
            below = _progress.get(self.target._tf_ref.address)
            if not (below and below.is_finished) and self.target._has_unsaved_data():
                return self.target.Flush()
        return None

    def open_writer(self) -> Any:
        """None if it is settled, or C++ has taken it over."""
        writer = borrow(self._kind, self._address)
        is_ours = writer._tf_ref.root.owned and _progress.get(self._address) is self
        return writer if is_ours and not self.is_settled else None

    def settle_sources(self, ending: _Ending) -> None:
        with contextlib.ExitStack() as steps:  # Each step runs, even if an earlier one has raised.
            for source in (each() for each in self.sources):
                if source and (writer := source.open_writer()) is not None:
                    steps.callback(writer._settle, ending)


_progress: weakref.WeakValueDictionary[int, _Progress] = weakref.WeakValueDictionary()  # By address, oldest first.


class Writer(Generated):
    __slots__ = ()
    _finishers: ClassVar[tuple[str, ...]] = ()  # The names that C++ has for finishing. The first that it has is used.

    def close(self) -> None:
        """Finish the writer, and end this wrapper. Raises StatusError if not all of its data could be written."""
        self._leave(finishes=0 <= self.referenceCount() <= 1, ending="closed")

    def __exit__(self, *exception: object) -> None:
        self._leave(finishes=self.referenceCount() <= 1, ending="interrupted" if exception[0] else "closed")

    def __del__(self) -> None:
        self._watch()  # A call may have made it, as a result or in a list.

    def _leave(self, finishes: bool, ending: _Ending) -> None:
        try:
            if finishes and self._tf_ref.address and not self._unusable():
                self._settle(ending)
        finally:
            Pointer.close(self)

    def _settle(self, ending: _Ending) -> None:
        """Brings all that was written to it, and to the writers on top of it, into its file."""
        progress = _progress.get(self._tf_ref.address) or _Progress(self)
        progress.is_settled = True
        with contextlib.ExitStack() as steps:  # From the last to the first.
            steps.callback(lambda: _check(progress.flush_target()))
            steps.callback(self._end_writing, progress, ending)
            steps.callback(progress.settle_sources, ending)

    def _end_writing(self, progress: _Progress, ending: _Ending) -> None:
        if not progress.is_finished and (ending == "closed" or self._has_unsaved_data()):
            _check(self._finish())

    def _finish(self) -> Any:
        return next(getattr(self, name) for name in self._finishers if hasattr(self, name))()

    def _has_unsaved_data(self) -> bool:
        return True

    def _watch(self) -> _Progress | None:
        """A Python subclass's instance is not watched: it has `__del__` for that."""
        ref = self._tf_ref
        if not ref.owned or ref.peer is not None or ref.finalizer is not None:
            return None
        _progress.pop(ref.address, None)
        ref.finalizer = progress = _progress[ref.address] = _Progress(self)
        return progress

    def _become(self, other: Pointer | None) -> None:
        super()._become(other)
        self._watch()

    @classmethod
    def _complete(cls: Any) -> None:
        after_construction(cls, _watch_with_target)
        for name in {*cls._finishers, "Abandon"} & vars(cls).keys():
            setattr(cls, name, _noting_the_end(vars(cls)[name]))


def _check(status: Any) -> None:
    if status is not None:  # A Python override may return nothing.
        status.check()


def _watch_with_target(writer: Writer, /, *arguments: Any, **named: Any) -> None:
    target = next((each for each in (*arguments, *named.values()) if isinstance(each, Stream)), None)
    if (progress := writer._watch()) and target is not None:
        ref = target._tf_ref
        # A view of its own, since the caller may close that wrapper, or have it filled again.
        progress.target = target if ref.peer is target else borrow(target._tf_kind, ref.address, True, ref)
        if below := _progress.get(ref.address):
            below.sources = [*(each for each in below.sources if each()), weakref.ref(progress)]


def _noting_the_end(end: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(end, updated=())
    def noted(self: Writer, /, *arguments: Any, **named: Any) -> Any:
        is_usable = isinstance(self, Writer) and not self._unusable()
        if not (is_usable and (progress := _progress.get(self._tf_ref.address))):
            return end(self, *arguments, **named)
        progress.settle_sources(ending="closed")
        progress.is_finished |= isinstance(self, Archive) or self._has_unsaved_data()  # A stream may open later.
        status = end(self, *arguments, **named)
        if status is None or progress.target is None:
            return status
        if not status.ok():
            return statuses.watch(status, end.__name__)  # Reading it here does not count.
        return status if (below := progress.flush_target()) is None else below

    return noted


class Stream(Writer):
    """What it has written so far is of use, so it is finished however it ends."""

    __slots__ = ()
    _finishers = ("Close",)


class Archive(Writer):
    """Finishing declares it complete, and may replace an older one. So an exception or a drop does not finish it."""

    __slots__ = ()
    _finishers = ("Finish", "FlushAndClose")

    def _end_writing(self, progress: _Progress, ending: _Ending) -> None:
        if ending == "dropped" and not progress.is_finished and self._has_unsaved_data():
            message = f"a {type(self).__name__} was dropped before it was finished, so its data is lost"
            raise StatusError(api.StatusCode.kDataLoss, f"{message}: use `with`, or call close()")
        if ending == "closed":
            super()._end_writing(progress, ending)


class FileHandle(Writer):
    """The C API's file. Releasing it closes it, so only its buffer is left to write."""

    __slots__ = ()

    def _finish(self) -> Any:
        api.TF_FlushWritableFile(self, status := api.TF_NewStatus())
        return api.Status(api.StatusCode(int(api.TF_GetCode(status))), api.TF_Message(status))


def _finish_those_still_open() -> None:
    for address, progress in reversed(list(_progress.items())):
        if progress.open_writer() is not None:
            progress(address)


unread.last_steps.append(_finish_those_still_open)
