"""C++ source text, as headers and rules give it."""

from __future__ import annotations

import re

# Literals come first, so that what is inside them is left alone.
_LITERAL_OR_GAP = re.compile(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+')|(?:\s|/\*.*?\*/|//[^\n]*)+""", re.DOTALL)


_LITERAL_OR_COMMENT = re.compile(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+')|/\*.*?\*/|//[^\n]*""", re.DOTALL)


def on_one_line(code: str) -> str:
    """`code` with one space for each run of white space and comments."""
    return _LITERAL_OR_GAP.sub(lambda match: match[1] or " ", code).strip()


def without_comments(code: str) -> str:
    """Every line stays where it is."""
    return _LITERAL_OR_COMMENT.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), code)


def qualify(scope: str, name: str) -> str:
    return f"{scope}::{name}" if scope else name
