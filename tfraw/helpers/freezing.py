"""Turns the variables of a loaded model into constants."""

from __future__ import annotations

import collections
from collections.abc import Iterable, Iterator
from typing import Any

from tfraw._engine.registry import api
from tfraw.mixins.dtypes import RESOURCE

_INIT_SIGNATURE = "__saved_model_init_op"
_INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")
_HANDLE_HINTS = ("_output_shapes", "_handle_dtypes", "_handle_shapes")
_VARIABLES = ("VarHandleOp", "VariableV2", "Variable")
_PASSES_ON = {"Identity", "Enter", "Exit", "Switch", "Merge", "NextIteration", "_SwitchN", "StopGradient"}
# For each op that reads a variable: the op that does the same with its value, and its attributes' names there.
_READERS = {
    "ReadVariableOp": ("Identity", {"dtype": "T"}),
    "ResourceGather": ("GatherV2", {"dtype": "Tparams", "Tindices": "Tindices", "batch_dims": "batch_dims"}),
    "ResourceGatherNd": ("GatherNd", {"dtype": "Tparams", "Tindices": "Tindices"}),
    "VariableShape": ("Shape", {"out_type": "out_type"}),
}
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
    _drop(frozen.mutable_signature_def(), set(frozen.signature_def()) - set(signatures))
    _drop(frozen.mutable_collection_def(), set(frozen.collection_def()) - {"saved_model_assets"})
    initializers = _initializers(meta_graph)
    for name in initializers:  # Without the graph of objects, this is where TensorFlow's Python looks.
        frozen.mutable_collection_def().get(_INIT_COLLECTIONS[0]).mutable_node_list().add_value(name)
    wanted = sorted({*_interface(frozen), *initializers})
    graph = _inlined(_pruned(frozen.graph_def(), wanted), wanted)
    # The initializer gives these their values when the model is loaded. They hold the paths of its assets.
    initializer = _pruned(graph, initializers)
    assigned = {_node_of(node.input(0)) for node in initializer.node() if node.op() in ("Assign", "AssignVariableOp")}
    _refuse_saved_state(meta_graph, graph, initializer)
    _replace_variables(graph, session, assigned)
    frozen.mutable_graph_def().CopyFrom(_pruned(graph, wanted))
    return frozen


def _drop(mapping: Any, keys: Iterable[Any]) -> None:
    for key in set(mapping).intersection(keys):
        del mapping[key]


def _node_of(tensor: str) -> str:
    return tensor.removeprefix("^").partition(":")[0]


def _initializers(meta_graph: Any) -> list[str]:
    """The node that a loader runs, if there is one."""
    signatures, found = meta_graph.signature_def(), meta_graph.collection_def()
    if _INIT_SIGNATURE in signatures:
        return [_node_of(info.name()) for info in signatures[_INIT_SIGNATURE].outputs().values()]
    return [_node_of(name) for key in _INIT_COLLECTIONS if key in found for name in found[key].node_list().value()][:1]


def _interface(meta_graph: Any) -> Iterator[str]:
    """The nodes of the signatures and the assets."""
    infos = [asset.tensor_info() for asset in meta_graph.asset_file_def()]
    for signature in meta_graph.signature_def().values():
        infos += [*signature.inputs().values(), *signature.outputs().values()]
    for collection in meta_graph.collection_def().values():
        infos += [api.AssetFileDef.FromString(each.value()).tensor_info() for each in collection.any_list().value()]
    for info in infos:
        sparse = info.coo_sparse()
        names = [
            info.name(),
            sparse.values_tensor_name(),
            sparse.indices_tensor_name(),
            sparse.dense_shape_tensor_name(),
        ]
        yield from map(_node_of, filter(None, names))
        infos += info.composite_tensor().components()


def _pruned(graph: Any, wanted: list[str]) -> Any:
    inputs = {node.name(): list(node.input()) for node in graph.node()}
    needed, pending = set(), list(wanted)
    while pending:
        if (name := pending.pop()) not in needed:
            needed.add(name)
            pending += map(_node_of, inputs.get(name, ()))
    pruned = api.GraphDef()
    pruned.mutable_versions().CopyFrom(graph.versions())
    for node in graph.node():
        if node.name() in needed:
            kept = pruned.add_node()
            kept.CopyFrom(node)
            kept.clear_device()
            _drop(kept.mutable_attr(), ["_class"])  # It may name a node that has gone.
    library = api.FunctionLibraryDefinition(api.OpRegistry.Global(), graph.library())
    pruned.mutable_library().CopyFrom(library.ReachableDefinitions(pruned).ToProto())
    return pruned


def _inlined(graph: Any, wanted: list[str]) -> Any:
    """With the bodies of calls, conditionals and loops in the graph itself, where a handle can be followed."""
    functions = graph.mutable_library().mutable_function()
    for owner in (*functions, *graph.mutable_node(), *(node for each in functions for node in each.mutable_node_def())):
        _drop(owner.mutable_attr(), ["_noinline", "_XlaMustCompile"])
        if isinstance(owner, api.NodeDef) and owner.op().removeprefix("Stateless") in ("If", "Case", "While"):
            owner.mutable_attr().setdefault("_lower_using_switch_merge").set_b(True)
    inlined = api.GraphDef()
    item = api.grappler.GrapplerItem().graph(graph).fetch(wanted)
    api.grappler.RunMetaOptimizer(item, api.ConfigProto.from_text(_INLINING), None, None, inlined).check()
    return _pruned(inlined, wanted)


def _refuse_saved_state(meta_graph: Any, graph: Any, initializer: Any) -> None:
    """A frozen model has no checkpoint, so a mutable table or an iterator would silently start out empty."""
    filled = _pruned(initializer, [_node_of(n.input(0)) for n in initializer.node() if n.op().startswith(_FILLS)])
    at_risk = _resources(graph)
    _drop(at_risk, _resources(filled))
    restore = _node_of(meta_graph.saver_def().restore_op_name())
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
    consumers = collections.defaultdict(list)
    for node in graph.mutable_node():
        for index, name in enumerate(node.input()):
            consumers[name if ":" in name else f"{name}:0"].append((node, index))
    variables = [node for node in graph.mutable_node() if node.op() in _VARIABLES and node.name() not in spared]
    fetched = api.TensorVector()
    if variables:
        session.Run([], [f"{variable.name()}:0" for variable in variables], [], fetched).check()
    for variable, tensor in zip(variables, fetched, strict=True):
        is_handle = tensor.dtype() == RESOURCE
        value = _value_behind(tensor, session) if is_handle else tensor
        _become(variable, "Const", {"dtype": "dtype"})
        value.AsProtoTensorContent(variable.mutable_attr().setdefault("value").mutable_tensor())
        pending, seen = [f"{variable.name()}:0"], set()
        while pending:
            seen.add(name := pending.pop())
            for node, index in consumers[name]:
                outputs = _take_value(graph, node, index, value.dtype()) if is_handle or _takes_ref(node, index) else ()
                if outputs is None:
                    raise ValueError(f"cannot freeze {variable.name()}: {node.name()}, a {node.op()}, {_need(node)}")
                pending += {f"{node.name()}:{output}" for output in outputs} - seen


def _need(node: Any) -> str:
    if any(value.has_func() for value in node.attr().values()):
        return "passes it to a function that cannot be inlined. Read the variable outside that function"
    return "needs a variable"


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


def _takes_ref(node: Any, index: int) -> bool:
    arguments = api.OpRegistry.Global().LookUp(node.op()).op_def().input_arg()
    return index < len(arguments) and bool(arguments[index].is_ref())


def _take_value(graph: Any, node: Any, index: int, data_type: int) -> Iterable[int] | None:
    """Makes an input a value in place of a handle. Gives the outputs that pass it on, or None if it cannot be one."""
    op, attrs = node.op(), node.mutable_attr()
    if op in _READERS:
        _become(node, *_READERS[op])
        if op == "ResourceGather":
            axis = graph.add_node()
            axis.set_name(f"{node.name()}/frozen_axis")
            axis.add_input(f"^{_node_of(node.input(1))}")  # That puts it in the same loop.
            attrs = node.mutable_attr()
            _set_constant(axis, attrs["batch_dims"].i() if "batch_dims" in attrs else 0)
            node.mutable_input().insert(2, axis.name())
            attrs.setdefault("Taxis").set_type(api.DT_INT32)
        return ()
    if op == "VarIsInitializedOp":
        node.set_input(0, f"^{_node_of(node.input(0))}")
        _set_constant(node, True)
        return ()
    _drop(attrs, _HANDLE_HINTS)
    if op == "IdentityN":
        attrs["T"].mutable_list().set_type(index, data_type)
        return (index,)
    if op not in _PASSES_ON:
        return None
    attrs["T"].set_type(data_type)
    return range(2 if op == "Switch" else attrs["num_outs"].i() if op == "_SwitchN" else 1)


def _set_constant(node: Any, value: int) -> None:
    tensor = api.Tensor.from_value(value)
    _become(node, "Const", {})
    node.mutable_attr().setdefault("dtype").set_type(tensor.dtype())
    tensor.AsProtoTensorContent(node.mutable_attr().setdefault("value").mutable_tensor())


def _become(node: Any, op: str, renamed: dict[str, str]) -> None:
    old = api.NodeDef(node).attr()
    node.set_op(op)
    node.clear_attr()
    node.clear_experimental_type()
    for name in renamed.keys() & set(old):
        node.mutable_attr()[renamed[name]] = old[name]
