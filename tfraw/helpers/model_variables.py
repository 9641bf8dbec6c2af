"""The present values of a loaded model's variables."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from numpy.typing import NDArray

from tfraw._engine.registry import api
from tfraw.helpers import graph_defs, meta_graphs
from tfraw.helpers.runs import Run
from tfraw.pointers.accounting import unscoped


class Variables(Mapping[str, NDArray[Any]]):
    """Each lookup gives a read-only copy of one variable."""

    def __init__(self, meta_graph: Any, session: Any) -> None:
        graph = meta_graph.graph_def()
        with_values = graph_defs.reached(graph_defs.inputs_of(graph), meta_graphs.run_on_loading(meta_graph))
        with_values.difference_update(*meta_graphs.asset_assignments(meta_graph, graph).values())
        nodes = (node for node in graph.node() if node.op() in graph_defs.VARIABLES and node.name() in with_values)
        # For each, the DataType of a reference variable, which is TensorFlow 1's kind, or None.
        self._kinds = dict(
            sorted((node.name(), None if node.op() == "VarHandleOp" else node.attr()["dtype"].type()) for node in nodes)
        )
        self._session, self._versions = session, api.VersionDef(graph.versions())
        self._lock = threading.Lock()
        self._readers: dict[int | None, Callable[[str], NDArray[Any]]] = {}

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._kinds:
            raise KeyError(f"the model has no variable {name!r}")
        with self._lock:
            if self._session is None:
                raise ValueError("this model is closed")
            if (kind := self._kinds[name]) not in self._readers:
                names = [each for each, its_kind in self._kinds.items() if its_kind == kind]
                self._readers[kind] = self._handle_reader(names) if kind is None else self._ref_reader(names, kind)
            read = self._readers[kind]
        value = read(name)
        value.setflags(write=False)  # A write would not reach the model.
        return value

    def __contains__(self, name: object) -> bool:
        return name in self._kinds

    def __iter__(self) -> Iterator[str]:
        return iter(self._kinds)

    def __len__(self) -> int:
        return len(self._kinds)

    def __repr__(self) -> str:
        return f"<Variables {list(self)}>"

    @unscoped()
    def _handle_reader(self, names: list[str]) -> Callable[[str], NDArray[Any]]:
        session = self._session.session()
        fetched = Run(self._session, [], [f"{name}:0" for name in names], optimizes=False).fetched_tensors()
        handles = dict(zip(names, fetched, strict=True))

        def read(name: str) -> NDArray[Any]:
            variable = variable_behind(handles[name], session)
            with api.tf_shared_lock(variable.mu()):
                value: NDArray[Any] = variable.tensor().numpy().copy()
            return value

        return read

    @unscoped()
    def _ref_reader(self, names: list[str], data_type: int) -> Callable[[str], NDArray[Any]]:
        """Only a run can read these. One node chooses among them, since preparing a run for each takes long."""
        chooser, places = f"tfraw_variables_{int(data_type)}", {name: place for place, name in enumerate(names)}
        graph, index = api.GraphDef(), f"{chooser}/index"
        graph_defs.add_node(graph, index, "Placeholder", dtype=api.DT_INT32)
        graph_defs.add_node(graph, chooser, "RefSelect", [index, *names], T=data_type, N=len(names))
        graph.mutable_versions().CopyFrom(self._versions)
        self._session.extend(graph)
        run = Run(self._session, [(f"{index}:0", api.DT_INT32)], [f"{chooser}:0"], optimizes=False)
        return lambda name: run.arrays_for([places[name]])[0]

    def _close(self) -> None:
        with self._lock:
            self._session, self._readers = None, {}


def variable_behind(handle_tensor: Any, session: Any) -> Any:
    """The Var that a raw session has for this handle."""
    proto, devices = api.TensorProto(), api.DeviceMgr.null()
    device, resource = api.Device.null(), api.ResourceBase.null()
    handle_tensor.AsProtoField(proto)
    handle = api.ResourceHandle(proto.resource_handle_val(0))
    session.LocalDeviceManager(devices).check()
    devices.LookupDevice(handle.device(), device).check()
    device.resource_manager().Lookup(handle, resource).check()
    return api.Var.cast(resource)
