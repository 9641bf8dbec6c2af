"""Defines a TensorFlow op, and its CPU kernel, in Python."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Sequence
from typing import Any

from tfraw._engine.registry import api
from tfraw.helpers.attrs import has_one_output
from tfraw.helpers.custom_op_kernels import Behaviour, Definition, kernel_factory_class
from tfraw_ffi.errors import StatusError

_lock = threading.RLock()
_ops: dict[str, CustomOp] = {}


class CustomOp:
    """Calls the op through TensorFlow's Python API: eagerly, in a `tf.function` or in `tf.data`."""

    def __init__(self, definition: Definition) -> None:
        self.name = definition.name
        self._definition = definition
        self._wrapper: Callable[..., Any] | None = None
        self._gradient: Callable[..., Any] | None = None
        self._is_gradient_registered = False

    def __call__(self, *inputs: Any, **attrs: Any) -> Any:
        return (self._wrapper or self._make_wrapper())(*inputs, **attrs)

    def __repr__(self) -> str:
        return f"<op {self.name}>"

    def _make_wrapper(self) -> Callable[..., Any]:
        """TensorFlow writes the function, as it does for `tf.load_op_library`."""
        from tensorflow.python.framework import _pywrap_python_op_gen

        ops = api.OpList()
        ops.add_op().ParseFromString(self._definition.op_def)
        source = _pywrap_python_op_gen.GetPythonWrappers(ops.SerializeAsString()).decode()
        found = re.search(r"^def (\w+)\(", source, re.MULTILINE)
        if found is None:
            raise TypeError(f"TensorFlow's Python API cannot call {self.name}; use tfraw.Kernel or a NodeBuilder")
        names: dict[str, Any] = {"__name__": f"tfraw_op_{self.name}"}
        exec(source, names)
        wrapper: Callable[..., Any] = names[found[1]]
        self._wrapper = wrapper
        return wrapper

    def _set_gradient(self, gradient: Callable[..., Any] | None) -> None:
        self._gradient = gradient
        if gradient is not None and not self._is_gradient_registered:
            import tensorflow as tf

            tf.RegisterGradient(self.name)(self._differentiate)
            self._is_gradient_registered = True

    def _differentiate(self, op: Any, *gradients: Any) -> Any:
        if self._gradient is None:
            raise LookupError(f"{self.name} was last registered without a gradient")
        return self._gradient(op, *gradients)


def register_op(
    name: str,
    *,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    attrs: Sequence[str] = (),
    kernel: Callable[..., Any],
    shape: Callable[..., Any] | None = None,
    gradient: Callable[..., Any] | None = None,
    stateful: bool = False,
) -> CustomOp:
    """Register an op whose CPU kernel is a Python function, and return a function that calls it.

    `inputs`, `outputs` and `attrs` are written as for `REGISTER_OP`, such as "x: T" and "T: {float, double}".
    `kernel` takes a read-only array for each input, and `shape` a tuple for each, with None for what is unknown. Both
    also take by keyword the attributes that they name, and return one value, or a tuple for several outputs.
    `gradient(op, *output_gradients)` is as for `tf.RegisterGradient`. `stateful` keeps TensorFlow from folding or
    merging calls. Registering the same definition again replaces the three functions.
    """
    for role, function in {"kernel": kernel, "shape": shape, "gradient": gradient}.items():
        if not callable(function) and (function is not None or role == "kernel"):
            raise TypeError(f"{role} must be a function, not a {type(function).__name__}")
    builder = _builder(name, inputs, outputs, attrs, stateful)
    data = api.OpRegistrationData()
    try:
        builder.Finalize(data).check()
        api.ValidateOpDef(data.op_def()).check()
    except StatusError as error:
        raise ValueError(f"cannot define the op {name!r}: {error.message}") from None
    op_def = data.op_def()
    if any(arg.is_ref() for arg in (*op_def.input_arg(), *op_def.output_arg())):
        raise ValueError(f"cannot define the op {name!r}: a Python kernel cannot take or give a Ref")
    behaviour = Behaviour(kernel, shape, {attr.name(): attr.type() for attr in op_def.attr()})
    definition = Definition(name, op_def.SerializeAsString(), has_one_output(op_def), behaviour)

    with _lock:
        op = _ops.get(name)
        if op is None:
            _register(builder, definition)
            op = _ops[name] = CustomOp(definition)
        elif op._definition.op_def != definition.op_def:
            known = api.SummarizeOpDef(api.OpRegistry.Global().LookUp(name).op_def())
            raise ValueError(
                f"{name} is already registered with another definition, which TensorFlow cannot forget: {known}. "
                "Choose another name, or restart the process"
            )
        op._definition.behaviour = behaviour
        op._set_gradient(gradient)
    return op


def _builder(name: str, inputs: Sequence[str], outputs: Sequence[str], attrs: Sequence[str], stateful: bool) -> Any:
    builder = api.OpDefBuilder(name)
    for add, specs in ((builder.Input, inputs), (builder.Output, outputs), (builder.Attr, attrs)):
        for spec in [specs] if isinstance(specs, str) else specs:
            add(spec)
    return builder.SetIsStateful() if stateful else builder


def _register(builder: Any, definition: Definition) -> None:
    api.OpRegistry.Global().Register(builder.SetShapeFn(definition.infer_shapes).Finalize)
    kernel_def = api.KernelDefBuilder(definition.name).Device("CPU").Build()
    api.kernel_factory.OpKernelRegistrar(kernel_def, "tfraw.register_op", kernel_factory_class()(definition))
