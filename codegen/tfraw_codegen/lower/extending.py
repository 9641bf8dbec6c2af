"""Plans new declarations on top of those that are bound: for an add-on, and for a build's `--header`."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from tfraw_codegen.cpp.declarations import Api
from tfraw_codegen.lower.plan import Bindings, Call
from tfraw_codegen.lower.selection import Selection


def on_top_of(old: Api, new: Api) -> Api:
    """Earlier classes explain what the new declarations mention. Earlier functions and names are bound already."""
    return replace(
        old.extended(new),
        functions=new.functions,
        variables=new.variables,
        aliases=new.aliases,
        class_templates=new.class_templates,
        moved=new.moved,
    )


def selection_of(new: Api, headers: Collection[str]) -> Selection:
    return Selection(
        headers=frozenset(headers),
        paths=frozenset(),
        follows_mentions=False,
        names={name: header for name, header in new.reexported.items() if header in headers},
        classes=frozenset(
            record.type for record in new.records.values() if record.has_members and not record.type.args
        ),
    )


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
        templates=base.templates | added.templates,
    )


def beyond(base: Bindings, added: Bindings) -> Bindings:
    """Without the functions that the base has, as it does for a class that was a handle."""
    known = {call.symbol for call in base.all_calls()}

    def new(calls: tuple[Call, ...]) -> tuple[Call, ...]:
        return tuple(call for call in calls if call.symbol not in known)

    return replace(added, classes={key: replace(plan, calls=new(plan.calls)) for key, plan in added.classes.items()})
