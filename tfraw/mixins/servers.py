"""Servers. Closing one stops it at once, even while a view or a thread in `Join` keeps its object."""

from __future__ import annotations

from typing import Any

from tfraw._engine.generated import Generated
from tfraw._engine.registry import api


class Server(Generated):
    __slots__ = ()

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
