"""Finds the folders of layers, and publishes them atomically. A running program imports this, so it stays light.

A folder's entries are links through one link, `.current`, to a generation in `.generations`. Replacing that
link publishes everything at once, and an old generation stays for as long as a process holds its build.json.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfraw_codegen import files
from tfraw_codegen.errors import UserError
from tfraw_codegen.request import Request
from tfraw_codegen.store.pkgconfig import write_packages
from tfraw_codegen.store.stubs import expose_stubs
from tfraw_ffi import layout
from tfraw_ffi.errors import BuildError
from tfraw_ffi.installation import find_installed, inspect_package
from tfraw_ffi.locate import Build, open_build, read_record
from tfraw_ffi.version import RUNTIME_CONTRACT, __version__

if TYPE_CHECKING:
    from tfraw_codegen.target import Target

ADDONS = "addons"
CURRENT = ".current"
GENERATIONS = ".generations"


def build_home(target: Target, out: Path | None) -> Path:
    """Where the build is published."""
    return out.expanduser().resolve() if out else layout.cached_builds() / target.fingerprint


def base_identity(record: dict[str, Any]) -> list[Any]:
    """What an add-on needs its build to be, wherever that lies."""
    return [__version__, record["inputs"], record["tensorflow"]["fingerprint"], record["files"][layout.LIBRARY_PATH]]


def addon_name(request: Request) -> str:
    """Unless its maker chose one: an identifier that follows from the request and from what its build is."""
    if request.name:
        return request.name
    identity = base_identity(read_record(request.below[0]))
    own = replace(request, tensorflow=None, base_rules=(), below=request.below[1:])
    digest = hashlib.sha256(repr((identity, own)).encode()).hexdigest()
    subject = request.template or request.subclass or (request.headers[0].stem if request.headers else "cpp")
    return f"{re.sub('[^A-Za-z0-9]+', '_', subject)[-40:].strip('_') or 'addon'}_{digest[:16]}"


def addon_home(request: Request) -> Path:
    return layout.cache_root() / ADDONS / addon_name(request)


@contextmanager
def staged_build(
    target: Target,
    out: Path | None,
    inputs_key: str,
    dependencies: Iterable[Path] = (),
    libraries: Iterable[Path] = (),
    facts: Mapping[str, Any] | None = None,
    approve: Callable[[Path], None] | None = None,
) -> Iterator[Path]:
    """Gives a folder to fill, and publishes it if the block succeeds.

    `dependencies` are files whose change makes the build out of date, and `libraries` are the user's own. `facts` go
    into the record, and their "request" is what `tfraw rebuild` repeats. All three are read when the block ends, so it
    may add to them. `approve` may raise to stop the filled folder from being published.
    """
    home = build_home(target, out)
    if out is None:
        files.cache_dir("builds")
    else:
        _require_replaceable(home)
    existed = home.exists()
    started = time.time_ns()
    try:
        prune(home)
        with files.held_folder(home / GENERATIONS, layout.RECORD_NAME) as stage:
            yield stage
            facts = {"request": {}, **(facts or {})}
            if (stage / layout.library_path(name := facts.get("name", ""))).exists():
                write_packages(stage, target.version, name, facts.get("needs", ()))
            if approve:
                approve(stage)
            (stage / layout.REQUEST_NAME).write_text(json.dumps(facts["request"], indent=1) + "\n")
            record = _record(stage, target, inputs_key, dependencies, libraries, started) | facts
            (stage / layout.RECORD_NAME).write_text(json.dumps(record, indent=1) + "\n")
            _flush(stage)
            _publish(home, stage)
    finally:
        with suppress(OSError):
            prune(home)
            (home / GENERATIONS).rmdir()  # Succeeds only when a first build failed.
            if not existed:
                home.rmdir()
    if out is None:
        _expose(target, home)


def up_to_date(target: Target, out: Path | None, inputs_key: str) -> Path | None:
    """The published build, if it is whole and was made from the same inputs."""
    home = build_home(target, out)
    try:
        record = read_record(home)
        fresh = (
            all(record[key] == value for key, value in _identity(inputs_key).items())
            and _same_tensorflow(record["tensorflow"], _describe(target))
            and _is_whole(home, record)
        )
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None
    if fresh and out is None:
        _expose(target, home)
    return home if fresh else None


def open_whole(home: Path) -> Build | None:
    """The layer in `home`, if it is undamaged and the user's files are as they were. This needs no compiler."""
    with suppress(BuildError, KeyError, AttributeError):
        if not layout.foreign_cache_problem() and _is_whole((build := open_build(home)).path, build.record):
            return build
    return None


def require_whole(build: Build) -> None:
    """Before it is shipped: its own files and the user's libraries are as they were when it was made."""
    if name := _first_change(build.path, build.record["files"]):
        raise UserError(f"The build in {build.home} is damaged: {name} is missing or changed. {build.cure}")
    for library in build.user_libraries:
        known = build.record["dependencies"].get(str(library))
        if not library.is_relative_to(build.path) and files.signature(library) != known:
            raise UserError(f"{library} has changed since the build was made. {build.cure}")


def changed_file(build: Build) -> str | None:
    """One of the user's files that is no longer what went into the layer."""
    return _first_change(Path(), build.record["dependencies"])


def _is_whole(folder: Path, record: dict[str, Any]) -> bool:
    return not (_first_change(Path(), record["dependencies"]) or _first_change(folder, record["files"]))


def _first_change(folder: Path, signatures: dict[str, Any]) -> str | None:
    changed = (name for name, known in signatures.items() if not known or files.signature(folder / name) != known)
    return next(changed, None)


def prune(home: Path, *, keep_current: bool = True) -> bool:
    """Removes the generations that nothing uses. Returns whether any is left."""
    generations = home / GENERATIONS
    if not generations.is_dir():
        return False
    with files.locked(generations):
        current = (home / CURRENT).resolve().name if keep_current else None
        removed = [g.name != current and files.remove_unused(g, layout.RECORD_NAME) for g in generations.iterdir()]
    return not all(removed)


def _identity(inputs_key: str) -> dict[str, Any]:
    return {
        "kind": layout.RECORD_KIND,
        "format": layout.RECORD_FORMAT,
        "contract": RUNTIME_CONTRACT,
        "tfraw": __version__,
        "inputs": inputs_key,
    }


def _describe(target: Target) -> dict[str, Any]:
    installed = find_installed()
    return {
        "version": target.version,
        "distribution": target.distribution,
        "fingerprint": target.fingerprint,
        "package": str(target.package),
        "installed": installed is not None and installed.fingerprint == target.fingerprint,
    }


def _same_tensorflow(recorded: dict[str, Any], wanted: dict[str, Any]) -> bool:
    """The same wheel in another place will do, while the copy that the library's rpath names is still there."""
    copy = inspect_package(Path(recorded["package"]))
    return (
        copy is not None
        and copy.fingerprint == recorded["fingerprint"] == wanted["fingerprint"]
        and (wanted["installed"] or not recorded["installed"])
    )


def _record(
    stage: Path, target: Target, inputs_key: str, dependencies: Iterable[Path], libraries: Iterable[Path], started: int
) -> dict[str, Any]:
    user_libraries = [path.absolute() for path in libraries if path not in target.libraries]
    inputs = sorted({path.absolute() for path in dependencies}.union(user_libraries))
    return {
        **_identity(inputs_key),
        "tensorflow": _describe(target),
        "libraries": list(map(str, user_libraries)),
        "dependencies": {
            str(path): None if files.changed_since(path, started) else files.signature(path)
            for path in inputs
            if not path.is_relative_to(stage)
        },
        "files": {
            str(path.relative_to(stage)): files.signature(path)
            for path in sorted(stage.rglob("*"))
            if path.is_file()
            and path != stage / layout.RECORD_NAME
            and "__pycache__" not in path.relative_to(stage).parts
        },
    }


def _flush(stage: Path) -> None:
    """Some file systems report a full disk only now; and after a power cut the link must not lead to empty files."""
    for path in (stage / layout.RECORD_NAME, stage / layout.REQUEST_NAME, *stage.rglob("*.so")):
        with open(path, "rb") as file:
            os.fsync(file.fileno())


def _require_replaceable(home: Path) -> None:
    if not home.exists():
        return
    try:
        # In this order, as another build may be starting here.
        if os.listdir(home) and not (home / GENERATIONS).is_dir():
            read_record(home)
    except (OSError, ValueError):
        raise UserError(f"{home} exists and is not a tfraw build. Give --out a new or empty folder.") from None


def _published_names(home: Path) -> set[str]:
    names = {layout.RECORD_NAME}
    with suppress(OSError):
        names.update(os.listdir(home / CURRENT))
    with suppress(OSError, ValueError, KeyError, TypeError):
        names.update(Path(name).parts[0] for name in read_record(home)["files"])
    return names


def _publish(home: Path, stage: Path) -> None:
    def is_our_link(name: str) -> bool:
        return (home / name).is_symlink() and os.readlink(home / name) == f"{CURRENT}/{name}"

    with files.locked(home / GENERATIONS):
        names = set(os.listdir(stage))
        # Links become real files when a build is copied or edited.
        in_the_way = {name for name in names if os.path.lexists(home / name) and not is_our_link(name)}
        foreign = in_the_way - _published_names(home)
        if foreign and home.parent != layout.cached_builds():
            raise UserError(f"{home / min(foreign)} is not part of the build there. Move it, or choose another --out.")
        if not (home / CURRENT).is_symlink():
            files.remove(home / CURRENT)
        # Links that already exist switch with `.current`; those of a first build dangle until then.
        for name in names - in_the_way:
            if not is_our_link(name):
                (home / name).symlink_to(f"{CURRENT}/{name}")
        files.replace_link(home / CURRENT, f"{GENERATIONS}/{stage.name}")
        for name in sorted(in_the_way, key=lambda name: name != layout.RECORD_NAME):
            if (home / name).is_dir():
                files.remove(home / name)
            files.replace_link(home / name, f"{CURRENT}/{name}")
        for name in set(os.listdir(home)) - names:
            if is_our_link(name):
                (home / name).unlink()


def _expose(target: Target, home: Path) -> None:
    if _describe(target)["installed"]:
        expose_stubs(home)
