"""The hand-written C and C++ that every build compiles."""

import functools
import re
from pathlib import Path

ROOT = Path(__file__).parent
INCLUDE = ROOT / "include"
SOURCES = ROOT / "src"
C_HEADERS = (INCLUDE / "tfraw/runtime.h", INCLUDE / "tfraw/values.h")
_NOT_A_DECLARATION = re.compile(r"/\*.*?\*/|#ifdef __cplusplus.*?#endif|^#[^\n]*", re.DOTALL | re.MULTILINE)
_IN_EVERY_LIBRARY = (SOURCES / "checks.cc", SOURCES / "runtime.cc")
_IN_THE_BASE = ("exports.cc", "library_checks.cc", "library_messages.cc", "running_calls.cc", "servers.cc")
BUILD_SOURCES = (*_IN_EVERY_LIBRARY, *(SOURCES / name for name in _IN_THE_BASE))
ADDON_SOURCES = (*_IN_EVERY_LIBRARY, SOURCES / "startup.cc")


def helper_headers() -> dict[str, str]:
    """By namespace. Code that says `tfraw::x::` gets `x.h`, so a change to one recompiles only its users."""
    paths = [path for folder in ("guards", "helpers") for path in (INCLUDE / "tfraw_shim" / folder).glob("*.h")]
    return {path.stem: str(path.relative_to(INCLUDE)) for path in sorted(paths, key=lambda path: path.stem)}


@functools.cache
def runtime_declarations() -> str:
    """The C headers that every build shares, without comments and the preprocessor."""
    text = "".join(path.read_text() for path in C_HEADERS)
    return re.sub(r"\s*\n", "\n", _NOT_A_DECLARATION.sub("", text)).lstrip()


@functools.cache
def runtime_names() -> frozenset[str]:
    """Nothing that is generated may have one of these."""
    return frozenset(re.findall(r"\btfraw_\w+", runtime_declarations()))
