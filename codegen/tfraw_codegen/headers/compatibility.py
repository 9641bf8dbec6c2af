"""Lets libclang read the headers of a compiler that is not clang, or that is newer than it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

# GCC's arm_neon.h is made of builtins that clang lacks. Headers have a portable form for a processor without NEON.
_WITHOUT_NEON = "-U__ARM_NEON"

# By header: what libclang rejects, and an equivalent. Only the reader sees these; the compiler gets the real file.
_MENDS = {
    # libstdc++ 16 calls a member of a class that is still incomplete, in the result type of its friend.
    "bits/stl_iterator.h": (
        re.compile(rb"(__normal_iterator<_Iter, _Container>& __rhs\) noexcept\s*-> )decltype\(__lhs\.base\(\) - .*"),
        rb"\1difference_type",
    ),
}
_CURE = (
    " That file is part of the compiler's standard library. If the library is too new for libclang, upgrade the "
    "`libclang` package, or set CXX to an older compiler."
)


def readable_flags(flags: Sequence[str]) -> list[str]:
    """Without those for further instructions, which would bring in more of the compiler's builtins."""
    return [_WITHOUT_NEON, *(flag for flag in flags if not flag.startswith("-m"))]


def mended_headers(system_dirs: Sequence[Path]) -> Iterator[tuple[str, bytes]]:
    """Paths, and the text that libclang is to read in their place."""
    for name, (rejected, equivalent) in _MENDS.items():
        for path in filter(Path.is_file, (folder / name for folder in system_dirs)):
            text, changes = rejected.subn(equivalent, path.read_bytes())
            if changes:
                yield str(path), text


def cure_for(header: Path, system_dirs: Sequence[Path]) -> str:
    """What to add to the message about an error in `header`."""
    is_standard = any("c++" in folder.parts and header.is_relative_to(folder) for folder in system_dirs)
    return _CURE if is_standard else ""
