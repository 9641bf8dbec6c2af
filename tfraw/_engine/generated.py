"""The base of every generated class, and the descriptors among their attributes."""

from __future__ import annotations

import functools
import types
from collections.abc import Callable
from typing import Any, ClassVar

from tfraw._engine.members import Member
from tfraw._engine.overloads import Overloads
from tfraw._engine.resolving import Resolve
from tfraw.pointers import Pointer
from tfraw.pointers.native_class import Cast, NativeClass
from tfraw_ffi.constants import callable_constant


class Generated(Pointer):
    """Mixins derive from this too, and override its hooks."""

    __slots__ = ()
    _native: ClassVar[NativeClass]
    _generated_class: ClassVar[Any]  # Itself, or the one that a Python subclass derives from.
    _conversions: ClassVar[dict[str, str]] = {}  # By class: the method behind its conversion operator.
    _constructors: ClassVar[Any] = None  # Their Member.
    _implicit: ClassVar[Overloads | None] = None  # Its constructors, if one of them converts.
    _tf_upcasts: ClassVar[dict[str, Cast | None]] = {}  # For each class that a call may take it as, itself included.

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

    @classmethod
    def _complete(cls) -> None:
        """Runs once the class has its generated members."""

    def _init_otherwise(self, arguments: tuple[Any, ...], constructors: Overloads | None) -> bool:
        """The constructors that C++ does not have. Returns whether one took the arguments."""
        if len(arguments) != 1:
            return False
        (source,) = arguments
        takes_nothing_else = not constructors or all(
            getattr(parameter.passing, "cls", None) == self._native.key and not parameter.nullable
            for overload in constructors.entries
            for parameter in overload.plan.parameters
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
            self._become(self._generated_class._from_source(source))
        else:
            return False
        return True


def init_without_constructors(self: Generated, /, *arguments: Any) -> None:
    """C++ offers no constructor, so this only casts."""
    if (not arguments and self._native.size is None) or self._init_otherwise(arguments, None):
        return
    name = self._native.key
    raise TypeError(f"{name} has no constructor in this build. For an out-parameter, use {name}.null()")


def handle_getattr(cls: type, advice: Callable[[], str]) -> Callable[[Any, str], Any]:
    """The `__getattr__` of a class whose members are not bound."""

    def missing(self: Any, name: str) -> Any:
        if type(self) is not cls or name.startswith("_") or any(name in vars(base) for base in cls.__mro__):
            return object.__getattribute__(self, name)  # It fails again, with its own reason.
        raise AttributeError(f"{cls.__name__} is only a handle here, so it has no {name!r}. {advice()}".rstrip())

    return missing


class Link:
    """A nested class, an alias or an enum's value, loaded on first use."""

    def __init__(self, path: str, resolve: Resolve) -> None:
        self._path, self._resolve = path, resolve

    def __get__(self, instance: object, owner: type) -> Any:
        return self._resolve(self._path)


class Missing:
    """A member that is not bound."""

    def __init__(self, path: str, reason: str) -> None:
        self.__doc__ = f"{path} is not bound: {reason}"

    def __get__(self, instance: object, owner: type) -> Any:
        raise AttributeError(self.__doc__)


class Constant:
    def __init__(self, getter: Member) -> None:
        self._getter = getter
        self.read = functools.cache(lambda: callable_constant(getter()))

    @property
    def __doc__(self) -> str:  # type: ignore[override]
        return self._getter.__doc__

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

    @functools.wraps(function, updated=())
    def operator(self: Generated, other: Any) -> Any:
        try:
            return function(self, other)
        except TypeError:
            if problem := self._unusable(function.__name__.startswith("__i")):
                raise problem from None
            return NotImplemented

    return operator
