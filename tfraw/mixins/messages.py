"""Protobuf messages: exchange with the Python protobuf package, text format, and pickling."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from tfraw._engine.conversions import to_bytes
from tfraw._engine.generated import Generated
from tfraw._engine.registry import api, resolve
from tfraw.pointers import Pointer

if TYPE_CHECKING:
    from typing_extensions import Self


class Message(Generated):
    __slots__ = ()
    _takes_keywords = True

    def _init_fields(self, values: tuple[Any, ...], named: Mapping[str, Any]) -> None:
        if values:
            raise TypeError(f"a {type(self).__name__} takes its fields by keyword, and nothing else beside them")
        self._generated_class.__init__(self)
        _filler()(self, named)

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
        api.ParseTextFormat(to_bytes(text).decode("utf-8-sig", "surrogateescape"), message)
        return message

    def to_text(self) -> str:
        return str(api.PrintTextFormat(self))

    def to_python(self: Any) -> Any:
        """A copy as a message of the Python protobuf package."""
        from tfraw.mixins.python_messages import python_class

        return python_class(self).FromString(self.SerializeAsString())

    def __eq__(self, other: object) -> bool:
        """Whether `other`, ours or Python's, is a message of this type with equal fields."""
        if not isinstance(other, Message):
            if Message._rank_source(other, True) is None:
                return NotImplemented
            other = Message._from_source(other)
        return bool(api.HaveSameFields(self, other))

    def same_value(self, other: Any) -> bool:
        return self.__eq__(other) is True

    def __repr__(self) -> str:
        return (
            Pointer.__repr__(self)
            if self._unusable()
            else f"<{type(self).__name__} {api.StartOfTextFormat(self, 200)[:200].rstrip()}>"
        )

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return (self.FromString, (self.SerializeAsString(),))

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        name = getattr(getattr(type(value), "DESCRIPTOR", None), "full_name", None)
        twin = _class_named(name) if isinstance(name, str) else None
        return twin.__mro__.index(cls) if twin is not None and issubclass(twin, cls) else None

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        return _class_named(value.DESCRIPTOR.full_name).FromString(value.SerializeToString())


@functools.cache
def _filler() -> Any:
    """Importing Python's protobuf takes longer than all of tfraw."""
    from tfraw.mixins.message_fields import fill

    return fill


@functools.cache
def _class_named(full_name: str) -> Any:
    """The generated class for a protobuf type, or None. C++ spells `tensorflow.OpDef.ArgDef` as `OpDef_ArgDef`."""
    parts = full_name.split(".")
    for first, split in itertools.combinations_with_replacement(range(len(parts)), 2):
        try:
            cls = resolve(".".join([*parts[first:split], "_".join(parts[split:])]))
        except AttributeError:
            continue
        if isinstance(cls, type) and issubclass(cls, Message) and cls._native.copy:
            make: Any = cls
            if make().GetTypeName() == full_name:
                return cls
    return None
