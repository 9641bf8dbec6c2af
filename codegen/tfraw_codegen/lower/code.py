"""C++ that rules give, read once: its text, what its placeholders stand for, and the helpers that it names."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.source import on_one_line
from tfraw_codegen.cpp.types import Named, Type
from tfraw_codegen.rules.patterns import PLACEHOLDER

_HELPER = re.compile(r"\btfraw::(\w+)::")


@dataclass(frozen=True, slots=True)
class Operand:
    """An input by its position, or something else that the code's place offers."""

    source: int | Literal["arguments", "result", "failure"]
    pointee: bool = False  # What it points to.


@dataclass(frozen=True, slots=True)
class Code:
    parts: tuple[str | Operand, ...]
    helpers: frozenset[str] = frozenset()  # Namespaces below `tfraw::`.


def read_code(text: str, operands: Mapping[str, Operand]) -> Code | None:
    """None if it is empty or names a parameter that is not there: it is then meant for other overloads."""
    pieces, helpers = _split(text)
    if not text or not all(name in operands for name in pieces[1::2]):
        return None
    return Code(tuple(operands[piece] if index % 2 else piece for index, piece in enumerate(pieces)), helpers)


@functools.lru_cache(maxsize=4096)
def _split(text: str) -> tuple[list[str], frozenset[str]]:
    line = on_one_line(text)
    return PLACEHOLDER.split(line), frozenset(_HELPER.findall(line))


def helpers_named_in(text: str) -> frozenset[str]:
    return _split(text)[1]


def helpers_declaring(mentioned: Iterable[Type]) -> frozenset[str]:
    """The namespaces below `tfraw::` that these types come from."""
    names = (part.name.split("::") for type_ in mentioned for part in types.walk(type_) if isinstance(part, Named))
    return frozenset(name[1] for name in names if name[0] == "tfraw" and len(name) > 2)
