"""Runs the kernel of an op from `register_op` on NumPy views."""

from __future__ import annotations

import functools
import itertools
import math
import struct
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, NoReturn

import numpy as np

from tfraw._engine.registry import api
from tfraw.helpers import native_kernels
from tfraw.helpers.attrs import fits_shape
from tfraw.helpers.custom_op_definitions import Definition, Shape
from tfraw.mixins import arrays, dtypes
from tfraw_ffi.c import ffi
from tfraw_ffi.errors import StatusError

_MOST_REMEMBERED_SHAPES = 256
_BYTES = ffi.typeof("char *")
_HANDLES = (dtypes.RESOURCE, dtypes.VARIANT)


class _Steps:
    """Those of one run, which a synchronous and an asynchronous kernel share."""

    def _set_up(self: Any, definition: Definition) -> None:
        self._definition = definition
        self._types = [self.output_type(index) for index in range(self.num_outputs())]
        self._dtypes = [None if each in _HANDLES else dtypes.numpy_dtype(each) for each in self._types]
        self._bind()

    def _bind(self: Any) -> None:
        behaviour, find_attr = self._definition.behaviour, self.def_().attr().__getitem__
        shape, definition, count = behaviour.bound_shape(find_attr), self._definition, len(self._dtypes)

        @functools.lru_cache(_MOST_REMEMBERED_SHAPES)
        def plan(layout: bytes) -> tuple[list[_Input], list[Shape]]:
            inputs = list(_read_inputs(layout))
            shapes = [described.shape for described in inputs]
            return inputs, definition.output_shapes(shape, shapes, count) if shape else [None] * count

        self._kernel, self._plan, self._behaviour = behaviour.bound_kernel(find_attr), plan, behaviour

    def _start(self: Any, context: Any) -> tuple[Any, list[Shape] | None]:
        """What the kernel returned, and the shapes that were promised. No shapes mean that the outputs are set."""
        if self._definition.behaviour is not self._behaviour:
            self._bind()
        described, shapes = self._plan(context._describe_inputs())
        inputs = []
        for index, shape, dtype, nbytes in described:
            if not nbytes:
                inputs.append(_handle_input(context, index) if dtype is None else arrays.view(context.input(index)))
                continue
            # Quicker than `arrays.view`, by what the plan already knows. The destructor only holds the Ref.
            pointer = ffi.gc(ffi.cast(_BYTES, context._input_address(index)), context._copy_input(index)._tf_ref.__eq__)
            array: Any = np.ndarray(shape, dtype, ffi.buffer(pointer, nbytes))
            array.setflags(False)
            inputs.append(array)
        if (native := self._behaviour.native) is None:
            return self._kernel(*inputs), shapes
        name = self._definition.name
        if any(shape is None or None in shape for shape in shapes):
            raise ValueError(f"the native kernel of {name} needs every size from its shape function, not {shapes}")
        outputs = [_allocated(context, index, shape) for index, shape in enumerate(shapes)]
        native_kernels.call(native, name, [*inputs, *outputs])
        return None, None

    def _finish(self: Any, context: Any, result: Any, shapes: list[Shape] | None) -> None:
        if shapes is None:
            return
        definition = self._definition
        values = (result,) if definition.gives_one else definition.each_output(result, len(shapes), "kernel")
        for index, value in enumerate(values):
            dtype = self._dtypes[index]
            if dtype is None:
                context.set_output(index, self._handle_output(context, value, index))
                continue
            if type(value) is not np.ndarray or value.dtype is not dtype:
                value = self._converted(value, index)
            if value.shape != shapes[index]:
                self._check_shape(value.shape, shapes[index], index)
            # Always a copy: the kernel may keep its array and change it later.
            if dtype.hasobject:
                context.set_output(index, arrays.copied(value))
            elif value.nbytes <= arrays.SMALL_BYTES:
                context._set_output_bytes(index, _packed(value.shape), value.tobytes())
            else:
                np.copyto(_allocated(context, index, value.shape), value)

    def _converted(self: Any, value: Any, index: int) -> Any:
        if value is None:
            raise TypeError(f"the kernel of {self._definition.name} returned None for its output {index}")
        return api.Tensor.from_value(value, self._types[index]).numpy()

    def _handle_output(self: Any, context: Any, value: Any, index: int) -> Any:
        if self._types[index] == dtypes.RESOURCE and isinstance(value, api.ResourceBase):
            return context._handle_for(value)
        if isinstance(value, api.Tensor) and value.dtype() == self._types[index]:
            return value
        wanted = "a ResourceBase or its handle" if self._types[index] == dtypes.RESOURCE else "a Tensor of variants"
        raise TypeError(f"output {index} of {self._definition.name} must be {wanted}, not a {type(value).__name__}")

    def _check_shape(self: Any, actual: tuple[int, ...], promised: Shape, index: int) -> None:
        if promised is not None and not fits_shape(actual, promised):
            raise ValueError(
                f"output {index} of {self._definition.name} has the shape {actual}, "
                f"but its shape function says {promised}"
            )


def _as_future(result: Any) -> Any:
    if not hasattr(result, "add_done_callback") and not hasattr(result, "__await__"):
        return None
    from tfraw.helpers.futures import as_future  # Importing asyncio takes a while.

    return as_future(result)


@functools.cache
def _kernel_class() -> Any:
    """Made on first use, since it derives from a generated class."""

    class ArrayKernel(_Steps, api.OpKernel):  # type: ignore[misc]
        def Compute(self, context: Any) -> None:
            result, shapes = self._start(context)
            if type(result) is not np.ndarray and (future := _as_future(result)):
                result = future.result()
            self._finish(context, result, shapes)

    return ArrayKernel


def _take(only: list[bool]) -> bool:
    """True for exactly one of the threads that call it."""
    try:
        return only.pop()
    except IndexError:
        return False


def _cancelled() -> NoReturn:
    raise StatusError(api.StatusCode.kCancelled, "the op was cancelled")


@functools.cache
def _asynchronous_kernel_class() -> Any:
    class AsyncArrayKernel(_Steps, api.AsyncOpKernel):  # type: ignore[misc]
        def ComputeAsync(self, context: Any, done: Any) -> None:
            result, shapes = self._start(context)
            if (future := _as_future(result)) is None:
                self._finish(context, result, shapes)
                return done()  # type: ignore[no-any-return]
            unfinished, manager = [True], context.cancellation_manager()
            token = manager and manager.get_cancellation_token()

            def end(outcome: Callable[[], Any]) -> None:
                if not _take(unfinished):  # The future and a cancellation may both come.
                    return
                try:
                    if manager:
                        manager.TryDeregisterCallback(token)
                    self._finish(context, outcome(), shapes)
                except BaseException as error:
                    done.fail(error)
                else:
                    done()

            def cancel() -> None:
                end(_cancelled)
                future.cancel()

            if manager and not manager.RegisterCallback(token, cancel):
                cancel()
            future.add_done_callback(lambda _: end(future.result))

    return AsyncArrayKernel


@functools.cache
def kernel_factory_class() -> Any:
    class Factory(api.kernel_factory.OpKernelFactory):  # type: ignore[misc]
        def __init__(self, definition: Definition) -> None:
            super().__init__()
            self._definition = definition

        def Create(self, construction: Any) -> Any:
            is_asynchronous = self._definition.behaviour.is_asynchronous
            kernel = (_asynchronous_kernel_class() if is_asynchronous else _kernel_class())(construction)
            kernel._set_up(self._definition)
            return kernel

    return Factory


def _handle_input(context: Any, index: int) -> Any:
    """A Var, another ResourceBase, or else the Tensor itself."""
    tensor = context._copy_input(index)
    if tensor.dtype() != dtypes.RESOURCE or tensor.NumElements() != 1:
        return tensor
    variable = context._input_variable(index)
    return context._input_resource(index) if variable is None else variable


def _allocated(context: Any, index: int, shape: Any) -> Any:
    output = api.Tensor.null()
    context.allocate_output(index, list(shape), output).check()
    return arrays.view(output)


class _Input(NamedTuple):
    position: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any] | None  # None for resources and variants.
    nbytes: int  # 0 if there is no memory to view, as for strings.


def _read_inputs(layout: bytes) -> Iterator[_Input]:
    numbers = iter(memoryview(layout).cast("q"))
    for position, data_type in enumerate(numbers):
        shape = tuple(itertools.islice(numbers, next(numbers)))
        dtype = None if data_type in _HANDLES else dtypes.numpy_dtype(data_type)
        yield _Input(
            position, shape, dtype, 0 if dtype is None or dtype.hasobject else math.prod(shape) * dtype.itemsize
        )


@functools.lru_cache(_MOST_REMEMBERED_SHAPES)
def _packed(shape: tuple[int, ...]) -> bytes:
    return struct.pack(f"{len(shape)}q", *shape)
