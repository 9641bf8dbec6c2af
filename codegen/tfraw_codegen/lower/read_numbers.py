"""The numbers that the header reader worked out, which the compiler can confirm."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from tfraw_codegen.cpp.declarations import Place
from tfraw_codegen.lower.plan import Bindings
from tfraw_ffi.plans import NUMBERS


@dataclass(frozen=True)
class ReadNumber:
    key: str  # Of its class or enum.
    member: str
    expression: str
    type: str  # In C++.
    value: int
    place: Place

    @property
    def name(self) -> str:
        return f"{self.key} {self.member}"


def read_numbers(bindings: Bindings) -> Iterator[ReadNumber]:
    for plan in bindings.classes.values():
        if plan.size is not None:
            yield ReadNumber(plan.key, "sizeof", f"sizeof({plan.cpp_name})", "size_t", plan.size, plan.place)
    for enum in bindings.enums.values():
        for name, value in enum.values:
            yield ReadNumber(enum.key, name, f"{enum.cpp_name}::{name}", NUMBERS[enum.number], value, enum.place)
