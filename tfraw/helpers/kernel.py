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
# Where `tf.raw_ops` departs from an op's definition. The wheel has this only in its Python package.
_RENAMED = {"Squeeze": {"axis": "squeeze_dims"}}
_OTHER_DEFAULTS = {"SdcaOptimizer": {"adaptative": True}, "SdcaOptimizerV2": {"adaptive": True}}


class Kernel(Runner):
    """Makes an op's CPU kernel once. `kernel(*inputs)` runs it, and gives a Tensor, or a tuple of all outputs.

    An input is a Tensor, an array or a Python value, or a list of them for a list input. The attributes that name
    the inputs' types and counts are inferred. For an op that calls functions, `library` has those that the attributes
    only name or call. Each output has memory of its own. Any number of threads may call one Kernel.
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
    attrs = _by_declared_names(op, declared, attrs)
    for name, value in attrs.items():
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


def _by_declared_names(op: str, declared: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    """Reads keywords as `tf.raw_ops` does, where None stands for a default and `name` means nothing to a kernel."""
    found: dict[str, Any] = dict(_OTHER_DEFAULTS.get(op, {}))
    for keyword, value in attrs.items():
        name = keyword if keyword in declared else _RENAMED.get(op, {}).get(keyword, keyword.removesuffix("_"))
        if name not in declared:
            if keyword == "name":
                continue
            problem = f"{op} has no attribute {keyword!r}; it has {', '.join(declared) or 'none'}"
            hint = did_you_mean(keyword, declared)
            raise StatusError(INVALID_ARGUMENT, f"{problem}.{hint}" if hint else problem)
        if name != keyword and name in attrs:
            raise StatusError(INVALID_ARGUMENT, f"{op} was given its attribute {name} twice, once as {keyword}")
        if value is not None or not declared[name].has_default_value():
            found[name] = value
    return found


def _reference(function: Any, library: Any) -> Any:
    """What names a function in an attribute. One that is given whole joins the library."""
    if isinstance(function, api.NameAttrList | api.AttrValue):
        return function
    if not isinstance(function, str):
        function = libraries.add_function(library, function).signature().name()
    reference = api.NameAttrList()
    reference.set_name(function)
    return reference
