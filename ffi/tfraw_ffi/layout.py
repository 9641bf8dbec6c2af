"""Where builds are kept, shared by the code that writes them and the code that reads them."""

import os
from pathlib import Path

RECORD_NAME = "build.json"
RECORD_KIND = "tfraw-build"
RECORD_FORMAT = 2
UNRECORDED_FORMAT = 1  # Of tfraw 0.1.0, which did not record the request.
REQUEST_NAME = "request.json"  # A spare copy of the record's request, from which a damaged build is remade.
MANIFEST_NAME = "tfraw.json"
MANIFEST_FORMAT = 1
LIBRARY_PATH = "lib/libtfraw.so"
# The folder that `tfraw wheel` installs, beside TensorFlow's package.
PACKAGED_BUILD = "tfraw_build"


def library_path(addon: str) -> str:
    """Where a build, or the add-on of this name, has its library. A process can load only one of each name."""
    return f"lib/libtfraw_{addon}.so" if addon else LIBRARY_PATH


def cache_root() -> Path:
    """The user's cache: TFRAW_CACHE, else the XDG place. It may not exist yet."""
    if chosen := os.environ.get("TFRAW_CACHE"):
        return Path(os.path.abspath(os.path.expanduser(chosen)))
    xdg = os.environ.get("XDG_CACHE_HOME", "")
    return Path(xdg if os.path.isabs(xdg) else os.path.expanduser("~/.cache"), "tfraw")


def cached_builds() -> Path:
    """Holds one build folder for each TensorFlow, named by its fingerprint."""
    return cache_root() / "builds"


def foreign_cache_problem() -> str | None:
    """Code is loaded from the cache, so nobody else may own it."""
    root = cache_root()
    if root.exists() and root.stat().st_uid not in (os.geteuid(), 0):
        return f"The cache {root} belongs to another user. Set TFRAW_CACHE to a folder of your own."
    return None
