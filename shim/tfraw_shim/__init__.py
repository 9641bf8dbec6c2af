"""The hand-written C and C++ that every build compiles."""

from pathlib import Path

ROOT = Path(__file__).parent
INCLUDE = ROOT / "include"
SOURCES = ROOT / "src"
