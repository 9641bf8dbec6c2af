"""Makes a sound value for a parameter, and lists the mistakes that one can make with it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import tfraw.pointers
from sweep import op_arguments, policy, recipes
from sweep.catalog import Catalog, Overload
from tfraw.runtime.accepts import accepts
from tfraw.runtime.registry import resolve

Maker = Callable[[], Any]
_OBJECT_WORDS = ("const", "mutable", "move", "in", "out")
_ROOM = 64  # Elements in an array argument.
_MOST_PRODUCERS = 12
_DEEPEST = 4


class Unmakeable(Exception):
    pass


def invoke(overload: Overload, has_receiver: bool, values: Sequence[Any]) -> Any:
    """Calls it by its public name, as a user would."""
    owner, _, name = overload.path.rpartition(".")
    if overload.kind == "constant":
        return resolve(overload.path)
    if has_receiver:
        return getattr(values[0], name)(*values[1:])
    return resolve(owner if name == "__init__" else overload.path)(*values)


@functools.cache
def params_of(overload: Overload) -> list[tuple[str, str]]:
    return overload.params


def has_receiver(overload: Overload) -> bool:
    return [name for name, _ in params_of(overload)[:1]] == ["self"]


def _constant(value: object) -> Maker:
    return lambda: value


class Values:
    """`avoided` holds the members that crashed while they made a value. `announce` is told of each before its call."""

    def __init__(self, catalog: Catalog, avoided: set[str], announce: Callable[[str], None]) -> None:
        self._catalog = catalog
        self._avoided = avoided
        self._announce = announce
        self._known: dict[tuple[str, bool], Overload | None] = {}
        self._making: list[str] = []
        self._last_op: tuple[str, Any] = "", None

    def argument(self, overload: Overload, name: str, description: str) -> Any:
        if name == "self" and overload.path.startswith("ops."):
            return self._op(accepts(description).key)
        fitting = op_arguments.fitting(overload.path, name, description)
        return self.sound(description) if fitting is None else fitting

    def _op(self, key: str) -> Any:
        """Ops are slow to make, and their members hardly change them, so one serves for all."""
        if self._last_op[0] != key:
            self._last_op = key, self._object(key, writes=True)
        return self._last_op[1]

    def sound(self, description: str) -> Any:
        wanted = accepts(description)
        word, key = wanted.word, wanted.key
        if word in _OBJECT_WORDS:
            try:
                return self._object(key, writes=word not in ("const", "in"))
            except Unmakeable:
                if wanted.nullable:
                    return None
                raise
        if word == "enum":
            return list(resolve(key))[:2][-1]  # The first is often "invalid".
        if word.endswith("_numbers"):
            return getattr(tfraw.pointers, key)(_ROOM).zero()
        if word.endswith("_memory"):
            return np.zeros(_ROOM, np.int64)
        if word == "slots":
            return tfraw.pointers.PointerPointer(_ROOM).zero()
        if word == "structs":
            return [self._object(key, False), self._object(key, False)]
        if word == "callable":
            return lambda *_: False
        return "x" if word.endswith("string") else {"bool": False, "object": ()}.get(word, 0)

    def mistakes(self, description: str) -> dict[str, Maker]:
        """Values of the right type, which therefore reach C++."""
        wanted = accepts(description)
        word, key = wanted.word, wanted.key
        found: dict[str, Maker] = {"None": _constant(None)} if wanted.nullable else {}
        if word in _OBJECT_WORDS:
            if any(not params_of(overload) for overload in self._constructors(key)):
                found["default-constructed"] = resolve(key)
            return found | recipes.UNREADY.get(key, {})
        plain: Sequence[object] = ()
        if "int" in word:
            plain = (-1, 1, 2, 2**62 if word.endswith("64") else 2**31 - 1)
        elif word.endswith("string"):
            plain = ("",)
        elif word == "enum":
            plain = (0, -1)
        elif word == "bool":
            plain = (True,)
        return found | {repr(value): _constant(value) for value in plain}

    def misuses(self, description: str) -> dict[str, Maker]:
        """Values that Python should refuse."""
        found = {"None": _constant(None), "a wrong type": object}
        if accepts(description).word in _OBJECT_WORDS:
            found["closed"] = lambda: self._closed(description)
        return found

    def _closed(self, description: str) -> Any:
        value = self.sound(description)
        tfraw.pointers.Pointer.close(value)
        return value

    def _constructors(self, key: str) -> list[Overload]:
        member = self._catalog.members.get(f"{key}.__init__")
        return member.overloads if member and not policy.reason_to_leave_out(self._catalog, member) else []

    def _object(self, key: str, writes: bool) -> Any:
        if key in recipes.READY:
            return recipes.READY[key]()
        if key in self._making or len(self._making) > _DEEPEST:
            raise Unmakeable(key)
        self._making.append(key)
        try:
            return self._filled(key) or self._produced(key, writes)
        finally:
            self._making.pop()

    def _filled(self, key: str) -> Any:
        cls, kind = resolve(key), self._catalog.kinds[key]
        try:
            if kind.endswith("vector") or kind == "set":
                return cls([self.sound(cls._native.parts[0]) for _ in range(2)])
            if kind.endswith("map"):
                return cls({self.sound(cls._native.parts[0]): self.sound(cls._native.parts[1])})
            if kind == "function":
                return cls(lambda *_: False)
        except (Unmakeable, TypeError):
            pass  # An empty one will do.
        return None

    def _produced(self, key: str, writes: bool) -> Any:
        """Calls a constructor, or any member that gives this class."""
        known = self._known.get((key, writes))
        if known is None and (key, writes) in self._known:
            raise Unmakeable(key)
        for overload in [known] if known else self._producers(key):
            try:
                values = [self.argument(overload, *param) for param in params_of(overload)]
                self._announce(overload.path)
                value = invoke(overload, has_receiver(overload), values)
            except Exception:
                continue
            finally:
                self._announce("")
            if accepts(f"{'mutable' if writes else 'const'} {key}").rank(value) is not None:
                self._known[key, writes] = overload
                return value
        if len(self._making) == 1:  # Deeper down, it may have failed only for the depth.
            self._known[key, writes] = None
        raise Unmakeable(key)

    def _producers(self, key: str) -> list[Overload]:
        catalog = self._catalog
        ranked = sorted(catalog.producers[key], key=lambda o: (o.kind != "constructor", len(params_of(o))))
        allowed = (o for o in ranked if not policy.reason_to_leave_out(catalog, catalog.members[o.path]))
        return [overload for overload in allowed if overload.path not in self._avoided][:_MOST_PRODUCERS]
