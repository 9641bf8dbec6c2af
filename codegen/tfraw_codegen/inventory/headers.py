"""How much of some headers a build would bind, as far as it is known without compiling."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from tfraw_codegen import files
from tfraw_codegen.analysis import Analysis, analyse
from tfraw_codegen.emit.report import write_report
from tfraw_codegen.listings.model import Listing
from tfraw_codegen.progress import Progress
from tfraw_codegen.request import Request
from tfraw_codegen.surface import Surface, settle_surface
from tfraw_codegen.target import Target, find_target, with_vendored_headers
from tfraw_codegen.toolchain import find_compiler


class Forecast(NamedTuple):
    tensorflow: str
    headers: tuple[str, ...]
    callable: int
    not_callable: list[dict[str, Any]]  # As the report gives its omissions.


def forecast(request: Request) -> Forecast:
    def attempt(target: Target) -> Analysis:
        surface = _narrowed(settle_surface(request, target), request.headers)
        return analyse(surface, find_compiler(target.flags), Progress(quiet=not sys.stderr.isatty()))

    analysis = with_vendored_headers(find_target(request.tensorflow), attempt).without_unexported()
    headers, version = analysis.surface.user_headers, analysis.surface.target.version
    bindings = analysis.bindings
    # The report has an omission for each form that is lost, also of a member that is callable in another.
    bound = {call.member for call in bindings.all_calls()}
    lost = {each.member: each for each in bindings.omissions if each.member not in bound}
    bindings = replace(bindings, counted_headers=frozenset(headers), omissions=tuple(lost.values()))
    with files.scratch_dir() as scratch:
        report = write_report(bindings, version, [], scratch)
    omissions = [each for each in report["omissions"] if each.pop("counted") and each["kind"] != "twin"]
    return Forecast(version, headers, report["coverage"]["callable"], omissions)


def _narrowed(surface: Surface, asked: tuple[Path, ...]) -> Surface:
    """Selects these headers alone, also those that the default build has anyway."""
    root = surface.target.include_root
    paths = {(header if header.is_file() else root / header).resolve() for header in asked}
    defaults = (header for header in surface.default_headers if (root / header).resolve() in paths)
    return replace(
        surface, is_default=False, listing=Listing((), (), ()), user_headers=(*defaults, *surface.user_headers)
    )
