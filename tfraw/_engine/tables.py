"""The call tables of the build and of its add-ons, read as one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from tfraw_ffi.table import ClassEntry, Depth, Line, MemberEntry, NamespaceEntry, Style, Table, Templates


class Source(NamedTuple):
    table: Table
    line: Line

    def read(self) -> Any:
        return self.table.read(self.line)


class Scope:
    """The names in a namespace or a class."""

    def __init__(self) -> None:
        self.members: dict[str, tuple[Style, list[Source]]] = {}
        self.links: dict[str, str] = {}
        self.missing: dict[str, str] = {}
        self.templates: Templates = {}

    def add(self, table: Table, entry: ClassEntry | NamespaceEntry) -> None:
        for name, style, line in entry.members:
            self.members.setdefault(name, (style, []))[1].append(Source(table, line))
        self.links = entry.links | self.links
        self.missing = entry.missing | self.missing
        for name, overloads in entry.templates.items():
            self.templates[name] = (*self.templates.get(name, ()), *overloads)

    def __iter__(self) -> Iterator[str]:
        return iter({*self.links, *self.members, *self.templates})


def read_member(sources: list[Source]) -> MemberEntry:
    first, *others = entries = [source.read() for source in sources]
    if not others:
        return first  # type: ignore[no-any-return]
    plans = {plan.symbol: plan for entry in entries for plan in entry.plans}
    return MemberEntry(
        "\n\n".join(dict.fromkeys(entry.doc for entry in entries)), tuple(plans.values()), first.is_field
    )


class Tables:
    def __init__(self, base: Table) -> None:
        self.base = base
        self.addons: list[Table] = []
        self.types = dict(base.types)
        self.namespaces = {path: [Source(base, line)] for path, line in base.namespaces.items()}
        self._homes: dict[str, tuple[Table, Depth]] = {}  # Of the types that an add-on has the most of.
        self._scopes: dict[str, Scope] = {}

    def add(self, table: Table, depths: dict[str, Depth]) -> list[str]:
        """Returns the types that it has more of than the others."""
        self.addons.append(table)
        better = [key for key in table.types if key not in self._homes or depths[key] > self._homes[key][1]]
        for key in better:
            self._homes[key] = table, depths[key]
            self.types[key] = table.types[key]
        for path, line in table.namespaces.items():
            self.namespaces.setdefault(path, []).append(Source(table, line))
            self._scopes.pop(path, None)
        return better

    def remove(self, table: Table) -> None:
        """As if it had never been added."""
        others = [each for each in self.addons if each is not table]
        rest = Tables(self.base)
        for other in others:
            rest.add(other, {key: depth for key, (_, depth, _) in other.contents()["types"].items()})
        vars(self).update(vars(rest))

    def source(self, key: str) -> Source:
        return Source(self._homes[key][0] if key in self._homes else self.base, self.types[key])

    def is_module(self, path: str) -> bool:
        return path in self.namespaces and path not in self.types

    def namespace(self, path: str) -> Scope:
        if path not in self._scopes:
            self._scopes[path] = self._with_additions(Scope(), path)
        return self._scopes[path]

    def class_scope(self, key: str, entry: ClassEntry) -> Scope:
        scope = Scope()
        scope.add(self.source(key).table, entry)
        return self._with_additions(scope, key)

    def _with_additions(self, scope: Scope, path: str) -> Scope:
        for source in self.namespaces.get(path, ()):
            scope.add(source.table, source.read())
        return scope
