"""Text as it arrives from browsers, editors and Markdown converters, and a cursor over its lines."""

import re

from tfraw_codegen.listings.model import Location

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys([0x0B, 0x0C, 0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], " ")
    | dict.fromkeys([0xAD, *range(0x200B, 0x2010), 0x2060, 0xFEFF], "")
    | {0x201C: '"', 0x201D: '"', 0x2026: "..."}
)
# A string literal is matched first, so that `"char**"` keeps its stars.
_MARKDOWN = re.compile(
    r'(?P<string>(?<!\\)"[^"\\\n]*(?:\\.[^"\\\n]*)*")'
    r"|\[(?P<label>[^\[\]\n]+)\]\((?P<target>(?:[^()\[]|\[\]|\((?:[^()\[]|\[\])*\))*)\)"
    r"|\\(?P<escaped>[_<>\[\]*.])"
    r"|(?P<line_break><br ?/?>)"
    r"|`+|\*\*"
)
_BULLET = re.compile(r"^( *)(?:(?:[-*+\u2022]|\d+[.)]) +)+", re.MULTILINE)
# A line break inside a link's target moves to the end of the line. Pages with NUL bytes are refused before this.
_MOVED_BREAK = "\0"
_BLANK = re.compile(r"\s*")


def plain_characters(text: str) -> str:
    return text.translate(_TYPOGRAPHY)


def plain_text(text: str) -> str:
    """Removes typography and Markdown decoration. Every line keeps its number."""
    text = _MARKDOWN.sub(_undecorate, plain_characters(text))
    lines = _BULLET.sub(r"\1", text).split("\n")
    return "\n".join(line.replace(_MOVED_BREAK, "").rstrip() + "\n" * line.count(_MOVED_BREAK) for line in lines)


def _undecorate(match: re.Match[str]) -> str:
    if match["label"]:
        return _MARKDOWN.sub(_undecorate, match["label"]) + _MOVED_BREAK * match["target"].count("\n")
    return match["string"] or match["escaped"] or (" " if match["line_break"] else "")


class Lines:
    """Visits the non-blank lines. A reader that consumed a wrapped signature says so with `skip_to`."""

    def __init__(self, text: str, file: str) -> None:
        self.text = text
        self.start = 0
        self.end = 0
        self.line = ""
        self._file = file
        self._number = 1
        self._resume = 0

    def advance(self) -> bool:
        start = self._after_blank(self._resume)
        self._number += self.text.count("\n", self.start, start)
        self.start, self.end = start, self._line_end(start)
        self.line = self.text[start : self.end]
        self._resume = self.end
        return bool(self.line)

    @property
    def location(self) -> Location:
        return Location(self._file, self._number)

    @property
    def indent(self) -> int:
        return self.start - self.text.rfind("\n", 0, self.start) - 1

    def peek(self) -> str:
        start = self._after_blank(self.end)
        return self.text[start : self._line_end(start)]

    def rest(self, position: int) -> str:
        """What follows `position` on its line."""
        return self.text[position : self._line_end(position)].strip()

    def skip_to(self, position: int) -> None:
        """Goes on after the line that holds `position`."""
        self._resume = max(self._resume, self._line_end(position))

    def retry_at(self, position: int) -> None:
        """Goes on with the line where a signature broke off, as that may start the next one."""
        self._resume = max(self._resume, self.text.rfind("\n", self.start, position))

    def _after_blank(self, position: int) -> int:
        blank = _BLANK.match(self.text, position)
        return blank.end() if blank else position

    def _line_end(self, position: int) -> int:
        end = self.text.find("\n", position)
        return len(self.text) if end < 0 else end
