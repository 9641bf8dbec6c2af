"""The Python side of an op from `register_op`: its kernel on NumPy views, and its shape function on tuples."""

from __future__ import annotations

import functools
import inspect
import itertools
import math
import operator
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfraw._engine.registry import api
from tfraw.helpers.attrs import attr_value
from tfraw.mixins import arrays, dtypes
from tfraw_ffi.c import ffi

Shape = Sequence[int | None] | None  # None is an unknown size, or an unknown rank.
_MOST_REMEMBERED_SHAPES = 256
_BYTES = ffi.typeof("char *")


class Behaviour:
    """The functions of one call of `register_op`."""

    def __init__(self, kernel: Callable[..., Any], shape: Callable[..., Any] | None, attrs: dict[str, str]) -> None:
        self.kernel, self.shape = kernel, shape
        self._kernel_attrs = _wanted(kernel, attrs)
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
        function = self.behaviour.bound_shape(context.GetAttr)
        shapes: Sequence[Shape] = [None] * context.num_outputs()
        if function is not None:
            inputs = [_read_shape(context, context.input(index)) for index in range(context.num_inputs())]
            shapes = self.output_shapes(function, inputs, len(shapes))
        for index, shape in enumerate(shapes):
            if shape is None:
                context.set_output(index, context.UnknownShape())
            else:
                dims = [context.UnknownDim() if size is None else context.MakeDim(size) for size in shape]
                context.set_output(index, context.MakeShape(dims))

    def output_shapes(self, function: Callable[..., Any], inputs: Iterable[Shape], count: int) -> list[Shape]:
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


@functools.cache
def kernel_factory_class() -> Any:
    """Made on first use, since it derives from generated classes."""

    class ArrayKernel(api.OpKernel):  # type: ignore[misc]
        def __init__(self, construction: Any, definition: Definition) -> None:
            super().__init__(construction)
            self._definition = definition
            self._dtypes = [dtypes.numpy_dtype(self.output_type(index)) for index in range(self.num_outputs())]
            self._bind()

        def _bind(self) -> None:
            behaviour, find_attr = self._definition.behaviour, self.def_().attr().__getitem__
            shape, definition, count = behaviour.bound_shape(find_attr), self._definition, len(self._dtypes)

            @functools.lru_cache(_MOST_REMEMBERED_SHAPES)
            def plan(layout: bytes) -> tuple[list[_Input], list[Shape]]:
                inputs = list(_read_inputs(layout))
                shapes = [described.shape for described in inputs]
                return inputs, definition.output_shapes(shape, shapes, count) if shape else [None] * count

            self._kernel, self._plan, self._behaviour = behaviour.bound_kernel(find_attr), plan, behaviour

        def Compute(self, context: Any) -> None:
            definition = self._definition
            if definition.behaviour is not self._behaviour:
                self._bind()
            described, shapes = self._plan(context._describe_inputs())
            inputs = []
            for index, shape, dtype, nbytes in described:
                if not nbytes:
                    inputs.append(arrays.view(context.input(index)))
                    continue
                # As `arrays.view` does it, less what the plan already knows. The destructor only holds the Ref.
                pointer = ffi.gc(
                    ffi.cast(_BYTES, context._input_address(index)), context._copy_input(index)._tf_ref.__eq__
                )
                array: Any = np.ndarray(shape, dtype, ffi.buffer(pointer, nbytes))
                array.setflags(False)
                inputs.append(array)
            result = self._kernel(*inputs)
            values = (result,) if definition.gives_one else definition.each_output(result, len(shapes), "kernel")
            for index, value in enumerate(values):
                dtype = self._dtypes[index]
                if type(value) is not np.ndarray or value.dtype is not dtype:
                    value = self._converted(value, index)
                if value.shape != shapes[index]:
                    self._check_shape(value.shape, shapes[index], index)
                # Always a copy: the kernel may keep its array and change it later.
                if value.nbytes <= arrays.SMALL_BYTES and not dtype.hasobject:
                    context._set_output_bytes(index, _packed(value.shape), value.tobytes())
                else:
                    self._set_large_output(context, index, value)

        def _converted(self, value: Any, index: int) -> Any:
            if value is None:
                raise TypeError(f"the kernel of {self._definition.name} returned None for its output {index}")
            array = dtypes.array_of(value, self.output_type(index))
            return array.astype(self._dtypes[index], copy=False)

        def _check_shape(self, actual: tuple[int, ...], promised: Shape, index: int) -> None:
            if promised is not None and (
                len(actual) != len(promised) or any(b not in (None, a) for a, b in zip(actual, promised, strict=True))
            ):
                raise ValueError(
                    f"output {index} of {self._definition.name} has the shape {actual}, "
                    f"but its shape function says {promised}"
                )

        def _set_large_output(self, context: Any, index: int, value: Any) -> None:
            if value.dtype.hasobject:
                context.set_output(index, arrays.copied(value))
                return
            output = api.Tensor.null()
            context.allocate_output(index, list(value.shape), output).check()
            np.copyto(arrays.view(output), value)

    class Factory(api.kernel_factory.OpKernelFactory):  # type: ignore[misc]
        def __init__(self, definition: Definition) -> None:
            super().__init__()
            self._definition = definition

        def Create(self, construction: Any) -> Any:
            return ArrayKernel(construction, self._definition)

    return Factory


class _Input(NamedTuple):
    position: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    nbytes: int  # 0 if there is no memory to view, as for strings.


def _read_inputs(layout: bytes) -> Iterator[_Input]:
    numbers = iter(memoryview(layout).cast("q"))
    for position, data_type in enumerate(numbers):
        shape, dtype = tuple(itertools.islice(numbers, next(numbers))), dtypes.numpy_dtype(data_type)
        yield _Input(position, shape, dtype, 0 if dtype.hasobject else math.prod(shape) * dtype.itemsize)


@functools.lru_cache(_MOST_REMEMBERED_SHAPES)
def _packed(shape: tuple[int, ...]) -> bytes:
    return struct.pack(f"{len(shape)}q", *shape)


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
