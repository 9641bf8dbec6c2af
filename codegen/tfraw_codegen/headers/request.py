"""What the header reader is asked for."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class HeaderRequest:
    includes: tuple[str, ...]  # Parsed, in this order.
    selected: tuple[str, ...]  # Everything that these declare is read.
    names: tuple[str, ...]  # Patterns for unqualified names of more classes and functions to read.
    followed_bases: tuple[str, ...]  # A mentioned class that derives from one of these is read whole.
    foreign_namespaces: tuple[str, ...]  # Never searched, and their templates are not read.
    lookup_namespaces: tuple[str, ...]  # In scope for the probes.
    type_probes: tuple[str, ...]
    function_probes: tuple[str, ...]  # Each is `(parameters) -> result`.
    flags: tuple[str, ...]
    include_dirs: tuple[Path, ...]
    system_dirs: tuple[Path, ...]
    stable_dirs: tuple[Path, ...]  # Their contents follow from `identity`.
    identity: str
    prelude_length: int = 0  # How many of `includes` every unit has.
    wanted_types: tuple[str, ...] = ()  # Probed, and read with their members.
    # Each declares a struct `tfraw_probe_@`, anywhere, whose one function is the probe. `@` stands for a number.
    scoped_probes: tuple[str, ...] = ()
    more_dirs: tuple[Path, ...] = ()  # Searched last. Their headers are known by their whole paths.

    def outside(self, paths: Iterable[str]) -> list[str]:
        """Those that are not in the stable folders."""
        prefixes = tuple(f"{folder}/" for folder in self.stable_dirs)
        return sorted({str(Path(path).resolve()) for path in paths if not path.startswith(prefixes)})
