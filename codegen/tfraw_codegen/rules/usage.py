"""Finds rules, and parts of rules, that never took effect. A guard on a renamed parameter would otherwise vanish."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from tfraw_codegen.cpp.declarations import Function
from tfraw_codegen.rules.model import ClassRule, MemberRule, Rule, Rules, TemplateRule
from tfraw_codegen.rules.patterns import PLACEHOLDER, RECEIVER, picks

_CODE_KEYS = ("before", "after", "call")
_SELECTOR_KEYS = ("nullable", "takes", "releases", "destroys", "frees", "keeps", "holder", "only_reads", "invalidates")
_Part = tuple[str, str]  # A key, and one of its statements or selectors.


class Usage:
    def __init__(self, rules: Rules, short: Callable[[str], str]) -> None:
        self._rules = rules
        self._short = short
        self._matched: set[str] = set()
        self._unfit = {rule.origin: list(_parts(rule)) for rule in rules.members}

    def note(self, rule: Rule, function: Function | None = None) -> None:
        self._matched.add(rule.origin)
        if function and (parts := self._unfit.get(rule.origin)):
            self._unfit[rule.origin] = [part for part in parts if not self._fits(part, function)]

    def _fits(self, part: _Part, function: Function) -> bool:
        key, text = part
        receiver = [RECEIVER] if function.kind == "method" else []
        if key in _SELECTOR_KEYS:
            return text in receiver or bool(picks((text,), function, self._short))
        names = {"_all", *receiver, *(param.name for param in function.params), *map(str, range(len(function.params)))}
        return set(PLACEHOLDER.findall(text)) <= (names | {"result"} if key == "after" else names)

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


def _parts(rule: MemberRule) -> Iterator[_Part]:
    for key in (*_CODE_KEYS, *_SELECTOR_KEYS):
        value = getattr(rule, key) or ()
        yield from ((key, text) for text in ([value] if isinstance(value, str) else value))
