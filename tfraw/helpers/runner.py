"""What Kernel and Function share: calling a KernelRunner with tensors, arrays and Python values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfraw._engine.accepts import is_array_like
from tfraw._engine.registry import api
from tfraw.helpers import live, tf_internals
from tfraw.helpers.attrs import has_one_output, is_list
from tfraw.helpers.packing import ListOf, pack
from tfraw.mixins.c_tensors import HasTensor
from tfraw.mixins.dtypes import RESOURCE, as_array, data_type_of
from tfraw.pointers import Pointer
from tfraw_ffi.errors import StatusError

if TYPE_CHECKING:
    from typing_extensions import Self

INVALID_ARGUMENT = 3
_Tensor = api.Tensor


class _Input(NamedTuple):
    name: str
    is_list: bool
    type_attr: str
    data_type: int | None  # If the op or a given attribute fixes it.


class Runner:
    __slots__ = ("__weakref__", "_flat_count", "_gives_tuple", "_inputs", "_op", "_runner", "_types")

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
        self._flat_count = None if any(arg.is_list for arg in self._inputs) else len(self._inputs)

    def _run(self, inputs: Sequence[Any]) -> Any:
        packed: Any = (len(inputs) == self._flat_count and pack(inputs)) or pack(self._adapted(inputs))
        if not self._gives_tuple:
            return self._runner.RunPackedForOne(*packed)
        outputs, copy_at = self._runner.RunPacked(*packed), _Tensor._copy_at
        return tuple([copy_at(outputs, index) for index in range(outputs.size())])

    def _adapted(self, inputs: Sequence[Any]) -> list[Any]:
        """As `pack` takes them. Tensors and arrays keep their types, and Python values adapt to them."""
        if len(inputs) != len(self._inputs):
            names = ", ".join(arg.name for arg in self._inputs)
            raise self._refusal(f"takes {len(self._inputs)} input(s) ({names}), not {len(inputs)}")
        values: list[Any] = []
        untyped: list[tuple[int, _Input]] = []
        known: dict[str, int] = {}
        for arg, value in zip(self._inputs, inputs, strict=True):
            if arg.is_list:
                if not isinstance(value, list | tuple | api.TensorVector):
                    raise self._refusal(f"takes a list for its input {arg.name}, not a {type(value).__name__}")
                values.append(ListOf(len(value)))
            for item in value if arg.is_list else (value,):
                typed = _typed(item, arg)
                if typed is None:
                    untyped.append((len(values), arg))
                elif arg.type_attr:
                    known[arg.type_attr] = typed.dtype() if isinstance(typed, _Tensor) else data_type_of(typed.dtype)
                values.append(item if typed is None else typed)
        for index, arg in untyped:
            tensor = values[index] = self._convert(arg, values[index], arg.data_type or known.get(arg.type_attr))
            if arg.type_attr:
                known[arg.type_attr] = tensor.dtype()
        return values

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
