"""One build, from the request to the published folder."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tfraw_shim
from tfraw_codegen import store
from tfraw_codegen.analysis import Analysis, analyse
from tfraw_codegen.emit.c_api import write_c_api
from tfraw_codegen.emit.groups import scopes_of
from tfraw_codegen.emit.manifest import write_manifest
from tfraw_codegen.emit.raw_types import write_raw_types
from tfraw_codegen.emit.report import write_report
from tfraw_codegen.emit.shim import extension_units, include_lines, shim_units
from tfraw_codegen.emit.stubs import write_stubs
from tfraw_codegen.emit.table import write_table
from tfraw_codegen.errors import UserError
from tfraw_codegen.lower.pruning import without
from tfraw_codegen.matching.matcher import CALLABLE_AS_LISTED, Match, with_listed_names
from tfraw_codegen.progress import Progress
from tfraw_codegen.request import Request
from tfraw_codegen.request_record import to_record
from tfraw_codegen.surface import Surface, settle_surface
from tfraw_codegen.target import Target
from tfraw_codegen.toolchain import Compiler, ShimBuilder, Unit
from tfraw_codegen.wheel_index import write_wheel_index


@dataclass(frozen=True)
class Options:
    out: Path | None = None
    jobs: int | None = None
    strict: bool = False
    approve: Callable[[Path], None] | None = None  # Sees the finished build, and may raise to keep the old one.


def build(
    request: Request, target: Target, compiler: Compiler, key: str, options: Options, progress: Progress
) -> dict[str, Any]:
    """Returns the report."""
    surface = settle_surface(request, target)
    for problem in surface.listing.problems:
        progress.note(f"warning: {problem}")
    if options.strict:
        surface.listing.require_all_read()
    dependencies: list[Path] = []
    prelude = include_lines(surface.prelude)
    asked = to_record(request, options.strict)
    with (
        store.staged_build(target, options.out, key, dependencies, request.libraries, asked, options.approve) as stage,
        ShimBuilder(
            compiler, target.flags, surface.include_dirs, surface.libraries, prelude, options.jobs, progress
        ) as builder,
    ):
        analysis = analyse(surface, compiler, progress)
        dependencies += map(Path, analysis.outside_files)
        _require_matches(analysis, analysis.matches(), options.strict)
        with progress.step("Writing C++"):
            units = _units(analysis)
        rejected = builder.build(units, tfraw_shim.BUILD_SOURCES, stage, meanwhile=lambda: _write_index(surface, stage))
        reasons = {symbol: (rejection.kind, rejection.detail) for symbol, rejection in rejected.items()}
        analysis = replace(analysis, bindings=without(analysis.bindings, reasons))
        matches = analysis.matches()
        _require_matches(analysis, matches, options.strict)
        with progress.step("Writing the call table, C headers and stubs"):
            return _write_interfaces(analysis, matches, stage)


def _units(analysis: Analysis) -> list[Unit]:
    headers = analysis.surface.extra_headers
    if analysis.parts is None:
        return shim_units(analysis.bindings, headers, analysis.late_headers)
    base, added = analysis.parts
    return [*shim_units(base, (), analysis.late_headers), *extension_units(added, headers)]


def _write_index(surface: Surface, stage: Path) -> None:
    if surface.default_headers:
        write_wheel_index(surface.target, stage)


def _require_matches(analysis: Analysis, matches: list[Match], strict: bool) -> None:
    version = analysis.surface.target.version
    is_any_found = any(match.status not in ("removed", "unavailable") for match in matches)
    if not (analysis.surface.is_default or is_any_found or (not matches and analysis.finds_a_listed_class())):
        example = f" For example, {matches[0].member.signature()}: {matches[0].reason}." if matches else ""
        raise UserError(
            f"Nothing in the listing matches TensorFlow {version}.{example} "
            "`tfraw check` gives each member's reason; add your own declarations with --header."
        )
    failed = [match for match in matches if match.status not in CALLABLE_AS_LISTED]
    if strict and failed:
        lines = "".join(f"\n  {match.status}: {match.member.signature()}" for match in failed)
        raise UserError(f"--strict: {len(failed)} members are not callable as listed on TensorFlow {version}:{lines}")


def _write_interfaces(analysis: Analysis, matches: list[Match], stage: Path) -> dict[str, Any]:
    version = analysis.surface.target.version
    bindings = with_listed_names(analysis.bindings, matches, version)
    write_c_api(bindings, stage)
    write_raw_types(bindings, stage)
    scopes = scopes_of(bindings)
    write_table(bindings, scopes, stage)
    write_stubs(bindings, scopes, stage / "stubs")
    write_manifest(bindings, version, stage)
    return write_report(bindings, version, [match.as_json() for match in matches], stage, analysis.surface.user_headers)
