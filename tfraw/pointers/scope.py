"""Releasing many owners at once."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from types import FrameType
from typing import TYPE_CHECKING

from tfraw.pointers import accounting, ownership, views
from tfraw.pointers.base import Base

if TYPE_CHECKING:
    from typing_extensions import Self


_GENERATOR_FLAGS = 0x220  # CO_GENERATOR and CO_ASYNC_GENERATOR. Importing `inspect` for them is slow.


def _open_scopes() -> tuple[PointerScope, ...]:
    return tuple(scope for scope in accounting.scopes.get() if scope._is_open)


def _current_task() -> object:
    try:
        return sys.modules["asyncio"].current_task() if "asyncio" in sys.modules else None
    except RuntimeError:  # No loop is running.
        return None


def _generator_of(frame: FrameType) -> FrameType | None:
    """The frame if it is a generator's, unless that is a context manager, which yields to the block that it serves."""
    is_manager = frame.f_back is not None and frame.f_back.f_globals.get("__name__") == "contextlib"
    return frame if frame.f_code.co_flags & _GENERATOR_FLAGS and not is_manager else None


class PointerScope:
    """Until it is closed, retains each owner that this thread or task makes, or only those of the given classes."""

    def __init__(self, *forClasses: type[Base]) -> None:
        for cls in forClasses:
            views.require_class(cls)
        self._classes = forClasses
        # By identity, since equal pointers can be different members. The number counts attachments.
        self._members: dict[int, tuple[Base, int]] = {}
        self._extended = False
        self._generator = _generator_of(sys._getframe(1))
        accounting.count_scopes(+1)
        self._is_open, self._thread, self._task = True, threading.current_thread(), _current_task()
        accounting.scopes.set((*_open_scopes(), self))

    @staticmethod
    def getInnerScope() -> PointerScope | None:
        return next(PointerScope.getScopeIterator(), None)

    @staticmethod
    def getScopeIterator() -> Iterator[PointerScope]:
        """This thread's or task's open scopes, innermost first."""
        return (scope for scope in _open_scopes()[::-1] if scope._is_current())

    def forClasses(self) -> tuple[type[Base], ...]:
        return self._classes

    def _is_current(self) -> bool:
        """A task or a thread can start with a copy of its maker's context, and may outlive the scopes in that."""
        is_here = self._is_open and self._thread is threading.current_thread()
        is_suspended = self._generator is not None and self._generator.f_back is None
        return is_here and not is_suspended and (self._task is None or self._task is _current_task())

    def _accepts(self, p: Base) -> bool:
        return not self._classes or isinstance(p, self._classes)

    def attach(self, p: Base) -> Self:
        """Retain `p` until this scope closes."""
        views.require_pointer(p)
        if not self._accepts(p):
            names = ", ".join(cls.__name__ for cls in self._classes)
            raise ValueError(f"this scope takes only {names}, not {type(p).__name__}")
        _, times = self._members.get(id(p), (p, 0))
        self._members[id(p)] = (p, times + 1)
        ownership.retain(p)
        return self

    def detach(self, p: Base) -> Self:
        """Forget and release a member. Retain it first to keep it."""
        views.require_pointer(p)
        _, times = self._members.pop(id(p), (p, 0))
        if times > 1:
            self._members[id(p)] = (p, times - 1)
        if times:
            ownership.release(p)
        return self

    def extend(self) -> Self:
        """Make the next `close` release nothing."""
        self._extended = True
        return self

    def close(self) -> None:
        """Stop collecting, and release the members, newest first."""
        was_open, self._is_open, self._generator = self._is_open, False, None
        if was_open:
            accounting.scopes.set(_open_scopes())
            accounting.count_scopes(-1)
        extended, self._extended = self._extended, False
        while self._members and not extended:
            p, times = self._members.popitem()[1]
            for _ in range(times):
                ownership.release(p)

    def deallocate(self) -> None:
        """Release the members whatever their counts. The scope stays open."""
        while self._members:
            ownership.deallocate(self._members.popitem()[1][0])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
