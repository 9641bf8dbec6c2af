"""The `.pyi` stubs: the package `tfraw_bindings`, which `tfraw` re-exports for type checkers."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from tfraw_codegen.emit.groups import Group, Scope, groups_of
from tfraw_codegen.emit.rendering import render, write
from tfraw_codegen.lower.catalog import MAP_ROLES, SEQUENCE_ROLES
from tfraw_codegen.lower.context import hint_of
from tfraw_codegen.lower.naming import flat, identifier
from tfraw_codegen.lower.plan import Argument, Bindings, Call, ClassPlan, EnumPlan

PACKAGE = "tfraw_bindings"
_BUILTINS = ("bool", "bytearray", "bytes", "complex", "float", "int", "object", "staticmethod", "str", "tuple")
_CONSTANTS = {
    "int": "_IntConstant",
    "bool": "_IntConstant",
    "float": "_FloatConstant",
    "str": "_StrConstant",
    "bytes": "_BytesConstant",
}


def write_stubs(bindings: Bindings, scopes: dict[str, Scope], folder: Path) -> None:
    stubs = _Stubs(bindings, scopes)
    modules = sorted({mixin.partition(":")[0] for plan in bindings.classes.values() for mixin in plan.mixins})
    for path, scope in scopes.items():
        if path not in bindings.classes:
            lines = [
                *stubs.scope_lines(scope, scope.functions, in_class=False),
                *(() if path else stubs.conversion_aliases()),
            ]
            inner = [name.rpartition(".")[2] for name in scope.namespaces]
            text = render("stub.pyi", modules=modules, namespaces=inner, lines=lines)
            write(folder.joinpath(PACKAGE, *path.split("."), "__init__.pyi"), text)


class _Stubs:
    def __init__(self, bindings: Bindings, scopes: dict[str, Scope]) -> None:
        self._bindings = bindings
        self._scopes = scopes

    def scope_lines(self, scope: Scope, groups: list[Group], in_class: bool) -> Iterator[str]:
        for key in scope.types:
            enum = self._bindings.enums.get(key)
            yield from _enum_lines(enum) if enum else self._class_lines(self._bindings.classes[key])
        for name, target in scope.links.items():
            outer = target.rpartition(".")[0]
            yield f"{name}: {hint_of(outer)}" if outer in self._bindings.enums else f"{name} = {hint_of(target)}"
        # A member may have a builtin's name, which then no longer means the builtin in this scope.
        shadowed = [name for name in _BUILTINS if any(group.name == name for group in groups)]
        builtin = re.compile(rf"(?<=[:>|\[,] )({'|'.join(shadowed) or '(?!)'})\b(?!:)")
        for group in groups:
            if not group.name.startswith("_") or group.name.endswith("__"):
                yield from (builtin.sub(r"_b.\1", line) for line in _group_lines(group, in_class))

    def _class_lines(self, plan: ClassPlan) -> Iterator[str]:
        mixins = [f"_{flat(mixin.replace(':', '/')).replace('/', '.')}" for mixin in plan.mixins]
        if plan.role in (*SEQUENCE_ROLES, *MAP_ROLES, "set", "pair", "tuple"):
            mixins[0] += f"[{', '.join(self._element_hints(plan))}]"
        bases = [*mixins, *(hint_of(base.key) for base in plan.bases)] or ["_p.Pointer"]
        yield f"class {plan.key.rpartition('.')[2]}({', '.join(bases)}):"
        groups = [*groups_of(plan.calls), *self._scopes[plan.key].functions]
        constructors = [call for group in groups if group.name == "__init__" for call in group.calls]
        if plan.subclass:
            constructors += [call for call in self._bindings.classes[plan.subclass].calls if call.kind == "constructor"]
        signatures = [_signature(call, "self, ") for call in constructors] + self._extra_constructors(plan)
        lines = [*_definitions("__init__", list(dict.fromkeys(signatures)), static=False)]
        lines += self.scope_lines(self._scopes[plan.key], [g for g in groups if g.name != "__init__"], in_class=True)
        yield from (f"    {line}" for line in lines)

    def _extra_constructors(self, plan: ClassPlan) -> list[str]:
        forms = ["pointer: _p.Pointer, /"]
        if plan.role in SEQUENCE_ROLES:
            forms += [f"*values: {self._element_hints(plan)[0]}"]
        has_arrays = plan.role in SEQUENCE_ROLES or any(call.kind == "new_array" for call in plan.calls)
        constructors = [call for call in plan.calls if call.kind == "constructor" and call.symbol != plan.copy_symbol]
        if has_arrays and not any(call.arguments for call in constructors):
            forms.append("size: int, /")
        return [f"(self, {form}) -> None" for form in forms]

    def _element_hints(self, plan: ClassPlan) -> list[str]:
        """The type arguments of a container's mixin: for each part, what goes in and what comes out."""
        writers, readers = plan.element_calls()
        taken = [argument.hint for call in writers for argument in call.arguments]
        given = [_result_hint(call) for call in readers]
        if plan.role in ("pair", "tuple"):
            return [" | ".join(dict.fromkeys(given)) if len(set(given)) == 1 else "_MaybeNone"]
        taken, given = taken or ["_MaybeNone"], given or ["_MaybeNone"]
        if plan.role in SEQUENCE_ROLES:
            return [taken[-1], given[0]]
        return [taken[0]] if plan.role == "set" else [taken[0], taken[-1], given[0]]

    def conversion_aliases(self) -> Iterator[str]:
        """For each class, the union of all that may be passed for it."""
        operators = {
            call.result.type.class_key: call.name
            for call in self._bindings.all_calls()
            if call.implicit and call.receiver
        }
        for key, plan in self._bindings.classes.items():
            if plan.converts_from is None:
                continue
            options = [hint_of(key), plan.converts_from, *self._sources(plan)]
            if key in operators:
                yield f"class _As_{flat(key)}(_Protocol):"
                yield f"    def {operators[key]}(self) -> {hint_of(key)}: ..."
                options.append(f"_As_{flat(key)}")
            yield f"_Into_{flat(key)}: _TypeAlias = {' | '.join(dict.fromkeys(filter(None, options)))}"

    def _sources(self, plan: ClassPlan) -> list[str]:
        writers, _ = plan.element_calls()
        parts = [argument.hint for call in writers for argument in call.arguments]
        if plan.role in ("class", "subclass"):
            constructors = [call for call in plan.calls if call.implicit and call.kind == "constructor"]
            return [self._without_conversions(call.arguments[0]) for call in constructors]
        if not parts:
            return ["_Text"] if plan.role in ("string", "bytes") else []
        if plan.role in SEQUENCE_ROLES:
            return [f"_Sequence[{parts[-1]}]", "_Array", "_tfraw_mixins_containers.Vector[_MaybeNone, _MaybeNone]"]
        shapes = {
            "set": [f"_Set[{parts[0]}]", f"_Sequence[{parts[0]}]"],
            "optional": [*parts, "None"],
            "function": [*parts, "None"],
            "variant": parts,
            "shared_ptr": parts[:1],
            "complex": ["complex"],
        }
        if plan.role in MAP_ROLES:
            return [f"_Mapping[_MaybeNone, {parts[-1]}]"]
        return shapes.get(plan.role, [f"tuple[{', '.join(parts)}]"])

    def _without_conversions(self, argument: Argument) -> str:
        """One conversion does not lead to another, except that a Python collection may become a container."""
        plan = self._bindings.classes.get(argument.slots[0].type.class_key or "")
        return hint_of(plan.key) if plan and plan.role == "class" else argument.hint


def _enum_lines(enum: EnumPlan) -> Iterator[str]:
    yield f"class {enum.key.rpartition('.')[2]}(_enum.IntEnum):"
    yield from (f"    {identifier(name)} = {value}" for name, value in enum.values)
    yield "    def __call__(self) -> _Self: ..."


def _group_lines(group: Group, in_class: bool) -> Iterator[str]:
    if group.is_constant:
        hint = group.calls[0].result.hint
        yield f"{group.name}: {_CONSTANTS.get(hint, hint)}"
        return
    static = in_class and not all(call.receiver for call in group.calls)
    signatures = [_signature(call, "self, " if in_class and not static else "") for call in group.calls]
    yield from _definitions(group.name, list(dict.fromkeys(signatures)), static)


def _definitions(name: str, signatures: list[str], static: bool) -> Iterator[str]:
    for signature in signatures:
        if len(signatures) > 1:
            yield "@_overload"
        if static:
            yield "@staticmethod"
        yield f"def {name}{signature}: ..."


def _signature(call: Call, receiver: str) -> str:
    params = ", ".join(f"{a.name}: {a.hint}{'' if a.default is None else ' = ...'}" for a in call.arguments)
    result = "None" if call.kind == "constructor" else _result_hint(call)
    return f"({(receiver + params).removesuffix(', ')}) -> {result}"


def _result_hint(call: Call) -> str:
    """C++ does not say which pointers can be null. A union with Any allows a test for None without demanding one."""
    result = call.result
    return f"{result.hint} | _MaybeNone" if result.nullable and result.kind != "status" else result.hint
