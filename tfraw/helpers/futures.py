"""What an asynchronous kernel returns, as a Future."""

from __future__ import annotations

import asyncio
import functools
import inspect
import threading
from concurrent.futures import Future
from typing import Any

_lock = threading.Lock()


def as_future(result: Any) -> Future[Any] | None:
    """None for a result that is there already. A coroutine starts on a thread that all kernels share."""
    if inspect.iscoroutine(result):
        with _lock:
            return asyncio.run_coroutine_threadsafe(result, _event_loop())
    return result if isinstance(result, Future) else None


@functools.cache
def _event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="tfraw kernels", daemon=True).start()
    return loop
