"""Members that rules add. Each is probed with the headers, so it exists exactly where it compiles."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tfraw_codegen.cpp.declarations import Function, FunctionKind, Place
from tfraw_codegen.cpp.types import Indirect, Named
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.rules.model import AddRule, Rules
from tfraw_codegen.rules.patterns import CONSTRUCTOR, RECEIVER


@dataclass(frozen=True)
class _Variant:
    rule: AddRule
    name: str
    call: str
    probe: str


def _variants(rules: Rules) -> Iterator[_Variant]:
    for rule in rules.additions:
        for suffix, type_ in rule.for_each.items() or [("", "")]:
            params, call, result = (text.replace("$T", type_) for text in (rule.params, rule.call, rule.result or ""))
            returns = f"tfraw::first<{result}, decltype({call})>" if result else f"decltype({call})"
            yield _Variant(rule, rule.name.replace("$T", suffix), call, f"({params}) -> {returns}")


def function_probes(rules: Rules) -> tuple[str, ...]:
    return tuple(dict.fromkeys(variant.probe for variant in _variants(rules)))


def type_probes(rules: Rules) -> tuple[str, ...]:
    owners = [rule.owner for rule in rules.additions if rule.owner]
    return tuple(dict.fromkeys([*rules.names.values(), *owners, *(t for rule in rules.templates for t in rule.types)]))


def added_functions(catalog: Catalog) -> dict[Named | None, list[Function]]:
    """By class; those in a namespace stand under None."""
    found: dict[Named | None, list[Function]] = {}
    for variant in _variants(catalog.book.rules):
        rule = variant.rule
        probed, owner = catalog.api.probed_functions.get(variant.probe), catalog.api.probed_types.get(rule.owner or "")
        if probed and (rule.owner is None or isinstance(owner, Named)):
            catalog.book.usage.note(rule)
            owner = owner if isinstance(owner, Named) else None
            found.setdefault(owner, []).append(_function(catalog, variant, probed, owner))
    return found


def _function(catalog: Catalog, variant: _Variant, probed: Function, owner: Named | None) -> Function:
    scope, _, name = variant.name.rpartition("::")
    params, const = probed.params, False
    kind: FunctionKind = "static" if owner else "function"
    if owner and name == CONSTRUCTOR:
        kind, name = "constructor", owner.name.rpartition("::")[2]
    elif owner and params and params[0].name == RECEIVER and isinstance(params[0].type, Indirect):
        kind, const, params = "method", params[0].type.target.const, params[1:]
    record = catalog.record(owner) if owner else None
    names = "|".join(param.name for param in params) or "(?!)"
    return replace(
        probed,
        name=name,
        scope=str(owner) if owner else scope,
        kind=kind,
        params=params,
        const=const,
        explicit=True,
        place=record.place if record else Place("tfraw_shim/additions.h", 0),
        comment=variant.rule.comment,
        linker_name=None,
        call=re.sub(rf"(?<![\w.:>])({names})\b(?!\s*(\(|::))", r"$\1", variant.call),
        origin="adapter" if variant.rule.adapter else "added",
    )
