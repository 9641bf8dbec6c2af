"""What a row has measured, and how it is judged."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from bench.timing import Job, Missing, Samples, ratio

TFRAW = "tfraw"
CPP = "C++"
CFFI = "cffi path"


@dataclass(frozen=True)
class Target:
    """tfraw is at least `factor` times faster than `rival`, or else takes at most `factor` times its amount."""

    rival: str
    factor: float
    faster: bool


@dataclass(frozen=True)
class Row:
    work: str
    samples: Mapping[str, Samples]
    target: Target | None = None
    missing: Mapping[str, str] = field(default_factory=dict)  # Why, for each peer that has no samples.
    in_bytes: bool = False

    @property
    def ratio(self) -> float | None:
        """In the direction of the target, or None if there is nothing to compare with."""
        if self.target is None or self.target.rival not in self.samples:
            return None
        ours, theirs = self.samples[TFRAW], self.samples[self.target.rival]
        return ratio(theirs, ours) if self.target.faster else ratio(ours, theirs)

    @property
    def is_met(self) -> bool | None:
        if self.target is None or self.ratio is None:
            return None
        return self.ratio >= self.target.factor if self.target.faster else self.ratio <= self.target.factor


class Peers:
    """Starts the peers of some rows, and notes those that cannot run."""

    def __init__(self) -> None:
        self.missing: dict[str, str] = {}

    def job(self, name: str, make: Callable[[], Job]) -> dict[str, Job]:
        """The peer's job under its name, or nothing."""
        if name not in self.missing:
            try:
                return {name: make()}
            except Missing as problem:
                self.missing[name] = str(problem)
        return {}


at_least = functools.partial(Target, faster=True)
at_most = functools.partial(Target, faster=False)
