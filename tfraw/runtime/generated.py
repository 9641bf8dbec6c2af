"""The base of every generated class, and the descriptors among their attributes."""

from __future__ import annotations

import functools
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from tfraw.pointers import Pointer
from tfraw.runtime.constants import callable_constant
from tfraw.runtime.registry import resolve

if TYPE_CHECKING:
    from tfraw.runtime.native_class import NativeClass
    from tfraw.runtime.overloads import Overloads


class Generated(Pointer):
    """Mixins derive from this too, and override its hooks."""

    __slots__ = ()
    _native: ClassVar[NativeClass]
    _conversions: ClassVar[dict[str, str]] = {}  # By class: the method behind its conversion operator.
    _implicit: ClassVar[Overloads | None] = None

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        """How well `value` converts to this class, or None if it does not."""
        ranked = cls._implicit.converting(value, exact) if cls._implicit else []
        return ranked[0][0][0] if ranked else None

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        """For a value that `_rank_source` has accepted."""
        assert cls._implicit
        new = object.__new__(cls)
        cls._implicit.best_converting(value)(new, value)
        return new

    def _init_otherwise(self, arguments: tuple[Any, ...], constructors: Overloads | None) -> bool:
        """The constructors that C++ does not have. Returns whether one took the arguments."""
        if len(arguments) != 1:
            return False
        (source,) = arguments
        own = f" {self._native.key}"
        takes_nothing_else = not constructors or all(
            accepts.endswith(own) for _, signature in constructors.entries for _, accepts, _ in signature.params
        )
        if type(source) is int and self._native.new_array and takes_nothing_else:
            self._init_array(source)
        elif isinstance(source, Generated) and (isinstance(self, type(source)) or isinstance(source, type(self))):
            if constructors and type(source) is type(self):  # It would look like a copy, and be none.
                return False
            self._init_cast(source)
        elif type(source) is Pointer:
            self._init_cast(source)
        elif not isinstance(source, Pointer) and type(self)._rank_source(source, True) is not None:
            self._become(resolve(self._native.key)._from_source(source))
        else:
            return False
        return True


def init_without_constructors(self: Generated, /, *arguments: Any) -> None:
    """C++ offers no constructor, so this only casts."""
    if (not arguments and self._native.size is None) or self._init_otherwise(arguments, None):
        return
    name = self._native.key
    raise TypeError(f"{name} has no constructor in this build. For an out-parameter, use {name}.null()")


class Link:
    """A nested class, an alias or an enum's value, loaded on first use."""

    def __init__(self, path: str) -> None:
        self._path = path

    def __get__(self, instance: object, owner: type) -> Any:
        return resolve(self._path)


class Missing:
    """A member that is not bound."""

    def __init__(self, path: str, reason: str) -> None:
        self.__doc__ = f"{path} is not bound: {reason}"

    def __get__(self, instance: object, owner: type) -> Any:
        raise AttributeError(self.__doc__)


class Constant:
    def __init__(self, getter: Callable[[], Any], doc: str) -> None:
        self.read = functools.cache(lambda: callable_constant(getter()))
        self.__doc__ = doc

    def __get__(self, instance: object, owner: type) -> Any:
        return self.read()


class StaticOrBound:
    """A name with both static and ordinary overloads."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.__doc__ = function.__doc__

    def __get__(self, instance: object, owner: type) -> Callable[..., Any]:
        return types.MethodType(self._function, owner if instance is None else instance)


def binary_operator(function: Callable[..., Any]) -> Callable[..., Any]:
    """Lets Python try the other operand when this one's C++ operator does not take it."""

    @functools.wraps(function)
    def operator(self: Generated, other: Any) -> Any:
        try:
            return function(self, other)
        except TypeError:
            if problem := self._unusable(function.__name__.startswith("__i")):
                raise problem from None
            return NotImplemented

    return operator
