"""The Python modules: one for each class, enum, and header's functions, so that each loads only when it is used."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path

from tfraw_codegen.emit import python_bodies as bodies
from tfraw_codegen.emit.groups import Group, Scope, groups_of
from tfraw_codegen.emit.python_bodies import Definition
from tfraw_codegen.emit.rendering import area_name, render, write
from tfraw_codegen.emit.trampolines import trampoline_name
from tfraw_codegen.lower.naming import OPERATORS, flat, identifier, join, symbol_of
from tfraw_codegen.lower.plan import Bindings, Call, ClassPlan, Invoker

_BINARY_OPERATORS = {name for (_, operands), name in OPERATORS.items() if operands and name.startswith("__")} - {
    "__getitem__"
}
_PLUMBING = ("destructor", "sizeof", "offsetof", "new_array", "delete_array")


@dataclass
class _Module:
    bindings: Bindings
    linked: dict[str, None] = field(default_factory=dict)
    signatures: dict[str, str] = field(default_factory=dict)
    invokers: dict[Invoker, None] = field(default_factory=dict)
    overloads: list[Definition] = field(default_factory=list)
    tables: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)
    members: list[Definition] = field(default_factory=list)

    def add(self, group: Group, in_class: bool) -> None:
        for call in group.calls:
            self.linked |= dict.fromkeys((call.symbol, trampoline_name(call)))
            self.signatures[bodies.signature_name(call)] = bodies.signature(call)
            self.invokers |= dict.fromkeys(self.bindings.invokers[a.invoker] for a in call.arguments if a.invoker)
        first, doc = group.calls[0], bodies.documentation(group.calls)
        kinds = [call.kind for call in group.calls]
        if group.is_constant:
            self._add_overload(first, with_self=False)
            self.attributes[group.name] = f"_Constant({bodies.private_name(first)}, {doc!r})"
            return
        if kinds == ["getter", "setter"]:
            parameters, body = (*bodies.receiver_names(group.is_bound), "value=_UNSET"), bodies.field_body(*group.calls)
        elif len(kinds) == 1 and group.name != "__init__":
            parameters, body = bodies.parameters(first, group.is_bound), bodies.call_body(first)
        else:
            parameters, body = bodies.dispatcher(group, self._add_table(group))
        self.members.append(Definition(group.name, parameters, doc, tuple(body), _decorators(group, in_class)))

    def _add_overload(self, call: Call, with_self: bool) -> None:
        name, parameters = bodies.private_name(call), bodies.parameters(call, with_self)
        self.overloads.append(Definition(name, parameters, "", tuple(bodies.call_body(call))))

    def _add_table(self, group: Group) -> str:
        for call in group.calls:
            self._add_overload(call, group.is_bound)
        entries = "".join(
            f"    ({bodies.private_name(call)}, {bodies.signature_name(call)}),\n" for call in group.calls
        )
        table = _table_name(group.name)
        self.tables[table] = f"_Overloads(\n    {group.name!r},\n    {group.is_bound},\n{entries})"
        return table


def _table_name(name: str) -> str:
    return f"_overloads_of_{name}"


def _decorators(group: Group, in_class: bool) -> tuple[str, ...]:
    if not in_class or group.name == "__init__":
        return ()
    if not group.is_bound:
        return ("_staticmethod",)
    if not all(call.receiver for call in group.calls):
        return ("_StaticOrBound",)
    return ("_operator",) if group.name in _BINARY_OPERATORS else ()


def write_python(bindings: Bindings, scopes: dict[str, Scope], folder: Path) -> None:
    modules = folder / "modules"
    for plan in bindings.classes.values():
        write(modules / f"{plan.key}.py", _class_module(bindings, plan, scopes[plan.key]))
    for enum in bindings.enums.values():
        values = [(identifier(name), value) for name, value in enum.values]
        doc = f"enum {enum.cpp_name}\n\n{enum.comment}"
        write(modules / f"{enum.key}.py", render("enum.py", enum=enum, name=_last(enum.key), doc=doc, values=values))

    namespaces = {}
    for path, scope in scopes.items():
        if path in bindings.classes:
            continue
        by_module: dict[str, _Module] = {}
        functions = {}
        for group in scope.functions:
            functions[group.name] = name = join(path, f"functions-{area_name(group.calls[0].place.header)}")
            by_module.setdefault(name, _Module(bindings)).add(group, in_class=False)
        for name, module in by_module.items():
            write(modules / f"{name}.py", render("module.py", module=module, plan=None))
        namespaces[path] = {"links": _links(scope), "functions": functions, "missing": scope.missing}
    index = {"types": [*bindings.classes, *bindings.enums], "namespaces": namespaces}
    write(folder / "index.json", json.dumps(index))


def _last(path: str) -> str:
    return path.rpartition(".")[2]


def _links(scope: Scope) -> dict[str, str]:
    return scope.links | {_last(path): path for path in (*scope.types, *scope.namespaces)}


def _class_module(bindings: Bindings, plan: ClassPlan, scope: Scope) -> str:
    module = _Module(bindings)
    for group in (*groups_of(plan.calls), *scope.functions):  # The latter are the values of unnamed enums.
        module.add(group, in_class=True)
    symbols = {call.kind: call.symbol for call in plan.calls if call.kind in _PLUMBING}
    by_symbol = {call.symbol: call for call in plan.calls}
    casts = {}
    for base in plan.bases:
        up, down = (symbol_of(plan.key, f"{way}_{flat(base.key)}") for way in ("as", "from"))
        casts[base.key] = (up, down if down in by_symbol else None, base.virtual)
    conversions = {
        call.result.type.class_key: call.name
        for call in plan.calls
        if call.implicit and call.receiver and call.result.kind == "object"
    }
    writers, _ = plan.element_calls() if plan.role not in ("class", "subclass") else ([], [])
    facts = {
        "key": plan.key,
        "cpp_name": plan.cpp_name,
        "symbols": symbols | ({"copy": plan.copy_symbol} if plan.copy_symbol in by_symbol else {}),
        "casts": casts,
        "flags": plan.flags,
        "links": _links(scope),
        "missing": scope.missing,
        "conversions": conversions,
        "parts": tuple(argument.accepts for call in writers for argument in call.arguments),
        "subclass": plan.subclass,
        "overrides": tuple((o.method, o.field, o.arity, o.pure) for o in plan.overrides),
        "plain_data": plan.plain_data or None,
        "whole": None if plan.whole else False,
    }
    source = {keyword: repr(value) for keyword, value in facts.items() if value or value is False}
    if _table_name("__init__") in module.tables:
        source["constructors"] = _table_name("__init__")
    doc = "\n\n".join(filter(None, (plan.cpp_name, plan.comment)))
    bases = tuple(base.key for base in plan.bases)
    return render("module.py", module=module, plan=plan, name=_last(plan.key), doc=doc, bases=bases, facts=source)
