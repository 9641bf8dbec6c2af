"""Builds on disk, and the cache that makes the next one quick."""

from tfraw_codegen.store.builds import build_home, staged_build, up_to_date
from tfraw_codegen.store.cleaning import clean

__all__ = ["build_home", "clean", "staged_build", "up_to_date"]
