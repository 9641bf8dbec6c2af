"""Checks an edited MetaGraphDef, and brings the rest of it into line with its graph."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

from tfraw._engine.registry import api
from tfraw.helpers import graph_defs, meta_graphs
from tfraw.helpers.attrs import message_type
from tfraw.helpers.graph_defs import node_of
from tfraw.mixins.dtypes import REFERENCE_TYPES
from tfraw_ffi.errors import StatusError

_CONTEXT_COLLECTIONS = ("cond_context", "while_context")


def completed(edited: Any, loaded: Any) -> Any:
    """A copy of `edited` that C++ and Python load alike. Raises ValueError for a fault that `loaded` does not have."""
    if message_type(edited) != "tensorflow.MetaGraphDef":
        raise TypeError(f"expected a MetaGraphDef, got {type(edited).__name__}")
    result = api.MetaGraphDef(edited)
    graph, info = result.graph_def(), result.mutable_meta_info_def()
    if not graph.node_size():
        raise ValueError("the edited graph is not valid: it has no nodes")
    known = functools.cache(lambda: set(_faults(loaded, {})))  # Such as a GPU's op in a function that is never called.
    for fault in _faults(result, graph_defs.functions_of(loaded.graph_def())):
        if fault not in known():
            raise ValueError(f"the edited graph is not valid: {fault}")
    if result.has_object_graph_def() and not _objects_hold(result, loaded):
        meta_graphs.forget_objects(result)
    _drop_lost_names(result, loaded)
    for tag in () if info.tags_size() else loaded.meta_info_def().tags():
        info.add_tags(tag)
    info.clear_stripped_op_list()  # If an unused function has an unknown op, the list stays partial.
    api.StrippedOpListForGraph(graph, api.OpRegistry.Global(), info.mutable_stripped_op_list()).IgnoreError()
    return result


def _objects_hold(edited: Any, loaded: Any) -> bool:
    """TensorFlow's Python builds the saved objects from the functions alone, and would miss any other edit."""
    ours, theirs = edited.graph_def(), loaded.graph_def()
    functions = graph_defs.functions_of(ours)
    return (
        list(ours.node()) == list(theirs.node())
        and dict(edited.signature_def().items()) == dict(loaded.signature_def().items())
        and all(name in functions for name in edited.object_graph_def().concrete_functions())
    )


def _drop_lost_names(edited: Any, loaded: Any) -> None:
    """TensorFlow's Python refuses a model whose collections name nodes that are gone, such as those for training."""
    lost = {node.name() for node in loaded.graph_def().node()} - {node.name() for node in edited.graph_def().node()}
    collections = edited.mutable_collection_def()
    graph_defs.drop(collections, _CONTEXT_COLLECTIONS if lost else ())
    for key, collection in collections.items() if lost else ():
        if collection.has_node_list():
            values = collection.mutable_node_list().mutable_value()
            gone = [node_of(name) in lost for name in values]
        elif collection.has_bytes_list() and key.endswith("variables"):
            values = collection.mutable_bytes_list().mutable_value()
            listed = map(api.VariableDef.FromString, map(collection.bytes_list().value, range(len(values))))
            names = (
                (each.variable_name(), each.initializer_name(), each.snapshot_name(), each.initial_value_name())
                for each in listed
            )
            gone = [not lost.isdisjoint(map(node_of, each)) for each in names]
        else:
            continue
        for index in reversed(range(len(gone))):
            if gone[index]:
                del values[index]


def _faults(meta_graph: Any, sound: dict[str, Any]) -> Iterator[str]:
    """`sound` has functions by name that need no second look."""
    graph = meta_graph.graph_def()
    functions, imported = graph_defs.functions_of(graph), api.Graph(api.OpRegistry.Global())
    yield from _call_faults(graph.node(), functions)
    for name, function in functions.items():
        yield from (f"in {name}: {fault}" for fault in _call_faults(function.node_def(), functions))
    if not (status := _import(graph, imported)).ok():
        yield status.message()
        return
    yield from _interface_faults(meta_graph, imported.BuildNodeNameIndex())
    yield from _state_faults(meta_graph)
    is_compiled = any(map(graph_defs.is_compiled, functions.values()))
    yield from _kernel_faults(imported)
    for name, function in functions.items():
        if function != sound.get(name) and not function.signature().attr_size():
            yield from (f"in {name}: {fault}" for fault in _body_faults(function, imported.flib_def(), is_compiled))


def _import(graph: Any, target: Any) -> Any:
    """As TensorFlow's Python does it, which infers every shape."""
    refiner = api.ShapeRefiner(graph.versions().producer(), target.op_registry())
    refiner.set_require_shape_inference_fns(False)
    options = api.ImportGraphDefOptions()
    options.validate_colocation_constraints(False)
    return api.ImportGraphDef(options, graph, target, refiner)


def _body_faults(function: Any, library: Any, is_compiled: bool) -> Iterator[str]:
    imported = api.Graph(library)
    try:
        _import(graph_defs.body_of(function, library), imported).check()
    except StatusError as error:
        yield error.message
    else:
        yield from () if is_compiled else _kernel_faults(imported)


def _kernel_faults(graph: Any) -> Iterator[str]:
    devices = [api.DeviceType("CPU"), api.DeviceType("GPU")]
    for node in graph.op_nodes():
        if not node.IsFunctionCall() and not any(api.KernelDefAvailable(each, node.def_()) for each in devices):
            yield f"{node.name()} is a {node.type_string()}, which has no kernel for its types"


def _call_faults(nodes: Any, functions: dict[str, Any]) -> Iterator[str]:
    for node in nodes:
        attrs = node.attr()
        for value in (attrs[name] for name in _function_attrs(node.op()) if name in attrs):
            for callee in graph_defs.callees(value):
                if (name := callee.name()) not in functions:
                    if name and graph_defs.registered_op(name) is None:
                        yield f"{node.name()} calls {name}, which is not in the library"
                elif node.op().endswith("PartitionedCall") and not _fits(attrs, functions[name].signature()):
                    yield f"{node.name()} has other inputs or outputs than {name}, which it calls"


def _function_attrs(op: str) -> list[str]:
    definition = graph_defs.registered_op(op)
    return [attr.name() for attr in definition.attr() if attr.type().endswith(("func", "func)"))] if definition else []


def _fits(attrs: Any, signature: Any) -> bool:
    sides = {"Tin": signature.input_arg(), "Tout": signature.output_arg()}
    return bool(signature.attr_size()) or all(
        name in attrs and list(attrs[name].list().type()) == [each.type() for each in arguments]
        for name, arguments in sides.items()
    )


def _interface_faults(meta_graph: Any, nodes: Any) -> Iterator[str]:
    saver = meta_graph.saver_def()
    others = {
        "the initializer": meta_graphs.initializers(meta_graph),
        "an asset": meta_graphs.asset_nodes(meta_graph),
        "the saver": filter(None, (saver.filename_tensor_name(), saver.save_tensor_name(), saver.restore_op_name())),
    }
    for user, names in others.items():
        yield from (f"{user} needs {name}, which is not in the graph" for name in names if node_of(name) not in nodes)
    for key, signature in meta_graphs.signatures_of(meta_graph).items():
        for tensor, data_type in meta_graphs.tensors_of(signature):
            name, index = graph_defs.port_of(tensor)
            if name not in nodes or not 0 <= index < nodes[name].num_outputs():
                yield f"the signature {key} needs {tensor}, which is not in the graph"
            elif (found := nodes[name].output_type(index) % REFERENCE_TYPES) != data_type % REFERENCE_TYPES:
                types = " rather than ".join(map(api.DataTypeString, (data_type, found)))
                yield f"the signature {key} needs {tensor} as {types}"


def _state_faults(meta_graph: Any) -> Iterator[str]:
    """What a signature needs, and neither its caller nor the loader gives a value."""
    graph = meta_graph.graph_def()
    inputs, ops = graph_defs.inputs_of(graph), {node.name(): node.op() for node in graph.node()}
    loaded = graph_defs.reached(inputs, meta_graphs.run_on_loading(meta_graph))
    for key, signature in meta_graphs.signatures_of(meta_graph).items():
        fed, fetched = (
            [node_of(name) for info in side.values() for name, _ in meta_graphs.parts_of(info)]
            for side in (signature.inputs(), signature.outputs())
        )
        for name in sorted(graph_defs.reached(inputs | {name: [] for name in fed}, fetched) - {*fed}):
            op = ops.get(name, "")
            if op == "Placeholder":
                yield f"the signature {key} needs the placeholder {name}, which is not among its inputs"
            elif (op in graph_defs.VARIABLES or op.startswith("HashTable")) and name not in loaded:
                yield f"the signature {key} needs {name}, a {op}, which neither the saver nor the initializer sets"
