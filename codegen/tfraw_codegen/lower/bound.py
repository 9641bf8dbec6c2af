"""The types and functions that the layers below have bound. Lowering refers to these, and does not plan them again."""

from __future__ import annotations

from dataclasses import dataclass, field

from tfraw_codegen.cpp.types import Type
from tfraw_ffi.table import Depth


@dataclass(frozen=True)
class Bound:
    keys: dict[str, str] = field(default_factory=dict)  # By C++ name.
    depths: dict[str, Depth] = field(default_factory=dict)  # By key.
    symbols: frozenset[str] = frozenset()
    conversion_targets: frozenset[Type] = frozenset()  # What their classes' conversion operators give.

    def has(self, key: str, depth: Depth) -> bool:
        return self.depths.get(key, -1) >= depth

    def extended(self, later: Bound) -> Bound:
        deeper = {key: depth for key, depth in later.depths.items() if not self.has(key, depth)}
        return Bound(
            later.keys | self.keys,
            self.depths | deeper,
            self.symbols | later.symbols,
            self.conversion_targets | later.conversion_targets,
        )
