"""Members that are drawn from the whole table, by the kinds of their arguments and their result."""

from __future__ import annotations

import collections
import contextlib
import functools
import os
import random
import statistics
from collections.abc import Callable, Iterator
from typing import Any

from bench.results import TFRAW, Row, at_most
from bench.timing import Effort, short_rounds, statement
from bench.variants import api
from sweep import policy
from sweep.catalog import Catalog, Overload
from sweep.values import Values, has_receiver, invoke
from tfraw._engine.registry import resolve
from tfraw_ffi import plans

SEED = int(os.environ.get("TFRAW_BENCH_SEED", 0))
PLAIN = "a plain call"
_PER_KIND, _TRIES = 5, 15
_REPEATS = 50  # A member that adds something must not fill the memory.


def rows(effort: Effort) -> Iterator[Row]:
    by_kind = {kind: statistics.median_low(found) for kind, found in _measured(effort).items()}
    ranked = sorted((found, kind) for kind, found in by_kind.items())
    plain = short_rounds({PLAIN: statement("shape.dims()", {"shape": api.TensorShape([2])})}, effort)
    for name, ((_, path, times), kind) in {"median": statistics.median_low(ranked), "worst": ranked[-1]}.items():
        work = f"Drawn members, {name} of {len(ranked)} kinds: {kind}, as in {path}"
        yield Row(work, {TFRAW: times, **plain}, at_most(PLAIN, 20))


def _measured(effort: Effort) -> dict[str, list[tuple[float, str, list[float]]]]:
    catalog, chance = Catalog(), random.Random(SEED)
    values = Values(catalog, set(), lambda _: None)
    found: dict[str, list[tuple[float, str, list[float]]]] = collections.defaultdict(list)
    for kind, overloads in sorted(_by_kind(catalog).items()):
        for overload in chance.sample(overloads, min(len(overloads), _TRIES)):
            if len(found.get(kind, ())) == _PER_KIND:
                break
            with contextlib.suppress(Exception):  # Not every member can be called again and again alike.
                job = statement("call()", {"call": _ready(overload, values)})
                times = [job(_REPEATS) for _ in range(effort.rounds)]
                api.TensorShape()  # It raises a failure that was dropped.
                found[kind].append((statistics.median(times), overload.path, times))
    return found


def _by_kind(catalog: Catalog) -> dict[str, list[Overload]]:
    """Only members that never wait, since those do little work of their own and touch no file."""
    found = collections.defaultdict(list)
    for member in catalog.members.values():
        if member.is_marked or member.name.startswith("_") or policy.reason_to_leave_out(catalog, member):
            continue
        for overload in (each for each in member.overloads if not each.plan.waits and each.kind != "constant"):
            for parameter in overload.params[has_receiver(overload) :]:
                found[f"takes {_words(parameter.passing)}"].append(overload)
            found[f"gives {_words(overload.plan.result)}"].append(overload)
    return found


def _words(kind: Any) -> str:
    return (
        "Box"
        if getattr(kind, "box", None)
        else "Numbers"
        if isinstance(kind, plans.View) and kind.raw
        else type(kind).__name__
    )


def _ready(overload: Overload, values: Values) -> Callable[[], Any]:
    arguments = [values.argument(overload, parameter) for parameter in overload.params]
    invoke(overload, has_receiver(overload), arguments)
    owner, _, name = overload.path.rpartition(".")
    if has_receiver(overload):
        return functools.partial(getattr(arguments[0], name), *arguments[1:])
    return functools.partial(resolve(owner if name == "__init__" else overload.path), *arguments)


if __name__ == "__main__":
    from bench.timing import QUICK

    for seconds, path, kind in sorted(
        (*entry[:2], kind) for kind, found in _measured(QUICK).items() for entry in found
    ):
        print(f"{seconds * 1e9:8.0f} ns  {kind:20} {path}")
