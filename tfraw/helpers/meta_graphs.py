"""What a MetaGraphDef says about its graph: the tensors of its signatures, its assets and its initializer."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tfraw._engine.registry import api
from tfraw.helpers.graph_defs import VARIABLES, drop, inputs_of, node_of, pruned, reached

INIT_SIGNATURE = "__saved_model_init_op"
INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")
ASSET_COLLECTION = "saved_model_assets"
ASSIGNMENTS = ("Assign", "AssignVariableOp")
_NOT_CALLABLE = (INIT_SIGNATURE, "__saved_model_train_op")


def signatures_of(meta_graph: Any) -> dict[str, Any]:
    """Those that can be called."""
    return {name: each for name, each in sorted(meta_graph.signature_def().items()) if name not in _NOT_CALLABLE}


def parts_of(info: Any) -> list[tuple[str, int]]:
    """The name and DataType of each tensor of a TensorInfo. A sparse or ragged one has several."""
    if info.has_coo_sparse():
        sparse = info.coo_sparse()
        return [
            (sparse.indices_tensor_name(), api.DT_INT64),
            (sparse.values_tensor_name(), info.dtype()),
            (sparse.dense_shape_tensor_name(), api.DT_INT64),
        ]
    if info.has_composite_tensor():
        return [part for component in info.composite_tensor().components() for part in parts_of(component)]
    return [(info.name(), info.dtype())]


def tensors_of(signature: Any) -> Iterator[tuple[str, int]]:
    for info in (*signature.inputs().values(), *signature.outputs().values()):
        yield from parts_of(info)


def assets_of(meta_graph: Any) -> list[Any]:
    """The AssetFileDefs, which TensorFlow 1 keeps in a collection."""
    if meta_graph.asset_file_def_size():
        return list(meta_graph.asset_file_def())
    collections = meta_graph.collection_def()
    packed = collections[ASSET_COLLECTION].any_list().value() if ASSET_COLLECTION in collections else ()
    return [api.AssetFileDef.FromString(each.value()) for each in packed]


def asset_nodes(meta_graph: Any) -> set[str]:
    """Those that a loader feeds the paths of the assets."""
    return {node_of(asset.tensor_info().name()) for asset in assets_of(meta_graph)}


def initializers(meta_graph: Any) -> list[str]:
    """The node that a loader runs after restoring the variables, if there is one."""
    signatures, found = meta_graph.signature_def(), meta_graph.collection_def()
    if INIT_SIGNATURE in signatures:
        return [node_of(info.name()) for info in signatures[INIT_SIGNATURE].outputs().values()]
    return [node_of(name) for key in INIT_COLLECTIONS if key in found for name in found[key].node_list().value()][:1]


def restorers(meta_graph: Any) -> list[str]:
    """The node that reads the checkpoint, if there is one."""
    return [node_of(name)] if (name := meta_graph.saver_def().restore_op_name()) else []


def run_on_loading(meta_graph: Any) -> list[str]:
    return [*restorers(meta_graph), *initializers(meta_graph)]


def asset_assignments(meta_graph: Any, graph: Any) -> dict[str, set[str]]:
    """The initializer's nodes that store the path of an asset, each with the variables that get it."""
    if not (assets := asset_nodes(meta_graph)):
        return {}
    on_loading = reached(inputs_of(graph), initializers(meta_graph))
    variables = {node.name() for node in graph.node() if node.op() in VARIABLES}
    data = {node.name(): [name for name in node.input() if name[0] != "^"] for node in graph.node()}
    return {
        node.name(): variables & reached(data, [node.input(0)])
        for node in graph.node()
        if node.op() in ASSIGNMENTS and node.name() in on_loading and assets & reached(data, [node.input(1)])
    }


def forget_objects(meta_graph: Any) -> None:
    """Makes TensorFlow's Python load the graph and its signatures, as C++ does, and not the saved Python objects."""
    meta_graph.clear_object_graph_def()
    _name_initializer(meta_graph, meta_graph)  # As a signature, it would be listed among the others.
    drop(meta_graph.mutable_signature_def(), [INIT_SIGNATURE])


def loading_part(meta_graph: Any) -> Any:
    """A MetaGraphDef with only what a loader runs."""
    part, saver = api.MetaGraphDef(), meta_graph.saver_def()
    wanted = [*run_on_loading(meta_graph), *asset_nodes(meta_graph), saver.filename_tensor_name()]
    _name_initializer(part, meta_graph)
    if restorers(meta_graph):
        part.mutable_saver_def().CopyFrom(saver)
    part.mutable_asset_file_def().extend(assets_of(meta_graph))
    part.mutable_graph_def().Swap(pruned(meta_graph.graph_def(), wanted))
    return part


def _name_initializer(target: Any, source: Any) -> None:
    for name in initializers(source):
        collection = target.mutable_collection_def().setdefault(INIT_COLLECTIONS[0])
        collection.Clear()
        collection.mutable_node_list().add_value(name)
