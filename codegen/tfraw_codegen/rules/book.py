"""Finds the rules for a class or a member, and remembers which rules were ever found."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from typing import Generic, TypeVar

import msgspec

from tfraw_codegen.cpp.declarations import Function
from tfraw_codegen.rules.load import combine
from tfraw_codegen.rules.model import ClassRule, MemberRule, Rule, Rules, TemplateRule

CONSTRUCTOR = "new"  # What patterns call a constructor.
NO_RULE = MemberRule()
_NOT_INHERITED = {"listed_as": (), "converts_from": None, "mixin": None, "subclassable": None}
_M = TypeVar("_M", MemberRule, TemplateRule)


@functools.cache
def glob(pattern: str) -> re.Pattern[str]:
    """`*` stands for any text, `{a,b}` for either, and `\\*` for a star."""
    special = {"*": ".*", "{": "(?:", "}": ")", "\\*": r"\*"}
    parts, depth = [], 0
    for token in re.findall(r"\\\*|.", pattern):
        depth += (token == "{") - (token == "}")
        parts.append("|" if token == "," and depth > 0 else special.get(token) or re.escape(token))
    return re.compile("".join(parts) if depth == 0 else re.escape(pattern))


def matches(patterns: Sequence[str], text: str) -> bool:
    return any(glob(pattern).fullmatch(text) for pattern in patterns)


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
        self._used: set[str] = set()
        longest_first = sorted(rules.namespaces, key=len, reverse=True)
        self._prefix = re.compile(rf"(?<![\w:])({'|'.join(map(re.escape, longest_first)) or '(?!)'})(::|$)")

    def short(self, text: str) -> str:
        """`text` with its namespaces as rules and Python spell them: `tsl::io::X` is `io::X`."""

        def shorten(match: re.Match[str]) -> str:
            name = self.rules.namespaces[match[1]]
            return name + match[2] if name else ""

        return self._prefix.sub(shorten, text)

    def for_class(self, short_name: str, bases: Sequence[ClassRule]) -> ClassRule:
        total = ClassRule()
        for base in bases:
            total = combine(total, msgspec.structs.replace(base, **_NOT_INHERITED))
        for rule in self.rules.classes:
            if matches(rule.match, short_name):
                self.mark_used(rule)
                replaces_list = rule.points_to is not None
                total = combine(msgspec.structs.replace(total, points_to=None) if replaces_list else total, rule)
        return total

    def for_member(self, owners: tuple[str, ...], function: Function) -> MemberRule:
        """`owners` are the short names of its namespace, or of its class and then that class's ancestors."""
        total = NO_RULE
        for rule in self._applicable(self._members, owners, function):
            if rule.returns is None or glob(rule.returns).fullmatch(self.short(str(function.result))):
                self.mark_used(rule)
                total = rule if total is NO_RULE else combine(total, rule)
        return total

    def for_template(self, owners: tuple[str, ...], function: Function) -> list[TemplateRule]:
        rules = self._applicable(self._templates, owners, function)
        self._used.update(rule.origin for rule in rules)
        return rules

    def _applicable(self, index: _MemberIndex[_M], owners: tuple[str, ...], function: Function) -> list[_M]:
        if function.kind == "constructor":
            rules = index.find(owners[:1], CONSTRUCTOR)
        else:
            rules = index.find(owners, function.name)
        if any(rule.params is not None for rule in rules):
            params = self.short(", ".join(str(param.type) for param in function.params))
            return [rule for rule in rules if rule.params is None or glob(rule.params).fullmatch(params)]
        return rules

    def mark_used(self, rule: Rule) -> None:
        self._used.add(rule.origin)

    def unused(self) -> list[str]:
        rules = self.rules
        matching: tuple[ClassRule | MemberRule | TemplateRule, ...] = (*rules.classes, *rules.members, *rules.templates)
        named: list[tuple[Rule, str]] = [(rule, ", ".join(rule.match)) for rule in matching]
        named += [(rule, rule.name) for rule in rules.additions]
        return [f"{rule.origin}: {name}" for rule, name in named if rule.origin not in self._used and not rule.optional]
