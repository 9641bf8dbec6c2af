"""Makes one layer, from its request to its published folder. Every build and every add-on is made here."""

from __future__ import annotations

import functools
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tfraw_shim
from tfraw_codegen import files, store
from tfraw_codegen.analysis import Analysis, analyse, collector_off
from tfraw_codegen.emit.c_api import write_addon_c_api, write_c_api
from tfraw_codegen.emit.groups import scopes_of
from tfraw_codegen.emit.manifest import write_manifest
from tfraw_codegen.emit.raw_types import write_raw_types
from tfraw_codegen.emit.report import losses, write_report
from tfraw_codegen.emit.shim import include_lines, shim_units, upper_units
from tfraw_codegen.emit.stubs import write_stubs
from tfraw_codegen.emit.table import write_table
from tfraw_codegen.errors import SourceError
from tfraw_codegen.headers.cache import precompiled
from tfraw_codegen.layers import read_layers, write_layer
from tfraw_codegen.lower.pruning import without
from tfraw_codegen.matching.matcher import Match, with_listed_names
from tfraw_codegen.progress import Progress
from tfraw_codegen.reading import TEXT_PATH, with_its_line
from tfraw_codegen.request import TEXT_NAME, Request
from tfraw_codegen.request_record import to_record
from tfraw_codegen.surface import Surface, settle_surface
from tfraw_codegen.target import Target, with_vendored_headers
from tfraw_codegen.toolchain import Compiler, Rejection, ShimBuilder, Unit, find_compiler
from tfraw_codegen.toolchain.linker import keep_own_variables
from tfraw_codegen.wheel_index import write_wheel_index
from tfraw_ffi import layout

Report = dict[str, Any]


@dataclass(frozen=True)
class Options:
    out: Path | None = None
    jobs: int | None = None
    approve: Callable[[Path], None] | None = None  # Sees the finished folder, and may raise to keep the old one.


def build(request: Request, target: Target, options: Options, progress: Progress) -> Report | None:
    """None if the layer is up to date."""
    compiler = find_compiler(target.flags)
    compiler.require_fit(target)
    key = request.key(compiler.identity)
    if store.up_to_date(target, options.out, key):
        return None
    with collector_off():
        below = read_layers(request.below) if request.below else None
        return with_vendored_headers(
            target.searching(below.vendored if below else ()),
            lambda wider: _Maker(settle_surface(request, wider, below), compiler, options, progress).make(key),
        )


class _Maker:
    def __init__(self, surface: Surface, compiler: Compiler, options: Options, progress: Progress) -> None:
        self._surface, self._compiler, self._options, self._progress = surface, compiler, options, progress
        self._below = surface.below.builds if surface.below else ()
        self._name = store.addon_name(surface.request) if self._below else ""
        self._builder = ShimBuilder(
            compiler,
            surface.target.flags,
            (*surface.include_dirs, *surface.more_dirs),
            surface.libraries,
            include_lines(surface.short_prelude if self._below else surface.prelude),
            options.jobs,
            progress,
            [build.library for build in self._below],
        )

    def make(self, key: str) -> Report:
        request, target, options = self._surface.request, self._surface.target, self._options
        for problem in self._surface.listing.problems:
            self._progress.note(f"warning: {problem}")
        if request.strict:
            self._surface.listing.require_all_read()
        dependencies = list(request.rules)
        facts: dict[str, Any] = {"request": to_record(request)}
        with (
            store.staged_build(
                target, options.out, key, dependencies, request.libraries, facts, options.approve
            ) as stage,
            self._builder,
        ):
            try:
                analysis = analyse(self._surface, self._compiler, self._progress, stage)
                analysis.require_what_was_asked()
                dependencies += self._watched_files(analysis)
                rejected = self._compile(analysis, stage)
                if request.text is not None:
                    keep_own_variables(stage / layout.library_path(self._name), analysis.reading.defined)
            except SourceError as problem:
                raise with_its_line(problem, request.text) from None
            reasons = {symbol: (rejection.kind, rejection.detail) for symbol, rejection in rejected.items()}
            analysis = replace(analysis, bindings=without(analysis.bindings, reasons))
            matches = analysis.require_what_was_asked()
            with self._progress.step("Writing the call table, C headers and stubs"):
                report = self._write(analysis, matches, stage)
            if self._below:
                facts |= self._addon_facts(analysis, report, stage)
            self._builder.finish()
        return report

    def _watched_files(self, analysis: Analysis) -> list[Path]:
        """An add-on loads where no compiler is installed, so it does not depend on the compiler's headers."""
        ignored = (*self._compiler.system_include_dirs, tfraw_shim.ROOT.resolve()) if self._below else ()
        read = map(Path, analysis.reading.api.outside_files)
        return [path for path in read if not any(map(path.is_relative_to, ignored))]

    def _compile(self, analysis: Analysis, stage: Path) -> dict[str, Rejection]:
        builder, library = self._builder, layout.library_path(self._name)
        with self._progress.step("Writing C++"):
            units = [unit for part in analysis.parts or (analysis,) for unit in self._units(part)]
        if not self._below:
            return self._compile_bottom(units, stage)
        if self._surface.default_headers and not analysis.reading.needs_prelude:
            with suppress(SourceError):  # Any error may come from a header that only the whole prelude has.
                return builder.build(units, tfraw_shim.ADDON_SOURCES, stage, library, sifts=False)
        builder.use_prelude(include_lines(self._surface.prelude))
        return builder.build(units, tfraw_shim.ADDON_SOURCES, stage, library)

    def _units(self, analysis: Analysis) -> list[Unit]:
        surface, reading, bindings = analysis.surface, analysis.reading, analysis.bindings
        if surface.below is None:
            return shim_units(bindings, surface.extra_headers, reading.api.late_headers)
        # What the user wrote may define variables, or register something, which two units would do twice.
        cores = self._builder.jobs if all(map(surface.target.has_header, reading.compiled)) else 1
        return upper_units(bindings, (*reading.compiled, *analysis.defining_headers()), cores)

    def _compile_bottom(self, units: list[Unit], stage: Path) -> dict[str, Rejection]:
        """What add-ons start from is made while a core would be idle: beside the prelude, and after the last units."""
        surface, builder = self._surface, self._builder
        if not surface.default_headers:
            return builder.build(units, tfraw_shim.BUILD_SOURCES, stage)
        with self._progress.step("Indexing the wheel's headers"), files.scratch_dir() as scratch:
            write_wheel_index(surface.target, stage)
            precompiled(surface.short_prelude, surface.header_request(self._compiler), scratch)
        prepare = functools.partial(builder.prepare_for, include_lines(surface.short_prelude), tfraw_shim.ADDON_SOURCES)
        return builder.build(units, tfraw_shim.BUILD_SOURCES, stage, afterwards=prepare)

    def _write(self, analysis: Analysis, matches: list[Match], stage: Path) -> Report:
        version = self._surface.target.version
        bindings = replace(with_listed_names(analysis.bindings, matches, version), addon=self._name)
        if self._below:
            write_addon_c_api(bindings, [build.name for build in self._below[1:]], stage)
        else:
            write_c_api(bindings, stage)
            write_raw_types(bindings, stage)
        scopes = scopes_of(bindings)
        write_table(bindings, scopes, stage)
        write_stubs(bindings, scopes, stage / "stubs", [build.path / "stubs" for build in self._below[-1:]])
        write_manifest(bindings, version, stage)
        write_layer(analysis.as_layer(), stage)
        listed = [match.as_json() for match in matches]
        return write_report(bindings, version, listed, stage, analysis.reading.asked)

    def _addon_facts(self, analysis: Analysis, report: Report, stage: Path) -> dict[str, Any]:
        """For the process that loads it, and the programs that link it."""
        warnings = [text.replace(str(stage / TEXT_PATH), TEXT_NAME) for text in (*losses(report), *report["notes"])]
        warnings += [f"{member} has lost a guard, and may crash." for member in report["lost_guards"]]
        return {
            "name": self._name,
            "base": store.base_identity(self._below[0].record),
            "needs": [build.name for build in self._below[1:]],
            "gives": analysis.gives,
            "warnings": warnings,
            "handles": analysis.handles(),
        }
