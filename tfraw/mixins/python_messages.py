"""The classes of the Python protobuf package that stand for C++ messages."""

from __future__ import annotations

import contextlib
import importlib
import sys
import threading
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from tfraw._engine.registry import api

# Not the default pool, where TensorFlow's own modules add the same files if they are imported later.
_own_pool = descriptor_pool.DescriptorPool()
_classes: dict[tuple[str, bool], Any] = {}
_lock = threading.Lock()


def python_class(message: Any) -> Any:
    """TensorFlow's own class if `tensorflow` is imported, and else one made from the C++ descriptors."""
    name, has_tensorflow = key = message.GetTypeName(), "tensorflow" in sys.modules
    if key not in _classes:
        files = descriptor_pb2.FileDescriptorSet.FromString(api.SerializeDescriptors(message)).file
        _classes[key] = _published_class(name, files[-1].name, has_tensorflow) or _made_class(name, files)
    return _classes[key]


def _published_class(name: str, file_name: str, has_tensorflow: bool) -> Any:
    module = f"{file_name.removesuffix('.proto').replace('/', '.')}_pb2"
    # The wheel keeps the modules of `tsl/` and `xla/` inside its own package.
    for candidate in (module, f"tensorflow.{module}", f"tensorflow.compiler.{module}"):
        if candidate.startswith(("google.", "tensorflow.") if has_tensorflow else "google."):
            with contextlib.suppress(ModuleNotFoundError):
                pool = importlib.import_module(candidate).DESCRIPTOR.pool
                return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))
    return None


def _made_class(name: str, files: Any) -> Any:
    with _lock:
        for file in files:
            _own_pool.AddSerializedFile(file.SerializeToString())
        return message_factory.GetMessageClass(_own_pool.FindMessageTypeByName(name))
