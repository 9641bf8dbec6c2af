"""Immutable records that cost nothing to define.

Every program that uses tfraw imports the types of the call table. With these that takes 3 ms. As msgspec structs it
would take 14 ms, nearly all to import msgspec, where importing tfraw and its table takes about 50 ms.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from typing_extensions import Self, dataclass_transform
else:

    def dataclass_transform(**_):
        return lambda cls: cls


@dataclass_transform(frozen_default=True)
class Frozen:
    """Its fields are its annotations, as for a dataclass. Records are equal if their types and fields are."""

    __match_args__: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls) -> None:
        cls.__match_args__ = tuple(cls.__annotations__)  # type: ignore[misc]

    def __init__(self, *values: Any, **named: Any) -> None:
        vars(self).update(zip(self.__match_args__, values, strict=False), **named)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a {type(self).__name__} is frozen")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frozen) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.stated().items())})"

    def but(self, **changes: Any) -> Self:
        return type(self)(**{**vars(self), **changes})

    def stated(self) -> dict[str, Any]:
        """The fields that do not have their defaults."""
        given, defaults = vars(self), vars(type(self))
        return {
            name: given[name]
            for name in self.__match_args__
            if name in given and (name not in defaults or given[name] != defaults[name])
        }

    def _identity(self) -> tuple[object, ...]:
        return (type(self), *(getattr(self, name) for name in self.__match_args__))
