"""Keeps what was made from C++, keyed by its source text and checked against the headers that went into it."""

import hashlib
import json
import os
import pickle
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from tfraw_codegen import files

_LIMIT_BYTES = {"headers": 1 << 29, "objects": 1 << 30, "preludes": 5 << 29}
_ENTRY_NAME = re.compile(r"[0-9a-f]{32}\.bin")
_Value = TypeVar("_Value")

# Each header's name and digest.
Dependencies = dict[str, str]


def cache_key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:32]


class Headers:
    """Identifies headers by content and by their name on the include path, so that their folders may move."""

    def __init__(self, include_dirs: Sequence[Path] = ()) -> None:
        self._prefixes = [os.path.join(folder, "") for folder in include_dirs]
        self._digests: dict[str, str] = {}

    def dependencies(self, paths: Iterable[str], started_ns: int) -> Dependencies:
        """Of work that began at `started_ns`. A header that was edited since then never matches again."""
        names = {self._name(path): path for path in paths}
        return {
            name: "edited" if files.changed_since(Path(path), started_ns) else self._digest(name) or "unreadable"
            for name, path in names.items()
        }

    def unchanged(self, dependencies: Dependencies) -> bool:
        return all(self._digest(name) == digest for name, digest in dependencies.items())

    def _name(self, path: str) -> str:
        for prefix in self._prefixes:
            if path.startswith(prefix) and self._find(path[len(prefix) :]) == path:
                return path[len(prefix) :]
        return os.path.abspath(path)

    def _find(self, name: str) -> str:
        candidates = [] if os.path.isabs(name) else (prefix + name for prefix in self._prefixes)
        return next(filter(os.path.isfile, candidates), name if os.path.isabs(name) else "")

    def _digest(self, name: str) -> str:
        if name not in self._digests:
            try:
                with open(self._find(name), "rb") as file:
                    self._digests[name] = hashlib.sha256(file.read()).hexdigest()[:20]
            except OSError:
                return ""
        return self._digests[name]


class Cache:
    """A folder of files, each with notes. Whatever is damaged or out of date is simply not found."""

    def __init__(self, name: str, headers: Headers) -> None:
        self.folder = files.cache_dir(name)
        self._limit_bytes = _LIMIT_BYTES[name]
        self._headers = headers

    def fetch(self, key: str, destination: Path) -> dict[str, Any] | None:
        """Puts the file at `destination`, which must not be written to, and returns its notes."""
        try:
            digest, _, text = (self.folder / f"{key}.json").read_text().partition("\n")
            if digest != cache_key(text):
                return None
            notes: dict[str, Any] = json.loads(text)
            if not self._headers.unchanged(notes["headers"]):
                return None
            _share(self.folder / f"{key}.bin", destination)
            # Reading a precompiled header takes longer than compiling with it, and a write would show in its time.
            if _stamp(destination) == notes["stamp"] or files.signature(destination) == notes["signature"]:
                os.utime(self.folder / f"{key}.json")
                return notes
            destination.unlink()
        except (OSError, ValueError):
            pass
        return None

    def store(self, key: str, file: Path, headers: Dependencies, **notes: object) -> None:
        text = json.dumps({"headers": headers, "signature": files.signature(file), "stamp": _stamp(file), **notes})
        temporary = file.with_name(secrets.token_hex(8))
        with suppress(OSError):  # A build does not need its cache.
            self._trim()
            _share(file, temporary)
            temporary.replace(self.folder / f"{key}.bin")
            temporary.write_text(f"{cache_key(text)}\n{text}")
            temporary.replace(self.folder / f"{key}.json")

    def _trim(self) -> None:
        """Removes the least recently used entries that exceed the limit."""
        entries = []
        for file in self.folder.iterdir():
            if _ENTRY_NAME.fullmatch(file.name):
                with suppress(OSError):
                    notes = file.with_suffix(".json")
                    entries.append(((notes if notes.exists() else file).stat().st_mtime, file.stat().st_size, file))
        total = 0
        for _, size, file in sorted(entries, reverse=True):
            total += size
            if total > self._limit_bytes:
                files.remove(file.with_suffix(".json"))
                files.remove(file)


def _stamp(file: Path) -> list[int]:
    status = file.stat()
    return [status.st_ino, status.st_size, status.st_mtime_ns]


def _share(source: Path, destination: Path) -> None:
    try:
        os.link(source, destination)
    except OSError:
        shutil.copyfile(source, destination)


def cached(key: str, make: Callable[[], _Value], files_of: Callable[[_Value], list[str]]) -> _Value:
    """What was read or planned from headers. A value is made again once one of its files has changed."""
    cache, key, started = Cache("headers", headers := Headers()), cache_key(key), time.time_ns()
    with files.scratch_dir() as scratch:
        entry = scratch / "entry"
        if cache.fetch(key, entry):
            return cast(_Value, pickle.loads(entry.read_bytes()))
        value = make()
        with suppress(OSError):
            entry.write_bytes(pickle.dumps(value))
            cache.store(key, entry, headers.dependencies(files_of(value), started))
        return value
