"""Lets C++'s AddSymbolicGradients use a gradient function that is written for TensorFlow's Python."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tfraw._engine.registry import api
from tfraw.helpers.attrs import shape_from
from tfraw.helpers.graph_defs import port_of, pruned


def serve_cpp_graphs(op: str, gradient: Callable[..., Any]) -> None:
    """Unless the op has a C++ gradient, or gets one later."""

    def add_gradients(scope: Any, operation: Any, upstream: Any, results: Any) -> None:
        for output in _Trace(scope, operation).gradients(gradient, upstream):
            results.append(output)

    if hasattr(api.ops, "GradOpRegistry"):  # A build from a listing may lack it.
        api.ops.GradOpRegistry.Global()._register_default(op, add_gradients)


class _Trace:
    """A Python graph with a twin of one op. What the gradient function adds to it is then imported into the scope."""

    def __init__(self, scope: Any, operation: Any) -> None:
        self._scope, self._operation = scope, operation
        self._graph = tf.__internal__.FuncGraph("gradient")
        self._outer: dict[str, Any] = {}  # The scope's Output for each tensor that stands for one.

    def gradients(self, gradient: Callable[..., Any], upstream: Any) -> list[Any]:
        with self._graph.as_default():
            op = self._twin()
            given = [self._stand_in(each, like.shape) for each, like in zip(upstream, op.outputs, strict=True)]
            found = gradient(op, *given)
            found = found if isinstance(found, list | tuple) else [found]
            tensors = [None if each is None else tf.identity(tf.convert_to_tensor(each)) for each in found]
        for outer, inner in self._graph.captures:
            if outer.dtype == tf.resource:
                raise ValueError(
                    f"the gradient of {op.type} uses a variable or table of Python's, which a C++ graph cannot reach. "
                    f"Make that an input, or call tfraw.ops.GradOpRegistry.Global().Register({op.type!r}, function)"
                )
            self._outer[inner.name] = api.ops.Const(self._scope, outer.numpy())
        imported = iter(self._imported([each.name for each in tensors if each is not None]))
        return [api.NoGradient() if each is None else next(imported) for each in tensors]

    def _shape(self, output: Any) -> Any:
        return shape_from(self._scope._shape_of(output))

    def _stand_in(self, output: Any, shape: Any) -> Any:
        placeholder = tf.compat.v1.placeholder(tf.as_dtype(int(output.type())).base_dtype, shape)
        self._outer[placeholder.name] = output
        return placeholder

    def _twin(self) -> Any:
        operation = self._operation
        node = operation.node().def_().to_python()
        inputs = [
            self._stand_in(each, self._shape(each)) for each in map(operation.input, range(operation.num_inputs()))
        ]
        attrs = {name: value for name, value in node.attr.items() if name[0] != "_"}
        op = self._graph.create_op(node.op, inputs, attrs=attrs)
        for index, tensor in enumerate(op.outputs):
            self._outer[tensor.name] = operation.output(index)  # So the op does not run a second time.
        return op

    def _imported(self, names: list[str]) -> list[Any]:
        options, results = api.ImportGraphDefOptions(), api.ImportGraphDefResults()
        options.prefix(self._scope.GetUniqueNameForOp("python_gradient")).uniquify_prefix(True).skip_mapped_nodes(True)
        graph = pruned(api.GraphDef(self._graph.as_graph_def()), [*names, *self._outer])
        for name, output in self._outer.items():
            options.input_map()[api.SafeTensorId(*port_of(name))] = api.SafeTensorId(
                output.node().name(), output.index()
            )
        for name in names:
            options.return_tensors().push_back(api.SafeTensorId(*port_of(name)))
        api.ImportGraphDef(options, graph, self._scope.graph(), None, results).check()
        nodes = self._scope.graph()
        return [api.Output(nodes.FindNodeId(node.id()), index) for node, index in results.return_tensors()]
