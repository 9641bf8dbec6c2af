"""Maps and sets."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from collections.abc import Set as AbstractSet
from functools import partial
from typing import TYPE_CHECKING, Any, Generic

from tfraw._engine.choices import with_shortcuts
from tfraw.mixins.containers import pointees
from tfraw.mixins.containers.collection import (
    ABSENT,
    Collection,
    In,
    Key,
    Out,
    assign,
    is_sequence,
    track_removals,
    worst_rank,
)
from tfraw.mixins.removals import removing
from tfraw.pointers import Pointer
from tfraw_ffi._native import or_else, then

if TYPE_CHECKING:
    from typing_extensions import Self


class Map(Collection, pointees.Pointing, Generic[Key, In, Out]):
    __slots__ = ()

    def get(self: Any, key: Key, default: Any = None) -> Out | Any:
        """The value at `key`, or else `default`. Unlike JavaCPP's, it never adds the key: `setdefault` does."""
        if key not in self:
            return default
        return self[key]

    def setdefault(self: Any, key: Key, default: In = ABSENT) -> Out:
        """The value at `key`. If that is missing it is added first, as `default` or as C++'s `map[key]` makes it."""
        if key not in self:
            self._add(key) if default is ABSENT else self.put(key, default)
        value: Out = self[key]
        return value

    def put(self, key: Key, value: In) -> Self:  # type: ignore[override]
        self[key] = value
        return self

    def clear(self: Any) -> None:
        self._clear()
        self._tf_ref.forget()

    def keys(self: Any) -> list[Key]:
        return list(self._keys())

    def values(self: Any) -> list[Out]:
        return list(map(self._at, self._keys()))

    def items(self: Any) -> list[tuple[Key, Out]]:
        keys = list(self._keys())
        return list(zip(keys, map(self._at, keys)))  # noqa: B905  # `strict` would double the time.

    def __iter__(self: Any) -> Iterator[Key]:
        return iter(list(self._keys()))

    def __eq__(self, other: object) -> bool:
        return dict(self.items()) == dict(other.items()) if isinstance(other, Mapping | Map) else NotImplemented

    def __contains__(self: Any, key: object) -> bool:
        return self._native.parts[0].rank(key) is not None and self.count(key) > 0

    def __getitem__(self: Any, key: Any) -> Out:
        try:
            value: Out = self._at(key)
        except KeyError:
            raise KeyError(key) from None
        return value

    def __setitem__(self: Any, key: Key, value: In) -> None:
        with removing(self, self._present(key)):
            assign(self, key, self._at(key) if self._holds_objects(1) and key in self else None, value)

    def _present(self, key: Key) -> Iterator[Key]:
        return filter(self.__contains__, [key])

    _places = keys

    @classmethod
    def _complete(cls: Any) -> None:
        track_removals(cls, "erase", cls._present)
        _add_shortcut_to_count(cls)
        pointees.equip(cls, "_at")
        if callable(at := vars(cls).get("_at")):
            cls.__getitem__ = with_shortcuts(Map.__getitem__, lambda *_: partial(or_else, at, Map.__getitem__))
        if callable(add := vars(cls).get("_add_and_get")):
            adding = partial(or_else, add, Map.setdefault)
            cls.setdefault = with_shortcuts(Map.setdefault, lambda *given: adding if len(given) == 2 else None)

    def _end_views_of(self: Any, key: Key, reason: str) -> None:
        if key in self:  # Else its memory was freed, which has ended them.
            self._at(key)._tf_ref.retire(reason)

    def __delitem__(self: Any, key: Key) -> None:
        self[key]  # Raises KeyError.
        self.erase(key)

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        if not isinstance(value, Mapping | Map) or not cls._native.parts:
            return None
        return worst_rank(cls._native.parts * len(value), (half for item in value.items() for half in item), exact)

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        new: Any = cls()
        for key, item in value.items():
            new[key] = item
        return new

    def _write_to(self: Any, target: dict[Any, Any]) -> None:
        target.clear()
        target.update(((key, self._release(key)) for key in self) if hasattr(self, "_release") else self.items())

    def release(self: Any, key: Key) -> Out:
        """Of a map to unique pointers: take over the object at `key`, which leaves a null there."""
        if not hasattr(self, "_release"):
            raise TypeError(f"the values of a {type(self).__name__} are not unique pointers")
        owner: Out = self._release(key)
        return owner


def _add_shortcut_to_count(cls: Any) -> None:
    def shortcut(container: Any, key: Any) -> Any:
        is_plain = not isinstance(key, Pointer) and cls._native.parts[0].rank(key) is not None
        return partial(then, cls.count, bool) if is_plain else None

    if callable(vars(cls).get("count")):
        cls.__contains__ = with_shortcuts(Map.__contains__, shortcut)


class Set(Collection, Generic[Key]):
    __slots__ = ()

    def add(self: Any, key: Key) -> None:
        self.insert(key)

    clear = Map.clear
    __contains__ = Map.__contains__
    _complete = classmethod(_add_shortcut_to_count)

    def __iter__(self: Any) -> Iterator[Key]:
        yield from self._keys()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, AbstractSet | Set):
            return NotImplemented
        return len(self) == len(other) and all(key in self for key in other)

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        is_collection = isinstance(value, AbstractSet | Set) or is_sequence(value)
        return (
            worst_rank(itertools.repeat(cls._native.parts[0]), value, exact)
            if is_collection and cls._native.parts
            else None
        )

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        new: Any = cls()
        for key in value:
            new.insert(key)
        return new

    def _write_to(self, target: Any) -> None:
        target.clear()
        (target.update if isinstance(target, set) else target.extend)(self)
