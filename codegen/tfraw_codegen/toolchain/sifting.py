"""Finds the pieces of a unit that do not compile, in few runs of the compiler."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from tfraw_codegen.errors import SourceError, UserError
from tfraw_codegen.toolchain import diagnostics
from tfraw_codegen.toolchain.units import Piece, Source, Unit

_SUSPECTS_PER_CULPRIT = 30
_WORD = re.compile(r"[A-Za-z_]\w*")

# Compiles the file, or only checks it if the flag is set. Gives the errors, or None on success.
Compile = Callable[[Path, bool], str | None]


class Sifter:
    def __init__(self, unit: Unit, path: Path, compile_file: Compile) -> None:
        self._unit = unit
        self._path = path
        self._compile_file = compile_file
        self._rejected: dict[str, str] = {}

    def run(self) -> dict[str, str]:
        """Compiles the unit without its bad pieces, and returns the error of each."""
        indirect_rounds = 0
        while True:
            pieces = self._remaining(self._unit.pieces)
            output, blamed = self._attempt(pieces)
            if output is None:
                return self._rejected
            if broken := [piece for piece in diagnostics.unbalanced(pieces) if self._attempt([piece])[0] is not None]:
                self._require_good_preamble()
                self._rejected.update((piece.symbol, "a bracket or comment is not closed") for piece in broken)
            elif blamed:
                self._reject(blamed)
                if culprits := [entry.piece for entry in blamed if entry.indirect]:
                    indirect_rounds += 1
                    if indirect_rounds > 1:  # More hid behind the last lot, so more may hide behind these.
                        self._sift_lookalikes(culprits)
            else:
                self._require_good_preamble()
                self._bisect(pieces, output)

    def _remaining(self, pieces: Sequence[Piece]) -> list[Piece]:
        return [piece for piece in pieces if piece.symbol not in self._rejected]

    def _reject(self, blamed: list[diagnostics.Blame]) -> None:
        self._rejected.update((entry.piece.symbol, entry.detail) for entry in blamed)

    def _attempt(self, pieces: Sequence[Piece], check_only: bool = False) -> tuple[str | None, list[diagnostics.Blame]]:
        source = Source(self._unit.preamble, pieces)
        self._path.write_text(source.text, "utf-8")
        output = self._compile_file(self._path, check_only)
        return output, diagnostics.blame(output or "", self._path, source)

    def _require_good_preamble(self) -> None:
        output, _ = self._attempt([])
        if output is not None:
            error = diagnostics.first_error(output).replace(f"{self._path.parent}/", "")
            raise SourceError(f"The headers and helpers of {self._unit.name} do not compile: {error}")

    def _sift_lookalikes(self, culprits: list[Piece]) -> None:
        """A bad template shows one user per run, so spend those runs on a small file of its likely users."""
        pieces = self._remaining(self._unit.pieces)
        words = {piece: set(_WORD.findall(piece.code)) for piece in (*pieces, *culprits)}
        frequency = Counter(word for used in words.values() for word in used)
        suspects: set[Piece] = set()
        for culprit in culprits:
            likeness = {piece: sum(1 / frequency[word] for word in words[piece] & words[culprit]) for piece in pieces}
            suspects.update(sorted(pieces, key=likeness.__getitem__, reverse=True)[:_SUSPECTS_PER_CULPRIT])
        pieces = [piece for piece in pieces if piece in suspects]
        while pieces and (blamed := self._attempt(pieces, check_only=True)[1]):
            self._reject(blamed)
            pieces = self._remaining(pieces)

    def _bisect(self, pieces: list[Piece], output: str) -> None:
        """Rejects the last piece of the shortest failing prefix, which also settles clashes between pieces."""
        passing, failing = 0, len(pieces)
        while failing - passing > 1:
            middle = (passing + failing) // 2
            errors, _ = self._attempt(pieces[:middle])
            if errors is None:
                passing = middle
            else:
                failing, output = middle, errors
        if not pieces:
            raise UserError(f"The compiler fails now and then on {self._unit.name}: {diagnostics.first_error(output)}")
        detail = diagnostics.first_error(output).replace(f"{self._path.parent}/", "")
        self._rejected[pieces[failing - 1].symbol] = detail
