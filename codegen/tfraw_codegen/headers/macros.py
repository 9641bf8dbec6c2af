"""Finds the macros that the selected headers define. Probes after the headers tell what each one is."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tfraw_codegen.cpp.declarations import Place
from tfraw_codegen.cpp.source import is_balanced, on_one_line, only_code, without_comments
from tfraw_codegen.headers.request import HeaderRequest

NAMESPACE = "tfraw_macros"
QUALIFIED_NAME = re.compile(r"(?:::)?[^\W\d]\w*(?:::\w+)*")
_DEFINITION = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(\([^)]*\))?((?:.*\\\r?\n)*.*)", re.MULTILINE)
_INNERMOST_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|<[^<>]*>")


@dataclass(frozen=True)
class Macro:
    name: str
    parameters: str
    body: str
    place: Place
    may_be_probed: bool  # Otherwise it could take the probes after it along.

    def probes(self, number: int) -> Iterator[str]:
        """`d` shows that it is defined, `v` that it is a constant, and `t` that it is a type."""
        yield f"#ifdef {self.name}"
        yield f"namespace {NAMESPACE} {{ using d{number} = void; }}"
        if self.may_be_probed:
            yield f"namespace {NAMESPACE} {{ constexpr auto v{number} = ({self.name}); }}"
            if QUALIFIED_NAME.match(self.body) and "(" not in self.body:
                yield f"namespace {NAMESPACE} {{ using t{number} = {self.name}; }}"
        yield "#endif"


def macros_of(request: HeaderRequest) -> list[Macro]:
    """Without those that stand for nothing, as an include guard does."""
    found = [definition for header in request.selected for definition in _definitions(header, request)]
    unsafe = {name for name, _, body, _ in found if not _is_self_contained(body)}
    while more := {name for name, _, body, _ in found if not unsafe.isdisjoint(_words(body))} - unsafe:
        unsafe |= more
    macros: dict[str, Macro] = {}
    for name, parameters, body, place in found:
        if body and body != name:
            macros.setdefault(name, Macro(name, parameters, body, place, not parameters and name not in unsafe))
    return list(macros.values())


def _definitions(header: str, request: HeaderRequest) -> Iterator[tuple[str, str, str, Place]]:
    path = next((folder / header for folder in request.include_dirs if (folder / header).is_file()), None)
    raw = path.read_text("utf-8", "replace") if path else ""
    text = without_comments(raw) if any(body.strip() for _, _, body in _DEFINITION.findall(raw)) else ""
    for match in _DEFINITION.finditer(text):
        body = on_one_line(re.sub(r"\\\r?\n", " ", match[3]))
        yield match[1], match[2] or "", body, Place(header, text.count("\n", 0, match.start()) + 1)


def _words(body: str) -> list[str]:
    return re.findall(r"\w+", only_code(body))


def _is_self_contained(body: str) -> bool:
    code = only_code(body)
    if re.search(r'[{};"#]|\b_Pragma\b', code) or not is_balanced(code):
        return False
    while (shorter := _INNERMOST_BRACKETS.sub("", code)) != code:
        code = shorter
    return "," not in code  # A list would pass for its last item.
