"""The calls that are made to one member: one with sound arguments, then one mistake at a time."""

from __future__ import annotations

import random
from collections.abc import Iterator
from typing import Any, NamedTuple

from sweep.catalog import Member, Overload
from sweep.values import Maker, Values, params_of


class Case(NamedTuple):
    overload: Overload
    label: str = "sound arguments"
    position: int = -1
    mistake: Maker | None = None

    def arguments(self, values: Values) -> list[Any]:
        return [
            self.mistake() if self.mistake and position == self.position else values.argument(self.overload, *param)
            for position, param in enumerate(params_of(self.overload))
        ]

    def describe(self) -> str:
        return f"({', '.join(description for _, description in params_of(self.overload))}) with {self.label}"


def cases_of(member: Member, values: Values, seed: int) -> Iterator[Case]:
    chance = random.Random(f"{seed} {member.path}")
    for overload in member.overloads:
        yield Case(overload)
        mistakes, misuses = [], []
        for position, (name, description) in enumerate(params_of(overload)):
            mistakes += [Case(overload, f"{name}: {k}", position, v) for k, v in values.mistakes(description).items()]
            misuses += [Case(overload, f"{name}: {k}", position, v) for k, v in values.misuses(description).items()]
        # Thousands of `ops` members come from one template, and one piece of Python refuses every misuse.
        yield from chance.sample(mistakes, min(len(mistakes), 2)) if member.owner.startswith("ops.") else mistakes
        yield from chance.sample(misuses, min(len(misuses), 1))
