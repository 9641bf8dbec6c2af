"""The steps that need no compiler run: read, select, lower and match."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Function
from tfraw_codegen.errors import UserError
from tfraw_codegen.layers import Layers
from tfraw_codegen.lower.extending import beyond, bound_by, changes_plans_of, joined
from tfraw_codegen.lower.lost_guards import with_lost_guards_marked
from tfraw_codegen.lower.naming import join
from tfraw_codegen.lower.plan import Bindings
from tfraw_codegen.lower.pruning import without
from tfraw_codegen.matching.matcher import CALLABLE_AS_LISTED, Match, Matcher
from tfraw_codegen.planning import plan_layer
from tfraw_codegen.progress import Progress
from tfraw_codegen.reading import Reading, new_probes, read_layer
from tfraw_codegen.request import Request
from tfraw_codegen.rules.book import RuleBook
from tfraw_codegen.rules.load import is_from
from tfraw_codegen.surface import Surface, settle_surface
from tfraw_codegen.target import find_target, with_vendored_headers
from tfraw_codegen.toolchain import Compiler, find_compiler
from tfraw_codegen.toolchain.linker import Exports
from tfraw_ffi.table import Depth


@dataclass(frozen=True)
class Analysis:
    surface: Surface
    reading: Reading
    bindings: Bindings
    gives: str | None = None  # The Python path of the instance or the forwarding class that was asked for.
    namespaces: dict[str, str] = field(default_factory=dict)  # By listed class: the path of the one that it states.
    parts: tuple[Analysis, ...] = ()  # Its layers, if one folder holds two.

    def matches(self) -> list[Match]:
        return Matcher(self.bindings, self.namespaces).match_all(self.surface.listing)

    def without_unexported(self) -> Analysis:
        """What linking would find, as far as the declarations' own symbols tell."""
        exports = Exports(self.surface.libraries)
        absent = [c for c in self.bindings.all_calls() if c.linker_name and _as_in_elf(c.linker_name) not in exports]
        reason = "no library exports its symbol"
        return replace(
            self, bindings=without(self.bindings, {call.symbol: ("not exported", reason) for call in absent})
        )

    def as_layer(self) -> Layers:
        """What a layer above needs to know."""
        api, vendored = self.reading.api, self.surface.target.wheel_dirs
        return Layers(api, bound_by(self.bindings, api), self.reading.includes, vendored)

    def defining_headers(self) -> list[str]:
        """Of the wheel's classes that a layer below has seen defined, and that this one's headers may only declare."""
        folders = tuple(f"{Path(folder).parts[0]}/" for folder in self.surface.rules.surface.searched)
        known = (plan for plan in self.bindings.all_classes.values() if plan.cpp_name not in self.reading.api.records)
        return [plan.place.header for plan in known if plan.complete and plan.place.header.startswith(folders)]

    def handles(self) -> list[str]:
        """The keys of the classes without members that the functions which were asked for take or give."""
        assert self.surface.below
        mentioned: set[str] = set()
        for call in self.bindings.all_calls():
            if (declared := call.declared) and call.place.header in self.reading.asked:
                is_function = isinstance(declared, Function)
                signature = (declared.result, *(p.type for p in declared.params)) if is_function else (declared.type,)  # type: ignore[union-attr]
                mentioned.update(str(types.bare(part)) for type_ in signature for part in types.walk(type_))
        bound = self.surface.below.bound
        handles = (plan for plan in self.bindings.all_classes.values() if not plan.whole and "<" not in plan.cpp_name)
        return [plan.key for plan in handles if plan.cpp_name in mentioned and not bound.has(plan.key, Depth.MEMBERS)]

    def require_what_was_asked(self) -> list[Match]:
        """Headers give what they can. A listing has to give something, and a template or a subclass one thing."""
        self._require_the_one_thing()
        surface, matches = self.surface, self.matches()
        version = surface.target.version
        is_any_found = any(match.status not in ("removed", "unavailable") for match in matches)
        if not (surface.is_default or is_any_found or (not matches and self.finds_a_listed_class())):
            example = f" For example, {matches[0].member.signature()}: {matches[0].reason}." if matches else ""
            raise UserError(
                f"Nothing in the listing matches TensorFlow {version}.{example} "
                "`tfraw check` gives each member's reason; add your own declarations with --header."
            )
        failed = [match for match in matches if match.status not in CALLABLE_AS_LISTED]
        if surface.request.strict and failed:
            lines = "".join(f"\n  {match.status}: {match.member.signature()}" for match in failed)
            count = len(failed)
            raise UserError(f"--strict: {count} members are not callable as listed on TensorFlow {version}:{lines}")
        return matches

    def finds_a_listed_class(self) -> bool:
        matcher = Matcher(self.bindings, self.namespaces)
        return any(matcher.has_class(listed.name) for listed in self.surface.listing.classes)

    def _require_the_one_thing(self) -> None:
        request, below, bindings, gives = self.surface.request, self.surface.below, self.bindings, self.gives
        if gives is None or (below and below.bound.has(gives, Depth.MEMBERS)):
            return
        plan = bindings.classes.get(gives)
        if self.reading.members:
            lost = [each for each in bindings.omissions if join(each.owner, each.name) == gives]
            if any(join(call.owner, call.name) == gives for call in bindings.functions) or not lost:
                return
        elif plan and any(call.kind == ("constructor" if request.subclass else "sizeof") for call in plan.calls):
            return
        else:
            lost = [each for each in bindings.omissions if gives in (each.owner, each.owner + each.name)]
            lost.sort(key=lambda each: each.name != "__init__")
        raise UserError(f"{request.title} cannot be made: {lost[0].reason if lost else 'it is not defined'}")


def _as_in_elf(name: str) -> str:
    return name.encode().decode("latin-1")


@contextmanager
def collector_off() -> Iterator[None]:
    """Millions of small objects are made and none is in a cycle, so collecting would double the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_on:
            gc.enable()


def analyse_request(request: Request, narrow: Callable[[Surface], Surface] = lambda surface: surface) -> Analysis:
    """For the commands that compile nothing."""
    progress = Progress(quiet=not sys.stderr.isatty())
    return with_vendored_headers(
        find_target(request.tensorflow),
        lambda target: analyse(narrow(settle_surface(request, target)), find_compiler(target.flags), progress),
    )


def analyse(surface: Surface, compiler: Compiler, progress: Progress, stage: Path | None = None) -> Analysis:
    """A request's text is written to `stage`."""
    book, user_rules = RuleBook(surface.rules), surface.request.rules
    binds_the_defaults = surface.is_default and surface.below is None
    with collector_off():
        has_two = binds_the_defaults and surface.default_headers and surface.user_headers
        analysis = _two_layers(surface, book, compiler, progress) if has_two else None
        analysis = analysis or _one_layer(surface, book, compiler, progress, stage)
    own_rules = [rule for rule in surface.rules.members if is_from(rule, user_rules)]
    meant = {part for rule in own_rules for part in book.usage.meant_for_each(rule)}
    # Any other layer leaves out most of what our own rules are for.
    stale = [text for rule, text in book.usage.problems() if binds_the_defaults or is_from(rule, user_rules)]
    notes = (*analysis.surface.notes, *stale)
    return replace(analysis, bindings=replace(with_lost_guards_marked(analysis.bindings, meant), notes=notes))


def _one_layer(
    surface: Surface, book: RuleBook, compiler: Compiler, progress: Progress, stage: Path | None = None
) -> Analysis:
    with progress.step("Reading headers"):
        surface, reading = read_layer(surface, compiler, stage)
    with progress.step("Planning calls"):
        return Analysis(surface, reading, *plan_layer(surface, reading, book, compiler))


def _two_layers(surface: Surface, book: RuleBook, compiler: Compiler, progress: Progress) -> Analysis | None:
    """The user's headers on the default ones, whose plans are cached. None if they would change those plans."""
    base = with_vendored_headers(
        find_target(surface.target.package),
        lambda target: _one_layer(surface.without_user_headers(target), book, compiler, progress),
    )
    # A rule that spells one of the user's types may give the default classes more members, or other names.
    if base.surface.found_headers or any(new_probes(surface, base.reading.api)):
        return None
    below = base.as_layer()
    top = _one_layer(replace(surface, below=below), book, compiler, progress)
    api = below.api.extended(top.reading.api)
    if changes_plans_of(base.bindings, top.bindings, api, book):
        return None
    parts = base, replace(top, bindings=beyond(base.bindings, top.bindings))
    bindings = joined(base.bindings, top.bindings)
    return Analysis(surface, replace(top.reading, api=api), bindings, None, base.namespaces, parts)
