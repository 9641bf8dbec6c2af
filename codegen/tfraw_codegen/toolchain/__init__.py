"""From generated source text to a library: finding the compiler, compiling, caching and linking."""

from tfraw_codegen.toolchain.builder import ShimBuilder
from tfraw_codegen.toolchain.compiler import Compiler, find_compiler
from tfraw_codegen.toolchain.units import MOST_PIECES_PER_UNIT, PIECES_PER_UNIT, Piece, Rejection, Unit

__all__ = [
    "MOST_PIECES_PER_UNIT",
    "PIECES_PER_UNIT",
    "Compiler",
    "Piece",
    "Rejection",
    "ShimBuilder",
    "Unit",
    "find_compiler",
]
