"""From generated source text to a library: finding the compiler, compiling and linking."""

from tfraw_codegen.toolchain.builder import ShimBuilder
from tfraw_codegen.toolchain.compiler import Compiler, find_compiler
from tfraw_codegen.toolchain.units import Piece, Rejection, Unit

__all__ = ["Compiler", "Piece", "Rejection", "ShimBuilder", "Unit", "find_compiler"]
