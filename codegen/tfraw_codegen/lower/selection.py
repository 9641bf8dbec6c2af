"""Which declarations a build binds. What they merely mention is bound as a handle without members."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Selection:
    headers: frozenset[str]  # All that these declare.
    paths: frozenset[str]  # Classes and functions by their Python paths; `*` is a wildcard.
    follows_mentions: bool = True  # Bind each mentioned class whole if its members were read.
