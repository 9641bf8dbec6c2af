"""The grammar of one Java declaration, as Javadoc prints it and as people abbreviate it.

The parser starts at an offset of a whole page and stops where the declaration does, so a wrapped signature needs no
joining and a description after it is never looked at.
"""

import re
from dataclasses import dataclass

from tfraw_codegen.errors import UserError
from tfraw_codegen.listings.model import FREE_FUNCTION_OWNER, Annotation, ListedParam, Location

MAX_NESTING = 32  # Brackets in one type or annotation.
PRIMITIVES = frozenset({"boolean", "byte", "char", "double", "float", "int", "long", "short", "void"})
_MODIFIER_WORDS = "public|protected|private|static|final|abstract|native|default|synchronized|volatile|transient|sealed"
_PACKAGE_ROOTS = frozenset({"com", "java", "javax", "org"})

_WORD = r"[^\W\d][\w$]*"
_SPACE = re.compile(r"\s*")
_MODIFIER = re.compile(rf"(?:{_MODIFIER_WORDS})(?![\w$.(])")
_CLASS_KEYWORD = re.compile(r"(?:class|@?interface|enum)(?![\w$.(])")
_NEW = re.compile(r"new(?=[ \t])")
_IDENTIFIER = re.compile(_WORD)
_NAME = re.compile(rf"{_WORD}(?:(?:\.|::|#){_WORD})*")
_SEPARATOR = re.compile(r"\.|::|#")
_ANNOTATION_START = re.compile(r"@(?!interface\b)")
_STRING = re.compile(r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"')
_LITERAL = re.compile(r"'(?:\\.[0-9a-f]*|[^'\\\n])'|[-+]?[\w$.]+(?:[-+]\d+\w?)?(?:(?:\[\]| )\.class)?")
_ARGUMENT_NAME = re.compile(rf"({_WORD})\s*=")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_BOUND = re.compile(r"(?:extends|super)\b")
_DIMENSION = re.compile(r" *(\[ *\]|\.\.\.)")
_OPEN = re.compile(r" *\(")
_ANY_PARAMS = re.compile(r" *\( *\.\.\. *\)")
_OPEN_GENERIC = re.compile(r" *<")
_SAME_LINE_WORD = re.compile(r"[ \t]+(?=[^\W\d])")


class Unreadable(Exception):
    """The text is not the declaration that was asked for."""


@dataclass(frozen=True)
class Prefix:
    annotations: tuple[Annotation, ...] = ()
    modifiers: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Declaration:
    prefix: Prefix
    type: str | None
    path: tuple[str, ...]  # The name with its qualifiers.
    params: tuple[ListedParam, ...] | None  # None without parentheses.
    keyword: str | None = None  # "new", or "class" for any kind of class.
    any_params: bool = False  # `(...)`

    @property
    def names_its_params(self) -> bool:
        """Javadoc names the parameters of a member, and leaves them out in a link to one."""
        return self.params is not None and all(param.name for param in self.params)


def without_package(path: tuple[str, ...]) -> tuple[str, ...]:
    lower = next((index for index, part in enumerate(path) if not part[0].islower()), len(path))
    if path[0] not in _PACKAGE_ROOTS and not 2 <= lower < len(path):
        return path
    if path[lower - 2 : lower] == ("global", FREE_FUNCTION_OWNER):
        lower -= 1  # That is the class of free functions, not a package.
    return path[min(lower, len(path) - 1) :]


class Parser:
    """A cursor in a text. After `Unreadable`, `position` is where reading stopped."""

    def __init__(self, text: str, location: Location, position: int = 0) -> None:
        self.text = text
        self.location = location
        self.position = position

    def declaration(self) -> Declaration:
        """`[annotations] [modifiers] [type] name[(parameters)]`, or the head of a class."""
        prefix = self.prefix()
        if self._take(_CLASS_KEYWORD):
            return Declaration(prefix, None, self.path(), None, "class")
        if self._take(_NEW):
            return self._named(prefix, None, "new")
        self._skip_space()
        start = self.position
        type_: str | None = self.type()
        # Only a line that began with a modifier or an annotation may wrap between the type and the name.
        wraps = prefix != Prefix() and self.text.startswith("\n", self.position) and self._call_follows()
        if not wraps and not _SAME_LINE_WORD.match(self.text, self.position):
            self.position, type_ = start, None
        return self._named(prefix, type_, None)

    def prefix(self) -> Prefix:
        """Annotations, modifiers and type parameters, in any order."""
        annotations: list[Annotation] = []
        modifiers: set[str] = set()
        while True:
            if self._take(_ANNOTATION_START):
                annotations.append(self._annotation(0))
            elif modifier := self._take(_MODIFIER):
                modifiers.add(modifier)
            elif self._accept("<"):
                self._type_arguments(1)
            else:
                return Prefix(tuple(annotations), frozenset(modifiers))

    def path(self) -> tuple[str, ...]:
        name = self._take(_NAME)
        if not name:
            raise Unreadable("expected a name")
        return tuple(_SEPARATOR.split(name))

    def type(self, depth: int = 0) -> str:
        parts = [".".join(without_package(self.path()))]
        if self.adjacent(_OPEN_GENERIC):
            parts.append(self._type_arguments(depth + 1))
        return "".join(parts) + self._dimensions()

    def params(self) -> tuple[ListedParam, ...] | None:
        if not self.adjacent(_OPEN):
            return None
        if self._accept(")"):
            return ()
        params = [self._param()]
        while self._accept(","):
            params.append(self._param())
        self._expect(")", "expected ',' or ')' after a parameter")
        return tuple(params)

    def _named(self, prefix: Prefix, type_: str | None, keyword: str | None) -> Declaration:
        path = self.path()
        if self.adjacent(_ANY_PARAMS):
            return Declaration(prefix, type_, path, (), keyword, any_params=True)
        return Declaration(prefix, type_, path, self.params(), keyword)

    def _param(self) -> ListedParam:
        prefix = self.prefix()
        if prefix.modifiers - {"final"}:
            raise Unreadable("expected a parameter")
        type_ = self.type()
        name = self._take(_IDENTIFIER) or ""
        if name in PRIMITIVES:
            raise Unreadable("expected a parameter's name after its Java type")
        return ListedParam(type_ + self._dimensions(), name, prefix.annotations)

    def _dimensions(self) -> str:
        parts = []
        while dimension := self.adjacent(_DIMENSION):
            parts.append(dimension.replace(" ", ""))
        return "".join(parts)

    def _type_arguments(self, depth: int) -> str:
        self._check_depth(depth)
        arguments = [self._type_argument(depth)]
        while self._accept(","):
            arguments.append(self._type_argument(depth))
        self._expect(">", "expected ',' or '>' in a generic type")
        return f"<{','.join(arguments)}>"

    def _type_argument(self, depth: int) -> str:
        while self._take(_ANNOTATION_START):
            self._annotation(depth)
        words = ["?" if self._accept("?") else self.type(depth)]
        if bound := self._take(_BOUND):
            words += [bound, self.type(depth)]
            while self._accept("&"):
                words += ["&", self.type(depth)]
        return " ".join(words)

    def _annotation(self, depth: int) -> Annotation:
        name = self.path()[-1]
        if not self.adjacent(_OPEN):
            return Annotation(name)
        arguments = self._values(")", depth + 1)
        if len(arguments) != 1:
            return Annotation(name, ",".join(arguments) or None)
        value = arguments[0].removeprefix("value=")
        return Annotation(name, _unquote(value) if _STRING.fullmatch(value) else value)

    def _values(self, closer: str, depth: int) -> list[str]:
        self._check_depth(depth)
        if self._accept(closer):
            return []
        values = [self._value(depth)]
        while self._accept(","):
            values.append(self._value(depth))
        self._expect(closer, f"expected ',' or '{closer}' in an annotation")
        return values

    def _value(self, depth: int) -> str:
        label = "".join((self._take(_ARGUMENT_NAME) or "").split())
        if self._accept("{"):
            return label + "{" + ",".join(self._values("}", depth + 1)) + "}"
        if self._take(_ANNOTATION_START):
            name = self.path()[-1]
            arguments = f"({','.join(self._values(')', depth + 1))})" if self.adjacent(_OPEN) else ""
            return f"{label}@{name}{arguments}"
        if literal := self._take(_STRING) or self._take(_LITERAL):
            return label + literal
        raise Unreadable("expected an annotation's value")

    def _call_follows(self) -> bool:
        ahead = Parser(self.text, self.location, self.position)
        return bool(ahead._take(_NAME) and ahead.adjacent(_OPEN))

    def _skip_space(self) -> None:
        self.adjacent(_SPACE)

    def adjacent(self, pattern: re.Pattern[str]) -> str | None:
        """Consumes a match that starts right here."""
        match = pattern.match(self.text, self.position)
        if not match:
            return None
        self.position = match.end()
        return match.group()

    def _take(self, pattern: re.Pattern[str]) -> str | None:
        self._skip_space()
        return self.adjacent(pattern)

    def _accept(self, symbol: str) -> bool:
        self._skip_space()
        found = self.text.startswith(symbol, self.position)
        self.position += found
        return found

    def _expect(self, symbol: str, message: str) -> None:
        if not self._accept(symbol):
            raise Unreadable(message)

    def _check_depth(self, depth: int) -> None:
        if depth > MAX_NESTING:
            raise UserError(
                f"{self.location}: brackets nest more than {MAX_NESTING} deep. Remove that line or simplify it."
            )


def _unquote(literal: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match.group(1)
        if len(code) > 1:
            return chr(int(code[1:], 16))
        return {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}.get(code, code)

    # Java escapes a character beyond U+FFFF as two surrogates.
    return _ESCAPE.sub(character, literal[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
