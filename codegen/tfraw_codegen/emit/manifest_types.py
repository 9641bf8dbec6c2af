"""The fields with which the manifest describes a C type."""

from __future__ import annotations

import functools
import re

import tfraw_shim
from tfraw_codegen.emit.c_spelling import in_c
from tfraw_codegen.lower.c_types import CNumber, CType
from tfraw_ffi.plans import NUMBERS


def describe_type(c_type: CType) -> dict[str, object]:
    spelling = in_c(c_type)
    return {"c_type": spelling, "abi_type": NUMBERS[c_type.number] if isinstance(c_type, CNumber) else _abi(spelling)}


def describe_spelling(spelling: str) -> dict[str, object]:
    """For a type that is not an enum."""
    return {"c_type": spelling, "abi_type": _abi(spelling)}


def _abi(spelling: str) -> str:
    return "void*" if "*" in spelling or spelling in _function_typedefs() else spelling


@functools.cache
def _function_typedefs() -> frozenset[str]:
    return frozenset(re.findall(r"typedef [^;(]*\(\*(\w+)\)", tfraw_shim.runtime_declarations()))
