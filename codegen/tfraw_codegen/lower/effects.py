"""A call's effects: what now keeps what alive, what was moved, and which views have ended."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.types import Indirect, Named, Type
from tfraw_codegen.lower import keeping
from tfraw_codegen.lower.context import Context
from tfraw_codegen.lower.keeping import Keep, Source
from tfraw_codegen.lower.member import Member, selected
from tfraw_codegen.lower.naming import CALLBACK, KEEPER
from tfraw_codegen.lower.plan import Argument, Result
from tfraw_codegen.roles import COLLECTION_ROLES, SPAN_ROLES
from tfraw_codegen.rules.patterns import RECEIVER
from tfraw_ffi import plans
from tfraw_ffi.plans import RESULT, Effect

_FILLED_ROLES = (*COLLECTION_ROLES, "shared_ptr")


@dataclass(frozen=True)
class _Sink:
    """An object that the call may store pointers in."""

    index: int  # An input, or RESULT.
    type: Type
    is_slots: bool = False  # It stands for the objects that the call puts in a `T**`.
    may_take_over: bool = True


class Effects:
    def __init__(
        self, context: Context, member: Member, sources: dict[str, Source], result: Result, parent: int | None
    ) -> None:
        self._context = context
        self._catalog = context.catalog
        self._member = member
        self._function = member.function
        self._sources = sources
        self._keeps = self._decide(result, parent)
        # Where what C++ takes over is likely to end up.
        self.new_owner = next((sink.index for sink, _ in self._keeps if sink.may_take_over and not sink.is_slots), None)

    def picked(self, selectors: tuple[str, ...]) -> list[Source]:
        names = selected(self._catalog, selectors, self._function)
        return [source for name, source in self._sources.items() if name in names]

    def ends(self, source: Source) -> bool:
        rule = self._member.rule
        return source in self.picked((*rule.releases, *rule.destroys, *rule.frees))

    def is_held(self, source: Source) -> bool:
        return any(keep.source == source and keep.mode == "hold" for _, keeps in self._keeps for keep in keeps)

    def on_success(self, arguments: tuple[Argument, ...]) -> tuple[Effect, ...]:
        rule = self._member.rule
        if released := self.picked(rule.releases):
            return (plans.Release(released[0].index),)
        by_type = [effect for argument in arguments for effect in argument.effects]
        effects: list[Effect] = [effect for effect in by_type if isinstance(effect, plans.Fill)]
        # Early, so that nothing inherits what ends with a destroyed object.
        effects += [plans.Destroy(source.index) for source in self.picked(rule.destroys)]
        effects += [keep.effect(sink.index) for sink, keeps in self._keeps for keep in keeps]
        only_read = [plans.Watch(source.index) for source in self.picked(rule.only_reads)]
        effects += [effect for effect in by_type if not isinstance(effect, plans.Fill) and effect not in only_read]
        if RECEIVER in rule.takes:
            effects.append(plans.Move(0))
        effects += self._iterated() + self._invalidations()
        if rule.invalidates_tags and RECEIVER in self._sources:
            effects.append(plans.Invalidate(self._sources[RECEIVER].index, rule.invalidates_tags))
        receiver = self._sources.get(RECEIVER)
        if receiver and not self._function.const and self._catalog.role(types.referent(receiver.type)) == "status":
            effects.append(plans.Watch(0))
        if rule.must_use or (rule.false_is_failure and self._function.result == types.BOOL):
            effects.append(plans.Watch(RESULT))
        return (*effects, *self._stored_callbacks(), *self._member.effects)

    def _stored_callbacks(self) -> Iterator[Effect]:
        """Those that the object has a field for, or that a rule names. Others may go where Python cannot follow."""
        member, is_new = self._member, self._function.kind == "constructor"
        if member.owner is None or not (is_new or (RECEIVER in self._sources and not self._function.const)):
            return
        for source in self._sources.values():
            if _is_callback(source.type):
                is_stored = is_new and self._catalog.role(member.owner) == "function"
            else:
                copied = types.referent(source.type)
                is_function = self._catalog.role(copied) == "function" and not types.is_pointer(source.type)
                is_stored = (
                    is_function and source.index + is_new > 0 and self._context.contents.has_part(member.owner, copied)
                )
            if is_stored or source in self.picked(member.rule.stores_callback):
                key = self._function.name if member.kind == "setter" else None
                yield plans.StoreCallback(RESULT if is_new else 0, source.index, key)

    def on_failure(self, arguments: tuple[Argument, ...]) -> tuple[Effect, ...]:
        """A call that fails half-way has taken what it takes, and may already have freed parts of its objects."""
        moves = [effect for argument in arguments for effect in argument.effects if isinstance(effect, plans.Move)]
        return (*(plans.Move(move.input) for move in moves), *self._invalidations())

    def _invalidations(self) -> list[Effect]:
        rule = self._member.rule
        whole = self.picked(() if rule.spares_views else rule.invalidates)
        changed = [source for source in self._sources.values() if source not in whole and self._loses_iterators(source)]
        return [
            *(plans.Invalidate(source.index) for source in whole),
            *(plans.Invalidate(source.index, (plans.ITERATORS,)) for source in changed),
        ]

    def _loses_iterators(self, source: Source) -> bool:
        type_ = source.type
        if not (isinstance(type_, Indirect) and isinstance(type_.target, Named)) or type_.target.const:
            return False
        return type_.sigil != "&&" and bool(self._catalog.rule(type_.target).ends_iterators)

    def _iterated(self) -> list[Effect]:
        """An iterator ends when its container changes. That is the receiver, or what a range points to."""
        catalog, owner, made = self._catalog, self._member.owner, self._function.result
        record = catalog.record(made) if isinstance(made, Named) and RECEIVER in self._sources else None
        if not (record and owner and made != owner and any(f.name == "operator++" for f in record.functions)):
            return []
        rules = [catalog.rule(owner), *(catalog.book.for_class(name, []) for name in catalog.reach(owner))]
        return [plans.Hold(RESULT, 0, plans.ITERATORS)] if any(rule.ends_iterators for rule in rules) else []

    def _decide(self, result: Result, parent: int | None) -> list[tuple[_Sink, list[Keep]]]:
        function, catalog, member = self._function, self._catalog, self._member
        own = _Sink(RESULT if function.kind == "constructor" else 0, member.owner or types.VOID)
        if member.stores:
            slots = [(self._sources[name], key) for name, key in member.stores]
            return [(own, [keep for source, key in slots for keep in keeping.kept_by_slot(catalog, source, key)])]

        sources = [source for source in self._sources.values() if not _is_callback(source.type)]
        sinks = [own] if function.kind == "constructor" else []
        if not sinks and isinstance(result.lift, plans.Owner):
            sinks.append(_Sink(RESULT, self._made_type(function.result)))
        sinks += self._out_arguments(sources)
        decided = []
        if member.rule.keeps is not None:
            named = [_Sink(source.index, source.type) for source in self.picked(member.rule.holder)]
            holders = named or sinks or ([] if parent is None else [_Sink(parent, types.VOID)])
            held = [Keep(source, "hold") for source in self.picked(member.rule.keeps) if self._has_memory(source.type)]
            decided = [(holder, held) for holder in holders[:1]]
            if not named or RECEIVER in member.rule.holder:
                return decided

        gone = self.picked(member.rule.destroys)
        out_arguments = {sink.index for sink in sinks} - {RESULT}
        for sink in sinks:
            # Two out-arguments that held each other would never be freed.
            others = [source for source in sources if not {source.index, sink.index} <= out_arguments]
            keeps = keeping.kept_by_new_object(catalog, sink.type, others, function.name)
            keeps += self._kept_for_their_parts(sink, others, keeps)
            keeps += [Keep(made, "hold") for made in self._made_before(sink.index) if self._points_to(sink, made)]
            if member.kind == "getter":  # A copy of a field points to what the field does, even after it is set again.
                keeps += [Keep(keep.source, "inherit") for keep in keeps if keep.mode == "hold"]
            # Whatever held a destroyed object would end with it.
            decided.append((sink, [Keep(keep.source, "inherit") if keep.source in gone else keep for keep in keeps]))
        filled = [(sink, keeps) for sink, keeps in self._filled_objects(sources, out_arguments, gone) if keeps]
        if function.kind == "method" and not function.const:
            stored = [source for source in sources if source.index not in {own.index, *out_arguments}]
            keeps = keeping.kept_by_receiver(catalog, own.type, stored, function.name)
            decided.append((own, keeps or self._kept_out_of_sight(own.type, stored)))
        elif RECEIVER not in self._sources and not sinks and not filled:
            decided.append(
                (_Sink(plans.PROCESS, types.VOID, may_take_over=False), self._kept_out_of_sight(None, sources))
            )
        return decided + filled

    def _kept_out_of_sight(self, sink: Type | None, sources: list[Source]) -> list[Keep]:
        function = self._function
        if function.result != types.VOID or function.virtual or any(map(self.ends, sources)):
            return []
        return keeping.kept_out_of_sight(self._catalog, self._context.contents, sink, sources, function.name)

    def _kept_for_their_parts(self, sink: _Sink, sources: list[Source], known: list[Keep]) -> list[Keep]:
        rest = [source for source in sources if Keep(source, "hold") not in known and source.index != sink.index]
        return keeping.kept_for_their_parts(self._catalog, self._context.contents, sink.type, rest)

    def _made_before(self, index: int) -> list[Source]:
        """The out-arguments before this one through which the call gives a new object."""
        sources = list(self._sources.values())
        made = {sink.index for sink in self._out_arguments(sources) if sink.is_slots}
        return [source for source in sources if source.index in made and source.index < index]

    def _points_to(self, sink: _Sink, made: Source) -> bool:
        target = self._made_type(types.referent(made.type))
        is_class = sink.is_slots and isinstance(target, Named)
        return is_class and self._catalog.pointee_name(target) in self._catalog.reach(sink.type)

    def home_of(self, source: Source) -> int | None:
        """For a borrowed `T**`: the new object that the call gives just before it, if that has a `T`."""
        wanted = self._catalog.pointee_name(types.referent(types.referent(source.type)))
        for made in self._made_before(source.index)[-1:]:
            if wanted in self._context.contents.leads_to(self._made_type(types.referent(made.type))):
                return made.index
        return None

    def _filled_objects(
        self, sources: list[Source], known: set[int], gone: list[Source]
    ) -> Iterator[tuple[_Sink, list[Keep]]]:
        """Any other object that the call may change, with the inputs that it could then point into."""
        for out in sources:
            type_ = out.type
            if out.name == RECEIVER or out.index in known or not isinstance(type_, Indirect) or type_.owned:
                continue
            target = type_.target
            if isinstance(target, Named) and not (target.const or target.is_enum or type_.sigil == "&&" or out in gone):
                others = [
                    source for source in sources if source.index not in {out.index, *known} and source not in gone
                ]
                keeps = keeping.kept_by_out_argument(self._catalog, self._context.contents, out, others)
                yield _Sink(out.index, target, may_take_over=False), keeps

    def _has_memory(self, type_: Type) -> bool:
        """Numbers are passed as they are, so there is nothing of them to hold."""
        is_copied = not isinstance(type_, Indirect) or (type_.sigil != "*" and type_.target.const)
        value = types.referent(type_)
        return not (is_copied and (self._context.scalar(value) or self._catalog.role(value) == "number"))

    def _out_arguments(self, sources: list[Source]) -> Iterator[_Sink]:
        for source in sources:
            type_ = source.type
            if source.name == RECEIVER or not isinstance(type_, Indirect) or type_.sigil == "&&" or type_.target.const:
                continue
            target, role = type_.target, self._catalog.role(type_.target)
            if (isinstance(target, Indirect) and target.owned) or role == "unique_ptr":
                yield _Sink(source.index, self._made_type(target), is_slots=True)
            elif isinstance(target, Named) and (role in _FILLED_ROLES or self._catalog.rule(target).copies):
                yield _Sink(source.index, target)

    def _made_type(self, type_: Type) -> Type:
        """The class of the owning wrapper that stands for a result."""
        type_ = types.referent(type_)
        role = self._catalog.role(type_)
        if isinstance(type_, Named) and role in ("status_or", "unique_ptr"):
            return self._made_type(type_.args[0])
        return self._context.carrier(type_) if isinstance(type_, Named) and role in SPAN_ROLES else type_


def _is_callback(type_: Type) -> bool:
    return isinstance(type_, Named) and type_.name in (CALLBACK, KEEPER)
