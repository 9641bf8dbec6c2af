"""The qualified names behind the symbols that the wheel's libraries export."""

from __future__ import annotations

import re
from collections.abc import Iterable

# A function or variable, or a class's vtable or typeinfo. Later parts of a symbol may refer back, but these cannot.
_START = re.compile(r"_Z(?:T[VI])?(N[rVKRO]*)?(?=\d)")
_LENGTH = re.compile(r"(B?)(\d+)")
_INLINE_NAMESPACE = re.compile(r"lts_[\d_]+")


def exported_names(symbols: Iterable[str]) -> set[str]:
    """With every class and namespace around them. A name ends where template arguments start."""
    names: set[str] = set()
    for symbol in symbols:
        name = _qualified(symbol) if symbol.startswith("_Z") else symbol
        while name and name not in names:
            names.add(name)
            name = name.rpartition("::")[0]
    return names


def _qualified(symbol: str) -> str:
    start = _START.match(symbol)
    if not start:
        return ""
    parts = []
    position = start.end()
    while length := _LENGTH.match(symbol, position):
        position = length.end() + int(length[2])
        part = symbol[length.end() : position]
        if not length[1] and not _INLINE_NAMESPACE.fullmatch(part):  # `B` starts an ABI tag.
            parts.append(part)
        if not start[1]:
            break
    return "::".join(parts)
