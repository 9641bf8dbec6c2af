"""Other names for what is bound: typedefs, macros, and every form of `using` outside a class's members."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Function, Unread
from tfraw_codegen.cpp.source import qualify
from tfraw_codegen.cpp.types import Named
from tfraw_codegen.lower.context import Context
from tfraw_codegen.lower.naming import OWN_ATTRIBUTES, enumerator_names, join, operator_sign, symbol_of
from tfraw_codegen.lower.plan import Bindings
from tfraw_codegen.roles import SPAN_ROLES


def joining_overloads(context: Context) -> Iterator[Function]:
    """A function that `using` brings to a name which has overloads already becomes one more of those."""
    api, path = context.catalog.api, context.namer.path
    declared = {qualify(function.scope, function.name) for function in api.functions}
    for new, old in api.moved.items():
        if new in declared and new in api.alias_places and path(new) != path(old):
            scope, _, name = old.rpartition("::")
            originals = (f for f in api.functions if (f.scope, f.name) == (scope, name) and not operator_sign(name))
            place = api.alias_places[new]
            yield from (replace(f, scope=new.rpartition("::")[0], place=place, origin="added") for f in originals)


class Aliases:
    def __init__(self, context: Context, bindings: Bindings, planned: Collection[Named]) -> None:
        self._context, self._api, self._path = context, context.catalog.api, context.namer.path
        self._below = context.catalog.below
        self._planned, self._enums = planned, bindings.enums
        self._types = bindings.classes.keys() | bindings.enums.keys() | self._below.depths.keys()
        self._members = {join(call.owner, call.name) for call in bindings.all_calls()} | bindings.templates.keys()
        self._own = [*bindings.classes, *bindings.enums, *sorted(self._members)]
        self._scopes = {path.rsplit(".", n)[0] for path in self._own for n in range(1, path.count(".") + 1)}
        self.links = self._of_types() | self._of_members()
        hidden = {f"{path}_": path for path in (*self._own, *self._scopes) if OWN_ATTRIBUTES.fullmatch(path)}
        self.links = hidden | self._of_namespaces() | self.links

    def _of_types(self) -> dict[str, str]:
        catalog, links = self._context.catalog, dict(self._context.catalog.book.rules.aliases)
        for name, type_ in self._api.aliases.items():
            if isinstance(type_, Named) and catalog.role(type_) in SPAN_ROLES:
                type_ = self._context.carrier(type_)
            if isinstance(type_, Named) and (types.bare(type_) in self._planned or self._is_below(name, type_)):
                links[self._path(name)] = self._context.namer.key(type_)
        return {path: key for path, key in links.items() if path not in self._types and key in self._types}

    def _is_below(self, name: str, type_: Named) -> bool:
        return name in self._api.alias_places and str(types.bare(type_)) in self._below.keys

    def _of_members(self) -> dict[str, str]:
        moved = {self._path(new): self._path(old) for new, old in self._api.moved.items()}
        moved |= self._context.catalog.book.rules.aliases
        return {path: old for path, old in moved.items() if old in self._members and path not in self._members}

    def _of_namespaces(self) -> dict[str, str]:
        renamed = {self._path(new): self._path(old) for new, old in self._api.namespace_aliases.items()}
        links = {path: old for path, old in renamed.items() if old in self._scopes and self._is_free(path)}
        names = {path: path for path in (*self._own, *sorted(self._scopes), *self._enumerators())} | self.links | links
        for scope, used in ((self._path(scope), self._path(used)) for scope, used in self._api.used_namespaces):
            for outer, _, name in (path.rpartition(".") for path in list(names)):
                if outer == used and (path := join(scope, name)) not in names and self._is_free(path):
                    names[path] = links[path] = names[join(outer, name)]
        return links

    def _enumerators(self) -> Iterator[str]:
        for enum in self._enums.values():
            for name in () if enum.scoped else enumerator_names([name for name, _ in enum.values]):
                yield join(enum.key.rpartition(".")[0], name)

    def _is_free(self, path: str) -> bool:
        """A link would hide what a layer below has there."""
        outer, _, name = path.rpartition(".")
        symbol = symbol_of(outer, name)
        is_function = any(
            each in (symbol, f"{symbol}_get") or each.startswith(f"{symbol}__") for each in self._below.symbols
        )
        is_namespace = path in self._scopes or any(key.startswith(f"{path}.") for key in self._below.depths)
        return not (path in self._types or is_function or is_namespace)

    def unbound(self) -> Iterator[Unread]:
        api, named = self._api, {*self.links, *self._types, *self._members, *self._scopes}
        for name, place in api.alias_places.items():
            if self._path(name) not in named:
                scope, _, own = name.rpartition("::")
                target = api.aliases.get(name) or api.moved.get(name) or api.namespace_aliases.get(name)
                reason = (
                    f"it stands for {target}, which has no name in Python" if target else "what it names is not bound"
                )
                yield Unread(own, scope, f"using {name}", place, reason)
