"""Chooses among overloads, and says for which later calls each choice holds. A `Method` remembers it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

from tfraw._engine.accepts import CONVERSION, Accepts, accepts, is_nearer, outline
from tfraw._engine.calls import function_of
from tfraw._engine.choices import holds_for_traits
from tfraw._engine.lowering import default_value
from tfraw._engine.resolving import Resolve
from tfraw._engine.traits import has_fixed_rank, is_container
from tfraw.pointers import Pointer
from tfraw_ffi import plans
from tfraw_ffi._native import (
    HOLDS_FOR_COUNT,
    HOLDS_FOR_OUTLINES,
    HOLDS_FOR_TYPES,
    HOLDS_ONCE,
    Placing,
)
from tfraw_ffi.lazy import lazy
from tfraw_ffi.table import Style

Function = Callable[..., Any]
Choice = tuple[Function, int]  # And for which later calls it holds.
_Pairs = list[tuple[Accepts, Any]]
_DEFAULT = 255  # As the place of an argument.


class Overload:
    def __init__(self, plan: plans.Plan, is_bound: bool, among: Overloads) -> None:
        self.plan = plan
        self._among = among
        self.skipped = int(is_bound and not plan.has_receiver)
        self.accepts = [accepts(parameter, among.resolve) for parameter in plan.parameters]
        required = sum(parameter.default is None for parameter in plan.parameters)
        self.counts = range(self.skipped + required, self.skipped + len(plan.parameters) + 1)

    @lazy
    def function(self) -> Function:
        return function_of(self.plan, self._among.path, self.skipped, self._explain, self._among.resolve)

    def rest(self, count: int, named: Mapping[str, Any]) -> tuple[plans.Parameter, ...] | None:
        """The parameters after `count` positional arguments, or None if their number or the names do not fit."""
        if not self.skipped <= count < self.counts.stop:
            return None
        rest = self.plan.parameters[count - self.skipped :]
        lacks_one = any(each.name not in named and each.default is None for each in rest)
        return None if lacks_one or not named.keys() <= {each.name for each in rest} else rest

    def pair(self, values: Sequence[Any], named: Mapping[str, Any]) -> _Pairs | None:
        """Each value with what its parameter accepts."""
        rest = self.rest(len(values), named)
        if rest is None:
            return None
        later = zip(self.accepts[len(values) - self.skipped :], rest, strict=True)
        pairs = list(zip(self.accepts, values[self.skipped :], strict=False))
        return pairs + [(wanted, named[each.name]) for wanted, each in later if each.name in named]

    def taking(self, count: int, names: Sequence[str]) -> Function:
        """Its function, for `count` positional arguments, followed by those that were given by these names."""
        if not names:
            return self.function
        rest = self.plan.parameters[count - self.skipped :]
        places = [count + names.index(each.name) if each.name in names else _DEFAULT for each in rest]
        defaults = [each.default and default_value(each.default) for each in rest]
        return Placing(self.function, bytes([*range(count), *places]), (*[None] * count, *defaults))

    def _explain(self, values: Sequence[Any]) -> None:
        path = self._among.shown_path
        for parameter, wanted, value in zip(self.plan.parameters, self.accepts, values, strict=True):
            if problem := wanted.problem(value):
                is_receiver = parameter.name == "self"
                where = f"{path}()" if is_receiver else f"{path}(), argument {parameter.name!r}"
                listing = self._among.listing() if type(problem) is TypeError and not is_receiver else ""
                raise type(problem)(f"{where}: {problem}{listing and '. The overloads are:'}{listing}") from None


_Ranked = tuple[tuple[int, int], Overload, _Pairs]


class Overloads:
    """Those of one name. If it is bound, all take `self` first, which is the class when they are called on that."""

    def __init__(self, path: str, style: Style, all_plans: Sequence[plans.Plan], resolve: Resolve) -> None:
        self._is_constructor = style == "constructor"
        self._is_bound = style not in ("function", "static", "constant")
        self.path, self.resolve = path, resolve
        self.shown_path = path.removesuffix(".__init__")
        self.entries = [Overload(plan, self._is_bound, self) for plan in all_plans]

    def listing(self) -> str:
        return "".join(f"\n  {overload.plan.declaration}" for overload in self.entries)

    def choose(self, given: tuple[Any, ...], names: tuple[str, ...] = ()) -> Choice:
        """The last of those given had these names."""
        values = given[: len(given) - len(names)]
        named = dict(zip(names, given[len(values) :], strict=True))
        fitting = [overload for overload in self.entries if overload.rest(len(values), named) is not None]
        may_cast = self._is_constructor and len(values) == 2 and not names
        if len(fitting) == 1 and not may_cast:
            return fitting[0].taking(len(values), names), HOLDS_FOR_COUNT
        possible = self._ranked(values, named, exact=False)
        if not possible:
            return functools.partial(self._without_overload, names), holds_for_traits(
                *given
            ) if fitting else HOLDS_FOR_COUNT
        nearest = possible[0][1].taking(len(values), names)
        if len(possible) == 1 or _types_decide(possible):
            doubts = [_doubts(overload.pair(values, named) or []) for overload in fitting]
            doubts += [list(filter(outline, values))] if self._is_constructor else []  # Python's own may take others.
            if all(outline(value) for doubtful in doubts for value in doubtful):
                return nearest, HOLDS_FOR_OUTLINES if any(doubts) else HOLDS_FOR_TYPES
        best = self._ranked(values, named, exact=True)
        if not best:  # The nearest overload says what is wrong with these values.
            return nearest, HOLDS_ONCE
        holds = HOLDS_ONCE if _contents_decide(best[0], possible) else holds_for_traits(*given)
        return best[0][1].taking(len(values), names), holds

    def takes(self, values: Sequence[Any], named: Mapping[str, Any] | None = None) -> bool:
        return bool(self._ranked(values, named or {}, exact=True))

    def converting(self, value: Any, exact: bool) -> list[_Ranked]:
        """The implicit constructors that take `value`. As in C++, one conversion may not lead to another, except that
        a Python collection may first become a container."""
        found = []
        for overload in (overload for overload in self.entries if overload.plan.implicit):
            wanted, passing = overload.accepts[0], overload.plan.parameters[0].passing
            target = self.resolve(passing.cls) if isinstance(passing, plans.Convertible) else None
            if _needs_no_constructor(target, value) if target else value is not None:
                rank = wanted.rank(value, exact)
                found += [((rank, 0), overload, [(wanted, value)])] if rank is not None else []
        return sorted(found, key=lambda entry: entry[0])

    def braced(self, values: Any) -> Function | None:
        """The constructor that a tuple stands for, as braces do. One that takes the tuple whole comes first."""
        if type(values) is not tuple or len(values) < 2:
            return None
        ranked = [] if self.converting(values, True) else self._ranked((None, *values), {}, True)
        return next((overload.function for _, overload, _ in ranked if overload.plan.braced), None)

    def best_converting(self, value: Any) -> Function:
        """The implicit constructor for a value that is known to convert."""
        return (self.converting(value, True) or self.converting(value, False))[0][1].function

    def _ranked(self, values: Sequence[Any], named: Mapping[str, Any], exact: bool) -> list[_Ranked]:
        """The overloads that fit, the best first."""
        found = []
        for overload in self.entries:
            pairs = overload.pair(values, named)
            ranks = [wanted.rank(value, exact) for wanted, value in pairs or ()]
            if pairs is not None and None not in ranks:
                found.append(((sum(filter(None, ranks)), len(overload.accepts)), overload, pairs))
        return sorted(found, key=lambda entry: (any(_is_nearer(other[2], entry[2]) for other in found), entry[0]))

    def _without_overload(self, names: tuple[str, ...], *given: Any) -> None:
        values = given[: len(given) - len(names)]
        named = dict(zip(names, given[len(values) :], strict=True))
        is_constructing = self._is_constructor and values
        if is_constructing and named and (values[0]._fields or values[0]._takes_keywords):
            values[0]._init_fields(values[1:], named)
        elif named or not (is_constructing and values[0]._init_otherwise(values[1:], self)):
            self._refuse(values, named)

    def _refuse(self, values: tuple[Any, ...], named: Mapping[str, Any]) -> NoReturn:
        if len(self.entries) == 1 and not self._is_constructor:
            later = self.entries[0].plan.parameters[len(values) :]
            if missing := [each.name for each in later if each.default is None and each.name not in named]:
                count = f"{len(missing)} required positional argument{'s' * (len(missing) > 1)}"
                raise TypeError(f"{self.shown_path}() missing {count}: {', '.join(map(repr, missing))}")
        given = [type(value).__name__ for value in values[self._is_bound :]]
        given += [f"{name}={type(value).__name__}" for name, value in named.items()]
        message = f"no overload of {self.shown_path} takes ({', '.join(given)}). They are:{self.listing()}"
        if any(value is None for value in values[self._is_bound :]):
            message += "\ntfraw.NULL passes a null pointer, at your own risk."
        raise TypeError(message)


def _needs_no_constructor(cls: Any, value: Any) -> bool:
    return (
        isinstance(value, cls)
        or bool(cls._native.parts)
        or cls._implicit is None
        or not any(overload.plan.implicit for overload in cls._implicit.entries)
        or cls._native.key in getattr(value, "_conversions", ())
    )


def _is_nearer(one: _Pairs, other: _Pairs) -> bool:
    """Whether it takes an object as a nearer base, and loses only by a number's width, which Python's do not have."""
    if len(one) != len(other):
        return False
    verdicts = {is_nearer(own, rival, value) for (own, value), (rival, _) in zip(one, other, strict=True)}
    return True in verdicts and False not in verdicts


def _types_decide(possible: list[_Ranked]) -> bool:
    """Whether other values of the same types would be ranked in the same order."""
    if len({len(pairs) for _, _, pairs in possible}) > 1:
        return False
    for column in zip(*(pairs for _, _, pairs in possible), strict=True):
        value, differ = column[0][1], len({wanted for wanted, _ in column}) > 1
        is_single = isinstance(value, Pointer) and not is_container(value)
        ranks_by_class = is_single and not any(wanted.depends_on_value for wanted, _ in column)
        if differ and not (ranks_by_class or has_fixed_rank(type(value))):
            return False
    return True


def _contents_decide(best: _Ranked, possible: list[_Ranked]) -> bool:
    """A container that is converted to another is ranked by its elements, which are no part of its traits."""
    ranks = (wanted.rank(value, False) for _, _, pairs in possible for wanted, value in pairs if is_container(value))
    return best[0][0] >= CONVERSION and any(rank and rank >= CONVERSION for rank in ranks)


def _doubts(pairs: _Pairs) -> list[Any]:
    """The values that an overload refuses, if it might take others of the same types."""
    refused = [(wanted, value) for wanted, value in pairs if wanted.rank(value, exact=False) is None]
    return [value for _, value in refused] if all(_may_take_another(*pair) for pair in refused) else []


def _may_take_another(wanted: Accepts, value: Any) -> bool:
    if isinstance(value, list):
        return wanted.rank([], exact=False) is not None
    return isinstance(value, tuple) or outline(value) is not None  # A tuple's items may stand for braces.
