"""The Python side of an op from `register_op`: its functions, with their attributes, and its shapes as tuples."""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfraw._engine.native_functions import native_function
from tfraw.helpers.attrs import attr_value

Shape = Sequence[int | None] | None  # None is an unknown size, or an unknown rank.


class Behaviour:
    """The functions of one call of `register_op`."""

    def __init__(
        self, kernel: Callable[..., Any], shape: Callable[..., Any] | None, attrs: dict[str, str], asynchronous: bool
    ) -> None:
        self.kernel, self.shape = kernel, shape
        self.is_asynchronous = asynchronous or inspect.iscoroutinefunction(kernel)
        self.native = native_function(kernel)
        if self.native and not shape:
            raise ValueError("a native kernel needs a shape function, by which its outputs are allocated")
        self._kernel_attrs = {} if self.native else _wanted(kernel, attrs)
        self._shape_attrs = _wanted(shape, attrs) if shape else {}

    def bound_kernel(self, find_attr: Callable[[str], Any]) -> Callable[..., Any]:
        return _bound(self.kernel, self._kernel_attrs, find_attr)

    def bound_shape(self, find_attr: Callable[[str], Any]) -> Callable[..., Any] | None:
        return self.shape and _bound(self.shape, self._shape_attrs, find_attr)


class Definition:
    """What TensorFlow's kernels look at on each run, so that registering again reaches those that exist."""

    def __init__(self, name: str, op_def: bytes, gives_one: bool, behaviour: Behaviour) -> None:
        self.name, self.op_def, self.gives_one, self.behaviour = name, op_def, gives_one, behaviour

    def each_output(self, result: Any, count: int, source: str) -> Sequence[Any]:
        if self.gives_one:
            return (result,)
        values = () if result is None else result
        if not isinstance(values, tuple | list) or len(values) != count:
            raise TypeError(f"the {source} of {self.name} must return a tuple of {count} values, one for each output")
        return values

    def infer_shapes(self, context: Any) -> None:
        inputs = [_read_shape(context, context.input(index)) for index in range(context.num_inputs())]
        shapes = self.output_shapes(self.behaviour.bound_shape(context.GetAttr), context.num_outputs(), *inputs)
        for index, shape in enumerate(shapes):
            if shape is None:
                context.set_output(index, context.UnknownShape())
            else:
                dims = [context.UnknownDim() if size is None else context.MakeDim(size) for size in shape]
                context.set_output(index, context.MakeShape(dims))

    def output_shapes(self, function: Callable[..., Any] | None, count: int, *inputs: Shape) -> list[Shape]:
        if function is None:
            return [None] * count
        shapes = self.each_output(function(*inputs), count, "shape function")
        return [None if shape is None else self._checked_shape(shape) for shape in shapes]

    def _checked_shape(self, shape: Any) -> Shape:
        problem = f"the shape function of {self.name} gave {shape!r}: a shape is None, or a tuple of sizes and Nones"
        try:
            sizes = tuple(None if size is None else operator.index(size) for size in shape)
        except TypeError:
            raise TypeError(problem) from None
        if any(size is not None and size < 0 for size in sizes):
            raise ValueError(problem)
        return sizes


def _read_shape(context: Any, shape: Any) -> Shape:
    if not context.RankKnown(shape):
        return None
    sizes = [context.Value(context.Dim(shape, index)) for index in range(context.Rank(shape))]
    return tuple(size if size >= 0 else None for size in sizes)


def _wanted(function: Callable[..., Any], attrs: dict[str, str]) -> dict[str, str]:
    """The attributes, with their types, that a function has parameters for."""
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:
        return {}
    if isinstance(function, np.ufunc):  # Its own keywords have nothing to do with the op's.
        return {}
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return {name: kind for name, kind in attrs.items() if takes_all or name in parameters}


def _bound(function: Callable[..., Any], attrs: dict[str, str], find_attr: Callable[[str], Any]) -> Callable[..., Any]:
    values = {name: attr_value(find_attr(name), kind) for name, kind in attrs.items()}
    return functools.partial(function, **values) if values else function
