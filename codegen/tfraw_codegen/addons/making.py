"""One add-on, from the request to the published folder."""

from __future__ import annotations

import gc
import pickle
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import tfraw_shim
from tfraw_codegen import files, store
from tfraw_codegen.addons import records
from tfraw_codegen.addons.ground import DECLARATIONS_NAME, Ground, ground_of, target_of
from tfraw_codegen.addons.reading import SHARED_TEXT_PATH, TEXT_PATH, Reader, Reading, is_the_wheels
from tfraw_codegen.addons.records import AddonRequest, Description
from tfraw_codegen.emit.c_api import write_addon_c_api
from tfraw_codegen.emit.groups import scopes_of
from tfraw_codegen.emit.manifest import write_manifest
from tfraw_codegen.emit.report import losses, write_report
from tfraw_codegen.emit.shim import addon_units, include_lines
from tfraw_codegen.emit.stubs import write_stubs
from tfraw_codegen.emit.table import write_table
from tfraw_codegen.errors import SourceError, UserError
from tfraw_codegen.lower.additions import added_functions
from tfraw_codegen.lower.bindings import lower
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.extending import on_top_of, selection_of
from tfraw_codegen.lower.lost_guards import with_lost_guards_marked
from tfraw_codegen.lower.naming import Namer, join
from tfraw_codegen.lower.plan import Bindings
from tfraw_codegen.lower.pruning import without
from tfraw_codegen.progress import Progress
from tfraw_codegen.rules.book import RuleBook
from tfraw_codegen.rules.load import is_from, load_rules
from tfraw_codegen.rules.model import Rules
from tfraw_codegen.target import Target, with_vendored_headers
from tfraw_codegen.toolchain import PIECES_PER_UNIT, Compiler, ShimBuilder, find_compiler
from tfraw_codegen.vendored import MissingHeader
from tfraw_ffi import layout
from tfraw_ffi.locate import Build
from tfraw_ffi.table import Depth

_PLACE = re.compile(r"(/[^:\n]+):(\d+):")


def make_addon(request: AddonRequest, base: Build, progress: Progress) -> None:
    """Whoever asks for the same one meanwhile waits, and then finds it."""
    files.cache_dir(records.FOLDER)
    home = request.home(base)
    try:
        with files.locked(home):
            if not records.cached_addon(home):
                gc.disable()  # This process ends with the add-on.
                target = target_of(base)
                compiler = find_compiler(target.flags)
                ground = ground_of(base, request, target, compiler)
                with_vendored_headers(
                    target, lambda wider: _Maker(request, ground, wider, compiler, progress).make(home)
                )
    finally:
        with suppress(OSError):
            home.rmdir()  # Only if nothing was made.


class _Maker:
    def __init__(self, request: AddonRequest, ground: Ground, target: Target, compiler: Compiler, progress: Progress):
        self._request, self._ground, self._target = request, ground, target
        self._compiler, self._progress = compiler, progress
        self._name = request.name(ground.base)
        self._own_rules = ground.inherited(request, "rules")
        self._own_libraries = ground.inherited(request, "libraries")

    def make(self, home: Path) -> None:
        ground, target, dependencies = self._ground, self._target, list(self._own_rules)
        rules = load_rules([*ground.request.base_rules, *ground.request.rules, *self._own_rules], target.version)
        with (
            store.staged_build(target, home, self._name, dependencies, self._own_libraries) as stage,
            self._builder() as builder,
        ):
            try:
                with self._progress.step("Reading headers"):
                    reading = Reader(ground, self._request, rules, target, self._compiler).read(stage)
                    bindings, gives = self._plan(reading, rules)
                ours = (*self._compiler.system_include_dirs, tfraw_shim.ROOT.resolve())
                read = map(Path, reading.api.outside_files)
                dependencies += [path for path in read if not any(map(path.is_relative_to, ours))]
                bindings = self._compile(bindings, reading, builder, stage)
            except SourceError as problem:
                raise _with_its_line(problem, self._request.text) from None
            self._require_result(bindings, reading, gives)
            self._write(bindings, reading, gives, stage)

    def _builder(self) -> ShimBuilder:
        ground, target = self._ground, self._target
        folders = (*ground.surface.include_dirs, *target.include_dirs, *ground.inherited(self._request, "include_dirs"))
        parents = [parent.library for parent in ground.parents]
        libraries = (
            *target.libraries,
            *ground.base.user_libraries,
            *self._own_libraries,
            ground.base.library,
            *parents,
        )
        prelude = include_lines(ground.surface.prelude)
        return ShimBuilder(self._compiler, target.flags, folders, libraries, prelude, None, self._progress, parents)

    def _plan(self, reading: Reading, rules: Rules) -> tuple[Bindings, str | None]:
        new, ground, book = reading.api, self._ground, RuleBook(rules)
        api = on_top_of(ground.api, new)
        catalog = Catalog(api, book, ground.foundation)
        namer = Namer(catalog)
        added = added_functions(Catalog(replace(api, probed_functions=new.probed_functions), book))
        extensions = [
            (owner, function)
            for owner, functions in added.items()
            for function in functions
            if owner is None or ground.foundation.has(namer.key(owner), Depth.MEMBERS)
        ]
        selection = selection_of(new, reading.selected)
        selection = replace(
            selection,
            classes=selection.classes | ({reading.type} if reading.type else set()),
            members=(*reading.members, *extensions),
            subclassed=reading.type if self._request.subclass else None,
        )
        bindings = lower(catalog, selection)
        asked = [Path(path) for path in self._request.rules]
        own_rules = [rule for rule in rules.members if is_from(rule, asked)]
        bindings = with_lost_guards_marked(bindings, {part for r in own_rules for part in book.usage.meant_for_each(r)})
        notes = tuple(text for rule, text in book.usage.problems() if is_from(rule, asked))
        gives = namer.key(reading.type) + ("Subclass" if self._request.subclass else "") if reading.type else None
        for owner, function in reading.members[:1]:
            gives = join(namer.key(owner) if owner else namer.path(function.scope), namer.method_name(function, 0))
        return replace(bindings, notes=notes, addon=self._name), gives

    def _compile(self, bindings: Bindings, reading: Reading, builder: ShimBuilder, stage: Path) -> Bindings:
        # What the user wrote may define variables, or register something, which two units would do twice.
        is_divisible = all(is_the_wheels(name, self._target) for name in reading.compiled)
        count = min(builder.jobs, 1 + 2 * len(bindings.all_calls()) // PIECES_PER_UNIT) if is_divisible else 1
        # An earlier parse may have seen the definition of a class that these headers only declare.
        folders = tuple(f"{Path(folder).parts[0]}/" for folder in self._ground.surface.rules.surface.searched)
        known = (plan for plan in bindings.classes.values() if plan.cpp_name not in reading.api.records)
        defining = [plan.place.header for plan in known if plan.complete and plan.place.header.startswith(folders)]
        units = addon_units(bindings, list(dict.fromkeys([*reading.compiled, *defining])), count)
        rejected = builder.build(units, tfraw_shim.ADDON_SOURCES, stage, layout.addon_library(self._name))
        return without(bindings, {symbol: (each.kind, each.detail) for symbol, each in rejected.items()})

    def _require_result(self, bindings: Bindings, reading: Reading, gives: str | None) -> None:
        """Headers give what they can. A template or a subclass is asked for one thing."""
        if gives is None or self._ground.foundation.has(gives, Depth.MEMBERS):
            return
        plan, is_subclass = bindings.classes.get(gives), bool(self._request.subclass)
        if reading.members:
            lost = [each for each in bindings.omissions if join(each.owner, each.name) == gives]
            if any(join(call.owner, call.name) == gives for call in bindings.functions) or not lost:
                return
        elif plan and any(call.kind == ("constructor" if is_subclass else "sizeof") for call in plan.calls):
            return
        else:
            lost = [each for each in bindings.omissions if gives in (each.owner, each.owner + each.name)]
            lost.sort(key=lambda each: each.name != "__init__")
        raise UserError(f"{self._request.title} cannot be made: {lost[0].reason if lost else 'it is not defined'}")

    def _write(self, bindings: Bindings, reading: Reading, gives: str | None, stage: Path) -> None:
        ground, version = self._ground, self._target.version
        scopes = scopes_of(bindings)
        write_table(bindings, scopes, stage)
        write_addon_c_api(bindings, [parent.description.name for parent in ground.parents], stage)
        below = ground.parents[-1].build if ground.parents else ground.base
        write_stubs(bindings, scopes, stage / "stubs", [below.path / "stubs"])
        write_manifest(bindings, version, stage)
        report = write_report(bindings, version, [], stage, reading.selected)
        (stage / DECLARATIONS_NAME).write_bytes(pickle.dumps(reading.api))
        warnings = [
            text.replace(str(stage / TEXT_PATH), records.TEXT_NAME) for text in (*losses(report), *bindings.notes)
        ]
        warnings += [f"{member} has lost a guard, and may crash." for member in report["lost_guards"]]
        records.write_description(
            Description(self._name, self._request, reading.includes, gives, tuple(warnings)), stage
        )
        if reading.selected and (coverage := report["coverage"])["members"]:
            self._progress.note(f"{coverage['callable']} of {coverage['members']} public members are callable.")


def _with_its_line(problem: SourceError, text: str | None) -> SourceError:
    place = _PLACE.search(message := str(problem))
    if place is None or not Path(place[1]).is_file():
        return problem
    name = records.TEXT_NAME if place[1].endswith((TEXT_PATH, SHARED_TEXT_PATH)) else place[1]
    if text is None or not place[1].endswith(TEXT_PATH):
        text = Path(place[1]).read_text("utf-8", "replace")
    source = "".join(text.split("\n")[int(place[2]) - 1 :][:1]).rstrip()
    shown = f"{name}:{place[2]}:{message[place.end() :]}\n{place[2]:>5} | {source}"
    return (
        MissingHeader(shown, problem.name, problem.includer)
        if isinstance(problem, MissingHeader)
        else SourceError(shown)
    )
