"""Records the outputs of every node in one run.

A copy of the graph joins the session, and shares its variables and tables. In the copy, each node's outputs go to a
Python op that records them, and wait at a gate until it has. So no op is fused or folded away, a node is recorded
before its consumers, and branches, loops and functions need nothing special.
"""

from __future__ import annotations

import collections
import functools
import itertools
import re
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfraw._engine.registry import api
from tfraw.helpers import graph_defs
from tfraw.helpers.custom_ops import register_op
from tfraw.helpers.function_bodies import rewrite_functions
from tfraw.helpers.graph_defs import node_of, port_of
from tfraw.helpers.libraries import rename_functions
from tfraw.helpers.runs import Run
from tfraw.mixins.dtypes import REFERENCE_TYPES, RESOURCE, VARIANT
from tfraw.pointers.accounting import unscoped
from tfraw_ffi.errors import StatusError

_RECORDER = "TfrawRecordOutputs"
# These only steer values, and TensorFlow needs them to be joined directly.
_STEERING = re.compile(r"_Arg|_Retval|_SwitchN|LoopCond|(Ref)?(Switch|Merge|Enter|Exit|NextIteration)")
_MADE_BY_INLINING = re.compile(r"Func/.*put/_\d+")
_NEEDS_XLA = re.compile(r"^Xla|Random|Multinomial|TruncatedNormal")  # XLA has its own random numbers.
_numbers = itertools.count()
_watchers: weakref.WeakValueDictionary[int, Watcher] = weakref.WeakValueDictionary()


class Watcher:
    """For one choice of feeds and fetches, and one run at a time."""

    @unscoped()
    def __init__(self, session: Any, graph: Any, feeds: Sequence[tuple[str, int]], fetches: Sequence[str]) -> None:
        _register_recorder()
        self.is_spoilt = False  # Whether an interrupted run may still be recording.
        self._number = next(_numbers)
        self._recorded: list[tuple[str, tuple[NDArray[Any], ...]]] | None = None
        _watchers[self._number] = self

        fed = [name for name, _ in feeds]
        wanted = sorted({*map(node_of, (*fed, *fetches))})
        copy = graph_defs.inlined(_uncompiled(graph_defs.pruned(graph, wanted)), wanted)
        functions = {name: api.OpDef(each.signature()) for name, each in graph_defs.functions_of(copy).items()}
        watch = functools.partial(_watched, watcher=self._number, functions=functions)
        rewrite_functions(copy, lambda body: watch(body)[0], "watcher", graph_defs.is_compiled)
        shared = _shared_nodes(graph, copy) - {*map(node_of, fed)}
        copy, gates = watch(copy, fed=fed)
        results = [gates.get(port_of(name), name) for name in fetches]
        copy = graph_defs.pruned(copy, [*results, *fed])

        prefix = self._prefix = f"tfraw_watcher_{self._number}"
        rename = functools.partial(_prefixed, prefix, shared)
        session.extend(_joinable(copy, prefix, shared))
        self._run = Run(
            session, [(rename(name), dtype) for name, dtype in feeds], map(rename, results), optimizes=False
        )

    def values_for(self, feeds: Sequence[Any]) -> dict[str, tuple[NDArray[Any], ...]]:
        recorded = self._recorded = []
        try:
            self._run.arrays_for(feeds)
        except StatusError as error:  # The user knows the nodes by their own names.
            raise StatusError(error.code, error.message.replace(f"{self._prefix}/", "")) from None
        except (TypeError, ValueError, OverflowError) as error:
            error.args = (str(error).replace(f"{self._prefix}/", ""),)
            raise
        except BaseException as error:
            self.is_spoilt = not isinstance(error, Exception)
            raise
        finally:
            self._recorded = None
        values, runs = {}, collections.Counter[str]()
        for node, outputs in recorded:
            runs[node] += 1
            values[node if runs[node] == 1 else f"{node}#{runs[node]}"] = outputs
        return values


@functools.cache
def _register_recorder() -> None:
    attrs = ["T: list(type)", "watcher: int", "node: string", "places: list(int)", "count: int"]
    register_op(_RECORDER, inputs=["outputs: T"], attrs=attrs, kernel=_record)


def _record(*arrays: NDArray[Any], watcher: int, node: str, places: list[int], count: int) -> None:
    if (recorded := getattr(_watchers.get(watcher), "_recorded", None)) is not None:
        given = dict(zip(places, arrays, strict=True))
        # A copy, since the memory may be a variable's.
        recorded.append((node, tuple(np.array(given.get(place)) for place in range(count))))


def _uncompiled(graph: Any) -> Any:
    """XLA leaves no nodes to look at. It is kept only if TensorFlow's own kernels would compute something else."""
    owners = list(graph_defs.nodes_and_functions(graph))
    if not any(isinstance(owner, api.NodeDef) and _NEEDS_XLA.search(owner.op()) for owner in owners):
        for owner in filter(graph_defs.is_compiled, owners):
            graph_defs.drop(owner.mutable_attr(), [graph_defs.MUST_COMPILE, "_noinline"])
    return graph


def _shared_nodes(graph: Any, copy: Any) -> set[str]:
    """The session's own variables, tables and other state, and its constants, which may be large."""
    sources = {node.name(): node.op() for node in graph.node() if not node.input_size()}
    ops = {node.name(): graph_defs.registered_op(node.op()) for node in copy.node() if node.name() in sources}
    return {name for name, op in ops.items() if op and (op.name() == "Const" or op.is_stateful())}


def _output_types(node: Any, functions: dict[str, Any]) -> list[int]:
    op, types = functions.get(node.op()) or graph_defs.registered_op(node.op()), api.DataTypeVector()
    api.AddDefaultsToNodeDef(op, node)
    api.OutputTypesForNode(node, op, types).check()
    return list(types)


def _watched(
    graph: Any, watcher: int, functions: dict[str, Any], fed: Sequence[str] = ()
) -> tuple[Any, dict[tuple[str, int], str]]:
    """A copy with recorders and gates, and the gate's output for each one that is recorded."""
    watched, added = api.GraphDef(graph), api.GraphDef()
    gates: dict[tuple[str, int], str] = {}
    fed_places = collections.defaultdict(list)
    for name, place in map(port_of, fed):
        fed_places[name].append(place)
    for node in watched.mutable_node():
        name = node.name()
        if _STEERING.fullmatch(node.op()) or _MADE_BY_INLINING.fullmatch(name):
            continue
        types = _output_types(node, functions)
        places = fed_places.get(name) or range(len(types))  # The other outputs of a fed node are not computed.
        if places := [
            each for each in places if types[each] not in (RESOURCE, VARIANT) and types[each] < REFERENCE_TYPES
        ]:
            gate = _add_recorder(added, watcher, name, types, places)
            gates |= {(name, place): f"{gate}:{index}" for index, place in enumerate(places)}
    control_gates = {f"^{name}": f"^{node_of(gate)}" for (name, _), gate in gates.items()}
    for node in watched.mutable_node():
        for index, name in enumerate(list(node.input())):
            node.set_input(index, control_gates.get(name) or gates.get(port_of(name), name))
    watched.MergeFrom(added)
    return watched, gates


def _add_recorder(graph: Any, watcher: int, name: str, types: list[int], places: list[int]) -> str:
    """Gives the name of its gate."""
    recorder, gate = f"{name}/tfraw_recorder", f"{name}/tfraw_gate"
    outputs, listed = [f"{name}:{place}" for place in places], [types[place] for place in places]
    attrs = {"watcher": watcher, "node": name, "places": places, "count": len(types)}
    graph_defs.add_node(graph, recorder, _RECORDER, outputs, T=listed, **attrs)
    graph_defs.add_node(graph, gate, "IdentityN", [*outputs, f"^{recorder}"], T=listed)
    return gate


def _prefixed(prefix: str, shared: set[str], name: str) -> str:
    if node_of(name) in shared:
        return name
    return f"^{prefix}/{name[1:]}" if name[0] == "^" else f"{prefix}/{name}"


def _joinable(graph: Any, prefix: str, shared: set[str]) -> Any:
    """With names that the session does not have yet, and without the nodes that are to be its own."""
    result = api.GraphDef()
    result.mutable_versions().CopyFrom(graph.versions())
    result.mutable_library().CopyFrom(graph.library())
    for node in graph.node():
        if node.name() not in shared:
            (added := result.add_node()).CopyFrom(node)
            added.set_name(f"{prefix}/{node.name()}")
            for index, name in enumerate(node.input()):
                added.set_input(index, _prefixed(prefix, shared, name))
    rename_functions(result.mutable_library(), result.mutable_node(), prefix)
    return result
