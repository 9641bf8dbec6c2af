"""Turns the variables of a loaded model into constants."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from tfraw._engine.registry import api
from tfraw.helpers import graph_defs, meta_graphs
from tfraw.helpers.frozen_variables import Body, become, set_constant
from tfraw.helpers.graph_defs import VARIABLES, drop, node_of, pruned
from tfraw.helpers.libraries import has_seed
from tfraw.helpers.model_variables import variable_behind
from tfraw.mixins.dtypes import RESOURCE

# How the names of the ops begin that give the table at their first input all of its contents.
_FILLS = ("InitializeTable", "LookupTableImport")


def freeze(meta_graph: Any, session: Any, run_for: Callable[..., Any], signatures: Iterable[str]) -> Any:
    """A MetaGraphDef with only these signatures and the initializer, whose variables have the session's values.

    `run_for(fetches=...)` gives a Run of that session.
    """
    frozen = api.MetaGraphDef(meta_graph)
    frozen.clear_saver_def()
    frozen.mutable_meta_info_def().clear_stripped_op_list()
    meta_graphs.forget_objects(frozen)
    drop(frozen.mutable_signature_def(), set(frozen.signature_def()) - set(signatures))
    kept = {meta_graphs.ASSET_COLLECTION, meta_graphs.INIT_COLLECTIONS[0]}
    drop(frozen.mutable_collection_def(), set(frozen.collection_def()) - kept)
    initializers = meta_graphs.initializers(frozen)
    interface = {node_of(name) for each in frozen.signature_def().values() for name, _ in meta_graphs.tensors_of(each)}
    wanted = sorted({*interface, *meta_graphs.asset_nodes(frozen), *initializers})
    graph = _inlined(pruned(frozen.graph_def(), wanted), wanted)
    initializer = pruned(graph, initializers)
    _refuse_saved_state(meta_graph, graph, initializer)
    _replace_variables(graph, session, run_for, _settle_assignments(frozen, graph, initializer), wanted)
    frozen.mutable_graph_def().Swap(pruned(graph, wanted))
    for function in frozen.graph_def().library().function():
        if inner := [node.name() for node in function.node_def() if node.op() in VARIABLES]:
            raise ValueError(f"cannot freeze {inner[0]}: it is made inside {function.signature().name()}")
    return frozen


def _settle_assignments(meta_graph: Any, graph: Any, initializer: Any) -> set[str]:
    """Gives the variables that must stay, since loading sets them to the paths of assets.

    The initializer no longer sets any other, whose present value may not be the one that it would get.
    """
    of_assets = meta_graphs.asset_assignments(meta_graph, graph)
    others = {node.name() for node in initializer.node() if node.op() in meta_graphs.ASSIGNMENTS} - of_assets.keys()
    for node in graph.mutable_node():
        if node.name() not in others:
            continue
        if node.op() == "Assign":
            become(node, "Identity", {"T": "T"})
            del node.mutable_input()[1]
        else:
            become(node, "NoOp", {})
            del node.mutable_input()[:2]
    return set().union(*of_assets.values())


def _inlined(graph: Any, wanted: list[str]) -> Any:
    """With the bodies of calls, conditionals and loops in the graph itself, where that cannot change a result.

    XLA has its own random numbers and rounding. And the calls of a function share the state of its seeded random ops,
    where inlined copies would each give the same numbers. With either, this inlines only what a session would.
    """
    owners = list(graph_defs.nodes_and_functions(graph))
    for owner in () if any(graph_defs.is_compiled(each) or has_seed(each) for each in owners) else owners:
        drop(attrs := owner.mutable_attr(), ["_noinline", graph_defs.MUST_COMPILE])
        if isinstance(owner, api.NodeDef) and owner.op().removeprefix("Stateless") in graph_defs.CONTROL_FLOW:
            attrs["_lower_using_switch_merge"] = api.AttrValue.from_text("b: true")
    return graph_defs.inlined(graph, wanted)


def _refuse_saved_state(meta_graph: Any, graph: Any, initializer: Any) -> None:
    """A frozen model has no checkpoint, so a mutable table or an iterator would silently start out empty."""
    filled = pruned(initializer, [node_of(n.input(0)) for n in initializer.node() if n.op().startswith(_FILLS)])
    at_risk = _resources(graph)
    drop(at_risk, _resources(filled))
    if at_risk and (restorers := meta_graphs.restorers(meta_graph)):
        restored = _resources(_inlined(pruned(meta_graph.graph_def(), restorers), restorers))
        if lost := sorted(at_risk[key] for key in at_risk.keys() & restored.keys()):
            raise ValueError(f"cannot freeze what only the checkpoint has the contents of: {', '.join(lost)}")


def _resources(graph: Any) -> dict[bytes, str]:
    """Describes each resource other than a variable, under the name by which nodes share it."""
    found = {}
    for node in graph.node():
        definition, attrs = graph_defs.registered_op(node.op()), node.attr()
        if node.op() in VARIABLES or definition is None:
            continue
        if definition.is_stateful() and any(arg.type() == RESOURCE or arg.is_ref() for arg in definition.output_arg()):
            shared = attrs["shared_name"].s() if "shared_name" in attrs else b""
            found[shared or node.name().encode()] = f"{node.name()} (a {node.op()})"
    return found


def _replace_variables(graph: Any, session: Any, run_for: Any, spared: set[str], wanted: list[str]) -> None:
    body = Body(graph, wanted)
    variables = [node for node in graph.mutable_node() if node.op() in VARIABLES and node.name() not in spared]
    fetched = run_for(fetches=[f"{each.name()}:0" for each in variables]).fetched_tensors() if variables else []
    for variable, tensor in zip(variables, fetched, strict=True):
        is_handle = tensor.dtype() == RESOURCE
        value = variable_behind(tensor, session).tensor() if is_handle else tensor
        set_constant(variable, value)
        body.pass_value(f"{variable.name()}:0", variable.name(), value.dtype(), is_handle)
    body.finish()
