"""One op as a function."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfraw._engine.registry import api
from tfraw.helpers.attrs import has_one_output, is_list, set_attr
from tfraw.mixins.arrays import for_reading, small_layout
from tfraw.pointers import Pointer
from tfraw.pointers.accounting import unscoped
from tfraw_ffi.errors import StatusError

if TYPE_CHECKING:
    from typing_extensions import Self

_INVALID_ARGUMENT = 3
_SHORT_WAYS = {1: "RunUnary", 2: "RunBinary", 3: "RunTernary"}
_ABSENT: Any = object()
_Array, _Tensor = np.ndarray, api.Tensor
_node_numbers = itertools.count(1)


class _Input(NamedTuple):
    name: str
    is_list: bool
    type_attr: str
    data_type: int | None  # If the op or a given attribute fixes it.


class Kernel:
    """Makes an op's CPU kernel once. `kernel(*inputs)` runs it, and gives a Tensor, or a tuple of all outputs.

    An input is a Tensor, an array or a Python value, or a list of them for a list input. The attributes that name
    the inputs' types and counts are inferred. Any number of threads may call one Kernel.
    """

    __slots__ = ("__weakref__", "_arity", "_gives_tuple", "_inputs", "_op", "_runner", "_types")

    @unscoped()
    def __init__(self, op: str, /, **attrs: Any) -> None:
        definition = api.OpDef.null()
        api.OpRegistry.Global().LookUpOpDef(op, definition).check()
        node = _node(definition, attrs)
        given = node.attr()
        self._op = op
        self._runner = api.KernelRunner(node)
        self._inputs = [
            _Input(
                arg.name(),
                is_list(arg),
                arg.type_attr(),
                given[arg.type_attr()].type() if arg.type_attr() in attrs else arg.type() or None,
            )
            for arg in definition.input_arg()
        ]
        # What a Python value becomes when no other input says: the attribute's default, if the value fits it.
        self._types = {
            attr.name(): attr.default_value().type()
            for attr in definition.attr()
            if attr.type() == "type" and attr.has_default_value()
        }
        self._gives_tuple = not has_one_output(definition)
        # How many inputs the short way takes. It is for ops with one output and no lists.
        is_plain = not self._gives_tuple and not any(arg.is_list for arg in self._inputs)
        self._arity = len(self._inputs) if is_plain else 0

    def __call__(self, a: Any = _ABSENT, b: Any = _ABSENT, /, *more: Any) -> Any:
        # Spelled out for one and two inputs, since a loop or another frame would cost as much as a small kernel.
        if not more:
            if type(a) is _Tensor and type(b) is _Tensor and self._arity == 2:
                return self._runner.RunBinary(a, b)
            if type(a) is _Array:
                if type(b) is _Array and self._arity == 2:
                    a_layout, b_layout = small_layout(a.dtype, a.shape), small_layout(b.dtype, b.shape)
                    if a_layout and b_layout:
                        return self._runner._run_on_bytes(a_layout, a.tobytes(), b_layout, b.tobytes())
                a = for_reading(a)
            if type(b) is _Array:
                b = for_reading(b)
            if type(a) is _Tensor:
                if type(b) is _Tensor and self._arity == 2:
                    return self._runner.RunBinary(a, b)
                if b is _ABSENT and self._arity == 1:
                    return self._runner.RunUnary(a)
        return self._run([value for value in (a, b, *more) if value is not _ABSENT])

    def _run(self, inputs: Sequence[Any]) -> Any:
        if len(inputs) != len(self._inputs):
            names = ", ".join(arg.name for arg in self._inputs)
            raise self._refusal(f"takes {len(self._inputs)} input(s) ({names}), not {len(inputs)}")
        pairs: list[tuple[_Input, Any]] = []
        lengths = []
        for arg, value in zip(self._inputs, inputs, strict=True):
            if arg.is_list and not isinstance(value, list | tuple | api.TensorVector):
                raise self._refusal(f"takes a list for its input {arg.name}, not a {type(value).__name__}")
            items = list(value) if arg.is_list else [value]
            if arg.is_list:
                lengths.append(len(items))
            pairs += [(arg, item) for item in items]
        tensors = self._tensors(pairs)
        if self._arity in _SHORT_WAYS:
            return getattr(self._runner, _SHORT_WAYS[self._arity])(*tensors)
        outputs = [copy.copy(output) for output in self._runner.Run(tensors, lengths)]
        return tuple(outputs) if self._gives_tuple else outputs[0]

    def _tensors(self, pairs: list[tuple[_Input, Any]]) -> list[Any]:
        """Tensors and arrays keep their types, and Python values adapt to them."""
        typed = [_typed_tensor(value) for _, value in pairs]
        if all(tensor is not None for tensor in typed):
            return typed
        known = {
            arg.type_attr: tensor.dtype() for (arg, _), tensor in zip(pairs, typed, strict=True) if tensor is not None
        }
        tensors = []
        for (arg, value), tensor in zip(pairs, typed, strict=True):
            if tensor is None:
                tensor = self._convert(
                    arg, value, arg.data_type or (known.get(arg.type_attr) if arg.type_attr else None)
                )
                known[arg.type_attr] = tensor.dtype()
            tensors.append(tensor)
        return tensors

    def _convert(self, arg: _Input, value: Any, data_type: int | None) -> Any:
        try:
            return _Tensor.from_value(value, data_type or self._types.get(arg.type_attr))
        except (TypeError, ValueError, OverflowError) as error:
            if data_type is None and arg.type_attr in self._types:
                return _Tensor.from_value(value)
            raise self._refusal(f"cannot take this value for its input {arg.name}: {error}") from None

    def _refusal(self, problem: str) -> StatusError:
        return StatusError(_INVALID_ARGUMENT, f"{self._op} {problem}")

    def close(self) -> None:
        """Releases the kernel, once the calls that are running have returned. Later calls raise ValueError."""
        self._runner._end("is closed, with its Kernel")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Kernel {self._op}({', '.join(arg.name for arg in self._inputs)})>"


def _typed_tensor(value: Any) -> Any:
    """None for a Python value, which has no TensorFlow type of its own."""
    if isinstance(value, _Tensor):
        return value
    is_array = hasattr(value, "__array__") and not isinstance(value, Pointer)
    return for_reading(np.asarray(value)) if is_array else None


def _node(definition: Any, attrs: dict[str, Any]) -> Any:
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
            raise StatusError(
                _INVALID_ARGUMENT, f"{op} has no attribute {name!r}; it has {', '.join(declared) or 'none'}"
            )
        if "func" in declared[name].type():
            continue  # KernelRunner refuses the op, and says why.
        try:
            set_attr(node.mutable_attr().get(name), declared[name].type(), value, attrs.get("dtype"))
        except (TypeError, ValueError, OverflowError) as error:
            problem = f"{op} needs a {declared[name].type()} for its attribute {name}: {error}"
            raise StatusError(_INVALID_ARGUMENT, problem) from None
    for name, attr in declared.items():
        if name not in attrs and name not in inferred and not attr.has_default_value() and "func" not in attr.type():
            raise StatusError(_INVALID_ARGUMENT, f"{op} needs its attribute {name}, a {attr.type()}")
    return node
