"""The call table, from which the engine makes Python's classes and functions."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path

from tfraw_codegen.cpp.declarations import Function
from tfraw_codegen.cpp.types import Named, is_pointer, referent
from tfraw_codegen.emit.effects import sentences
from tfraw_codegen.emit.groups import Group, Scope, groups_of
from tfraw_codegen.emit.mutation import mutation_note
from tfraw_codegen.emit.rendering import write
from tfraw_codegen.lower.naming import OPERATORS, REFLECTED, enumerator_names, flat
from tfraw_codegen.lower.plan import Bindings, Call, ClassPlan, Forwarding, Omission
from tfraw_codegen.roles import CLASS_ROLES, STRING_ROLES
from tfraw_ffi import table
from tfraw_ffi.frozen import Frozen
from tfraw_ffi.plans import Plan, View
from tfraw_ffi.table import Depth, Line, Style

_BINARY_OPERATORS = {
    *(name for (sign, operands), name in OPERATORS.items() if operands and name.startswith("__") and sign != "[]"),
    *REFLECTED.values(),
}
_PLUMBING = ("destructor", "sizeof", "offsetof", "new_array", "delete_array")
_ONLY_A_HANDLE = "It is only a handle until `tfraw.include` binds its header."


def write_table(bindings: Bindings, scopes: dict[str, Scope], build: Path) -> None:
    lines = _Lines()
    lacking = {omission.owner for omission in bindings.omissions if _might_take_an_integer(omission)}
    types = {key: lines.add(_class(lines, plan, scopes[key], key in lacking)) for key, plan in bindings.classes.items()}
    for key, enum in bindings.enums.items():
        names = enumerator_names([name for name, _ in enum.values])
        values = tuple(zip(names, (value for _, value in enum.values), strict=True))
        types[key] = lines.add(
            table.EnumEntry(_paragraphs(f"enum {enum.cpp_name}", enum.comment), values, enum.cpp_name)
        )
    namespaces = {
        path: lines.add(_namespace(lines, scope, in_class=path in bindings.borrowed))
        for path, scope in scopes.items()
        if path not in bindings.classes
    }
    write(build / table.INDEX_PATH, json.dumps({"types": types, "namespaces": namespaces}, separators=(",", ":")))
    (build / table.ENTRIES_PATH).write_bytes(lines.text)
    write(build / table.CONTENTS_PATH, json.dumps(_contents(bindings), separators=(",", ":")))


def _might_take_an_integer(omission: Omission) -> bool:
    function = omission.declared
    if not isinstance(function, Function) or function.kind != "constructor" or omission.kind in ("twin", "internal"):
        return False
    if not function.params or not all(param.default for param in function.params[1:]):
        return function.variadic
    first = function.params[0].type
    return not (is_pointer(first) or isinstance(referent(first), Named))


def _contents(bindings: Bindings) -> table.Contents:
    types = {key: (plan.cpp_name, plan.depth, _definer(plan)) for key, plan in bindings.classes.items()}
    types |= {key: (enum.cpp_name, Depth.MEMBERS, enum.place.header) for key, enum in bindings.enums.items()}
    # Only between add-ons can one symbol come to mean two functions.
    functions = {c.symbol: f"{c.place.header}: {c.declaration}" if bindings.addon else "" for c in bindings.functions}
    return {"types": types, "functions": functions, "headers": sorted(bindings.counted_headers)}


def _definer(plan: ClassPlan) -> str:
    return plan.place.header if plan.complete and "<" not in plan.cpp_name else ""


def _namespace(lines: _Lines, scope: Scope, in_class: bool) -> table.NamespaceEntry:
    members = _members(lines, scope.functions, in_class)
    return table.NamespaceEntry(members, _links(scope), scope.missing, scope.templates)


def plan_of(call: Call) -> Plan:
    parameters = tuple(argument.parameter for argument in call.inputs)
    effects = (call.effects, call.effects_on_failure)
    only_looks = isinstance(call.result.lift, View) and "accessor" in call.named_as
    flags = (call.waits, call.implicit, call.calls_back, call.braced, only_looks, only_looks or call.tells_its_effects)
    return Plan(call.symbol, call.declaration, parameters, call.result.lift, *effects, *flags)


class _Lines:
    def __init__(self) -> None:
        self.text = bytearray()

    def add(self, entry: Frozen) -> Line:
        start = len(self.text)
        self.text += table.encode(entry)
        return start, len(self.text) - start


def _class(lines: _Lines, plan: ClassPlan, scope: Scope, lacks_constructors: bool) -> table.ClassEntry:
    bound = {call.symbol for call in plan.calls}
    symbols: dict[str, str] = {call.kind: call.symbol for call in plan.calls if call.kind in _PLUMBING}
    if plan.copy_symbol in bound and plan.role not in STRING_ROLES:  # Theirs takes text.
        symbols["copy"] = plan.copy_symbol
    bases, casts = [], {call.name: call.symbol for call in plan.calls if call.kind in ("upcast", "downcast")}
    for base in plan.bases:
        if up := casts.get(f"as_{flat(base.key)}"):
            down = casts.get(f"from_{flat(base.key)}")
            bases.append(table.BaseEntry(base.key, up, down, base.virtual, base.is_container))
    operators = [
        call for call in plan.calls if call.implicit and call.receiver and call.result.kind in ("object", "string")
    ]
    writers, _ = plan.element_calls() if plan.role in CLASS_ROLES else ([], [])
    return table.ClassEntry(
        cpp_name=plan.cpp_name,
        doc=_paragraphs(plan.cpp_name, plan.comment, "" if plan.whole else _ONLY_A_HANDLE),
        members=_members(lines, (*groups_of(plan.calls), *scope.functions), True),  # Those are unnamed enums' values.
        symbols=symbols,
        links=_links(scope),
        missing=scope.missing,
        conversions={call.result.type.class_key or table.TEXT_KEY: call.name for call in operators},
        bases=tuple(bases),
        mixins=plan.mixins,
        traits=plan.traits,
        vectors=plan.vectors,
        parts=tuple(argument.parameter for call in writers for argument in call.arguments),
        is_implicit=any((call.implicit or call.braced) and call.kind == "constructor" for call in plan.calls),
        subclass=plan.subclass,
        overrides=_overrides(plan.forwarding) if plan.forwarding else None,
        plain_data=plan.plain_data,
        templates=scope.templates,
        depth=plan.depth,
        header=plan.place.header if plan.complete and not plan.whole else "",
        virtuals=plan.virtuals,
        refused=plan.forwarding.refused if plan.forwarding else (),
        fields=plan.braced_fields,
        lacks_constructors=lacks_constructors,
    )


def _overrides(forwarding: Forwarding) -> tuple[table.Override, ...]:
    return tuple(table.Override(m.method, m.field, len(m.function.params), m.function.pure) for m in forwarding.methods)


def _links(scope: Scope) -> dict[str, str]:
    return scope.links | {path.rpartition(".")[2]: path for path in (*scope.types, *scope.namespaces)}


def _members(lines: _Lines, groups: Iterable[Group], in_class: bool) -> tuple[tuple[str, Style, Line], ...]:
    return tuple((group.name, _style(group, in_class), lines.add(_member(group))) for group in groups)


def _style(group: Group, in_class: bool) -> Style:
    if group.is_constant:
        return "constant"
    if not in_class:
        return "function"
    if group.name == "__init__":
        return "constructor"
    if not group.is_bound:
        return "static"
    if not all(call.receiver for call in group.calls):
        return "static or bound"
    if group.is_implicit_assignment:
        return "assignment"
    return "operator" if group.name in _BINARY_OPERATORS else "method"


def _member(group: Group) -> table.MemberEntry:
    notes: dict[str, list[str]] = {}  # A field's getter and setter share their declaration.
    for call in group.calls:
        notes.setdefault(_paragraphs(call.declaration, call.comment), []).extend(_notes(call))
    doc = _paragraphs(*(_paragraphs(head, "\n".join(dict.fromkeys(lines))) for head, lines in notes.items()))
    is_field = [call.kind for call in group.calls] == ["getter", "setter"]
    return table.MemberEntry(doc, tuple(map(plan_of, group.calls)), is_field)


def _notes(call: Call) -> list[str]:
    return list(filter(None, (mutation_note(call), *sentences(call), call.hazard and f"May crash: {call.hazard}")))


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts)).strip()
