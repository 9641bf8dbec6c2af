"""The report: what is bound, and the reason for each declaration that is not."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from tfraw_codegen.cpp.source import qualify
from tfraw_codegen.emit.rendering import render, write
from tfraw_codegen.lower.lost_guards import record_of
from tfraw_codegen.lower.naming import join
from tfraw_codegen.lower.plan import Bindings, Call, Omission

NAME = "report.json"
FORMAT = 1
_LARGE_SHARE = 0.2
_FEW = 20


def write_report(
    bindings: Bindings, tensorflow: str, listed: Sequence[dict[str, object]], build: Path, asked: Collection[str] = ()
) -> dict[str, Any]:
    """`asked` are the user's own choice of headers, whose coverage would vanish in that of the default ones."""
    calls = bindings.all_calls()
    report = {
        "format": FORMAT,
        "tensorflow": tensorflow,
        "coverage": _coverage(bindings),
        "asked": {header: _coverage(bindings, header) for header in asked},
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
    return is_declared and _asked_by(bindings, entry) is not None and (plan is None or plan.counted)


def _asked_by(bindings: Bindings, entry: Call | Omission) -> str | None:
    """The selected header that declares it, or that re-exports it or its class."""
    if entry.place.header in bindings.counted_headers or entry.declared is None:
        return entry.place.header if entry.declared else None
    scope, names = entry.declared.scope, bindings.counted_names
    return names.get(scope) or names.get(qualify(scope, entry.declared.name))


def _coverage(bindings: Bindings, header: str | None = None) -> dict[str, float]:
    def counts(entry: Call | Omission) -> bool:
        return _counts(bindings, entry) and header in (None, _asked_by(bindings, entry))

    bound = {call.member for call in bindings.all_calls() if counts(call)}
    omitted = {o.member: o.kind for o in bindings.omissions if counts(o) and o.member not in bound}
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


def losses(report: dict[str, Any]) -> Iterator[str]:
    """A warning for each large part that was asked for and is not there."""
    for what, coverage in (report["asked"] or {"the selected headers": report["coverage"]}).items():
        declared = coverage["members"] + coverage["not_exported"]
        if declared - coverage["callable"] > _LARGE_SHARE * declared:
            unexported = f" No library exports {coverage['not_exported']} of them." if coverage["not_exported"] else ""
            yield f"only {coverage['callable']} of the {declared} public members of {what} are callable.{unexported}"
    broken = [omission["reason"] for omission in report["omissions"] if omission["kind"] == "does not compile"]
    if len(broken) > max(_FEW, _LARGE_SHARE / 10 * report["functions"]):
        ((reason, _),) = Counter(broken).most_common(1)
        yield f"{len(broken)} functions did not compile, most often for this reason: {reason}"
