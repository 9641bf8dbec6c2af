"""Puts a layer's declarations and plans on top of those below it."""

from __future__ import annotations

from dataclasses import replace

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Api
from tfraw_codegen.lower.bound import Bound
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.context import conversion_targets
from tfraw_codegen.lower.naming import Namer
from tfraw_codegen.lower.plan import Bindings, Call
from tfraw_codegen.rules.book import RuleBook
from tfraw_ffi.table import Depth


def bound_by(bindings: Bindings, api: Api) -> Bound:
    return Bound(
        {plan.cpp_name: key for key, plan in (bindings.classes | bindings.enums).items()},
        {key: plan.depth for key, plan in bindings.classes.items()} | dict.fromkeys(bindings.enums, Depth.MEMBERS),
        frozenset(call.symbol for call in bindings.functions),
        conversion_targets(api.records.values()),
    )


def on_top_of(old: Api, new: Api, below: Bound) -> Api:
    """Earlier classes explain what the new declarations mention. Earlier functions and names are bound already."""
    waiting = {name: type_ for name, type_ in old.aliases.items() if str(types.bare(type_)) not in below.keys}
    return replace(
        old.extended(new),
        functions=new.functions,
        variables=new.variables,
        aliases=waiting | new.aliases,
        class_templates=new.class_templates,
        moved=new.moved,
    )


def changes_plans_of(base: Bindings, added: Bindings, api: Api, book: RuleBook) -> bool:
    """Whether planning all of `api` together would give other names, or other plans for the base."""
    namer, declared = Namer(Catalog(api, book)), api.records | api.enums
    plans = base.classes | base.enums | added.classes | added.enums
    if any(namer.key(declared[plan.cpp_name].type) != key for key, plan in plans.items() if plan.cpp_name in declared):
        return True
    was_handle = [(base.classes[key], plan) for key, plan in added.classes.items() if key in base.classes]
    if any((before.complete, before.converts) != (now.complete, now.converts) for before, now in was_handle):
        return True
    symbols = [call.symbol for call in joined(base, added).all_calls()]
    return len(set(symbols)) != len(symbols)


def joined(base: Bindings, added: Bindings) -> Bindings:
    """As if they had been planned together."""
    classes, functions = base.classes | added.classes, list(base.functions)
    for key, plan in added.borrowed.items():
        classes[key] = replace(classes[key], counted=classes[key].counted or plan.counted)
    for call in added.functions:
        if call.receiver:  # An operator on a class of the base.
            classes[call.owner] = replace(classes[call.owner], calls=(*classes[call.owner].calls, call))
        else:
            functions.append(call)
    omitted = {(each.owner, each.declaration) for each in base.omissions}
    return Bindings(
        classes=classes,
        enums=base.enums | added.enums,
        functions=tuple(functions),
        aliases={
            path: key
            for path, key in (added.aliases | base.aliases).items()
            if path not in added.classes and path not in added.enums
        },
        omissions=(*base.omissions, *(o for o in added.omissions if (o.owner, o.declaration) not in omitted)),
        counted_headers=base.counted_headers | added.counted_headers,
        counted_names={**base.counted_names, **added.counted_names},
        templates={
            path: (*base.templates.get(path, ()), *added.templates.get(path, ()))
            for path in base.templates | added.templates
        },
    )


def beyond(base: Bindings, added: Bindings) -> Bindings:
    """Without the functions that the base has, as it does for a class that was a handle."""
    known = {call.symbol for call in base.all_calls()}

    def new(calls: tuple[Call, ...]) -> tuple[Call, ...]:
        return tuple(call for call in calls if call.symbol not in known)

    return replace(added, classes={key: replace(plan, calls=new(plan.calls)) for key, plan in added.classes.items()})
