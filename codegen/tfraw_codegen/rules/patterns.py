"""How rules name things: patterns for members, selectors for parameters, and placeholders in code."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Sequence

from tfraw_codegen.cpp.declarations import Function

CONSTRUCTOR = "new"
RECEIVER = "self"
PLACEHOLDER = re.compile(r"\$(\w+)")


@functools.cache
def glob(pattern: str) -> re.Pattern[str]:
    """`*` stands for any text, `{a,b}` for either, and `\\*` for a star. Unpaired braces make it plain text."""
    special = {"*": ".*", "{": "(?:", "}": ")", "\\*": r"\*"}
    parts, depth = [], 0
    for token in re.findall(r"\\\*|.", pattern):
        depth += (token == "{") - (token == "}")
        if depth < 0:
            break
        parts.append("|" if token == "," and depth > 0 else special.get(token) or re.escape(token))
    return re.compile("".join(parts) if depth == 0 else re.escape(pattern))


def matches(patterns: Sequence[str], text: str) -> bool:
    return any(glob(pattern).fullmatch(text) for pattern in patterns)


def picks(selectors: Sequence[str], function: Function, short: Callable[[str], str]) -> set[str]:
    """The parameters that fit by name, position or type. `short` spells a type as rules do."""
    return {
        param.name
        for index, param in enumerate(function.params if selectors else ())
        if any(matches(selectors, text) for text in (param.name, str(index), short(str(param.type))))
    }
