"""Arguments that an `ops` class accepts, read from its OpDef. Any others would only test one type error."""

from __future__ import annotations

import functools
from typing import Any

from sweep import recipes
from tfraw._engine.registry import api


@functools.cache
def _op_def(name: str) -> Any:
    found = api.OpRegistry.Global().LookUp(name)
    return found and found.op_def()


def _dtype(op_def: Any, argument: Any) -> Any:
    attr = api.FindAttr(argument.type_attr(), op_def)
    if attr and attr.has_default_value():
        return attr.default_value().type()
    allowed = attr and attr.allowed_values().list()
    return argument.type() or (allowed.type(0) if allowed and allowed.type_size() else api.DT_FLOAT)


def _input(op_def: Any, argument: Any) -> Any:
    scope, dtype = recipes.READY["Scope"](), _dtype(op_def, argument)
    if argument.is_ref():
        return api.ops.Variable(scope, api.PartialTensorShape(), dtype).asOutput()
    return api.ops.Placeholder(scope, dtype).asOutput()


def fitting(path: str, parameter: str, cls: str) -> Any:
    """A value for a parameter of the constructor at `path`, or None if the OpDef has nothing to say."""
    op_def = _op_def(path.split(".")[-2]) if path.startswith("ops.") and path.endswith(".__init__") else None
    if op_def is None:
        return None
    if argument := api.FindInputArg(parameter.removesuffix("_"), op_def):
        output = _input(op_def, argument)
        return api.InputList(api.OutputVector([output, output])) if "List" in cls else api.Input(output)
    if attr := api.FindAttr(parameter, op_def):
        allowed = attr.allowed_values().list()
        if attr.type() == "int":
            return max(attr.minimum(), 2)
        if attr.type() == "string" and allowed.s_size():
            return allowed.s(0)
        if attr.type() == "type" and allowed.type_size():
            return allowed.type(0)
    return None
