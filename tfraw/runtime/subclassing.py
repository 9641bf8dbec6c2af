"""Python subclasses of C++ classes. The C++ object is of a generated forwarding class, whose hooks call the instance."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from tfraw.pointers import Pointer
from tfraw.pointers.state import state_of
from tfraw.runtime.library import lifetime
from tfraw.runtime.registry import resolve

_DELETED = "was deleted by C++"


class Peer:
    """Links a C++ object to its instance. The hooks hold this, so it lives exactly as long as the C++ object.

    While the instance owns the object, the link back is uncounted, or neither could ever be freed. Once Python lets
    go, and the object lives on in a holder or in C++, the link becomes a real one until the destructor runs.
    """

    def __init__(self, instance: Any) -> None:
        self._ref = lifetime.Ref(instance._p.address, None, instance._native.key)
        self._ref.peer = instance._p.peer = instance
        self._kept: Any = None

    def given_away(self) -> None:
        self._kept = self._ref.peer

    def let_go(self) -> None:
        """Ends the instance's ownership. If it was the last owner, the destructor runs now."""
        instance = self._kept = self._ref.peer
        if instance is not None and hasattr(instance, "_p") and instance._p.owned:
            owning = instance._p
            owning.peer = None
            if hasattr(instance, "_s"):
                del instance._s
            instance._p = instance._w = self._ref
            del owning

    def hook(self, name: str, arity: int | None) -> Callable[..., Any]:
        return lambda *arguments: getattr(self._ref.peer, name)(*arguments[:arity])

    def deleted(self) -> None:
        instance, self._ref.peer = self._ref.peer, None
        if instance is not None:
            anchor = state_of(instance).anchor
            if anchor is not None:
                anchor.peer = None
                anchor.disown()
            self._ref.retire(_DELETED)
            instance._end(_DELETED)
        self._kept = None


def prepare(cls: type, base: Any, forwarder_key: str) -> None:
    """Puts the forwarding class between a new Python class and its C++ base, which makes `super()` reach C++."""
    forwarder = resolve(forwarder_key)
    if not issubclass(cls, forwarder) and cls._native is base._native:  # type: ignore[attr-defined]
        cls.__bases__ = tuple(forwarder if direct is base else direct for direct in cls.__bases__)
    if "__del__" in vars(cls):  # The user's runs once the C++ object is gone too, and must not replace ours.
        cls._user_finalizer = cls.__del__  # type: ignore[attr-defined]
        del cls.__del__  # type: ignore[attr-defined]


def equip(forwarder: Any, overrides: tuple[tuple[str, str, int, bool], ...]) -> None:
    """Makes a forwarding class connect each instance to its C++ object."""
    construct = forwarder.__init__

    @functools.wraps(construct)
    def __init__(self: Any, *arguments: Any, **named: Any) -> None:
        hooks = _hooks(type(self), forwarder, overrides)
        construct(self, *arguments, **named)
        self._peer = peer = Peer(self)
        forwarder.on_delete(self, peer.deleted)
        for field, name, arity in hooks:
            getattr(forwarder, field)(self, peer.hook(name, arity))

    def __del__(self: Any) -> None:
        if hasattr(self, "_user_finalizer"):
            self._user_finalizer()
        close(self)

    def close(self: Any) -> None:
        if hasattr(self, "_peer"):
            self._peer.let_go()

    forwarder.__init__, forwarder.__del__ = __init__, __del__
    forwarder._end_ownership = close


@functools.cache
def _hooks(
    cls: type, forwarder: type, overrides: tuple[tuple[str, str, int, bool], ...]
) -> list[tuple[str, str, int | None]]:
    """For each virtual that `cls` overrides: its field, its method, and how many of the arguments that takes."""
    hooks: list[tuple[str, str, int | None]] = []
    lacking = []
    for name, field, arity, pure in overrides:
        owner = next(base for base in cls.__mro__ if name in vars(base) or base is Pointer)
        if issubclass(forwarder, owner):
            lacking += [name] * pure
            continue
        # One method stands for all overloads. If it is written for a shorter one, the longer ones drop the rest.
        arities = sorted((n for other, _, n, _ in overrides if other == name and n <= arity), reverse=True)
        taken = next((n for n in arities if _takes(getattr(cls, name), n + 1)), None)
        if taken is not None:
            hooks.append((field, name, taken))
        elif pure or not any(_takes(getattr(cls, name), n + 1) for other, _, n, _ in overrides if other == name):
            raise TypeError(f"{cls.__name__}.{name} must take {arity} arguments besides self, as it does in C++")
    if lacking:
        raise TypeError(f"cannot make a {cls.__name__}: it does not override the pure virtual {', '.join(lacking)}")
    return hooks


def _takes(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    return True
