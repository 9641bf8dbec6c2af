"""Answers questions about types: their role, rules, ancestors, and what C++ allows with them."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Api, Base, Record
from tfraw_codegen.cpp.types import Array, Indirect, Named, Type, Verbatim
from tfraw_codegen.lower.bound import Bound
from tfraw_codegen.roles import CLASS_ROLES, COLLECTION_ROLES, ROLES, SPAN_ROLES, TIME_ROLES, VIEW_ROLES, WIDE_ROLES
from tfraw_codegen.rules.book import RuleBook
from tfraw_codegen.rules.model import ClassRule

ANYTHING = "*"  # In a reach: a pointer whose target cannot be told.
CHARACTERS = "char"
# A template with one of these roles has another if this is its first argument.
_SPECIAL_ROLES = {
    "variant": ("std::monostate", "optional_variant"),
    "time_point": ("std::chrono::system_clock", "wall_time"),
}


class Catalog:
    def __init__(self, api: Api, book: RuleBook, below: Bound | None = None) -> None:
        self.api = api
        self.below = below or Bound()
        self.book = book
        self.records = dict(api.records)
        self._roles = {name: role for role, names in book.rules.types.items() for name in names}
        self._visiting: set[Type] = set()
        self.rule = functools.cache(self._rule)
        self.owners = functools.cache(self._owners)
        self.is_copyable = functools.cache(self._is_copyable)
        self.reach = functools.cache(self._reach)

    def role(self, type_: Type) -> str | None:
        if not isinstance(type_, Named):
            return None
        role = self._roles.get(type_.name)
        if role in _SPECIAL_ROLES and type_.args and str(type_.args[0]) == _SPECIAL_ROLES[role][0]:
            return _SPECIAL_ROLES[role][1]
        return WIDE_ROLES[role] if role in WIDE_ROLES and type_.args[:1] not in ((), (types.CHAR,)) else role

    def record(self, type_: Type) -> Record | None:
        return self.records.get(str(types.bare(type_)))

    def short_name(self, type_: Named) -> str:
        return self.book.short(type_.name)

    def bound_bases(self, record: Record) -> list[Base]:
        known = (base for base in record.bases if self.record(base.type) or self.is_container_base(base.type))
        return [base for base in known if not self.rule(base.type).skip]

    def is_container_base(self, base: Named) -> bool:
        """What Python stored through a base that holds pointers or views would not be kept alive by the whole."""
        role = self.role(base)
        return role in CLASS_ROLES and role not in ("shared_ptr", "weak_ptr") and not self.reach(base)

    def ancestors(self, type_: Named) -> Iterator[Named]:
        record = self.record(type_)
        for base in record.bases if record else ():
            yield base.type
            yield from self.ancestors(base.type)

    def _owners(self, type_: Named) -> tuple[str, ...]:
        """The short names of a class and its ancestors."""
        return tuple(map(self.short_name, (type_, *self.ancestors(type_))))

    def owners_of(self, scope: str, owner: Named | None) -> tuple[str, ...]:
        """Of a member of this class, or else of this namespace."""
        return self.owners(owner) if owner else (self.book.short(scope),)

    def _rule(self, type_: Named) -> ClassRule:
        record = self.record(type_)
        bases = [self.rule(base.type) for base in record.bases] if record else []
        return self.book.for_class(self.short_name(type_), bases)

    def parts(self, type_: Named) -> tuple[Type, ...]:
        """A container's element types, without its hashers and sizes."""
        role = self.role(type_)
        if role in ("time_point", "wall_time"):  # What counts its ticks. The standard clocks' own have 64 bits.
            return next((each.args[:1] for each in type_.args[1:] if isinstance(each, Named)), (types.INT64,))
        if role == "optional_variant":
            return type_.args[1:]
        return type_.args[: ROLES[role].part_count if role else 1]

    def has_own_deleter(self, unique: Named) -> bool:
        """One that Python's release of the object would not stand for."""
        target = types.bare(unique.args[0])
        return len(unique.args) > 1 and isinstance(target, Named) and not self.rule(target).release

    def is_polymorphic(self, type_: Named) -> bool:
        return any((record := self.record(t)) and record.polymorphic for t in (type_, *self.ancestors(type_)))

    def is_plain_data(self, type_: Type) -> bool:
        if isinstance(type_, Array):
            return self.is_plain_data(type_.element)
        if not isinstance(type_, Named) or type_.is_enum:
            return not isinstance(type_, Verbatim)
        if role := self.role(type_):
            is_fixed = role in ("pair", "array") and all(map(self.is_plain_data, self.parts(type_)))
            return is_fixed or role in (*VIEW_ROLES, "span", "number", "complex", *TIME_ROLES)
        record = self.record(type_)
        if record is None or not record.complete or record.polymorphic:
            return False
        is_simple = record.destructor == record.copy_constructor == "implicit"
        return is_simple and all(map(self.is_plain_data, record.stored))

    def _is_copyable(self, type_: Type) -> bool:
        if isinstance(type_, Array):
            return self.is_copyable(type_.element)
        if not isinstance(type_, Named) or type_.is_enum:
            return True
        type_ = types.bare(type_)
        role, record = self.role(type_), self.record(type_)
        if role in ("unique_ptr", "uncopyable") or self.rule(type_).copyable is False:
            return False
        if role in (*COLLECTION_ROLES, "status_or"):
            return self._all_copyable(type_, self.parts(type_))
        if role or record is None:
            return True
        if record.copy_constructor != "implicit" or not record.complete:
            return record.copy_constructor == "public"
        # A destructor beside raw pointers and no copy constructor: a copy would free them twice.
        frees_twice = record.destructor != "implicit" and any(map(types.is_pointer, record.stored))
        return (not frees_twice or self.rule(type_).copyable is True) and self._all_copyable(type_, record.stored)

    def _all_copyable(self, whole: Type, parts: tuple[Type, ...]) -> bool:
        if whole in self._visiting:
            return True
        self._visiting.add(whole)
        try:
            return all(map(self.is_copyable, parts))
        finally:
            self._visiting.discard(whole)

    def _reach(self, type_: Type) -> frozenset[str]:
        """The short names of what a value of this type can point to without owning it."""
        found: set[str] = set()
        seen: set[Type] = set()
        pending = [types.bare(type_)]
        while pending:
            if (part := types.bare(pending.pop())) not in seen:
                seen.add(part)
                pending += self._inspect(part, found)
        return frozenset(found)

    def _inspect(self, type_: Type, found: set[str]) -> tuple[Type, ...]:
        """Adds what the type itself points to, and returns the types that it contains."""
        role = self.role(type_)
        if isinstance(type_, Array):
            return (type_.element,)
        if isinstance(type_, Indirect) or role in SPAN_ROLES:
            target = types.bare(type_.target if isinstance(type_, Indirect) else type_.args[0])  # type: ignore[union-attr]
            found.add(self.pointee_name(target) if role is None else role or "")
            return (target,) if role else ()
        if role in VIEW_ROLES:
            found.add(CHARACTERS)
        elif isinstance(type_, Verbatim) and not type_.text[:1].isdigit():
            found.add(ANYTHING)
        elif isinstance(type_, Named) and not type_.is_enum and role != "function":
            record, declared = self.record(type_), self.rule(type_).points_to
            if declared is not None:
                found.update(declared)
            elif role or record is None:
                return self.parts(type_) if role not in (None, "weak_ptr", "shares_itself") else ()
            elif record.complete:
                if record.abstract:
                    found.add(ANYTHING)
                return record.stored
            else:
                found.add(ANYTHING)
        return ()

    def pointee_name(self, target: Type) -> str:
        if isinstance(target, Named):
            return self.short_name(target)
        return ANYTHING if target == types.VOID or isinstance(target, Verbatim) else str(target)
