"""Runs the coroutines of asynchronous kernels."""

from __future__ import annotations

import asyncio
import contextlib
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future, InvalidStateError
from typing import Any

_lock = threading.Lock()
_thread = threading.local()
_loops: dict[int, asyncio.AbstractEventLoop] = {}  # By process, since a fork does not copy the loop's thread.


def start(coroutine: Coroutine[Any, Any, Any]) -> Future[Any]:
    """On a thread that all kernels share."""
    future: Future[Any] = Future()
    if getattr(_thread, "runs_a_loop", False):  # One kernel has called another, and blocks the loop until that ends.
        threading.Thread(target=_run_apart, args=(_settle(future, coroutine),), daemon=True).start()
    else:
        asyncio.run_coroutine_threadsafe(_settle(future, coroutine), _event_loop())
    return future


async def _settle(future: Future[Any], coroutine: Coroutine[Any, Any, Any]) -> None:
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task is not None
    future.add_done_callback(lambda _: future.cancelled() and loop.call_soon_threadsafe(task.cancel))
    with contextlib.suppress(InvalidStateError):  # The op was cancelled.
        try:
            result = await coroutine
        except BaseException as error:  # SystemExit and KeyboardInterrupt belong to the op's caller too.
            future.set_exception(error)
        else:
            future.set_result(result)


def _event_loop() -> asyncio.AbstractEventLoop:
    with _lock:
        if os.getpid() not in _loops:
            loop = asyncio.new_event_loop()
            threading.Thread(target=_serve, args=(loop,), name="tfraw kernels", daemon=True).start()
            _loops[os.getpid()] = loop
        return _loops[os.getpid()]


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    """A kernel may stop the loop, and asyncio does so itself when a task that a kernel made exits."""
    _thread.runs_a_loop = True
    while not loop.is_closed():
        with contextlib.suppress(SystemExit, KeyboardInterrupt):
            loop.run_forever()


def _run_apart(coroutine: Coroutine[Any, Any, None]) -> None:
    _thread.runs_a_loop = True
    asyncio.run(coroutine)
