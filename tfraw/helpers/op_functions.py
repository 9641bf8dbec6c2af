"""Any registered op as a function of TensorFlow's Python API."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any

from tfraw._engine.registry import api
from tfraw.mixins.status import similar_ops


class OpFunction:
    """Calls the op through TensorFlow's Python API: eagerly, in a `tf.function` or in `tf.data`."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, /, *inputs: Any, **attrs: Any) -> Any:
        return self._wrapper(*inputs, **attrs)

    def __repr__(self) -> str:
        return f"<op {self.name}>"

    @functools.cached_property
    def _wrapper(self) -> Callable[..., Any]:
        return wrapper_for(self.name)


def op(name: str) -> OpFunction:
    """The op of this name as a function on `tf.Tensor`s, with its inputs in order and its attributes by keyword.

    It may be one of TensorFlow's, or come from `tfraw.cpp` or a library. Calling it imports `tensorflow`.
    """
    if not isinstance(name, str):
        raise TypeError(f"op() takes the name of an op, not a {type(name).__name__}")
    if api.OpRegistry.Global().LookUp(name) is None:
        raise ValueError(f"no op named {name!r} is registered.{similar_ops(name)}")
    return OpFunction(name)


@functools.cache
def wrapper_for(name: str) -> Callable[..., Any]:
    """TensorFlow writes the function, as it does for `tf.load_op_library`."""
    import tensorflow as tf
    from tensorflow.python.framework import _pywrap_python_op_gen

    if hasattr(tf.raw_ops, name):
        stock: Callable[..., Any] = getattr(tf.raw_ops, name).__wrapped__  # It takes positional inputs too.
        return stock
    ops = api.OpList()
    ops.add_op().CopyFrom(api.OpRegistry.Global().LookUp(name).op_def())
    source = _pywrap_python_op_gen.GetPythonWrappers(ops.SerializeAsString()).decode()
    found = re.search(r"^def (\w+)\(", source, re.MULTILINE)
    if found is None:
        raise TypeError(f"TensorFlow's Python API cannot call {name}; use tfraw.Kernel or a NodeBuilder")
    names: dict[str, Any] = {"__name__": f"tfraw_op_{name}"}
    exec(source, names)
    wrapper: Callable[..., Any] = names[found[1]]
    return wrapper
