"""Servers. Closing one stops it at once, even while a view or a thread in `Join` keeps its object."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from tfraw._engine.generated import Generated
from tfraw._engine.registry import api


class Server(Generated):
    __slots__ = ()

    @classmethod
    def _complete(cls: Any) -> None:
        if callable(join := vars(cls).get("Join")):
            cls.Join = _heeding_signals(join)

    def close(self) -> None:
        """Stop listening, end the server's connections, and end this wrapper."""
        try:
            if 0 <= self.referenceCount() <= 1 and not self._unusable():
                self._stop()
        finally:
            super().close()

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _stop(self: Any) -> None:
        if self._tf_ref.peer is None:  # A Python subclass decides for itself.
            self.Stop().check()


class CServer(Server):
    __slots__ = ()

    def _stop(self) -> None:
        api.TF_ServerStop(self, api.TF_NewStatus())


def _heeding_signals(join: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Python runs the handlers of signals only on the main thread, and not while that waits in C++."""

    def wait(server: Any, outcome: Future[Any]) -> None:
        try:
            outcome.set_result(join(server))
        except Exception as error:
            outcome.set_exception(error)

    @functools.wraps(join, updated=())
    def joined(self: Any) -> Any:
        if threading.current_thread() is not threading.main_thread():
            return join(self)
        outcome: Future[Any] = Future()
        threading.Thread(target=wait, args=(self, outcome), daemon=True).start()
        return outcome.result()

    return joined
