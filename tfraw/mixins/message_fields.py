"""Fills a message from keywords. Python's protobuf does the work, so its rules and its errors apply."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from google.protobuf import message_factory

from tfraw.mixins.python_messages import python_class


def fill(message: Any, fields: Mapping[str, Any]) -> None:
    if not message.ParsePartialFromString(_made(python_class(message), fields).SerializePartialToString()):
        raise ValueError(f"these fields make a {message.GetTypeName()} that is too large, or nested too deeply")


def _made(cls: Any, value: Any) -> Any:
    """A Python message of this class, from a dict or from a message: ours, or one of another descriptor pool."""
    wanted = cls.DESCRIPTOR
    if isinstance(value, Mapping):
        known = wanted.fields_by_name
        fields = {name: _adapted(known[name], each) if name in known else each for name, each in value.items()}
        try:
            return cls(**fields)
        except (TypeError, ValueError):
            _name_the_wrong_field(cls, fields)
            raise
    if isinstance(value, cls):
        return value
    is_ours = hasattr(value, "GetTypeName")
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


def _adapted(field: Any, value: Any) -> Any:
    """The value as Python's protobuf takes it for this field."""
    if value is None:
        return None
    if field.message_type and field.message_type.GetOptions().map_entry:
        if not hasattr(value, "items"):
            raise TypeError(f"{field.full_name} takes a mapping, not a {type(value).__name__}")
        return {key: _element(field.message_type.fields_by_name["value"], each) for key, each in value.items()}
    if not (field.is_repeated if hasattr(field, "is_repeated") else field.label == field.LABEL_REPEATED):
        return _element(field, value)
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):  # Protobuf would split a string.
        raise TypeError(f"{field.full_name} takes a list, not a {type(value).__name__}")
    return [_element(field, each) for each in value] if field.message_type else list(value)


def _element(field: Any, value: Any) -> Any:
    if field.message_type is None:
        return value
    try:
        return _made(message_factory.GetMessageClass(field.message_type), value)
    except TypeError as error:
        raise TypeError(f"{field.name}: {error}") from None
