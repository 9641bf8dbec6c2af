"""An attribute that is worked out on first use."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):
    """Before Python 3.12, `functools.cached_property` has one lock for all instances. That deadlocks with the loading
    of classes, and stays locked in a forked child. Here racing threads each work it out, and the first result stays."""

    def __init__(self, make: Callable[[Any], T]) -> None:
        self._make = make
        self.__doc__ = make.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            raise AttributeError(self._make.__name__)
        value: T = vars(instance).setdefault(self._make.__name__, self._make(instance))
        return value
