"""Gives the Python numbers and lists among an op's inputs the types that the op needs."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfraw._engine.accepts import is_array_like
from tfraw._engine.conversions import without_paths
from tfraw._engine.generated import Generated
from tfraw._engine.registry import api
from tfraw.mixins.dtypes import REFERENCE_TYPES
from tfraw.mixins.printing import Printed, slot_summary
from tfraw.pointers import Pointer
from tfraw_ffi import plans

_PYTHON_VALUES = (int, float, complex, str, bytes, list, tuple, os.PathLike)
_USUAL_TYPES = ("DT_INT32", "DT_INT64", "DT_FLOAT", "DT_DOUBLE", "DT_COMPLEX64", "DT_STRING", "DT_BOOL")
_LIST_RANK = 60
_VERSIONS = ("V4", "V3", "V2", "")
# The classes of `ops` that are not named after their op, or after an earlier version of it.
_OPS = {
    "AdjustContrast": "AdjustContrastv2", "BroadcastDynamicShape": "BroadcastArgs", "Multiply": "Mul", "Negate": "Neg",
    "RandomNormal": "RandomStandardNormal", "SetDiff1D": "ListDiff", "Stack": "Pack", "Subtract": "Sub",
    "Unstack": "Unpack", "Where3": "Select",
    **{f"Reduce{op}": op for op in ("All", "Any", "Max", "Mean", "Min", "Prod", "Sum")},
    **{op: op for op in ("Conv2DBackpropFilter", "Conv2DBackpropInput", "QuantizedConcat")},
}  # fmt: skip


class Input(Printed):
    """Besides what C++ converts, an Input takes an array, a number, a string, a Path or nested lists of them."""

    __slots__ = ()

    def _summary(self: Any) -> str:
        if self.node() is not None:
            return slot_summary(self.node(), self.index())
        return repr(f"{self.node_name()}:{self.index()}") if self.node_name() else repr(self.tensor())

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        if isinstance(value, Pointer):
            return super()._rank_source(value, exact)
        return 50 if _is_constant(value) else None

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        if isinstance(value, Pointer):
            return super()._from_source(value)
        make: Any = cls
        return make(api.Tensor.from_value(without_paths(value)))

    @staticmethod
    def _wrap_call(call: Callable[..., Any], plan: plans.Plan, path: str) -> Callable[..., Any]:
        """For a function that takes an Input or an InputList."""
        namespace, _, name = path.removesuffix(".__init__").partition(".")
        if namespace != "ops":
            return call
        if path == "ops.Const":
            return _with_dtype(call) if plan.parameters[-1].name == "dtype" else call
        classes = [getattr(each.passing, "cls", None) for each in plan.parameters]
        places = [index for index, cls in enumerate(classes) if cls in ("Input", "InputList")]
        op = op_behind(name, len(places)) if isinstance(plan.result, plans.Constructed) else None
        if op is None:
            return call
        first = 1  # A constructor gets the new object before its parameters.
        arguments = [
            _Argument.of(op, index, first + place, plan.parameters[place].name) for index, place in enumerate(places)
        ]
        adapted = _adapting(call, name, arguments)
        is_update = op.name().startswith(("Resource", "Assign")) and arguments[0].data_type == api.DT_RESOURCE
        return _matching_variables(adapted, name, arguments) if is_update else adapted


class InputList(Generated):
    """It takes a list of whatever an Input takes."""

    __slots__ = ()

    _wrap_call = staticmethod(Input._wrap_call)

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        rank = super()._rank_source(value, exact)
        return _LIST_RANK if rank is None and _has_tensor(value) else rank

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        return super()._from_source([*map(api.Input, value)] if _has_tensor(value) else value)


def _has_tensor(value: Any) -> bool:
    is_list = isinstance(value, list | tuple | api.TensorVector)
    return is_list and any(isinstance(item, api.Tensor) for item in value)


@functools.cache
def _classes() -> frozenset[str]:
    return frozenset(dir(api.ops))


def op_behind(name: str, inputs: int) -> Any:
    """The OpDef that a class of `ops` makes nodes of. It is the last version that has no class of its own."""
    later = [name + version for version in _VERSIONS if not version or name + version not in _classes()]
    for op in [_OPS[name]] if name in _OPS else later:
        found = api.OpRegistry.Global().LookUp(op)
        if found is not None and found.op_def().input_arg_size() == inputs:
            return found.op_def()
    return None


class _Argument(NamedTuple):
    place: int
    name: str
    is_list: bool
    type_attr: str
    data_type: int | None  # If the op fixes it.
    default: int | None
    allowed: tuple[int, ...]  # Empty if all are.

    @classmethod
    def of(cls, op: Any, index: int, place: int, name: str) -> _Argument:
        arg = op.input_arg(index)
        attr = next((each for each in op.attr() if each.name() == arg.type_attr()), None)
        default = attr.default_value().type() if attr is not None and attr.has_default_value() else None
        allowed = () if attr is None else tuple(attr.allowed_values().list().type())
        is_list = bool(arg.number_attr() or arg.type_list_attr())
        return cls(place, name, is_list, arg.type_attr(), arg.type() or None, default, allowed)

    def input(self, op: str, value: Any, data_type: int | None) -> Any:
        try:
            return api.Input(self.tensor(value, data_type))
        except (TypeError, ValueError, OverflowError) as error:
            raise type(error)(f"ops.{op}(), argument {self.name!r}: {error}") from None

    def tensor(self, value: Any, data_type: int | None) -> Any:
        """Without a type from the other inputs, it gets the op's default, its own, or else one that is allowed."""
        value, make = without_paths(value), api.Tensor.from_value
        if data_type := self.data_type or data_type:
            return make(value, data_type)
        if _is_boolean(value):  # An op for numbers refuses it, as in TensorFlow.
            return make(value)
        usual = [getattr(api, name) for name in _USUAL_TYPES]
        for choice in (self.default, None, *(each for each in usual if each in self.allowed)):
            try:
                tensor = make(value, choice)
            except (TypeError, OverflowError):
                continue
            if not self.allowed or tensor.dtype() in self.allowed:
                return tensor
        return make(value)


def _is_boolean(value: Any) -> bool:
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return isinstance(value, bool)


def _is_python_type(kind: type) -> bool:
    return issubclass(kind, _PYTHON_VALUES) and not issubclass(kind, np.generic)


def _is_constant(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_constant, value))
    return isinstance(value, _PYTHON_VALUES) or is_array_like(value)


def _is_untyped(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return _is_constant(value)
    return _is_python_type(type(value))


def _as_output(value: Any) -> Any:
    return value.asOutput() if hasattr(type(value), "asOutput") else value


def _type_of(value: Any) -> int | None:
    """None for what is no input at all, of which the call itself complains."""
    output = _as_output(value)
    if isinstance(output, api.Output):
        return int(output.type()) % REFERENCE_TYPES
    if not isinstance(value, Pointer) and not is_array_like(value) and not isinstance(value, np.generic):
        return None
    if api.Input._rank_source(value, True) is None and not isinstance(value, api.Input):
        return None
    made = value if isinstance(value, api.Input) else api.Input._from_source(value)
    if made.node() is not None:
        return int(made.node().output_type(made.index())) % REFERENCE_TYPES
    return int(made.data_type() if made.node_name() else made.tensor().dtype()) % REFERENCE_TYPES or None


def _adapting(call: Callable[..., Any], op: str, arguments: Sequence[_Argument]) -> Callable[..., Any]:
    places, checked = [argument.place for argument in arguments], set[type]()

    def adapted(*values: Any) -> Any:
        for place in places:
            if type(values[place]) not in checked:
                if _is_python_type(type(values[place])):
                    return call(*_typed(op, arguments, list(values)))
                checked.add(type(values[place]))
        return call(*values)

    return adapted


def _matching_variables(call: Callable[..., Any], op: str, arguments: Sequence[_Argument]) -> Callable[..., Any]:
    """Most ops on a variable take its type for granted, and abort the process in a session's run."""
    handles = [each for each in arguments if each.data_type == api.DT_RESOURCE]
    operands = [each for each in arguments if each.type_attr in ("T", "dtype")]

    def matched(*given: Any) -> Any:
        values = list(given)
        for handle in handles:
            if (wanted := _variable_type(values[handle.place])) is None:
                continue
            for each in operands:
                if _is_untyped(value := values[each.place]):
                    values[each.place] = each.input(op, value, wanted)
                elif (found := _type_of(value)) not in (None, wanted):
                    got, needed = map(api.DataTypeString, (found, wanted))
                    raise TypeError(f"ops.{op}(), argument {each.name!r}: got {got} for a variable of {needed}")
        return call(*values)

    return matched


def _variable_type(handle: Any) -> int | None:
    output = _as_output(handle)
    node = output.node() if isinstance(output, api.Output | api.Input) else None
    if node is None or node.type_string() != "VarHandleOp":
        return None
    return int(node.attrs().Find("dtype").type())


def _typed(op: str, arguments: Sequence[_Argument], values: list[Any]) -> list[Any]:
    typed: dict[str, Any] = {}  # For each type attribute, an input that settles it.
    untyped: list[tuple[_Argument, list[Any], int]] = []
    for argument in arguments:
        value = values[argument.place]
        if argument.is_list and isinstance(value, list | tuple):
            holder = values[argument.place] = list(value)
            indices: Sequence[int] = range(len(holder))
        elif argument.is_list:
            if isinstance(value, api.OutputVector) and len(value):
                typed.setdefault(argument.type_attr, value[0])
            continue
        else:
            holder, indices = values, (argument.place,)
        for index in indices:
            if _is_untyped(holder[index]):
                untyped.append((argument, holder, index))
            else:
                typed.setdefault(argument.type_attr, holder[index])
    for argument, holder, index in untyped:
        attr = argument.type_attr
        data_type = _type_of(typed[attr]) if attr and attr in typed else None
        holder[index] = argument.input(op, holder[index], data_type)
        typed.setdefault(attr, holder[index])
    return values


def _with_dtype(call: Callable[..., Any]) -> Callable[..., Any]:
    def constant(scope: Any, value: Any, dtype: int) -> Any:
        is_plain = not isinstance(value, Pointer) and _is_constant(value)
        return call(scope, api.Tensor.from_value(without_paths(value), dtype) if is_plain else value, dtype)

    return constant
