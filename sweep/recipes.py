"""Working objects of the classes that no plain constructor call makes usable. Collections have two elements."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from tfraw._engine.registry import api

_FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'
_ADD = f'name: "sum" op: "AddV2" input: ["x", "y"] {_FLOAT}'
_FEED = 'op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }'
_GRAPH = f'node {{ name: "x" {_FEED} }} node {{ name: "y" {_FEED} }} node {{ {_ADD} }}'
_SIZES = "dim { size: 2 } dim { size: -1 }"
_FUNCTION = """signature { name: "x" input_arg { name: "a" type: DT_FLOAT } output_arg { name: "b" type: DT_FLOAT } }
ret { key: "b" value: "a" }"""

# What the arguments of one call have in common, such as the graph of its nodes.
_shared: dict[str, Any] = {}


def forget_shared() -> None:
    _shared.clear()


def _per_call(make: Callable[[], Any]) -> Callable[[], Any]:
    def get() -> Any:
        if make.__name__ not in _shared:
            _shared[make.__name__] = make()
        return _shared[make.__name__]

    return get


def _error() -> Any:
    return api.Status(api.StatusCode.kInvalidArgument, "x")


def _tensor() -> Any:
    return api.Tensor.from_value(np.ones((2, 2), np.float32))


@_per_call
def _scope() -> Any:
    return api.Scope.NewRootScope()


@_per_call
def _output() -> Any:
    return api.ops.Const(_scope(), _tensor())


@_per_call
def _graph() -> Any:
    api.ops.AddV2(_scope().WithOpName("x"), _output(), _output())
    return _scope().graph()


def _node() -> Any:
    return list(_graph().op_nodes())[-1]


def _new_device() -> Any:
    return api.DeviceFactory.NewDevice("CPU", api.SessionOptions(), "/job:localhost/replica:0/task:0")


@_per_call
def _devices() -> Any:
    return api.StaticDeviceMgr(_new_device())


def _device() -> Any:
    return _devices().HostCPU()


def _library() -> Any:
    library = api.FunctionLibraryDefinition(api.OpRegistry.Global(), api.FunctionDefLibrary())
    library.AddFunctionDef(api.FunctionDef.from_text(_FUNCTION)).check()
    return library


def _runtimes() -> Any:
    return api.ProcessFunctionLibraryRuntime(_devices(), api.Env.Default(), None, 0, _library(), api.OptimizerOptions())


def _runtime() -> Any:
    return _runtimes().GetFLR(_device().name())


@_per_call
def _kernel() -> Any:
    kernel = api.OpKernel.null()
    api.CreateOpKernel("CPU", _device(), api.cpu_allocator(), None, api.NodeDef.from_text(_ADD), 0, kernel).check()
    return kernel


def _least_params() -> Any:
    return api.OpKernelContext.Params().device(_device()).op_kernel(_kernel())


def _params() -> Any:
    inputs = [api.TensorValue(_tensor()), api.TensorValue(_tensor())]
    return _least_params().inputs(inputs).output_attr_array(api.AllocatorAttributes.array(1))


def _construction() -> Any:
    node, types, memory = api.NodeDef.from_text(_ADD), [api.DT_FLOAT], [api.HOST_MEMORY]
    inputs_and_outputs = types * 2, memory * 2, types, memory
    return api.OpKernelConstruction(
        "CPU", _device(), api.cpu_allocator(), node, _node().op_def(), None, *inputs_and_outputs, 0, api.Status()
    )


def _new_eager_kernel() -> Any:
    return api.KernelAndDeviceOp(None, False, _runtime(), None, None, _device())


def _eager_kernel() -> Any:
    kernel = _new_eager_kernel()
    kernel.Init(api.NodeDef.from_text(_ADD), None).check()
    return kernel


def _new_session() -> Any:
    return api.NewSession(api.SessionOptions())


def _session() -> Any:
    session = _new_session()
    session.Create(api.GraphDef.from_text(_GRAPH)).check()
    return session


@_per_call
def _inference() -> Any:
    shapes = [api.PartialTensorShape([2, 2])] * 2
    attrs = api.AttrSlice(api.NodeDef.from_text(_ADD))
    return api.shape_inference.InferenceContext(0, attrs, _node().op_def(), shapes, [], [], [])


@_per_call
def _c_graph() -> Any:
    graph, data = api.TF_NewGraph(), api.GraphDef.from_text(_GRAPH).SerializeAsString()
    buffer = api.TF_NewBufferFromString(data, len(data))
    api.TF_GraphImportGraphDef(graph, buffer, api.TF_NewImportGraphDefOptions(), api.TF_NewStatus())
    return graph


def _c_operation() -> Any:
    return api.TF_GraphOperationByName(_c_graph(), "sum")


@_per_call
def _c_context() -> Any:
    return api.TFE_NewContext(api.TFE_NewContextOptions(), api.TF_NewStatus())


def _c_tensor() -> Any:
    return api.TF_AllocateTensor(api.TF_FLOAT, [2, 2], 2, 16)


READY: dict[str, Callable[[], Any]] = {
    "Allocator": lambda: api.cpu_allocator(),
    "AttrBuilder": lambda: api.AttrBuilder("AddV2"),
    "AttrSlice": lambda: api.AttrSlice(api.NodeDef.from_text(_ADD)),
    "Device": _device,
    "DeviceBase": _device,
    "DeviceFactory": lambda: api.DeviceFactory.GetFactory("CPU"),
    "DeviceMgr": _devices,
    "DeviceType": lambda: api.DeviceType("CPU"),
    "Edge": lambda: next(iter(_node().in_edges())),
    "EdgeSet": lambda: _node().in_edges(),
    "Env": lambda: api.Env.Default(),
    "FunctionDef": lambda: api.FunctionDef.from_text(_FUNCTION),
    "FunctionLibraryDefinition": _library,
    "FunctionLibraryRuntime": _runtime,
    "Graph": _graph,
    "GraphDef": lambda: api.GraphDef.from_text(_GRAPH),
    "Input": lambda: api.Input(_output()),
    "InputList": lambda: api.InputList([_output(), _output()]),
    "KernelAndDevice": _eager_kernel,
    "KernelAndDeviceOp": _eager_kernel,
    "GraphDefBuilder.Options": lambda: api.GraphDefBuilder().opts(),
    "Node": _node,
    "NodeBuilder": lambda: api.NodeBuilder("x", "AddV2"),
    "NodeDef": lambda: api.NodeDef.from_text(_ADD),
    "NodeDefBuilder": lambda: api.NodeDefBuilder("x", "AddV2"),
    "OpDef": lambda: api.OpDef(_node().op_def()),
    "OpKernel": _kernel,
    "OpKernelConstruction": _construction,
    "OpKernelContext": lambda: api.OpKernelContext(_params()),
    "OpKernelContext.Params": _params,
    "OpRegistry": lambda: api.OpRegistry.Global(),
    "OpRegistryInterface": lambda: api.OpRegistry.Global(),
    "Operation": lambda: api.Operation(_node()),
    "Output": lambda: api.Output(_output()),
    "PartialTensorShape": lambda: api.PartialTensorShape(api.TensorShapeProto.from_text(_SIZES)),
    "PartialTensorShapeTensorShapeBase": lambda: api.PartialTensorShape(api.TensorShapeProto.from_text(_SIZES)),
    "ProcessFunctionLibraryRuntime": _runtimes,
    "Scope": _scope,
    "Session": _session,
    "Status": lambda: _error(),
    "TFE_Context": _c_context,
    "TFE_Op": lambda: api.TFE_NewOp(_c_context(), "AddV2", api.TF_NewStatus()),
    "TFE_TensorHandle": lambda: api.TFE_NewTensorHandle(_c_tensor(), api.TF_NewStatus()),
    "TF_Graph": _c_graph,
    "TF_Input": lambda: api.TF_Input().oper(_c_operation()),
    "TF_Operation": _c_operation,
    "TF_OperationDescription": lambda: api.TF_NewOperation(_c_graph(), "AddV2", "z"),
    "TF_Output": lambda: api.TF_Output().oper(_c_operation()),
    "TF_Tensor": _c_tensor,
    "Tensor": _tensor,
    "TensorShape": lambda: api.TensorShape([2, 2]),
    "TensorShapeBase": lambda: api.TensorShape([2, 2]),
    "TensorShapeRep": lambda: api.TensorShape([2, 2]),
    "TensorSlice": lambda: api.TensorSlice(2),
    "TensorValue": lambda: api.TensorValue(_tensor()),
    "protobuf.Message": lambda: api.NodeDef.from_text(_ADD),
    "protobuf.MessageLite": lambda: api.NodeDef.from_text(_ADD),
    "shape_inference.DimensionHandle": lambda: _inference().MakeDim(2),
    "shape_inference.InferenceContext": _inference,
    "shape_inference.ShapeHandle": lambda: _inference().input(0),
}


def _failed_scope() -> Any:
    scope = api.Scope.NewRootScope()
    scope.UpdateStatus(_error())
    return scope


def _removed_node() -> Any:
    node = _node()
    _graph().RemoveNode(node)
    return node


def _negative_shape() -> Any:
    return api.TensorShapeProto.from_text("dim { size: -2 }")


def _negative_tensor() -> Any:
    return api.TensorProto.from_text("dtype: DT_FLOAT tensor_shape { dim { size: -2 } }")


_EAGER = {"before Init": _new_eager_kernel}
_PARTIAL = {"unknown rank": lambda: api.PartialTensorShape()}
_SCALAR = {"scalar": lambda: api.TensorShape()}

# Beside these, every class is tried default-constructed.
UNREADY: dict[str, dict[str, Callable[[], Any]]] = {
    "Input": {"failed": lambda: api.Input(_error())},
    "InputList": {"empty": lambda: api.InputList(api.OutputVector())},
    "KernelAndDevice": _EAGER,
    "KernelAndDeviceOp": _EAGER,
    "Node": {"removed": _removed_node},
    "NodeBuilder": {"unknown op": lambda: api.NodeBuilder("x", "x")},
    "NodeDefBuilder": {"unknown op": lambda: api.NodeDefBuilder("x", "x")},
    "OpKernelContext": {"incomplete Params": lambda: api.OpKernelContext(_least_params())},
    "PartialTensorShapeTensorShapeBase": _PARTIAL,
    "Scope": {"failed": _failed_scope},
    "Session": {"before Create": _new_session},
    "Tensor": {"unaligned": lambda: _tensor().Slice(1, 2), "strings": lambda: api.Tensor.from_value([b"a", b"b"])},
    "TensorProto": {"negative dimension": _negative_tensor},
    "TensorShape": {"huge": lambda: api.TensorShape([2**30, 2**30])},
    "TensorShapeBase": _SCALAR,
    "TensorShapeProto": {"negative dimension": _negative_shape},
}


@functools.cache
def warm_up() -> None:
    """Does the slow first uses that start no thread, so that a forked worker need not."""
    api.OpRegistry.Global().Export(False, api.OpList())
    api.GetRegisteredKernelsForOp("AddV2")
    api.GraphDef.from_text(_GRAPH)
    _tensor()
    for name in ("Scope", "Graph", "Node", "Input", "Output", "Device", "Status", "OpKernelContext", "TF_NewStatus"):
        getattr(api, name)
