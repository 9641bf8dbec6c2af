"""JavaCPP's Pointer model, with Python's habits and without its hazards. Importing it needs no build."""

from tfraw.pointers.byte_pointer import BytePointer
from tfraw.pointers.null import NULL
from tfraw.pointers.pointer import Pointer
from tfraw.pointers.pointer_pointer import PointerPointer
from tfraw.pointers.scope import PointerScope
from tfraw.pointers.typed import (
    BooleanPointer,
    BoolPointer,
    CharPointer,
    CLongPointer,
    DoublePointer,
    FloatPointer,
    IntPointer,
    LongPointer,
    ShortPointer,
    SizeTPointer,
)

__all__ = [
    "NULL",
    "BoolPointer",
    "BooleanPointer",
    "BytePointer",
    "CLongPointer",
    "CharPointer",
    "DoublePointer",
    "FloatPointer",
    "IntPointer",
    "LongPointer",
    "Pointer",
    "PointerPointer",
    "PointerScope",
    "ShortPointer",
    "SizeTPointer",
]
