"""The `.pyi` stubs: the package `tfraw_bindings`, which `tfraw` re-exports for type checkers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from tfraw_codegen.emit.groups import Group, Scope, groups_of
from tfraw_codegen.emit.hints import Hints, hint_of
from tfraw_codegen.emit.rendering import render, write
from tfraw_codegen.lower.naming import enumerator_names, flat
from tfraw_codegen.lower.plan import Argument, Bindings, Call, ClassPlan, EnumPlan
from tfraw_codegen.roles import CLASS_ROLES, ROLES, SEQUENCE_ROLES, STRING_ROLES
from tfraw_ffi import plans

PACKAGE = "tfraw_bindings"


def write_stubs(bindings: Bindings, scopes: dict[str, Scope], folder: Path, below: Sequence[Path] = ()) -> None:
    """Those of an add-on are a whole package too: each file goes on with the same file of the folders `below`."""
    stubs = _Stubs(bindings, scopes)
    modules = sorted({mixin.partition(":")[0] for plan in bindings.classes.values() for mixin in plan.mixins})
    files: dict[Path, str] = {}
    for path, scope in scopes.items():
        if (
            not any(".".join(path.split(".")[:n]) in bindings.borrowed for n in range(1, path.count(".") + 2))
            and path not in bindings.classes
            and path not in bindings.enums
        ):
            lines = [
                *stubs.scope_lines(scope, scope.functions, in_class=False),
                *(() if path else stubs.conversion_aliases()),
            ]
            inner = [name.rpartition(".")[2] for name in scope.namespaces]
            text = render("stub.pyi", modules=modules, namespaces=inner, lines=lines)
            files[Path(PACKAGE, *path.split("."), "__init__.pyi")] = text
    for other in below:
        for file in other.rglob("*.pyi"):
            name = file.relative_to(other)
            files[name] = files.get(name, "") + file.read_text("utf-8")
    for name, text in files.items():
        write(folder / name, text)


class _Stubs:
    def __init__(self, bindings: Bindings, scopes: dict[str, Scope]) -> None:
        self._bindings = bindings
        self._scopes = scopes
        self._hints = Hints(bindings.all_classes)
        self._classes = bindings.all_classes

    def scope_lines(self, scope: Scope, groups: list[Group], in_class: bool) -> Iterator[str]:
        for key in scope.types:
            enum = self._bindings.enums.get(key)
            yield from _enum_lines(enum) if enum else self._class_lines(self._bindings.classes[key])
        for name, target in scope.links.items():
            outer = target.rpartition(".")[0]
            yield f"{name}: {hint_of(outer)}" if outer in self._bindings.enums else f"{name} = {hint_of(target)}"
        hints = Hints(self._classes, {group.name for group in groups})
        defined = {*scope.links, *(group.name for group in groups), *(key.rpartition(".")[2] for key in scope.types)}
        yield from (f"{name}: _MaybeNone" for name in scope.templates if name not in defined)
        for group in groups:
            if not group.name.startswith("_") or group.name.endswith("__"):
                yield from _group_lines(group, in_class, hints)

    def _class_lines(self, plan: ClassPlan) -> Iterator[str]:
        mixins = [f"_{flat(mixin.replace(':', '/')).replace('/', '.')}" for mixin in plan.mixins]
        if plan.role in CLASS_ROLES and (arguments := ROLES[plan.role].type_arguments):
            mixins[0] += f"[{', '.join(arguments).format_map(self._part_hints(plan))}]"
        bases = [*mixins, *(hint_of(base.key) for base in plan.bases)] or ["_p.Pointer"]
        yield f"class {plan.key.rpartition('.')[2]}({', '.join(bases)}):"
        groups = [*groups_of(plan.calls), *self._scopes[plan.key].functions]
        constructors = [call for group in groups if group.name == "__init__" for call in group.calls]
        if plan.subclass:
            constructors += [call for call in self._bindings.classes[plan.subclass].calls if call.kind == "constructor"]
        signatures = [_signature(call, "self, ", self._hints) for call in constructors] + self._extra_constructors(plan)
        lines = [*_definitions("__init__", list(dict.fromkeys(signatures)), static=False)]
        lines += self.scope_lines(self._scopes[plan.key], [g for g in groups if g.name != "__init__"], in_class=True)
        yield from (f"    {line}" for line in lines)

    def _extra_constructors(self, plan: ClassPlan) -> list[str]:
        forms = ["pointer: _p.Pointer, /"]
        if fields := plan.braced_fields:
            forms.append(", ".join(f"{name}: _MaybeNone = ..." for name in fields if name != "self"))
        if plan.is_message:
            forms.append("/, **fields: _MaybeNone")
        if plan.role in (*SEQUENCE_ROLES, "array"):
            forms += [f"*values: {self._part_hints(plan)['last']}"]
        has_arrays = plan.role in SEQUENCE_ROLES or any(call.kind == "new_array" for call in plan.calls)
        constructors = [call for call in plan.calls if call.kind == "constructor" and call.symbol != plan.copy_symbol]
        if has_arrays and not any(call.arguments for call in constructors):
            forms.append("size: int, /")
        if plan.virtuals and not (plan.subclass or plan.forwarding or constructors):  # For a subclass, made on demand.
            forms.append("*arguments: _MaybeNone")
        return [f"(self, {form}) -> None" for form in forms]

    def _part_hints(self, plan: ClassPlan) -> dict[str, str]:
        """What fills in the hints of a container's role."""
        writers, readers = plan.element_calls()
        taken = [self._hints.argument(argument) for call in writers for argument in call.arguments] or ["_MaybeNone"]
        given = {self._hints.result(call.result) for call in readers}
        return {
            "first": taken[0],
            "last": taken[-1],
            "all": ", ".join(taken),
            "any": " | ".join(dict.fromkeys(taken)),
            "given": given.pop() if len(given) == 1 else "_MaybeNone",
        }

    def conversion_aliases(self) -> Iterator[str]:
        """For each class, the union of all that may be passed for it."""
        operators = {
            call.result.type.class_key: call.name
            for call in self._bindings.all_calls()
            if call.implicit and call.receiver
        }
        for key, plan in self._bindings.classes.items():
            if not plan.converts:
                continue
            options = [
                hint_of(key),
                plan.converts_from or ("_Message" if plan.is_message else ""),
                *self._sources(plan),
            ]
            if key in operators:
                yield f"class _As_{flat(key)}(_Protocol):"
                yield f"    def {operators[key]}(self) -> {hint_of(key)}: ..."
                options.append(f"_As_{flat(key)}")
            yield f"_Into_{flat(key)}: _TypeAlias = {' | '.join(dict.fromkeys(filter(None, options)))}"

    def _sources(self, plan: ClassPlan) -> list[str]:
        if plan.role not in CLASS_ROLES:
            constructors = [call for call in plan.calls if call.implicit and call.kind == "constructor"]
            braces = ["tuple[_MaybeNone, ...]", "dict[str, _MaybeNone]"] if plan.braced_fields else []
            braces += ["tuple[_MaybeNone, ...]"] if any(call.braced for call in plan.calls) else []
            return [*(self._without_conversions(call.arguments[0]) for call in constructors), *braces]
        if not plan.element_calls()[0] and plan.role not in STRING_ROLES:
            return []
        return [source.format_map(self._part_hints(plan)) for source in ROLES[plan.role].sources]

    def _without_conversions(self, argument: Argument) -> str:
        """One conversion does not lead to another, except that a Python collection may become a container."""
        plan = self._classes.get(argument.slots[0].type.class_key or "")
        return hint_of(plan.key) if plan and plan.role == "class" else self._hints.argument(argument)


def _enum_lines(enum: EnumPlan) -> Iterator[str]:
    yield f"class {enum.key.rpartition('.')[2]}(_enum.IntEnum):"
    names = enumerator_names([name for name, _ in enum.values])
    yield from (f"    {name} = {value}" for name, (_, value) in zip(names, enum.values, strict=True))
    yield "    def __call__(self) -> _Self: ..."


def _group_lines(group: Group, in_class: bool, hints: Hints) -> Iterator[str]:
    if group.is_constant:
        yield f"{group.name}: {_constant_hint(group.calls[0].result.lift)}"
        return
    static = in_class and not all(call.receiver for call in group.calls)
    signatures = [_signature(call, "self, " if in_class and not static else "", hints) for call in group.calls]
    signatures += ["(self, source: _p.Pointer, /) -> _Self"] if group.is_implicit_assignment else []
    yield from _definitions(group.name, list(dict.fromkeys(signatures)), static)


def _constant_hint(lift: plans.Lift) -> str:
    match lift:
        case plans.Enumerator(enum):
            return hint_of(enum)
        case plans.String(binary):
            return "_BytesConstant" if binary else "_StrConstant"
        case plans.Number(number) if number in plans.FLOATS:
            return "_FloatConstant"
    return "_IntConstant"


def _definitions(name: str, signatures: list[str], static: bool) -> Iterator[str]:
    for signature in signatures:
        if len(signatures) > 1:
            yield "@_overload"
        if static:
            yield "@staticmethod"
        yield f"def {name}{signature}: ..."


def _signature(call: Call, receiver: str, hints: Hints) -> str:
    params = ", ".join(f"{a.name}: {hints.argument(a)}{' = ...' if a.default else ''}" for a in call.arguments)
    result = "None" if call.kind == "constructor" else hints.result(call.result)
    return f"({(receiver + params).removesuffix(', ')}) -> {result}"
