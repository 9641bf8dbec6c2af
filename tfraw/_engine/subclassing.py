"""Python subclasses of C++ classes. The C++ object is of a generated forwarding class, whose hooks call the instance.

A mixin can take part through `_always_hooked`, `_stand_ins`, `_check_overrides` and `_wrap_hook`, as that of allocators
does.
"""

from __future__ import annotations

import functools
import inspect
import itertools
from collections.abc import Callable
from typing import Any

from tfraw._engine.peers import Peer
from tfraw.pointers import Pointer
from tfraw_ffi import failures
from tfraw_ffi._native import leaking_on_error
from tfraw_ffi.errors import BuildError
from tfraw_ffi.table import Override

_Overrides = tuple[Override, ...]
_Hooks = list[tuple[str, str, int | None]]


def prepare(cls: Any) -> None:
    """Puts the forwarding class between a new Python class and its C++ base, which makes `super()` reach C++."""
    base = cls._generated_class
    for other in cls.__mro__:
        for name in () if issubclass(base, other) else _python_names(cls) & {*(vars(other).get("_own_virtuals") or ())}:
            raise TypeError(f"{cls.__name__} cannot override {other.__name__}.{name}: it can have only one C++ base")
    if not hasattr(base, "_is_forwarder"):
        if not (base._has_forwarder or _may_override(cls)):
            return
        try:
            forwarder = base._find_forwarder()
        except BuildError as problem:
            raise TypeError(
                f"{cls.__name__} cannot override the methods of {base._native.cpp_name}: {problem}"
            ) from None
        bases = tuple(forwarder if direct is base else direct for direct in cls.__bases__)
        cls.__bases__ = bases if forwarder in bases else (*bases, forwarder)
    forwarder = cls._generated_class
    for name in _python_names(cls) & forwarder._refused.keys():
        raise TypeError(f"{cls.__name__} cannot override {name}: {forwarder._refused[name]}")
    if inspect.getattr_static(cls, "__del__") is not _finalize:  # Theirs must not replace ours.
        cls._user_finalizer, cls.__del__ = cls.__del__, _finalize


def _python_names(cls: Any) -> set[str]:
    """What it defines in front of its C++ base."""
    own = itertools.takewhile(lambda each: "_generated" not in vars(each), cls.__mro__)
    return {name for each in own for name in vars(each)}


def _may_override(cls: Any) -> bool:
    """A class that only adds methods needs no compiler."""
    names = _python_names(cls)
    has_methods = any(not name.startswith("__") or name == "__call__" for name in names)
    virtuals = [vars(base).get("_own_virtuals", ()) for base in cls.__mro__]
    return any(has_methods if own is None else not names.isdisjoint(own) for own in virtuals)


@leaking_on_error
def _finalize(self: Any) -> None:
    """The user's `__del__` waits for the C++ destructor, since C++ may call the instance until then."""
    if hasattr(self, "_is_finalized") or not hasattr(self, "__dict__"):
        return  # Theirs has called `super().__del__()`, or there never was a C++ object.
    self._is_finalized = True
    finalizer, peer = getattr(self, "_user_finalizer", None), getattr(self, "_peer", None)
    if peer is not None and not peer.is_deleted:
        peer.finalizer = finalizer
        peer.let_go()
    elif finalizer is not None:
        try:
            finalizer()
        except Exception as error:  # The user's own, for which the instance need not leak.
            failures.report_unraisable(error)


@leaking_on_error
def _take_back(self: Any) -> Any:
    if not hasattr(self, "_is_finalized"):
        self._peer.take_back()
        return self
    # Python finalizes an object only once, so this one could not let go again. A twin with its attributes owns instead.
    twin = object.__new__(type(self))
    twin.__dict__ = self.__dict__
    twin._tf_set(self._peer.last_owner(), True)
    return twin


def equip(forwarder: Any, overrides: _Overrides, refused: dict[str, str]) -> None:
    """Makes a forwarding class connect each instance to its C++ object."""
    forwarder._is_forwarder, forwarder._refused = True, refused
    construct = forwarder.__init__
    wrap = getattr(forwarder, "_wrap_hook", lambda peer, name, hook: hook)

    @functools.wraps(construct, updated=())
    def __init__(self: Any, *arguments: Any, **named: Any) -> None:
        cls = type(self)
        if not hasattr(self, "__dict__"):
            raise TypeError(f"to override C++ methods, {cls.__name__} must be a Python subclass without __slots__")
        if hasattr(self, "_peer"):
            raise TypeError(f"this {cls.__name__} already has its C++ object")
        if "_hooks" not in vars(cls):
            cls._hooks = _find_hooks(cls, forwarder, overrides)
        construct(self, *arguments, **named)
        if not self._tf_ref.owned:
            raise TypeError(f"a {cls.__name__} needs the arguments of a C++ constructor; it cannot be a cast")
        connect(self)

    @leaking_on_error
    def connect(self: Any) -> None:
        self._peer = peer = Peer(self)
        forwarder.on_delete(self, peer.deleted)
        for field, name, arity in self._hooks:
            hook = wrap(peer, name, peer.hook(name, arity))
            hook.peer = peer
            getattr(forwarder, field)(self, hook)

    forwarder.__init__, forwarder.__del__, forwarder._take_back = __init__, _finalize, _take_back


def _find_hooks(cls: Any, forwarder: type, overrides: _Overrides) -> _Hooks:
    """For each virtual that `cls` overrides: its field, its method, and how many of the arguments that takes."""
    hooks: _Hooks = []
    lacking, overridden = [], set()
    for override in overrides:
        virtual, field, arity, pure = override.method, override.field, override.arity, override.pure
        name = virtual if _overrides(cls, forwarder, virtual) else getattr(cls, "_stand_ins", {}).get(virtual, virtual)
        if not _overrides(cls, forwarder, name):
            if pure:
                lacking.append(name)
            if name in getattr(cls, "_always_hooked", ()):
                hooks.append((field, name, None))
            continue
        overridden.add(name)
        # One method stands for all overloads. If it is written for a shorter one, the longer ones drop the rest.
        fitting = [other.arity for other in overrides if other.method == name and _takes(cls, name, other.arity)]
        taken = max((n for n in fitting if n <= arity), default=None)
        if taken is not None:
            hooks.append((field, name, None if taken == arity else taken))
        elif pure or not fitting or name in getattr(cls, "_always_hooked", ()):
            raise TypeError(f"{cls.__name__}.{name} must take {arity} arguments besides self, as it does in C++")
    if lacking:
        raise TypeError(f"cannot make a {cls.__name__}: it does not override the pure virtual {', '.join(lacking)}")
    if hasattr(cls, "_check_overrides"):
        cls._check_overrides(overridden)
    return hooks


def _overrides(cls: type, forwarder: type, name: str) -> bool:
    return not issubclass(forwarder, next(base for base in cls.__mro__ if name in vars(base) or base is Pointer))


def _takes(cls: type, name: str, count: int) -> bool:
    method: Callable[..., Any] = getattr(cls, name)
    takes_self = not isinstance(inspect.getattr_static(cls, name), staticmethod | classmethod)
    try:
        inspect.signature(method).bind(*range(count + takes_self))
    except TypeError:
        return False
    return True
