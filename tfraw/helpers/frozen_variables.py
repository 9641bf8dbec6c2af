"""Makes the nodes and functions that took a variable take its value instead."""

from __future__ import annotations

import collections
from collections.abc import Iterable
from typing import Any

from tfraw._engine.registry import api
from tfraw.helpers.graph_defs import callees, drop, node_of, registered_op

_HANDLE_HINTS = ("_output_shapes", "_handle_dtypes", "_handle_shapes", "_read_only_resource_inputs")
_PASSES_ON = {"Identity", "Enter", "Exit", "Switch", "Merge", "NextIteration", "_SwitchN", "StopGradient"}
_IS_INITIALIZED = ("VarIsInitializedOp", "IsVariableInitialized")
# Keras's recurrent layers advance their dropout's seed even for inference, where they use no random number.
_SEED, _ADVANCES = "seed_generator_state", ("AssignVariableOp", "AssignAddVariableOp")
_GATHERED = {"dtype": "Tparams", "Tindices": "Tindices"}
# For each op that reads a variable: the op that does the same with its value, and its attributes' names there.
_READERS = {
    "ReadVariableOp": ("Identity", {"dtype": "T"}),
    "ResourceGather": ("GatherV2", {**_GATHERED, "batch_dims": "batch_dims"}),
    "ResourceGatherNd": ("GatherNd", {**_GATHERED, "bad_indices_policy": "bad_indices_policy"}),
    "VariableShape": ("Shape", {"out_type": "out_type"}),
}
# For each op that calls functions: how many of its inputs they do not get, and the attributes with the types of the
# other inputs and of the outputs.
_CALLERS = {
    "PartitionedCall": (0, "Tin", "Tout"), "If": (1, "Tin", "Tout"), "Case": (1, "Tin", "Tout"), "While": (0, "T", "T"),
}  # fmt: skip


class Body:
    """The nodes of a GraphDef, or of one of its functions."""

    def __init__(self, owner: Any, results: Iterable[str], outermost: Body | None = None) -> None:
        self._owner, self._is_function = owner, outermost is not None
        self._outermost = outermost or self
        self._results = set(map(node_of, results))
        self._functions: dict[str, Body] = {}
        self._returned: dict[int, set[int]] = {}  # For each argument that is a value by now, the outputs that it is.
        self._consumers = collections.defaultdict(list)
        self._followers = collections.defaultdict(list)  # By node, those that take any of its outputs.
        self._advances: list[tuple[str, Any]] = []  # A seed, and a node that changes it.
        self._used_seeds: set[str] = set()
        for node in owner.mutable_node_def() if self._is_function else owner.mutable_node():
            for index, name in enumerate(node.input()):
                self._consumers[name if ":" in name or self._is_function else f"{name}:0"].append((node, index))
                self._followers[name.partition(":")[0]].append(node)

    def finish(self) -> None:
        """Seeds no longer advance. That is right only for those on which no result depends."""
        used = self._used_seeds.union(*(body._used_seeds for body in self._functions.values()))
        for body in (self, *self._functions.values()):
            for seed, node in body._advances:
                if seed in used:
                    raise ValueError(
                        f"cannot freeze {seed}: {node.name()} changes it, and the results depend on it. "
                        "Export the model for inference, with training=False"
                    )
                become(node, "NoOp", {})
                node.set_input(1, f"^{node_of(node.input(1))}")  # That keeps it in its loop or branch.
                del node.mutable_input()[0]

    def _matters(self, reader: Any) -> bool:
        """Whether what this node gives can reach a result, a side effect or the choice of a branch."""
        pending, seen = [reader], set()
        while pending:
            if (node := pending.pop()).name() in seen or node.op() in _ADVANCES:
                continue
            seen.add(node.name())
            op = registered_op(node.op())
            has_effects = op is None or op.is_stateful() or "Switch" in node.op()
            if node.name() in self._results or (has_effects and node is not reader):
                return True
            pending += self._followers[node.name()]
        return False

    def pass_value(self, tensor: str, variable: str, data_type: int, is_handle: bool = True) -> set[str]:
        """`tensor` is now a value, where it was a handle or a reference. Gives all the tensors that pass it on."""
        pending, seen = [tensor], set()
        while pending:
            seen.add(name := pending.pop())
            for node, index in self._consumers[name]:
                if not is_handle and not _takes_ref(node, index):
                    continue
                outputs = self._take_value(node, index, variable, data_type)
                if outputs is None:
                    raise ValueError(f"cannot freeze {variable}: {node.name()}, a {node.op()}, {_need(node)}")
                pending += {self._output(node, output) for output in outputs} - seen
        return seen

    def _output(self, node: Any, index: int) -> str:
        return f"{node.name()}:output:{index}" if self._is_function else f"{node.name()}:{index}"

    def _take_value(self, node: Any, index: int, variable: str, data_type: int) -> Iterable[int] | None:
        """Makes an input a value in place of a handle. Gives the outputs that pass it on, or None if it cannot be."""
        op = node.op()
        if _SEED in variable and op in _ADVANCES:
            self._advances.append((variable, node))
            return ()
        if op in _READERS or op in _IS_INITIALIZED:
            if _SEED in variable and self._matters(node):
                self._used_seeds.add(variable)
            self._read_value(node, data_type)
            return ()
        if op == "DisableCopyOnRead":
            node.set_input(0, f"^{node_of(node.input(0))}")
            become(node, "NoOp", {})
            return ()
        if op.removeprefix("Ref") in _PASSES_ON:  # TensorFlow 1 takes a variable into a branch or a loop with these.
            node.set_op(op := op.removeprefix("Ref"))
        attrs = node.mutable_attr()
        drop(attrs, _HANDLE_HINTS)
        node.clear_experimental_type()
        if (caller := op.removeprefix("Stateless").removeprefix("Stateful")) in _CALLERS:
            return self._call_with_value(node, caller, index, variable, data_type)
        if op == "IdentityN":
            attrs["T"].mutable_list().set_type(index, data_type)
            return (index,)
        if op not in _PASSES_ON:
            return None
        attrs["T"].set_type(data_type)
        return range(2 if op == "Switch" else attrs["num_outs"].i() if op == "_SwitchN" else 1)

    def _read_value(self, node: Any, data_type: int) -> None:
        op = node.op()
        if self._is_function:  # There, an input names the output that it is.
            output = registered_op(op).output_arg(0).name()
            self._rename(f"{node.name()}:{output}:0", self._output(node, 0))
        if op in _IS_INITIALIZED:
            node.set_input(0, f"^{node_of(node.input(0))}")
            return set_constant(node, api.Tensor.from_value(True))
        become(node, *_READERS[op])
        if op == "VariableShape":
            node.mutable_attr().setdefault("T").set_type(data_type)
        elif op == "ResourceGather":
            axis = self._owner.add_node_def() if self._is_function else self._owner.add_node()
            axis.set_name(f"{node.name()}/frozen_axis")
            if not self._is_function:
                axis.add_input(f"^{node_of(node.input(1))}")  # That puts it in the same loop.
            attrs = node.mutable_attr()
            set_constant(axis, api.Tensor.from_value(attrs["batch_dims"].i() if "batch_dims" in attrs else 0))
            node.mutable_input().insert(2, self._output(axis, 0))
            attrs.setdefault("Taxis").set_type(api.DT_INT32)

    def _rename(self, old: str, new: str) -> None:
        for node, index in self._consumers[old]:
            node.set_input(index, new)
        returned = self._owner.mutable_ret()
        for key in [key for key, tensor in returned.items() if tensor == old]:
            returned[key] = new

    def _call_with_value(self, node: Any, caller: str, index: int, variable: str, data_type: int) -> set[int] | None:
        skipped, inputs, outputs = _CALLERS[caller]
        attrs, argument = node.mutable_attr(), index - skipped
        returned = {
            (name, function.name()): self._outermost._function(function.name())._accept(argument, variable, data_type)
            for name, value in attrs.items()
            for function in callees(value)
        }
        passed, *others = (found for (name, _), found in returned.items() if name != "cond")
        if any(found != passed for found in others) or (caller == "While" and passed != {argument}):
            return None
        attrs[inputs].mutable_list().set_type(argument, data_type)
        for output in passed:
            attrs[outputs].mutable_list().set_type(output, data_type)
            if "output_shapes" in attrs and attrs["output_shapes"].list().shape_size():
                shape = attrs["output_shapes"].mutable_list().mutable_shape(output)
                shape.CopyFrom(api.TensorShapeProto.from_text("unknown_rank: true"))
        return passed

    def _function(self, name: str) -> Body:
        if not self._functions:
            functions = self._owner.mutable_library().mutable_function()
            self._functions = {each.signature().name(): Body(each, each.ret().values(), self) for each in functions}
        return self._functions[name]

    def _accept(self, index: int, variable: str, data_type: int) -> set[int]:
        """Makes an argument of this function a value. Gives the outputs that return it."""
        function = self._owner
        argument = function.mutable_signature().mutable_input_arg(index)
        if index in self._returned:
            if argument.type() != data_type:
                raise ValueError(f"cannot freeze {variable}: {function.signature().name()} takes others of other types")
            return self._returned[index]
        returned = self._returned[index] = set()
        _retype(argument, data_type)
        drop(function.mutable_arg_attr(), [index])
        drop(function.mutable_resource_arg_unique_id(), [index])
        drop(function.mutable_attr(), ["_input_shapes"])
        tensors = self.pass_value(argument.name(), variable, data_type)
        for place, output in enumerate(function.mutable_signature().mutable_output_arg()):
            if function.ret()[output.name()] in tensors:
                _retype(output, data_type)
                returned.add(place)
        return returned


def _retype(argument: Any, data_type: int) -> None:
    argument.set_type(data_type)
    argument.clear_handle_data()
    argument.clear_experimental_full_type()


def _need(node: Any) -> str:
    if any(value.has_func() for value in node.attr().values()):
        return "passes it to a function that needs a variable. Read the variable outside that function"
    return "needs a variable"


def _takes_ref(node: Any, index: int) -> bool:
    found = registered_op(node.op())
    arguments = () if found is None else found.input_arg()
    return index < len(arguments) and bool(arguments[index].is_ref())


def set_constant(node: Any, tensor: Any) -> None:
    become(node, "Const", {})
    node.mutable_attr().setdefault("dtype").set_type(tensor.dtype())
    tensor.AsProtoTensorContent(node.mutable_attr().setdefault("value").mutable_tensor())


def become(node: Any, op: str, renamed: dict[str, str]) -> None:
    old = api.NodeDef(node).attr()
    node.set_op(op)
    node.clear_attr()
    node.clear_experimental_type()
    for name in renamed.keys() & set(old):
        node.mutable_attr()[renamed[name]] = old[name]
