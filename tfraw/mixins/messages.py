"""Protobuf messages: exchange with the Python protobuf package, text format, and pickling."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tfraw.pointers import Pointer
from tfraw.runtime.generated import Generated
from tfraw.runtime.registry import api

if TYPE_CHECKING:
    from typing_extensions import Self

_type_names: dict[type, str | None] = {}


class Message(Generated):
    __slots__ = ()

    @classmethod
    def FromString(cls, data: bytes) -> Self:
        """A new message from its serialised form. Raises ValueError if `data` is not one."""
        message: Any = cls()
        if not message.ParseFromString(data):
            raise ValueError(f"these bytes are not a serialised {message.GetTypeName()}")
        parsed: Self = message
        return parsed

    @classmethod
    def from_text(cls, text: str) -> Self:
        """A new message from protobuf's text format. Raises ValueError, with the line, if `text` is not one."""
        message = cls()
        api.ParseTextFormat(text, message)
        return message

    def to_text(self) -> str:
        return str(api.PrintTextFormat(self))

    def to_python(self: Any) -> Any:
        """A copy as a message of the Python protobuf package."""
        from tfraw.mixins.python_messages import python_class

        return python_class(self).FromString(self.SerializeAsString())

    def __repr__(self) -> str:
        return (
            Pointer.__repr__(self)
            if self._unusable()
            else f"<{type(self).__name__} {' '.join(self.to_text().split())[:200]}>"
        )

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return (self.FromString, (self.SerializeAsString(),))

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        name = getattr(getattr(type(value), "DESCRIPTOR", None), "full_name", None)
        if name is not None and cls not in _type_names:
            make: Any = cls
            _type_names[cls] = make().GetTypeName() if cls._native.copy else None
        return 0 if name is not None and name == _type_names[cls] else None

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        return cls.FromString(value.SerializeToString())
