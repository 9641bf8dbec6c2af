"""Decides what keeps what alive, from what each type can point to.

A sink is an object that a call may store pointers in: the receiver, the result, or an out-argument. It either holds a
source, or, where the source is only copied, inherits what the source holds.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.types import Indirect, Named, Signature, Type
from tfraw_codegen.lower.catalog import ANYTHING, CHARACTERS, Catalog
from tfraw_codegen.lower.contents import Contents
from tfraw_codegen.roles import COLLECTION_ROLES, SPAN_ROLES, STRING_ROLES, VIEW_ROLES
from tfraw_ffi import plans

Mode = Literal["hold", "inherit"]
Key = str | plans.Element | None
_SETTER = re.compile(r"set_|Set[A-Z]")


@dataclass(frozen=True)
class Source:
    name: str
    index: int
    type: Type


@dataclass(frozen=True)
class Keep:
    source: Source
    mode: Mode
    key: Key = None  # What was kept under it before is dropped.
    same_class: bool = False

    def effect(self, holder: int) -> plans.Effect:
        if self.mode == "hold":
            return plans.Hold(holder, self.source.index, self.key)
        return plans.Inherit(holder, self.source.index, self.key, self.same_class)


def kept_by_new_object(catalog: Catalog, sink: Type, sources: Sequence[Source], member: str) -> list[Keep]:
    """For a constructor, a result by value, or an out-argument: anything it was made from may be stored."""
    keeps = list(_keeps(catalog, sink, sources, cautious=True))
    is_builder = any(keep.same_class for keep in keeps)
    # A builder's copy points to the newest text only, so a long chain of calls does not pile them up.
    return [
        Keep(keep.source, "hold", f"{member}.{keep.source.name}")
        if is_builder and keep.mode == "hold" and _is_view(catalog, keep.source.type)
        else keep
        for keep in keeps
    ]


def kept_for_their_parts(catalog: Catalog, contents: Contents, sink: Type, sources: Sequence[Source]) -> list[Keep]:
    """A new object may point into a source that itself points nowhere, as a slice does into a message."""
    sink = types.bare(sink)
    if _is_declared(catalog, sink) or (isinstance(sink, Named) and catalog.is_polymorphic(sink)):
        return []  # Such a class, a kernel for one, copies what it needs.
    wanted, keeps = catalog.reach(sink) - {ANYTHING}, []
    for source in sources:
        target = types.bare(types.referent(source.type))
        if not (isinstance(source.type, Indirect) and source.type.sigil == "&" and isinstance(target, Named)):
            continue
        if target == sink or catalog.role(target) or catalog.reach(target) or catalog.rule(target).copies:
            continue
        if not wanted.isdisjoint(contents.leads_to(target)):
            # A container outlasts the node that it was filled from, so it keeps only the graph.
            is_shared = catalog.role(sink) and catalog.rule(target).owned_by_root
            keeps.append(Keep(source, "inherit" if is_shared else "hold"))
    return keeps


def kept_by_receiver(catalog: Catalog, sink: Type, sources: Sequence[Source], member: str) -> list[Keep]:
    """For a method that changes its object: only what one of its fields could point to."""
    is_setter = len(sources) == 1 and bool(_SETTER.match(member))
    keeps = _keeps(catalog, sink, sources, cautious=is_setter)
    return [Keep(keep.source, keep.mode, member if is_setter else None) for keep in keeps]


def kept_by_out_argument(catalog: Catalog, contents: Contents, out: Source, sources: Sequence[Source]) -> list[Keep]:
    """For an object that the call may change. It lives on through many calls, so it keeps only what its fields name."""
    sink = types.bare(types.referent(out.type))
    record = catalog.record(sink)
    if record is None or record.polymorphic or catalog.role(sink) or _is_declared(catalog, sink):
        return []
    if contents.has_lock(sink):  # A service that many calls share, and no place for a result.
        return []
    wanted, keeps = catalog.reach(sink) - {ANYTHING}, []
    for source in sources if wanted else ():
        target = types.bare(types.referent(source.type))
        offered = contents.leads_to(target)
        is_lent = isinstance(source.type, Indirect) or catalog.role(target) in (*VIEW_ROLES, *SPAN_ROLES)
        is_moved = isinstance(source.type, Indirect) and (source.type.owned or source.type.sigil == "&&")
        if wanted.isdisjoint(offered) and (ANYTHING not in offered or wanted == {CHARACTERS}):
            continue
        if isinstance(target, Indirect) or catalog.role(target) in (*STRING_ROLES, "function", "status", "unique_ptr"):
            continue
        if target == sink or is_moved or not is_lent:
            keeps += [Keep(source, "inherit")] if catalog.reach(target) else []
        elif not _may_hold(catalog, source, out):
            keeps.append(Keep(source, "hold"))
    return keeps


def _may_hold(catalog: Catalog, source: Source, out: Source) -> bool:
    """Two objects that held each other would never be freed. Outputs come last, so the later one holds the earlier."""
    target, sink = types.bare(types.referent(source.type)), types.referent(out.type)
    is_changed = isinstance(source.type, Indirect) and not source.type.target.const
    points_back = isinstance(sink, Named) and not catalog.reach(target).isdisjoint(catalog.owners(sink))
    return points_back or (is_changed and source.index > out.index)


def kept_by_slot(catalog: Catalog, source: Source, key: Key) -> list[Keep]:
    """For a field or a container's element, which stores exactly the value that it is given."""
    type_ = source.type.target if isinstance(source.type, Indirect) and source.type.sigil != "*" else source.type
    if types.is_pointer(type_) or _is_view(catalog, type_):
        is_moved = isinstance(type_, Indirect) and type_.owned
        return [Keep(source, "inherit" if is_moved else "hold", key)]
    return [Keep(source, "inherit", key)] if catalog.reach(type_) else []


def _is_view(catalog: Catalog, type_: Type) -> bool:
    is_c_string = types.is_pointer(type_) and types.referent(type_) == types.CHAR
    return is_c_string or catalog.role(types.referent(type_)) in (*VIEW_ROLES, *SPAN_ROLES)


def _keeps(catalog: Catalog, sink: Type, sources: Sequence[Source], cautious: bool) -> Iterator[Keep]:
    sink = types.bare(sink)
    reach = catalog.reach(sink)
    is_declared = _is_declared(catalog, sink)
    for source in sources if reach else ():
        if mode := _mode(catalog, sink, reach, source.type, cautious and not is_declared):
            yield Keep(source, mode, same_class=mode == "inherit" and types.referent(source.type) == sink)


def _is_declared(catalog: Catalog, type_: Type) -> bool:
    """Whether rules say exactly what it points to, which leaves no need for caution."""
    if not isinstance(type_, Named):
        return not catalog.reach(type_)
    if catalog.role(type_) in COLLECTION_ROLES:
        return all(_is_declared(catalog, types.bare(part)) for part in catalog.parts(type_))
    return catalog.rule(type_).points_to is not None or not catalog.reach(type_)


def _mode(catalog: Catalog, sink: Type, reach: frozenset[str], source: Type, cautious: bool) -> Mode | None:
    target = types.referent(source)
    role = catalog.role(target)
    is_pointer = types.is_pointer(source)
    if isinstance(source, Indirect) and isinstance(target, Indirect):
        is_out = is_pointer or not source.target.const
        return None if is_out else _mode(catalog, sink, reach, target, cautious)
    if role in VIEW_ROLES or (is_pointer and target == types.CHAR):
        return "hold" if CHARACTERS in reach else None
    if not isinstance(target, Named) or target.is_enum:
        is_memory = is_pointer and not isinstance(target, Signature)
        return (
            "hold"
            if is_memory and (catalog.pointee_name(target) in reach or (cautious and ANYTHING in reach))
            else None
        )
    if role in SPAN_ROLES:
        return "hold" if role in reach else _copied(catalog, target.args[0], reach, cautious)
    if role == "unique_ptr" or (isinstance(source, Indirect) and source.owned):
        return None if is_pointer and role else "inherit"
    if role == "status" or (role in STRING_ROLES and role not in reach):
        return None

    is_reference = isinstance(source, Indirect) and source.sigil == "&"
    pointed_to = role in reach or not reach.isdisjoint(catalog.owners(target))
    if target == sink and not is_pointer:
        return "inherit"
    if (is_pointer or is_reference) and pointed_to:
        return "hold"
    is_value = role is not None or catalog.rule(target).copies is not None or not (is_pointer or is_reference)
    if cautious and (is_pointer or (not is_value and catalog.reach(target))):
        return "hold"
    return _copied(catalog, target, reach, cautious) if is_value else None


def _copied(catalog: Catalog, source: Type, reach: frozenset[str], cautious: bool) -> Mode | None:
    source_reach = catalog.reach(source)
    return "inherit" if source_reach and (cautious or not reach.isdisjoint(source_reach)) else None
