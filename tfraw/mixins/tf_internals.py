"""Reaches native objects through the private parts of TensorFlow's Python package. What is not as expected raises."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import importlib
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

from tfraw._engine.registry import api
from tfraw._tensors import connect_eager_tensors
from tfraw.mixins import capsules
from tfraw_ffi._native import borrow

_PROBE_INDICES = (0x1234567, 0x7654321)


def _unknown(detail: object) -> RuntimeError:
    version = sys.modules["tensorflow"].__version__
    return RuntimeError(f"tfraw does not know the private layout of TensorFlow {version}: {detail}")


@contextlib.contextmanager
def _expecting() -> Iterator[None]:
    try:
        yield
    except (AttributeError, ImportError, OSError, TypeError, ValueError) as error:
        raise _unknown(error) from error


def _module(name: str) -> Any:
    module = importlib.import_module(f"tensorflow.python.{name}")
    _require_built_release()
    return module


def _require_built_release() -> None:
    if sys.modules["tensorflow"].__version__ != _built_version():
        raise _unknown(f"this build of tfraw is for {_built_version()}")


@functools.cache
def _built_version() -> str:
    return str(api.TF_Version())


@functools.cache
def _exported(symbol: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    """A function of the package's own extension, or of a library that it loads. It keeps the GIL."""
    with _expecting():
        extension = ctypes.PyDLL(_module("_pywrap_tensorflow_internal").__file__, mode=os.RTLD_NOLOAD)
        return ctypes.PYFUNCTYPE(result, *parameters)((symbol, extension))


def is_eager_tensor(value: object) -> bool:
    return type(value).__name__ == "EagerTensor" and bool(
        _exported("_Z22EagerTensor_CheckExactPK7_object", ctypes.c_bool, ctypes.py_object)(value)
    )


def handle_of(eager_tensor: object) -> Any:
    """The TFE_TensorHandle of what `is_eager_tensor` has accepted. The caller keeps the tensor alive."""
    _require_built_release()
    address = _exported("_Z18EagerTensor_HandlePK7_object", ctypes.c_void_p, ctypes.py_object)(eager_tensor)
    return borrow(api.TFE_TensorHandle._tf_kind, address)


@functools.cache
def let_callers_take(eager_tensor: type, has_no_tape: Callable[[], bool]) -> None:
    """From now on, C reads such a tensor by itself."""
    _require_built_release()
    function: Any = _exported("_Z18EagerTensor_HandlePK7_object", ctypes.c_void_p, ctypes.py_object)
    handle_of = ctypes.cast(function, ctypes.c_void_p)
    connect_eager_tensors(eager_tensor, handle_of.value or 0, api.EagerContext._plain_tensor_in, has_no_tape)


@functools.cache
def eager_tensor_maker() -> Callable[[int, bool], Any]:
    """It takes over the TFE_TensorHandle at an address. The flag says whether that is packed."""
    return _exported("_Z21EagerTensorFromHandleP16TFE_TensorHandleb", ctypes.py_object, ctypes.c_void_p, ctypes.c_bool)


def current_context() -> Any:
    return _context_getter()()


@functools.cache
def _context_getter() -> Any:
    with _expecting():
        return _module("eager.context").context


def seeding() -> object:
    """Each `tf.random.set_seed` makes it another object."""
    return getattr(current_context(), "_rng", None)


def function_config() -> bytes:
    """The serialised ConfigProto with which this thread calls a `tf.function` now."""
    with _expecting():
        return bytes(current_context().function_call_options.config_proto_serialized)


def session_and_iterator_classes() -> tuple[Any, Any]:
    with _expecting():
        return _module("client.session").BaseSession, _module("data.ops.iterator_ops").OwnedIterator


def is_context(value: object) -> bool:
    with _expecting():
        return isinstance(value, _module("eager.context").Context)


def eager_context_of(context: Any) -> Any:
    """An EagerContext, which keeps `context` alive."""
    context.ensure_initialized()
    with _expecting():
        capsule = context._handle
        name = b"TFE_Context" if capsules.name_of(capsule) else None  # Older releases give it none.
        opaque = api.TFE_Context.from_address(capsules.address_in(capsule, name))
    opaque._tf_ref.keep((context, capsule))
    return api.EagerContext._behind(opaque)


def c_graph_of(graph: Any) -> Any:
    """A TF_Graph, which keeps `graph` alive. Only the description of a new op tells where it is."""
    with _expecting():
        session = _module("client.pywrap_tf_session")
        _require_pybind_layout()
        with graph._c_graph.get() as c_graph:
            address = _pybind_pointer(session.TF_NewOperation(c_graph, "NoOp", "tfraw"))
    with api.TF_OperationDescription.from_address(address, owned=True) as never_finished:
        address = never_finished.graph().address()
    found = api.TF_Graph.from_address(address)
    found._tf_ref.keep(graph)
    return found


def _pybind_pointer(instance: object) -> int:
    """The C++ object of a pybind11 instance, which `_require_pybind_layout` has shown to follow Python's header."""
    return ctypes.c_size_t.from_address(id(instance) + object.__basicsize__).value


@functools.cache
def _require_pybind_layout() -> None:
    """pybind11 has no call for this in every release. So values are put in one of its objects, and looked for."""
    probe = _module("client.pywrap_tf_session").TF_Output()
    for index in _PROBE_INDICES:
        probe.index = index
        found = _read_or_raise(_pybind_pointer(probe) + api.TF_Output.offsetof("index"), ctypes.sizeof(ctypes.c_int))
        if int.from_bytes(found, sys.byteorder) != index:
            raise _unknown("its pybind11 keeps C++ objects in another place")


def _read_or_raise(address: int, size: int) -> bytes:
    """The kernel reads the memory, so a wrong address is an OSError."""
    source, sink = os.pipe()
    try:
        os.write(sink, (ctypes.c_char * size).from_address(address))
        return os.read(source, size)
    finally:
        os.close(source)
        os.close(sink)
