"""Collects what a class or a namespace offers: declared, inherited by `using`, implicit, instantiated and added."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Function, FunctionKind, Param, Record, Variable
from tfraw_codegen.cpp.types import Array, Indirect, Named, TemplateParameter, Type
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.member import Member, declaration_of
from tfraw_codegen.lower.plan import CallKind
from tfraw_codegen.lower.protobuf import MessageFields
from tfraw_codegen.roles import VIEW_ROLES
from tfraw_codegen.rules.load import combine
from tfraw_codegen.rules.model import MemberRule


def class_members(catalog: Catalog, record: Record, added: list[Function]) -> list[Member]:
    owner = record.type
    declared = [function for function in declared_functions(catalog, record) if not function.protected]
    functions = [*declared, *_implicit_constructors(catalog, record), *added]
    functions = [f for f in functions if not (f.kind == "constructor" and record.abstract)]
    members = function_members(catalog, functions, owner)
    if catalog.rule(owner).message:
        fields = MessageFields(catalog, record)
        members = [replace(member, rule=combine(fields.rule_for(member.function), member.rule)) for member in members]
    return members + [accessor for variable in record.variables for accessor in accessors(catalog, variable, owner)]


def function_members(catalog: Catalog, functions: list[Function], owner: Named | None) -> list[Member]:
    members = []
    for declared in functions:
        owners = owners_of(catalog, declared.scope, owner)
        instances = list(_instances(catalog, owners, declared)) if declared.is_template else []
        members += [Member(f, owner, catalog.book.for_member(owners, f)) for f in instances or [declared]]
    return members


def owners_of(catalog: Catalog, scope: str, owner: Named | None) -> tuple[str, ...]:
    return catalog.owners(owner) if owner else (catalog.book.short(scope),)


def declared_functions(catalog: Catalog, record: Record) -> list[Function]:
    """A class's own functions, and those that it lifts from its bases with `using`."""
    functions = list(record.functions)
    own_name = record.type.name.rpartition("::")[2]
    signatures = {_signature(function) for function in functions}
    for base_type in catalog.ancestors(record.type) if record.borrowed_names else ():
        base = catalog.record(base_type)
        for function in declared_functions(catalog, base) if base else ():
            if function.kind == "constructor":
                copies = [types.referent(param.type) for param in function.params] == [base_type]
                is_lifted = not {own_name, function.name}.isdisjoint(record.borrowed_names)
                wanted = is_lifted and not copies and any(direct.type == base_type for direct in record.bases)
                function = replace(function, name=own_name)
            else:
                wanted = function.name in record.borrowed_names and not function.private
            if wanted and _signature(function) not in signatures:
                signatures.add(_signature(function))
                functions.append(replace(function, scope=str(record.type)))
    return functions


def _signature(function: Function) -> tuple[object, ...]:
    return (function.name, function.const, *(param.type for param in function.params))


def _implicit_constructors(catalog: Catalog, record: Record) -> Iterator[Function]:
    name = record.type.name.rpartition("::")[2]
    blank = Function(name, str(record.type), "constructor", (), types.VOID, record.place, origin="implicit")
    if not record.declares_constructors and is_default_constructible(catalog, record.type):
        yield blank
    if record.copy_constructor == "implicit" and catalog.is_copyable(record.type):
        yield replace(blank, params=(Param("other", types.const_ref(record.type)),))


def is_default_constructible(catalog: Catalog, type_: Type) -> bool:
    """As far as the model tells; the compiler has the last word."""
    if isinstance(type_, Indirect):
        return type_.sigil == "*"
    record = catalog.record(type_)
    if record is None or catalog.role(type_):
        return True
    if not record.declares_constructors:
        return all(not part.const and is_default_constructible(catalog, part) for part in record.uninitialized)
    return not record.has_members or any(
        function.kind == "constructor" and not function.protected and all(param.default for param in function.params)
        for function in declared_functions(catalog, record)
    )


def _instances(catalog: Catalog, owners: tuple[str, ...], template: Function) -> Iterator[Function]:
    for rule in catalog.book.for_template(owners, template):
        for text in rule.types:
            argument = catalog.api.probed_types.get(text)
            if argument and (instance := _instance(catalog, template, argument)):
                yield instance


def _instance(catalog: Catalog, template: Function, argument: Type) -> Function | None:
    """Gives `argument` to the first parameter that depends on the template's, leaving C++ to deduce the rest."""

    def fill(type_: Type) -> Type:
        return types.rewrite(type_, lambda part: argument if isinstance(part, TemplateParameter) else None)

    params, is_placed = [], False
    for param in template.params:
        type_, target = param.type, types.referent(param.type)
        if isinstance(target, TemplateParameter):
            if target.is_pack and is_placed:
                continue
            is_placed = True
            is_output = isinstance(type_, Indirect) and type_.sigil != "&&" and not type_.target.const
            is_small = not isinstance(argument, Named) or argument.is_enum or catalog.role(argument) in VIEW_ROLES
            type_ = (
                fill(type_)
                if is_output or types.is_pointer(type_)
                else argument
                if is_small
                else types.const_ref(argument)
            )
        params.append(replace(param, type=fill(type_)))
    instance = replace(
        template, params=tuple(params), result=fill(template.result), is_template=False, origin="template"
    )
    return None if any(map(types.is_dependent, (instance.result, *(param.type for param in params)))) else instance


def accessors(catalog: Catalog, variable: Variable, owner: Named | None) -> list[Member]:
    """A variable as a getter and, unless it is constant, a setter."""
    type_, name = variable.type, variable.name
    scope = f"{variable.scope}::" if variable.scope else ""
    place = f"::{scope}{name}" if variable.static else f"$self.{name}"
    kind: FunctionKind = "function" if owner is None else "static" if variable.static else "method"
    is_reference = isinstance(type_, Indirect) and type_.sigil != "*"
    is_constant = type_.const or is_reference or (isinstance(type_, Array) and type_.element.const)
    is_small = not isinstance(type_, Named) or type_.is_enum

    getter = Function(name, variable.scope, kind, (), type_ if is_small else Indirect(type_, "&"), variable.place)
    getter = replace(getter, comment=variable.comment, const=kind == "method", call=place)
    owners, plain = owners_of(catalog, variable.scope, owner), MemberRule(quick=True, tag=name)
    rule = combine(plain, catalog.book.for_member(owners, getter))
    follows_self = not variable.static and not isinstance(type_, Indirect)
    role: CallKind = "constant" if variable.static and is_constant else "getter"
    members = [Member(getter, owner, rule, role, variable, follows_self=follows_self)]
    if is_constant or isinstance(type_, Array) or not _is_assignable(catalog, type_):
        return members

    setter = replace(getter, params=(Param("value", type_),), result=types.VOID, const=False)
    rule = combine(plain, catalog.book.for_member(owners, setter))
    if variable.deleted_by_holder:
        rule = combine(rule, MemberRule(takes=("value",)))
    setter = replace(setter, call=f"tfraw::replace_owned({place}, $0)" if rule.takes else f"{place} = $0")
    had_parts = types.is_pointer(type_) or (
        not is_small and catalog.role(type_) not in ("string", "bytes", *VIEW_ROLES)
    )
    frees = bool(rule.takes) or (not is_small and catalog.role(type_) in ("function", "unique_ptr", "shared_ptr"))
    rule = combine(
        rule, MemberRule(nullable=("value",), invalidates_tags=(name,) if had_parts else (), quick=not frees)
    )
    stores = (("value", name),) if not variable.static else ()
    return [*members, Member(setter, owner, rule, "setter", variable, returns_self=kind == "method", stores=stores)]


def _is_assignable(catalog: Catalog, type_: Type) -> bool:
    return catalog.is_copyable(type_) or catalog.role(type_) not in (None, "uncopyable")


def as_method(function: Function, owner: Named) -> Function:
    """A free operator as a method of its first operand's class; `stream << x` becomes `str(x)`."""
    first, *rest = function.params
    sign = function.name.removeprefix("operator")
    if sign == "<<" and types.referent(first.type) != owner:
        text = Named("std::basic_string", (types.CHAR,))
        method = replace(function, name="__str__", params=(), result=text, call="tfraw::printed($self)", const=True)
    else:
        is_const = not isinstance(first.type, Indirect) or first.type.target.const
        method = replace(
            function, params=tuple(rest), call=f"$self {sign} $0" if rest else f"{sign}$self", const=is_const
        )
    comment = f"Stands for {declaration_of(function)}.\n\n{function.comment}".strip()
    return replace(method, kind="method", scope=str(owner), comment=comment)
