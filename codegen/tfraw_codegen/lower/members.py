"""Collects what a class or a namespace offers: declared, inherited by `using`, implicit, instantiated and added."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Function, Param, Record
from tfraw_codegen.cpp.types import Array, Indirect, Named, TemplateParameter, Type
from tfraw_codegen.lower.accessors import accessors
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.context import Context
from tfraw_codegen.lower.member import Member
from tfraw_codegen.lower.naming import KEEPER
from tfraw_codegen.lower.operators import with_element_setters
from tfraw_codegen.lower.protobuf import MessageFields
from tfraw_codegen.roles import SEQUENCE_ROLES, VIEW_ROLES
from tfraw_codegen.rules.load import combine
from tfraw_codegen.rules.model import MemberRule


def class_members(context: Context, record: Record, added: list[Function]) -> list[Member]:
    catalog, owner = context.catalog, record.type
    declared = [function for function in declared_functions(catalog, record) if not function.protected]
    functions = [*with_element_setters(context, declared), *_implicit_constructors(catalog, record), *added]
    functions = [f for f in functions if not (f.kind == "constructor" and record.abstract and f.call is None)]
    members = function_members(catalog, functions, owner)
    if catalog.rule(owner).message:
        fields = MessageFields(catalog, record)
        members = [replace(member, rule=combine(fields.rule_for(member.function), member.rule)) for member in members]
    members += (*_implicit_assignment(catalog, record), *_sharing(catalog, record), *_iteration(catalog, record))
    return members + [accessor for variable in record.variables for accessor in accessors(catalog, variable, owner)]


def function_members(catalog: Catalog, functions: list[Function], owner: Named | None) -> list[Member]:
    members = []
    for declared in functions:
        owners = catalog.owners_of(declared.scope, owner)
        instances = list(_instances(catalog, owners, declared)) if declared.is_template else []
        members += [Member(f, owner, catalog.book.for_member(owners, f)) for f in instances or [declared]]
    return members


def declared_functions(catalog: Catalog, record: Record) -> list[Function]:
    """A class's own functions, and those that it lifts from its bases with `using`."""
    functions = list(record.functions)
    own_name = record.type.name.rpartition("::")[2]
    overloads = {function.overload for function in functions}
    for base in filter(None, (catalog.record(each.type) for each in record.bases if record.borrowed_names)):
        lineage = {each.name for each in (base.type, *catalog.ancestors(base.type))}
        for function in _visible_functions(catalog, base):
            if function.kind == "constructor":
                copies = [types.referent(param.type) for param in function.params] == [base.type]
                wanted = not copies and not {own_name, function.name}.isdisjoint(record.borrowed_names)
                function = replace(function, name=own_name)
            else:
                wanted = function.name in record.borrowed_names and not function.private
            lenders = {lender for name, lender in record.lenders if name == function.name}
            if wanted and (not lenders or lenders & lineage) and function.overload not in overloads:
                overloads.add(function.overload)
                functions.append(replace(function, scope=str(record.type), qualifiers=None))
    return functions


def _visible_functions(catalog: Catalog, record: Record) -> list[Function]:
    """A name in a class hides all the overloads that its bases have of it."""
    own = declared_functions(catalog, record)
    names = {function.name for function in own}
    bases = filter(None, (catalog.record(base.type) for base in record.bases))
    inherited = (function for base in bases for function in _visible_functions(catalog, base))
    return own + [function for function in inherited if function.kind != "constructor" and function.name not in names]


def _implicit_constructors(catalog: Catalog, record: Record) -> Iterator[Function]:
    name = record.type.name.rpartition("::")[2]
    blank = Function(name, str(record.type), "constructor", (), types.VOID, record.place, origin="implicit")
    if not record.declares_constructors and is_default_constructible(catalog, record.type):
        yield blank
    if record.copy_constructor == "implicit" and catalog.is_copyable(record.type):
        yield replace(blank, params=(Param("other", types.const_ref(record.type)),))
    # A standard class's constructors are not read. Its value stands for all that they take.
    inherits = name in record.borrowed_names and is_default_constructible(catalog, record.type)
    for base in (base.type for base in record.bases if inherits and catalog.is_container_base(base.type)):
        made = f"auto made = std::make_unique<{record.type}>(); static_cast<{base}&>(*made) = std::move(base);"
        call = f"[]({base} base) {{ {made} return made.release(); }}($0)"
        yield replace(blank, params=(Param("value", base),), call=call)
    fields = [variable for variable in record.variables if not variable.static]
    # Otherwise Python makes a blank one, and sets each field.
    needs_braces = record.is_aggregate and not is_default_constructible(catalog, record.type)
    if needs_braces and all(_can_be_braced(catalog, each.type) and not each.bit_field for each in fields):
        params = tuple(Param(each.name, types.bare(each.type)) for each in fields)
        yield replace(blank, params=params, call=f"new {record.type}{{$_all}}", explicit=len(params) == 1)


def _can_be_braced(catalog: Catalog, type_: Type) -> bool:
    """A reference to a number or a string would be to the thunk's own copy."""
    if isinstance(type_, Indirect) and type_.sigil != "*":
        return catalog.record(type_.target) is not None and not catalog.role(type_.target)
    return not isinstance(type_, Array) and (catalog.is_copyable(type_) or catalog.role(type_) is not None)


def _implicit_assignment(catalog: Catalog, record: Record) -> Iterator[Member]:
    """Where copying its bytes, as any pointer's `put` does, would not be enough."""
    owner = record.type
    bases = filter(None, map(catalog.record, catalog.ancestors(owner)))
    has_inherited = any(function.name == "operator=" for base in bases for function in base.functions)
    is_bytes = catalog.is_plain_data(owner) and not catalog.reach(owner) and not has_inherited
    if record.assignment == "implicit" and not (record.abstract or is_bytes) and _is_assignable(catalog, owner):
        params, call = (Param("other", types.const_ref(owner)),), "tfraw::assign_to($self, $0)"
        function = Function("operator=", str(owner), "method", params, types.VOID, record.place, call=call)
        (member,) = function_members(catalog, [replace(function, origin="implicit")], owner)
        if not member.rule.skip:
            yield replace(member, returns_self=True)


def _is_assignable(catalog: Catalog, type_: Type, within: tuple[Type, ...] = ()) -> bool:
    if type_ in within:
        return True
    if isinstance(type_, Array):
        return _is_assignable(catalog, type_.element, within)
    if type_.const or not catalog.is_copyable(type_) or types.is_reference(type_):
        return False
    if isinstance(type_, Named) and catalog.role(type_) in (*SEQUENCE_ROLES, "array", "optional", "pair", "tuple"):
        return all(_is_assignable(catalog, part, within) for part in catalog.parts(type_))
    record = None if catalog.role(type_) else catalog.record(type_)
    if record is None or record.assignment != "implicit":
        return record is None or record.assignment == "public"
    # With a copy constructor of its own, it probably has something that copying each field would get wrong.
    is_risky = record.copy_constructor == "public" and any(map(types.is_pointer, record.stored))
    return not is_risky and all(_is_assignable(catalog, part, (*within, type_)) for part in record.stored)


def _sharing(catalog: Catalog, record: Record) -> Iterator[Member]:
    """What `enable_shared_from_this` gives it, and what its mixin needs."""
    scope = str(record.type)
    for base in (base.type for base in record.bases if catalog.role(base.type) == "shares_itself"):
        shared = Named("std::shared_ptr", base.args)
        blank = Function("shared_from_this", scope, "method", (), shared, record.place, origin="implicit")
        yield Member(blank, record.type)
        call = f"new {shared}(tfraw::share(static_cast<{base.args[0]}*>(&$self), $keeper))"
        params, box = (Param("keeper", Named(KEEPER)),), Indirect(shared, "*", owned=True)
        first = replace(blank, name="_share", params=params, result=box, call=call)
        yield Member(first, record.type, MemberRule(keeps=()))


def _iteration(catalog: Catalog, record: Record) -> Iterator[Member]:
    """For a class whose iterators are pointers or a vector's, which have no class here."""
    ends = [f for f in record.functions if f.name in ("begin", "end") and f.kind == "method" and not f.params]
    begin = next((f for f in sorted(ends, key=lambda f: not f.const) if f.name == "begin" and not f.protected), None)
    if begin is None or not any(function.name == "end" for function in ends):
        return
    cursor = begin.result
    if isinstance(cursor, Named) and cursor.args and not catalog.record(cursor):
        cursor = cursor.args[0]
    if isinstance(cursor, Indirect) and cursor.sigil == "*" and not types.is_dependent(cursor):
        blank = Function("_count", begin.scope, "method", (), types.INT64, record.place, origin="implicit")
        count = replace(blank, const=begin.const, call="($self.end() - $self.begin())")
        yield Member(count, record.type)
        is_object = isinstance(cursor.target, Named) and not cursor.target.is_enum
        element = Indirect(cursor.target, "&") if is_object else cursor.target
        item = replace(count, name="_item", params=(Param("i", types.INT64),), result=element, call="$self.begin()[$i]")
        yield Member(item, record.type, MemberRule(before=("tfraw::require_index($0, $self.end() - $self.begin())",)))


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
        if rule.fallback and all(_is_pack(param.type) for param in template.params):
            yield replace(template, params=(), is_template=False, origin="template")


def _is_pack(type_: Type) -> bool:
    return isinstance(type_, TemplateParameter) and type_.is_pack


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
