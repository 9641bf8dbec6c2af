"""Finds rules, and parts of rules, that never took effect. A guard on a renamed parameter would otherwise vanish."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from tfraw_codegen.cpp.declarations import Function
from tfraw_codegen.cpp.source import on_one_line
from tfraw_codegen.rules.model import ClassRule, MemberRule, Rule, Rules, TemplateRule
from tfraw_codegen.rules.patterns import PLACEHOLDER, RECEIVER, picks

_CODE_KEYS = ("before", "after", "call")
_SELECTOR_KEYS = (
    "nullable", "takes", "releases", "destroys", "frees", "keeps", "holder", "only_reads", "invalidates", "file_names",
    "lies_in", "stores_callback",
)  # fmt: skip
_ALWAYS_NAMED = (RECEIVER, "_all", "result")
_Part = tuple[str, str]  # A key, and one of its statements or selectors.
Used = tuple[set[str], dict[str, list[_Part]]]  # The rules that matched, and the parts that have not fitted yet.


class Usage:
    def __init__(self, rules: Rules, short: Callable[[str], str]) -> None:
        self._rules = rules
        self._short = short
        self._matched: set[str] = set()
        self._unfit = {rule.origin: list(_parts(rule)) for rule in rules.members}

    def note(self, rule: Rule, function: Function | None = None) -> None:
        self._matched.add(rule.origin)
        if function and (parts := self._unfit.get(rule.origin)):
            self._unfit[rule.origin] = [part for part in parts if not _fits(part, function, self._short)]

    def record(self) -> Used:
        return self._matched, self._unfit

    def resume(self, used: Used) -> None:
        """Goes on from where the usage of the same rules was."""
        self._matched, self._unfit = set(used[0]), dict(used[1])

    def meant_for_each(self, rule: MemberRule) -> Iterator[str]:
        """The parts that every member it matches should have: all unless it has a wildcard, and those that none has."""
        is_exact = not any("*" in pattern.replace("\\*", "") for pattern in rule.match)
        return map(_spelled, () if rule.optional else _parts(rule) if is_exact else self._unfit[rule.origin])

    def problems(self) -> Iterator[tuple[Rule, str]]:
        rules = self._rules
        matching: tuple[ClassRule | MemberRule | TemplateRule, ...] = (*rules.classes, *rules.members, *rules.templates)
        named: list[tuple[Rule, str]] = [(rule, ", ".join(rule.match)) for rule in matching]
        named += [(rule, rule.name) for rule in rules.additions]
        for rule, name in named:
            if rule.optional:
                continue
            if rule.origin not in self._matched:
                yield rule, f"This rule matches nothing: {rule.origin}: {name}"
                continue
            for key, text in self._unfit.get(rule.origin, ()):
                yield rule, f"No overload has the parameters that this names: {rule.origin}: {key} = {text!r}"


def naming_parameters(rule: MemberRule, function: Function, short: Callable[[str], str]) -> dict[str, bool]:
    """The parts of a rule that safety depends on and that name a parameter, each with whether the function has it."""
    found = {}
    for key, text in _parts(rule):
        names = PLACEHOLDER.findall(text) if key in _CODE_KEYS else [text] if text.isidentifier() else []
        if key != "nullable" and any(name not in _ALWAYS_NAMED and not name.isdigit() for name in names):
            found[_spelled((key, text))] = _fits((key, text), function, short)
    return found


def _fits(part: _Part, function: Function, short: Callable[[str], str]) -> bool:
    key, text = part
    receiver = [RECEIVER] if function.kind == "method" else []
    if key in _SELECTOR_KEYS:
        return text in receiver or bool(picks((text,), function, short))
    names = {"_all", *receiver, *(param.name for param in function.params), *map(str, range(len(function.params)))}
    return set(PLACEHOLDER.findall(text)) <= (names | {"result"} if key == "after" else names)


def _spelled(part: _Part) -> str:
    return f"{part[0]} = {on_one_line(part[1])}"


def _parts(rule: MemberRule) -> Iterator[_Part]:
    for key in (*_CODE_KEYS, *_SELECTOR_KEYS):
        value = getattr(rule, key) or ()
        yield from ((key, text) for text in ([value] if isinstance(value, str) else value))
