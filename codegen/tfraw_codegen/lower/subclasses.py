"""Forwarding classes: each virtual method calls the `std::function` in a field of its own, or else the base's."""

from __future__ import annotations

from dataclasses import dataclass, replace

import msgspec

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Base, Function, Record, Variable
from tfraw_codegen.cpp.types import Indirect, Named, Signature, Type
from tfraw_codegen.lower import callbacks
from tfraw_codegen.lower.accessors import accessors
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.context import Context
from tfraw_codegen.lower.member import Member, as_binary, with_ownership
from tfraw_codegen.lower.members import declared_functions, function_members
from tfraw_codegen.lower.naming import CALLBACK, Namer, flat
from tfraw_codegen.lower.plan import Forwarded, Forwarding, Unsupported
from tfraw_codegen.roles import SPAN_ROLES, VIEW_ROLES

ON_DELETE = "on_delete"


@dataclass(frozen=True)
class Forwarder:
    record: Record
    members: list[Member]
    forwarding: Forwarding


def forwarder_of(context: Context, base: Record) -> Forwarder:
    catalog = context.catalog
    if base.final:
        raise Unsupported("it is final")
    key = f"{context.namer.key(base.type)}Subclass"
    name = f"tfraw_{flat(key)}_of"
    type_ = Named(name, (base.type,))
    context.namer.chosen[type_] = key
    record = Record(type_, base.place, bases=(Base(base.type),), stored=(base.type,), copy_constructor="hidden")
    catalog.records[str(type_)] = record = replace(record, declares_constructors=True)

    own = {"scope": str(type_), "protected": False, "linker_name": None, "qualifiers": None, "origin": "implicit"}
    constructors = [f for f in declared_functions(catalog, base) if f.kind == "constructor" and not f.is_template]
    constructors = [
        f
        for f in constructors
        if base.type not in [types.referent(p.type) for p in f.params if not types.is_pointer(p.type)]
    ]
    is_implicit = not base.declares_constructors and all(function.params for function in constructors)  # Inherited.
    if is_implicit and not any(_needs_arguments(catalog.record(each.type)) for each in base.bases):
        constructors.append(Function(name, "", "constructor", (), types.VOID, base.place))
    if not constructors:
        raise Unsupported("it has no constructor that a subclass may call")
    rules = [catalog.book.for_member(catalog.owners(base.type), function) for function in constructors]
    rules = [msgspec.structs.replace(rule, call=None) for rule in rules]  # That would make an object of another class.
    members = [Member(replace(f, **own), type_, rule) for f, rule in zip(constructors, rules, strict=True)]  # type: ignore[arg-type]
    members += _hook(context, type_, ON_DELETE, Signature(types.VOID, ()))

    forwarded = []
    every = _virtuals(context, base)
    refused = {function.name: "it is final" for function in every if function.final}
    refused |= {f.name: "it is private, so nothing could fall back on it" for f in every if f.private and not f.pure}
    virtuals = [function for function in every if not function.final and (function.pure or not function.private)]
    for function in virtuals:
        (member,) = function_members(catalog, [replace(function, **own)], type_)  # type: ignore[arg-type]
        owned = with_ownership(catalog, function, member.rule)
        params = (as_binary(catalog, param.type) if member.rule.binary else param.type for param in owned.params)
        kept = _kept_reply(catalog, owned.result)
        signature = Signature(kept or owned.result, tuple(params))
        is_overloaded = sum(other.name == function.name for other in virtuals) > 1
        method = _python_name(context.namer, function) or ""
        word = function.name if function.name.isidentifier() else f"operator_{method.strip('_')}"
        field = f"on_{word}"
        if is_overloaded:
            field = "_".join([field, *map(context.namer.token, signature.params)]) + (
                "_const" if function.const else ""
            )
        try:
            _require_answerable(catalog, signature)
            callbacks.callback_argument(context, Named(CALLBACK, (signature,)), "function")
        except Unsupported as problem:
            if function.pure:
                raise Unsupported(f"its pure virtual {function.name} cannot be forwarded: {problem}") from None
            refused[method] = str(problem)
            continue
        members += _hook(context, type_, field, signature)
        inherited = replace(member.function, call=f"$self.base_{word}($_all)", private=False)
        # What a rule calls in its place would come back to the override.
        members.append(replace(member, function=inherited, rule=msgspec.structs.replace(member.rule, call=None)))
        forwarded.append(Forwarded(function, method, f"base_{word}", field, signature, kept is not None))

    reasons = tuple(item for item in refused.items() if all(item[0] != each.method for each in forwarded))
    return Forwarder(record, members, Forwarding(name, base.type, ON_DELETE, tuple(forwarded), reasons))


def virtual_names(context: Context, record: Record) -> tuple[str, ...] | None:
    if not record.has_members:
        return None if record.polymorphic and not context.catalog.rule(record.type).message else ()
    return tuple(dict.fromkeys(filter(None, (_python_name(context.namer, f) for f in record.functions if f.virtual))))


def _needs_arguments(record: Record | None) -> bool:
    functions = record.functions if record and record.declares_constructors else ()
    constructors = [function for function in functions if function.kind == "constructor"]
    return bool(constructors) and not any(f.is_template or all(p.default for p in f.params) for f in constructors)


def _python_name(namer: Namer, function: Function) -> str | None:
    try:
        return namer.method_name(function, len(function.params))
    except Unsupported:
        return None


def _kept_reply(catalog: Catalog, result: Type) -> Type | None:
    """What an override returns by value for a constant reference or a view."""
    if catalog.role(result) == "string_view":
        return types.STRING
    is_reference = isinstance(result, Indirect) and result.sigil == "&" and result.target.const
    target = types.referent(result)
    is_whole = not isinstance(target, Named) or not catalog.is_polymorphic(target) or catalog.rule(target).message
    is_value = catalog.role(target) not in (*VIEW_ROLES, *SPAN_ROLES) and catalog.is_copyable(target)
    return types.bare(target) if is_reference and is_whole and is_value else None


def _require_answerable(catalog: Catalog, signature: Signature) -> None:
    """A view or a span reaches a callback as a copy, so what an override wrote to it would be lost."""
    for param in signature.params:
        target = types.referent(param)
        is_out_view = isinstance(param, Indirect) and not param.target.const and catalog.role(target) in VIEW_ROLES
        is_out_span = isinstance(target, Named) and catalog.role(target) == "span" and not target.args[0].const
        if is_out_view or (is_out_span and not any(map(types.is_pointer, types.walk(target)))):
            raise Unsupported(f"an override could not write to its {param}")


def _hook(context: Context, owner: Named, field: str, signature: Signature) -> list[Member]:
    variable = Variable(field, str(owner), Named("std::function", (signature,)))
    setter = accessors(context.catalog, variable, owner)[-1]
    return [replace(setter, function=replace(setter.function, origin="implicit"))]


def _virtuals(context: Context, base: Record) -> list[Function]:
    """The final overrider of each virtual method."""
    found: dict[tuple[object, ...], Function] = {}
    for type_ in (base.type, *context.catalog.ancestors(base.type)):
        record = context.catalog.record(type_)
        for function in record.functions if record else ():
            if function.virtual and _python_name(context.namer, function):
                found.setdefault(function.overload, function)
    return list(found.values())
