"""Reads GCC's and Clang's errors, and finds the pieces to blame."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from tfraw_codegen.toolchain.units import Source

_LOCATED = re.compile(r"(?P<file>.+?):(?P<line>\d+):(?:\d+:)? (?P<text>.*)")
_ERROR = re.compile(r"(?:fatal |internal compiler )?error: |sorry, unimplemented: ")
_NEW_CONTEXT = re.compile(r"(?:^|: )(?:In (?!file included)|At global scope)")
_INLINED_FROM = re.compile(r" +inlined from .* at (.+?):(\d+)(?::\d+)?[:,]$")
_DETAIL_LENGTH = 400


@dataclass
class Error:
    message: str
    # Where it is, then what led there: instantiations, macro expansions and notes.
    places: list[tuple[str, int]] = field(default_factory=list)

    def __str__(self) -> str:
        return "{}:{}: {}".format(*self.places[0], self.message)


def parse_errors(output: str) -> list[Error]:
    errors: list[Error] = []
    context: list[tuple[str, int]] = []  # GCC prints this before an error; Clang uses notes after it.
    for line in output.splitlines():
        located = _LOCATED.match(line)
        if inlined := _INLINED_FROM.match(line):
            context.append((inlined[1], int(inlined[2])))
        elif located and not line.startswith(("In file included", " ")):
            place, text = (located["file"], int(located["line"])), located["text"]
            if prefix := _ERROR.match(text):
                errors.append(Error(text[prefix.end() :], [place, *context]))
                context = []
            elif text.startswith("note: ") and errors:
                errors[-1].places.append(place)
                context = []
            elif text.startswith(" "):
                context.append(place)
        elif _NEW_CONTEXT.search(line):
            context = []
    return errors


def first_error(output: str) -> str:
    errors = parse_errors(output)
    return str(errors[0]) if errors else output.strip()[:_DETAIL_LENGTH] or "the compiler failed without a message"


def blame(output: str, path: Path, source: Source) -> dict[str, str]:
    """The first error of each piece that has one, by its symbol."""
    found: dict[str, str] = {}
    for error in parse_errors(output):
        for file, line in error.places:
            if file == str(path) and (piece := source.piece_at(line)):
                origin, origin_line = error.places[0]
                where = "" if origin == file else f" ({Path(origin).name}:{origin_line})"
                found.setdefault(piece.symbol, error.message[:_DETAIL_LENGTH] + where)
                break
    return found
