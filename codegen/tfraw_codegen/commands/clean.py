"""`tfraw clean`: frees the cache. What a process is using or making always stays."""

import argparse
import os
import re
from contextlib import suppress
from pathlib import Path

from tfraw_codegen import files
from tfraw_codegen.store.builds import ADDONS, GENERATIONS, prune
from tfraw_codegen.store.stubs import remove_dangling_stubs
from tfraw_ffi import layout
from tfraw_ffi.installation import find_installed
from tfraw_ffi.locate import read_record

# TFRAW_CACHE may name a folder that holds other things too, so only names of our own making are removed.
_BUILD_NAME = re.compile(r".+-[0-9a-f]{16}")
_ADDON_NAME = re.compile(r"\w+_[0-9a-f]{16}")
_HASHED_NAME = re.compile(r"[0-9a-f]{16,}(\..+)?")
_REUSABLE = ("headers", "listings", "objects", "preludes")


def run(args: argparse.Namespace) -> None:
    root, freed = layout.cache_root(), 0
    if root.exists():
        before = _disk_usage(root)
        _clean(args.all)
        freed = max(0, before - _disk_usage(root))
    print(f"Freed {freed / 1e6:.1f} MB.")


def _clean(everything: bool) -> None:
    """`everything` adds the installed TensorFlow's build, and the unpacked wheels that builds with `--tf` load."""
    installed = None if everything else find_installed()
    homes = [*_entries("builds", _BUILD_NAME), *_entries(ADDONS, _ADDON_NAME)]
    kept = [home for home in homes if _clean_build(home, installed is not None and home.name == installed.fingerprint)]
    for name in _REUSABLE:
        for entry in _entries(name, _HASHED_NAME):
            files.remove(entry)
    if everything:
        in_use = {_tensorflow_site(home) for home in kept}
        for site in set(_entries("tensorflow", _HASHED_NAME)) - in_use:
            files.remove(site)
    files.sweep_scratch()
    remove_dangling_stubs()
    for home in homes:
        print(f"{'Kept' if home in kept else 'Removed'} {home}")


def _entries(name: str, pattern: re.Pattern[str]) -> list[Path]:
    return sorted(entry for entry in files.cache_dir(name).iterdir() if pattern.fullmatch(entry.name))


def _clean_build(home: Path, wanted: bool) -> bool:
    """Returns whether the build stays."""
    if prune(home, keep_current=wanted):
        return True
    if not home.is_dir():
        files.remove(home)
        return False
    with files.locked(home / GENERATIONS):
        if any((home / GENERATIONS).iterdir()):  # A build has just started.
            return True
        files.remove(home)
    return False


def _tensorflow_site(home: Path) -> Path | None:
    try:
        return Path(read_record(home)["tensorflow"]["package"]).parent
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _disk_usage(root: Path) -> int:
    total = 0
    for folder, _, names in os.walk(root):
        for name in names:
            with suppress(OSError):
                total += os.lstat(os.path.join(folder, name)).st_size
    return total
