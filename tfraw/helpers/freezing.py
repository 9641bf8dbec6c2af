"""Turns the variables of a loaded model into constants."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from tfraw._engine.registry import api
from tfraw.helpers.frozen_variables import Body, become, drop, node_of, set_constant
from tfraw.helpers.libraries import has_seed
from tfraw.mixins.dtypes import RESOURCE

_INIT_SIGNATURE = "__saved_model_init_op"
_INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")
_VARIABLES = ("VarHandleOp", "VariableV2", "Variable")
# How the names of the ops begin that give the table at their first input all of its contents.
_FILLS = ("InitializeTable", "LookupTableImport")
_INLINING = """graph_options { rewrite_options {
    optimizers: "function" min_graph_nodes: -1 fail_on_optimizer_errors: true } }"""


def freeze(meta_graph: Any, session: Any, signatures: Iterable[str]) -> Any:
    """A MetaGraphDef with only these signatures and the initializer, whose variables have the session's values."""
    frozen = api.MetaGraphDef(meta_graph)
    frozen.clear_saver_def()
    frozen.clear_object_graph_def()
    frozen.mutable_meta_info_def().clear_stripped_op_list()
    drop(frozen.mutable_signature_def(), set(frozen.signature_def()) - set(signatures))
    drop(frozen.mutable_collection_def(), set(frozen.collection_def()) - {"saved_model_assets"})
    initializers = _initializers(meta_graph)
    for name in initializers:  # Without the graph of objects, this is where TensorFlow's Python looks.
        collection = api.CollectionDef()
        collection.mutable_node_list().add_value(name)
        frozen.mutable_collection_def()[_INIT_COLLECTIONS[0]] = collection
    wanted = sorted({*_interface(frozen), *initializers})
    graph = _inlined(_pruned(frozen.graph_def(), wanted), wanted)
    initializer = _pruned(graph, initializers)
    _refuse_saved_state(meta_graph, graph, initializer)
    _replace_variables(graph, session, _settle_assignments(frozen, graph, initializer))
    frozen.mutable_graph_def().CopyFrom(_pruned(graph, wanted))
    for function in frozen.graph_def().library().function():
        if inner := [node.name() for node in function.node_def() if node.op() in _VARIABLES]:
            raise ValueError(f"cannot freeze {inner[0]}: it is made inside {function.signature().name()}")
    return frozen


def _initializers(meta_graph: Any) -> list[str]:
    """The node that a loader runs, if there is one."""
    signatures, found = meta_graph.signature_def(), meta_graph.collection_def()
    if _INIT_SIGNATURE in signatures:
        return [node_of(info.name()) for info in signatures[_INIT_SIGNATURE].outputs().values()]
    return [node_of(name) for key in _INIT_COLLECTIONS if key in found for name in found[key].node_list().value()][:1]


def _asset_infos(meta_graph: Any) -> list[Any]:
    infos = [asset.tensor_info() for asset in meta_graph.asset_file_def()]
    for collection in meta_graph.collection_def().values():
        infos += [api.AssetFileDef.FromString(each.value()).tensor_info() for each in collection.any_list().value()]
    return infos


def _settle_assignments(meta_graph: Any, graph: Any, initializer: Any) -> set[str]:
    """Gives the variables that must stay, since loading sets them to the paths of assets.

    The initializer no longer sets any other, whose present value may not be the one that it would get.
    """
    assets, spared = {node_of(info.name()) for info in _asset_infos(meta_graph)}, set()
    assignments = {node.name() for node in initializer.node() if node.op() in ("Assign", "AssignVariableOp")}
    variables = {node.name() for node in graph.node() if node.op() in _VARIABLES}
    inputs = {node.name(): [name for name in node.input() if name[0] != "^"] for node in graph.node()}
    for node in graph.mutable_node():
        if node.name() not in assignments:
            continue
        if assets & _reached(inputs, [node_of(node.input(1))]):
            spared |= variables & _reached(inputs, [node_of(node.input(0))])
        elif node.op() == "Assign":
            become(node, "Identity", {"T": "T"})
            del node.mutable_input()[1]
        else:
            become(node, "NoOp", {})
            del node.mutable_input()[:2]
    return spared


def _interface(meta_graph: Any) -> Iterator[str]:
    """The nodes of the signatures and the assets."""
    infos = _asset_infos(meta_graph)
    for signature in meta_graph.signature_def().values():
        infos += [*signature.inputs().values(), *signature.outputs().values()]
    for info in infos:
        sparse = info.coo_sparse()
        names = [
            info.name(),
            sparse.values_tensor_name(),
            sparse.indices_tensor_name(),
            sparse.dense_shape_tensor_name(),
        ]
        yield from map(node_of, filter(None, names))
        infos += info.composite_tensor().components()


def _reached(inputs: dict[str, list[str]], wanted: list[str]) -> set[str]:
    needed, pending = set(), list(wanted)
    while pending:
        if (name := pending.pop()) not in needed:
            needed.add(name)
            pending += map(node_of, inputs.get(name, ()))
    return needed


def _pruned(graph: Any, wanted: list[str]) -> Any:
    needed = _reached({node.name(): list(node.input()) for node in graph.node()}, wanted)
    pruned = api.GraphDef()
    pruned.mutable_versions().CopyFrom(graph.versions())
    for node in graph.node():
        if node.name() in needed:
            kept = pruned.add_node()
            kept.CopyFrom(node)
            kept.clear_device()
            drop(kept.mutable_attr(), ["_class"])  # It may name a node that has gone.
    library = api.FunctionLibraryDefinition(api.OpRegistry.Global(), graph.library())
    pruned.mutable_library().CopyFrom(library.ReachableDefinitions(pruned).ToProto())
    return pruned


def _inlined(graph: Any, wanted: list[str]) -> Any:
    """With the bodies of calls, conditionals and loops in the graph itself, where that cannot change a result.

    XLA has its own random numbers and rounding. And the calls of a function share the state of its seeded random ops,
    where inlined copies would each give the same numbers. With either, this inlines only what a session would.
    """
    functions = graph.mutable_library().mutable_function()
    nodes = [*graph.mutable_node(), *(node for each in functions for node in each.mutable_node_def())]
    for owner in () if any(map(_depends_on_calls, (*functions, *nodes))) else (*functions, *nodes):
        drop(attrs := owner.mutable_attr(), ["_noinline", "_XlaMustCompile"])
        if isinstance(owner, api.NodeDef) and owner.op().removeprefix("Stateless") in ("If", "Case", "While"):
            attrs["_lower_using_switch_merge"] = api.AttrValue.from_text("b: true")
    inlined = api.GraphDef()
    item = api.grappler.GrapplerItem().graph(graph).fetch(wanted)
    item.optimization_options().optimize_function_library(False)
    api.grappler.RunMetaOptimizer(item, api.ConfigProto.from_text(_INLINING), None, None, inlined).check()
    return _pruned(inlined, wanted)


def _depends_on_calls(node_or_function: Any) -> bool:
    attrs = node_or_function.attr()
    is_compiled = "_XlaMustCompile" in attrs and attrs["_XlaMustCompile"].b()
    return is_compiled or has_seed(node_or_function)


def _refuse_saved_state(meta_graph: Any, graph: Any, initializer: Any) -> None:
    """A frozen model has no checkpoint, so a mutable table or an iterator would silently start out empty."""
    filled = _pruned(initializer, [node_of(n.input(0)) for n in initializer.node() if n.op().startswith(_FILLS)])
    at_risk = _resources(graph)
    drop(at_risk, _resources(filled))
    restore = node_of(meta_graph.saver_def().restore_op_name())
    if at_risk and restore:
        restored = _resources(_inlined(_pruned(meta_graph.graph_def(), [restore]), [restore]))
        if lost := sorted(at_risk[key] for key in at_risk.keys() & restored.keys()):
            raise ValueError(f"cannot freeze what only the checkpoint has the contents of: {', '.join(lost)}")


def _resources(graph: Any) -> dict[bytes, str]:
    """Describes each resource other than a variable, under the name by which nodes share it."""
    found = {}
    for node in graph.node():
        definition, attrs = api.OpDef.null(), node.attr()
        if node.op() in _VARIABLES or not api.OpRegistry.Global().LookUpOpDef(node.op(), definition).ok():
            continue
        if definition.is_stateful() and any(arg.type() == RESOURCE or arg.is_ref() for arg in definition.output_arg()):
            shared = attrs["shared_name"].s() if "shared_name" in attrs else b""
            found[shared or node.name().encode()] = f"{node.name()} (a {node.op()})"
    return found


def _replace_variables(graph: Any, session: Any, spared: set[str]) -> None:
    body = Body(graph)
    variables = [node for node in graph.mutable_node() if node.op() in _VARIABLES and node.name() not in spared]
    fetched = api.TensorVector()
    if variables:
        session.Run([], [f"{variable.name()}:0" for variable in variables], [], fetched).check()
    for variable, tensor in zip(variables, fetched, strict=True):
        is_handle = tensor.dtype() == RESOURCE
        value = _value_behind(tensor, session) if is_handle else tensor
        set_constant(variable, value)
        body.pass_value(f"{variable.name()}:0", variable.name(), value.dtype(), is_handle)


def _value_behind(handle_tensor: Any, session: Any) -> Any:
    proto, devices, device, resource = (
        api.TensorProto(),
        api.DeviceMgr.null(),
        api.Device.null(),
        api.ResourceBase.null(),
    )
    handle_tensor.AsProtoField(proto)
    handle = api.ResourceHandle(proto.resource_handle_val(0))
    session.LocalDeviceManager(devices).check()
    devices.LookupDevice(handle.device(), device).check()
    device.resource_manager().Lookup(handle, resource).check()
    return api.Var.cast(resource).tensor()
