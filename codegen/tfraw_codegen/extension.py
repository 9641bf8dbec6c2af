"""A build's own headers, read and planned as an add-on is: on top of the default ones, whose plans are cached."""

from __future__ import annotations

from dataclasses import replace

from tfraw_codegen.cpp.declarations import Api
from tfraw_codegen.errors import SourceError
from tfraw_codegen.lower.additions import function_probes, type_probes
from tfraw_codegen.lower.bindings import lower
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.extending import joined, on_top_of, selection_of
from tfraw_codegen.lower.foundation import Foundation
from tfraw_codegen.lower.naming import Namer
from tfraw_codegen.lower.plan import Bindings
from tfraw_codegen.rules.book import RuleBook
from tfraw_codegen.rules.load import load_rules
from tfraw_codegen.surface import SHIM_HEADERS, Surface
from tfraw_codegen.toolchain import Compiler
from tfraw_codegen.vendored import MissingHeader
from tfraw_ffi.table import Depth


def rules_fit(surface: Surface, base: Api) -> bool:
    """A rule that spells one of the user's types may give the base's classes more members, or other names."""
    rules = load_rules(surface.user_rules, surface.target.version)
    return base.probed_types.keys() >= {*type_probes(rules)} and base.probed_functions.keys() >= {
        *function_probes(rules)
    }


def read_extension(surface: Surface, base: Api, compiler: Compiler) -> Api:
    """Without the default headers, which take several times as long, unless they could change the outcome."""
    from tfraw_codegen.headers.reader import read_headers

    whole = replace(surface.header_request(compiler), selected=surface.user_headers, type_probes=(), function_probes=())
    try:
        new = read_headers(replace(whole, includes=(*SHIM_HEADERS, *surface.user_headers)), base)
        if all(record.complete or name in base.records for name, record in new.records.items()):
            return new
    except MissingHeader:
        raise
    except SourceError:
        pass
    return read_headers(whole, base)


def plan_extension(surface: Surface, old: Api, new: Api, base: Bindings, book: RuleBook) -> Bindings | None:
    """None if the new declarations change the base's own plans."""
    api = replace(on_top_of(old, new), aliases=old.aliases | new.aliases)
    catalog = Catalog(api, book, _foundation(base))
    ours, together = Namer(catalog), Namer(Catalog(api, book))
    declared = api.records | api.enums
    named = [declared[name].type for name in (*catalog.foundation.keys, *new.records, *new.enums) if name in declared]
    if any(ours.key(type_) != together.key(type_) for type_ in named):
        return None
    added = lower(catalog, selection_of(new, surface.user_headers))
    was_handle = [(base.classes[key], plan) for key, plan in added.classes.items() if key in base.classes]
    if any((before.complete, before.converts) != (now.complete, now.converts) for before, now in was_handle):
        return None
    symbols = [call.symbol for call in joined(base, added).all_calls()]
    return added if len(set(symbols)) == len(symbols) else None


def _foundation(base: Bindings) -> Foundation:
    return Foundation(
        {plan.cpp_name: key for key, plan in (base.classes | base.enums).items()},
        {key: plan.depth for key, plan in base.classes.items()} | dict.fromkeys(base.enums, Depth.MEMBERS),
        frozenset(call.symbol for call in base.functions),
    )
