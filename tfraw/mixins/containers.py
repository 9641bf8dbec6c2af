"""JavaCPP's methods and Python's protocols for the generated containers."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar, overload

from tfraw._engine.accepts import Accepts
from tfraw._engine.generated import Generated
from tfraw._engine.registry import resolve
from tfraw.mixins import bulk
from tfraw.mixins.removals import removing
from tfraw.pointers import Pointer
from tfraw.pointers.accounting import unscoped
from tfraw_ffi import plans
from tfraw_ffi._native import has_other_views

if TYPE_CHECKING:
    from typing_extensions import Self

    from tfraw._engine.overloads import Overloads

In = TypeVar("In")
Out = TypeVar("Out")
Key = TypeVar("Key")
_ABSENT: Any = object()
_SHOWN = 8
_REMOVED = "was invalidated by a removal from its container"


def _worst(parts: Iterable[Accepts], values: Iterable[Any], exact: bool) -> int | None:
    """The rank of a collection. Its type alone does not tell, so without `exact` any will do."""
    if not exact:
        return 0
    ranks = [part.rank(value) for part, value in zip(parts, values, strict=False)]
    return None if None in ranks else max(filter(None, ranks), default=0)


def _assign(container: Any, place: Any, old: Any, value: Any) -> None:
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


def _track_removals(cls: Any, name: str, places: Callable[[Any, Any], Iterable[Any]]) -> None:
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


class _Collection(Generated):
    __slots__ = ()

    @classmethod
    def _holds_objects(cls, part: int) -> bool:
        """As opposed to numbers, strings, pointers or boxes."""
        wanted = cls._native.parts[part] if cls._native.parts else None
        if wanted is None or wanted.nullable or not isinstance(wanted.passing, plans.Object | plans.Convertible):
            return False
        return not hasattr(resolve(wanted.passing.cls), "_unbox")

    def __len__(self: Any) -> int:
        return int(self.size())

    def __bool__(self) -> bool:
        return self._unusable() is None and len(self) > 0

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


class Cursor:
    """JavaCPP's nested `Iterator`. It counts from the start, so it can never dangle."""

    def __init__(self, collection: Any, index: int) -> None:
        self._collection, self.index = collection, index
        self._items = collection if isinstance(collection, Vector) else list(collection)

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


def _is_sequence(value: object) -> bool:
    if isinstance(value, str | bytes | bytearray | memoryview):
        return False
    return isinstance(value, Sequence | Vector) or (hasattr(value, "__array__") and getattr(value, "ndim", 0) > 0)


class Vector(_Collection, Generic[In, Out]):
    __slots__ = ()
    _is_stable = False

    @overload
    def get(self) -> list[Out]: ...
    @overload
    def get(self, i: int) -> Out: ...
    def get(self: Any, i: int = _ABSENT) -> Any:
        """The element at `i`, as a view if it is an object; or, without `i`, a list of them all."""
        return list(self) if i is _ABSENT else self._get(i)

    def put(self, *arguments: Any) -> Self:
        """`put(i, value)` sets one element; `put(values)` replaces them all."""
        if len(arguments) == 2 and isinstance(arguments[0], int):
            self[arguments[0]] = arguments[1]
        else:
            self[:] = arguments[0] if len(arguments) == 1 and _is_sequence(arguments[0]) else arguments
        return self

    @overload
    def __getitem__(self, index: int) -> Out: ...
    @overload
    def __getitem__(self, index: slice) -> list[Out]: ...
    def __getitem__(self: Any, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self._get(i) for i in range(len(self))[index]]
        return self._get(self._from_end(index))

    def __iter__(self: Any) -> Iterator[Out]:
        index = 0
        while index < self.size():
            yield self._get(index)
            index += 1

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, Vector | list | tuple) else NotImplemented

    def _end_views_of(self: Any, index: int, reason: str) -> None:
        self._get(index)._tf_ref.retire(reason)

    def _places(self) -> range:
        return range(len(self))

    @classmethod
    def _complete(cls: Any) -> None:
        def removed(self: Any, n: Any) -> range:
            return range(max(n, 0), len(self)) if isinstance(n, int) else range(0)

        _track_removals(cls, "resize", removed)
        bulk.accelerate(cls)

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
        last: Out = self._release(len(self) - 1) if hasattr(self, "_release") else self._from_source([self[-1]])[0]
        del self[-1]
        return last

    def insert(self: Any, position: int | Cursor, value: In) -> Cursor:
        index = position.index if isinstance(position, Cursor) else self._from_end(position)
        if not 0 <= index <= len(self):
            raise IndexError(f"index {index} is out of range for size {len(self)}")
        if index == len(self):
            self.append(value)
        else:
            self[index:index] = [value]
        return Cursor(self, index)

    def erase(self, position: int | Cursor) -> Cursor:
        index = position.index if isinstance(position, Cursor) else position
        del self[index]
        return Cursor(self, index)

    def first(self: Any, i: int, value: Any = _ABSENT) -> Any:
        """Of a vector of pairs: get or set the first half of element `i`."""
        if value is _ABSENT:
            return self[i].first()
        self[i].first(value)
        return self

    def second(self: Any, i: int, value: Any = _ABSENT) -> Any:
        if value is _ABSENT:
            return self[i].second()
        self[i].second(value)
        return self

    def __setitem__(self: Any, index: Any, value: Any) -> None:
        if not isinstance(index, slice):
            index = self._from_end(index)
            with removing(self, [index]):
                _assign(self, index, self._get(index) if self._holds_objects(0) else None, value)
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
        part = cls._native.parts[0] if cls._native.parts else None
        return part is not None and part.nullable and isinstance(part.passing, plans.Object)

    def _init_otherwise(self: Any, arguments: tuple[Any, ...], constructors: Overloads | None) -> bool:
        """From a size, from a sequence, or from the values themselves."""
        only = arguments[0] if len(arguments) == 1 else None
        if type(only) is Pointer:
            return Generated._init_otherwise(self, arguments, constructors)
        self._generated_class.__init__(self)
        if type(only) is int:
            self.resize(only)
        elif len(arguments) == 2 and self._is_pairs() and all(isinstance(half, list) for half in arguments):
            self.extend(zip(*arguments, strict=True))
        else:
            self.extend(only if isinstance(only, Iterator) or _is_sequence(only) else arguments)
        return True

    @classmethod
    def _is_pairs(cls) -> bool:
        passing = cls._native.parts[0].passing
        return issubclass(resolve(passing.cls), Pair) if hasattr(passing, "cls") else False

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        return (
            _worst(itertools.repeat(cls._native.parts[0]), bulk.extremes(value) if exact else value, exact)
            if _is_sequence(value) and cls._native.parts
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
        self._become(self._from_source(only if _is_sequence(only) else arguments))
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


class Map(_Collection, Generic[Key, In, Out]):
    __slots__ = ()

    def get(self: Any, key: Key) -> Out:
        """As in C++ and JavaCPP, this adds a missing key to a writable map. `map[key]` raises KeyError instead."""
        if self._tf_writable and key not in self:
            self._add(key)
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

    def values(self) -> list[Out]:
        return [self[key] for key in self]

    def items(self) -> list[tuple[Key, Out]]:
        return [(key, self[key]) for key in self]

    def __iter__(self) -> Iterator[Key]:
        return iter(self.keys())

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
            _assign(self, key, self._at(key) if self._holds_objects(1) and key in self else None, value)

    def _present(self, key: Key) -> Iterator[Key]:
        return filter(self.__contains__, [key])

    _places = keys

    @classmethod
    def _complete(cls: Any) -> None:
        _track_removals(cls, "erase", cls._present)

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
        return _worst(cls._native.parts * len(value), (half for item in value.items() for half in item), exact)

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


class Set(_Collection, Generic[Key]):
    __slots__ = ()

    def add(self: Any, key: Key) -> None:
        self.insert(key)

    clear = Map.clear
    __contains__ = Map.__contains__

    def __iter__(self: Any) -> Iterator[Key]:
        yield from self._keys()

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        is_collection = isinstance(value, AbstractSet | Set) or _is_sequence(value)
        return (
            _worst(itertools.repeat(cls._native.parts[0]), value, exact)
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


class Tuple(Generated, Generic[Out]):
    __slots__ = ()

    def __len__(self) -> int:
        return len(self._native.parts)

    def __iter__(self) -> Iterator[Out]:
        return (getattr(self, f"_get{index}")() for index in range(len(self)))

    def __getitem__(self, index: Any) -> Out:
        element: Out = tuple(self)[index]
        return element

    get = __getitem__

    def release(self: Any, index: int) -> Out:
        """Take over the object of the unique pointer at `index`, which leaves a null there."""
        if not hasattr(self, f"_release{index}"):
            raise TypeError(f"element {index} of a {type(self).__name__} is no unique pointer")
        owner: Out = getattr(self, f"_release{index}")()
        return owner

    def __eq__(self, other: object) -> bool:
        return tuple(self) == tuple(other) if isinstance(other, Tuple | tuple) else NotImplemented

    def __repr__(self) -> str:
        return Pointer.__repr__(self) if self._unusable() else f"<{type(self).__name__} {tuple(self)!r}>"

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        if not isinstance(value, tuple | list | Tuple) or (exact and len(value) != len(cls._native.parts)):
            return None
        return _worst(cls._native.parts, value, exact)

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        if len(value) != len(cls._native.parts):
            raise TypeError(f"a {cls.__name__} has {len(cls._native.parts)} elements, not {len(value)}")
        return cls(*value)


class Pair(Tuple[Out]):
    __slots__ = ()

    def __iter__(self: Any) -> Iterator[Out]:
        return iter((self.first(), self.second()))

    def put(self, *halves: Any) -> Self:
        """`put(first, second)`, or `put(pair)`."""
        pair: Any = self
        first, second = halves[0] if len(halves) == 1 else halves
        pair.first(first).second(second)
        return self


class Range(Generated):
    """A class with `begin()` and `end()`."""

    __slots__ = ()

    def __iter__(self: Any) -> Iterator[Any]:
        if hasattr(self, "_item"):
            return iter([self._item(i) for i in range(self._count())])
        cursor, end = self.begin(), self.end()
        if not hasattr(cursor, "increment"):
            raise TypeError(f"the iterators of {type(self).__name__} are not bound")
        # Gathered at once, since changing the container would leave the C++ iterators dangling.
        items = []
        while cursor != end:
            items.append(cursor.multiply())
            cursor.increment()
        return iter(items)


class Indexed(Generated):
    """A class with `size()` and `operator[]`."""

    __slots__ = ()

    def __len__(self: Any) -> int:
        return int(self.size())

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))
