"""Python values as an op's attributes, by the types that its OpDef declares."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tfraw.mixins.dtypes import as_data_type
from tfraw.pointers import Pointer
from tfraw.runtime.registry import api

_FIELDS = {"string": "s", "int": "i", "float": "f", "bool": "b", "type": "type"}


def set_attr(target: Any, attr_type: str, value: Any, dtype: Any = None) -> None:
    """Fills the AttrValue `target`. `attr_type` is as in an OpDef, such as `list(int)`. `dtype` is for a tensor."""
    if isinstance(value, api.AttrValue):
        target.CopyFrom(value)
    elif attr_type.startswith("list("):
        if isinstance(value, str | bytes) or not isinstance(value, Iterable):
            raise TypeError(f"expected a list, got {type(value).__name__}")
        items = target.mutable_list()
        for item in value:
            _store(items, attr_type[5:-1], item, in_list=True)
    elif attr_type == "tensor" and not isinstance(value, Pointer):
        _store(target, attr_type, api.Tensor.from_value(value, dtype), in_list=False)
    else:
        _store(target, attr_type, value, in_list=False)


def _store(message: Any, kind: str, value: Any, in_list: bool) -> None:
    if kind in _FIELDS:
        store = getattr(message, f"{'add' if in_list else 'set'}_{_FIELDS[kind]}")
        store(as_data_type(value) if kind == "type" else value)
        return
    part = getattr(message, f"{'add' if in_list else 'mutable'}_{kind}")()
    if kind == "shape":
        _as_shape(value).AsProto(part)
    elif isinstance(value, api.TensorProto):
        part.CopyFrom(value)
    else:
        (value if isinstance(value, api.Tensor) else api.Tensor.from_value(value)).AsProtoTensorContent(part)


def _as_shape(value: Any) -> Any:
    if isinstance(value, Pointer) and hasattr(value, "AsProto"):
        return value
    if value is None:
        return api.PartialTensorShape()
    return api.PartialTensorShape([-1 if size is None else size for size in value])
