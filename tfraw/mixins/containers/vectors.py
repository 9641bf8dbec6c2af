"""Vectors, repeated fields and arrays."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Generic, NoReturn, overload

from tfraw._engine.accepts import is_count
from tfraw._engine.choices import with_shortcuts
from tfraw._engine.generated import Generated
from tfraw._engine.registry import resolve
from tfraw.mixins import bulk
from tfraw.mixins.containers import pointees
from tfraw.mixins.containers.collection import (
    ABSENT,
    Cursor,
    In,
    Out,
    Sequential,
    assign,
    is_sequence,
    track_removals,
    worst_rank,
)
from tfraw.mixins.containers.tuples import Pair
from tfraw.mixins.removals import removing
from tfraw.pointers import Pointer

if TYPE_CHECKING:
    from typing_extensions import Self

    from tfraw._engine.overloads import Overloads


_REMOVED = "was invalidated by a removal from its container"
_FEW = 8


class Vector(Sequential, pointees.Pointing, Generic[In, Out]):
    __slots__ = ()
    _is_stable = False

    @overload
    def get(self) -> list[Out]: ...
    @overload
    def get(self, i: int) -> Out: ...
    def get(self: Any, i: int = ABSENT) -> Any:
        """The element at `i`, as a view if it is an object; or, without `i`, a list of them all."""
        return list(self) if i is ABSENT else self._get(i)

    def put(self, *arguments: Any) -> Self:
        """`put(i, value)` sets one element; `put(values)` replaces them all."""
        if len(arguments) == 2 and is_count(arguments[0]):
            self[arguments[0]] = arguments[1]
        else:
            self[:] = arguments[0] if len(arguments) == 1 and is_sequence(arguments[0]) else arguments
        return self

    @overload
    def __getitem__(self, index: int) -> Out: ...
    @overload
    def __getitem__(self, index: slice) -> list[Out]: ...
    def __getitem__(self: Any, index: int | slice) -> Any:
        if isinstance(index, slice):
            places = range(len(self))[index]
            if self._item_form and places.step == 1 and len(places) > _FEW:
                return list(self.from_packed(self.packed(places.start, len(places))))
            return list(map(self._get, places))
        return self._get(self._from_end(index))

    def __iter__(self: Any) -> Iterator[Out]:
        index = 0
        while index < self.size():
            yield self._get(index)
            index += 1

    def __reversed__(self: Any) -> Iterator[Out]:
        return map(self._get, range(len(self) - 1, -1, -1))

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, Vector | list | tuple) else NotImplemented

    def _end_views_of(self: Any, index: int, reason: str) -> None:
        self._get(index)._tf_ref.retire(reason)

    def _places(self) -> range:
        return range(len(self))

    @classmethod
    def _complete(cls: Any) -> None:
        def removed(self: Any, n: Any) -> range:
            return range(max(n, 0), len(self)) if is_count(n) else range(0)

        track_removals(cls, "resize", removed)
        pointees.equip(cls, "_get")
        bulk.equip(cls)
        if callable(get := vars(cls).get("_get")):
            cls.__getitem__ = with_shortcuts(
                Vector.__getitem__, lambda _, i: get if type(i) is int and i >= 0 else None
            )
        if cls._item_form and callable(put := vars(cls).get("_put")):
            cls.__setitem__ = with_shortcuts(
                Vector.__setitem__, lambda _, i, __: put if type(i) is int and i >= 0 else None
            )

    def _from_end(self, index: int) -> int:
        index = operator.index(index)
        return index + len(self) if -len(self) <= index < 0 else index

    def append(self: Any, value: In) -> None:
        self.push_back(value)

    def extend(self: Any, values: Iterable[In]) -> None:
        if (data := bulk.packed(type(self), values)) is not None:
            self.append_packed(data)
            return
        for value in self._from_source(values) if isinstance(values, Vector) else values:
            self.push_back(value)

    def clear(self: Any) -> None:
        self._erase(0, len(self))
        self._tf_ref.restructure(_REMOVED)
        self._tf_ref.forget()

    def pop_back(self: Any) -> Out:
        """Remove the last element, and return a copy of it, or the object that it owned."""
        last: Out
        if hasattr(self, "_release"):
            last = self._release(len(self) - 1)
        else:
            last = self[-1]
            if not (isinstance(last, Pointer) and last._tf_ref.death):  # A dead pointee cannot be copied.
                last = self._from_source([last])[0]
        del self[-1]
        return last

    def insert(self: Any, position: int | Cursor, value: In) -> Cursor:
        index = position.index if isinstance(position, Cursor) else self._from_end(position)
        if not 0 <= index <= len(self):
            raise IndexError(f"index {index} is out of range for size {len(self)}")
        self.append(value)
        if index < len(self) - 1:
            self._move_last_to(index)
        return Cursor(self, index)

    def erase(self, position: int | Cursor) -> Cursor:
        index = position.index if isinstance(position, Cursor) else position
        del self[index]
        return Cursor(self, index)

    def first(self: Any, i: int, value: Any = ABSENT) -> Any:
        """Of a vector of pairs: get or set the first half of element `i`."""
        if value is ABSENT:
            return self[i].first()
        self[i].first(value)
        return self

    def second(self: Any, i: int, value: Any = ABSENT) -> Any:
        if value is ABSENT:
            return self[i].second()
        self[i].second(value)
        return self

    def __setitem__(self: Any, index: Any, value: Any) -> None:
        if not isinstance(index, slice):
            index = self._from_end(index)
            with removing(self, [index]):
                assign(self, index, self._get(index) if self._holds_objects(0) else None, value)
            return
        start, stop, step = index.indices(len(self))
        value, places = list(value), range(start, stop, step)
        if len(value) == len(places) and hasattr(self, "_put") and not self._holds_pointers():  # No other view ends.
            for place, copy in zip(places, self._from_source(value), strict=True):
                self[place] = copy
            return
        if step != 1:
            start, stop = 0, len(self)
        elements = self[start:] if start else list(self)
        elements[index if step != 1 else slice(0, max(stop - start, 0))] = value
        copies = self._from_source(elements)  # The elements are views, which the next line ends.
        self.__delitem__(slice(start, None)) if start else self.clear()
        self.extend(copies if self._item_form else iter(copies))

    def __delitem__(self: Any, index: Any) -> None:
        if isinstance(index, slice) and index.step in (None, 1) and self._holds_values():
            start, stop, _ = index.indices(len(self))
            self._erase(start, max(start, stop))
            return
        if isinstance(index, slice) and index.step in (None, 1) and self._is_stable and self._holds_objects(0):
            places, elements = range(len(self))[index], self[index]
            with removing(self, places):
                self._erase(places.start, places.start + len(places))
            for element in elements:
                element._tf_ref.retire(_REMOVED)
            return
        for i in sorted(range(len(self))[index], reverse=True) if isinstance(index, slice) else [self._from_end(index)]:
            element = self._get(i)  # Raises IndexError past the end.
            with removing(self, [i]):
                self._erase(i, i + 1)
            if self._holds_objects(0) and (self._is_stable or i == len(self)):
                element._tf_ref.retire(_REMOVED)
            elif not self._holds_pointers():
                self._tf_ref.restructure(_REMOVED)

    @classmethod
    def _holds_values(cls) -> bool:
        """Numbers, or strings of its own."""
        return hasattr(cls, "append_packed")

    @classmethod
    def _holds_pointers(cls) -> bool:
        return any(map(pointees.are_pointers, cls._native.parts))

    def _init_otherwise(self: Any, arguments: tuple[Any, ...], constructors: Overloads | None) -> bool:
        """From a size, from a sequence, or from the values themselves."""
        only = arguments[0] if len(arguments) == 1 else None
        if type(only) is Pointer:
            return Generated._init_otherwise(self, arguments, constructors)
        self._generated_class.__init__(self)
        if is_count(only):
            self.resize(only)
        elif len(arguments) == 2 and self._is_pairs() and all(isinstance(half, list) for half in arguments):
            self.extend(zip(*arguments, strict=True))
        else:
            self.extend(only if isinstance(only, Iterator) or is_sequence(only) else arguments)
        return True

    @classmethod
    def _is_pairs(cls) -> bool:
        passing = cls._native.parts[0].passing
        return issubclass(resolve(passing.cls), Pair) if hasattr(passing, "cls") else False

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        return (
            worst_rank(itertools.repeat(cls._native.parts[0]), bulk.extremes(value) if exact else value, exact)
            if is_sequence(value) and cls._native.parts
            else None
        )

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        if (data := bulk.packed(cls, value)) is not None:
            return cls.from_packed(data)  # type: ignore[attr-defined]
        vector: Any = cls()
        for item in value:
            vector.push_back(item)
        return vector

    @classmethod
    def _plain_contents(cls) -> tuple[type, Any] | None:
        """The Python collection that C can fill from one of these, and what gives the contents."""
        return None if hasattr(cls, "_release") else (list, list)

    def _write_to(self: Any, target: list[Any]) -> None:
        target[:] = map(self._release, range(len(self))) if hasattr(self, "_release") else self

    def release(self: Any, i: int) -> Out:
        """Of a vector of unique pointers: take over the object at `i`, which leaves a null there."""
        if not hasattr(self, "_release"):
            raise TypeError(f"the elements of a {type(self).__name__} are not unique pointers")
        owner: Out = self._release(self._from_end(i))
        return owner


class Array(Vector[In, Out]):
    """A `std::array`: a vector whose size cannot change."""

    __slots__ = ()

    def _fixed(self, *arguments: Any, **named: Any) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} always has {len(self)} elements")

    push_back = resize = clear = pop_back = insert = __delitem__ = _fixed

    @classmethod
    def _complete(cls) -> None:
        pass

    def __setitem__(self: Any, index: Any, value: Any) -> None:
        if not isinstance(index, slice):
            super().__setitem__(index, value)
            return
        elements = list(self)
        elements[index] = value
        for i, item in enumerate(self._from_source(elements)):
            self._put(i, item)

    def _init_otherwise(self: Any, arguments: tuple[Any, ...], constructors: Overloads | None) -> bool:
        only = arguments[0] if len(arguments) == 1 else None
        if type(only) is Pointer:
            return Generated._init_otherwise(self, arguments, constructors)
        self._become(self._from_source(only if is_sequence(only) else arguments))
        return True

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        rank = super()._rank_source(value, exact)
        return None if rank is not None and exact and len(value) != _length_of(cls._generated_class) else rank

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        array: Any = cls()
        if len(value) != len(array):
            raise ValueError(f"a {cls.__name__} has {len(array)} elements, not {len(value)}")
        for i, item in enumerate(value):
            array._put(i, item)
        return array


@functools.cache
def _length_of(array: Any) -> int:
    return len(array())


class StableVector(Vector[In, Out]):
    """Its elements stay where they are when another is removed."""

    __slots__ = ()
    _is_stable = True
