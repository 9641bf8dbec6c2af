"""Unpacks the headers and libraries of a TensorFlow wheel into the cache."""

import hashlib
import json
import os
import re
import zipfile
import zlib
from pathlib import Path

from tfraw_codegen import files
from tfraw_codegen.errors import UserError
from tfraw_ffi.installation import FRAMEWORK_LIBRARY, Installation, inspect_site

_INSTALL_PREFIX = re.compile(r"^[^/]+\.data/(purelib|platlib)/")
_NEEDED = re.compile(r"tensorflow(_core)?/(include/.+|lib[^/]+\.so[.\d]*)|[^/]+\.libs/.+|[^/]+\.dist-info/METADATA")


def unpacked_tensorflow(wheel: Path) -> Installation:
    try:
        with zipfile.ZipFile(wheel) as archive:
            members = _needed_members(archive)
            if not any(FRAMEWORK_LIBRARY in name for name in members):
                raise UserError(
                    f"{wheel} is not a TensorFlow wheel for Linux: it has no {FRAMEWORK_LIBRARY}. "
                    "Get one with `pip download --no-deps tensorflow-cpu`."
                )
            contents = json.dumps([(name, member.CRC) for name, member in members.items()])
            parent = files.cache_dir("tensorflow")
            site = parent / hashlib.sha256(contents.encode()).hexdigest()[:16]
            with files.locked(parent):
                if not _is_whole(site, members):
                    _unpack(archive, members, site)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise UserError(f"{wheel} is not a whole .whl file ({error}). Download it again.") from None
    found = inspect_site(site)
    if found is None:
        raise UserError(f"{wheel} does not have the layout of a TensorFlow wheel. Use a stock wheel.")
    return found


def _needed_members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """By their path once installed."""
    named = ((_INSTALL_PREFIX.sub("", member.filename), member) for member in archive.infolist() if not member.is_dir())
    return {name: member for name, member in named if _NEEDED.fullmatch(name) and ".." not in name.split("/")}


def _is_whole(site: Path, members: dict[str, zipfile.ZipInfo]) -> bool:
    try:
        return all(os.stat(f"{site}/{name}").st_size == member.file_size for name, member in members.items())
    except OSError:
        return False


def _unpack(archive: zipfile.ZipFile, members: dict[str, zipfile.ZipInfo], site: Path) -> None:
    with files.scratch_dir() as scratch:
        for name, member in members.items():
            member.filename = name
            archive.extract(member, scratch / "site")
        files.remove(site)
        (scratch / "site").rename(site)
