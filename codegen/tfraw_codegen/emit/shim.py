"""The C++ source of the shim, packed into units that compile on their own."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import tfraw_shim
from tfraw_codegen.emit.rendering import area_name, render
from tfraw_codegen.lower.plan import Bindings, Call
from tfraw_codegen.toolchain import PIECES_PER_UNIT, Piece, Unit

_HELPER_NAMESPACE = re.compile(r"\btfraw::(\w+)::")


def include_lines(headers: Sequence[str]) -> str:
    return "".join(f'#include "{header}"\n' for header in headers)


def shim_units(bindings: Bindings, extra_headers: Sequence[str]) -> list[Unit]:
    """What `extra_headers` declare gets units of its own, which leaves the others as they were."""
    pieces: dict[str, list[Piece]] = {}
    preambles: dict[str, str] = {}
    for plan in bindings.classes.values():
        pieces.setdefault(plan.area, []).extend(map(_piece, plan.calls))
        preambles[plan.area] = preambles.get(plan.area, "") + plan.cpp_preamble
    for call in bindings.functions:
        pieces.setdefault(call.place.header, []).append(_piece(call))

    units, helpers = [], tfraw_shim.helper_headers()
    for is_extra in (False, True):
        areas = sorted(area for area in pieces if (area in extra_headers) == is_extra)
        for group in _groups(areas, pieces):
            members = tuple(piece for area in group for piece in pieces[area])
            used = {name for piece in members for name in _HELPER_NAMESPACE.findall(piece.code)}
            headers = [*(extra_headers if is_extra else ()), *(helpers[name] for name in sorted(used & helpers.keys()))]
            preamble = include_lines(headers) + "".join(preambles.get(area, "") for area in group)
            units.append(Unit(f"{'extra_' if is_extra else ''}{area_name(group[0])}", preamble, members))
    return units


def _groups(areas: list[str], pieces: dict[str, list[Piece]]) -> Iterator[list[str]]:
    group: list[str] = []
    for area in areas:
        group.append(area)
        if sum(len(pieces[member]) for member in group) >= PIECES_PER_UNIT:
            yield group
            group = []
    if group:
        yield group


def _piece(call: Call) -> Piece:
    parameters = [f"{slot.type.cpp} c_{slot.name}" for slot in call.slots]
    if call.throws:
        parameters.append("tfraw_error** tfraw_out")
    # Only in the shortest calls does the thunk's own code show. Messages have too many accessors to pay for that.
    is_short = not call.releases_gil and call.kind not in ("new_array", "delete_array", "offsetof")
    optimized = is_short and not call.place.header.endswith(".pb.h")
    return Piece(call.symbol, render("thunk.cc", call=call, parameters=parameters, optimized=optimized))
