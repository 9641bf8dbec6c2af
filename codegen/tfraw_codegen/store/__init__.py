"""Layers on disk, and the cache that makes the next one quick."""

from tfraw_codegen.store.builds import (
    ADDONS,
    addon_home,
    addon_name,
    base_identity,
    build_home,
    changed_file,
    open_whole,
    staged_build,
    up_to_date,
)

__all__ = [
    "ADDONS",
    "addon_home",
    "addon_name",
    "base_identity",
    "build_home",
    "changed_file",
    "open_whole",
    "staged_build",
    "up_to_date",
]
