"""Replaces a file or a folder in one step: an error, a kill, a full disk or a power cut leaves the old or the new."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import fcntl
import os
import re
import secrets
import shutil
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from tfraw._engine.conversions import path_bytes
from tfraw._engine.registry import api

StrPath = str | os.PathLike[str]
_STAGE = re.compile(r"\.tfraw-[0-9a-f]{12}\.tmp")
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2
_LARGE_FOLDER = 200
_next_search: dict[Path, float] = {}


def file_name(path: StrPath) -> str:
    """As a plain path if it is local, and else as the URI for another of TensorFlow's file systems."""
    if not (name := os.fsdecode(path_bytes(path))):  # type: ignore[arg-type]
        raise ValueError("a file name must not be empty")
    return name.removeprefix("file://")


def is_local(name: str) -> bool:
    return not re.match(r"[a-zA-Z][0-9a-zA-Z.]*://", name)


@contextlib.contextmanager
def replacing(path: StrPath) -> Iterator[str]:
    """Gives a free name. The file or folder that the block makes there takes the place of `path`, if it succeeds.

    A link is followed, permissions are kept, and missing parents are made. A folder replaces any folder, so the caller
    has to check that the old one may go.
    """
    name = file_name(path)
    if not is_local(name):
        yield from _replacing_through_tensorflow(name)
    elif os.path.exists(name) and not (os.path.isfile(name) or os.path.isdir(name)):
        yield name  # A device or a pipe has no contents to keep, and must stay what it is.
    else:
        target = Path(os.path.realpath(name))
        if target.exists() and not os.access(target, os.W_OK):  # A renaming would not ask.
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), name)
        with stage_in(target.parent) as stage:
            yield str(stage / target.name)
            move_over(stage / target.name, target)


@contextlib.contextmanager
def stage_in(folder: Path) -> Iterator[Path]:
    """A hidden folder for unfinished files, which goes with the block. One that a kill has left goes with the next."""
    folder.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(folder)
    while True:
        stage = folder / f".tfraw-{secrets.token_hex(6)}.tmp"
        try:
            stage.mkdir(0o700)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(folder)) from None
        try:
            with contextlib.ExitStack() as held:
                with contextlib.suppress(FileNotFoundError):
                    held.enter_context(locked(stage))
                if stage.is_dir():  # Until it was locked, another writer could take it for abandoned.
                    yield stage
                    return
        finally:
            shutil.rmtree(stage, ignore_errors=True)


@contextlib.contextmanager
def locked(folder: Path, waits: bool = True) -> Iterator[bool]:
    """Takes turns with other threads and processes. Gives False if the lock is taken, or the file system has none."""
    descriptor, is_held = os.open(folder, os.O_RDONLY | os.O_DIRECTORY), False
    try:
        with contextlib.suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if waits else fcntl.LOCK_NB))
            is_held = True
        yield is_held
    finally:
        if is_held:
            fcntl.flock(descriptor, fcntl.LOCK_UN)  # Closing is not enough once a forked child shares the descriptor.
        os.close(descriptor)


def move_over(new: Path, target: Path) -> None:
    """`new` lies in a stage, where an old folder ends up. It waits for the disk only if there is something to lose."""
    if target.exists():
        _keep_permissions(new, target)
        sync(new)
    try:
        if new.is_dir() and target.is_dir():
            _exchange(new, target)
        else:
            new.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from None


def sync(path: Path) -> None:
    """Waits until a file, or a folder with all that is in it, is on the disk."""
    if path.is_symlink() or not (path.is_dir() or path.is_file()):
        return
    try:
        for inner in path.iterdir() if path.is_dir() else ():
            sync(inner)
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EACCES):  # Not every file can be asked.
            raise


def link_or_copy(path: StrPath, copy: StrPath) -> None:
    try:
        os.link(path, copy)
    except OSError:  # Not every file system has links.
        shutil.copy2(path, copy)


def _keep_permissions(new: Path, old: Path) -> None:
    with contextlib.suppress(FileNotFoundError, PermissionError):
        if not new.is_symlink() and new.is_dir() == stat.S_ISDIR(mode := old.stat().st_mode):
            for inner in new.iterdir() if new.is_dir() else ():
                _keep_permissions(inner, old / inner.name)
            new.chmod(stat.S_IMODE(mode))


def _exchange(new: Path, target: Path) -> None:
    rename = ctypes.CDLL(None, use_errno=True).renameat2
    if rename(_AT_FDCWD, os.fsencode(new), _AT_FDCWD, os.fsencode(target), _RENAME_EXCHANGE) == 0:
        return
    if (code := ctypes.get_errno()) not in (errno.EINVAL, errno.ENOSYS):
        raise OSError(code, os.strerror(code))
    # NFS, say, needs two steps. After a kill between them the old folder is still there, under this name.
    aside = target.rename(target.with_name(f"{target.name}.old-{secrets.token_hex(4)}"))
    try:
        new.rename(target)
    except BaseException:
        aside.rename(target)
        raise
    aside.rename(new)


def _remove_abandoned(folder: Path) -> None:
    """A large folder is searched only now and then, or writing many files into it would take quadratic time."""
    if (start := time.monotonic()) < _next_search.get(folder, 0):
        return
    with contextlib.suppress(OSError):
        names = os.listdir(folder)
        if len(names) > _LARGE_FOLDER:
            _next_search[folder] = start + 100 * (time.monotonic() - start)
        for name in filter(_STAGE.fullmatch, names):
            with contextlib.suppress(OSError), locked(folder / name, waits=False) as is_abandoned:
                if is_abandoned:
                    shutil.rmtree(folder / name)


def _replacing_through_tensorflow(name: str) -> Iterator[str]:
    """As atomic as that file system's renaming is."""
    env, temporary = api.Env.Default(), f"{name}.tfraw-{secrets.token_hex(6)}.tmp"
    try:
        yield temporary
        env.RenameFile(temporary, name).check()
    except BaseException:
        env.DeleteFile(temporary).IgnoreError()
        raise
