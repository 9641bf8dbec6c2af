"""Takes steps out of a failing program for as long as it still fails."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sweep.programs.child import Outcome, replay
from sweep.programs.steps import Step, connected, runnable
from sweep.programs.watch import Limits

_COMPARISON = re.compile(r"^assert (.*) == copy\d+$")
_MOST_CONFIRMATIONS = 6
_MOST_PASSES = 3
_SHORT_WAIT = 0.3  # Seconds for a hang while shrinking. The result is confirmed with the full limit.


def shrink(failure: Outcome, limits: Limits) -> Outcome | None:
    """None if the failure does not come again."""
    hasty = limits._replace(busy=2 * _SHORT_WAIT, asleep=_SHORT_WAIT) if failure.kind == "hang" else limits
    search = _Search(failure, hasty)
    if not search.attempt(connected(failure.steps)) and not search.attempt(failure.steps):
        return None
    *earlier, last = search.steps
    last = last._replace(source=_COMPARISON.sub(r"\1", last.source))  # A crash needs no copy.
    if (unread := runnable([*(step for step in earlier if step.role != "read"), last]))[-1:] == [last]:
        search.attempt(unread)
    size = len(search.steps) // 4
    while size > 1:
        search.remove_runs(size)
        size //= 2
    for _ in range(_MOST_PASSES):  # A step may have been needed only for where it left the heap.
        if not search.remove_runs(1):
            break
    while len(search.steps) > 1 and search.attempt(search.steps[:-1]):  # A failure on another thread comes late.
        pass
    # What freed memory holds can differ from run to run, so the shortest may have failed by luck.
    repeats = (replay(found.steps, limits) for found in reversed(search.history[-_MOST_CONFIRMATIONS:]))
    return next((outcome for outcome in repeats if _is_alike(outcome, failure)), None)


def culprit(steps: Sequence[Step]) -> str:
    """The member to file a shrunk failure under: the last call, since a read or a release only shows the damage."""
    for roles in (("call",), ("setup", "release")):
        for step in reversed(steps):
            if step.role in roles or (step is steps[-1] and step.role == "setup"):
                return step.member
    return steps[-1].member


def _is_alike(outcome: Outcome, failure: Outcome) -> bool:
    """One use after free crashes or reads garbage, by what the heap holds."""
    return bool(outcome.kind) and (outcome.kind == "hang") == (failure.kind == "hang")


class _Search:
    def __init__(self, failure: Outcome, limits: Limits) -> None:
        self.history = [failure]
        self._limits = limits

    @property
    def steps(self) -> list[Step]:
        return self.history[-1].steps

    def attempt(self, steps: Sequence[Step]) -> bool:
        outcome = replay(steps, self._limits)
        if still_fails := _is_alike(outcome, self.history[0]):
            self.history.append(outcome)
        return still_fails

    def remove_runs(self, size: int) -> bool:
        """Tries without each run of this many steps, and says if any could go. The last step stays."""
        before = len(self.steps)
        end = before - 1
        while end > 0:
            start = max(end - size, 0)
            rest = runnable(self.steps[:start] + self.steps[end:])
            if rest and rest[-1] is self.steps[-1]:
                self.attempt(rest)
            end = min(start, len(self.steps) - 1)
        return len(self.steps) < before
