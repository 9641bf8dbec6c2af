"""The steps that need no compiler run: parse, select, lower and match."""

from __future__ import annotations

import gc
import sys
from dataclasses import dataclass, replace

from tfraw_codegen.cpp.declarations import Api, Function, Variable
from tfraw_codegen.cpp.types import Type
from tfraw_codegen.errors import UserError
from tfraw_codegen.extension import plan_extension, read_extension, rules_fit
from tfraw_codegen.headers.cache import cached, cached_api
from tfraw_codegen.lower.bindings import lower
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.extending import beyond, joined
from tfraw_codegen.lower.lost_guards import with_lost_guards_marked
from tfraw_codegen.lower.naming import Namer, join
from tfraw_codegen.lower.plan import Bindings
from tfraw_codegen.lower.pruning import without
from tfraw_codegen.lower.selection import Selection
from tfraw_codegen.matching.matcher import Match, Matcher
from tfraw_codegen.matching.names import NameIndex, listed_names
from tfraw_codegen.progress import Progress
from tfraw_codegen.request import Request
from tfraw_codegen.rules.book import RuleBook
from tfraw_codegen.rules.load import is_from
from tfraw_codegen.rules.usage import Used
from tfraw_codegen.surface import Surface, headers_declaring, settle_surface
from tfraw_codegen.target import find_target, with_vendored_headers
from tfraw_codegen.toolchain import Compiler, find_compiler
from tfraw_codegen.toolchain.linker import read_exports


@dataclass(frozen=True)
class Analysis:
    surface: Surface
    bindings: Bindings
    outside_files: tuple[str, ...]
    late_headers: frozenset[str]  # Those that the prelude lacks.
    namespaces: dict[str, str]  # By listed class: the Python path of the namespace that its listing states.
    parts: tuple[Bindings, Bindings] | None = None  # The base and the rest, if they were planned apart.

    def matches(self) -> list[Match]:
        return Matcher(self.bindings, self.namespaces).match_all(self.surface.listing)

    def finds_a_listed_class(self) -> bool:
        matcher = Matcher(self.bindings, self.namespaces)
        return any(matcher.has_class(listed.name) for listed in self.surface.listing.classes)

    def without_unexported(self) -> Analysis:
        """What linking would find, as far as the declarations' own symbols tell."""
        exports = read_exports(self.surface.libraries)
        absent = [c for c in self.bindings.all_calls() if c.linker_name and _as_in_elf(c.linker_name) not in exports]
        reason = "no library exports its symbol"
        return replace(
            self, bindings=without(self.bindings, {call.symbol: ("not exported", reason) for call in absent})
        )


def _as_in_elf(name: str) -> str:
    return name.encode().decode("latin-1")


def analyse_request(request: Request) -> Analysis:
    """For the commands that compile nothing."""
    progress = Progress(quiet=not sys.stderr.isatty())
    return with_vendored_headers(
        find_target(request.tensorflow),
        lambda target: analyse(settle_surface(request, target), find_compiler(target.flags), progress),
    )


def analyse(surface: Surface, compiler: Compiler, progress: Progress) -> Analysis:
    gc.disable()  # Millions of small objects are made and none is in a cycle; collecting would double the time.
    try:
        book = RuleBook(surface.rules)
        is_extension = surface.is_default and surface.default_headers and surface.user_headers
        extended = _analyse_extension(surface, book, compiler, progress) if is_extension else None
        analysis = extended or _analyse_whole(surface, book, compiler, progress)[0]
    finally:
        gc.freeze()
        gc.enable()
    own_rules = [rule for rule in surface.rules.members if is_from(rule, surface.user_rules)]
    meant = {part for rule in own_rules for part in book.usage.meant_for_each(rule)}
    # A listing leaves out most of what our own rules are for.
    stale = [text for rule, text in book.usage.problems() if surface.is_default or is_from(rule, surface.user_rules)]
    notes = (*analysis.surface.notes, *stale)
    return replace(analysis, bindings=replace(with_lost_guards_marked(analysis.bindings, meant), notes=notes))


def _analyse_whole(surface: Surface, book: RuleBook, compiler: Compiler, progress: Progress) -> tuple[Analysis, Api]:
    with progress.step("Reading headers"):
        surface, api = read_surface(surface, compiler)
    with progress.step("Planning calls"):
        catalog = Catalog(api, book)
        namer = Namer(catalog)
        namespaces = {c.name: namer.path(c.namespace) for c in surface.listing.classes if c.namespace}

        def plan() -> tuple[Bindings, Used]:
            return lower(catalog, _selection(surface, api, _name_index(api, namer, namespaces))), book.usage.record()

        if surface.is_default and not surface.user_headers:
            key = Request().key(repr(surface.header_request(compiler)), repr(surface.rules))
            bindings, used = cached(key, plan, lambda _: api.outside_files)
            book.usage.resume(used)
        else:
            bindings = plan()[0]
    return Analysis(surface, bindings, tuple(api.outside_files), frozenset(api.late_headers), namespaces), api


def _analyse_extension(surface: Surface, book: RuleBook, compiler: Compiler, progress: Progress) -> Analysis | None:
    """None if the user's headers have to be planned together with the default ones."""
    base, old = with_vendored_headers(
        find_target(surface.target.package),
        lambda target: _analyse_whole(surface.without_user_headers(target), book, compiler, progress),
    )
    if base.surface.found_headers or not rules_fit(surface, old):
        return None
    with progress.step("Reading your headers"):
        new = read_extension(surface, old, compiler)
        added = plan_extension(surface, old, new, base.bindings, book)
    if added is None:
        return None
    outside_files = tuple(dict.fromkeys((*old.outside_files, *new.outside_files)))
    parts = base.bindings, beyond(base.bindings, added)
    return Analysis(surface, joined(base.bindings, added), outside_files, base.late_headers, base.namespaces, parts)


def read_surface(surface: Surface, compiler: Compiler) -> tuple[Surface, Api]:
    """Parses again, with more headers, if the listing names something that the first ones lack."""
    api = cached_api(surface.header_request(compiler))
    index = _name_index(api, Namer(Catalog(api, RuleBook(surface.rules))), {})
    listing = surface.listing
    owners = {c.name for c in listing.classes} | {m.owner for m in listing.members} | {m.name for m in listing.members}
    lacking = [name for name in listed_names(listing) if name in owners and not index.find(name.partition(".")[0])]
    for header in headers_declaring(surface, lacking):
        wider = replace(surface, found_headers=(*surface.found_headers, header))
        try:
            surface, api = wider, cached_api(wider.header_request(compiler))
        except UserError as problem:
            surface = replace(surface, notes=(*surface.notes, f"{header} declares a listed name, but {problem}"))
    return surface, api


def _name_index(api: Api, namer: Namer, namespaces: dict[str, str]) -> NameIndex:
    types = [record.type for record in api.records.values() if record.complete]
    types += [enum.type for enum in api.enums.values()]
    keys: dict[Type, str] = {type_: namer.key(type_) for type_ in types}
    free: list[Function | Variable] = [*api.functions, *api.variables]
    paths = [*keys.values(), *namer.chosen.values(), *(join(namer.path(entry.scope), entry.name) for entry in free)]
    aliases = {namer.path(name): keys[type_] for name, type_ in api.aliases.items() if type_ in keys}
    return NameIndex(dict.fromkeys(paths), {path: key for path, key in aliases.items() if path != key}, namespaces)


def _selection(surface: Surface, api: Api, index: NameIndex) -> Selection:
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
    headers = {*surface.user_headers, *(surface.default_headers if surface.is_default else ())}
    names = {name: header for name, header in api.reexported.items() if header in headers}
    return Selection(frozenset(headers), frozenset(paths), surface.is_default, names)
