"""A program's variables, and what is known about them. It runs each step as it is written."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sweep.programs.members import Members
from sweep.programs.steps import Step


@dataclass(eq=False)
class Variable:
    name: str
    cls: str
    born: int
    sources: list[Variable]  # What it was reached from.
    family: list[Variable] = field(default_factory=list)  # All that it may share memory with. They share this list.
    copy: str = ""  # The variable that holds what it must read as, while that is known.
    stale: tuple[str, Variable] | None = None  # Its copy from before the last change, and what that changed.
    is_readable: bool = False  # It was read, and nothing since gives a reason to refuse that.
    is_closed: bool = False
    is_volatile: bool = False  # A callback may change it at any time.

    def ancestry(self) -> list[Variable]:
        found = [self]
        for variable in found:
            found += [source for source in variable.sources if source not in found]
        return found


class Pool:
    """It looks only at the type and identity of a value, so that every use of an object is a step of the program."""

    def __init__(self, members: Members, run: Callable[[Step], bool], values: dict[str, Any]) -> None:
        self.members = members
        self.run = run
        self.variables: list[Variable] = []
        self.clock = 0
        self._values = values
        self._numbers = itertools.count(1)

    def new_name(self, prefix: str = "v") -> str:
        self.clock = next(self._numbers)
        return f"{prefix}{self.clock}"

    def of_class(self, cls: str) -> list[Variable]:
        return [variable for variable in self.variables if cls in self.members.lineage(variable.cls)]

    def adopt(self, name: str, sources: Iterable[Variable] = ()) -> Variable | None:
        """Takes in what a step has assigned, if that is an object."""
        value = self._values.get(name)
        twin = next((variable for variable in self.variables if self._values.get(variable.name) is value), None)
        names = (f"{cls.__module__}.{cls.__qualname__}".removeprefix("tfraw.") for cls in type(value).__mro__)
        known = (n.removeprefix("numpy.") for n in names if n in self.members.kinds or n == "numpy.ndarray")
        cls = next(known, None)
        del value
        if twin or cls is None:
            if self._values.get(name) is not None:  # Or this name would keep it alive.
                self.run(Step(f"del {name}", "release", "del"))
            return twin
        variable = Variable(name, cls, self.clock, list(sources))
        variable.family.append(variable)
        self.variables.append(variable)
        self.join([variable, *variable.sources])
        return variable

    def join(self, variables: Iterable[Variable]) -> None:
        family = list(dict.fromkeys(relative for variable in variables for relative in variable.family))
        for variable in family:
            variable.family = family

    def touch(self, variables: Sequence[Variable]) -> None:
        """They may have been changed, and so may their families."""
        for variable in variables:
            for relative in variable.family:
                relative.stale = (relative.copy, variable) if relative.copy and len(variables) == 1 else None
                relative.copy, relative.is_readable = "", False
