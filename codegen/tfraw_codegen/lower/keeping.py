"""Decides what keeps what alive, from what each type can point to.

A sink is an object that a call may store pointers in: the receiver, the result, or an out-argument. It either holds a
source, or, where the source is only copied, inherits what the source holds.
"""

from __future__ import annotations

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
    if catalog.role(sink) == "function":  # It may have captured anything.
        return [Keep(source, "hold") for source in sources if _is_lent_object(catalog, source.type)]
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
        target = types.referent(source.type)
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
    is_setter = len(sources) == 1 and catalog.book.suggests("setter", member)
    keeps = _keeps(catalog, sink, sources, cautious=is_setter)
    return [Keep(keep.source, keep.mode, member if is_setter else None) for keep in keeps]


def kept_out_of_sight(
    catalog: Catalog, contents: Contents, sink: Type | None, sources: Sequence[Source], member: str
) -> list[Keep]:
    """For a call that gives nothing, to an object whose fields do not show what it points to, or with no object.

    A pointer that it could not fill, or a name that says so, suggests that it stores it.
    """
    pointers = [source for source in sources if _is_lent_object(catalog, source.type)]
    if len(pointers) != 1 or not types.is_pointer(pointers[0].type):
        return []
    target, is_setter = types.referent(pointers[0].type), catalog.book.suggests("setter", member)
    # A setter with more arguments may set only a part of the object.
    is_named_so = len(sources) == 1 if is_setter else catalog.book.suggests("stores_pointer", member)
    if isinstance(sink, Named):
        is_hidden = catalog.rule(sink).points_to is None and contents.hides_pointers(sink)
        points_back = not catalog.reach(target).isdisjoint(catalog.owners(sink))
        may_store = is_hidden and not points_back and (_is_read_only(pointers[0].type) or is_named_so)
    else:
        may_store = is_named_so
    return [Keep(pointers[0], "hold", member if is_setter and is_named_so else None)] if may_store else []


def _is_read_only(type_: Type) -> bool:
    return isinstance(type_, Indirect) and type_.target.const


def _is_lent_object(catalog: Catalog, type_: Type) -> bool:
    target = types.referent(type_)
    is_lent = isinstance(type_, Indirect) and type_.sigil != "&&" and not type_.owned
    return is_lent and isinstance(target, Named) and not target.is_enum and catalog.role(target) is None


def _names(catalog: Catalog, type_: Type) -> tuple[str, ...]:
    return catalog.owners(type_) if isinstance(type_, Named) else ()


def kept_by_out_argument(catalog: Catalog, contents: Contents, out: Source, sources: Sequence[Source]) -> list[Keep]:
    """For an object that the call may change. It lives on through many calls, so it keeps only what its fields name."""
    sink = types.referent(out.type)
    record = catalog.record(sink)
    if record is None or record.polymorphic or catalog.role(sink) or _is_declared(catalog, sink):
        return []
    if contents.has_lock(sink):  # A service that many calls share, and no place for a result.
        return []
    wanted, keeps = catalog.reach(sink) - {ANYTHING}, []
    for source in sources if wanted else ():
        target = types.referent(source.type)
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
    target, sink = types.referent(source.type), types.referent(out.type)
    is_changed = isinstance(source.type, Indirect) and not source.type.target.const
    points_back = not catalog.reach(target).isdisjoint(_names(catalog, sink))
    is_pointed_to = types.is_pointer(source.type) and not catalog.reach(sink).isdisjoint(_names(catalog, target))
    is_output = is_changed and source.index > out.index and not (is_pointed_to and not catalog.reach(target))
    return points_back or is_output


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
    is_reference = isinstance(source, Indirect) and source.sigil == "&"
    if cautious and is_reference and _can_only_view(catalog, sink, target):
        return "hold"
    if role in STRING_ROLES and role not in reach:
        return "hold" if is_reference and _is_read_only(source) and _is_made_of_views(catalog, sink) else None
    if role == "status":
        return None

    pointed_to = role in reach or not reach.isdisjoint(catalog.owners(target))
    if target == sink and not is_pointer:
        return "inherit"
    if (is_pointer or is_reference) and pointed_to:
        return "hold"
    is_value = role is not None or catalog.rule(target).copies is not None or not (is_pointer or is_reference)
    if cautious and (is_pointer or (not is_value and catalog.reach(target))):
        return "hold"
    if is_value:
        return _copied(catalog, target, reach, cautious)
    has_copy_of_sink = _is_declared(catalog, sink) and sink in _fields(catalog, target)
    return "inherit" if has_copy_of_sink else None


def _fields(catalog: Catalog, type_: Type) -> tuple[Type, ...]:
    record = catalog.record(type_)
    return tuple(map(types.bare, record.stored)) if record else ()


def _is_made_of_views(catalog: Catalog, sink: Type) -> bool:
    """Whether its text can only lie elsewhere."""
    is_container = isinstance(sink, Named) and catalog.role(sink) in COLLECTION_ROLES
    parts = catalog.parts(sink) if isinstance(sink, Named) and is_container else (sink,)
    return any(catalog.is_plain_data(part) and CHARACTERS in catalog.reach(part) for part in parts)


def _can_only_view(catalog: Catalog, sink: Type, source: Named) -> bool:
    """A class such as a slice points to what a string or a vector has, and has nowhere to put a copy."""
    role, record = catalog.role(source), catalog.record(sink)
    if role not in ("string", "vector", "array") or record is None or record.destructor != "implicit":
        return False
    element = CHARACTERS if role == "string" else catalog.pointee_name(types.bare(source.args[0]))
    return element in catalog.reach(sink) and all(map(catalog.is_plain_data, record.stored))


def _copied(catalog: Catalog, source: Type, reach: frozenset[str], cautious: bool) -> Mode | None:
    source_reach = catalog.reach(source)
    return "inherit" if source_reach and (cautious or not reach.isdisjoint(source_reach)) else None
