"""File operations that stay safe beside other processes, and after a kill."""

import fcntl
import os
import re
import secrets
import shutil
import stat
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tfraw_codegen.errors import UserError
from tfraw_ffi import layout

_CHUNK_BYTES = 1 << 20
_IN_USE = ".in-use"
_HELD_NAME = re.compile(r"[0-9a-f]{12}")


def cache_dir(name: str) -> Path:
    """A folder of the user's private cache, made if need be."""
    if problem := layout.foreign_cache_problem():
        raise UserError(problem)
    root = layout.cache_root()
    try:
        for folder in (root, root / name):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (root / name).chmod(0o700)
        if root.stat().st_mode & 0o077 and not root.stat().st_mode & stat.S_ISVTX:
            root.chmod(0o700)
    except OSError as error:
        raise UserError(f"Cannot use {root} as the cache: {error.strerror}. Set TFRAW_CACHE to another.") from None
    return root / name


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes `folder` if need be, and takes turns on it with other processes."""
    while (descriptor := _lock(folder)) is None:
        pass
    try:
        yield
    finally:
        _release(descriptor)


def _lock(folder: Path) -> int | None:
    """None if another process removed the folder meanwhile."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except FileNotFoundError:
        return None
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    with suppress(FileNotFoundError):
        if os.path.samestat(os.fstat(descriptor), folder.stat()):
            return descriptor
    os.close(descriptor)
    return None


def _release(descriptor: int) -> None:
    fcntl.flock(descriptor, fcntl.LOCK_UN)  # Closing is not enough once a forked worker shares the descriptor.
    os.close(descriptor)


@contextmanager
def held_folder(parent: Path, marker: str) -> Iterator[Path]:
    """A new folder in `parent` that `remove_unused` spares, thanks to a lock on its file `marker`."""
    with locked(parent):
        folder = parent / secrets.token_hex(6)
        folder.mkdir()
        descriptor = os.open(folder / marker, os.O_RDWR | os.O_CREAT, 0o666)
        fcntl.flock(descriptor, fcntl.LOCK_SH)
    try:
        yield folder
    finally:
        _release(descriptor)


def remove_unused(folder: Path, marker: str) -> bool:
    """Removes `folder` unless a process holds its `marker`. The caller has locked its parent."""
    try:
        descriptor = os.open(folder / marker, os.O_RDONLY)
    except OSError:
        remove(folder)
        return True
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with suppress(OSError):
            (folder / marker).unlink()  # First, so that a kill leaves nothing that looks complete.
        remove(folder)
    except BlockingIOError:
        return False
    finally:
        os.close(descriptor)
    return True


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def scratch_dir() -> Iterator[Path]:
    """A temporary folder on the cache's file system."""
    sweep_scratch()
    with held_folder(cache_dir("scratch"), _IN_USE) as folder:
        try:
            yield folder
        finally:
            remove(folder)


def sweep_scratch() -> None:
    """Removes what killed processes left."""
    parent = cache_dir("scratch")
    with locked(parent):
        for folder in parent.iterdir():
            if _HELD_NAME.fullmatch(folder.name):
                remove_unused(folder, _IN_USE)


def replace_link(link: Path, target: str | Path) -> None:
    """Points `link` at `target` in one step."""
    temporary = link.with_name(f".{link.name}.{secrets.token_hex(4)}.new")
    temporary.symlink_to(target)
    try:
        temporary.replace(link)
    finally:
        temporary.unlink(missing_ok=True)


def signature(path: Path) -> list[int] | None:
    """A file's size and CRC-32, or None if it cannot be read."""
    size = checksum = 0
    try:
        with open(path, "rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                size += len(chunk)
                checksum = zlib.crc32(chunk, checksum)
    except OSError:
        return None
    return [size, checksum]


def changed_since(path: Path, time_ns: int) -> bool:
    """Whether a file was written, or went missing, between then and now. If so, nobody knows which text was read."""
    try:
        return time_ns < path.stat().st_mtime_ns <= time.time_ns()
    except OSError:
        return True
