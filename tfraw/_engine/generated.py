"""The base of every generated class, and the descriptors among their attributes."""

from __future__ import annotations

import functools
import types
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from tfraw._engine.accepts import is_count, rank_conversion
from tfraw._engine.choices import holds_for_conversion, remembering
from tfraw._engine.members import Member
from tfraw._engine.overloads import Overloads
from tfraw._engine.resolving import Resolve
from tfraw.pointers import Pointer
from tfraw.pointers.native_class import Cast, NativeClass
from tfraw.pointers.state import state_of
from tfraw_ffi._native import construct, spread
from tfraw_ffi.constants import callable_constant

_PROTOCOLS = (
    "__bytes__", "__call__", "__complex__", "__contains__", "__delitem__", "__getitem__", "__iter__", "__len__",
    "__setitem__", "__str__", "_microseconds",
)  # fmt: skip
_USEFUL_ON_ONE_OBJECT = ("close", "isNull")  # Of Pointer's methods.
_BRACES = 50  # As a rank: a tuple is a container before it is an aggregate.


class Generated(Pointer):
    """Mixins derive from this too, and override its hooks."""

    __slots__ = ()
    _native: ClassVar[NativeClass]
    _generated_class: ClassVar[Any]  # Itself, or the one that a Python subclass derives from.
    _conversions: ClassVar[dict[str, str]] = {}  # By class: the method behind its conversion operator.
    _constructors: ClassVar[Any] = None  # Their Member.
    _implicit: ClassVar[Overloads | None] = None  # Its constructors, if one of them converts.
    _tf_upcasts: ClassVar[dict[str, Cast | None]] = {}  # For each class that a call may take it as, itself included.

    _fields: ClassVar[tuple[str, ...]] = ()  # Of an aggregate, in the order that braces fill them.
    _takes_keywords: ClassVar[bool] = False  # It is no aggregate, but has an `_init_fields` of its own.
    _item_form: ClassVar[str] = ""  # Of a container whose elements C packs.
    _lacks_constructors: ClassVar[bool] = False  # One that is not bound might take a lone integer.

    def __dir__(self) -> list[str]:
        """For completion. Pointer's methods for arrays and raw memory would bury the class's own, but still work."""
        names = super().__dir__()
        if self._tf_state is not None and self._tf_state.is_array:
            return list(names)
        own = {name for cls in type(self).__mro__ if cls not in Pointer.__mro__ for name in vars(cls)}
        hidden = {name for name in dir(Pointer) if not name.startswith("_")} - own - {*_USEFUL_ON_ONE_OBJECT}
        return [name for name in names if name not in hidden]

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        """How well `value` converts to this class, or None if it does not."""
        if cls._fields and type(value) in (tuple, dict):
            fits = value.keys() <= {*cls._fields} if type(value) is dict else len(value) <= len(cls._fields)
            return _BRACES if fits or not exact else None
        if cls._implicit and cls._implicit.braced(value):
            return _BRACES
        ranked = cls._implicit.converting(value, exact) if cls._implicit else []
        return ranked[0][0][0] if ranked else None

    @classmethod
    def _from_source(cls: Any, value: Any) -> Any:
        """For a value that `_rank_source` has accepted."""
        return _constructing(cls)(value)

    @classmethod
    def _maker(cls, value: Any) -> Callable[[Any], Any]:
        """What does the work of `_from_source` for values like this, in as few steps as it can."""
        is_plain = cls._from_source.__func__ is Generated._from_source.__func__  # type: ignore[attr-defined]
        return _constructor_for(cls, value) if is_plain else cls._from_source

    @classmethod
    def _complete(cls) -> None:
        """Runs once the class has its generated members."""

    def _init_fields(self, values: tuple[Any, ...], named: Mapping[str, Any]) -> None:
        """As braces do: the fields that get no value keep their defaults."""
        cls, fields = self._generated_class, self._fields
        if len(values) > len(fields) or not named.keys() <= {*fields[len(values) :]}:
            raise TypeError(f"a {cls.__name__} takes at most one value for each of its fields: {', '.join(fields)}")
        cls.__init__(self)
        for name, value in (*zip(fields, values, strict=False), *named.items()):
            getattr(cls, name)(self, value)

    def _init_otherwise(self, arguments: tuple[Any, ...], constructors: Overloads | None) -> bool:
        """The constructors that C++ does not have. Returns whether one took the arguments."""
        if len(arguments) != 1:
            if self._fields:
                self._init_fields(arguments, {})
            return bool(self._fields)
        (source,) = arguments
        takes_nothing_else = not constructors or all(
            getattr(parameter.passing, "cls", None) == self._native.key and not parameter.nullable
            for overload in constructors.entries
            for parameter in overload.plan.parameters
        )
        if is_count(source) and self._native.new_array and takes_nothing_else and not self._lacks_constructors:
            self._init_array(source)
        elif isinstance(source, Generated) and (isinstance(self, type(source)) or isinstance(source, type(self))):
            if constructors and type(source) is type(self):  # It would look like a copy, and be none.
                return False
            self._init_cast(source)
        elif type(source) is Pointer:
            self._init_cast(source)
        elif not isinstance(source, Pointer) and type(self)._rank_source(source, True) is not None:
            self._become(self._generated_class._from_source(source))
        elif self._fields:
            self._init_fields(arguments, {})
        else:
            return False
        return True


@functools.cache
def _constructing(cls: Any) -> Callable[[Any], Any]:
    return remembering(lambda value: (_constructor_for(cls, value), holds_for_conversion(value)))


def _constructor_for(cls: Any, value: Any) -> Callable[[Any], Any]:
    if cls._fields:
        return functools.partial(construct, cls, _fill_fields)
    if braced := cls._implicit.braced(value):
        return functools.partial(spread, functools.partial(construct, cls, braced))
    return functools.partial(construct, cls, cls._implicit.best_converting(value))


def _fill_fields(new: Generated, value: Any) -> None:
    new._init_fields(*(((), value) if type(value) is dict else (value, {})))


def init_without_constructors(self: Generated, /, *arguments: Any) -> None:
    """C++ offers no constructor, so this only casts."""
    if (not arguments and self._native.size is None) or self._init_otherwise(arguments, None):
        return
    name = self._native.key
    raise TypeError(f"{name} has no constructor in this build. For an out-parameter, use {name}.null()")


def attribute_of(cls: Any, name: str) -> Any:
    """As it stands in the class or a base, or None. `getattr` would run a descriptor, or find the metaclass's."""
    return next((vars(each)[name] for each in cls.__mro__ if name in vars(each)), None)


def delegate(cls: Any, container: Any) -> None:
    """Gives a class the methods of a container that it derives from. Python could not inherit how those are made."""

    def method(name: str) -> Callable[..., Any]:
        return lambda self, /, *arguments, **named: getattr(container.cast(self), name)(*arguments, **named)

    def lacks(name: str) -> bool:
        return attribute_of(cls, name) is attribute_of(Generated, name) is not attribute_of(container, name)

    for name in dir(container):
        is_offered = name in _PROTOCOLS or not name.startswith("_")
        if is_offered and lacks(name):
            setattr(cls, name, method(name))

    def equals(self: Any, other: Any) -> Any:
        return container.cast(self).__eq__(container.cast(other) if isinstance(other, cls) else other)

    if lacks("__eq__"):
        cls.__eq__, cls.__hash__ = equals, None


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

    is_in_place = function.__name__.startswith("__i")

    @functools.wraps(function, updated=())
    def operator(self: Generated, other: Any) -> Any:
        try:
            result = function(self, other)
        except TypeError:
            if problem := self._unusable(is_in_place):
                raise problem from None
            return NotImplemented
        return self if is_in_place else result  # Python assigns this to the left operand, and C++ does not.

    return operator


def enum_operator(member: Member) -> Callable[..., Any]:
    """What the C++ operator does not take goes to that of `int`, which C++ also has for an unscoped enum."""
    plain = getattr(int, member.__name__, lambda *_: NotImplemented)

    def operator(*operands: Any) -> Any:
        return member(*operands) if member.overloads.takes(operands) else plain(*operands)

    return operator


def assignment(function: Callable[..., Any]) -> Callable[..., Any]:
    """C++'s implicit `operator=`. What that does not take goes to the `put` that it hides."""

    @functools.wraps(function, updated=())
    def put(self: Any, other: Any, /) -> Any:
        cls: Any = next(base for base in type(self).__mro__ if vars(base).get("put") is put)
        is_several = isinstance(other, Pointer) and cls._native.plain_data and state_of(other).is_array
        is_taken = isinstance(other, cls) or rank_conversion(cls, other, True) is not None
        return function(self, other) if is_taken and not is_several else super(cls, self).put(other)

    return put


def after_construction(cls: Any, step: Callable[..., None]) -> None:
    """For a mixin's `_complete`. `step` gets the new wrapper and the constructor's arguments."""
    initialize = cls.__init__

    @functools.wraps(initialize, updated=())
    def __init__(self: Any, /, *arguments: Any, **named: Any) -> None:
        initialize(self, *arguments, **named)
        step(self, *arguments, **named)

    cls.__init__ = __init__
