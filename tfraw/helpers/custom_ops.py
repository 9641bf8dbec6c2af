"""Defines a TensorFlow op, and its CPU kernel, in Python."""

from __future__ import annotations

import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tfraw._engine.registry import api
from tfraw.helpers import name_clashes, unreached
from tfraw.helpers.attrs import has_one_output
from tfraw.helpers.custom_op_definitions import Behaviour, Definition
from tfraw.helpers.custom_op_kernels import KernelFactory
from tfraw.helpers.graph_defs import registered_op
from tfraw.helpers.op_functions import OpFunction, wrapper_for
from tfraw.mixins import tf_internals
from tfraw.mixins.dtypes import as_data_type
from tfraw_ffi.errors import StatusError

_lock = threading.RLock()
_ops: dict[str, CustomOp] = {}
_replacements: dict[object, CustomOp] = {}
_WITHOUT_KERNELS = ("Const", "Placeholder", "Switch", "Merge", "Enter", "Exit", "NextIteration", "_Arg", "_Retval")
_LEAST_PRIORITY = 1000  # Above those of stock kernels.


class CustomOp(OpFunction):
    def __init__(self, definition: Definition, is_ordered: bool = True) -> None:
        super().__init__(definition.name)
        self._is_ordered = is_ordered
        self._definition = definition
        self._gradient: Callable[..., Any] | None = None

    @functools.cached_property
    def _wrapper(self) -> Callable[..., Any]:
        if not self._is_ordered:
            _let_calls_overlap(self.name)
        return wrapper_for(self.name)

    def _set_gradient(self, gradient: Callable[..., Any] | None) -> None:
        self._gradient = gradient
        if gradient is not None:
            import tensorflow as tf

            from tfraw.helpers.custom_op_gradients import serve_cpp_graphs

            serve_cpp_graphs(self.name, self._differentiate)
            with contextlib.suppress(KeyError):  # It is registered already.
                tf.RegisterGradient(self.name)(self._differentiate)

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
    stateful: bool | None = None,
    asynchronous: bool = False,
    dtype: Any = None,
) -> CustomOp:
    """Register an op whose CPU kernel is a Python function, and return a function that calls it.

    `inputs`, `outputs` and `attrs` are written as for `REGISTER_OP`, such as "x: T" and "T: {float, double}".
    `kernel` takes a read-only array for each input, and `shape` a tuple for each, with None for what is unknown. Both
    also take by keyword the attributes that they name, and return one value, or a tuple for several outputs.
    `gradient(op, *output_gradients)` is as for `tf.RegisterGradient`. Registering the same definition again replaces
    the three functions.

    Every call runs the kernel, unless `stateful=False` lets TensorFlow fold and merge calls. In a `tf.function`, the
    calls of an asynchronous or native kernel may overlap, unless `stateful=True` asks for the program's order.

    A resource comes as a Var or another ResourceBase. An `asynchronous` kernel returns a Future; an `async def` is
    one by itself. With `dtype`, the kernel replaces that of the existing op `name` for this type, or for the types in
    a dict by attribute.
    """
    for role, function in {"kernel": kernel, "shape": shape, "gradient": gradient}.items():
        if not callable(function) and (function is not None or role == "kernel"):
            raise TypeError(f"{role} must be a function, not a {type(function).__name__}")
    if dtype is not None:
        if inputs or outputs or attrs or gradient or stateful is not None:
            raise ValueError("with dtype, only the kernel of an existing op is replaced: leave out its definition")
        return _replace_kernel(name, dtype, kernel, shape, asynchronous)
    builder = _builder(name, inputs, outputs, attrs, stateful is not False)
    data = api.OpRegistrationData()
    try:
        builder.Finalize(data).check()
        api.ValidateOpDef(data.op_def()).check()
    except StatusError as error:
        raise ValueError(f"cannot define the op {name!r}: {error.message}") from None
    definition = _definition(data.op_def(), kernel, shape, asynchronous)

    behaviour = definition.behaviour
    is_ordered = stateful is not None or not (behaviour.is_asynchronous or behaviour.native)

    # Each step looks at what is there, so that a call which Ctrl-C has cut short can be repeated.
    with _lock:
        known = api.OpRegistry.Global().LookUp(name)
        if known is None:
            _ops[name] = CustomOp(definition, is_ordered)
            if stateful is None:
                api.OpRegistry._allow_in_datasets(name)
            name_clashes.note_new_op(name)
            api.OpRegistry.Global().Register(builder.SetShapeFn(definition.infer_shapes).Finalize)
        elif name not in _ops:
            raise ValueError(f"an op named {name} is already registered. To replace its kernel, give a dtype")
        elif _ops[name]._definition.op_def != definition.op_def:
            raise ValueError(
                f"{name} is already registered with another definition, which TensorFlow cannot forget: "
                f"{api.SummarizeOpDef(known.op_def())}. Choose another name, or restart the process"
            )
        op = _ops[name]
        op._definition.behaviour = behaviour
        if 0 not in _priorities(name):
            _register_kernel(op._definition, _kernel_def(name, {}))
        elif stateful is False:  # Its old results may have been folded into constants.
            api.OpRegistry._note_new_kernel(name)
            _forget_kernels(name)
        op._set_gradient(gradient)
    return op


def note_cpp_kernels(name: str) -> None:
    """An add-on has registered kernels for this op. Whatever has prepared the old ones must not go on with them."""
    with _lock:
        if len(_priorities(name)) > 1:
            _ops.pop(name, None)  # Its function would no longer be called.
            api.OpRegistry._note_new_kernel(name)
            _forget_kernels(name)
            if "tensorflow" in sys.modules:
                unreached.refuse_earlier_users(name, {})


def _priorities(op: str) -> set[int]:
    return {kernel.priority() for kernel in api.GetRegisteredKernelsForOp(op).kernel()}


def _let_calls_overlap(name: str) -> None:
    """A `tf.function` runs stateful ops one after another, apart from those that it has on this list."""
    from tensorflow.python.framework import auto_control_deps

    auto_control_deps.MUST_RUN_ORDER_INSENSITIVE_STATEFUL_OPS |= {name}


def _forget_kernels(name: str) -> None:
    """TensorFlow's Python keeps the kernels that it chose, and constants that they folded."""
    if "tensorflow" in sys.modules and (context := tf_internals.current_context())._context_handle is not None:
        tf_internals.eager_context_of(context)._forget_kernels(name)


def _definition(op_def: Any, kernel: Callable[..., Any], shape: Any, asynchronous: bool) -> Definition:
    if any(arg.is_ref() for arg in (*op_def.input_arg(), *op_def.output_arg())):
        raise ValueError(f"cannot define the op {op_def.name()!r}: a Python kernel cannot take or give a Ref")
    behaviour = Behaviour(kernel, shape, {attr.name(): attr.type() for attr in op_def.attr()}, asynchronous)
    return Definition(op_def.name(), op_def.SerializeAsString(), has_one_output(op_def), behaviour)


def _replace_kernel(name: str, dtype: Any, kernel: Callable[..., Any], shape: Any, asynchronous: bool) -> CustomOp:
    if (op_def := registered_op(name)) is None:
        raise ValueError(f"there is no op {name!r} whose kernel could be replaced")
    if name in _WITHOUT_KERNELS:
        raise ValueError(f"TensorFlow runs {name} without its kernel, so that cannot be replaced")
    constraints, definition = _constraints(op_def, dtype), _definition(op_def, kernel, shape, asynchronous)
    with _lock:
        key = (name, *sorted(constraints.items()))
        if key not in _replacements and "tensorflow" in sys.modules:
            unreached.refuse_earlier_users(name, constraints)
        op = _replacements.setdefault(key, CustomOp(definition))
        op._definition.behaviour = definition.behaviour
        # A new one also the second time, as a kernel for overlapping types may have come between.
        priority = max(_LEAST_PRIORITY, max(_priorities(name), default=0) + 1)
        for twin, label in [(api.OpRegistry._twin(name), ""), (name, ""), *_onednn_twins(op_def)]:
            _register_kernel(op._definition, _kernel_def(twin, constraints, priority, label))
        api.OpRegistry._enforce_kernel(_kernel_def(name, constraints, priority))
        _forget_kernels(name)
    return op


def _onednn_twins(op_def: Any) -> set[tuple[str, str]]:
    """With oneDNN on, an eager op may get another name and a label, by which it would miss the replacement."""
    twins = set()
    for name in (f"_Mkl{op_def.name()}", f"_MklNative{op_def.name()}"):
        twin = api.OpRegistry.Global().LookUp(name)
        if twin is not None and _arguments(twin.op_def()) == _arguments(op_def):
            twins |= {(name, kernel.label()) for kernel in api.GetRegisteredKernelsForOp(name).kernel()}
    return twins


def _arguments(op_def: Any) -> list[list[tuple[int, str]]]:
    return [[(arg.type(), arg.type_attr()) for arg in args] for args in (op_def.input_arg(), op_def.output_arg())]


def _constraints(op_def: Any, dtype: Any) -> dict[str, int]:
    """The type for each attribute that is to have one."""
    name = op_def.name()
    allowed = {each.name(): each.allowed_values().list().type() for each in op_def.attr() if each.type() == "type"}
    if not isinstance(dtype, Mapping):
        if "T" not in allowed and len(allowed) != 1:
            raise ValueError(f"{name} has the type attributes {list(allowed)}, so dtype must be a dict of some of them")
        dtype = {"T" if "T" in allowed else next(iter(allowed)): dtype}
    constraints = {attr: as_data_type(each) for attr, each in dtype.items()}
    for attr, data_type in constraints.items():
        if attr not in allowed:
            raise ValueError(f"{name} has no type attribute {attr!r}; it has {list(allowed)}")
        if len(allowed[attr]) and data_type not in list(allowed[attr]):
            raise ValueError(f"{name} does not allow {api.DataTypeString(data_type)} for its attribute {attr}")
    return constraints


def _builder(name: str, inputs: Sequence[str], outputs: Sequence[str], attrs: Sequence[str], stateful: bool) -> Any:
    builder = api.OpDefBuilder(name)
    for add, specs in ((builder.Input, inputs), (builder.Output, outputs), (builder.Attr, attrs)):
        for spec in [specs] if isinstance(specs, str) else specs:
            add(spec)
    return builder.SetIsStateful() if stateful else builder


def _kernel_def(op: str, constraints: Mapping[str, int], priority: int = 0, label: str = "") -> Any:
    builder = api.KernelDefBuilder(op).Device("CPU").Priority(priority).Label(label)
    for attr, data_type in constraints.items():
        builder.TypeConstraint(attr, api.DataType(data_type))
    return builder.Build()


def _register_kernel(definition: Definition, kernel_def: Any) -> None:
    api.kernel_factory.OpKernelRegistrar(kernel_def, "tfraw.register_op", KernelFactory(definition))
