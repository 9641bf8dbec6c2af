"""C++ source text, as headers and rules give it."""

from __future__ import annotations

import re

_LITERAL = r""""(?:\\.|[^"\\\n])*"|(?<!\d)'(?:\\.|[^'\\\n])+'"""
_COMMENT = r"/\*.*?\*/|//[^\n]*"
# Literals come first, so that what is inside them is left alone.
_LITERAL_OR_GAP = re.compile(rf"({_LITERAL})|(?:\s|{_COMMENT})+", re.DOTALL)
_LITERAL_OR_COMMENT = re.compile(rf"({_LITERAL})|{_COMMENT}", re.DOTALL)


def on_one_line(code: str) -> str:
    """`code` with one space for each run of white space and comments."""
    return _LITERAL_OR_GAP.sub(lambda match: match[1] or " ", code).strip()


def without_comments(code: str) -> str:
    """Every line stays where it is."""
    return _LITERAL_OR_COMMENT.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), code)


def only_code(code: str) -> str:
    """Without its literals and comments."""
    return _LITERAL_OR_COMMENT.sub(" ", code)


def is_balanced(code: str) -> bool:
    """Whether it closes as many brackets and comments as it opens."""
    code = only_code(code)
    return "/*" not in code and all(code.count(left) == code.count(right) for left, right in ("{}", "()", "[]"))


def qualify(scope: str, name: str) -> str:
    return f"{scope}::{name}" if scope else name
