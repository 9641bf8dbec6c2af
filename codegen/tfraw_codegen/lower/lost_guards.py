"""Marks the members that a guard no longer fits, as happens when a parameter is renamed.

One of tfraw's rules often covers many members, and means each statement only for those with its parameters. So
`data/guards.json` records which function has which on the newest supported TensorFlow.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from tfraw_codegen.lower.naming import join
from tfraw_codegen.lower.plan import Bindings, Call

RECORD = Path(__file__).parents[1] / "data" / "guards.json"
Record = dict[str, dict[str, list[str]]]  # By member, and then by symbol.


def record_of(calls: Iterable[Call]) -> Record:
    record: Record = defaultdict(dict)
    for call in calls:
        if call.fitting:
            record[join(call.owner, call.name)][call.symbol] = list(call.fitting)
    return record


def with_lost_guards_marked(bindings: Bindings, meant_for_each: Collection[str]) -> Bindings:
    """`meant_for_each` are parts of a user's rules, which should fit an overload of each member that they match."""
    before: Record = json.loads(RECORD.read_bytes())
    now = record_of(bindings.all_calls())

    def marked(call: Call) -> Call:
        if not call.unfit:
            return call
        path = join(call.owner, call.name)
        recorded = before.get(path, {})
        # A function whose types have changed has a new symbol, so all that is known is what its name had.
        had, has = ({part for parts in each.values() for part in parts} for each in (recorded, now.get(path, {})))
        lost = tuple(
            part
            for part in call.unfit
            if part in recorded.get(call.symbol, ()) or (part not in has and (part in had or part in meant_for_each))
        )
        warning = f"It has lost a guard, which names a parameter that it does not have: {'; '.join(lost)}."
        return replace(call, lost_guards=lost, hazard=f"{call.hazard} {warning}".lstrip()) if lost else call

    classes = {key: replace(plan, calls=tuple(map(marked, plan.calls))) for key, plan in bindings.classes.items()}
    return replace(bindings, classes=classes, functions=tuple(map(marked, bindings.functions)))
