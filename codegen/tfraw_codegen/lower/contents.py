"""What a class has inside it, judged by its fields."""

from __future__ import annotations

import functools

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.types import Array, Indirect, Named, Signature, Type, Verbatim
from tfraw_codegen.lower.catalog import ANYTHING, CHARACTERS, Catalog
from tfraw_codegen.roles import COLLECTION_ROLES, MAP_ROLES, SEQUENCE_ROLES, SPAN_ROLES, STRING_ROLES, VIEW_ROLES

_GROWING_ROLES = (*SEQUENCE_ROLES, *MAP_ROLES, "set", *STRING_ROLES)
_IN_PLACE_ROLES = ("vector", "map", "optional", "variant", "optional_variant")


class Contents:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.leads_to = functools.cache(self._leads_to)
        self.may_lie_in_container = functools.cache(self._may_lie_in_container)
        self.is_exclusive = functools.cache(self._is_exclusive)

    def has_lock(self, type_: Type) -> bool:
        parts = self._parts(type_, follows_pointers=False) - {type_}
        return any(
            isinstance(p, Named) and (self._catalog.role(p) == "uncopyable" or self._is_pinned(p)) for p in parts
        )

    def hides_pointers(self, type_: Type) -> bool:
        """Behind a `void*`, a `std::function`, or an implementation that it owns."""
        role = self._catalog.role
        return ANYTHING in self._catalog.reach(type_) or any(
            role(part) == "function" or (role(part) == "unique_ptr" and self._is_unknown(part))
            for part in self._parts(type_, follows_pointers=False)
        )

    def _is_unknown(self, smart_pointer: Type) -> bool:
        return isinstance(smart_pointer, Named) and self._catalog.record(smart_pointer.args[0]) is None

    def _may_lie_in_container(self, owner: Named, part: Type) -> bool:
        """Whether this part may lie in a container that destroys its elements without freeing their room."""
        catalog = self._catalog
        if not catalog.record(part) and catalog.role(part) not in (*COLLECTION_ROLES, *STRING_ROLES):
            return False
        containers = [owner] if catalog.role(owner) else self._changeable_parts(owner)
        in_place = (each for each in containers if catalog.role(each) in _IN_PLACE_ROLES)
        return any(self._embeds(element, types.bare(part)) for each in in_place for element in catalog.parts(each))

    def _changeable_parts(self, owner: Named) -> list[Named]:
        """None for a class with rules, since those say what ends its views."""
        catalog = self._catalog
        parts = self._parts(owner, follows_pointers=False) if catalog.rule(owner).points_to is None else ()
        fields = (field for record in map(catalog.record, parts) if record for field in record.stored)
        constant = {types.bare(field) for field in fields if field != types.bare(field)}
        return [part for part in parts if isinstance(part, Named) and part not in constant]

    def _embeds(self, whole: Type, part: Type) -> bool:
        """Whether the part lies in the whole's own room, and not in memory that goes when the part does."""
        whole, catalog = types.bare(whole), self._catalog
        if isinstance(whole, Array):
            return self._embeds(whole.element, part)
        if whole == part or not isinstance(whole, Named):
            return whole == part
        if role := catalog.role(whole):
            inner = catalog.parts(whole) if role in (*_IN_PLACE_ROLES, "array", "pair", "tuple") else ()
            return any(self._embeds(each, part) for each in inner)
        record = catalog.record(whole)
        fields = (field for field in (record.stored if record else ()) if catalog.role(field) not in _GROWING_ROLES)
        return any(self._embeds(field, part) for field in fields)

    def has_part(self, type_: Type, part: Type) -> bool:
        return types.bare(part) in self._parts(type_, follows_pointers=False)

    def _leads_to(self, type_: Type) -> frozenset[str]:
        """The short names of all that code could find in a value of this type, owned or not."""
        catalog, found = self._catalog, set[str]()
        for part in self._parts(type_, follows_pointers=True):
            role = catalog.role(part)
            found.update(catalog.owners(part) if isinstance(part, Named) else [catalog.pointee_name(part)])
            found.update([CHARACTERS, role] if role in (*STRING_ROLES, *VIEW_ROLES) else [])
            found.update([CHARACTERS] if isinstance(part, Named) and catalog.rule(part).message else [])
            found.update(SPAN_ROLES if role in SEQUENCE_ROLES else [])
        record = None if catalog.role(type_) else catalog.record(type_)
        return frozenset(found | {ANYTHING} if record and (record.abstract or not record.complete) else found)

    def _is_exclusive(self, type_: Named) -> bool:
        """Whether it surely has no lock of its own, and has memory that a change could free under another thread.

        A class that may have a lock is left alone, since its calls may be meant to wait for each other.
        """
        catalog = self._catalog
        if (declared := catalog.rule(type_).exclusive) is not None:
            return declared
        if catalog.role(type_):
            return catalog.role(type_) in (*COLLECTION_ROLES, *STRING_ROLES)
        parts = self._parts(type_, follows_pointers=False)
        grows = any(catalog.role(part) in _GROWING_ROLES or self._is_declared_exclusive(part) for part in parts)
        return grows and all(map(self._has_no_lock, parts))

    def _is_declared_exclusive(self, type_: Type) -> bool:
        return isinstance(type_, Named) and bool(self._catalog.rule(type_).exclusive)

    def _has_no_lock(self, part: Type) -> bool:
        if isinstance(part, Indirect):
            return not isinstance(part.target, Named | Signature) and part.target != types.VOID
        if not isinstance(part, Named) or part.is_enum or self._is_declared_exclusive(part):
            return not isinstance(part, Verbatim)
        if role := self._catalog.role(part):
            return role not in ("uncopyable", "function", "shared_ptr", "weak_ptr", "shares_itself")
        record = self._catalog.record(part)
        is_known = record is not None and record.complete and not record.abstract
        return is_known and self._catalog.rule(part).exclusive is None and not self._is_pinned(part)

    def _is_pinned(self, type_: Named) -> bool:
        """As a lock is: it can be neither copied nor told apart from one by what it holds."""
        record = self._catalog.record(type_)
        holds_memory = any(self._catalog.role(part) in _GROWING_ROLES for part in self._parts(type_, False))
        return record is not None and record.copy_constructor == "hidden" and not holds_memory

    def _parts(self, type_: Type, follows_pointers: bool) -> set[Type]:
        catalog, seen, pending = self._catalog, set[Type](), [type_]
        while pending:
            part = types.bare(pending.pop())
            if part in seen:
                continue
            seen.add(part)
            if isinstance(part, Array):
                pending.append(part.element)
            elif isinstance(part, Indirect):
                pending += [part.target] if follows_pointers else []
            elif isinstance(part, Named) and not part.is_enum and catalog.role(part) != "function":
                record = catalog.record(part)
                if catalog.role(part):
                    pending += catalog.parts(part)
                elif record and (follows_pointers or not self._is_declared_exclusive(part)):
                    pending += record.stored
        return seen
