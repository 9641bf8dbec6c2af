"""Gives a tensor the truth, comparisons, length and indexing of its NumPy view."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfraw._engine.generated import Generated
from tfraw._engine.registry import api
from tfraw.pointers import Pointer, state


def plain(array: NDArray[Any]) -> NDArray[Any]:
    """The numbers in a quantized array's records."""
    return array[array.dtype.names[0]] if array.dtype.names else array


def _is_single(wrapper: Pointer) -> bool:
    """A C++ array of tensors, such as `Tensor.array(3)`, is a sequence of them and has no NumPy view."""
    return wrapper._tf_state is None or not wrapper._tf_state.is_array


def _operand(other: Any, is_text: bool) -> Any:
    if isinstance(other, Compared):
        return other._values()
    is_literal = isinstance(other, str | bytes | list | tuple)
    if is_text and (is_literal or np.asarray(other).dtype.kind in "SUTO") and other is not None:
        # Strings are stored as bytes, to which NumPy would find no `str` equal.
        return np.asarray(api.Tensor.from_value(other))
    return other


def _comparison(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    name = f"__{compare.__name__}__"

    def method(self: Compared, other: Any) -> Any:
        if not _is_single(self):
            return getattr(super(Compared, self), name)(other)
        values = self._values()
        return compare(values, _operand(other, values.dtype == object))

    return method


class Compared(Generated):
    """It compares element by element, so like an array it has no hash."""

    __slots__ = ()

    def _values(self: Any) -> NDArray[Any]:
        return plain(self.__array__())

    def __bool__(self) -> bool:
        if state.has_ended(self) or not _is_single(self):
            return Pointer.__bool__(self)
        return bool(self._values())

    def __contains__(self, value: Any) -> bool:
        return bool(np.any(self == value)) if _is_single(self) else any(Pointer.equals(each, value) for each in self)

    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __hash__ = None  # type: ignore[assignment]


class Subscripted(Compared):
    __slots__ = ()

    def __len__(self: Any) -> int:
        return len(self.numpy()) if _is_single(self) else Pointer.__len__(self)

    def __iter__(self: Any) -> Iterator[Any]:
        return iter(self.numpy()) if _is_single(self) else Pointer.__iter__(self)

    def __bytes__(self: Any) -> bytes:
        array = self.numpy()
        return bytes(self.item() if array.dtype == object else array.tobytes())

    def __getitem__(self: Any, index: Any) -> Any:
        return self.numpy()[_as_index(index)] if _is_single(self) else Pointer.__getitem__(self, index)

    def __setitem__(self: Any, index: Any, value: Any) -> None:
        if not _is_single(self):
            raise TypeError("to assign to an element of an array of tensors, use tensors[i].put(value)")
        self.numpy()[_as_index(index)] = value


def _as_index(index: Any) -> Any:
    if isinstance(index, tuple):
        return tuple(map(_as_index, index))
    return np.asarray(index) if isinstance(index, Compared) else index
