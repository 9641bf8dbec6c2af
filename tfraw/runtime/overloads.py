"""Chooses among overloads, and remembers each choice for as many later calls as it holds for."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tfraw.pointers import Pointer
from tfraw.runtime import signatures
from tfraw.runtime.accepts import Accepts, accepts
from tfraw.runtime.registry import resolve
from tfraw.runtime.signatures import Signature

Function = Callable[..., Any]
_Ranked = tuple[tuple[int, int], Function, list[tuple[Accepts, Any]]]
_FIXED_RANK = (str, bytes, float, bool, type(None))
_LONGEST_REMEMBERED_LIST = 8
_MOST_REMEMBERED_CHOICES = 1024


class _Unset:
    def __repr__(self) -> str:
        return "..."


UNSET: Any = _Unset()


class _ByTypes(dict[Any, Function]):
    def __init__(self, otherwise: Function) -> None:
        self._otherwise = otherwise

    def __missing__(self, types: object) -> Function:
        return self._otherwise


class Overloads:
    """If `bound`, every function takes `self` first, which is None when a static one is called on the class."""

    def __init__(self, name: str, bound: bool, *entries: tuple[Function, tuple[Any, ...]]) -> None:
        self._is_constructor = name == "__init__"
        self._bound = bound
        self.entries = [(function, Signature(*description)) for function, description in entries]
        self.by_types = _ByTypes(self.call)
        self._by_traits: dict[tuple[object, ...], Function] = {}
        self._conversions: dict[tuple[object, ...], Function] = {}
        self._path = self.entries[0][1].path
        signatures.declarations.setdefault(self._path, [signature.declaration for _, signature in self.entries])

    def call(self, /, *values: Any, **named: Any) -> Any:
        if values and values[-1] is UNSET:
            values = tuple(value for value in values if value is not UNSET)
        traits = None if named else _traits(values)
        function = self._by_traits.get(traits) or self._choose(values, named, traits)  # type: ignore[arg-type]
        return function(*values, **named)

    def ranked(self, values: Sequence[Any], named: Mapping[str, Any], exact: bool) -> list[_Ranked]:
        """The overloads that fit, the best first."""
        found = []
        for function, signature in self.entries:
            skips_self = self._bound and not signature.has_receiver
            pairs = signature.pair(values[1:] if skips_self else values, named)
            ranks = [wanted.rank(value, exact) for wanted, value in pairs or ()]
            if pairs is not None and None not in ranks:
                found.append(((sum(filter(None, ranks)), len(signature.params)), function, pairs))
        return sorted(found, key=lambda entry: entry[0])

    def converting(self, value: Any, exact: bool) -> list[_Ranked]:
        """The implicit constructors that take `value`. As in C++, one conversion may not lead to another, except that
        a Python collection may first become a container."""
        found = []
        for function, signature in self.entries:
            wanted = accepts(signature.params[0][1]) if signature.implicit else None
            if wanted and (wanted.word != "in" or _needs_no_constructor(wanted.key, value)):
                rank = wanted.rank(value, exact) if value is not None or wanted.word == "in" else None
                found += [((rank, 0), function, [(wanted, value)])] if rank is not None else []
        return sorted(found, key=lambda entry: entry[0])

    def best_converting(self, value: Any) -> Function:
        """The implicit constructor for a value that is known to convert."""
        traits = _traits((value,))
        function = self._conversions.get(traits)  # type: ignore[arg-type]
        if function is None:
            function = (self.converting(value, True) or self.converting(value, False))[0][1]
            _remember(self._conversions, traits, function)
        return function

    def _choose(self, values: tuple[Any, ...], named: Mapping[str, Any], traits: tuple[object, ...] | None) -> Function:
        possible = self.ranked(values, named, exact=False)
        if not possible:
            return functools.partial(self._no_match, named)
        is_settled = len(possible) == 1 or _types_decide(possible)
        # If no overload takes these values, the nearest one says what is wrong with them.
        best = possible if is_settled else self.ranked(values, named, exact=True)
        function = (best or possible)[0][1]
        if is_settled and not named and len(values) > self._bound:
            types = tuple(map(type, values[self._bound :]))
            self.by_types[types if len(types) > 1 else types[0]] = function
        if best:
            _remember(self._by_traits, traits, function)
        return function

    def _no_match(self, named: Mapping[str, Any], /, *values: Any, **_: Any) -> None:
        if self._is_constructor and not named and values[0]._init_otherwise(values[1:], self):
            return
        given = [type(value).__name__ for value in values[self._bound :]]
        given += [f"{name}={type(value).__name__}" for name, value in named.items()]
        message = f"no overload of {self._path} takes ({', '.join(given)}). They are:{signatures.listing(self._path)}"
        if any(value is None for value in values[self._bound :]):
            message += "\ntfraw.NULL passes a null pointer, at your own risk."
        raise TypeError(message)


def _needs_no_constructor(key: str, value: Any) -> bool:
    cls = resolve(key)
    return (
        isinstance(value, cls)
        or bool(cls._native.parts)
        or cls._implicit is None
        or key in getattr(value, "_conversions", ())
    )


def _types_decide(possible: list[_Ranked]) -> bool:
    """Whether other values of the same types would be ranked in the same order."""
    if len({len(pairs) for _, _, pairs in possible}) > 1:
        return False
    for column in zip(*(pairs for _, _, pairs in possible), strict=True):
        value, differ = column[0][1], len({wanted for wanted, _ in column}) > 1
        is_single = isinstance(value, Pointer) and not getattr(value._native, "parts", ())
        if differ and type(value) not in _FIXED_RANK and (not is_single or any(a.depends_on_value for a, _ in column)):
            return False
    return True


def _remember(choices: dict[Any, Function], traits: tuple[object, ...] | None, function: Function) -> None:
    if len(choices) >= _MOST_REMEMBERED_CHOICES:
        choices.clear()
    if traits is not None:
        choices[traits] = function


def _traits(values: Sequence[Any], may_nest: bool = True) -> tuple[object, ...] | None:
    """All that ranking looks at, where that is little. A collection's rank depends on its elements."""
    traits: list[object] = []
    for value in values:
        traits.append(type(value))
        if isinstance(value, int):
            traits.append((value < 0, (~value if value < 0 else value).bit_length()))
        elif isinstance(value, Pointer):
            traits.append((hasattr(value, "_w"), hasattr(value, "_p")))
        elif type(value) not in _FIXED_RANK:
            is_short = type(value) in (list, tuple) and may_nest and len(value) <= _LONGEST_REMEMBERED_LIST
            elements = _traits(value, may_nest=False) if is_short else None
            if elements is None:
                return None
            traits.append(elements)
    return tuple(traits)
