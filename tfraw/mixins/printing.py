"""Objects that print their names and types."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from tfraw._engine.generated import Generated
from tfraw._engine.registry import api
from tfraw.pointers import Pointer
from tfraw.pointers.state import state_of

_MOST_LISTED = 4


class Printed(Generated):
    __slots__ = ()

    def __repr__(self) -> str:
        try:
            summary = None if self._unusable() or state_of(self).is_array else self._summary()
        except AttributeError:  # A build from a listing may lack a member.
            summary = None
        except (IndexError, ValueError) as error:
            summary = f"({error})"
        return Pointer.__repr__(self) if summary is None else f"<{type(self).__qualname__} {summary}".rstrip() + ">"

    def _summary(self) -> str | None:
        raise NotImplementedError


def _listed(first: Sequence[str], count: int) -> str:
    return ", ".join([*first[:_MOST_LISTED], *["..."] * (count > _MOST_LISTED)])


def counted(noun: str, first: Sequence[str], count: int) -> str:
    return f"{count} {noun}{'s' * (count != 1)}" + f": {_listed(first, count)}" * bool(count)


def _type_name(number: int) -> str:
    return str(getattr(number, "name", number))


def _typed(name: str, op: str, outputs: Iterable[int], count: int) -> str:
    names = [_type_name(each) for each, _ in zip(outputs, range(_MOST_LISTED), strict=False)]
    return f"{name!r} {op}".rstrip() + f" -> {_listed(names, count)}" * bool(count)


def node_summary(node: Any, with_op: bool = True) -> str:
    if node is None:
        return "(empty)"
    count = node.num_outputs()
    return _typed(node.name(), node.type_string() * with_op, map(node.output_type, range(count)), count)


def slot_summary(node: Any, index: int, is_input: bool = False) -> str:
    if node is None:
        return "(empty)"
    if index < 0:
        return f"{f'^{node.name()}'!r} of {node.type_string()}"
    data_type = node.input_type(index) if is_input else node.output_type(index)
    return f"{f'{node.name()}:{index}'!r} {_type_name(data_type)} of {node.type_string()}"


def graph_summary(graph: Any) -> str:
    names = (repr(node.name()) for node in graph.op_nodes())
    return counted("op", [name for name, _ in zip(names, range(_MOST_LISTED), strict=False)], graph.num_op_nodes())


class Operation(Printed):
    __slots__ = ()

    def _summary(self: Any) -> str:
        return node_summary(self.node())

    def __hash__(self: Any) -> int:
        return hash(self.node())


class Edge(Printed):
    __slots__ = ()

    def _summary(self: Any) -> str:
        source, target = self.src(), self.dst()
        if self.IsControlEdge():
            return f"{source.name()!r} -> {target.name()!r} control"
        ends = f"{source.name()}:{self.src_output()}", f"{target.name()}:{self.dst_input()}"
        return f"{ends[0]!r} -> {ends[1]!r} {_type_name(source.output_type(self.src_output()))}"


class Slot(Printed):
    __slots__ = ()

    def _summary(self: Any) -> str:
        return slot_summary(self.node(), self.index(), self._native.key == "InputTensor")


class Scope(Printed):
    __slots__ = ()

    def _summary(self: Any) -> str:
        prefix, op_name, device = self._settings()
        parts = [
            repr(prefix) if prefix else "root",
            op_name and f"op name {op_name!r}",
            device and f"on {device!r}",
            f"graph of {graph_summary(self.graph())}" if self.ok() else f"failed: {self.status().ToString()}",
        ]
        return ", ".join(filter(None, parts))


class Device(Printed):
    __slots__ = ()

    def _summary(self: Any) -> str:
        attributes = api.Device.attributes(self)  # Not `name()`, which a subclass may override.
        return f"{attributes.name()!r} {attributes.device_type()}"


class OpKernel(Printed):
    __slots__ = ()

    def _summary(self: Any) -> str:
        count = self.num_outputs()
        return _typed(self.name(), self.type_string(), map(self.output_type, range(count)), count)


class FunctionLibrary(Printed):
    __slots__ = ()

    def _summary(self: Any) -> str:
        names = sorted(self.ListFunctionNames())
        return f"of {counted('function', list(map(repr, names)), len(names))}"


class TF_Operation(Printed):
    __slots__ = ()

    def _summary(self) -> str:
        count = api.TF_OperationNumOutputs(self)
        outputs = (api.TF_OperationOutputType(api.TF_Output(self, index)) for index in range(count))
        return _typed(api.TF_OperationName(self), api.TF_OperationOpType(self), outputs, count)


class TF_Slot(Printed):
    __slots__ = ()

    def _summary(self: Any) -> str:
        operation = self.oper()
        if operation is None:
            return "(empty)"
        type_of = api.TF_OperationInputType if self._native.key == "TF_Input" else api.TF_OperationOutputType
        name = f"{api.TF_OperationName(operation)}:{self.index()}"
        return f"{name!r} {_type_name(type_of(self))} of {api.TF_OperationOpType(operation)}"

    def _identity(self: Any) -> tuple[object, ...]:
        return self._native.key, self.oper(), self.index()

    def __eq__(self, other: object) -> bool:
        return self._identity() == other._identity() if isinstance(other, TF_Slot) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._identity())
