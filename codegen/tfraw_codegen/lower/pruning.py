"""Takes out of the plans what the compiler or the linker turned down."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from tfraw_codegen.lower.plan import Bindings, Call, Omission, OmissionKind


def without(bindings: Bindings, rejected: Mapping[str, tuple[OmissionKind, str]]) -> Bindings:
    """`rejected` gives a kind and a reason by symbol."""

    def kept(calls: tuple[Call, ...]) -> tuple[Call, ...]:
        return tuple(call for call in calls if call.symbol not in rejected)

    omissions = [
        Omission(c.owner, c.name, c.cpp_name, c.declaration, c.place, *rejected[c.symbol], c.member, c.origin)
        for c in bindings.all_calls()
        if c.symbol in rejected
    ]
    classes = {key: replace(plan, calls=kept(plan.calls)) for key, plan in bindings.classes.items()}
    return replace(
        bindings, classes=classes, functions=kept(bindings.functions), omissions=(*bindings.omissions, *omissions)
    )
