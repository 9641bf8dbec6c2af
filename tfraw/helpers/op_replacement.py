"""Changes one op into another, throughout a graph and its functions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from tfraw._engine.registry import api
from tfraw.helpers.attrs import is_list, message_type, set_attr
from tfraw.helpers.graph_defs import drop, functions_of, node_of, registered_op
from tfraw_ffi.errors import StatusError

_STALE_HINTS = ("_output_shapes", "_kernel", "_gradient_op_type")


class _Slot(NamedTuple):
    """One tensor that a node takes or gives."""

    name: str  # As an input names it inside a function, such as `activations:0`.
    type: int | str  # A DataType, or the attribute of the enclosing function that has one.


def replace_op(graph: Any, old: Any, new: Any, /, **attrs: Any) -> int:
    """Makes every `old` node of a GraphDef or MetaGraphDef a `new` one, in functions too, and gives their number.

    An op is given by its name, or as `register_op` returned it. A node keeps its name, its inputs, and the attributes
    that the new op has too; keywords set others. If a node does not fit, this raises ValueError and changes nothing.
    """
    if (kind := message_type(graph).removeprefix("tensorflow.")) not in ("GraphDef", "MetaGraphDef"):
        raise TypeError(f"expected a GraphDef or a MetaGraphDef, got {type(graph).__name__}")
    if not isinstance(graph, api.GraphDef | api.MetaGraphDef):
        count = replace_op(ours := getattr(api, kind)(graph), old, new, **attrs)
        graph.ParseFromString(ours.SerializeAsString())
        return count
    is_meta = kind == "MetaGraphDef"
    # A model describes its own ops, so one that this process lacks can be replaced too.
    described = {op.name(): op for op in graph.meta_info_def().stripped_op_list().op()} if is_meta else {}
    graph = graph.mutable_graph_def() if is_meta else graph
    functions = {name: api.OpDef(function.signature()) for name, function in functions_of(graph).items()}
    old_op, new_op = _definition(old, described | functions), _definition(new, functions)
    given = _attr_values(new_op, attrs)
    edits = [_Edit(body, old_op, new_op, given) for body in (graph, *graph.mutable_library().mutable_function())]
    return sum(edit.apply() for edit in edits)


def _definition(op: Any, others: Mapping[str, Any]) -> Any:
    name = op if isinstance(op, str) else getattr(op, "name", None)
    if not isinstance(name, str):
        raise TypeError(f"expected the name of an op, got {type(op).__name__}")
    if (found := registered_op(name) or others.get(name)) is None:
        raise ValueError(f"there is no op {name!r}")
    return found


def _attr_values(op: Any, attrs: Mapping[str, Any]) -> dict[str, Any]:
    types = {attr.name(): attr.type() for attr in op.attr()}
    values: dict[str, Any] = {}
    for name, value in attrs.items():
        if name not in types:
            raise TypeError(f"{op.name()} has no attribute {name!r}; it has {list(types)}")
        set_attr(values.setdefault(name, api.AttrValue()), types[name], value)
    return values


class _Edit:
    """That of the graph itself or of one function. It is worked out first, and applied only if every edit can be."""

    def __init__(self, body: Any, old: Any, new: Any, given: dict[str, Any]) -> None:
        self._function = body if isinstance(body, api.FunctionDef) else None
        self._nodes = body.mutable_node_def() if self._function else body.mutable_node()
        self._changed: list[tuple[Any, Any]] = []
        self._renamed: dict[str, str] = {}
        if not (nodes := [node for node in self._nodes if node.op() == old.name()]):
            return
        used = {name for node in self._nodes for name in node.input()}
        used.update(body.ret().values() if self._function else [f"{name}:0" for name in used if ":" not in name])
        for node in nodes:
            try:
                self._plan(node, old, new, given, used)
            except (ValueError, StatusError) as error:
                place = f" in {body.signature().name()}" if self._function else ""
                cause = getattr(error, "message", error)
                raise ValueError(f"cannot make {node.name()}{place} a {new.name()}: {cause}") from None

    def _plan(self, node: Any, old: Any, new: Any, given: dict[str, Any], used: set[str]) -> None:
        api.AddDefaultsToNodeDef(old, before := api.NodeDef(node))
        inputs, outputs = _slots(old.input_arg(), before), _slots(old.output_arg(), before)
        after = _converted(before, new, given, inputs, outputs)
        if _described(inputs) != (taken := _described(_slots(new.input_arg(), after))):
            raise ValueError(f"it takes ({_described(inputs)}), where {new.name()} takes ({taken})")
        if not any(value.has_placeholder() for value in after.attr().values()):
            api.ValidateNodeDef(after, new).check()
        new_outputs = _slots(new.output_arg(), after)
        for place, slot in enumerate(outputs):
            if (name := f"{node.name()}:{slot.name if self._function else place}") not in used:
                continue
            if place >= len(new_outputs) or new_outputs[place].type != slot.type:
                raise ValueError(
                    f"it gives ({_described(outputs)}), where {new.name()} gives ({_described(new_outputs)})"
                )
            if self._function:
                self._renamed[name] = f"{node_of(name)}:{new_outputs[place].name}"
        self._changed.append((node, after))

    def apply(self) -> int:
        for node, after in self._changed:
            node.CopyFrom(after)
        if self._function and self._renamed:
            for node in self._nodes:
                for index, name in enumerate(list(node.input())):
                    if name in self._renamed:
                        node.set_input(index, self._renamed[name])
            returned = self._function.mutable_ret()
            for key, name in list(returned.items()):
                returned[key] = self._renamed.get(name, name)
        return len(self._changed)


def _converted(node: Any, op: Any, given: dict[str, Any], inputs: list[_Slot], outputs: list[_Slot]) -> Any:
    result = api.NodeDef(node)
    result.set_op(op.name())
    result.clear_experimental_type()
    attrs, declared = result.mutable_attr(), {attr.name() for attr in op.attr()}
    drop(attrs, [*_STALE_HINTS, *(name for name in attrs if name[0] != "_" and name not in declared)])
    # The two ops may have other names for their types, or the same name for others.
    inferred = dict(_inferred(op.output_arg(), outputs)) | dict(_inferred(op.input_arg(), inputs))
    for name, value in (inferred | given).items():
        attrs[name] = value
    api.AddDefaultsToNodeDef(op, result)
    if missing := declared - set(attrs):
        raise ValueError(f"give it the attributes {sorted(missing)}, by keyword")
    return result


def _inferred(arguments: Any, slots: list[_Slot]) -> Iterator[tuple[str, Any]]:
    """The attributes that follow from these tensors. A list takes all those that the other arguments leave."""
    rest, spare = list(slots), len(slots) - len(arguments)
    for argument in arguments if sum(map(is_list, arguments)) < 2 else ():
        count = max(0, 1 + spare) if is_list(argument) else 1
        own, rest = rest[:count], rest[count:]
        if argument.number_attr():
            yield argument.number_attr(), _attr("int", len(own))
        if argument.type_attr() and own:
            yield argument.type_attr(), _attr("type", own[0].type)
        if argument.type_list_attr():
            yield argument.type_list_attr(), _attr("list(type)", [slot.type for slot in own])


def _attr(attr_type: str, value: Any) -> Any:
    attr = api.AttrValue()
    if isinstance(value, str):
        attr.set_placeholder(value)
    else:
        set_attr(attr, attr_type, value)
    return attr


def _slots(arguments: Any, node: Any) -> list[_Slot]:
    attrs, slots = node.attr(), []
    for argument in arguments:
        named = [name for name in (argument.type_list_attr(), argument.type_attr(), argument.number_attr()) if name]
        if missing := [name for name in named if name not in attrs]:
            raise ValueError(f"it lacks the attributes {missing}")
        if argument.type_list_attr():
            types = list(attrs[argument.type_list_attr()].list().type())
        else:
            typed = attrs[argument.type_attr()] if argument.type_attr() else None
            types = [typed.placeholder() or typed.type() if typed else argument.type()]
            types *= attrs[argument.number_attr()].i() if argument.number_attr() else 1
        slots += [_Slot(f"{argument.name()}:{index}", each) for index, each in enumerate(types)]
    return slots


def _described(slots: list[_Slot]) -> str:
    return ", ".join(slot.type if isinstance(slot.type, str) else api.DataTypeString(slot.type) for slot in slots)
