"""The table of types: what Java has for each of C's, and where it follows the reference listings instead."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from tfraw_codegen.manifest import Value


@dataclass(frozen=True)
class Number:
    java: str
    boxed: str
    size: int
    to_bits: str  # Formats an expression as the long that crosses.
    from_bits: str


def _integer(java: str, boxed: str, size: int) -> Number:
    return Number(java, boxed, size, "(long) {}", f"({java}) {{}}")


def _unsigned(signed: Number) -> Number:
    """Java has no unsigned types, so one of those has the bits of the signed type."""
    return replace(signed, to_bits=f"({{}} & 0x{'FF' * signed.size}L)")


_BYTE, _SHORT, _INT = _integer("byte", "Byte", 1), _integer("short", "Short", 2), _integer("int", "Integer", 4)
_LONG = Number("long", "Long", 8, "{}", "{}")
NUMBERS = {
    "bool": Number("boolean", "Boolean", 1, "({} ? 1L : 0L)", "(byte) {} != 0"),
    "int8_t": _BYTE,
    "char": _BYTE,
    "uint8_t": _unsigned(_BYTE),
    "int16_t": _SHORT,
    "uint16_t": _unsigned(_SHORT),
    "int32_t": _INT,
    "uint32_t": _unsigned(_INT),
    "int64_t": _LONG,
    "uint64_t": _LONG,
    "size_t": _LONG,
    "float": Number("float", "Float", 4, "(long) Float.floatToRawIntBits({})", "Float.intBitsToFloat((int) {})"),
    "double": Number("double", "Double", 8, "Double.doubleToRawLongBits({})", "Double.longBitsToDouble({})"),
}
FLOATS = ("float", "double")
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


def to_bits(value: Value, type_: str, source: str) -> str:
    """`source` is a number, an enum's constant, or the `value` of one, as `type_` says."""
    number = NUMBERS["uint8_t" if value.enum and value.abi == "bool" else value.abi]
    return number.to_bits.format(source if type_ in BOXED else f"{source}.value")


def from_bits(value: Value, type_: str, bits: str) -> str:
    number = NUMBERS[value.abi]
    source = number.from_bits.format(bits)
    if not value.enum:
        return source
    extended = f"({enum_number(value.abi)}) {number.to_bits.format(source)}"  # Its type may be narrower than `value`.
    return extended if type_ in BOXED else f"{type_}.of({extended})"


def wrapped(value: int, java: str) -> str:
    """A literal with these bits."""
    half = 1 << (63 if java == "long" else 31)
    return f"{(value + half) % (2 * half) - half}{'L' * (java == 'long')}"
