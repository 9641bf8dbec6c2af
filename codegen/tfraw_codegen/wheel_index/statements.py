"""Tells what one C++ statement declares, from its text up to the first `{` or `;`."""

from __future__ import annotations

import re
from collections.abc import Container
from typing import NamedTuple


def _nested(opening: str, closing: str, levels: int) -> str:
    plain = f"[^{opening}{closing}]*"
    inner = f"(?:{_nested(opening, closing, levels - 1)}{plain})*" if levels else ""
    return f"{opening}{plain}{inner}{closing}"


# A statement is cut down to words and these marks: `@` for (...), `^` for <...>, and `$` after the name in (*name).
_POINTER = re.compile(r"\([\w:\s]*[*&]\s*(\w+)\s*\)(?=\s*[(\[])")
_PARENTHESES = re.compile(_nested(r"\(", r"\)", 8))
_ANGLES = re.compile(_nested("<", ">", 8))
_ATTRIBUTE = re.compile(r"\[\[.*?\]\]|(?:__attribute__|__declspec|alignas)\s*@", re.DOTALL)
_CAPITALS = re.compile(r"([A-Z](?<!\w.)[A-Z0-9_]{2,}\b)(\s*@)?(?!\s*::)")
_TEMPLATE = re.compile(r"\s*(?:template\s*\^\s*)*")
_NAMESPACE = re.compile(r"(inline\s+)?namespace\b\s*([\w:]*)\s*(=)?")
_TYPE = re.compile(
    r"(typedef\s+)?(?:(?:static|const|constexpr)\s+)*(class|struct|union|enum(?:\s+(?:class|struct))?)\b"
    r"\s*(?:[A-Z_]+\s+(?!final\b)(?=\w))*((?:(?:::)?\w+\^?(?:::\w+\^?)*)?)(?:\s+final)?\s*(?::(?!:).*)?",
    re.DOTALL,
)
_USING = re.compile(r"using\s+(?:(\w+)\s*=|[\w:^\s]*?(\w*)\^?::\s*(\w+)\s*$)")
_DECLARATOR_END = re.compile(r"[@$=\[,]|(?<!:):(?!:)|$")
_NAMED = re.compile(r"(.*[\s*&^])?((?:\w+\^?::\s*)*~?\w+)(\^?)", re.DOTALL)
_NO_DECLARATION = re.compile(r"(?:friend|static_assert|template|extern\s+template|using)\b|,|:(?!:)|$")
_NO_SYMBOL = re.compile(r"\b(?:inline|constexpr)\b|=")


class Statement(NamedTuple):
    kind: str
    name: str = ""  # With the qualifiers that it is written with.
    is_template: bool = False
    needs_symbol: bool = False  # It is defined elsewhere.
    is_typedef: bool = False


NOTHING = Statement("")


def read_statement(text: str, has_body: bool, macros: Container[str]) -> Statement:
    text = _outline(text, macros)
    templates = _TEMPLATE.match(text)
    assert templates
    is_template, text = "^" in templates[0], text[templates.end() :].rstrip()
    if has_body and text == "extern":
        return Statement("namespace")
    if match := _NAMESPACE.match(text):
        if match[3]:
            return Statement("alias", match[2])
        return Statement("namespace", "" if match[1] else match[2]) if match[1] or match[2] else NOTHING
    if (match := _TYPE.fullmatch(text)) and (has_body or not match[1]):
        is_declared = has_body and "^" not in match[3]
        kind = re.sub(r"\s+\w+", " class", match[2])
        return Statement(kind, match[3], is_template, is_typedef=bool(match[1])) if is_declared else NOTHING
    if match := _USING.match(text):
        inherits_constructors = match[3] and match[2] == match[3]
        return NOTHING if inherits_constructors else Statement("alias", match[1] or match[3])
    return NOTHING if _NO_DECLARATION.match(text) else _declarator(text, has_body, is_template)


def _outline(text: str, macros: Container[str]) -> str:
    def without_macro(match: re.Match[str]) -> str:
        # A call in capitals with an underscore is a macro, even if the wheel lacks the header that defines it.
        return " " if "_" in match[1] and (match[2] or match[1] in macros) else match[0]

    if "(" in text:
        text = _PARENTHESES.sub("@", _POINTER.sub(r" \1$", text) if text.count("(") > 1 else text)
    if "<" in text:
        text = _ANGLES.sub("^", text.replace("->", " ").replace("<<", " "))
    if "[[" in text or "__" in text or "alignas" in text:
        text = _ATTRIBUTE.sub(" ", text)
    return _CAPITALS.sub(without_macro, text).replace("decltype@", "auto ")


def _declarator(text: str, has_body: bool, is_template: bool) -> Statement:
    end = _DECLARATOR_END.search(text)
    assert end
    before = text[: end.start()].rstrip()
    named = _NAMED.fullmatch(before)
    if not named or named[3] or re.search(r"\boperator\b", before):
        return NOTHING
    type_, name = (named[1] or "").split(), re.sub(r"[\s^]", "", named[2])
    if "typedef" in type_:
        return Statement("alias", name)
    needs_symbol = not (has_body or is_template or _NO_SYMBOL.search(text))
    if end[0] == "@":
        is_constructor = {*type_} <= {"explicit", "inline", "constexpr", "virtual"}
        return Statement("constructor" if is_constructor else "function", name, is_template, needs_symbol)
    return Statement("variable", name, is_template, needs_symbol and "extern" in type_) if type_ else NOTHING
