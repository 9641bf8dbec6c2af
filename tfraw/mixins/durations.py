"""Abseil's Duration, which can be infinite and so stays a class. A `timedelta` converts to it."""

from __future__ import annotations

import datetime
from typing import Any

from tfraw._engine.generated import Generated

_SATURATED = 2**63 - 1


class Duration(Generated):
    __slots__ = ()

    def to_timedelta(self: Any) -> datetime.timedelta:
        microseconds = self._microseconds()
        if abs(microseconds) >= _SATURATED:
            raise OverflowError("this Duration is infinite, or too long to count in microseconds")
        return datetime.timedelta(microseconds=microseconds)

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        return 0 if isinstance(value, datetime.timedelta) else None

    @classmethod
    def _from_source(cls: Any, value: Any) -> Any:
        return cls._of_microseconds(value // datetime.timedelta(seconds=1), value.microseconds)
