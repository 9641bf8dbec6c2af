"""Finds the pieces of a unit that do not compile, in few runs of the compiler."""

from collections.abc import Callable, Sequence
from pathlib import Path

from tfraw_codegen.cpp.source import is_balanced
from tfraw_codegen.errors import SourceError, UserError
from tfraw_codegen.toolchain import diagnostics
from tfraw_codegen.toolchain.units import Piece, Source, Unit

# Compiles the file. Gives the errors, or None on success.
Compile = Callable[[Path], str | None]


class Sifter:
    def __init__(self, unit: Unit, path: Path, compile_file: Compile) -> None:
        self._unit = unit
        self._path = path
        self._compile_file = compile_file
        self._rejected: dict[str, str] = {}

    def run(self) -> dict[str, str]:
        """Compiles the unit without its bad pieces, and returns the error of each.

        A compiler reports a bad template only for the first piece that uses it, so each of its users takes a round.
        """
        while True:
            pieces = [piece for piece in self._unit.pieces if piece.symbol not in self._rejected]
            output = self._attempt(pieces)
            if output is None:
                return self._rejected
            # The errors that an open bracket or comment causes show up in the pieces after it.
            if broken := [each for each in pieces if not is_balanced(each.code) and self._attempt([each]) is not None]:
                self._require_good_preamble()
                self._rejected.update((piece.symbol, "a bracket or comment is not closed") for piece in broken)
            elif blamed := diagnostics.blame(output, self._path, Source(self._unit.preamble, pieces)):
                self._rejected |= blamed
            else:
                self._require_good_preamble()
                self._bisect(pieces, output)

    def _attempt(self, pieces: Sequence[Piece]) -> str | None:
        self._path.write_text(Source(self._unit.preamble, pieces).text, "utf-8")
        return self._compile_file(self._path)

    def _first_error(self, output: str) -> str:
        return diagnostics.first_error(output).replace(f"{self._path.parent}/", "")

    def _require_good_preamble(self) -> None:
        if (output := self._attempt([])) is not None:
            error = self._first_error(output)
            raise SourceError(f"The headers and helpers of {self._unit.name} do not compile: {error}")

    def _bisect(self, pieces: list[Piece], output: str) -> None:
        """Rejects the last piece of the shortest failing prefix, which also settles clashes between pieces."""
        passing, failing = 0, len(pieces)
        while failing - passing > 1:
            middle = (passing + failing) // 2
            errors = self._attempt(pieces[:middle])
            if errors is None:
                passing = middle
            else:
                failing, output = middle, errors
        if not pieces:
            raise UserError(f"The compiler fails now and then on {self._unit.name}: {self._first_error(output)}")
        self._rejected[pieces[failing - 1].symbol] = self._first_error(output)
