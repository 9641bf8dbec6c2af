"""The tensors of the C API."""

from __future__ import annotations

from typing import Any

from numpy.typing import DTypeLike, NDArray

from tfraw._engine.generated import Generated
from tfraw._engine.registry import api
from tfraw.mixins.arrays import is_asked_by_tensorflow
from tfraw.pointers import Pointer


class HasTensor(Generated):
    """`np.asarray` gives a view of the values, and `bool` their truth, as for a Tensor."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return Pointer.__bool__(self) and bool(api.Tensor._behind(self))

    def __array__(self: Any, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        tensor = api.Tensor._behind(self)
        tensor._tf_set(tensor._tf_ref, self._tf_writable)
        array: NDArray[Any] = tensor.__array__(dtype, is_asked_by_tensorflow() or copy)
        return array
