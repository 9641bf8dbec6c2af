"""Refuses a call that a gradient tape would have to record. It cannot, and the gradient would silently be wrong."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any

from tfraw._engine.registry import api
from tfraw.mixins import live, tf_internals

_WITHOUT_GRADIENT = ("int", "uint", "qint", "quint", "bool", "string", "resource")


def may_have_gradient(op_def: Any, attrs: Any) -> bool:
    """Whether an output of the op may be of floats. `attrs` are those of its node."""
    inferred = {arg.type_attr() for arg in op_def.input_arg()}
    defaults = {attr.name(): attr.default_value() for attr in op_def.attr() if attr.name() not in inferred}
    for arg in op_def.output_arg():
        name = arg.type_attr()
        data_type = attrs[name].type() if name in attrs else defaults[name].type() if name in defaults else arg.type()
        if not data_type or not api.DataTypeString(data_type).startswith(_WITHOUT_GRADIENT):
            return True
    return False


def require_unwatched(value: Any) -> None:
    """For an input of any kind."""
    if "tensorflow.python.pywrap_tfe" not in sys.modules or none_records()():
        return
    if isinstance(value, list | tuple):
        for item in value:
            require_unwatched(item)
    elif tf_internals.is_eager_tensor(value):
        require_all_unwatched([value], ())
    elif live.is_variable(value):
        require_all_unwatched([value.handle], [value])


def none_records() -> Callable[[], bool]:
    """Gives TensorFlow's quick test of whether this thread has no tape and no forward accumulator."""
    return _native().TFE_Py_TapeSetIsEmpty  # type: ignore[no-any-return]


def require_all_unwatched(tensors: Sequence[Any], variables: Sequence[Any]) -> None:
    for variable in variables:
        if variable.trainable:
            _native().TFE_Py_TapeVariableAccessed(variable)  # A tape starts to watch a variable when it is used.
    if _native().TFE_Py_TapeSetPossibleGradientTypes(tensors):
        raise RuntimeError(
            "a GradientTape watches a value that this call uses, and cannot record a Kernel or a Function. Use "
            "TensorFlow's own op or function here, or if no gradient is wanted, call under tape.stop_recording()"
        )


def _native() -> Any:
    return sys.modules["tensorflow.python.pywrap_tfe"]
