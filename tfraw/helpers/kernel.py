"""One op as a function."""

from __future__ import annotations

import functools
import itertools
import marshal
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tfraw._engine.registry import api
from tfraw._engine.suggestions import did_you_mean
from tfraw.helpers import libraries
from tfraw.helpers.attrs import set_attr
from tfraw.helpers.runner import Runner, Signature
from tfraw.pointers.accounting import unscoped
from tfraw_ffi._native import borrow
from tfraw_ffi.errors import INVALID_ARGUMENT, StatusError

_MOST_RECIPES = _LONGEST_SIMPLE = 256
_node_numbers = itertools.count(1)
# Where `tf.raw_ops` departs from an op's definition. The wheel has this only in its Python package.
_RENAMED = {"Squeeze": {"axis": "squeeze_dims"}}
_OTHER_DEFAULTS: dict[str, dict[str, Any]] = {
    "SdcaOptimizer": {"adaptative": True},
    "SdcaOptimizerV2": {"adaptive": True},
}


class Kernel(Runner):
    """Makes an op's CPU kernel once. `kernel(*inputs)` runs it, and gives a Tensor, or a tuple of all outputs.

    `op` is a name, or a NodeDef as it stands in a graph, whose attributes those given here replace.
    An input is a Tensor, an array or a Python value, or a list of them for a list input. The attributes that name
    the inputs' types and counts are inferred. For an op that calls functions, `library` has those that the attributes
    only name or call. Each output has memory of its own. Any number of threads may call one Kernel.
    """

    __slots__ = ("_recipe",)

    def __init__(self, op: Any, /, **attrs: Any) -> None:
        try:
            key = (op, *attrs, *map(_exactly, attrs.values())) if attrs else op
            recipe = _recipes.get(key)
        except (TypeError, ValueError):
            key = recipe = None
        recipe = recipe or _recipe_for(op, attrs, key)
        self._recipe, (_, _, signature, shared) = recipe, recipe
        self._start(shared() if shared else _new_runner(recipe), signature)

    def __reduce__(self) -> tuple[Any, ...]:
        """The copy starts afresh, if the op has state."""
        node, library, _, _ = self._recipe
        return Kernel if library is None else functools.partial(Kernel, library=library), (node,)


class _Recipe(NamedTuple):
    node: Any
    library: Any  # None unless the op calls functions.
    signature: Signature
    shared: Callable[[], Any] | None  # For an op without state: gives a new wrapper of the one runner.


_recipes: dict[object, _Recipe] = {}


@unscoped()
def _recipe_for(op: Any, attrs: dict[str, Any], key: object) -> _Recipe:
    """Remembers it if all values are simple, since a program may make the same Kernel for each call."""
    is_simple = key is not None and type(op) is str and all(map(_is_simple, attrs.values()))
    base = api.NodeDef(op) if hasattr(op, "DESCRIPTOR") or isinstance(op, api.NodeDef) else None
    if base is None and not isinstance(op, str | bytes):
        raise TypeError(f"expected the name of an op or a NodeDef, got {type(op).__name__}")
    definition = api.OpDef.null()
    api.OpRegistry.Global().LookUpOpDef(op if base is None else base.op(), definition).check()
    calls_functions = any("func" in attr.type() for attr in definition.attr())
    library = libraries.new_library(attrs.pop("library", None)) if calls_functions else None
    node = _node(definition, base, attrs, library)
    if library is not None:
        node, library = libraries.kept_apart(definition, node, library)
    recipe = _Recipe(node, library, Signature.of(definition, node), None)
    if is_simple and library is None:
        if not definition.is_stateful() and api.KernelRunner._has_stock_kernels(op):
            ref = _new_runner(recipe)._tf_ref
            recipe = recipe._replace(
                shared=functools.partial(borrow, api.KernelRunner._tf_kind, ref.address, False, ref)
            )
        if len(_recipes) >= _MOST_RECIPES:
            _recipes.clear()
        _recipes[key] = recipe
    return recipe


def _exactly(value: Any) -> object:
    """Tells apart what Python takes for equal, such as 1 and True, or 0.0 and -0.0."""
    if isinstance(value, np.number):
        return type(value), value.tobytes()
    return (type(value), marshal.dumps(value, 2) if isinstance(value, float | list | tuple) else value)


def _is_simple(value: Any) -> bool:
    """Whether it is small, and `_exactly` says all about it."""
    if type(value) in (list, tuple):
        return len(value) < _LONGEST_SIMPLE and all(type(item) in (int, float, bool, type(None)) for item in value)
    if isinstance(value, str | bytes):
        return len(value) < _LONGEST_SIMPLE
    is_number = isinstance(value, int | float | np.number | np.bool_)
    return is_number or value is None or isinstance(value, type | np.dtype) or hasattr(value, "as_datatype_enum")


@unscoped()
def _new_runner(recipe: _Recipe) -> Any:
    node = api.NodeDef(recipe.node)
    node.set_name(node.name() or f"{node.op().lstrip('_')}_kernel_{next(_node_numbers)}")  # It may name the op's state.
    return api.KernelRunner(node) if recipe.library is None else api.KernelRunner(node, recipe.library, [], None)


def _node(definition: Any, base: Any, attrs: dict[str, Any], library: Any) -> Any:
    op = definition.name()
    declared = {attr.name(): attr for attr in definition.attr()}
    inferred = {
        name for arg in definition.input_arg() for name in (arg.type_attr(), arg.number_attr(), arg.type_list_attr())
    }
    node = api.NodeDef() if base is None else base
    node.set_op(op)
    node.clear_device()
    attrs = (_OTHER_DEFAULTS.get(op, {}) if base is None else {}) | _by_declared_names(op, declared, attrs)
    for name, value in attrs.items():
        try:
            if declared[name].type() == "func":
                value = _reference(value, library)
            elif declared[name].type() == "list(func)" and isinstance(value, list | tuple):
                value = [_reference(each, library) for each in value]
            node.mutable_attr().erase(name)
            set_attr(node.mutable_attr().setdefault(name), declared[name].type(), value, attrs.get("dtype"))
        except (TypeError, ValueError, OverflowError) as error:
            problem = f"{op} needs a {declared[name].type()} for its attribute {name}: {error}"
            raise StatusError(INVALID_ARGUMENT, problem) from None
    for name, attr in declared.items():
        if name not in node.attr() and name not in inferred and not attr.has_default_value():
            raise StatusError(INVALID_ARGUMENT, f"{op} needs its attribute {name}, a {attr.type()}")
    return node


def _by_declared_names(op: str, declared: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    """Reads keywords as `tf.raw_ops` does, where None stands for a default and `name` means nothing to a kernel."""
    found: dict[str, Any] = {}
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
