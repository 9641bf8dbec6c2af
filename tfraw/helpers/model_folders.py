"""The files of a SavedModel's folder, apart from its checkpoint."""

from __future__ import annotations

import contextlib
import errno
import functools
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tfraw._engine.registry import api
from tfraw.helpers import atomic, checkpoint_formats, meta_graphs

_GRAPH_FILES = ("saved_model.pb", "saved_model.pbtxt", "saved_model.cpb")
# Keras 2 builds a model anew from this file, so it would undo an edit.
_KERAS_FILE = "keras_metadata.pb"
_OWN_PARTS = (*_GRAPH_FILES, _KERAS_FILE, "fingerprint.pb", "debug/saved_model_debug_info.pb")


class Source:
    """The folder that a model was loaded from, and the files there that go with it."""

    def __init__(self, folder: atomic.StrPath) -> None:
        name = atomic.file_name(folder)
        self.folder = os.path.realpath(name) if atomic.is_local(name) else name
        self._stamps = {path: _stamp(path) for path in _companions(self.folder)}

    def require_assets(self, meta_graph: Any) -> None:
        """Raises unless the assets are still those that were loaded."""
        for asset in meta_graphs.assets_of(meta_graph):
            if not os.path.exists(Path(self.folder, "assets", asset.filename())):
                raise FileNotFoundError(errno.ENOENT, f"the model's asset is not in {self.folder}", asset.filename())
        for path, stamp in self._stamps.items():
            if path.is_relative_to(Path(self.folder, "assets")) and _stamp(path) != stamp:
                raise ValueError(f"the asset {path} has changed since the model was loaded")

    def copy_to(self, folder: Path, is_edited: bool) -> None:
        """The copies keep their times, so a model can be saved over its own folder again and again."""
        for path, stamp in self._stamps.items():
            name = path.relative_to(self.folder)
            if stamp and stamp == _stamp(path) and not (is_edited and str(name) == _KERAS_FILE):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(path, folder / name)


def _companions(folder: str) -> Iterator[Path]:
    yield Path(folder, _KERAS_FILE)
    for part in ("assets", "assets.extra"):
        for inner, _, names in os.walk(Path(folder, part), followlinks=True):
            yield from (Path(inner, name) for name in names)


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


@contextlib.contextmanager
def replacing_model(folder: atomic.StrPath, source: Source) -> Iterator[Path]:
    """Gives an empty folder, which becomes `folder` after the block. Files that are no part of the old model stay."""
    if not atomic.is_local(folder := atomic.file_name(folder)):
        raise ValueError(f"a model can be saved only to a local folder, not to {folder}")
    target = Path(os.path.realpath(folder))
    if target.is_mount():
        raise OSError(errno.EBUSY, "a mount point cannot be replaced in one step; save to a folder inside it", folder)
    if target.exists() and any(target.iterdir()):
        if not any((target / name).is_file() for name in _GRAPH_FILES):
            raise FileExistsError(errno.EEXIST, "this folder is neither empty nor a SavedModel", folder)
        if str(target) == source.folder:
            _refuse_other_graphs(target)
    is_current = target.exists() and target.samefile(os.curdir)
    with atomic.replacing(target) as name:
        (staged := Path(name)).mkdir()
        yield staged
        if target.exists():
            _link_other_files(target, staged)
    if is_current:
        os.chdir(target)


def _graphs_in(folder: Path) -> list[Any]:
    saved = api.SavedModel()
    return list(saved.meta_graphs()) if api.ReadSavedModel(str(folder), saved).ok() else []


def _refuse_other_graphs(folder: Path) -> None:
    if len(tags := [list(each.meta_info_def().tags()) for each in _graphs_in(folder)]) > 1:
        raise ValueError(f"{folder} has graphs for the tags {tags}, and would keep only one. Save to another folder")


def _link_other_files(old: Path, new: Path) -> None:
    @functools.cache
    def old_assets() -> set[str]:
        return {f"assets/{asset.filename()}" for graph in _graphs_in(old) for asset in meta_graphs.assets_of(graph)}

    def is_replaced(name: str) -> bool:
        if (new / name).exists():  # Two folders are merged.
            return (old / name).is_symlink() or not ((old / name).is_dir() and (new / name).is_dir())
        if name.startswith("assets/"):
            return name in old_assets()
        return name in _OWN_PARTS or checkpoint_formats.is_file_of(checkpoint_formats.IN_MODEL, name)

    def left_out(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if is_replaced(str(Path(folder, name).relative_to(old)))]

    shutil.copytree(old, new, symlinks=True, ignore=left_out, copy_function=atomic.link_or_copy, dirs_exist_ok=True)
    os.utime(new)


def write_graph(folder: Path, meta_graph: Any) -> None:
    """Last of all, since the fingerprint covers the checkpoint too."""
    saved = api.SavedModel()
    saved.set_saved_model_schema_version(1)
    saved.add_meta_graphs().CopyFrom(meta_graph)
    api.WriteBinaryProto(api.Env.Default(), str(folder / _GRAPH_FILES[0]), saved).check()
    api.WriteSavedModelFingerprint(str(folder)).check()
