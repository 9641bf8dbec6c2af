"""The base of every wrapper."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterator
from numbers import Number
from typing import TYPE_CHECKING, Any, TypeVar, overload

from tfraw.pointers import accounting, c_memory, foreign, memory, ownership, state, views
from tfraw.pointers.base import Base
from tfraw.pointers.c_memory import MemoryFunctions
from tfraw.pointers.no_array import NoArray
from tfraw.pointers.null import NULL
from tfraw.pointers.state import State, install, refresh, state_of
from tfraw_ffi._native import Kind, own
from tfraw_ffi.c import ffi

if TYPE_CHECKING:
    from typing_extensions import Self

P = TypeVar("P", bound="Pointer")
_ABSENT: Any = object()


class _AboutClass:
    """A method whose subject is its first argument, if that is a class or a pointer, or else its receiver."""

    def __init__(self, function: Callable[..., int]) -> None:
        self._function = function

    def __get__(self, instance: object, owner: type) -> Callable[..., int]:
        @functools.wraps(self._function)
        def bound(*arguments: object) -> int:
            if arguments and isinstance(arguments[0], (type, Pointer)):
                return self._function(*arguments)
            return self._function(owner if instance is None else instance, *arguments)

        return bound


class Pointer(Base, MemoryFunctions, accounting.Accounting):
    """An address, with a position, a limit and a capacity that count elements.

    `Pointer()` is null, `Pointer(p)` casts, and `Pointer(buffer)` shares a Python buffer's memory.
    A C++ member may override any public name here, so nothing in this package calls one through an instance.
    """

    __slots__ = ("__weakref__",)
    if not TYPE_CHECKING:  # A type checker would take every wrapper for an array.
        __array__ = NoArray()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "_ctype" in vars(cls):
            # Typed pointers share a family, so that a view of any element type finds the owner of the memory.
            cls._itemsize = ffi.sizeof(cls._ctype)
            cls._tf_kind = Kind(cls, cls.__name__, Pointer._tf_kind, memory.FREE, cls._itemsize, 0)

    def __init__(self, source: object = None, /) -> None:
        if source is None or source is NULL or isinstance(source, Pointer):
            self._init_cast(source)
        elif foreign.is_foreign_pointer(source):
            foreign.init_from_address(self, source)
        elif isinstance(source, (Number, str)):
            raise TypeError("Pointer() takes a Pointer or a buffer: use Pointer.from_address(a) or BytePointer(n)")
        else:
            install(self, foreign.share_buffer(type(self), source))

    @classmethod
    def null(cls) -> Self:
        """A null pointer of this class, which a call can fill in as a `T**`."""
        return object.__new__(cls)

    @classmethod
    def cast(cls, source: Pointer | None) -> Self:
        """A view of `source` as this class. Between C++ classes it goes through C++, which checks it where it can."""
        return views.wrap(cls, views.cast(cls, source))

    @classmethod
    def array(cls, size: int) -> Self:
        """A new array of `size` default-constructed or zeroed elements."""
        p = object.__new__(cls)
        p._init_array(size)
        return p

    @classmethod
    def from_address(
        cls, address: object, *, owned: bool = False, capacity: int | None = None, deallocator: object = None
    ) -> Self:
        """Wrap an int, a cffi pointer or a `ctypes.c_void_p`, unchecked.

        With `owned`, the result releases it as its class requires (`free` for a typed pointer), or by `deallocator`.
        """
        return foreign.from_address(cls, address, owned, capacity, deallocator)

    def to_cffi(self) -> Any:
        """A cffi pointer to the current element, which keeps the memory alive: `void *`, or typed if this is."""
        if state.is_null(self):
            return ffi.cast(f"{self._ctype} *", 0)
        ref = state.current(self)
        return memory.tied(f"{self._ctype} *", int(ref), ref)

    def address(self) -> int:
        """The address of element 0, whatever the position. 0 once the pointer is null, closed or invalid."""
        if self._tf_state is None:
            ref = self._tf_ref
            return 0 if ref.death else ref.address
        return 0 if state.death_of(self) else state_of(self).address

    @overload
    def position(self) -> int: ...
    @overload
    def position(self, position: int) -> Self: ...
    def position(self, position: int | None = None) -> int | Self:
        """Get or set the index of the element that this stands for. Outside the capacity, any use raises."""
        numbers = state_of(self)
        if position is None:
            return numbers.position
        if position := operator.index(position):
            state.known_size(type(self))
        numbers.position = position
        refresh(self)
        return self

    @overload
    def limit(self) -> int: ...
    @overload
    def limit(self, limit: int) -> Self: ...
    def limit(self, limit: int | None = None) -> int | Self:
        """Get or set the index at which the data ends. 0 means unknown."""
        numbers = state_of(self)
        if limit is None:
            return numbers.limit or 0
        numbers.limit = max(0, operator.index(limit)) or None
        numbers.is_array = True
        return self

    @overload
    def capacity(self) -> int: ...
    @overload
    def capacity(self, capacity: int) -> Self: ...
    def capacity(self, capacity: int | None = None) -> int | Self:
        """Get the number of elements, or set it and the limit. 0 means unknown."""
        numbers = state_of(self)
        if capacity is None:
            return max(0, numbers.capacity or 0)
        numbers.limit = numbers.capacity = max(0, operator.index(capacity)) or None
        numbers.is_array = True
        refresh(self)
        return self

    def isNull(self: Pointer | None) -> bool:
        return self is None or self is NULL or not Pointer.address(self)  # type: ignore[comparison-overlap]

    def setNull(self) -> None:
        """Make this null. What it owns is still released later."""
        state.set_null(self)

    @_AboutClass
    def sizeof(self: Any) -> int:
        """Bytes per element of this pointer or of a class; -1 if C++ only declares it."""
        if self is Pointer:
            return int(ffi.sizeof("void *"))
        cls = self if isinstance(self, type) else type(self)
        views.require_class(cls)
        return state.size_of(cls) or -1

    @_AboutClass
    def offsetof(self: Any, member: str) -> int:
        """A field's offset in bytes. For an unknown field a pointer gives -1, and a class raises ValueError."""
        views.require_class(self if isinstance(self, type) else type(self))
        offset: int = self._native.offsetof(member) if self._native else -1
        if offset < 0 and isinstance(self, type):
            raise ValueError(f"{self.__name__} has no field {member!r} with a known offset")
        return offset

    def offsetAddress(self, i: int) -> Self:
        """Move the address by `i` elements, in place."""
        if operator.index(i) and state.has_ended(self):
            state.live(self)  # Raises.
        views.move(state_of(self), type(self), operator.index(i))
        refresh(self)
        return self

    @overload
    def getPointer(self, i: int = 0, /) -> Self: ...
    @overload
    def getPointer(self, cls: type[P], i: int = 0, /) -> P: ...
    def getPointer(self, cls: Any = 0, i: int = 0, /) -> Any:
        """A view moved by `i` elements. As another class, its position, limit and capacity are rescaled first."""
        if not isinstance(cls, type):
            cls, i = type(self), cls
        views.require_class(cls)
        return views.wrap(cls, views.move(views.cast(cls, self, rescale=True), cls, operator.index(i)))

    def equals(self, other: object) -> bool:
        if other is None or other is NULL:
            return not Pointer.address(self)
        if not isinstance(other, Pointer):
            return False
        keys = {state.key_of(type(self)), state.key_of(type(other))} - {"Pointer"}
        return len(keys) < 2 and all(get(self) == get(other) for get in (Pointer.address, Pointer.position))

    def hashCode(self) -> int:
        return (Pointer.address(self) + 2**31) % 2**32 - 2**31

    def toString(self) -> str:
        name = f"tfraw.{state.key_of(type(self))}"
        if type(self).__module__.partition(".")[0] != "tfraw":
            name = f"{type(self).__module__}.{type(self).__qualname__}"
        deallocator = ownership.get_deallocator(self)
        return (
            f"{name}[address={Pointer.address(self):#x},position={Pointer.position(self)},limit={Pointer.limit(self)},"
            f"capacity={Pointer.capacity(self)},deallocator={'null' if deallocator is None else deallocator}]"
        )

    def asByteBuffer(self) -> memoryview | None:
        """The bytes from the position to the limit, shared and kept alive. None for a null pointer."""
        return None if state.is_null(self) else foreign.memory_of(self, state.span_bytes(self))

    def asBuffer(self) -> memoryview | None:
        return Pointer.asByteBuffer(self)

    def put(self, source: Pointer, /) -> Self:
        """Copy the bytes of `source`, from its position to its limit, to this position."""
        views.require_pointer(source)
        return MemoryFunctions.memmove(self, source, state.span_bytes(source))

    def fill(self, b: int) -> Self:
        """Set every byte from the position to the limit."""
        return MemoryFunctions.memset(self, b, state.span_bytes(self))

    def zero(self) -> Self:
        return Pointer.fill(self, 0)

    def referenceCount(self) -> int:
        """Starts at 0. It is -1 if the memory is borrowed or already released."""
        return ownership.reference_count(self)

    def retainReference(self) -> Self:
        ownership.retain(self)
        return self

    def releaseReference(self) -> bool:
        """Lower the count. At 0 or below, close the owner and return True."""
        return ownership.release(self)

    def close(self) -> None:
        """End this wrapper, unless it is an owner that was retained more than once. Memory goes with its last view."""
        ownership.close(self)

    def deallocate(self, deallocate: bool = True) -> None:
        """Close the owner whatever its count. With False, only stop it from being released automatically."""
        (ownership.deallocate if deallocate else ownership.suspend)(self)

    @overload
    def deallocator(self) -> Any: ...
    @overload
    def deallocator(self, deallocator: object) -> Self: ...
    def deallocator(self, deallocator: object = _ABSENT) -> Any:
        """Get or set what runs on release: a callable of no argument or the address, or its `deallocate()`."""
        if deallocator is _ABSENT:
            return ownership.get_deallocator(self)
        ownership.set_deallocator(self, deallocator)
        return self

    @staticmethod
    def withDeallocator(p: P) -> P:
        """Release `p` by the static method `deallocate(p)` of its class."""
        views.require_pointer(p)
        cls: Any = type(p)
        found = next(vars(base)["deallocate"] for base in cls.__mro__ if "deallocate" in vars(base))
        if not isinstance(found, (staticmethod, classmethod)):
            raise RuntimeError(f"{cls.__name__} has no static method deallocate(p)")
        ownership.set_deallocator(p, lambda address: cls.deallocate(foreign.from_address(cls, address)))
        return p

    @staticmethod
    def malloc(size: int) -> Pointer | None:
        """Memory that only `free` releases, or None if there is none."""
        return _pointer_or_none(c_memory.malloc(size))

    @staticmethod
    def calloc(n: int, size: int) -> Pointer | None:
        return _pointer_or_none(c_memory.calloc(n, size))

    @staticmethod
    def realloc(p: Pointer | None, size: int) -> Pointer | None:
        """A block of the new size with `p`'s content; `p` ends. On failure None, and `p` stays."""
        return _pointer_or_none(c_memory.realloc(p, size))

    @staticmethod
    def memchr(p: Pointer, ch: int, size: int) -> Pointer | None:
        return _pointer_or_none(c_memory.memchr(p, ch, size))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        ownership.close(self)

    def __bool__(self) -> bool:
        return Pointer.address(self) != 0

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Pointer):
            return NotImplemented
        return self is other or (Pointer.address(self) != 0 and Pointer.equals(self, other))

    def __hash__(self) -> int:
        return hash((self._tf_state or state_of(self)).address)  # Unlike `address()`, it outlasts `close()`.

    def __repr__(self) -> str:
        numbers = state_of(self)
        name = type(self).__qualname__
        if death := state.death_of(self):
            return f"<{name} that {death}>"
        owner = ownership.owner_of(self)
        notes = [f"{name} at {numbers.address:#x}", "owner" if owner is self else "view"]
        if not numbers.writable:
            notes.append("read-only")
        if numbers.is_array or numbers.position:
            notes.append(f"position={numbers.position} limit={Pointer.limit(self)} capacity={Pointer.capacity(self)}")
        return f"<{', '.join(notes)}>"

    def __len__(self) -> int:
        return self._length()

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            start, stop, step = index.indices(self._length())
            if step != 1:
                raise ValueError("a slice of a pointer is a view, so its step must be 1")
            return views.part(self, start, max(0, stop - start), is_array=True)
        return self._element(self._resolve(index))

    def __iter__(self) -> Iterator[Any]:
        return map(self._element, range(self._length()))

    def __copy__(self) -> Self:
        native, ref = self._native, state.current(self)
        if not native or not native.copy or ref.peer is not None:
            raise TypeError(f"cannot copy a {type(self).__name__}: it has no C++ copy constructor")
        if state_of(self).is_array:
            raise TypeError(f"cannot copy an array of {type(self).__name__}: copy its elements")
        new: Self = own(self._tf_kind, native.copy(ref), True, object.__new__(type(self)))
        new._tf_ref.inherit(ref, True)
        if hasattr(self, "__dict__"):
            vars(new).update(vars(self))
        return new

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        import copy

        new = memo[id(self)] = self.__copy__()
        if hasattr(self, "__dict__"):
            vars(new).update(copy.deepcopy(vars(self), memo))
        return new

    def __reduce__(self) -> str | tuple[Any, ...]:
        raise TypeError(f"cannot pickle a {type(self).__name__}: its address means nothing in another process")

    def _length(self) -> int:
        if self._native and not state_of(self).is_array:
            raise TypeError(f"this {type(self).__name__} is a single object, not an array")
        state.locate(self, 0, 0)
        length = state.remaining(self)
        if length is None:
            raise TypeError(f"the length of this {type(self).__name__} is unknown: set it with capacity(n)")
        return length

    def _resolve(self, index: int) -> int:
        """A Python index, as a distance from the position."""
        index = operator.index(index)
        if index >= 0 and not self._native and ((length := state.remaining(self)) is None or index < length):
            return index
        length = self._length()
        if not -length <= index < length:
            raise IndexError(f"index {index} is outside this {type(self).__name__} of length {length}")
        return index % length

    def _element(self, index: int) -> Any:
        return views.part(self, index, 1, is_array=False)

    # What the engine calls.

    def _unusable(self, writing: bool = False) -> Exception | None:
        try:
            state.current(self, writing)
        except (ValueError, IndexError, TypeError) as error:
            return error.with_traceback(None)
        return None

    def _end(self, reason: str) -> None:
        state.end(self, reason)

    def _become(self, other: Pointer | None) -> None:
        """Take the place of `other`, a wrapper that the caller made for the purpose."""
        if other is None:
            install(self, State())
        elif type(other) is not type(self) or state.current(other).peer is other:
            install(self, views.cast(type(self), other))
        elif other is not self:
            ownership.take_over(self, other)

    def _remaining(self) -> int | None:
        return state.remaining(self)

    def _init_cast(self, source: Any) -> None:
        install(self, views.cast(type(self), source))

    def _init_array(self, size: int) -> None:
        install(self, ownership.allocate(type(self), size))
        accounting.admit(self)

    def _present_as_owner(self) -> Self:
        """Mark a view as the one wrapper of its private parent, so that it closes and counts as an owner does."""
        numbers = state_of(self)
        numbers.presented_as_owner = True
        state.mark_single(numbers, type(self))
        accounting.admit(self)
        return self

    @staticmethod
    def _of_buffer(buffer: object) -> Pointer:
        return views.wrap(Pointer, foreign.share_buffer(Pointer, buffer))


Base._tf_kind = Kind(Pointer, "Pointer", None, memory.FREE, 1, 0)


def _pointer_or_none(numbers: State | None) -> Pointer | None:
    return None if numbers is None else views.wrap(Pointer, numbers)
