"""What Kernel and Function share: calling a KernelRunner with tensors, arrays and Python values."""

from __future__ import annotations

import types
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfraw._engine.accepts import is_array_like
from tfraw._engine.registry import api
from tfraw.helpers import tapes
from tfraw.helpers.attrs import has_one_output, is_list
from tfraw.mixins import arrays, live, tf_internals
from tfraw.mixins.c_tensors import HasTensor
from tfraw.mixins.dtypes import RESOURCE, as_array, data_type_of
from tfraw.pointers import Pointer
from tfraw_ffi import _native, drivers
from tfraw_ffi.errors import INVALID_ARGUMENT, StatusError

if TYPE_CHECKING:
    from typing_extensions import Self

_Tensor = api.Tensor


class _Input(NamedTuple):
    name: str
    is_list: bool
    type_attr: str
    data_type: int | None  # If the op or a given attribute fixes it.


class Runner(_native.Caller):
    __slots__ = (
        "__weakref__",
        "_gives_floats",
        "_gives_tuple",
        "_inputs",
        "_op",
        "_runner",
        "_types",
    )

    def __init__(self, runner: Any, definition: Any, node: Any, captured: int = 0) -> None:
        """`definition` is the OpDef of `node`. The runner supplies the last `captured` of its inputs."""
        given = node.attr()
        self._op = definition.name()
        self._runner = runner
        self._inputs = [
            _Input(
                arg.name(),
                is_list(arg),
                arg.type_attr(),
                given[arg.type_attr()].type() if arg.type_attr() in given else arg.type() or None,
            )
            for arg in list(definition.input_arg())[: definition.input_arg_size() - captured]
        ]
        # What a Python value becomes when no other input says: the attribute's default, if the value fits it.
        self._types = {
            attr.name(): attr.default_value().type()
            for attr in definition.attr()
            if attr.type() == "type" and attr.has_default_value()
        }
        self._gives_tuple = not has_one_output(definition)
        self._gives_floats = tapes.may_have_gradient(definition, given)
        if drivers.is_accelerated():
            lists = bytes(arg.is_list for arg in self._inputs)
            gives = _native.GIVES_TUPLE if self._gives_tuple else _native.GIVES_TENSOR
            self._connect(api.KernelRunner._exchange, runner, lists, gives)

    def _call_slowly(self, inputs: Sequence[Any]) -> Any:
        """Defines what a call does. The accelerator comes here only with what it does not take."""
        values = self._adapted(inputs)
        if (outputs := self._exchange(values)) is not NotImplemented:
            return outputs
        tensors = api.TensorVector()
        for value in values:
            for item in value if type(value) is list else (value,):
                tensors.push_back(item if isinstance(item, _Tensor) else arrays.shared(item, True))
        results = self._runner.Run(tensors, [len(value) for value in values if type(value) is list])
        outputs = tuple([_Tensor._copy_at(results, index) for index in range(results.size())])
        return outputs if self._gives_tuple else outputs[0]

    def _adapted(self, inputs: Sequence[Any]) -> list[Any]:
        """A Tensor or an array for each input, or a list of them. They keep their types, and Python values adapt."""
        if len(inputs) != len(self._inputs):
            names = ", ".join(arg.name for arg in self._inputs)
            raise self._refusal(f"takes {len(self._inputs)} input(s) ({names}), not {len(inputs)}")
        groups: list[list[Any]] = []
        untyped: list[tuple[list[Any], int, _Input]] = []
        known: dict[str, int] = {}
        for arg, value in zip(self._inputs, inputs, strict=True):
            if arg.is_list and not isinstance(value, list | tuple | api.TensorVector):
                raise self._refusal(f"takes a list for its input {arg.name}, not a {type(value).__name__}")
            groups.append(group := list(value) if arg.is_list else [value])
            for index, item in enumerate(group):
                if (typed := _typed(item, arg)) is None:
                    untyped.append((group, index, arg))
                    continue
                if self._gives_floats and typed is not item:
                    tapes.require_unwatched(item)
                group[index] = typed
                if arg.type_attr:
                    known[arg.type_attr] = typed.dtype() if isinstance(typed, _Tensor) else data_type_of(typed.dtype)
        for group, index, arg in untyped:
            tensor = group[index] = self._convert(arg, group[index], arg.data_type or known.get(arg.type_attr))
            if arg.type_attr:
                known[arg.type_attr] = tensor.dtype()
        return [group if arg.is_list else group[0] for arg, group in zip(self._inputs, groups, strict=True)]

    def _convert(self, arg: _Input, value: Any, data_type: int | None) -> Any:
        try:
            return _Tensor.from_value(value, data_type or self._types.get(arg.type_attr))
        except (TypeError, ValueError, OverflowError) as error:
            if data_type is None and arg.type_attr in self._types:
                return _Tensor.from_value(value)
            raise self._refusal(f"cannot take this value for its input {arg.name}: {error}") from None

    def _refusal(self, problem: str) -> StatusError:
        return StatusError(INVALID_ARGUMENT, f"{self._op} {problem}")

    def close(self) -> None:
        """Releases the kernel, once the calls that are running have returned. Later calls raise ValueError."""
        self._runner._end(f"is closed, with its {type(self).__name__}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __class_getitem__(cls, result: Any) -> Any:
        """For type checkers, which know it from `result_types.pyi`."""
        return types.GenericAlias(cls, result)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._op}({', '.join(arg.name for arg in self._inputs)})>"


def _typed(value: Any, arg: _Input) -> Any:
    """A Tensor or an array. None for a Python value, which has no TensorFlow type of its own."""
    if isinstance(value, Pointer):
        return value if isinstance(value, _Tensor) else _Tensor._behind(value) if isinstance(value, HasTensor) else None
    if arg.data_type == RESOURCE and live.is_variable(value):
        value = value.handle
    if tf_internals.is_eager_tensor(value) and (not value.dtype.is_numpy_compatible or value.dtype.name == "string"):
        return live.from_tf(value)
    return as_array(value) if is_array_like(value) or isinstance(value, np.generic) else None
