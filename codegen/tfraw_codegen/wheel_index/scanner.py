"""Finds a header's declarations by following its braces.

libclang does not serve here. On a sample of TensorFlow 2.22's 5,190 headers it took 1.7 s for each, which is over two
hours for the wheel. Without following includes it took 3 ms for each, but lost a sixth of the classes and functions.
tree-sitter's parse alone takes four times as long as this scan, and has errors in a third of the headers.
This scan takes under ten seconds for them all.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from tfraw_codegen.wheel_index.preprocessing import Macros, function_macros, without_comments, without_directives
from tfraw_codegen.wheel_index.statements import Statement, read_statement

_DELIMITER = re.compile(r"[{};]")
_LAST_ACCESS = re.compile(r".*\b(public|protected|private)\s*:(?!:)", re.DOTALL)
_PARENTHESES = re.compile(r"\([^()]*\)")
_ENUMERATOR = re.compile(r"(?:^|,)\s*([A-Za-z_]\w*\b)(?!\s*\()")
_TYPEDEF_NAME = re.compile(r"\s*(\w+)\s*[;,]")
_NESTED_TYPE = re.compile(r"\s*(?:using|typedef|enum \w)")
_OUTER_TYPE = re.compile(r"[\sA-Z_]*(?:using|typedef|enum|class|struct|namespace|extern\s*$)")
_MACRO_CALL = re.compile(r"\n[A-Z][A-Z0-9_]+\(([^()]*)")
# Not listed: they only tell which names need a symbol.
CONSTRUCTOR, DEFINITION = "constructor", "definition"


class Found(NamedTuple):
    name: str
    kind: str
    line: int
    needs_symbol: bool = False


@dataclass
class _Scope:
    prefix: str  # Empty, or ending in `::`.
    is_class: bool = False
    is_public: bool = True
    is_template: bool = False


def scan(text: str, macros: Macros, *, types_only: bool = False) -> list[Found]:
    """The public declarations. `types_only` leaves out functions and variables."""
    text = without_comments(text)
    code = without_directives(text, macros)
    scanner = _Scanner(code, macros, types_only)
    scanner.run()
    # A macro that is given a function's name may write its body.
    given = set(re.findall(r"\w+", " ".join(_MACRO_CALL.findall(code))))
    found = [
        each._replace(needs_symbol=False) if each.name.rpartition(":")[2] in given else each for each in scanner.found
    ]
    return [*found, *(Found(name, "macro", line) for name, line in function_macros(text))]


class _Scanner:
    def __init__(self, code: str, macros: Macros, types_only: bool) -> None:
        self.found: list[Found] = []
        self._code = code
        self._macros = macros.names
        self._types_only = types_only
        self._scopes = [_Scope("")]
        self._counted = self._line = 0

    def run(self) -> None:
        code = self._code
        start = position = 0
        while delimiter := _DELIMITER.search(code, position):
            sign, position = delimiter[0], delimiter.end()
            text = code[start : position - 1]
            if sign == "}":
                if len(self._scopes) > 1:
                    self._scopes.pop()
            elif text.count("(") > text.count(")"):  # A default argument, or a macro's.
                position = self._after_block(position) if sign == "{" else position
                continue
            else:
                is_entered = self._read(text, start, position, sign == "{")
                if sign == "{" and not is_entered:
                    position = self._after_block(position)
            start = position

    def _after_block(self, position: int) -> int:
        depth = 1
        while depth:
            close = self._code.find("}", position)
            if close < 0:
                return len(self._code)
            depth += self._code.count("{", position, close) - 1
            position = close + 1
        return position

    def _read(self, text: str, start: int, end: int, has_body: bool) -> bool:
        """Whether the statement opens a scope to go into."""
        scope = self._scopes[-1]
        if scope.is_class and ("public" in text or "private" in text or "protected" in text):
            label = _LAST_ACCESS.match(text)
            if label:
                scope.is_public = label[1] == "public"
                text, start = text[label.end() :], start + label.end()
        if not scope.is_public or (self._types_only and not _may_be_type(text, scope)):
            return False
        statement = read_statement(text, has_body, self._macros)
        kind, name = statement.kind, statement.name
        if kind == "namespace":
            if name:
                self._add(scope.prefix, name, kind, start)
            self._scopes.append(_Scope(f"{scope.prefix}{name}::" if name else scope.prefix))
            return has_body
        if kind in ("class", "struct", "union", "enum", "enum class"):
            return self._read_type(statement, start, end)
        if "::" in name:
            self._add(scope.prefix, name, DEFINITION, start)
        elif kind and (kind != CONSTRUCTOR or f"::{scope.prefix}".endswith(f"::{name.lstrip('~')}::")):
            self._add(
                scope.prefix, name, _kind(statement, scope), start, statement.needs_symbol and not scope.is_template
            )
        return False

    def _read_type(self, statement: Statement, start: int, end: int) -> bool:
        scope, name = self._scopes[-1], statement.name
        is_enum = statement.kind.startswith("enum")
        alias = _TYPEDEF_NAME.match(self._code, self._after_block(end)) if statement.is_typedef else None
        name = name or (alias[1] if alias else "")
        if name:
            kind = "enum" if is_enum else "class template" if statement.is_template else "class"
            self._add(scope.prefix, name, kind, start)
        if alias and alias[1] != name:
            self._add(scope.prefix, alias[1], "alias", alias.start())
        inner = f"{scope.prefix}{name}::"
        if is_enum:
            body = _PARENTHESES.sub("()", self._code[end : self._after_block(end) - 1])
            for enumerator in _ENUMERATOR.findall(body):
                self._add(inner if statement.kind == "enum class" else scope.prefix, enumerator, "enumerator", end)
        elif name:
            self._scopes.append(
                _Scope(inner, True, statement.kind != "class", scope.is_template or statement.is_template)
            )
        return bool(name) and not is_enum

    def _add(self, prefix: str, name: str, kind: str, start: int, needs_symbol: bool = False) -> None:
        position = self._place_of(name.rpartition(":")[2], start)
        if position >= self._counted:
            self._line += self._code.count("\n", self._counted, position)
        else:
            self._line -= self._code.count("\n", position, self._counted)
        self._counted = position
        self.found.append(Found(prefix + name, kind, self._line, needs_symbol))

    def _place_of(self, word: str, start: int) -> int:
        code = self._code
        position = code.find(word, start)
        while position > 0 and any(
            f"_{code[at : at + 1] or ' '}".isidentifier() for at in (position - 1, position + len(word))
        ):
            position = code.find(word, position + 1)
        return max(position, start)


def _may_be_type(text: str, scope: _Scope) -> bool:
    return "(" not in text and bool((_NESTED_TYPE if scope.is_class else _OUTER_TYPE).match(text))


def _kind(statement: Statement, scope: _Scope) -> str:
    if statement.kind == "function":
        return ("method" if scope.is_class else "function") + (" template" if statement.is_template else "")
    return "field" if statement.kind == "variable" and scope.is_class else statement.kind
