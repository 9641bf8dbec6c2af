"""Finds the checkpoint that a path means, and opens it with the reader for its format."""

from __future__ import annotations

import codecs
import os
import re
from typing import Any

from tfraw._engine.registry import api
from tfraw.helpers.atomic import is_local
from tfraw_ffi.errors import StatusError

IN_MODEL = "variables/variables"  # The prefix of a SavedModel's checkpoint.
_STATE_FILE = "checkpoint"
_FILE_SUFFIX = re.compile(r"\.(index|data-\d{5,}-of-\d{5,})$")
_LATEST = re.compile(rb'^model_checkpoint_path: *"(.*)"', re.MULTILINE)


def open_checkpoint(path: str) -> tuple[str, Any]:
    """The prefix, and a CheckpointBundle or its like."""
    env = api.Env.Default()
    if is_local(path):
        path = os.path.join(os.getcwd(), path)  # Its data files are opened later.
    if not is_prefix(path):
        if env.IsDirectory(path).ok():
            path = _prefix_in(path)
        elif os.path.basename(path) == _STATE_FILE:
            path = _latest_in(os.path.dirname(path)) or path
    for prefix in (path, _FILE_SUFFIX.sub("", path), path.removesuffix(".meta")):
        if is_prefix(prefix):
            return prefix, api.CheckpointBundle(prefix)
    matches: list[str] = []
    if not (env.GetMatchingPaths(path, matches).ok() and matches):
        raise StatusError(api.StatusCode.kNotFound, f"there is no checkpoint at {path}: {path}.index does not exist")
    return path, _FirstFormat(path)


def is_prefix(path: str) -> bool:
    return _exists(f"{path}.index")


def is_file_of(prefix: str, name: str) -> bool:
    """Whether it is that checkpoint's index or one of its data files."""
    return name.startswith(prefix) and bool(_FILE_SUFFIX.fullmatch(name, len(prefix)))


def _latest_in(folder: str) -> str | None:
    if not _exists(state := os.path.join(folder, _STATE_FILE)) or api.Env.Default().IsDirectory(state).ok():
        return None
    api.ReadFileToString(api.Env.Default(), state, text := bytearray()).check()
    if not (latest := _LATEST.search(text)):
        return None
    name = os.fsdecode(codecs.escape_decode(latest[1])[0])
    named = os.path.join(folder, name) if is_local(name) else name
    # A Saver writes the whole path, and the folder may have moved.
    beside = os.path.join(folder, os.path.basename(name))
    return beside if not is_prefix(named) and is_prefix(beside) else named


def _prefix_in(folder: str) -> str:
    if latest := _latest_in(folder):
        return latest
    for prefix in (os.path.join(folder, IN_MODEL), os.path.join(folder, os.path.basename(IN_MODEL))):
        if is_prefix(prefix):
            return prefix
    lacks = "it is no SavedModel with variables, and has no file `checkpoint` that names the latest"
    raise StatusError(
        api.StatusCode.kNotFound, f"there is no checkpoint for the folder {folder}: {lacks}. Give a prefix"
    )


def _exists(path: str) -> bool:
    return bool(api.Env.Default().FileExists(path).ok())


class _FirstFormat:
    """What `tf.compat.v1.train.Saver(write_version=1)` writes: a file, or a pattern of them, with no index."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        with api.checkpoint.TensorSliceReader(pattern) as reader:
            if not (status := reader.status()).ok():
                raise StatusError(status.code(), f"{pattern} is not a checkpoint, or is damaged: {status.message()}")
            self._shapes = {name: tuple(shape) for name, shape in reader.GetVariableToShapeMap().items()}
            self._dtypes = dict(reader.GetVariableToDataTypeMap().items())

    def names(self) -> list[str]:
        return sorted(self._shapes)

    def shape(self, name: str) -> tuple[int, ...]:
        return self._shapes[name]

    def dtype(self, name: str) -> Any:
        return self._dtypes[name]

    def read(self, name: str) -> Any:
        """Unlike the reader's GetTensor, the op joins slices."""
        from tfraw.helpers.kernel import Kernel

        with Kernel("Restore", dt=self._dtypes[name]) as restore:
            return restore(self._pattern, name)

    def close(self) -> None:
        """No file stays open."""
