"""Arrays of pointers, which keep alive what is put in them."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeVar, overload

from tfraw.pointers import foreign, typed, views
from tfraw.pointers.byte_pointer import BytePointer
from tfraw.pointers.null import NULL
from tfraw.pointers.pointer import Pointer
from tfraw.pointers.slots import SLOT_BYTES, load, store
from tfraw.pointers.state import locate, state_of

if TYPE_CHECKING:
    from typing_extensions import Self

P = TypeVar("P", bound=Pointer)
# In the order in which they are tried for an array.
_TYPED = (
    typed.BoolPointer, BytePointer, typed.CLongPointer, typed.CharPointer, typed.DoublePointer, typed.FloatPointer,
    typed.IntPointer, typed.ShortPointer, typed.SizeTPointer,
)  # fmt: skip


def _as_pointer(value: Any) -> Any:
    """Strings and arrays of numbers are copied into new typed pointers."""
    if value is None or value is NULL or isinstance(value, Pointer):
        return value
    if isinstance(value, (str, bytes)):
        return BytePointer(value)
    if isinstance(value, (list, tuple)):
        raise TypeError("a list does not say its element type: wrap it, as in IntPointer(values)")
    view = memoryview(value)
    for cls in _TYPED:
        if cls._same_format(view):
            copy = cls.null()
            copy._init_copy(cls._pack(view))
            return copy
    raise TypeError(f"no typed pointer holds elements of format {view.format!r}")


class PointerPointer(Pointer):
    """An array of `void*`: of `n` nulls, or of the given pointers, strings or NumPy arrays.

    With one Pointer as its argument the constructor casts, so write `PointerPointer([p])` for an array of one.
    """

    __slots__ = ()
    _ctype = "void *"

    def __init__(self, *values: Any) -> None:
        source = values[0] if len(values) == 1 else values or None
        if source is None or source is NULL or isinstance(source, Pointer) or foreign.is_foreign_pointer(source):
            Pointer.__init__(self, source)
        elif isinstance(source, Iterable) and getattr(source, "ndim", None) != 0:
            targets = [_as_pointer(value) for value in ([source] if isinstance(source, (str, bytes)) else source)]
            self._init_array(len(targets))
            self._put_all(targets)
        else:
            self._init_array(values[0])

    def _init_array(self, size: int) -> None:
        super()._init_array(size)
        state_of(self).targets = {}  # Made now, so that every later view shares it.

    @overload
    def get(self, i: int = 0, /) -> Pointer | None: ...
    @overload
    def get(self, cls: type[P], i: int = 0, /) -> P | None: ...
    def get(self, cls: Any = 0, i: int = 0, /) -> Any:
        """A view of what the slot `i` past the position points to, or None for a null slot."""
        if not isinstance(cls, type):
            cls, i = Pointer, cls
        views.require_class(cls)
        return load(self, operator.index(i) * SLOT_BYTES, cls)

    def getString(self, i: int = 0, encoding: str = "utf-8") -> str | None:
        """The C string that a slot points to, or None for a null slot."""
        text = load(self, operator.index(i) * SLOT_BYTES, BytePointer)
        return None if text is None else text.limit(0).getString(encoding)

    def put(self, *arguments: Any) -> Self:
        """`put(p)` sets slot 0, `put(i, p)` slot `i`, and `put(pointers)` or `put(p, q, ...)` one slot for each."""
        if len(arguments) == 2 and hasattr(arguments[0], "__index__") and not getattr(arguments[0], "ndim", 0):
            store(self, operator.index(arguments[0]) * SLOT_BYTES, _as_pointer(arguments[1]))
        else:
            is_list = len(arguments) == 1 and isinstance(arguments[0], (list, tuple))
            self._put_all([_as_pointer(value) for value in (arguments[0] if is_list else arguments)])
        return self

    def putString(self, *strings: Any) -> Self:
        """Copy each string, and point one slot at each copy."""
        return PointerPointer.put(self, *strings)

    def _put_all(self, targets: list[Pointer | None]) -> None:
        locate(self, 0, len(targets) * SLOT_BYTES, writing=True)
        for index, target in enumerate(targets):
            store(self, index * SLOT_BYTES, target)

    def _element(self, index: int) -> Pointer | None:
        return load(self, index * SLOT_BYTES, Pointer)

    def __setitem__(self, index: int, value: object) -> None:
        store(self, self._resolve(index) * SLOT_BYTES, _as_pointer(value))

    def _store(self, index: int, wrapper: Pointer | None) -> None:
        store(self, index * SLOT_BYTES, wrapper, is_result=True)
