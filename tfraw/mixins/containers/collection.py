"""What vectors, maps and sets have in common."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from tfraw._engine.accepts import Accepts
from tfraw._engine.generated import Generated
from tfraw._engine.registry import resolve
from tfraw.mixins.removals import removing
from tfraw.pointers import Pointer, state
from tfraw.pointers.accounting import unscoped
from tfraw_ffi import plans
from tfraw_ffi._native import has_other_views

if TYPE_CHECKING:
    from typing_extensions import Self


In = TypeVar("In")
Out = TypeVar("Out")
Key = TypeVar("Key")
ABSENT: Any = object()
_SHOWN = 8


def worst_rank(parts: Iterable[Accepts], values: Iterable[Any], exact: bool) -> int | None:
    """The rank of a collection. Its type alone does not tell, so without `exact` any will do."""
    if not exact:
        return 0
    ranks = [part.rank(value) for part, value in zip(parts, values, strict=False)]
    return None if None in ranks else max(filter(None, ranks), default=0)


def assign(container: Any, place: Any, old: Any, value: Any) -> None:
    """In `a[0], a[1] = a[1], a[0]` the second value is a view of what the first assignment overwrites. So the views
    of an overwritten element get a copy of it, which serves in their place in a later assignment."""
    if isinstance(value, Pointer) and value._tf_ref.death and value._tf_ref.successor is not None:
        value = value._tf_ref.successor
    if not (isinstance(old, Generated) and old._native.copy and has_other_views(old)):
        container._put(place, value)
        return
    with unscoped():
        copy = Pointer.__copy__(old)
    old._tf_ref.bequeath(copy)
    try:
        container._put(place, value)
    finally:
        old._tf_ref.bequeath(None)  # For the views that live on, as all do if it fails.


def track_removals(cls: Any, name: str, places: Callable[[Any, Any], Iterable[Any]]) -> None:
    """For a generated method of one argument."""
    if not callable(method := vars(cls).get(name)):
        return

    @functools.wraps(method, updated=())
    def tracked(self: Any, /, *arguments: Any, **named: Any) -> Any:
        given = (*arguments, *named.values())
        if len(given) != 1 or not self._tf_ref.holds:
            return method(self, *arguments, **named)
        with removing(self, places(self, *given)):
            return method(self, *arguments, **named)

    setattr(cls, name, tracked)


class Sized(Generated):
    """It has `size()`, and is false while it is empty."""

    __slots__ = ()

    def __len__(self: Any) -> int:
        return int(self.size())

    def __bool__(self) -> bool:
        return not state.has_ended(self) and len(self) > 0


class Collection(Sized):
    __slots__ = ()

    @classmethod
    def _holds_objects(cls, part: int) -> bool:
        """As opposed to numbers, strings, pointers or boxes."""
        wanted = cls._native.parts[part] if cls._native.parts else None
        if wanted is None or wanted.nullable or not isinstance(wanted.passing, plans.Object | plans.Convertible):
            return False
        return not hasattr(resolve(wanted.passing.cls), "_unbox")

    def empty(self) -> bool:
        return len(self) == 0

    def __repr__(self: Any) -> str:
        if self._unusable():
            return Pointer.__repr__(self)
        shown = [repr(item) for item, _ in zip(self, range(_SHOWN), strict=False)] + ["..."] * (len(self) > _SHOWN)
        return f"<{type(self).__name__} [{', '.join(shown)}]>"

    def begin(self) -> Cursor:
        return Cursor(self, 0)

    def end(self) -> Cursor:
        return Cursor(self, len(self))


class Sequential(Collection):
    """Its elements are reached by index."""

    __slots__ = ()


class Cursor:
    """JavaCPP's nested `Iterator`. It counts from the start, so it can never dangle."""

    def __init__(self, collection: Any, index: int) -> None:
        self._collection, self.index = collection, index
        self._items = collection if isinstance(collection, Sequential) else list(collection)

    def increment(self) -> Self:
        self.index += 1
        return self

    def get(self) -> Any:
        return self._items[self.index]

    first = get

    def second(self) -> Any:
        return self._collection[self.get()]

    def equals(self, other: object) -> bool:
        return isinstance(other, Cursor) and self.index == other.index

    __eq__ = equals


def is_sequence(value: object) -> bool:
    if isinstance(value, str | bytes | bytearray | memoryview):
        return False
    return isinstance(value, Sequence | Sequential) or (hasattr(value, "__array__") and getattr(value, "ndim", 0) > 0)
