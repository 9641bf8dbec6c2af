"""`==` on wrappers compares addresses. For those that have a value, that can mislead."""

from __future__ import annotations

import warnings
from typing import Any

from tfraw._engine.generated import Generated
from tfraw.pointers import Pointer


class Valued(Generated):
    __slots__ = ()

    def _compare_values(self, other: object) -> bool | None:
        """None if there is no value to compare, or if `other` will do the comparing."""
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return self._equals(other, "==")

    def __ne__(self, other: object) -> bool:
        answer = self._equals(other, "!=")
        return answer if answer is NotImplemented else not answer

    __hash__ = Pointer.__hash__

    def _equals(self, other: Any, operator: str) -> bool:
        answer = Pointer.__eq__(self, other)
        is_usable = not self._unusable() and not (isinstance(other, Pointer) and other._unusable())
        same = self._compare_values(other) if is_usable else None
        if same is not None and same != (answer is True):
            found = "these have equal values" if same else "its values are not equal"
            problem = f"{operator} on a {type(self).__name__} compares addresses, but {found}"
            warnings.warn(f"{problem}. a.same_value(b) compares values", RuntimeWarning, stacklevel=3)
        return answer
