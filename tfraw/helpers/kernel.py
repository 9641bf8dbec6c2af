"""One op as a function."""

from __future__ import annotations

import itertools
from typing import Any

from tfraw._engine.registry import api
from tfraw._engine.suggestions import did_you_mean
from tfraw.helpers import libraries
from tfraw.helpers.attrs import set_attr
from tfraw.helpers.runner import Runner
from tfraw.pointers.accounting import unscoped
from tfraw_ffi.errors import INVALID_ARGUMENT, StatusError

_node_numbers = itertools.count(1)


class Kernel(Runner):
    """Makes an op's CPU kernel once. `kernel(*inputs)` runs it, and gives a Tensor, or a tuple of all outputs.

    An input is a Tensor, an array or a Python value, or a list of them for a list input. The attributes that name
    the inputs' types and counts are inferred. For an op that calls functions, `library` has those that the attributes
    only name or call. Any number of threads may call one Kernel.
    """

    __slots__ = ()

    @unscoped()
    def __init__(self, op: str, /, **attrs: Any) -> None:
        definition = api.OpDef.null()
        api.OpRegistry.Global().LookUpOpDef(op, definition).check()
        if any("func" in attr.type() for attr in definition.attr()):
            library = libraries.new_library(attrs.pop("library", None))
            node = _node(definition, attrs, library)
            runner = api.KernelRunner(*libraries.kept_apart(definition, node, library), [], None)
        else:
            node = _node(definition, attrs, None)
            runner = api.KernelRunner(node)
        super().__init__(runner, definition, node)


def _node(definition: Any, attrs: dict[str, Any], library: Any) -> Any:
    op = definition.name()
    declared = {attr.name(): attr for attr in definition.attr()}
    inferred = {
        name for arg in definition.input_arg() for name in (arg.type_attr(), arg.number_attr(), arg.type_list_attr())
    }
    node = api.NodeDef()
    node.set_op(op)
    node.set_name(f"{op.lstrip('_')}_kernel_{next(_node_numbers)}")  # Some ops name their state after the node.
    for name, value in attrs.items():
        if name not in declared:
            problem = f"{op} has no attribute {name!r}; it has {', '.join(declared) or 'none'}"
            raise StatusError(
                INVALID_ARGUMENT, problem + (f".{hint}" if (hint := did_you_mean(name, declared)) else "")
            )
        try:
            if declared[name].type() == "func":
                value = _reference(value, library)
            elif declared[name].type() == "list(func)" and isinstance(value, list | tuple):
                value = [_reference(each, library) for each in value]
            set_attr(node.mutable_attr().setdefault(name), declared[name].type(), value, attrs.get("dtype"))
        except (TypeError, ValueError, OverflowError) as error:
            problem = f"{op} needs a {declared[name].type()} for its attribute {name}: {error}"
            raise StatusError(INVALID_ARGUMENT, problem) from None
    for name, attr in declared.items():
        if name not in attrs and name not in inferred and not attr.has_default_value():
            raise StatusError(INVALID_ARGUMENT, f"{op} needs its attribute {name}, a {attr.type()}")
    return node


def _reference(function: Any, library: Any) -> Any:
    """What names a function in an attribute. One that is given whole joins the library."""
    if isinstance(function, api.NameAttrList | api.AttrValue):
        return function
    if not isinstance(function, str):
        function = libraries.add_function(library, function).signature().name()
    reference = api.NameAttrList()
    reference.set_name(function)
    return reference
