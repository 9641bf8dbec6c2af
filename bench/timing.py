"""Times several ways to do one job in turns, so that a noisy moment hits them all alike."""

from __future__ import annotations

import gc
import statistics
import timeit
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Job = Callable[[int], float]  # Does its work that many times, and gives the seconds that each took.
Samples = Sequence[float]  # One for each round.


class Missing(Exception):
    """A peer cannot be installed or run here. The message says why."""


@dataclass(frozen=True)
class Effort:
    rounds: int
    long_rounds: int  # For work that takes seconds.
    round_seconds: float


FULL = Effort(rounds=31, long_rounds=3, round_seconds=0.005)
QUICK = Effort(rounds=9, long_rounds=1, round_seconds=0.002)


def statement(source: str, names: Mapping[str, Any]) -> Job:
    """Runs `source` in a loop with no call around it, with `names` as locals, and with the garbage collector on."""
    setup = "".join(f"{name} = _names[{name!r}]\n" for name in names) + "_gc.enable()"
    timer = timeit.Timer(source, setup, globals={"_names": names, "_gc": gc})
    return lambda count: timer.timeit(count) / count


def short_rounds(jobs: Mapping[str, Job], effort: Effort) -> dict[str, Samples]:
    """Warms each job up, and repeats it in each round as often as fills the round."""
    counts = {name: _count_for(job, effort.round_seconds) for name, job in jobs.items()}
    return interleave({name: (job, counts[name]) for name, job in jobs.items()}, effort.rounds)


def interleave(jobs: Mapping[str, tuple[Job, int]], rounds: int) -> dict[str, Samples]:
    samples: dict[str, list[float]] = {name: [] for name in jobs}
    order = list(jobs)
    for _ in range(rounds):
        for name in order:
            job, count = jobs[name]
            samples[name].append(job(count))
        order.reverse()  # No job always follows the same other.
    return dict(samples)


def _count_for(job: Job, seconds: float) -> int:
    job(1)
    count = 1
    while (each := min(job(count), job(count))) * count < seconds / 4:
        count *= 4
    return max(1, round(seconds / each))


def ratio(above: Samples, below: Samples) -> float:
    """The median over the rounds, each of which is compared only with itself."""
    return statistics.median(a / b for a, b in zip(above, below, strict=True))
