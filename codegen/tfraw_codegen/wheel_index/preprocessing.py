"""Reduces a header to its code, line for line, without following includes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

# Each choice starts with a plain character, which lets the search skip ahead. A quote after a digit is a separator.
_COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?<=R")(\w*)\(.*?\)\1"|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'(?<![0-9a-fA-F]')(?:\\.|[^'\\\n])+'""",
    re.DOTALL,
)
_DIRECTIVE = re.compile(r"\n[ \t]*#[ \t]*(\w*)([^\n]*(?:(?<=\\)\n[^\n]*)*)")
_DEFINITION = re.compile(r"#[ \t]*define[ \t]+(\w+)(.*(?:(?<=\\)\n.*)*)")
_OPENS_OR_CLOSES_NAMESPACES = re.compile(r"(\s+namespace \w+ \{)+\s*|(\s+\})+\s*")
_MACRO_NAME = re.compile(r"\s*(\w+)(\(?)")


@dataclass(frozen=True)
class Macros:
    """Those of all headers, since any may be included."""

    names: frozenset[str]
    namespaces: dict[str, str]  # Those that only open or close namespaces, with their text.


def macros_of(texts: Iterable[str]) -> Macros:
    bodies: dict[str, str] = {}
    for text in texts:
        for name, body in _DEFINITION.findall(text):
            bodies.setdefault(name, re.sub(r"/\*.*?\*/|\\\n", " ", body))
    namespaces = {name: body for name, body in bodies.items() if _OPENS_OR_CLOSES_NAMESPACES.fullmatch(body)}
    return Macros(frozenset(bodies), {name: body for name, body in namespaces.items() if "NAMESPACE" in name})


def without_comments(text: str) -> str:
    """Literals go too. The result starts with a line break, so the breaks before a place give its line."""
    return _COMMENT_OR_LITERAL.sub(lambda match: "\n" * match[0].count("\n") or " ", f"\n{text}")


def function_macros(text: str) -> Iterator[tuple[str, int]]:
    """The names and lines of those that the header leaves defined."""
    lines: dict[str, int] = {}
    for directive in _DIRECTIVE.finditer(text):
        if directive[1] in ("define", "undef") and (macro := _MACRO_NAME.match(directive[2])):
            if directive[1] == "undef":
                lines.pop(macro[1], None)
            elif macro[2]:
                lines.setdefault(macro[1], text.count("\n", 0, directive.start() + 1))
    yield from lines.items()


@dataclass
class _Conditional:
    depth: int  # Of brackets, where it starts.
    is_dropped: bool


def without_directives(text: str, macros: Macros) -> str:
    """Keeps every branch of a conditional, unless they would open the same bracket twice."""
    pieces: list[str] = []
    conditionals: list[_Conditional] = []
    depth = position = 0
    for directive in _DIRECTIVE.finditer(text):
        code = text[position : directive.start()]
        if any(conditional.is_dropped for conditional in conditionals):
            code = "\n" * code.count("\n")
        depth += code.count("{") + code.count("(") - code.count("}") - code.count(")")
        pieces += code, "\n" * directive[0].count("\n")
        position = directive.end()
        if directive[1].startswith("if"):
            conditionals.append(_Conditional(depth, directive[2].strip() == "0"))
        elif conditionals and directive[1].startswith("el"):
            conditionals[-1].is_dropped = depth != conditionals[-1].depth
        elif conditionals and directive[1] == "endif":
            conditionals.pop()
    code = "".join(pieces) + text[position:]
    for name, body in macros.namespaces.items():
        if name in code:
            code = re.sub(rf"\b{name}\b", body, code)
    return code
