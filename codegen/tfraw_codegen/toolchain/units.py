"""What the toolchain compiles, and what it says about the parts that it drops."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Piece:
    """The definition of one `extern "C"` function, or else a check that only has to compile."""

    symbol: str
    code: str
    is_function: bool = True


@dataclass(frozen=True)
class Unit:
    """One source file. `preamble` has the includes and helpers that its pieces need beyond the prelude."""

    name: str
    preamble: str
    pieces: tuple[Piece, ...]
    has_users_headers: bool = False  # An add-on may include those too, and must share their variables.


@dataclass(frozen=True)
class Rejection:
    kind: Literal["does not compile", "not exported"]
    detail: str


class Source:
    """The text of a preamble and some pieces, and which piece each line belongs to."""

    def __init__(self, preamble: str, pieces: Sequence[Piece]) -> None:
        blocks = [_block(preamble), *(_block(piece.code) for piece in pieces)]
        self.text = "".join(blocks)
        self._pieces = pieces
        self._first_lines: list[int] = []
        line = 1
        for block in blocks[:-1]:
            line += block.count("\n")
            self._first_lines.append(line)

    def piece_at(self, line: int) -> Piece | None:
        index = bisect_right(self._first_lines, line)
        return self._pieces[index - 1] if index else None


def _block(code: str) -> str:
    return code.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n") + "\n\n"
