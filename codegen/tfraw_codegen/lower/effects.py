"""What Python records after a call: what now keeps what alive, what was moved, and which views have ended."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.types import Indirect, Named, Type
from tfraw_codegen.lower import keeping
from tfraw_codegen.lower.catalog import COLLECTION_ROLES, SPAN_ROLES
from tfraw_codegen.lower.context import Context
from tfraw_codegen.lower.keeping import Keep, Source
from tfraw_codegen.lower.member import Member, selected
from tfraw_codegen.lower.naming import CALLBACK, KEEPER
from tfraw_codegen.lower.plan import Argument, Result
from tfraw_codegen.rules.patterns import RECEIVER

SELF = "_self"


@dataclass(frozen=True)
class _Sink:
    """An object that the call may store pointers in."""

    local: str
    form: Literal["ref", "nullable ref", "result", "filled slots"]
    type: Type

    def statements(self, keeps: list[Keep]) -> list[str]:
        opening, ref = {
            "ref": ("", self.local),
            "nullable ref": (f"if {self.local}:", self.local),
            "result": ("if _result is not None:", "_result._p"),
            "filled slots": (f"for _made in {self.local}_filled:", "_made"),
        }[self.form]
        lines = [keep.statement(ref) for keep in keeps]
        return [opening, *(f"    {line}" for line in lines)] if opening and lines else lines


class Effects:
    def __init__(
        self, context: Context, member: Member, sources: dict[str, Source], result: Result, parent: str
    ) -> None:
        self._context = context
        self._catalog = context.catalog
        self._member = member
        self._function = member.function
        self._sources = sources
        self._keeps = self._decide(result, parent)

    def picked(self, selectors: tuple[str, ...]) -> list[Source]:
        names = selected(self._catalog, selectors, self._function)
        return [source for name, source in self._sources.items() if name in names]

    def ends(self, source: Source) -> bool:
        rule = self._member.rule
        return source in self.picked((*rule.releases, *rule.destroys, *rule.frees))

    def is_held(self, source: Source) -> bool:
        return any(keep.source == source and keep.mode == "hold" for _, keeps in self._keeps for keep in keeps)

    def after_success(self, path: str, arguments: tuple[Argument, ...]) -> tuple[str, ...]:
        rule, reason = self._member.rule, _invalidated_by(path)
        lines = [argument.py_fill for argument in arguments if argument.py_fill]
        # First, so that nothing inherits what ends with a destroyed object.
        lines += [f"_destroyed({s.local}, {f'was destroyed by {path}()'!r})" for s in self.picked(rule.destroys)]
        lines += [line for sink, keeps in self._keeps for line in sink.statements(keeps)]
        new_owner = next((sink.local for sink, _ in self._keeps if sink.form != "filled slots"), "None")
        lines += [line.replace("$owner", new_owner) for argument in arguments for line in argument.py_after]
        if RECEIVER in rule.takes:
            lines.append("_moved(self, None)")
        lines += self.after_failure(path)
        if rule.invalidates_tags and RECEIVER in self._sources:
            lines.append(f"{SELF}.invalidate({reason}, {rule.invalidates_tags!r})")
        return (*lines, *(line.replace("$reason", reason) for line in self._member.py_after))

    def after_failure(self, path: str) -> tuple[str, ...]:
        """A call that fails half-way may already have freed parts of its objects."""
        changed = self.picked(self._member.rule.invalidates)
        return tuple(f"_invalidate({source.local}, {_invalidated_by(path)})" for source in changed)

    def _decide(self, result: Result, parent: str) -> list[tuple[_Sink, list[Keep]]]:
        function, catalog, member = self._function, self._catalog, self._member
        own = _Sink("self._p" if function.kind == "constructor" else SELF, "ref", member.owner or types.VOID)
        if member.stores:
            slots = [(self._sources[name], key) for name, key in member.stores]
            return [(own, [keep for source, key in slots for keep in keeping.kept_by_slot(catalog, source, key)])]

        sources = [source for source in self._sources.values() if not _is_callback(source.type)]
        sinks = [own] if function.kind == "constructor" else []
        if not sinks and result.kind == "object" and result.ownership == "owned":
            sinks.append(_Sink("_result", "result", self._made_type(function.result)))
        sinks += self._out_arguments(sources)
        if member.rule.keeps is not None:
            named = [_Sink(source.local, "nullable ref", source.type) for source in self.picked(member.rule.holder)]
            holder = next(iter(named or sinks), _Sink(parent, "nullable ref", types.VOID))
            held = [Keep(source, "hold") for source in self.picked(member.rule.keeps) if self._has_memory(source.type)]
            return [] if holder.local == "None" else [(holder, held)]

        decided = []
        gone = self.picked(member.rule.destroys)
        out_arguments = {sink.local for sink in sinks} & {source.local for source in sources}
        for sink in sinks:
            # Two out-arguments that held each other would never be freed.
            others = [source for source in sources if not {source.local, sink.local} <= out_arguments]
            keeps = keeping.kept_by_new_object(catalog, sink.type, others, function.name)
            if member.kind == "getter":  # A copy of a field points to what the field does, even after it is set again.
                keeps += [Keep(keep.source, "inherit") for keep in keeps if keep.mode == "hold"]
            # Whatever held a destroyed object would end with it.
            decided.append((sink, [Keep(keep.source, "inherit") if keep.source in gone else keep for keep in keeps]))
        if function.kind == "method" and not function.const:
            filled = {SELF, *(sink.local for sink in sinks)}
            stored = [source for source in sources if source.local not in filled]
            decided.append((own, keeping.kept_by_receiver(catalog, own.type, stored, function.name)))
        return decided

    def _has_memory(self, type_: Type) -> bool:
        """Numbers go to cffi as they are, so there is nothing of them to hold."""
        is_copied = not isinstance(type_, Indirect) or (type_.sigil != "*" and type_.target.const)
        value = types.referent(type_)
        return not (is_copied and (self._context.scalar(value) or self._catalog.role(value) == "number"))

    def _out_arguments(self, sources: list[Source]) -> Iterator[_Sink]:
        for source in sources:
            type_ = source.type
            if source.local == SELF or not isinstance(type_, Indirect) or type_.sigil == "&&" or type_.target.const:
                continue
            target, role = type_.target, self._catalog.role(type_.target)
            if (isinstance(target, Indirect) and target.owned) or role == "unique_ptr":
                yield _Sink(source.local, "filled slots", self._made_type(target))
            elif isinstance(target, Named) and (role in COLLECTION_ROLES or self._catalog.rule(target).copies):
                yield _Sink(source.local, "nullable ref", target)

    def _made_type(self, type_: Type) -> Type:
        """The class of the owning wrapper that stands for a result."""
        type_ = types.referent(type_)
        role = self._catalog.role(type_)
        if isinstance(type_, Named) and role in ("status_or", "unique_ptr"):
            return self._made_type(type_.args[0])
        return self._context.carrier(type_) if isinstance(type_, Named) and role in SPAN_ROLES else type_


def _invalidated_by(path: str) -> str:
    return repr(f"was invalidated by {path}()")


def _is_callback(type_: Type) -> bool:
    return isinstance(type_, Named) and type_.name in (CALLBACK, KEEPER)
