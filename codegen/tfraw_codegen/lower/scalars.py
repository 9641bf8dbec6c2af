"""The arithmetic types: one record each."""

from __future__ import annotations

from dataclasses import dataclass

from tfraw_codegen.lower.c_types import CNumber


@dataclass(frozen=True)
class Scalar:
    name: str  # In symbols and plans.
    python: type
    pointer: str  # The typed pointer for an array of it.
    token: str | None = None  # In symbols, where C++ overloads on it apart from others of its `name`.
    encoding: str | None = None  # Of a C string of these.

    @property
    def c_type(self) -> CNumber:
        return CNumber(self.name)


SCALARS = {
    "bool": Scalar("bool", bool, "BoolPointer"),
    "char": Scalar("char", int, "BytePointer"),
    "signed char": Scalar("int8", int, "BytePointer"),
    "unsigned char": Scalar("uint8", int, "BytePointer"),
    "short": Scalar("int16", int, "ShortPointer"),
    "unsigned short": Scalar("uint16", int, "CharPointer"),
    "int": Scalar("int32", int, "IntPointer"),
    "unsigned int": Scalar("uint32", int, "IntPointer"),
    "long": Scalar("int64", int, "LongPointer"),
    "long long": Scalar("int64", int, "LongPointer", "int64ll"),
    "unsigned long": Scalar("uint64", int, "SizeTPointer"),
    "unsigned long long": Scalar("uint64", int, "SizeTPointer", "uint64ll"),
    "wchar_t": Scalar("int32", int, "IntPointer", "wchar_t", "utf-32-le"),
    "char16_t": Scalar("uint16", int, "CharPointer", "char16_t", "utf-16-le"),
    "char32_t": Scalar("uint32", int, "IntPointer", "char32_t", "utf-32-le"),
    "float": Scalar("float32", float, "FloatPointer"),
    "double": Scalar("float64", float, "DoublePointer"),
}
# These cross as another type, so only by value. The first two are for the role "number".
HALF = Scalar("float16", float, "")
BFLOAT16 = Scalar("bfloat16", float, "")
LONG_DOUBLE = Scalar("float64", float, "")
