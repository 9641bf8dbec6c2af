"""Rewrites a text of C++ so that later add-ons can include it, and still share its variables.

A text may define anything, as a source file does. Included a second time, it would get a second copy of each variable,
and register its ops again. Every edit keeps the lines where they are.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from clang.cindex import Cursor, CursorKind

from tfraw_codegen.headers.parse import Parsed, kind_of
from tfraw_codegen.headers.type_reader import SCOPE_KINDS

_TOKEN = re.compile(rb"""R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|//[^\n]*|/\*.*?\*/|\w+|\S""", re.DOTALL)
_DEFINING_KINDS = (
    CursorKind.CLASS_DECL, CursorKind.CLASS_TEMPLATE, CursorKind.FUNCTION_DECL, CursorKind.FUNCTION_TEMPLATE,
    CursorKind.STRUCT_DECL, CursorKind.VAR_DECL,
)  # fmt: skip
_Edit = tuple[int, int, bytes]


def shared_forms(parsed: Parsed, path: str, text: bytes, tag: str) -> tuple[bytes, bytes]:
    """The text to compile, and the one for later add-ons. `tag` keeps its private names from those of other texts."""
    edits: dict[int, _Edit] = {}
    registrations: dict[int, _Edit] = {}
    for cursor, is_private in _declarations(parsed.unit.cursor, path, False):
        start, name = cursor.extent.start.offset, cursor.location.offset
        is_variable = kind_of(cursor) == CursorKind.VAR_DECL
        words = {token[0]: token for token in _TOKEN.finditer(text, start, name)}
        if kind_of(cursor) == CursorKind.NAMESPACE:
            edits[start] = (start, start + len("namespace"), f"inline namespace {tag}".encode())
        elif not text.startswith(cursor.spelling.encode(), name):  # A macro made it.
            if is_variable:
                end = _end_of_macro(text, start)
                registrations[start] = (start, end, re.sub(rb"[^\n]", b" ", text[start:end]))
        elif b"constexpr" not in words and (b"static" in words or (is_variable and cursor.is_definition())):
            static = words.get(b"static")
            marks = f'[[gnu::abi_tag("{tag}")]] ' if static and not is_private else ""
            rest = text[start : static.start()] if static else b""
            added = (marks + ("" if b"inline" in words else "inline ")).encode()
            edits[start] = (start, static.end() if static else start, added + rest)
    return _edited(text, edits), _edited(text, edits | registrations)


def defined_names(parsed: Parsed, path: str) -> tuple[str, ...]:
    """What the text declares in its namespaces, with their names before it."""

    def names_in(scope: Cursor, prefix: str) -> Iterator[str]:
        for cursor in scope.get_children():
            if cursor.location.file is None or cursor.location.file.name != path:
                continue
            if (kind := kind_of(cursor)) in SCOPE_KINDS:
                yield from names_in(cursor, f"{prefix}{cursor.spelling}::" if cursor.spelling else prefix)
            elif kind in _DEFINING_KINDS and cursor.spelling.isidentifier():
                yield prefix + cursor.spelling

    return tuple(dict.fromkeys(names_in(parsed.unit.cursor, "")))


def _declarations(scope: Cursor, path: str, is_private: bool) -> Iterator[tuple[Cursor, bool]]:
    """The unnamed namespaces of the file, and its variables and functions outside classes."""
    for cursor in scope.get_children():
        file, kind = cursor.location.file, kind_of(cursor)
        if file is None or file.name != path:
            continue
        is_unnamed = kind == CursorKind.NAMESPACE and not cursor.spelling
        if is_unnamed or kind in (CursorKind.VAR_DECL, CursorKind.FUNCTION_DECL):
            yield cursor, is_private
        if kind in SCOPE_KINDS:
            yield from _declarations(cursor, path, is_private or is_unnamed)


def _end_of_macro(text: bytes, start: int) -> int:
    """Past `NAME(...)` and the calls that are chained to it."""
    depth, end = 0, None
    for token in _TOKEN.finditer(text, start):
        word = token[0]
        if word.startswith((b"//", b"/*")):
            continue
        if depth == 0 and (word == b";" or (end is not None and word != b".")):
            return token.start() if end is None else end
        depth += (word == b"(") - (word == b")")
        end = token.end() if word == b")" and depth == 0 else None
    return len(text)


def _edited(text: bytes, edits: dict[int, _Edit]) -> bytes:
    for start, end, new in sorted(edits.values(), reverse=True):
        text = text[:start] + new + text[end:]
    return text
