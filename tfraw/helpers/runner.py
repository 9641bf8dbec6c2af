"""What Kernel and Function share: calling a KernelRunner with tensors, arrays and Python values."""

from __future__ import annotations

import functools
import types
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfraw._engine.accepts import is_array_like
from tfraw._engine.registry import api
from tfraw._tensors import GIVES_TENSOR, GIVES_TUPLE, Caller
from tfraw.helpers import tapes
from tfraw.helpers.attrs import has_one_output, is_list
from tfraw.mixins import arrays, live, tf_internals
from tfraw.mixins.c_tensors import HasTensor
from tfraw.mixins.dtypes import RESOURCE
from tfraw.mixins.values import as_array
from tfraw.pointers import Pointer
from tfraw_ffi.errors import INVALID_ARGUMENT, StatusError

if TYPE_CHECKING:
    from typing_extensions import Self

_Tensor = api.Tensor


class _Input(NamedTuple):
    name: str
    is_list: bool
    is_resource: bool


class Signature(NamedTuple):
    """What a call needs to know of an op or a function."""

    op: str
    inputs: tuple[_Input, ...]
    lists: bytes
    gives: int
    gives_floats: bool

    @classmethod
    def of(cls, definition: Any, node: Any, captured: int = 0) -> Signature:
        """`definition` is the OpDef of `node`. The runner supplies the last `captured` of its inputs."""
        given = list(definition.input_arg())[: definition.input_arg_size() - captured]
        inputs = tuple(_Input(arg.name(), is_list(arg), arg.type() == RESOURCE) for arg in given)
        gives = GIVES_TENSOR if has_one_output(definition) else GIVES_TUPLE
        gives_floats = tapes.may_have_gradient(definition, node.attr())
        return cls(definition.name(), inputs, bytes(arg.is_list for arg in inputs), gives, gives_floats)


class Runner(Caller):
    __slots__ = ("__weakref__", "_runner", "_signature")

    def _start(self, runner: Any, signature: Signature) -> None:
        self._runner, self._signature = runner, signature
        self._connect(type(runner)._exchange, runner, signature.lists, signature.gives)

    def _call_slowly(self, inputs: Sequence[Any]) -> Any:
        """C comes here with what it does not take. The runner gives each Python value its type."""
        wanted = self._signature.inputs
        if len(inputs) != len(wanted):
            names = ", ".join(arg.name for arg in wanted)
            raise self._refusal(f"takes {len(wanted)} input(s) ({names}), not {len(inputs)}")
        values, flat = [], []
        for arg, value in zip(wanted, inputs, strict=True):
            if arg.is_list and not isinstance(value, list | tuple | api.TensorVector):
                raise self._refusal(f"takes a list for its input {arg.name}, not a {type(value).__name__}")
            group = [self._plain(item, arg) for item in (value if arg.is_list else (value,))]
            values.append(group if arg.is_list else group[0])
            flat += [(arg, item) for item in group]
        outputs = self._exchange(values)
        if outputs is NotImplemented:
            convert = functools.partial(self._convert, flat)
            outputs = self._exchange(values, type(self._runner)._exchange_converting, convert)
        if outputs is NotImplemented:
            raise ValueError(f"an input of {self._signature.op} was closed during the call")
        return outputs

    def _plain(self, value: Any, arg: _Input) -> Any:
        """A Tensor for whatever has a type of its own. A Python value stays as it is."""
        if isinstance(value, Pointer):
            if problem := value._unusable():
                raise problem
            if isinstance(value, HasTensor):
                return _Tensor._behind(value)
            return _Tensor(value) if isinstance(value, _Tensor) and type(value) is not _Tensor else value
        if self._signature.gives_floats:
            tapes.require_unwatched(value)
        if arg.is_resource and live.is_variable(value):
            value = value.handle
        elif live.is_tf_variable(value):
            value = value.value()  # It shares the variable's memory, which `numpy()` would copy.
        if tf_internals.is_eager_tensor(value):
            tf_internals.let_callers_take(value.__class__, tapes.none_records())
            if not value.dtype.is_numpy_compatible or ":CPU:" in value.backing_device:
                return live.from_tf(value)
        return arrays.shared(as_array(value), True) if is_array_like(value) or isinstance(value, np.generic) else value

    def _convert(self, flat: list[tuple[_Input, Any]], place: int, data_type: int, is_required: bool) -> Any:
        arg, value = flat[place]
        try:
            return _Tensor.from_value(value, data_type or None)
        except (TypeError, ValueError, OverflowError) as error:
            if data_type and not is_required:
                return _Tensor.from_value(value)
            raise self._refusal(f"cannot take this value for its input {arg.name}: {error}") from None

    def _refusal(self, problem: str) -> StatusError:
        return StatusError(INVALID_ARGUMENT, f"{self._signature.op} {problem}")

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
        inputs = ", ".join(arg.name for arg in self._signature.inputs)
        return f"<{type(self).__name__} {self._signature.op}({inputs})>"
