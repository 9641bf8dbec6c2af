"""Calls as Python sees them: grouped by name, and placed in scopes. The table and the stubs share this."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from tfraw_codegen.lower.naming import enumerator_names, join
from tfraw_codegen.lower.plan import MEMBER_KINDS, Argument, Bindings, Call
from tfraw_ffi import plans
from tfraw_ffi.table import Templates


@dataclass(frozen=True)
class Group:
    """All that one Python name stands for."""

    name: str
    calls: tuple[Call, ...]

    @property
    def path(self) -> str:
        return join(self.calls[0].owner, self.name)

    @property
    def is_constant(self) -> bool:
        """Read both as `X.k` and as `X.k()`, which only numbers and text can be."""
        call = self.calls[0]
        return call.kind == "constant" and call.result.kind in ("number", "string")

    @property
    def is_implicit_assignment(self) -> bool:
        return all((call.cpp_name, call.origin) == ("operator=", "implicit") for call in self.calls)

    @property
    def is_bound(self) -> bool:
        return any(call.receiver or call.kind == "constructor" for call in self.calls)


def groups_of(calls: Iterable[Call]) -> list[Group]:
    """Overloads that take the same Python values cannot be told apart, so the first stands for them all."""
    by_name: dict[str, dict[tuple[object, ...], Call]] = {}
    for call in calls:
        if call.kind in MEMBER_KINDS:
            overloads, accepted = by_name.setdefault(call.name, {}), tuple(map(_values_taken, call.inputs))
            first = overloads.setdefault(accepted, call)
            overloads[accepted] = replace(first, implicit=True) if call.implicit else first
    return [Group(name, tuple(overloads.values())) for name, overloads in by_name.items()]


def _values_taken(argument: Argument) -> object:
    """Its passing, without what only matters once a value is accepted."""
    passing: object = argument.passing
    match passing:
        case plans.Convertible(cls) | plans.Slots(cls):
            passing = type(passing), cls
        case plans.Structs(cls, writable=True):
            passing = plans.Object(cls, writable=True)
        case plans.Memory(writable):
            passing = plans.Memory(writable)
        case plans.Callback():
            passing = plans.Callback
    return passing, argument.nullable, argument.extent


@dataclass
class Scope:
    """A namespace or a class."""

    types: list[str] = field(default_factory=list)  # Keys.
    links: dict[str, str] = field(default_factory=dict)  # Other names here, and the paths that they lead to.
    functions: list[Group] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)
    namespaces: list[str] = field(default_factory=list)
    templates: Templates = field(default_factory=dict)


def scopes_of(bindings: Bindings) -> dict[str, Scope]:
    scopes = {"": Scope()} | {key: Scope() for key in bindings.classes}

    def scope(path: str) -> Scope:
        if path not in scopes:
            scopes[path] = Scope()
            if path not in bindings.borrowed and path not in bindings.enums:
                scope(path.rpartition(".")[0]).namespaces.append(path)
        return scopes[path]

    for key in (*bindings.classes, *bindings.enums):
        scope(key.rpartition(".")[0]).types.append(key)
    by_owner: dict[str, list[Call]] = {}
    for call in bindings.functions:
        by_owner.setdefault(call.owner, []).append(call)
    for owner, calls in by_owner.items():
        scope(owner).functions += groups_of(calls)

    for path in sorted(bindings.templates):
        outer, _, name = path.rpartition(".")
        scope(outer).templates[name] = bindings.templates[path]

    taken = {*scopes, *bindings.enums, *(join(call.owner, call.name) for call in bindings.all_calls())}
    links = dict(bindings.aliases)
    for enum in bindings.enums.values():
        for name in enumerator_names([name for name, _ in enum.values if not enum.scoped]):
            links.setdefault(join(enum.key.rpartition(".")[0], name), join(enum.key, name))
    for path, target in links.items():
        outer, _, name = path.rpartition(".")
        if path not in taken:
            scope(outer).links[name] = target
    for omission in bindings.omissions:
        path = join(omission.owner, omission.name)
        if (
            path not in taken
            and path not in links
            and omission.name.isidentifier()
            and not omission.name.startswith("_")
            and omission.owner not in bindings.enums
            and (omission.declared or omission.owner in scopes)
        ):
            scope(omission.owner).missing.setdefault(omission.name, omission.reason)
    return scopes
