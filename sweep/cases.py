"""The calls that are made to one member: one with sound arguments, then one mistake at a time."""

from __future__ import annotations

import random
from collections.abc import Iterator
from typing import Any, NamedTuple

from sweep.catalog import Member, Overload
from sweep.values import Maker, Values


class Case(NamedTuple):
    overload: Overload
    label: str = "sound arguments"
    position: int = -1
    mistake: Maker | None = None

    def arguments(self, values: Values) -> list[Any]:
        return [
            self.mistake() if self.mistake and position == self.position else values.argument(self.overload, param)
            for position, param in enumerate(self.overload.params)
        ]

    def describe(self) -> str:
        return f"({', '.join(param.name for param in self.overload.params)}) with {self.label}"


def cases_of(member: Member, values: Values, seed: int) -> Iterator[Case]:
    chance = random.Random(f"{seed} {member.path}")
    for overload in member.overloads:
        yield Case(overload)
        mistakes, misuses = [], []
        for position, param in enumerate(overload.params):
            name = param.name
            mistakes += [Case(overload, f"{name}: {k}", position, v) for k, v in values.mistakes(param).items()]
            misuses += [Case(overload, f"{name}: {k}", position, v) for k, v in values.misuses(param).items()]
        # Thousands of `ops` members come from one template, and one piece of Python refuses every misuse.
        yield from chance.sample(mistakes, min(len(mistakes), 2)) if member.owner.startswith("ops.") else mistakes
        yield from chance.sample(misuses, min(len(misuses), 1))
