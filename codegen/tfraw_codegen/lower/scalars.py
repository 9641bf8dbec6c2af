"""The arithmetic types: one record each."""

from __future__ import annotations

from dataclasses import dataclass

from tfraw_codegen.lower.plan import CType


@dataclass(frozen=True)
class Scalar:
    name: str  # In symbols, and as `tfraw.runtime.accepts` knows it.
    c: str
    code: str
    hint: str
    pointer: str  # The typed pointer for an array of it.

    @property
    def c_type(self) -> CType:
        return CType(self.c, self.c, self.code)


_INT64 = Scalar("int64", "int64_t", "l", "int", "LongPointer")
_UINT64 = Scalar("uint64", "uint64_t", "L", "int", "SizeTPointer")
SCALARS = {
    "bool": Scalar("bool", "bool", "b", "bool", "BoolPointer"),
    "char": Scalar("char", "char", "c", "int", "BytePointer"),
    "signed char": Scalar("int8", "int8_t", "c", "int", "BytePointer"),
    "unsigned char": Scalar("uint8", "uint8_t", "C", "int", "BytePointer"),
    "short": Scalar("int16", "int16_t", "h", "int", "ShortPointer"),
    "unsigned short": Scalar("uint16", "uint16_t", "H", "int", "CharPointer"),
    "int": Scalar("int32", "int32_t", "i", "int", "IntPointer"),
    "unsigned int": Scalar("uint32", "uint32_t", "I", "int", "IntPointer"),
    "long": _INT64,
    "long long": _INT64,
    "unsigned long": _UINT64,
    "unsigned long long": _UINT64,
    "float": Scalar("float32", "float", "f", "float", "FloatPointer"),
    "double": Scalar("float64", "double", "d", "float", "DoublePointer"),
}

VOID = CType("void", "void", "v")
ADDRESS = CType("void*", "void*", "p")
TEXT = CType("const char*", "const char*", "s")
SIZE = CType("size_t", "size_t", "L")
STRING = CType("tfraw_string*", "tfraw_string*", "t")
ERROR_SLOT = CType("tfraw_error**", "tfraw_error**", "p")
RELEASE = CType("tfraw_release", "tfraw_release", "p")

# The C type behind each letter, in the trampolines and in callbacks.
CODES = {scalar.code: scalar.c for scalar in SCALARS.values()} | {
    "c": "int8_t",
    "p": "uintptr_t",
    "s": "const char *",
    "t": "tfraw_string *",
    "v": "void",
}
