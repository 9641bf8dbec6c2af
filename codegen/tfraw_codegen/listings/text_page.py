"""Reads a Javadoc page that was copied from a browser or converted to Markdown-like text.

Text has lost the markup that sets descriptions apart, so a signature counts only where Javadoc puts one: at the start
of a row in a summary table, or as a declaration in the details.
"""

import re
from dataclasses import dataclass, replace
from typing import Literal

from tfraw_codegen.listings.collector import Collector, class_name, problem, to_class, to_page_member
from tfraw_codegen.listings.model import ListedMember, Listing, Problem
from tfraw_codegen.listings.syntax import Declaration, Parser, Prefix, Unreadable
from tfraw_codegen.listings.text import Lines

_TOPIC = r"(?:Nested Class|Enum Constant|Field|Constructor|Method)"
_SECTION = re.compile(rf"{_TOPIC} (?:Summary|(?P<details>Details?))(?: Link icon)?")
_INHERITED = re.compile(
    r"(?:Nested classes/interfaces|Fields|Methods) (?:inherited from|declared in) (?:class|interface)"
)
_CAPTION = re.compile(r"(?:Methods|Fields|Constructors|Subclasses|Classes) (?:in|of) [a-z]\w*\.[\w.]+ |Copyright ")
_USES_TITLE = re.compile(r"Uses of (?:Class|Interface|Enum|[\w.]+ in [\w.]+$)")
_CLASS_TITLE = re.compile(r"(?:Class|Interface|Enum(?: Class)?) ([^\W\d]\w*(?:\.[^\W\d]\w*)*)(?:<.*>)?")
_PUBLIC_CLASS = re.compile(r"\bpublic (?:\w+ ){0,3}(?:class|@?interface|enum) ")
_HEADER = re.compile(
    r"(?P<first>Modifier(?: and Type)? )?(?P<topic>Method|Field|Constructor|Class|Interface|Enum Constant|Package)"
    r"(?P<last>(?: and)? Description)?"
)
_HEADER_AFTER_CAPTION = re.compile(rf"(?=Modifier and Type |Constructor and ){_HEADER.pattern}$")
_TABLE_RULE = re.compile(r"[-=:|\s]+")
_DECLARATION_START = re.compile(r"\.? ?(?=(?:public|protected)\s|@[\w.]*[A-Z])")
_DECLARATION_END = re.compile(r"(?:throws\b[\w$., ]*)?[;|]?")
_CLASS_END = re.compile(r"(?:(?:<|extends\b|implements\b)[^{]*)?")
_CALL = re.compile(r"[\w$.]+(?:(?<=\.)\s+[\w$]+)? ?\(")
# A class-use page prints the owner as a label, which converters set apart from the name.
_OWNER_LABEL = re.compile(r"[^\W\d]\w*(?:\.[^\W\d]\w*)*\.\s+(?=[\w$]+(?:\(|$))", re.MULTILINE)
_ROW_WITH_CALL = re.compile(r"[^\t|]*[\t|][\s|]*[\w$.]+\(")
_CELL_GAP = re.compile(r"[ \t|]*")
_CONSTRUCTOR_MODIFIER_CELL = re.compile(r"protected\b[ \t|]*")
_NAME_CELL = re.compile(r"(?!(?:int|long|boolean)\b)(?:[\w$.]+\. )?[\w$.]*[\w$](?:<[^|]*>)?(?: ?[\t|]|$)")
_CLASS_CELL = re.compile(r"(?:class|interface|enum)\b")
_DESCRIPTION_START = re.compile(r"[^,.;:=)(<*&]|$")
# Words that open a sentence about a call, where a row would have its type.
_PROSE = frozenset({"Calls", "Deprecated", "Invokes", "Like", "Return", "Returns", "See", "Use", "and", "or", "the"})

_Layout = Literal["pipes", "tabs", "lines", "spaces"]


@dataclass(frozen=True)
class _Table:
    topic: str
    layout: _Layout


@dataclass(frozen=True)
class _TypeCell:
    prefix: Prefix
    type: str | None


def is_page(text: str) -> bool:
    """Whether the text has a heading, a table header or a class declaration of Javadoc's."""
    lines = Lines(text, "")
    while lines.advance():
        words = _words(lines.line)
        if _SECTION.fullmatch(words) or _USES_TITLE.match(words) or _PUBLIC_CLASS.search(words) or _table(lines):
            return True
    return False


def read_text_page(text: str, file: str) -> Listing:
    return _PageReader(Lines(text, file)).read()


def _words(line: str) -> str:
    return " ".join(line.replace("|", " ").lstrip("#").split())


def _table(lines: Lines) -> _Table | None:
    """The table whose header is the current line."""
    words = _words(lines.line)
    header = _HEADER.fullmatch(words) or _HEADER_AFTER_CAPTION.search(words)
    if not header:
        return None
    one_cell_a_line = not header["first"] and not header["last"]
    if one_cell_a_line and _words(lines.peek()) != "Description":
        return None
    if "|" in lines.line:
        return _Table(header["topic"], "pipes")
    if "\t" in lines.line:
        return _Table(header["topic"], "tabs")
    return _Table(header["topic"], "spaces" if header["first"] else "lines")


class _PageReader:
    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._found = Collector()
        self._doubts: list[tuple[ListedMember, Problem]] = []
        self._owner: str | None = None
        self._table: _Table | None = None
        self._type_cell: _TypeCell | None = None
        self._inherited = False
        self._titled = False  # Between a page's title and its first member, where the class is described.
        self._in_section = False
        self._in_details = False
        self._details_have_headings = False
        self._previous = ""

    def read(self) -> Listing:
        lines = self._lines
        while lines.advance():
            parser = Parser(lines.text, lines.location, lines.start)
            try:
                last_line = self._read_line(parser)
            except Unreadable as error:
                self._found.problems.append(problem(lines.location, lines.line, str(error)))
                lines.retry_at(parser.position)
                last_line = "|"  # Whatever follows may start a row.
            self._previous = last_line
        self._found.problems += [doubt for member, doubt in self._doubts if member.key not in self._found.members]
        self._found.problems.sort(key=lambda each: each.location.line)
        return self._found.listing()

    def _read_line(self, parser: Parser) -> str:
        """Returns the end of the last line that it consumed."""
        lines = self._lines
        if _TABLE_RULE.fullmatch(lines.line):
            return "|" if "|" in lines.line else self._previous
        type_cell, self._type_cell = self._type_cell, None
        if self._read_heading():
            return "|"
        start = _DECLARATION_START.match(lines.line)
        if self._table and not (start and self._is_declaration(start.end())):
            consumed = not self._inherited and self._read_row(parser, self._table, type_cell)
        elif start or self._follows_its_heading():
            parser.position += start.end() if start else 0
            consumed = self._read_declaration(parser)
        else:
            consumed = self._note_stray_signature(parser)
        if not consumed:
            return lines.line
        lines.skip_to(parser.position)
        return lines.rest(parser.position)

    def _read_heading(self) -> bool:
        words = _words(self._lines.line)
        title = None if self._table or self._in_details else _CLASS_TITLE.fullmatch(words)
        if table := _table(self._lines):
            self._table, self._in_details, self._titled = table, False, False
            if table.topic == "Package":
                self._owner, self._inherited = None, False
        elif section := _SECTION.fullmatch(words):
            self._table, self._inherited, self._in_details = None, False, bool(section["details"])
            self._in_section, self._titled = True, False
        elif _INHERITED.match(words):
            self._table, self._inherited = None, True
        elif _USES_TITLE.match(words):
            self._start_page(None)
        elif _CAPTION.match(words):
            self._table = None
        elif title and not self._owner:
            self._start_page(class_name(tuple(title[1].split("."))))
            self._titled = True
        else:
            return words in ("Description", "Modifier and Type", "Modifier")
        return True

    def _start_page(self, owner: str | None) -> None:
        self._owner, self._table = owner, None
        self._inherited = self._in_section = self._in_details = self._details_have_headings = False

    def _follows_its_heading(self) -> bool:
        """An interface's methods have no `public` to know them by."""
        heading = _words(self._previous)
        return self._in_details and heading.isidentifier() and f" {heading}(" in self._lines.line

    def _is_declaration(self, offset: int) -> bool:
        """Whether the details start here, on a page that lost its headings. A summary row never says `public`."""
        if self._table and self._table.layout == "pipes" and "|" in self._lines.line:
            return False
        return not self._lines.line.startswith("protected", offset) or (
            "(" in self._lines.line and "\t" not in self._lines.line
        )

    def _read_declaration(self, parser: Parser) -> bool:
        lines = self._lines
        try:
            declaration = parser.declaration()
        except Unreadable:
            if "(" in lines.text[lines.start : max(parser.position, lines.end)]:
                raise
            lines.retry_at(parser.position)
            return False
        rest = lines.rest(parser.position)
        if declaration.keyword == "class":
            listed = to_class(declaration, lines.location)
            is_sample = self._titled and self._owner in self._found.classes
            if _CLASS_END.fullmatch(rest) and not is_sample:
                self._found.add_class(listed)
                self._start_page(listed.name)
            return True
        if "{" in rest or (declaration.params is None and not _DECLARATION_END.fullmatch(rest) and "(" not in rest):
            return True  # A code sample, or a sentence that starts with "public".
        if not _DECLARATION_END.fullmatch(rest):
            raise Unreadable("unexpected text in the signature")
        member = to_page_member(declaration, self._owner, lines.location)
        if member.kind == "constructor" and self._owner and member.owner != self._owner:
            raise Unreadable(f"expected a return type, or a constructor of {self._owner}")
        headed = self._in_details and _words(self._previous).removesuffix(" Link icon") == member.name
        self._details_have_headings |= headed
        in_open_cell = self._table is not None and self._table.layout == "pipes" and lines.peek() == "|"
        in_summary = self._in_section and not self._in_details
        misplaced = in_open_cell or in_summary or (self._details_have_headings and not headed)
        if misplaced and member.key not in self._found.members:
            self._doubt(member)
        else:
            self._table, self._inherited, self._titled = None, False, False
            self._found.add_member(member)
        return True

    def _read_row(self, parser: Parser, table: _Table, type_cell: _TypeCell | None) -> bool:
        lines = self._lines
        if table.topic in ("Package", "Enum Constant"):
            return False
        if table.layout == "pipes" and self._in_description_cell(table):
            return lines.line.endswith(("|", ",")) and self._note_stray_signature(parser)
        parser.adjacent(_CELL_GAP)
        name_start = parser.position
        if table.topic == "Constructor":
            type_cell = _TypeCell(Prefix(), None)
            parser.adjacent(_CONSTRUCTOR_MODIFIER_CELL)
        elif not (type_cell and self._holds_name(parser, table)):
            type_cell = self._read_type_cell(parser, table)
            if type_cell is None:
                parser.position = name_start
                return self._note_stray_signature(parser)
            if parser.position == lines.end:
                self._type_cell = type_cell
                return False
        assert type_cell
        return self._read_name_cell(parser, table, type_cell)

    def _in_description_cell(self, table: _Table) -> bool:
        line = self._lines.line
        if line.startswith("|") or self._previous.endswith("|"):
            return False
        # A method's row is recognisable even if the row before lacks its last pipe.
        return table.topic != "Method" or not (line.endswith("|") or _ROW_WITH_CALL.match(line))

    def _holds_name(self, parser: Parser, table: _Table) -> bool:
        """Whether the line can continue a row whose type was on the line before."""
        if table.topic == "Method":
            return bool(_CALL.match(self._lines.text, parser.position))
        return bool(_NAME_CELL.match(self._lines.text, parser.position, self._lines.end))

    def _read_type_cell(self, parser: Parser, table: _Table) -> _TypeCell | None:
        """Leaves the parser at the next cell. None if the line does not start with a type in a cell of its own."""
        lines = self._lines
        cell = Parser(lines.line, lines.location, parser.position - lines.start)
        try:
            prefix, type_ = cell.prefix(), cell.type()
        except Unreadable:
            if table.topic == "Method" and table.layout != "lines" and _ROW_WITH_CALL.match(lines.line):
                raise
            return None
        gap = cell.adjacent(_CELL_GAP) or ""
        at_end = cell.position == len(lines.line)
        separated = {
            "pipes": "|" in gap,
            "tabs": "\t" in gap or at_end,
            "lines": "\t" in gap or at_end,
            "spaces": bool(gap) or at_end,
        }[table.layout]
        is_class_table = table.topic in ("Class", "Interface")
        if not separated or type_ in _PROSE or is_class_table != bool(_CLASS_CELL.fullmatch(type_)):
            return None
        parser.position = lines.start + cell.position
        return _TypeCell(prefix, type_)

    def _read_name_cell(self, parser: Parser, table: _Table, type_cell: _TypeCell) -> bool:
        lines = self._lines
        takes_params = table.topic in ("Method", "Constructor")
        if takes_params and not _CALL.match(lines.text, parser.position):
            if table.layout in ("pipes", "tabs") and type_cell.type and "(" in lines.line:
                raise Unreadable("expected a name and its parameters")
            return False
        # Without separators between cells, a description can start like a row.
        certain = table.layout == "pipes" or (table.layout != "spaces" and type_cell.type is not None)
        try:
            label = parser.adjacent(_OWNER_LABEL) if type_cell.type and not self._owner else None
            path = (*(label or "").split(".")[:-1], *parser.path())
            certain |= table.topic == "Constructor" and path[-1][0].isupper()
            declaration = Declaration(type_cell.prefix, type_cell.type, path, parser.params() if takes_params else None)
        except Unreadable:
            if certain or type_cell.prefix.modifiers or (takes_params and lines.line.endswith(",")):
                raise
            lines.retry_at(parser.position)
            return False
        if table.topic in ("Class", "Interface"):
            self._found.add_class(to_class(declaration, lines.location))
            return True
        rest = lines.rest(parser.position)
        if not _DESCRIPTION_START.match(rest) or (takes_params and not declaration.names_its_params):
            if certain and type_cell.type:
                raise Unreadable("expected a type and a name for each parameter, then the description")
            return True
        member = to_page_member(declaration, self._owner, lines.location)
        if member.kind == "constructor":
            doubtful = table.layout != "pipes" and (member.owner != self._owner if self._owner else not certain)
        else:
            doubtful = member.kind == "field" and table.layout == "spaces" and bool(rest) and not member.static
        if doubtful:
            self._doubt(member)
        else:
            self._found.add_member(member)
        return True

    def _note_stray_signature(self, parser: Parser) -> bool:
        """A whole signature where Javadoc puts none is not taken for a member, and not dropped silently either."""
        lines = self._lines
        if "(" not in lines.line or self._inherited:
            return False
        try:
            declaration = parser.declaration()
            lines.retry_at(parser.position)
            if not declaration.names_its_params or lines.rest(parser.position) not in ("", "|"):
                return False
            if declaration.type in _PROSE or not (declaration.params or declaration.type or self._table):
                return False
            owner = self._owner or "?"
            if declaration.type is None and declaration.path[-1] != owner.rpartition(".")[2]:
                declaration = replace(declaration, type="void")  # The type is no part of a member's identity.
            self._doubt(to_page_member(declaration, owner, lines.location))
        except Unreadable:
            lines.retry_at(parser.position)
            return False
        return True

    def _doubt(self, member: ListedMember) -> None:
        message = "skipped a signature that is neither a table row nor a declaration; put it in a list of its own"
        self._doubts.append((member, problem(self._lines.location, self._lines.line, message)))
