"""Selects what a layer binds of what was read, and lowers that."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from tfraw_codegen.cache import cached
from tfraw_codegen.layers import Layers
from tfraw_codegen.lower.additions import added_functions
from tfraw_codegen.lower.bindings import lower
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.extending import on_top_of
from tfraw_codegen.lower.naming import Namer, join
from tfraw_codegen.lower.plan import Bindings
from tfraw_codegen.lower.selection import Selection
from tfraw_codegen.matching.names import NameIndex, listed_names
from tfraw_codegen.reading import Reading, name_index
from tfraw_codegen.request import Request
from tfraw_codegen.rules.book import RuleBook
from tfraw_codegen.rules.usage import Used
from tfraw_codegen.surface import Surface
from tfraw_codegen.toolchain import Compiler
from tfraw_ffi.table import Depth


class Planned(NamedTuple):
    """As `Analysis` describes them."""

    bindings: Bindings
    gives: str | None
    namespaces: dict[str, str]


def plan_layer(surface: Surface, reading: Reading, book: RuleBook, compiler: Compiler) -> Planned:
    binds_the_defaults = surface.is_default and surface.below is None
    headers = frozenset((*reading.asked, *(surface.default_headers if binds_the_defaults else ())))
    names = {name: header for name, header in reading.api.reexported.items() if header in headers}
    selection = Selection(headers, frozenset(), binds_the_defaults, names)
    if surface.below:
        return _plan_on(surface.below, surface.request, reading, book, selection)

    catalog = Catalog(reading.api, book)
    namer = Namer(catalog)
    namespaces = {c.name: namer.path(c.namespace) for c in surface.listing.classes if c.namespace}

    def plan() -> tuple[Bindings, Used]:
        paths = _listed_paths(surface, name_index(reading.api, namer, namespaces))
        return lower(catalog, replace(selection, paths=paths)), book.usage.record()

    if reading.asked or not binds_the_defaults:
        return Planned(plan()[0], None, namespaces)
    key = Request().key(repr(surface.header_request(compiler)), repr(surface.rules))
    bindings, used = cached(key, plan, lambda _: reading.api.outside_files)
    book.usage.resume(used)
    return Planned(bindings, None, namespaces)


def _listed_paths(surface: Surface, index: NameIndex) -> frozenset[str]:
    """What the listing and the rules name, and what is needed to use that."""
    rules = surface.rules
    paths = {*rules.surface.essentials, *(rules.surface.names if surface.is_default else ())}
    for name in listed_names(surface.listing):
        # With the class that a member or a nested class is in.
        for candidate in (name, name.rpartition(".")[0]):
            paths.update(index.find(candidate) if candidate else ())
    pending = list(paths)
    while pending:
        needed = set(rules.needs.get(pending.pop(), ())) - paths
        paths |= needed
        pending += needed
    return frozenset(paths)


def _plan_on(below: Layers, request: Request, reading: Reading, book: RuleBook, selection: Selection) -> Planned:
    new, api = reading.api, on_top_of(below.api, reading.api, below.bound)
    catalog = Catalog(api, book, below.bound)
    namer = Namer(catalog)
    added = added_functions(Catalog(replace(api, probed_functions=new.probed_functions), book))
    extensions = [
        (owner, function)
        for owner, functions in added.items()
        for function in functions
        if owner is None or below.bound.has(namer.key(owner), Depth.MEMBERS)
    ]
    classes = {record.type for record in new.records.values() if record.has_members and not record.type.args}
    selection = replace(
        selection,
        classes=frozenset(filter(None, (*classes, reading.type))),
        members=(*reading.members, *extensions),
        subclassed=reading.type if request.subclass else None,
    )
    gives = namer.key(reading.type) + ("Subclass" if request.subclass else "") if reading.type else None
    for owner, function in reading.members[:1]:
        gives = join(namer.key(owner) if owner else namer.path(function.scope), namer.method_name(function, 0))
    return Planned(lower(catalog, selection), gives, {})
