"""How the types of the C interface are written: in C for its callers, and in C++ where it is defined."""

from __future__ import annotations

import functools
import re

import tfraw_shim
from tfraw_codegen.cpp.types import Indirect
from tfraw_codegen.lower.c_types import CFunction, CNumber, CPointer, CRuntime, CType
from tfraw_codegen.lower.naming import PREFIX, flat
from tfraw_ffi.plans import NUMBERS


def c_name(key: str) -> str:
    name = PREFIX + flat(key)
    return f"{name}_" if name in tfraw_shim.runtime_names() else name


def in_c(c_type: CType, name: str = "") -> str:
    """The type, or the declaration of `name`."""
    if isinstance(c_type, CFunction):
        params = ", ".join(in_c(param.type) for param in c_type.params)
        return f"{in_c(c_type.result.type)} (*{name})({params or 'void'})"
    return f"{_named_in_c(c_type)} {name}".rstrip()


def in_words(c_type: CType) -> str:
    """As a part of an identifier: `const tfraw_Tensor*` is `Tensor_cptr`."""
    spelling = re.sub(r"^const (\w+)\*", r"\1_cptr", in_c(c_type)).removeprefix(PREFIX)
    return re.sub(r"(?<=\d)_t(?=$|\*|_cptr)", "", spelling).replace("*", "_ptr").replace(" ", "_")


def _named_in_c(c_type: CRuntime | CNumber | CPointer) -> str:
    if isinstance(c_type, CRuntime):
        return c_type.name + "*" * c_type.stars
    base = c_name(c_type.class_key) if c_type.class_key else NUMBERS[c_type.number] if c_type.number else "void"
    if isinstance(c_type, CNumber):
        return base
    stars, target = "*", c_type.target
    while isinstance(target, Indirect):
        stars, target = f"*{' const' if target.const else ''}{stars}", target.target
    return f"{'const ' if target.const else ''}{base}{stars}"


def in_cpp(c_type: CType) -> str:
    match c_type:
        case CNumber():
            return NUMBERS[c_type.number]
        case CPointer():
            return str(Indirect(c_type.target, "*"))
        case CFunction(signature=signature) if signature:
            return str(Indirect(signature, "*"))
        case CFunction():
            params = ", ".join(in_cpp(param.type) for param in c_type.params)
            return f"tfraw::type<{in_cpp(c_type.result.type)}({params})>*"
    return in_c(c_type)


def described(spelling: str) -> dict[str, object]:
    """The manifest's fields for a type that is not an enum."""
    is_pointer = "*" in spelling or spelling in _function_typedefs()
    return {"c_type": spelling, "abi_type": "void*" if is_pointer else spelling}


@functools.cache
def _function_typedefs() -> frozenset[str]:
    return frozenset(re.findall(r"typedef [^;(]*\(\*(\w+)\)", tfraw_shim.runtime_declarations()))
