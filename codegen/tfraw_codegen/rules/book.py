"""Finds the rules for a class or a member."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from typing import Generic, TypeVar

import msgspec

from tfraw_codegen.cpp.declarations import Function
from tfraw_codegen.cpp.types import readable
from tfraw_codegen.rules.load import combine
from tfraw_codegen.rules.model import ClassRule, Guess, MemberRule, Rules, TemplateRule
from tfraw_codegen.rules.patterns import CONSTRUCTOR, glob, matches
from tfraw_codegen.rules.usage import Usage

NO_RULE = MemberRule()
_NOT_INHERITED = {"listed_as": (), "converts_from": None, "mixin": None, "subclassable": None, "subclassed_as": None}
_M = TypeVar("_M", MemberRule, TemplateRule)


class _MemberIndex(Generic[_M]):
    def __init__(self, rules: Sequence[_M]) -> None:
        self._entries: list[tuple[re.Pattern[str], re.Pattern[str], _M]] = [
            (glob(owner), glob(name), rule)
            for rule in rules
            for owner, _, name in (pattern.rpartition("::") for pattern in rule.match)
        ]
        self._by_owners: dict[tuple[str, ...], list[tuple[re.Pattern[str], _M]]] = {}

    def find(self, owners: tuple[str, ...], name: str) -> list[_M]:
        if owners not in self._by_owners:
            self._by_owners[owners] = [(n, rule) for o, n, rule in self._entries if any(map(o.fullmatch, owners))]
        found = {rule.origin: rule for pattern, rule in self._by_owners[owners] if pattern.fullmatch(name)}
        return list(found.values())


class RuleBook:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._members = _MemberIndex(rules.members)
        self._templates = _MemberIndex(rules.templates)
        self.usage = Usage(rules, self.short)
        longest_first = sorted(rules.namespaces, key=len, reverse=True)
        self._prefix = re.compile(rf"(?<![\w:])({'|'.join(map(re.escape, longest_first)) or '(?!)'})(::|$)")
        file = f"(?:{rules.guesses.get('file')})"
        self._guesses = {guess: re.compile(text.replace("{file}", file)) for guess, text in rules.guesses.items()}
        self.guesses_for = functools.cache(self._guesses_for)

    def _guesses_for(self, name: str) -> frozenset[Guess]:
        return frozenset(guess for guess, pattern in self._guesses.items() if pattern.fullmatch(name))

    def suggests(self, guess: Guess, name: str) -> bool:
        return guess in self.guesses_for(name)

    def short(self, text: str) -> str:
        """`text` with its namespaces as rules and Python spell them: `tsl::io::X` is `io::X`."""

        def shorten(match: re.Match[str]) -> str:
            name = self.rules.namespaces[match[1]]
            return name + match[2] if name else ""

        return self._prefix.sub(shorten, readable(text))

    def for_class(self, short_name: str, bases: Sequence[ClassRule]) -> ClassRule:
        total = ClassRule()
        for base in bases:
            total = combine(total, msgspec.structs.replace(base, **_NOT_INHERITED))
        for rule in self.rules.classes:
            if matches(rule.match, short_name):
                self.usage.note(rule)
                replaces_list = rule.points_to is not None
                total = combine(msgspec.structs.replace(total, points_to=None) if replaces_list else total, rule)
        return total

    def for_member(self, owners: tuple[str, ...], function: Function) -> MemberRule:
        """`owners` are the short names of its namespace, or of its class and then that class's ancestors."""
        total = NO_RULE
        for rule in self._applicable(self._members, owners, function):
            self.usage.note(rule, function)
            total = rule if total is NO_RULE else combine(total, rule)
        return total

    def for_template(self, owners: tuple[str, ...], function: Function) -> list[TemplateRule]:
        rules = self._applicable(self._templates, owners, function)
        rules = [rule for rule in rules if not rule.fallback] or rules
        for rule in rules:
            self.usage.note(rule)
        return rules

    def _applicable(self, index: _MemberIndex[_M], owners: tuple[str, ...], function: Function) -> list[_M]:
        if function.kind == "constructor":
            rules = index.find(owners[:1], CONSTRUCTOR)
        else:
            rules = index.find(owners, function.name)
        if any(rule.returns is not None for rule in rules):
            result = self.short(str(function.result))
            rules = [rule for rule in rules if rule.returns is None or glob(rule.returns).fullmatch(result)]
        if any(rule.params is not None for rule in rules):
            params = self.short(", ".join(str(param.type) for param in function.params))
            return [rule for rule in rules if rule.params is None or glob(rule.params).fullmatch(params)]
        return rules
