"""An op's attributes to and from Python values, by the types that its OpDef declares."""

from __future__ import annotations

import numbers
import operator
import os
import struct
from collections.abc import Callable, Iterable
from typing import Any

from tfraw._engine.registry import api
from tfraw.mixins import arrays
from tfraw.mixins.dtypes import as_data_type, numpy_dtype
from tfraw.pointers import Pointer

# Where an AttrValue keeps each scalar type. The field of a message has the name of its type.
_FIELDS = {"string": "s", "int": "i", "float": "f", "bool": "b", "type": "type"}


def is_list(arg: Any) -> bool:
    """Whether an OpDef's input or output stands for several tensors."""
    return bool(arg.number_attr() or arg.type_list_attr())


def has_one_output(op_def: Any) -> bool:
    return op_def.output_arg_size() == 1 and not is_list(op_def.output_arg(0))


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
    elif attr_type == "tensor" and not isinstance(value, Pointer) and not message_type(value):
        _store(target, attr_type, api.Tensor.from_value(value, dtype), in_list=False)
    else:
        _store(target, attr_type, value, in_list=False)


def _store(message: Any, kind: str, value: Any, in_list: bool) -> None:
    if kind in _FIELDS:
        store = getattr(message, f"{'add' if in_list else 'set'}_{_FIELDS[kind]}")
        store(_as_scalar(kind, value))
        return
    part = getattr(message, f"{'add' if in_list else 'mutable'}_{kind}")()
    if kind == "func" or message_type(value):
        part.CopyFrom(value)
    elif kind == "shape":
        _as_shape(value).AsProto(part)
    else:
        (value if isinstance(value, api.Tensor) else api.Tensor.from_value(value)).AsProtoTensorContent(part)


def message_type(value: Any) -> str:
    """Such as `tensorflow.GraphDef`, for one of tfraw's messages or one of Python's. Else it is empty."""
    name = value.GetTypeName() if hasattr(value, "GetTypeName") else None
    return str(name or getattr(getattr(value, "DESCRIPTOR", None), "full_name", ""))


def _as_scalar(kind: str, value: Any) -> Any:
    if kind == "type":
        return as_data_type(value)
    if kind == "float" and isinstance(value, numbers.Real):
        struct.pack("<f", value)  # It raises OverflowError for what would become infinite.
    return os.fsencode(value) if isinstance(value, os.PathLike) else value


def _as_shape(value: Any) -> Any:
    if isinstance(value, Pointer) and hasattr(value, "AsProto"):
        return value
    if value is None or getattr(value, "rank", 0) is None:
        return api.PartialTensorShape()
    sizes = [value] if isinstance(value, numbers.Integral) else value
    return api.PartialTensorShape([-1 if size is None else operator.index(size) for size in sizes])


def shape_from(proto: Any) -> tuple[int | None, ...] | None:
    """None stands for an unknown size or rank."""
    return None if proto.unknown_rank() else tuple(dim.size() if dim.size() >= 0 else None for dim in proto.dim())


def tensor_from(proto: Any, what: str) -> Any:
    tensor = api.Tensor()
    if not tensor.FromProto(proto):
        raise ValueError(f"{what} is not a valid tensor")
    return tensor


_TO_PYTHON: dict[str, Callable[[Any], Any]] = {
    "string": lambda data: data.decode("utf-8", "surrogateescape"),
    "int": int,
    "float": float,
    "bool": bool,
    "type": numpy_dtype,
    "shape": shape_from,
    "tensor": lambda proto: arrays.view(tensor_from(proto, "an attribute")),
    "func": lambda function: function.name(),
}


def attr_value(value: Any, attr_type: str) -> Any:
    """The Python value of the AttrValue `value`."""
    kind = attr_type.removeprefix("list(").removesuffix(")")
    field, convert = _FIELDS.get(kind, kind), _TO_PYTHON[kind]
    if attr_type.startswith("list("):
        return [convert(item) for item in getattr(value.list(), field)()]
    return convert(getattr(value, field)())
