"""The hand-written C and C++ that every build compiles."""

from pathlib import Path

ROOT = Path(__file__).parent
INCLUDE = ROOT / "include"
SOURCES = ROOT / "src"


def helper_headers() -> dict[str, str]:
    """By namespace. Code that says `tfraw::x::` gets `x.h`, so a change to one recompiles only its users."""
    folder = INCLUDE / "tfraw_shim" / "helpers"
    return {path.stem: f"tfraw_shim/helpers/{path.name}" for path in sorted(folder.glob("*.h"))}
