"""The C++ source of the shim, packed into units that compile on their own."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import product

import tfraw_shim
from tfraw_codegen.emit.assertions import number_check
from tfraw_codegen.emit.c_spelling import in_cpp
from tfraw_codegen.emit.forwarders import forwarding_class
from tfraw_codegen.emit.rendering import area_name, render
from tfraw_codegen.emit.thunks import thunk_body
from tfraw_codegen.lower.plan import Bindings, Call
from tfraw_codegen.lower.read_numbers import ReadNumber, read_numbers
from tfraw_codegen.toolchain import Piece, Unit

# How many calls fill a unit. The prelude costs each unit about as much as 700 optimized calls do, because GCC leaves
# out of a precompiled header the templates that its inline code instantiates. Larger units waste less of that, but take
# more memory, keep fewer cores busy, and are compiled again for a bad piece or any change.
_WRITTEN_PER_UNIT = 3000
_GENERATED_PER_UNIT = 8000  # Those are not optimized.
_WORTH_A_CORE = 1000


def include_lines(headers: Sequence[str]) -> str:
    return "".join(f'#include "{header}"\n' for header in headers)


def shim_units(bindings: Bindings, extra_headers: Sequence[str], late_headers: Collection[str] = ()) -> list[Unit]:
    """What `extra_headers` and their includes declare gets units of its own, which leaves the others as they were."""
    calls: dict[str, list[Call]] = {}
    preambles: dict[str, str] = {}
    for plan in bindings.classes.values():
        area = plan.place.header if plan.place.header in late_headers else plan.area
        calls.setdefault(area, []).extend(plan.calls)
        if plan.forwarding:
            preambles[area] = preambles.get(area, "") + forwarding_class(plan.forwarding)
    for call in bindings.functions:
        calls.setdefault(call.place.header, []).append(call)

    numbers: dict[str, list[ReadNumber]] = {}
    for number in read_numbers(bindings):
        calls.setdefault(number.place.header, [])
        numbers.setdefault(number.place.header, []).append(number)
    units, extra = [], {*extra_headers, *late_headers}
    for is_extra, is_generated in product((False, True), repeat=2):
        areas = sorted(area for area in calls if (area in extra, _is_generated(area)) == (is_extra, is_generated))
        for group in _groups(areas, calls, _GENERATED_PER_UNIT if is_generated else _WRITTEN_PER_UNIT):
            members = [call for area in group for call in calls[area]]
            name, classes = area_name(group[0]), "".join(preambles.get(area, "") for area in group)
            checked = [number for area in group for number in numbers.get(area, ())]
            name, headers = (f"extra_{name}", extra_headers) if is_extra else (name, ())
            units.append(replace(_unit(name, headers, classes, members, checked), has_users_headers=bool(headers)))
    return units


def upper_units(bindings: Bindings, headers: Sequence[str], cores: int) -> list[Unit]:
    """For a layer on others. Even a unit without a thunk is compiled, for what it registers."""
    classes = "".join(forwarding_class(plan.forwarding) for plan in bindings.classes.values() if plan.forwarding)
    calls = bindings.all_calls()
    generated = [call for call in calls if _is_generated(call.place.header)]
    if cores == 1 or len(generated) < _WORTH_A_CORE:
        shares = _shares(calls, min(cores, 1 + len(calls) // _WORTH_A_CORE))
    else:  # Messages go apart, or they would be compiled again for each other function that has to go.
        written = [call for call in calls if not _is_generated(call.place.header)]
        shares = _shares(written, min(cores, 1 + len(written) // (2 * _WORTH_A_CORE)))
        shares += _shares(generated, 1 + len(generated) // _GENERATED_PER_UNIT)
    numbers, headers = list(read_numbers(bindings)), list(dict.fromkeys(headers))
    units = (_unit(f"added_{n}", headers, classes, share, [] if n else numbers) for n, share in enumerate(shares))
    return [replace(unit, has_users_headers=True) for unit in units]


def _shares(calls: Sequence[Call], count: int) -> list[Sequence[Call]]:
    return [calls[len(calls) * n // count : len(calls) * (n + 1) // count] for n in range(count)]


def _unit(
    name: str, headers: Sequence[str], classes: str, calls: Sequence[Call], numbers: Sequence[ReadNumber]
) -> Unit:
    helpers, used = tfraw_shim.helper_headers(), {helper for call in calls for helper in call.helpers}
    includes = include_lines([*headers, *(helpers[helper] for helper in sorted(used & helpers.keys()))])
    return Unit(name, includes + classes, (*map(_piece, calls), *map(number_check, numbers)))


def _is_generated(header: str) -> bool:
    """Ops and messages are three quarters of all calls, and have no inline code that is worth optimizing."""
    return header.endswith(".pb.h") or header.startswith("tensorflow/cc/ops/")


def _groups(areas: list[str], calls: dict[str, list[Call]], size: int) -> Iterator[list[str]]:
    group: list[str] = []
    count = 0
    for area in areas:
        if count >= size:
            yield group
            group, count = [], 0
        group.append(area)
        count += len(calls[area])
    if group:
        yield group


def _gains_from_optimizing(call: Call) -> bool:
    """Only in the shortest calls does the thunk's own code show.

    The others are marked one by one, since GCC keeps the level of its precompiled header, whatever `-O` says.
    """
    is_short = not call.waits and call.kind not in ("new_array", "delete_array", "offsetof")
    return is_short and not _is_generated(call.place.header)


def _running_scope(call: Call) -> str | None:
    """What gives the caller the failures of callbacks."""
    if call.throws and call.waits:
        return f"tfraw::Waiting tfraw_running(tfraw_out, {str(call.calls_back).lower()});"
    return (
        f"tfraw::Running tfraw_running({'tfraw_out' if call.throws else 'nullptr'});" if _may_call_back(call) else None
    )


def _may_call_back(call: Call) -> bool:
    """For a call that does not wait. Most cannot, and are spared the code."""
    if _is_generated(call.place.header):  # Only adding an op to a graph can, through its shape function.
        return call.kind in ("constructor", "function") and not call.place.header.endswith(".pb.h")
    if call.kind == "setter":
        return call.arguments[-1].ownership != "value"
    return call.kind in ("function", "method", "static", "constructor", "destructor", "new_array", "delete_array")


def _piece(call: Call) -> Piece:
    parameters = [f"{in_cpp(slot.type)} c_{slot.name}" for slot in call.slots]
    if call.throws:
        parameters.append("tfraw_error** tfraw_out")
    parts = {"result": in_cpp(call.result.type), "running": _running_scope(call), "body": thunk_body(call)}
    text = render("thunk.cc", call=call, parameters=parameters, optimized=_gains_from_optimizing(call), **parts)
    return Piece(call.symbol, text)
