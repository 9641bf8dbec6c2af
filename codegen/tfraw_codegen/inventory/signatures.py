"""Reduces a declaration to what a caller can notice."""

from __future__ import annotations

import re
from typing import NamedTuple

from tfraw_codegen.manifest import Declared

# Names that TensorFlow has moved between without changing what they mean.
_SAME = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\babsl::lts_\w+::", "absl::"),
        (r"\bstd::basic_(string|string_view)<char>", r"std::\1"),
        (r"\b(?:absl|std)::(optional|nullopt|variant|monostate|string_view)\b", r"\1"),
        (r"(?<![\w>])(?:::)?(?:tensorflow|tsl|absl)::", ""),
        (r"\blong long\b", "long"),
    )
]
_QUALIFIERS = re.compile(r"(?:\w*::)+|\s+")


class Signature(NamedTuple):
    type: str  # The result's, or the field's; an enumerator's value.
    params: tuple[str, ...] | None
    const: bool
    static: bool
    defaults: tuple[str, ...]


def signature_of(declared: Declared) -> Signature:
    params = None if declared.params is None else tuple(plain_name(param.type) for param in declared.params)
    defaults = tuple(_default(param.default) for param in declared.params or ())
    return Signature(plain_name(declared.type), params, declared.const, declared.static, defaults)


def plain_name(text: str) -> str:
    for pattern, replacement in _SAME:
        text = pattern.sub(replacement, text)
    return text


def _default(source: str) -> str:
    return source if '"' in source else _QUALIFIERS.sub("", plain_name(source))
