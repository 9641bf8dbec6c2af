"""The arithmetic types: one record each."""

from __future__ import annotations

from dataclasses import dataclass

from tfraw_codegen.lower.c_types import CNumber


@dataclass(frozen=True)
class Scalar:
    name: str  # In symbols and plans.
    python: type
    pointer: str  # The typed pointer for an array of it.

    @property
    def c_type(self) -> CNumber:
        return CNumber(self.name)


_INT64 = Scalar("int64", int, "LongPointer")
_UINT64 = Scalar("uint64", int, "SizeTPointer")
SCALARS = {
    "bool": Scalar("bool", bool, "BoolPointer"),
    "char": Scalar("char", int, "BytePointer"),
    "signed char": Scalar("int8", int, "BytePointer"),
    "unsigned char": Scalar("uint8", int, "BytePointer"),
    "short": Scalar("int16", int, "ShortPointer"),
    "unsigned short": Scalar("uint16", int, "CharPointer"),
    "int": Scalar("int32", int, "IntPointer"),
    "unsigned int": Scalar("uint32", int, "IntPointer"),
    "long": _INT64,
    "long long": _INT64,
    "unsigned long": _UINT64,
    "unsigned long long": _UINT64,
    "float": Scalar("float32", float, "FloatPointer"),
    "double": Scalar("float64", float, "DoublePointer"),
}
HALF = Scalar("float16", float, "")  # For the role "number".
