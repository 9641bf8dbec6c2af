"""A native function's parameters, and the message for a call that does not fit them."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tfraw.runtime.accepts import Accepts, accepts
from tfraw.runtime.failures import is_from_native

# By path: every overload's declaration.
declarations: dict[str, list[str]] = {}


class Signature(NamedTuple):
    path: str
    declaration: str
    params: tuple[tuple[str, str, bool], ...]  # Name, what it accepts, whether it has a default. `self` is among them.
    implicit: bool

    @property
    def has_receiver(self) -> bool:
        return bool(self.params) and self.params[0][0] == "self"

    def pair(self, values: Sequence[Any], named: Mapping[str, Any]) -> list[tuple[Accepts, Any]] | None:
        """Each value with its parameter, or None if their number or names do not fit."""
        rest = self.params[len(values) :]
        lacks_one = any(name not in named and not has_default for name, _, has_default in rest)
        if len(values) > len(self.params) or lacks_one or not named.keys() <= {name for name, _, _ in rest}:
            return None
        pairs = [(accepts(description), value) for (_, description, _), value in zip(self.params, values, strict=False)]
        return pairs + [(accepts(description), named[name]) for name, description, _ in rest if name in named]


def listing(path: str) -> str:
    return "".join(f"\n  {declaration}" for declaration in declarations.get(path, ()))


def explain(description: tuple[Any, ...], *values: Any) -> None:
    """Runs while a call's exception is being handled. Raises a clearer one if an argument was the cause."""
    error = sys.exc_info()[1]
    if is_from_native(error) or not isinstance(error, Exception):
        return
    signature = Signature(*description)
    for (name, accepted, _), value in zip(signature.params, values, strict=True):
        if problem := accepts(accepted).problem(value):
            where = f"{signature.path}()" if name == "self" else f"{signature.path}(), argument {name!r}"
            choices = listing(signature.path) if type(problem) is TypeError and name != "self" else ""
            raise type(problem)(f"{where}: {problem}{'. The overloads are:' if choices else ''}{choices}") from None
