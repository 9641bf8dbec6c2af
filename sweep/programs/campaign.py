"""Runs many programs, and adds up what they did."""

from __future__ import annotations

import multiprocessing
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from sweep.confinement import POISONED_HEAP
from sweep.programs import child
from sweep.programs.author import Author
from sweep.programs.members import Members
from sweep.programs.pool import Pool
from sweep.programs.shrink import culprit, shrink
from sweep.programs.steps import script
from sweep.programs.watch import Limits

tqdm.monitor_interval = 0  # A process that forks must have no other thread.


class Trial(NamedTuple):
    number: int
    outcome: child.Outcome
    shrunk: child.Outcome | None


@dataclass
class Campaign:
    members: Members
    seed: int
    calls: int
    limits: Limits

    def run_one(self, number: int) -> child.Outcome:
        def program(runner: child.Runner) -> None:
            Author(Pool(self.members, runner.run, runner.values), f"{self.seed} {number}").write(self.calls)

        return child.run_forked(program, self.limits)

    def trial(self, number: int) -> Trial:
        outcome = self.run_one(number)
        child.preload(outcome.steps)
        return Trial(number, outcome, shrink(outcome, self.limits) if outcome.kind else None)

    def trials(self, numbers: Sequence[int], jobs: int) -> Iterator[Trial]:
        child.warm_up()
        if jobs == 1:
            yield from map(self.trial, numbers)
            return
        with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _inherited.append, (self,)) as servers:
            yield from servers.map(_trial, numbers)

    def measure(self, numbers: Sequence[int], jobs: int, folder: Path) -> dict[str, Any]:
        counts: Counter[str] = Counter()
        called: set[str] = set()
        refusals: dict[str, dict[str, Any]] = {}
        failures = []
        for trial in tqdm(self.trials(numbers, jobs), total=len(numbers), leave=False, disable=None):
            counts["waiting"] += trial.outcome.is_waiting
            for step in trial.outcome.steps:
                has_reached = step.result != "refused"
                counts["reads"] += step.role == "read"
                counts["comparisons"] += "assert " in step.source and step.result == "returned"
                counts["valid"] += step.is_valid
                if step.role == "call":
                    counts.update(calls=1, reached=has_reached, returned=step.result == "returned")
                if has_reached and step.member in self.members.paths:
                    called.add(step.member)
                if step.is_valid and step.error:
                    counts["valid_refused"] += 1
                    first = {"count": 0, "program": trial.number, "error": step.error}
                    refusals.setdefault(step.member, first)["count"] += 1
            if trial.outcome.kind:
                failures.append(self._file(trial, folder))
        names = ("calls", "reached", "returned", "reads", "comparisons", "valid", "valid_refused", "waiting")
        return {
            "format": 1,
            "tensorflow": self.members.tensorflow,
            "seed": self.seed,
            "programs": len(numbers),
            **{name: counts[name] for name in names},
            "members": len(self.members.paths),
            "members_called": len(called),
            "refusals": refusals,
            "failures": failures,
        }

    def _file(self, trial: Trial, folder: Path) -> dict[str, Any]:
        steps, kind, message, _ = trial.shrunk or trial.outcome
        member = culprit(steps) if trial.shrunk else "not repeated"
        path = folder / re.sub(r"[^\w.]+", "_", member) / f"{kind}-{self.seed}-{trial.number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        environment = " ".join(f"{name}={value}" for name, value in POISONED_HEAP.items())
        path.write_text(script(steps, f"{kind}: {message}\nRun it in an empty folder, with {environment}"))
        return {
            "program": trial.number,
            "kind": kind,
            "member": member,
            "message": message,
            "marked": bool(trial.shrunk) and any(step.member in self.members.marked for step in steps),
            "script": str(path),
        }


_inherited: list[Campaign] = []  # In a fork server, which gets it by the fork and not by pickle.


def _trial(number: int) -> Trial:
    return _inherited[0].trial(number)
