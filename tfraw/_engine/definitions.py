"""Makes a class, an enum or a function from its entry in the call table."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import Any

from tfraw._engine import generated, handles
from tfraw._engine.accepts import accepts
from tfraw._engine.generated import Generated
from tfraw._engine.members import Member
from tfraw._engine.plumbing import native_class
from tfraw._engine.resolving import Resolve
from tfraw._engine.tables import Scope, Source, Tables, read_member
from tfraw._engine.templates import Instantiate, Template
from tfraw.pointers import Pointer, accounting
from tfraw_ffi import _native, callbacks, drivers, library
from tfraw_ffi.constants import enum_of
from tfraw_ffi.table import ClassEntry, Depth, EnumEntry, Style

_SET_LATER = ("_generated", "_generated_class", "_own_virtuals", "_find_forwarder", "_has_forwarder", "_peer")
_DECORATORS: dict[Style, Callable[[Any], Any]] = {
    "static": staticmethod,
    "static or bound": generated.StaticOrBound,
    "operator": generated.binary_operator,
    "assignment": generated.assignment,
}


class Definitions:
    def __init__(
        self, tables: Tables, resolve: Resolve, instantiate: Instantiate, make_forwarder: Callable[[str], Any]
    ) -> None:
        """Loads TensorFlow."""
        self._tables, self._resolve = tables, resolve
        self._instantiate, self._make_forwarder = instantiate, make_forwarder
        drivers.engine()
        library.handle()
        accounting.watch_if_capped()
        callbacks.close_at_exit()

    def function(self, path: str, module: str, scope: Scope) -> Any:
        """Or the value of a constant, or a template."""
        name, made = path.rpartition(".")[2], None
        if name in scope.members:
            style, sources = scope.members[name]
            made = _attribute(self._member(path, module, style, sources), style)
            if style == "constant":
                return made.read()
        return self._template(path, made, scope) if name in scope.templates else made

    def type(self, key: str, module: str) -> Any:
        entry = self._tables.source(key).read()
        name, qualified = key.rpartition(".")[2], f"tfraw.{key}".removeprefix(f"{module}.")
        if isinstance(entry, EnumEntry):
            cls = enum_of(name, entry.values, module, qualified)
            cls.__doc__, cls._cpp_type = entry.doc, (entry.cpp_name, key)
            for operator, found in self._tables.namespace(key).members.items():
                setattr(cls, operator, generated.enum_operator(self._member(f"{key}.{operator}", module, *found)))
            return cls
        scope = self._tables.class_scope(key, entry)
        body = self._body(key, module, entry, scope)
        cls = type(name, self._bases(entry), body | {"__module__": module, "__qualname__": qualified, "__slots__": ()})
        parents = (self._resolve(base.key) for base in entry.bases if not base.is_container)
        for apart in (parent for parent in parents if parent not in cls.__mro__):
            for inherited in (each for each in dir(apart) if not hasattr(cls, each)):
                setattr(cls, inherited, generated.attribute_of(apart, inherited))
        self._describe(cls, key, entry)
        self._add_names(cls, key, entry, scope)
        self._allow_subclasses(cls, key, entry)
        cls._complete()  # type: ignore[attr-defined]
        return cls

    def renew(self, cls: Any, key: str, is_deeper: bool) -> None:
        """Gives a class what an add-on has brought. It stays the same class, so its wrappers gain that too."""
        entry = self._tables.source(key).read()
        if isinstance(entry, EnumEntry):
            return
        scope = self._tables.class_scope(key, entry)
        body = self._body(key, cls.__module__, entry, scope)
        if is_deeper:
            if (bases := self._bases(entry)) != cls.__bases__:
                cls.__bases__ = bases
            if "__eq__" in body:
                body.setdefault("__hash__", None)
            if "__getattr__" in vars(cls):
                del cls.__getattr__
        elif entry.overrides is not None:
            del body["__init__"]  # `equip` has wrapped it.
        for name, value in body.items():
            setattr(cls, name, value)
        if is_deeper:
            self._describe(cls, key, entry)
            self._allow_subclasses(cls, key, entry)
        self._add_names(cls, key, entry, scope)

    def _body(self, key: str, module: str, entry: ClassEntry, scope: Scope) -> dict[str, Any]:
        members = {name: self._member(f"{key}.{name}", module, *found) for name, found in scope.members.items()}
        body = {_beside_ours(name): _attribute(members[name], style) for name, (style, _) in scope.members.items()}
        body |= {"__doc__": entry.doc, "_generated": True}
        body |= {"_fields": entry.fields, "_lacks_constructors": entry.lacks_constructors}
        body["_implicit"] = members["__init__"].overloads if entry.is_implicit else None
        body["_constructors"] = members.get("__init__")
        body.setdefault("__init__", generated.init_without_constructors)
        return body

    def _member(self, path: str, module: str, style: Style, sources: list[Source]) -> Member:
        return Member(path, module, style, functools.partial(read_member, sources), self._resolve)

    def _template(self, path: str, plain: Any, scope: Scope) -> Template:
        return Template(path, plain, scope.templates[path.rpartition(".")[2]], self._instantiate, self._resolve)

    def _bases(self, entry: ClassEntry) -> tuple[Any, ...]:
        parents = _orderable([self._resolve(base.key) for base in entry.bases if not base.is_container])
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
        vectors = (*entry.vectors, *(offset for base in same_address for offset in base.vectors))
        kind = _native.Kind(cls, key, next(iter(same_address), None), native.release, native.size or 0, flags, vectors)
        if "_tf_kind" in vars(cls):
            cls._tf_kind.become(kind)
        else:
            cls._tf_kind = kind

    def _add_names(self, cls: Any, key: str, entry: ClassEntry, scope: Scope) -> None:
        for name, path in scope.links.items():
            setattr(cls, name, generated.Link(path, self._resolve))
        for name in scope.templates:
            plain = generated.attribute_of(cls, name)
            plain = plain.plain if isinstance(plain, Template) else plain
            is_unusable = isinstance(plain, generated.Missing | generated.Link)
            setattr(cls, name, self._template(f"{key}.{name}", None if is_unusable else plain, scope))
        for container in (self._resolve(base.key) for base in entry.bases if base.is_container):
            generated.delegate(cls, container)
        for name, reason in scope.missing.items():
            if generated.attribute_of(cls, name) is None:
                setattr(cls, name, generated.Missing(f"{key}.{name}", reason))
        if entry.depth < Depth.MEMBERS:
            advice = functools.partial(handles.advice, self._tables, key)
            cls.__getattr__ = handles.missing_member(cls, advice)
            cls.__init__ = handles.constructor(cls, entry, advice)
        if vars(cls).get("__hash__", ...) is None:  # Defining `==` has hidden a mixin's hash, if there is one.
            hashes = (base.__hash__ for base in cls.__mro__[1:])
            by_identity = (Pointer.__hash__, object.__hash__)
            cls.__hash__ = next((each for each in hashes if each and each not in by_identity), _same_for_all)

    def _allow_subclasses(self, cls: Any, key: str, entry: ClassEntry) -> None:
        if entry.overrides is not None:
            from tfraw._engine.subclassing import equip

            equip(cls, entry.overrides, dict(entry.refused))
            return
        cls._own_virtuals = entry.virtuals
        ready = entry.subclass
        cls._find_forwarder = staticmethod(lambda: self._resolve(ready) if ready else self._make_forwarder(key))
        cls._has_forwarder = bool(ready)
        if ready or entry.virtuals != ():

            def __init_subclass__(derived: Any, /, **options: Any) -> None:
                super(cls, derived).__init_subclass__(**options)
                if "_generated" not in vars(derived):
                    from tfraw._engine.subclassing import prepare

                    prepare(derived)

            cls.__init_subclass__ = classmethod(__init_subclass__)


def _orderable(parents: list[Any]) -> list[Any]:
    """C++ allows bases in orders that Python cannot put in one line. A class gets the members of those left out."""
    kept: list[Any] = []
    for parent in (
        each for each in parents if not any(other is not each and each in other.__mro__ for other in parents)
    ):
        if all(_same_order(parent, other) for other in kept):
            kept.append(parent)
    return kept


def _same_order(one: Any, other: Any) -> bool:
    return [cls for cls in one.__mro__ if cls in other.__mro__] == [cls for cls in other.__mro__ if cls in one.__mro__]


def _beside_ours(name: str) -> str:
    """A C++ member may override any public name of a wrapper, but none that the engine relies on."""
    is_private = name.startswith("_") and not name.endswith("__")
    return f"{name}_" if is_private and (hasattr(Generated, name) or name in _SET_LATER) else name


def _attribute(member: Member, style: Style) -> Any:
    if style == "constant":
        return generated.Constant(member)
    function = member.method
    return _DECORATORS[style](function) if style in _DECORATORS else function


def _same_for_all(_: object) -> int:
    """Equal objects must have equal hashes, and nothing says what C++ compares."""
    return 0
