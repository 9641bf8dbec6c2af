"""Takes out of the plans what the compiler or the linker turned down."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from tfraw_codegen.lower.plan import Bindings, Call, Omission, OmissionKind
from tfraw_codegen.lower.read_numbers import read_numbers


def without(bindings: Bindings, rejected: Mapping[str, tuple[OmissionKind, str]]) -> Bindings:
    """`rejected` gives a kind and a reason by symbol."""

    def kept(calls: tuple[Call, ...]) -> tuple[Call, ...]:
        return tuple(call for call in calls if call.symbol not in rejected)

    omissions = [_omission(call, *rejected[call.symbol]) for call in bindings.all_calls() if call.symbol in rejected]
    classes = {key: replace(plan, calls=kept(plan.calls)) for key, plan in bindings.classes.items()}
    enums = dict(bindings.enums)
    for wrong in (number for number in read_numbers(bindings) if number.name in rejected):
        names = (wrong.key, wrong.member, wrong.member, wrong.expression)
        omissions.append(Omission(*names, wrong.place, *rejected[wrong.name], "", "implicit"))
        if enum := enums.get(wrong.key):  # A class's size comes from the compiler anyway.
            enums[wrong.key] = replace(enum, values=tuple(each for each in enum.values if each[0] != wrong.member))
    bindings = replace(bindings, classes=classes, enums=enums, functions=kept(bindings.functions))
    return replace(bindings, omissions=(*bindings.omissions, *omissions))


def _omission(call: Call, kind: OmissionKind, reason: str) -> Omission:
    names = (call.owner, call.name, call.cpp_name, call.declaration)
    return Omission(*names, call.place, kind, reason, call.member, call.origin, len(call.arguments), call.declared)
