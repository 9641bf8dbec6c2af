"""Tensors to and from NumPy, Python values and DLPack."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tfraw._engine.accepts import is_array_like
from tfraw._engine.registry import api
from tfraw._tensors import array_of_tensor, tensor_of_value
from tfraw.mixins import arrays, dtypes, values
from tfraw.mixins.array_syntax import Compared, Subscripted, plain
from tfraw.mixins.javacpp import AbstractTensor
from tfraw.pointers import Pointer

if TYPE_CHECKING:
    from typing_extensions import Self

_DLPACK_CPU = (1, 0)


class Tensor(Subscripted, AbstractTensor):
    __slots__ = ()

    @classmethod
    def _complete(cls) -> None:
        if cls._native.key == "Tensor":
            arrays.connect(cls)

    @classmethod
    def from_numpy(cls, array: NDArray[Any] | np.generic, copy: bool | None = None) -> Self:
        """A tensor with a copy of the array.

        With `copy=False` it shares the array's memory, or raises ValueError unless that is contiguous and aligned to 64
        bytes.
        """
        if not hasattr(array, "__array__"):
            raise TypeError(f"expected a NumPy array, got {type(array).__name__}; Tensor.from_value takes other values")
        source = np.asarray(array)
        tensor: Self = arrays.copied(source) if copy or copy is None else arrays.shared(source, False)
        return tensor

    @classmethod
    def from_value(cls, value: Any, dtype: int | DTypeLike | None = None) -> Self:
        """A new tensor with a copy of a number, bool, string, nested list or array.

        Without `dtype`, an array keeps its type; Python's integers become int32 or else int64, and floats float32.
        """
        data_type = 0 if dtype is None else dtypes.as_data_type(dtype)
        if dtype is not None and not data_type:
            raise TypeError("no tensor can have the type DT_INVALID")
        tensor: Self = tensor_of_value(value, data_type)
        return values.tensor_of(value, data_type) if tensor is NotImplemented else tensor

    @classmethod
    def from_dlpack(cls, source: Any, copy: bool | None = None) -> Self:
        """A tensor from an object with `__dlpack__`, or from a capsule. `copy` is as for `from_numpy`."""
        from tfraw.mixins import dlpack

        return cls.from_numpy(dlpack.import_array(source, copy), copy)

    def numpy(self) -> NDArray[Any]:
        """A view of the tensor's own buffer, which it keeps alive. Strings alone are copied."""
        return array_of_tensor(self)  # type: ignore[no-any-return]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        array, copy = arrays.view(self), arrays.is_asked_by_tensorflow() or copy
        if dtype is None and copy is None:
            return array
        if copy is False and (array.dtype == object or (dtype is not None and array.dtype != dtype)):
            raise ValueError("strings, and elements of another type, cannot be had without a copy")
        return array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))

    def __dlpack__(self, **options: Any) -> Any:
        from tfraw.mixins import dlpack

        return dlpack.export_tensor(self, options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CPU

    def to_tf(self) -> Any:
        """A `tf.Tensor` on the same buffer. It imports `tensorflow`."""
        from tfraw.mixins.live import to_tf

        return to_tf(self)

    def item(self) -> Any:
        """The only element, as a Python number, bool or bytes."""
        array = arrays.view(self)
        if array.size != 1:
            raise ValueError(f"a tensor of shape {list(array.shape)} is not one value")
        return plain(array).item()

    def __float__(self) -> float:
        return float(self._number())

    def __int__(self) -> int:
        return int(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def _number(self: Any) -> Any:
        if self.NumElements() != 1 or self.dtype() == dtypes.STRING:
            raise TypeError(f"only a tensor of one number converts to a number, and this is {self!r}")
        return self.item()

    def same_value(self, other: Any) -> bool:
        """Whether `other`, a tensor, array or Python value, has this shape and equal elements."""
        ours = self._values()
        if isinstance(other, Pointer) and not isinstance(other, Compared):
            return False
        if ours.dtype == object:
            try:
                other = other if isinstance(other, Tensor) else self.from_value(other)
            except (TypeError, ValueError, OverflowError):
                return False
        elif isinstance(other, float | complex | list | tuple) and ours.dtype.kind in "fcV":
            with contextlib.suppress(TypeError, ValueError, OverflowError):  # So that 0.1 equals a float32's 0.1.
                other = self.from_value(other, ours.dtype)
        return bool(np.array_equal(ours, other._values() if isinstance(other, Compared) else other))

    def flat(self) -> NDArray[Any]:
        """A view of all elements in one dimension. `flat_float()` and its like need no NumPy."""
        return arrays.view(self).reshape(-1)

    def scalar(self) -> NDArray[Any]:
        """A view of the only element, with no dimensions."""
        return arrays.view(self).reshape(())

    def vec(self) -> NDArray[Any]:
        """A view of a tensor that must have one dimension."""
        return self._of_rank(1)

    def matrix(self) -> NDArray[Any]:
        """A view of a tensor that must have two dimensions."""
        return self._of_rank(2)

    def _of_rank(self, rank: int) -> NDArray[Any]:
        array = arrays.view(self)
        if array.ndim != rank:
            raise ValueError(f"a tensor of shape {list(array.shape)} cannot be read with {rank} indices")
        return array

    def __repr__(self: Any) -> str:
        return Pointer.__repr__(self) if self._unusable() else str(self.DebugString(6))

    def __deepcopy__(self: Any, memo: dict[int, object]) -> Any:
        return self._deep_copy()

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return (api.Tensor.from_numpy, (arrays.view(self),))

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        return 0 if is_array_like(value) else super()._rank_source(value, exact)

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        return arrays.copied(values.as_array(value)) if is_array_like(value) else super()._from_source(value)


class Elements(Compared):
    """`elements(i, j)` reads as in C++, and `elements[i, j]` reads and writes."""

    __slots__ = ()

    def __call__(self: Any, *indices: int) -> Any:
        return self[indices]

    def __getitem__(self: Any, indices: Any) -> Any:
        return self.get(self._offset(indices))

    def __setitem__(self: Any, indices: Any, value: Any) -> None:
        self.put(self._offset(indices), value)

    def __len__(self: Any) -> int:
        return int(self.size())

    def __iter__(self: Any) -> Any:
        return map(self.get, range(len(self)))

    def __array__(self: Any, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.tensor().__array__(dtype, arrays.is_asked_by_tensorflow() or copy)

    def _offset(self: Any, indices: Any) -> int:
        indices = indices if isinstance(indices, tuple) else (indices,)
        if len(indices) != self.rank():
            raise IndexError(f"these elements take {self.rank()} indices, not {len(indices)}")
        offset = 0
        for d, index in enumerate(indices):
            size = self.dimension(d)
            offset = offset * size + range(size)[index]
        return offset
