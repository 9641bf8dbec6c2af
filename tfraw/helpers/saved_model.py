"""Loads a SavedModel, and calls, freezes and saves it."""

from __future__ import annotations

import functools
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from tfraw._engine.registry import api
from tfraw.helpers import atomic, checkpoint_formats, graph_defs, meta_graphs, model_folders
from tfraw.helpers.idle_passes import without_idle_passes
from tfraw.helpers.model_edits import completed
from tfraw.helpers.model_variables import Variables
from tfraw.helpers.runs import Run, session_options
from tfraw.helpers.signatures import Signature
from tfraw.pointers.accounting import unscoped
from tfraw_ffi.errors import StatusError

if TYPE_CHECKING:
    from typing_extensions import Self

DEFAULT_SIGNATURE = "serving_default"
_WILDCARDS = "*?[\\"  # TensorFlow takes the path of a checkpoint for a pattern.


class _Signatures(dict[str, Signature]):
    def __missing__(self, name: str) -> Signature:
        raise KeyError(f"the model has no signature {name!r}; it has {list(self)}")


class _TemporaryFolder:
    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="tfraw-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


class LoadedModel:
    """`model[name]` is a signature, and calling the model calls its default one. Threads can share it."""

    @unscoped()
    def __init__(self, meta_graph: Any, folder: str, source: model_folders.Source, options: Any) -> None:
        """`folder` has the checkpoint and the assets."""
        self._loaded, self._source, self._options = meta_graph, source, options
        alias = None
        if set(_WILDCARDS) & set(folder) and os.path.isdir(folder):
            alias = _TemporaryFolder()
            (link := alias.path / "model").symlink_to(folder)
            folder = str(link)
        self._shared: Any = api.SharedSession(without_idle_passes(options, meta_graph), meta_graph, folder)
        if alias:
            self._shared._tf_ref.keep(alias)  # The model may read its assets at any time.
        self.signatures: Mapping[str, Signature] = _Signatures(
            (name, Signature(name, meta_graph, self._shared)) for name in meta_graphs.signatures_of(meta_graph)
        )
        self._lock = threading.Lock()
        self._variables: Variables | None = None
        self._runs: dict[object, Run] = {}

    def __getitem__(self, name: str) -> Signature:
        return self.signatures[name]

    def __call__(self, /, *only: Any, **inputs: Any) -> dict[str, Any]:
        name = next(iter(self.signatures)) if len(self.signatures) == 1 else DEFAULT_SIGNATURE
        return self.signatures[name](*only, **inputs)

    @functools.cached_property
    @unscoped()
    def meta_graph_def(self) -> Any:
        """The graph, to read or edit. `freeze`, `with_graph` and `save` see an edit; this model's signatures do not."""
        return api.MetaGraphDef(self._loaded)

    @property
    def session(self) -> Any:
        """The raw Session."""
        return self._open_session().session()

    @property
    def variables(self) -> Mapping[str, NDArray[Any]]:
        """The present value of each variable, by its name. A value is a read-only copy, made when it is looked up."""
        with self._lock, unscoped():
            session = self._open_session()
            if self._variables is None:
                self._variables = Variables(self._loaded, session)
            return self._variables

    def freeze(self, *signatures: str) -> Any:
        """A MetaGraphDef with only what these signatures need, or all of them, and constants in place of variables.

        Raises ValueError if a signature changes a variable.
        """
        from tfraw.helpers.freezing import freeze

        if not all(isinstance(name, str) for name in signatures):
            raise TypeError("freeze() takes the names of signatures, each as an argument of its own")
        names = [self[name].name for name in signatures or self.signatures]
        return freeze(self._present_graph(), self.session, self._run_for, names)

    def with_graph(self, meta_graph: Any) -> LoadedModel:
        """A new model that runs this edited or frozen MetaGraphDef, with these assets and a copy of these variables."""
        graph = self._checked(meta_graph)
        if not meta_graphs.restorers(graph):
            return LoadedModel(graph, self._source.folder, self._source, self._options)
        temporary = _TemporaryFolder()
        (temporary.path / "assets").symlink_to(Path(self._source.folder, "assets"))
        self._write_checkpoint(temporary.path)
        model = LoadedModel(graph, str(temporary.path), self._source, self._options)
        shutil.rmtree(temporary.path / "variables")
        model._shared._tf_ref.keep(temporary)  # The model may read its assets at any time.
        return model

    def save(self, folder: str | os.PathLike[str], meta_graph: Any = None) -> None:
        """Saves the model with its present variables and its assets, or with this edited or frozen MetaGraphDef.

        A broken edit raises ValueError. A model that is in `folder` stays whole until the new one takes its place, and
        any other folder that is not empty raises FileExistsError.
        """
        graph = self._checked(self._present_graph() if meta_graph is None else meta_graph)
        is_edited = graph is not self._loaded
        with model_folders.replacing_model(folder, self._source) as staged:
            (staged / "variables").mkdir()
            if meta_graphs.restorers(graph):
                self._write_checkpoint(staged)
            self._source.copy_to(staged, is_edited)
            model_folders.write_graph(staged, graph)
            if is_edited:  # Only a loader can tell whether the checkpoint and the initializer still fit.
                LoadedModel(meta_graphs.loading_part(graph), str(staged), self._source, self._options).close()

    def close(self) -> None:
        """Calls that are waiting raise, and the model's memory goes when its last op has ended."""
        if (shared := self._shared) is not None:
            shared.cancel()
        with self._lock:
            self._shared, self._runs = None, {}
        for part in (*self.signatures.values(), self._variables):
            if part is not None:
                part._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open_session(self) -> Any:
        if (shared := self._shared) is None:
            raise ValueError("this model is closed")
        return shared

    def _present_graph(self) -> Any:
        return vars(self).get("meta_graph_def", self._loaded)

    @unscoped()
    def _checked(self, meta_graph: Any) -> Any:
        self._open_session()
        is_same = meta_graph is self._loaded or meta_graph == self._loaded
        graph = self._loaded if is_same else completed(meta_graph, self._loaded)
        if meta_graphs.restorers(graph) and not meta_graphs.restorers(self._loaded):
            raise ValueError("this graph restores variables from a checkpoint, and the model has none")
        self._source.require_assets(graph)
        return graph

    @unscoped()
    def _run_for(self, feeds: Iterable[Any] = (), fetches: Iterable[str] = (), targets: Iterable[str] = ()) -> Run:
        """A run that is no signature's. Each is prepared once, since the session would keep every copy."""
        key = tuple(feeds), tuple(fetches), tuple(targets)
        with self._lock:
            if key not in self._runs:
                self._runs[key] = Run(self._open_session(), *key, optimizes=False)
            return self._runs[key]

    def _write_checkpoint(self, folder: Path) -> None:
        """With the model's own saver, which knows its tables and sharded variables, and the names that Python wants."""
        saver = self._loaded.saver_def()
        feeds = [(saver.filename_tensor_name(), api.DT_STRING)]
        run = self._run_for(feeds, targets=[graph_defs.node_of(saver.save_tensor_name())])
        (prefix := folder / checkpoint_formats.IN_MODEL).parent.mkdir(exist_ok=True)
        run.arrays_for([os.fsencode(prefix)])


@unscoped()
def load_saved_model(path: atomic.StrPath, tags: str | Iterable[str] = "serve", options: Any = None) -> LoadedModel:
    """Loads the graph with these tags from a SavedModel's folder, and restores its variables. Raises StatusError.

    `options` is a SessionOptions or a ConfigProto. An op that is pinned to an absent device runs on the CPU.
    A SavedModel is a program: load only those that you trust.
    """
    options = session_options(options)
    options.config().set_allow_soft_placement(True)
    tags = {tags} if isinstance(tags, str) else set(tags)
    source, meta_graph = model_folders.Source(path), api.MetaGraphDef()
    api.ReadMetaGraphDefFromSavedModel(source.folder, tags, meta_graph).check()
    _require_checkpoint(meta_graph, os.path.join(source.folder, checkpoint_formats.IN_MODEL))
    return LoadedModel(meta_graph, source.folder, source, options)


def _require_checkpoint(meta_graph: Any, prefix: str) -> None:
    """TensorFlow's C++ loader goes on without one, and a mutable table would silently be empty."""
    if (restorers := meta_graphs.restorers(meta_graph)) and not checkpoint_formats.is_prefix(prefix):
        restored = graph_defs.reached(graph_defs.inputs_of(meta_graph.graph_def()), restorers)
        ops = {node.op() for node in meta_graph.graph_def().node() if node.name() in restored}
        if any(op in graph_defs.VARIABLES or op.startswith("Mutable") for op in ops):
            raise StatusError(
                api.StatusCode.kNotFound, f"the model's checkpoint is missing: there is no {prefix}.index"
            )
