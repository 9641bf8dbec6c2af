"""Runs the kernel of an op from `register_op` on NumPy views."""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NoReturn

import numpy as np

from tfraw._engine.registry import api
from tfraw.helpers import native_kernels
from tfraw.helpers.custom_op_definitions import Definition, Shape
from tfraw.mixins import arrays, dtypes
from tfraw_ffi.errors import StatusError

_MOST_REMEMBERED_SHAPES = 256
_HANDLES = (dtypes.RESOURCE, dtypes.VARIANT)


class _Steps:
    """Those of one run, which a synchronous and an asynchronous kernel share."""

    def _set_up(self: Any, definition: Definition) -> None:
        self._definition = definition
        self._takes_handle = [self.input_type(index) in _HANDLES for index in range(self.num_inputs())]
        self._types = [self.output_type(index) for index in range(self.num_outputs())]
        self._dtypes = [None if each in _HANDLES else dtypes.numpy_dtype(each) for each in self._types]
        self._bind()

    def _bind(self: Any) -> None:
        behaviour, find_attr = self._definition.behaviour, self.def_().attr().__getitem__
        shapes = functools.partial(self._definition.output_shapes, behaviour.bound_shape(find_attr), len(self._types))
        self._output_shapes = functools.lru_cache(_MOST_REMEMBERED_SHAPES)(shapes)
        self._kernel, self._behaviour = behaviour.bound_kernel(find_attr), behaviour

    def _start(self: Any, context: Any) -> tuple[Any, list[Shape] | None]:
        """What the kernel returned, and the shapes that were promised. No shapes mean that the outputs are set."""
        if self._definition.behaviour is not self._behaviour:
            self._bind()
        inputs, input_shapes = [], []
        for index, is_handle in enumerate(self._takes_handle):
            tensor = context.input(index)
            inputs.append(_handle_input(context, tensor) if is_handle else arrays.view(tensor))
            input_shapes.append(tuple(tensor.shape()) if is_handle else inputs[-1].shape)
        shapes = self._output_shapes(*input_shapes)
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
        for index, value in enumerate(self._definition.each_output(result, len(shapes), "kernel")):
            dtype = self._dtypes[index]
            if dtype is None:
                context.set_output(index, self._handle_output(context, value, index))
                continue
            if type(value) is not np.ndarray or value.dtype is not dtype:
                value = self._converted(value, index)
            if shapes[index] not in (None, value.shape):
                self._check_shape(value.shape, shapes[index], index)
            # Always a copy: the kernel may keep its array and change it later.
            context.set_output(index, arrays.copied(value))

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

    def _check_shape(self: Any, actual: tuple[int, ...], promised: tuple[int | None, ...], index: int) -> None:
        pairs = zip(actual, promised, strict=False)
        if len(actual) != len(promised) or any(wanted not in (None, size) for size, wanted in pairs):
            raise ValueError(
                f"output {index} of {self._definition.name} has the shape {actual}, "
                f"but its shape function says {promised}"
            )


class _Kernel(_Steps, api.OpKernel):  # type: ignore[misc]
    def Compute(self, context: Any) -> None:
        result, shapes = self._start(context)
        if type(result) is not np.ndarray and (future := _as_future(result)):
            result = future.result()
        self._finish(context, result, shapes)


class _AsyncKernel(_Steps, api.AsyncOpKernel):  # type: ignore[misc]
    def ComputeAsync(self, context: Any, done: Any) -> None:
        result, shapes = self._start(context)
        if (future := _as_future(result)) is None:
            self._finish(context, result, shapes)
            return done()  # type: ignore[no-any-return]
        first, manager = threading.Lock(), context.cancellation_manager()
        token = manager and manager.get_cancellation_token()

        def end(outcome: Callable[[], Any]) -> None:
            if not first.acquire(blocking=False):  # The future and a cancellation may both come.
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


class KernelFactory(api.kernel_factory.OpKernelFactory):  # type: ignore[misc]
    def __init__(self, definition: Definition) -> None:
        super().__init__()
        self._definition = definition

    def Create(self, construction: Any) -> Any:
        kernel = (_AsyncKernel if self._definition.behaviour.is_asynchronous else _Kernel)(construction)
        kernel._set_up(self._definition)
        return kernel


def _as_future(result: Any) -> Future[Any] | None:
    """None for a result that is there already."""
    if not inspect.iscoroutine(result):
        return result if isinstance(result, Future) else None
    from tfraw.helpers import coroutines  # Importing asyncio takes a while.

    return coroutines.start(result)


def _cancelled() -> NoReturn:
    raise StatusError(api.StatusCode.kCancelled, "the op was cancelled")


def _handle_input(context: Any, tensor: Any) -> Any:
    """A Var, another ResourceBase, or else a Tensor that outlives the context."""
    if tensor.dtype() != dtypes.RESOURCE or tensor.NumElements() != 1:
        return api.Tensor(tensor)
    variable = context._variable_for(tensor)
    return context._resource_for(tensor) if variable is None else variable


def _allocated(context: Any, index: int, shape: Any) -> Any:
    output = api.Tensor.null()
    context.allocate_output(index, list(shape), output).check()
    return arrays.view(output)
