"""Reads rules files and adds them up."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from tfraw_codegen.errors import UserError
from tfraw_codegen.rules import DEFAULT_RULES
from tfraw_codegen.rules.model import FORMAT, ClassRule, MemberRule, Rule, Rules

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

MAX_BYTES = 4 << 20

_RULE_TABLES = ("class", "member", "template", "add")
# Where a list of texts is wanted, one text will do.
_LIST_KEYS = {
    "after", "as_output", "before", "destroys", "file_names", "frees", "holder", "invalidates", "invalidates_tags",
    "keeps", "lies_in", "listed_as", "match", "nullable", "only_reads", "points_to", "releases", "require", "takes",
    "stores_callback", "types",
}  # fmt: skip
_S = TypeVar("_S", bound=msgspec.Struct)
_R = TypeVar("_R", bound=Rule)


def load_rules(paths: Sequence[Path], version: str) -> Rules:
    """The rules in `paths` that are meant for this TensorFlow. Later ones win."""
    total = Rules()
    for path in paths:
        total = combine(total, _read(path))

    def current(rules: tuple[_R, ...]) -> tuple[_R, ...]:
        return tuple(rule for rule in rules if _covers(rule, version))

    return msgspec.structs.replace(
        total,
        classes=current(total.classes),
        members=current(total.members),
        templates=current(total.templates),
        additions=current(total.additions),
    )


def combine(first: _S, second: _S) -> _S:
    """Lists add up, tables merge, and a later single value replaces an earlier one."""
    names = first.__struct_fields__
    return type(first)(**{name: _combined(getattr(first, name), getattr(second, name)) for name in names})


def _combined(first: Any, second: Any) -> Any:
    if first is None or second is None:
        return first if second is None else second
    if isinstance(first, msgspec.Struct):
        return combine(first, second)
    if isinstance(first, dict):
        return {key: _combined(first.get(key), second.get(key)) for key in first | second}
    return first + second if isinstance(first, tuple) else second


def _read(path: Path) -> Rules:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is larger than {MAX_BYTES >> 20} MiB, the limit for a rules file.")
        data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UserError(f"cannot read the rules file {path}: {error.strerror}") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UserError(f"{path} is not TOML in UTF-8: {error}") from None
    if data.get("format", FORMAT) != FORMAT:
        raise UserError(f"{path} has format {data['format']!r}, and this tfraw reads format {FORMAT}. Upgrade tfraw.")
    for table in _RULE_TABLES:
        if not isinstance(entries := data.get(table, []), list) or not all(isinstance(e, dict) for e in entries):
            raise UserError(f"{path}: write each `{table}` rule under a line [[{table}]], with double brackets.")
        for number, entry in enumerate(entries, 1):
            entry |= {key: [entry[key]] for key in _LIST_KEYS & entry.keys() if isinstance(entry[key], str)}
            entry["origin"] = f"{path.name if path in DEFAULT_RULES else path}, [[{table}]] number {number}"
    try:
        rules = msgspec.convert(data, Rules)
    except msgspec.ValidationError as error:
        raise UserError(f"{path}: {error}. The keys are listed in docs/rules.md.") from None
    for guess, pattern in rules.guesses.items():
        try:
            re.compile(pattern)
        except re.error as error:
            raise UserError(f"{path}: the guess `{guess}` is no regular expression: {error}.") from None
    matching: tuple[ClassRule | MemberRule, ...] = (*rules.classes, *rules.members)
    for rule in matching:
        if not rule.match:
            raise UserError(f"{rule.origin}: the key `match` is missing.")
    return rules


def is_from(rule: Rule, paths: Sequence[Path]) -> bool:
    return rule.origin.startswith(tuple(f"{path}, [[" for path in paths))


def _covers(rule: Rule, version: str) -> bool:
    try:
        return SpecifierSet(rule.versions).contains(Version(version).base_version)
    except InvalidSpecifier:
        raise UserError(f'{rule.origin}: `versions` is not a range such as ">=2.16": {rule.versions!r}') from None
