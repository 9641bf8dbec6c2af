"""Shows a build's stubs to type checkers and editors."""

import site
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

from tfraw_codegen import files

STUBS_PATH = "stubs/tfraw_bindings"
STUB_PACKAGE = "tfraw_bindings-stubs"


def expose_stubs(home: Path) -> None:
    """Links the stubs into this environment as a PEP 561 stub package, if it is writable."""
    if not (home / STUBS_PATH).is_dir():
        return
    for folder in _site_folders():
        link = folder / STUB_PACKAGE
        if link.exists() and not link.is_symlink():  # Installed by `tfraw wheel`, whose build Python uses.
            return
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            files.replace_link(link, home / STUBS_PATH)
            return


def remove_dangling_stubs() -> None:
    for folder in _site_folders():
        link = folder / STUB_PACKAGE
        if link.is_symlink() and not link.exists():
            with suppress(OSError):
                link.unlink()


def _site_folders() -> list[Path]:
    folders = [Path(sysconfig.get_path("purelib"))]
    if site.ENABLE_USER_SITE and sys.prefix == sys.base_prefix:
        folders.append(Path(site.getusersitepackages()))
    return folders
