"""The types of the C interface."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.types import Signature, Type

Ownership = Literal["value", "borrowed", "owned", "kept", "moved", "destroyed"]


@dataclass(frozen=True, slots=True)
class CRuntime:
    """A type of C itself or of `runtime.h`."""

    name: Literal["void", "size_t", "tfraw_string", "tfraw_error", "tfraw_release"]
    stars: int = 0
    class_key = None


@dataclass(frozen=True, slots=True)
class CNumber:
    number: str  # A key of `tfraw_ffi.plans.NUMBERS`.
    class_key: str | None = None  # The enum that it stands for.


@dataclass(frozen=True, slots=True)
class CPointer:
    """At its end, through any further pointers, is an opaque struct, a number, or else void."""

    target: Type
    class_key: str | None = None
    number: str | None = None


@dataclass(frozen=True, slots=True)
class Crossing:
    """A parameter or the result of a function pointer."""

    type: CType
    ownership: Ownership


@dataclass(frozen=True, slots=True)
class CFunction:
    result: Crossing
    params: tuple[Crossing, ...]
    signature: Signature | None = None  # Set if C++ takes this very pointer.
    class_key = None


CType = CRuntime | CNumber | CPointer | CFunction

VOID = CRuntime("void")
SIZE = CRuntime("size_t")
STRING = CRuntime("tfraw_string", 1)
ERROR_SLOT = CRuntime("tfraw_error", 2)
RELEASE = CRuntime("tfraw_release")
ADDRESS = CPointer(types.VOID)
TEXT = CPointer(types.with_const(types.CHAR), number="char")
