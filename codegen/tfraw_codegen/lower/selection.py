"""Which declarations a build binds. What they merely mention is bound as a handle without members."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from tfraw_codegen.cpp.declarations import Function, Record
from tfraw_codegen.cpp.source import qualify
from tfraw_codegen.cpp.types import Named
from tfraw_codegen.lower.accessors import accessors
from tfraw_codegen.lower.context import Context
from tfraw_codegen.lower.member import Member
from tfraw_codegen.lower.members import function_members
from tfraw_codegen.lower.naming import join
from tfraw_codegen.roles import CLASS_ROLES
from tfraw_codegen.rules.patterns import matches


@dataclass(frozen=True)
class Selection:
    headers: frozenset[str]  # All that these declare.
    paths: frozenset[str]  # Classes and functions by their Python paths; `*` is a wildcard.
    follows_mentions: bool = True  # Bind each mentioned class whole if its members were read.
    names: Mapping[str, str] = field(default_factory=dict)  # What they re-export, by qualified name.
    classes: frozenset[Named] = frozenset()
    # More members of classes that are bound below, or of no class, and a class that gets a forwarding class.
    members: tuple[tuple[Named | None, Function], ...] = ()
    subclassed: Named | None = None


class Selected:
    """A selection, applied to the declarations."""

    def __init__(self, context: Context, selection: Selection) -> None:
        self._catalog = context.catalog
        self._namer = context.namer
        self._selection = selection
        self._patterns = [path for path in selection.paths if "*" in path or "{" in path]
        self.whole_classes: set[Named] = set()
        self._find_whole_classes()

    def by_header(self, free_functions: list[Function]) -> dict[str, list[Named | Member]]:
        found: dict[str, list[Named | Member]] = {}
        for header, entry in self._entries(free_functions):
            found.setdefault(header, []).append(entry)
        return found

    def named_containers(self) -> list[Named]:
        """Those that the rules give a name, which may be wanted though nothing mentions them."""
        named = [t for t in self._namer.chosen if isinstance(t, Named) and self._catalog.role(t) in CLASS_ROLES]
        return [t for t in named if self._selection.follows_mentions or self._is_selected("", self._namer.key(t))]

    def _entries(self, free_functions: list[Function]) -> Iterator[tuple[str, Named | Member]]:
        catalog = self._catalog
        for record in catalog.records.values():
            if record.type in self.whole_classes:
                yield record.place.header, record.type
        for enum in catalog.api.enums.values():
            is_named = enum.type.name in self._selection.names or self._is_nested_in_whole(enum.type)
            if is_named or self._is_selected(enum.place.header, self._namer.key(enum.type)):
                yield enum.place.header, enum.type
        variables = [member for variable in catalog.api.variables for member in accessors(catalog, variable, None)]
        for member in function_members(catalog, free_functions, None) + variables:
            function = member.function
            path = join(self._namer.path(function.scope), function.name)
            is_added = function.origin in ("added", "adapter") and self._selection.follows_mentions
            is_named = qualify(function.scope, function.name) in self._selection.names
            if is_added or is_named or self._is_selected(function.place.header, path):
                yield function.place.header, member

    def _is_selected(self, header: str, path: str) -> bool:
        return header in self._selection.headers or path in self._selection.paths or matches(self._patterns, path)

    def _is_nested_in_whole(self, type_: Named) -> bool:
        outer = self._catalog.records.get(type_.name.rpartition("::")[0])
        return outer is not None and outer.type in self.whole_classes

    def _find_whole_classes(self) -> None:
        catalog = self._catalog
        for record in catalog.records.values():  # An outer class comes before its nested ones.
            is_followed = self._selection.follows_mentions or self._is_nested_in_whole(record.type)
            is_named = record.type in self._selection.classes or str(record.type) in self._selection.names
            is_wanted = is_named or (is_followed and not record.type.args)
            is_bound = str(record.type) in catalog.below.keys
            if is_bound and not (is_wanted or record.place.header in self._selection.headers):
                continue  # Finding the rules for each would take longer than all the rest of a small layer.
            if self._is_readable(record) and (
                self._is_selected(record.place.header, self._namer.key(record.type)) or is_wanted
            ):
                self.whole_classes |= {record.type, *catalog.ancestors(record.type)}
        self.whole_classes = {type_ for type_ in self.whole_classes if self._is_readable(catalog.record(type_))}

    def _is_readable(self, record: Record | None) -> bool:
        if record is None or not record.has_members or self._catalog.rule(record.type).skip:
            return False
        return self._catalog.role(record.type) in (None, "status", "uncopyable")
