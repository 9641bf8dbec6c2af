"""The tensors of the C API."""

from __future__ import annotations

from typing import Any

from numpy.typing import DTypeLike, NDArray

from tfraw._engine.generated import Generated
from tfraw._engine.registry import api


class HasTensor(Generated):
    """`np.asarray` gives a view of the values, as it does for a Tensor."""

    __slots__ = ()

    def __array__(self: Any, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        tensor = api.Tensor._behind(self)
        tensor._tf_set(tensor._tf_ref, self._tf_writable)
        array: NDArray[Any] = tensor.__array__(dtype, copy)
        return array
