"""Fills a message from keywords. Python's protobuf does the work, so its rules and its errors apply."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from google.protobuf import message_factory

from tfraw.mixins.python_messages import python_class

Adapter = Callable[[Any], Any]


def fill(message: Any, fields: Mapping[str, Any]) -> None:
    if not message.ParsePartialFromString(_made(python_class(message), fields).SerializePartialToString()):
        raise ValueError(f"these fields make a {message.GetTypeName()} that is too large, or nested too deeply")


def _made(cls: Any, value: Any) -> Any:
    """A Python message of this class, from a dict or from a message: ours, or one of another descriptor pool."""
    if type(value) is dict or isinstance(value, Mapping):
        fields, adapters = dict(value), _adapters(cls)
        for name, each in value.items():
            if name in adapters and each is not None:
                fields[name] = adapters[name](each)
        try:
            return cls(**fields)
        except (TypeError, ValueError):
            _name_the_wrong_field(cls, fields)
            raise
    if isinstance(value, cls):
        return value
    wanted, is_ours = cls.DESCRIPTOR, hasattr(value, "GetTypeName")
    given = value.GetTypeName() if is_ours else getattr(getattr(value, "DESCRIPTOR", None), "full_name", None)
    if given != wanted.full_name:
        raise TypeError(f"expected a {wanted.full_name} or a dict, got {given or type(value).__name__}")
    return cls.FromString(value.SerializeAsString() if is_ours else value.SerializeToString())


def _name_the_wrong_field(cls: Any, fields: Mapping[str, Any]) -> None:
    """Most of protobuf's errors do not."""
    for name in (name for name in fields if name in cls.DESCRIPTOR.fields_by_name):
        try:
            cls(**{name: fields[name]})
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"{cls.DESCRIPTOR.name}.{name}: {error}") from None


@functools.cache
def _adapters(cls: Any) -> dict[str, Adapter]:
    """For each field whose values Python's protobuf does not take as they are."""
    found = {field.name: _adapter(field) for field in cls.DESCRIPTOR.fields}
    return {name: adapter for name, adapter in found.items() if adapter}


def _adapter(field: Any) -> Adapter | None:
    is_map = field.message_type and field.message_type.GetOptions().map_entry
    element = field.message_type.fields_by_name["value"] if is_map else field
    cls = element.message_type and message_factory.GetMessageClass(element.message_type)

    def message(value: Any) -> Any:
        try:
            return _made(cls, value)
        except TypeError as error:
            raise TypeError(f"{element.name}: {error}") from None

    def mapping(value: Any) -> Any:
        if not hasattr(value, "items"):
            raise TypeError(f"{field.full_name} takes a mapping, not a {type(value).__name__}")
        return {key: message(each) if cls else each for key, each in value.items()}

    def repeated(value: Any) -> Any:
        # Protobuf would split a string.
        if type(value) is not list and (isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)):
            raise TypeError(f"{field.full_name} takes a list, not a {type(value).__name__}")
        return list(map(message, value) if cls else value)

    is_repeated = field.is_repeated if hasattr(field, "is_repeated") else field.label == field.LABEL_REPEATED
    return mapping if is_map else repeated if is_repeated else message if cls else None
