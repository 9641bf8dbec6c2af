"""The table of types: what Java has for each of C's, and where it follows the reference listings instead."""

from __future__ import annotations

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Number:
    java: str
    boxed: str
    size: int
    kind: str = "INTEGER"  # Of the runtime's Slot.
    mask: str = ""  # Java has no unsigned types, so one of those has the bits of the signed type.

    def from_bits(self, bits: str) -> str:
        if self.java in ("float", "double"):
            return f"Native.{self.java}Of({bits})"
        return {"boolean": f"(byte) {bits} != 0", "long": bits}.get(self.java, f"({self.java}) {bits}")

    def to_bits(self, value: str) -> str:
        return f"{value} ? 1 : 0" if self.java == "boolean" else f"{value}{self.mask}"


_LONG = Number("long", "Long", 8)
NUMBERS = {
    "bool": Number("boolean", "Boolean", 1),
    "int8_t": Number("byte", "Byte", 1),
    "char": Number("byte", "Byte", 1),
    "uint8_t": Number("byte", "Byte", 1, "UINT8", " & 0xFFL"),
    "int16_t": Number("short", "Short", 2),
    "uint16_t": Number("short", "Short", 2, "UINT16", " & 0xFFFFL"),
    "int32_t": Number("int", "Integer", 4),
    "uint32_t": Number("int", "Integer", 4, "UINT32", " & 0xFFFFFFFFL"),
    "int64_t": _LONG,
    "uint64_t": _LONG,
    "size_t": _LONG,
    "float": Number("float", "Float", 4, "FLOAT"),
    "double": Number("double", "Double", 8, "DOUBLE"),
}
BOXED = {number.java: number.boxed for number in NUMBERS.values()}
TYPED_POINTERS = {java: "BoolPointer" if java == "boolean" else f"{java.capitalize()}Pointer" for java in BOXED}

# The kinds of container that are Java collections, and the runtime's class for each.
COLLECTIONS = {
    **dict.fromkeys(("vector", "stable_vector", "array"), "NativeList"),
    **dict.fromkeys(("map", "stable_map"), "NativeMap"),
    "set": "NativeSet",
}

# A failed Status is thrown, unless it is what the caller asked for: from these, from a field or from a container.
GIVES_STATUS = re.compile(r"(errors|Status)\.\w+|(.*[._])?[sS]tatus|StatusFrom\w+|.*\.Get\w+Status")

# Where the listings have another type than TensorFlow has today. A result is cast, and a parameter gets an overload.
LISTED_RESULTS = {"KernelAndDeviceOp.input_type": "int", "OpKernelContext.Params.rendezvous": "Rendezvous"}
LISTED_PARAMS = {("OpKernelConstruction", "MemoryTypeVector"): "StringAttrPairVector"}


def enum_number(abi: str) -> str:
    return "long" if NUMBERS[abi].java == "long" else "int"


def wrapped(value: int, java: str) -> str:
    """A literal with these bits."""
    half = 1 << (63 if java == "long" else 31)
    return f"{(value + half) % (2 * half) - half}{'L' * (java == 'long')}"
