"""What an add-on stands on: the types and functions that its build, and the add-ons before it, have bound."""

from __future__ import annotations

from dataclasses import dataclass, field

from tfraw_ffi.table import Depth


@dataclass(frozen=True)
class Foundation:
    keys: dict[str, str] = field(default_factory=dict)  # By C++ name.
    depths: dict[str, Depth] = field(default_factory=dict)  # By key.
    symbols: frozenset[str] = frozenset()

    def has(self, key: str, depth: Depth) -> bool:
        return self.depths.get(key, -1) >= depth
