"""Reads a class page or a class-use page in the HTML of any Javadoc from JDK 8 on."""

import re
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser
from typing import Literal

from tfraw_codegen.listings.collector import Collector, problem, to_class, to_page_member
from tfraw_codegen.listings.model import Listing, Location
from tfraw_codegen.listings.syntax import Declaration, Parser, Unreadable
from tfraw_codegen.listings.text import plain_characters

# CSS classes are compared without case and hyphens: `colFirst` became `col-first` in JDK 15.
_CELLS = frozenset({"colfirst", "colsecond", "collast", "colone", "colconstructorname"})
_SIGNATURES = frozenset({"membersignature", "typesignature"})
_DESCRIPTIONS = frozenset({"block", "deprecationblock", "deprecationcomment"})
_STRUCTURE = _CELLS | _SIGNATURES | {"blocklist", "blocklistlast", "detail"}

_PAGE_TITLE = re.compile(r"(?:Uses of )?(?:Class|Interface|Enum|Record|Annotation|Exception)\b")
_MEMBER_COLUMN = re.compile(r"(Method|Field|Constructor|Class|Interface)(?: and Description)?")
_CLASS_LINK = re.compile(r"(?:^|/)([^\W\d]\w*(?:\.[^\W\d]\w*)*)\.html#")
_SIGNATURE_END = re.compile(r"\s*(?:(?:throws|default)\b.*)?")

_Role = Literal["title", "signature", "header", "cell", "description"]


@dataclass
class _Element:
    role: _Role
    tag: str
    line: int
    depth: int = 1  # Open tags of the same name, to find its end.
    text: list[str] = field(default_factory=list)
    linked_class: str | None = None

    def words(self) -> str:
        return " ".join(line.strip() for line in plain_characters("".join(self.text)).split("\n")).strip()


def read_html_page(text: str, file: str) -> Listing | None:
    """None for any other page, such as an index or a package summary."""
    page = _PageReader(file)
    try:
        # No close(): it only retries unfinished markup, in quadratic time on some Pythons.
        page.feed(text)
    except (AssertionError, ValueError):  # How HTMLParser rejects a bad `<![` section or character number.
        return None
    return page.finish()


class _PageReader(HTMLParser):
    def __init__(self, file: str) -> None:
        super().__init__()
        self._file = file
        self._found = Collector()
        self._owner: str | None = None
        self._title: str | None = None
        self._element: _Element | None = None
        self._description: _Element | None = None
        self._headers: list[str] = []
        self._row: list[_Element] = []
        self._reading_headers = False
        self._inherited = False
        self._after_member_heading = False
        self._unclosed_html = False

    def finish(self) -> Listing | None:
        if self._is_other_page():
            return None
        if self._unclosed_html and (self._found.members or self._found.classes):
            location = Location(self._file, self.getpos()[0])
            self._found.problems.append(problem(location, "no </html>", "the page is cut short; save it again"))
        return self._found.listing()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        classes = set((attributes.get("class") or "").lower().replace("-", "").split())
        if classes & _STRUCTURE:
            # Descriptions hold their authors' HTML, which may leave tags open.
            self._description = None
            self._end_element()
        if self._description:
            self._description.depth += tag == self._description.tag
        elif classes & _DESCRIPTIONS or tag in ("dl", "script", "style"):
            self._description = _Element("description", tag, self.getpos()[0])
        elif self._element:
            self._element.depth += tag == self._element.tag
            if tag == "br":
                self._element.text.append("\n")
            link = _CLASS_LINK.search(attributes.get("href") or "")
            if link and not self._element.linked_class:
                self._element.linked_class = link[1]
        elif role := self._role(tag, classes, attributes.get("scope")):
            self._element = _Element(role, tag, self.getpos()[0])
        elif tag == "html":
            self._unclosed_html = True
        elif tag == "h4":
            self._after_member_heading = True
        elif tag == "section" or "inheritedlist" in classes:
            self._inherited = tag != "section"

    def handle_endtag(self, tag: str) -> None:
        if tag == "html":
            self._unclosed_html = False
        innermost = self._description or self._element
        if not innermost or tag != innermost.tag:
            return
        innermost.depth -= 1
        if innermost.depth:
            return
        if self._description:
            self._description = None
        else:
            self._end_element()

    def handle_data(self, data: str) -> None:
        if self._element and not self._description:
            self._element.text.append(data)

    def _is_other_page(self) -> bool:
        return self._title is not None and not _PAGE_TITLE.match(self._title)

    def _role(self, tag: str, classes: set[str], scope: str | None) -> _Role | None:
        if tag in ("h1", "h2") and "title" in classes and self._title is None:
            return "title"
        if self._is_other_page():
            return None
        if classes & _SIGNATURES or (tag == "pre" and (self._after_member_heading or self._expects_class())):
            self._after_member_heading = False
            return "signature"
        if classes & _CELLS and not self._inherited:
            return "header" if scope == "col" or "tableheader" in classes else "cell"
        return None

    def _expects_class(self) -> bool:
        return self._title is not None and self._owner is None and not self._headers

    def _end_element(self) -> None:
        element, self._element = self._element, None
        if element is None:
            return
        if element.role == "title":
            self._title = element.words()
        elif element.role == "signature":
            self._read_signature(element.words(), element.line, None)
        elif element.role == "header":
            if not self._reading_headers:
                self._headers, self._row = [], []
            self._headers.append(element.words())
        else:
            self._row.append(element)
            if len(self._row) >= len(self._headers):
                self._read_row()
        self._reading_headers = element.role == "header"

    def _read_row(self) -> None:
        row, self._row = self._row, []
        for index, header in enumerate(self._headers[: len(row)]):
            if _MEMBER_COLUMN.fullmatch(header):
                text = " ".join(cell.words() for cell in row[: index + 1])
                self._read_signature(text, row[index].line, row[index].linked_class)
                return

    def _read_signature(self, text: str, line: int, linked_class: str | None) -> None:
        location = Location(self._file, line)
        parser = Parser(text, location)
        try:
            declaration = parser.declaration()
            if declaration.keyword == "class":
                self._add_class(declaration, location)
                return
            if not _SIGNATURE_END.fullmatch(text, parser.position):
                raise Unreadable("unexpected text in the signature")
            if declaration.type is None and linked_class and not self._owner:
                # A class-use page names a nested class's constructor in full only in its link.
                declaration = replace(declaration, path=tuple(linked_class.split(".")))
            self._found.add_member(to_page_member(declaration, self._owner, location))
        except Unreadable as error:
            self._found.problems.append(problem(location, text, str(error)))

    def _add_class(self, declaration: Declaration, location: Location) -> None:
        listed = to_class(declaration, location)
        self._found.add_class(listed)
        if not self._headers:  # Otherwise it is a row about a nested class or a subclass.
            self._owner = listed.name
