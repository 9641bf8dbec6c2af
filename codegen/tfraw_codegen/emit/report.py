"""The report: what is bound, and the reason for each declaration that is not."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tfraw_codegen.emit.rendering import render, write
from tfraw_codegen.lower.lost_guards import record_of
from tfraw_codegen.lower.naming import join
from tfraw_codegen.lower.plan import Bindings, Call, Omission

NAME = "report.json"
FORMAT = 1


def write_report(
    bindings: Bindings, tensorflow: str, listed: Sequence[dict[str, object]], build: Path
) -> dict[str, Any]:
    calls = bindings.all_calls()
    report = {
        "format": FORMAT,
        "tensorflow": tensorflow,
        "coverage": _coverage(bindings),
        "functions": len(calls),
        "classes": len(bindings.classes),
        "enums": len(bindings.enums),
        "listed": list(listed),
        "notes": bindings.notes,
        "hazards": [{"symbol": c.symbol, "cpp": c.declaration, "reason": c.hazard} for c in calls if c.hazard],
        "guards": record_of(calls),
        "lost_guards": {join(c.owner, c.name): c.lost_guards for c in calls if c.lost_guards},
        "omissions": [
            {
                "python": join(omission.owner, omission.name),
                "cpp": omission.declaration,
                "location": str(omission.place),
                "kind": omission.kind,
                "reason": omission.reason,
                "counted": _counts(bindings, omission),
            }
            for omission in bindings.omissions
        ],
    }
    write(build / NAME, json.dumps(report, indent=1) + "\n")
    write(build / "report.txt", render("report.txt", report=report))
    return report


def _counts(bindings: Bindings, entry: Call | Omission) -> bool:
    """Declared in a selected header, as opposed to implied, added by a rule, or part of a container."""
    plan = bindings.classes.get(entry.owner)
    is_declared = entry.origin == "header" and bool(entry.member)
    return is_declared and entry.place.header in bindings.counted_headers and (plan is None or plan.counted)


def _coverage(bindings: Bindings) -> dict[str, float]:
    bound = {call.member for call in bindings.all_calls() if _counts(bindings, call)}
    omitted = {o.member: o.kind for o in bindings.omissions if _counts(bindings, o) and o.member not in bound}
    kinds = Counter(omitted.values())
    # A twin differs from a bound overload only in ways that a caller cannot express, such as `T&&` for `const T&`.
    callable_ = len(bound) + kinds["twin"]
    members = callable_ + kinds["unsupported"] + kinds["does not compile"]
    return {
        "members": members,
        "callable": callable_,
        "percent": 100 * callable_ / members if members else 100.0,
        "twins": kinds["twin"],
        "internal": kinds["internal"],
        "not_exported": kinds["not exported"],
        "templates": kinds["template"],
    }
