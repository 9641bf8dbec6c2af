"""A variable as a getter and, unless it is constant, a setter. An array also has those of its elements."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Function, FunctionKind, Param, Variable
from tfraw_codegen.cpp.source import qualify
from tfraw_codegen.cpp.types import Array, Indirect, Named, Type
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.member import Member
from tfraw_codegen.lower.plan import CallKind
from tfraw_codegen.roles import STRING_ROLES, VIEW_ROLES
from tfraw_codegen.rules.load import combine
from tfraw_codegen.rules.model import MemberRule


def accessors(catalog: Catalog, variable: Variable, owner: Named | None) -> list[Member]:
    return list(_Accessors(catalog, variable, owner).members())


class _Accessors:
    def __init__(self, catalog: Catalog, variable: Variable, owner: Named | None) -> None:
        self._catalog, self._variable, self._owner = catalog, variable, owner
        self._kind: FunctionKind = "function" if owner is None else "static" if variable.static else "method"

    def members(self) -> Iterator[Member]:
        variable, type_ = self._variable, self._variable.type
        name = qualify(variable.scope, variable.name)
        place = variable.expression or (f"::{name}" if variable.static else f"$self.{variable.name}")
        yield self._getter(type_, place)
        if isinstance(type_, Array):
            yield from (replace(member, is_part=True) for member in self._of_array(type_, place))
        elif self._is_assignable(type_):
            yield self._setter(type_, place)

    def _of_array(self, array: Array, place: str) -> Iterator[Member]:
        element = array.innermost
        if array.length is None or array.element == types.with_const(types.CHAR):  # That one reads as text.
            return
        rank = len(array.sizes) - (element == types.with_const(types.CHAR))
        indices = tuple(Param("ijk"[n] if rank <= 3 else f"i{n}", types.INT64) for n in range(rank))
        part, at = array, place
        for index in indices:
            part, at = part.element, f"tfraw::members::at({at}, ${index.name})"  # type: ignore[assignment]
        yield self._getter(part, at, indices)
        if not self._is_assignable(element):
            return
        yield self._setter(element, at, indices)
        if self._catalog.is_copyable(element) and not self._catalog.reach(element):
            yield self._setter(_as_vector(array), place, call=f"tfraw::members::assign({place}, $value)")

    def _function(self, params: tuple[Param, ...], result: Type, call: str) -> Function:
        variable = self._variable
        function = Function(variable.name, variable.scope, self._kind, params, result, variable.place)
        return replace(function, comment=variable.comment, call=call)

    def _rule(self, function: Function) -> MemberRule:
        owners = self._catalog.owners_of(self._variable.scope, self._owner)
        return combine(MemberRule(quick=True, tag=function.name), self._catalog.book.for_member(owners, function))

    def _getter(self, type_: Type, place: str, indices: tuple[Param, ...] = ()) -> Member:
        variable = self._variable
        is_value = not isinstance(type_, Named) or type_.is_enum or variable.expression
        result = type_ if is_value else Indirect(type_, "&")
        result = replace(result, sigil="&") if isinstance(result, Indirect) and result.sigil == "&&" else result
        getter = replace(self._function(indices, result, place), const=self._kind == "method")
        kind: CallKind = "constant" if variable.static and _is_constant(type_) and not indices else "getter"
        follows_self = not variable.static and not isinstance(type_, Indirect)
        return Member(getter, self._owner, self._rule(getter), kind, variable, follows_self=follows_self)

    def _setter(self, type_: Type, place: str, indices: tuple[Param, ...] = (), call: str | None = None) -> Member:
        variable, name, role = self._variable, self._variable.name, self._catalog.role(type_)
        setter = self._function((*indices, Param("value", type_)), types.VOID, place)
        rule = self._rule(setter)
        if variable.deleted_by_holder:
            rule = combine(rule, MemberRule(takes=("value",)))
        if variable.bit_field:
            call = f"tfraw::members::set_bits<{type_}>({place}, $value, [&](auto v) {{ return {place} = v; }})"
        call = call or (f"tfraw::replace_owned({place}, $value)" if rule.takes else f"{place} = $value")
        is_object = isinstance(type_, Named) and not type_.is_enum
        had_parts = types.is_pointer(type_) or (is_object and role not in (*STRING_ROLES, *VIEW_ROLES))
        # Views of an array point into the object itself, and so outlast any assignment.
        ended = (name,) if had_parts and not isinstance(variable.type, Array) else ()
        frees = bool(rule.takes) or role in ("function", "unique_ptr", "shared_ptr")
        rule = combine(rule, MemberRule(nullable=("value",), invalidates_tags=ended, quick=not frees))
        stores = () if variable.static else (("value", None if indices else name),)
        setter = replace(setter, call=call)
        return Member(setter, self._owner, rule, "setter", variable, returns_self=self._kind == "method", stores=stores)

    def _is_assignable(self, type_: Type) -> bool:
        catalog = self._catalog
        return not _is_constant(type_) and (
            catalog.is_copyable(type_) or catalog.role(type_) not in (None, "uncopyable")
        )


def _is_constant(type_: Type) -> bool:
    return type_.const or types.is_reference(type_) or (isinstance(type_, Array) and type_.innermost.const)


def _as_vector(array: Array) -> Named:
    """What gives all of it a value."""
    if array.element == types.CHAR:
        return types.STRING
    return Named("std::vector", (_as_vector(array.element) if isinstance(array.element, Array) else array.element,))
