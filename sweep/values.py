"""Makes a sound value for a parameter, and lists the mistakes that one can make with it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import tfraw.pointers
from sweep import op_arguments, policy, recipes
from sweep.catalog import Catalog, Overload
from tfraw._engine.accepts import Accepts, accepts
from tfraw._engine.registry import resolve
from tfraw_ffi import plans
from tfraw_ffi.plans import Parameter

Maker = Callable[[], Any]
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


def has_receiver(overload: Overload) -> bool:
    return bool(overload.params) and overload.params[0].name == "self"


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

    def argument(self, overload: Overload, param: Parameter) -> Any:
        if param.name == "self" and overload.path.startswith("ops.") and isinstance(param.passing, plans.Object):
            return self._op(param.passing.cls)
        fitting = op_arguments.fitting(overload.path, param.name, getattr(param.passing, "cls", None) or "")
        return self.sound(param) if fitting is None else fitting

    def _op(self, key: str) -> Any:
        """Ops are slow to make, and their members hardly change them, so one serves for all."""
        if self._last_op[0] != key:
            self._last_op = key, self._object(key, writes=True)
        return self._last_op[1]

    def sound(self, param: Parameter | Accepts) -> Any:
        match passing := param.passing:
            case plans.Object(key) | plans.Convertible(key) | plans.Fillable(key) | plans.Structs(key, writable=True):
                writes = not isinstance(passing, plans.Convertible) and getattr(passing, "writable", True)
                try:
                    return self._object(key, writes)
                except Unmakeable:
                    if param.nullable:
                        return None
                    raise
            case plans.Structs(key):
                return [self._object(key, False), self._object(key, False)]
            case plans.Enumerator(key):
                return list(resolve(key))[:2][-1]  # The first is often "invalid".
            case plans.Numbers(pointer):
                return getattr(tfraw.pointers, pointer)(_ROOM).zero()
            case plans.Memory():
                return np.zeros(_ROOM, np.int64)
            case plans.Slots():
                return tfraw.pointers.PointerPointer(_ROOM).zero()
            case plans.Callback():
                return lambda *_: False
            case plans.Text() | plans.CText():
                return "x"
            case plans.Context():
                return ()
        return False if passing == plans.Number("bool") else 0

    def mistakes(self, param: Parameter) -> dict[str, Maker]:
        """Values of the right type, which therefore reach C++."""
        found: dict[str, Maker] = {"None": _constant(None)} if param.nullable else {}
        plain: Sequence[object] = ()
        match param.passing:
            case plans.Object(key) | plans.Convertible(key) | plans.Fillable(key):
                if any(not overload.params for overload in self._constructors(key)):
                    found["default-constructed"] = resolve(key)
                return found | recipes.UNREADY.get(key, {})
            case plans.Number("bool"):
                plain = (True,)
            case plans.Number(number) if "int" in number:
                plain = (-1, 1, 2, 2**62 if number.endswith("64") else 2**31 - 1)
            case plans.Text() | plans.CText():
                plain = ("",)
            case plans.Enumerator():
                plain = (0, -1)
        return found | {repr(value): _constant(value) for value in plain}

    def misuses(self, param: Parameter) -> dict[str, Maker]:
        """Values that Python should refuse."""
        found = {"None": _constant(None), "a wrong type": object}
        if isinstance(param.passing, plans.Object | plans.Convertible | plans.Fillable):
            found["closed"] = lambda: self._closed(param)
        return found

    def _closed(self, param: Parameter) -> Any:
        value = self.sound(param)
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
                values = [self.argument(overload, param) for param in overload.params]
                self._announce(overload.path)
                value = invoke(overload, has_receiver(overload), values)
            except Exception:
                continue
            finally:
                self._announce("")
            if accepts(Parameter("", plans.Object(key, writes)), resolve).rank(value) is not None:
                self._known[key, writes] = overload
                return value
        if len(self._making) == 1:  # Deeper down, it may have failed only for the depth.
            self._known[key, writes] = None
        raise Unmakeable(key)

    def _producers(self, key: str) -> list[Overload]:
        catalog = self._catalog
        ranked = sorted(catalog.producers[key], key=lambda o: (o.kind != "constructor", len(o.params)))
        allowed = (o for o in ranked if not policy.reason_to_leave_out(catalog, catalog.members[o.path]))
        return [overload for overload in allowed if overload.path not in self._avoided][:_MOST_PRODUCERS]
