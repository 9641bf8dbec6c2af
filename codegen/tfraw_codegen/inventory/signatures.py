"""Reduces a declaration, as the generator prints it, to what a caller can notice."""

from __future__ import annotations

import re
from typing import NamedTuple

# Spellings that TensorFlow has moved between without changing what they mean.
_SAME = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\babsl::lts_\w+::", "absl::"),
        (r"\bstd::basic_(string|string_view)<char>", r"std::\1"),
        (r"\b(?:absl|std)::(optional|nullopt|variant|monostate|string_view)\b", r"\1"),
        (r"(?<![\w>])(?:::)?(?:tensorflow|tsl|absl)::", ""),
        (r"\blong long\b", "long"),
        (r"^(static )?virtual ", r"\1"),
    )
]
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|<<|->|.""", re.DOTALL)
_PARAMETER_NAME = re.compile(r" \w+$")
_QUALIFIERS = re.compile(r"(?:\w*::)+|\s+")
_DEPTH = {"(": 1, "<": 1, "[": 1, "{": 1, ")": -1, ">": -1, "]": -1, "}": -1}


class Signature(NamedTuple):
    head: str  # The result and the name; all of a field.
    params: tuple[str, ...] | None
    const: bool
    defaults: tuple[str, ...]


def signature_of(declaration: str, name: str) -> Signature:
    """`name` is the member's own, which tells its parameter list from brackets in its type."""
    declaration, name = _plain(declaration), _plain(name)
    opening = re.search(rf"(?<!\w){re.escape(name)}\(", declaration)
    if opening is None or not declaration.endswith((")", ") const")):
        return Signature(declaration, None, False, ())
    inside, _, after = declaration[opening.end() :].rpartition(")")
    params = [param.partition(" = ") for param in _split(inside)]
    return Signature(
        head=declaration[: opening.end() - 1],
        params=tuple(_PARAMETER_NAME.sub("", typed) for typed, _, _ in params),
        const=bool(after),
        defaults=tuple(_default(text) for _, _, text in params),
    )


def _plain(text: str) -> str:
    for pattern, replacement in _SAME:
        text = pattern.sub(replacement, text)
    return text


def _default(source: str) -> str:
    return source if '"' in source else _QUALIFIERS.sub("", source)


def _split(params: str) -> list[str]:
    parts, depth = [""], 0
    for token in _TOKEN.findall(params):
        depth = max(0, depth + _DEPTH.get(token, 0))
        if token == "," and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts if part]
