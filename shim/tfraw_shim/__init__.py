"""The hand-written C and C++ that every build compiles."""

from pathlib import Path

ROOT = Path(__file__).parent
INCLUDE = ROOT / "include"
SOURCES = ROOT / "src"
_IN_EVERY_LIBRARY = (SOURCES / "checks.cc", SOURCES / "runtime.cc")
_IN_THE_BASE = ("exports.cc", "library_checks.cc", "library_messages.cc", "running_calls.cc", "servers.cc")
BUILD_SOURCES = (*_IN_EVERY_LIBRARY, *(SOURCES / name for name in _IN_THE_BASE))
ADDON_SOURCES = (*_IN_EVERY_LIBRARY, SOURCES / "startup.cc")


def helper_headers() -> dict[str, str]:
    """By namespace. Code that says `tfraw::x::` gets `x.h`, so a change to one recompiles only its users."""
    paths = [path for folder in ("guards", "helpers") for path in (INCLUDE / "tfraw_shim" / folder).glob("*.h")]
    return {path.stem: str(path.relative_to(INCLUDE)) for path in sorted(paths, key=lambda path: path.stem)}
