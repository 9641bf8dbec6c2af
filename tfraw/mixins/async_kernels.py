"""Kernels that finish after `ComputeAsync` has returned."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from tfraw._engine.generated import Generated
from tfraw._engine.registry import api
from tfraw_ffi import failures
from tfraw_ffi._native import Ref, borrow


class AsyncOpKernel(Generated):
    """In an override of `ComputeAsync`, the context is valid on any thread until `done` is called."""

    __slots__ = ()

    @staticmethod
    def _wrap_hook(peer: Any, name: str, hook: Callable[..., Any]) -> Callable[..., Any]:
        def compute(context: Any, done: Callable[[], object]) -> None:
            finish = _Done(context, done)
            try:
                hook(finish.context, finish)
            except BaseException as error:
                finish.fail(error)

        return compute if name == "ComputeAsync" else hook


class _Done:
    """Ends the op once. TensorFlow would crash on a second call, and wait for ever without a first."""

    def __init__(self, context: Any, done: Callable[[], object]) -> None:
        self._lease, self._done, self._first = Ref(0), done, threading.Lock()
        self.context = borrow(context._tf_kind, context.address(), True, self._lease)

    def __call__(self) -> None:
        if not self._first.acquire(blocking=False):
            raise ValueError("this kernel has called done() already")
        self._end()

    def fail(self, error: BaseException) -> None:
        """Ends the op with this exception, which then reaches the caller as that of a kernel does."""
        if not self._first.acquire(blocking=False):
            return failures.report_unraisable(error)
        _, code, message = failures.take(failures.record(error, carried=True))
        self.context.SetStatus(api.Status(api.StatusCode(code), message))
        self._end()

    def _end(self) -> None:
        self._lease.kill("belongs to a kernel that has called done()")
        self._done()

    def __del__(self) -> None:
        if not self._first.locked():
            self.fail(RuntimeError("an asynchronous kernel dropped its done() without calling it"))
