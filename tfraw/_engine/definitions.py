"""Makes a class, an enum or a function from its entry in the call table."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import Any

from tfraw._engine import generated
from tfraw._engine.accepts import accepts
from tfraw._engine.generated import Generated
from tfraw._engine.members import Member
from tfraw._engine.plumbing import native_class
from tfraw._engine.resolving import Resolve
from tfraw.pointers import Pointer, accounting
from tfraw_ffi import _native, callbacks, drivers, library
from tfraw_ffi.constants import Enum
from tfraw_ffi.table import ClassEntry, EnumEntry, Line, Style, Table

_DECORATORS: dict[Style, Callable[[Any], Any]] = {
    "static": staticmethod,
    "static or bound": generated.StaticOrBound,
    "operator": generated.binary_operator,
}


class Definitions:
    def __init__(self, table: Table, resolve: Resolve) -> None:
        """Loads TensorFlow."""
        self._table, self._resolve = table, resolve
        drivers.engine()
        library.handle()
        accounting.watch_if_capped()
        callbacks.close_at_exit()

    def function(self, path: str, module: str, style: Style, line: Line) -> Any:
        """Or the value of a constant."""
        made = _attribute(self._member(path, module, style, line), style)
        return made.read() if style == "constant" else made

    def type(self, key: str, module: str, line: Line) -> Any:
        entry = self._table.read(line)
        name, qualified = key.rpartition(".")[2], f"tfraw.{key}".removeprefix(f"{module}.")
        if isinstance(entry, EnumEntry):
            make: Any = Enum
            cls = make(name, entry.values, module=module, qualname=qualified)
            cls.__doc__ = entry.doc
            return cls
        members = {name: self._member(f"{key}.{name}", module, style, at) for name, style, at in entry.members}
        body = {name: _attribute(members[name], style) for name, style, _ in entry.members}
        body |= {"__module__": module, "__qualname__": qualified, "__doc__": entry.doc, "__slots__": ()}
        body |= {"_generated": True, "_implicit": members["__init__"].overloads if entry.is_implicit else None}
        body.setdefault("__init__", generated.init_without_constructors)
        cls = type(name, self._bases(entry), body)
        self._describe(cls, key, entry)
        self._add_names(cls, key, entry)
        self._allow_subclasses(cls, entry)
        return cls

    def _member(self, path: str, module: str, style: Style, line: Line) -> Member:
        return Member(path, module, style, functools.partial(self._table.read, line), self._resolve)

    def _bases(self, entry: ClassEntry) -> tuple[Any, ...]:
        parents = [self._resolve(base.key) for base in entry.bases]
        named = (mixin.partition(":") for mixin in entry.mixins)
        mixins = [getattr(importlib.import_module(module), name) for module, _, name in named]
        added = [mixin for mixin in mixins if not any(issubclass(parent, mixin) for parent in parents)]
        return (*added, *parents) or (Generated,)

    def _describe(self, cls: Any, key: str, entry: ClassEntry) -> None:
        parts = tuple(accepts(part, self._resolve) for part in entry.parts)
        cls._native = native = native_class(cls, key, entry, self._resolve)._replace(parts=parts)
        cls._generated_class, cls._tf_upcasts = cls, {key: None, **native.upcasts}
        cls._conversions = {**cls._conversions, **entry.conversions}
        same_address = [self._resolve(base.key)._tf_kind for base in entry.bases if native.upcasts[base.key] is None]
        flags = sum(getattr(_native, trait) for trait in entry.traits)
        cls._tf_kind = _native.Kind(cls, key, next(iter(same_address), None), native.release, native.size or 0, flags)

    def _add_names(self, cls: Any, key: str, entry: ClassEntry) -> None:
        for name, path in entry.links.items():
            setattr(cls, name, generated.Link(path, self._resolve))
        for name, reason in entry.missing.items():
            if not any(name in vars(base) for base in cls.__mro__):
                setattr(cls, name, generated.Missing(f"{key}.{name}", reason))
        if vars(cls).get("__hash__", ...) is None:  # Defining `==` has hidden a mixin's hash, or else that by identity.
            hashes = (base.__hash__ for base in cls.__mro__[1:])
            cls.__hash__ = next((h for h in hashes if h not in (None, Pointer.__hash__)), None)

    def _allow_subclasses(self, cls: Any, entry: ClassEntry) -> None:
        if entry.overrides is not None:
            from tfraw._engine.subclassing import equip

            equip(cls, entry.overrides)
        if forwarder := entry.subclass:

            def __init_subclass__(derived: Any, /, **options: Any) -> None:
                super(cls, derived).__init_subclass__(**options)
                if "_generated" not in vars(derived):
                    from tfraw._engine.subclassing import prepare

                    prepare(derived, cls, self._resolve(forwarder))

            cls.__init_subclass__ = classmethod(__init_subclass__)


def _attribute(member: Member, style: Style) -> Any:
    if style == "constant":
        return generated.Constant(member)
    function = drivers.stand_in(member)
    return _DECORATORS[style](function) if style in _DECORATORS else function
