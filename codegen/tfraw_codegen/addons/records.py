"""What an add-on is asked to be, where the cache keeps it, and whether it is still good. Quick to import."""

from __future__ import annotations

import functools
import hashlib
import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from tfraw_codegen import files
from tfraw_ffi import layout, table
from tfraw_ffi.errors import BuildError
from tfraw_ffi.locate import Build, open_build, read_record
from tfraw_ffi.version import __version__

FOLDER = "addons"
DESCRIPTION_NAME = "addon.json"
FORMAT = 1
TEXT_NAME = "<tfraw.cpp>"  # What messages call a text.

Texts = tuple[str, ...]


class AddonRequest(NamedTuple):
    """Files go by their whole paths, and the wheel's headers as an #include names them."""

    headers: Texts = ()
    text: str | None = None
    include_dirs: Texts = ()
    libraries: Texts = ()
    rules: Texts = ()
    template: str | None = None  # Its Python path.
    arguments: Texts = ()
    subclass: str | None = None  # The key of a class.
    parents: Texts = ()  # The folders of the add-ons whose declarations it may use, each after those that it uses.
    sees_all: bool = False  # It includes every header of theirs, and not only those that it seems to need.

    @property
    def title(self) -> str:
        if self.template:
            return f"{self.template}<{', '.join(self.arguments)}>"
        if self.subclass:
            return f"subclasses of {self.subclass}"
        return ", ".join(self.headers) or TEXT_NAME

    def name(self, base: Build) -> str:
        """An identifier that follows from the request and the build alone."""
        digest = hashlib.sha256(json.dumps([FORMAT, __version__, _identity(base.path), self]).encode()).hexdigest()
        subject = self.template or self.subclass or (Path(self.headers[0]).stem if self.headers else "cpp")
        return f"{re.sub('[^A-Za-z0-9]+', '_', subject)[-40:].strip('_') or 'addon'}_{digest[:16]}"

    def home(self, base: Build) -> Path:
        return layout.cache_root() / FOLDER / self.name(base)


class Description(NamedTuple):
    """The contents of addon.json."""

    name: str
    request: AddonRequest
    includes: Texts  # What a later add-on includes to see its declarations.
    gives: str | None  # The Python path of the instance or the forwarding class that was asked for.
    warnings: Texts


class Addon(NamedTuple):
    build: Build
    description: Description
    dependencies: dict[str, Any]  # The signature of each of the user's files that went into it.

    @property
    def library(self) -> Path:
        return self.build.path / layout.addon_library(self.description.name)


@functools.cache
def _identity(base: Path) -> object:
    record = read_record(base)
    return record["inputs"], record["tensorflow"]["fingerprint"], record["files"][layout.LIBRARY_PATH]


def request_from(fields: list[Any]) -> AddonRequest:
    fields = [tuple(field) if isinstance(field, list) else field for field in fields]
    return AddonRequest(*fields)


def write_description(description: Description, folder: Path) -> None:
    (folder / DESCRIPTION_NAME).write_text(json.dumps({"format": FORMAT, **description._asdict()}, indent=1) + "\n")


def open_addon(home: Path) -> Addon:
    """Keeps its files in place for as long as this process lives."""
    build = open_build(home)
    fields = json.loads((build.path / DESCRIPTION_NAME).read_bytes())
    request, includes, warnings = request_from(fields["request"]), tuple(fields["includes"]), tuple(fields["warnings"])
    description = Description(fields["name"], request, includes, fields["gives"], warnings)
    return Addon(build, description, read_record(build.path)["dependencies"])


def cached_addon(home: Path) -> Addon | None:
    """The one in `home`, if it is whole and the user's files are as they were."""
    if layout.foreign_cache_problem():
        return None
    try:
        addon = open_addon(home)
        read = (layout.addon_library(addon.description.name), table.INDEX_PATH, table.ENTRIES_PATH, table.CONTENTS_PATH)
        recorded = read_record(addon.build.path)["files"]
        is_whole = all(files.signature(addon.build.path / name) == recorded[name] for name in read)
        is_whole = is_whole and all((addon.build.path / name).stat().st_size == s for name, (s, _) in recorded.items())
    except (BuildError, OSError, ValueError, KeyError, TypeError):
        return None
    return addon if is_whole and not changed_file(addon) else None


def changed_file(addon: Addon) -> str | None:
    changed = (name for name, known in addon.dependencies.items() if not known or files.signature(Path(name)) != known)
    return next(changed, None)
