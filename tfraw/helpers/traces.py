"""Reads an XSpace, in which a plane is a process or device, a line is a thread, and times are picoseconds."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_OP_EVENT = re.compile(r"([^:\s]+):([^:\s]+)")  # "node:Op"
# An eager op has no such event. One event names it, and one inside that is its kernel's.
_EAGER_OP, _EAGER_KERNEL = re.compile(r"EagerLocalExecute: (_?[A-Z][\w>]*)"), "EagerKernelExecute"
_VALUES = ("double_value", "uint64_value", "int64_value", "str_value")


@dataclass
class Run:
    """Of one op."""

    node: str
    op: str
    end: int
    own_time: int  # Without the ops that ran inside it.
    stands_in: bool = False  # For an eager op, whose own event may yet follow and must not count twice.


def op_runs(xspace: Any) -> Iterator[Run]:
    for plane in xspace.planes():
        names = {key: metadata.name() for key, metadata in plane.event_metadata().items()}
        for line in plane.lines():
            events = [(e.offset_ps(), e.duration_ps(), names.get(e.metadata_id(), "")) for e in line.events()]
            yield from _runs_in(sorted(events, key=lambda event: (event[0], -event[1])))


def _runs_in(events: list[tuple[int, int, str]]) -> list[Run]:
    runs: list[Run] = []
    enclosing: list[Run] = []
    eager_op, eager_end = "", 0
    for start, duration, name in events:
        end = start + duration
        if eager := _EAGER_OP.fullmatch(name):
            eager_op, eager_end = eager[1], end
            continue
        if op := _OP_EVENT.fullmatch(name):
            run = Run(op[1], op[2], end, duration)
        elif name == _EAGER_KERNEL and eager_op and end <= eager_end:
            run, eager_op = Run(eager_op, eager_op, end, duration, stands_in=True), ""
        else:
            continue
        while enclosing and enclosing[-1].end < end:
            enclosing.pop()
        if enclosing and enclosing[-1].stands_in and run.op.endswith(enclosing[-1].op):
            enclosing[-1].stands_in = False
            continue
        if enclosing:
            enclosing[-1].own_time -= duration
        enclosing.append(run)
        runs.append(run)
    return runs


def chrome_events(xspace: Any) -> Iterator[dict[str, Any]]:
    """In the Trace Event Format, whose times are microseconds."""
    planes = [plane for plane in xspace.planes() if plane.lines_size()]
    first = min((line.timestamp_ns() for plane in planes for line in plane.lines()), default=0)
    thread = 0
    for process, plane in enumerate(planes, 1):
        names = {key: (each.display_name(), each.name()) for key, each in plane.event_metadata().items()}
        stat_names = {key: each.name() for key, each in plane.stat_metadata().items()}
        yield {"ph": "M", "pid": process, "name": "process_name", "args": {"name": plane.name()}}
        for line in plane.lines():
            thread += 1
            place, origin = {"pid": process, "tid": thread}, (line.timestamp_ns() - first) * 1000
            yield {"ph": "M", **place, "name": "thread_name", "args": {"name": line.display_name() or line.name()}}
            for event in line.events():
                shown, name = names.get(event.metadata_id(), ("", ""))
                details = {stat_names.get(stat.metadata_id(), ""): _value(stat, stat_names) for stat in event.stats()}
                times = {"ts": (origin + event.offset_ps()) / 1e6, "dur": event.duration_ps() / 1e6}
                yield {"ph": "X", **place, **times, "name": shown or name, "args": {"long_name": name, **details}}


def _value(stat: Any, stat_names: dict[int, str]) -> Any:
    if stat.has_ref_value():
        return stat_names.get(stat.ref_value())
    value = next((getattr(stat, field)() for field in _VALUES if getattr(stat, f"has_{field}")()), None)
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value  # JSON has no NaN.
