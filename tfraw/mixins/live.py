"""From the objects of a running TensorFlow program to the native ones behind them, and back."""

from __future__ import annotations

import collections
import functools
import sys
from typing import Any, ClassVar

from tfraw._engine.registry import api
from tfraw.mixins import tf_internals
from tfraw.mixins.dtypes import RESOURCE, VARIANT
from tfraw.pointers.accounting import unscoped


def from_tf(value: Any, /) -> Any:
    """The live native object behind `value`, which it keeps alive.

    A `tf.Tensor` gives a Tensor, a `tf.Variable` a Var, a `tf.Graph` a Graph, a `tf.Operation` a Node, and the eager
    context an EagerContext. Raises RuntimeError on a release of TensorFlow whose private layout is unknown.
    """
    if (tf := sys.modules.get("tensorflow")) is not None:
        if isinstance(value, tf.Tensor):
            return _tensor(value)
        if isinstance(value, tf.Graph):
            return tf_internals.c_graph_of(value).graph()
        if isinstance(value, tf.Operation):
            return api.TF_GraphOperationByName(tf_internals.c_graph_of(value.graph), value.name).node()
        if tf_internals.is_context(value):
            return tf_internals.eager_context_of(value)
        if is_variable(value):
            return _variable(value)
    expected = "a tf.Tensor, tf.Variable, tf.Graph, tf.Operation or the eager context"
    raise TypeError(f"expected {expected}, got {type(value).__name__}")


def is_variable(value: object) -> bool:
    """Keras has variables of its own, which wrap TensorFlow's."""
    tf = sys.modules.get("tensorflow")
    return tf is not None and hasattr(value, "assign") and isinstance(getattr(value, "handle", None), tf.Tensor)


def is_tf_variable(value: object) -> bool:
    tf = sys.modules.get("tensorflow")
    return tf is not None and isinstance(value, tf.Variable)


def eager_context() -> Any:
    """The EagerContext of TensorFlow's Python API, which this imports."""
    return _eager_context_of(tf_internals.current_context())


@functools.lru_cache(maxsize=1)
@unscoped()
def _eager_context_of(context: Any) -> Any:
    return tf_internals.eager_context_of(context)


def to_tf(tensor: Any) -> Any:
    converted = tf_internals.eager_tensor_maker()(eager_context()._new_handle(tensor), False)
    if tensor._tf_ref.root.holds:  # Perhaps its allocator.
        converted._tfraw_source = tensor._tf_ref
    return converted


def _tensor(value: Any) -> Any:
    if not tf_internals.is_eager_tensor(value):
        raise TypeError("this tf.Tensor is symbolic, so it has no value. from_tf(tensor.op) gives its Node")
    handle = tf_internals.handle_of(value)
    # Asked only until it holds, since each Tensor that is made here shares the buffer too.
    value._tfraw_is_alone = getattr(value, "_tfraw_is_alone", False) or not api.EagerContext._shares_buffer(handle)
    tensor = api.Tensor._behind(handle)
    if tensor.dtype() in (RESOURCE, VARIANT):
        eager_context()._share_resources(tensor)
    elif not value._tfraw_is_alone or (not tensor.dims() and api.EagerContext._has_other_users(handle)):
        # A write would also change a variable, a constant, another tensor, or a Python number that TensorFlow caches.
        tensor._tf_set(tensor._tf_ref, False)
    # Not `keep`, which every result of the tensor would inherit: a loop would pile up all its earlier tensors.
    tensor._tf_ref.finalizer = lambda address, kept=value: None
    return tensor


def _variable(value: Any) -> Any:
    if not tf_internals.is_eager_tensor(value.handle):
        raise TypeError("this variable belongs to a graph, so only a session has its value")
    variable = eager_context()._variable(_tensor(value.handle))
    if variable is None:
        raise TypeError(f"the resource of this {type(value).__name__} is not a variable")
    variable._tf_ref.keep(value)
    with unscoped():
        variable._tf_ref.keep(_Writing(eager_context()._variable(_tensor(value.handle))))
    return variable


class _Writing:
    """While a Var may be written in place, each read of it copies. This ends that when the last of them has gone."""

    _counts: ClassVar[collections.Counter[int]] = collections.Counter()  # By the address of the Var.
    _is_finalizing = staticmethod(sys.is_finalizing)

    def __init__(self, variable: Any) -> None:
        self._variable = variable
        self._counts[variable._tf_ref.address] += 1

    def __del__(self) -> None:
        address = self._variable._tf_ref.address
        self._counts[address] -= 1
        if self._counts[address]:
            return
        del self._counts[address]
        if not self._variable._stop_copying_on_read() and not self._is_finalizing():
            again: list[object] = [type(self)(self._variable)]  # An array still has the memory.
            again.append(again)  # So it goes, and tries again, at the next collection.
