"""Sparse and ragged values, to and from the plain tensors that they consist of."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfraw._engine.registry import api


class SparseValue(NamedTuple):
    """`tf.SparseTensor(*value)` makes TensorFlow's of it."""

    indices: NDArray[Any]
    values: NDArray[Any]
    dense_shape: NDArray[Any]


class RaggedValue(NamedTuple):
    """`tf.RaggedTensor.from_nested_row_splits(*value)` makes TensorFlow's of it."""

    flat_values: NDArray[Any]
    nested_row_splits: tuple[NDArray[Any], ...]

    def to_list(self) -> list[Any]:
        rows: list[Any] = self.flat_values.tolist()
        for splits in reversed(self.nested_row_splits):
            rows = [rows[start:end] for start, end in itertools.pairwise(splits.tolist())]
        return rows


def kind_of(info: Any) -> str:
    """Of a TensorInfo: dense, sparse, ragged, or composite for any other that has several tensors."""
    if not info.has_composite_tensor():
        return "sparse" if info.has_coo_sparse() else "dense"
    kinds = {api.TypeSpecProto.SPARSE_TENSOR_SPEC: "sparse", api.TypeSpecProto.RAGGED_TENSOR_SPEC: "ragged"}
    return kinds.get(info.composite_tensor().type_spec().type_spec_class(), "composite")


def joined(kind: str, parts: Sequence[NDArray[Any]]) -> Any:
    if kind == "sparse":
        return SparseValue(*parts)
    if kind == "ragged":
        return RaggedValue(parts[0], tuple(parts[1:]))
    return parts[0] if kind == "dense" else tuple(parts)


def kind_of_value(value: Any) -> str | None:
    """None for an array, a list or a tuple, whose meaning depends on the input that it is for."""
    if hasattr(value, "dense_shape") and hasattr(value, "indices"):
        return "sparse"
    if hasattr(value, "nested_row_splits"):
        return "ragged"
    return "composite" if hasattr(value, "_type_spec") and not hasattr(value, "__array__") else None


def split(kind: str, count: int, value: Any) -> list[Any]:
    """The `count` tensors of a value of this kind. Raises TypeError if it has others."""
    found = kind_of_value(value)
    if found not in (None, kind):
        raise TypeError(f"expected a {kind} value, got a {found} one")
    if found == "sparse":
        parts = [value.indices, value.values, value.dense_shape]
    elif found == "ragged":
        parts = [value.flat_values, *value.nested_row_splits]
    elif found == "composite":
        import tensorflow as tf

        parts = tf.nest.flatten(value, expand_composites=True)
    elif kind == "ragged":
        parts = _from_rows(value, count - 1)
    elif isinstance(value, tuple):
        parts = list(value)
    else:
        raise TypeError(f"expected a {kind} value or a tuple of its {count} tensors, got {type(value).__name__}")
    if len(parts) != count:
        raise TypeError(f"expected a {kind} value of {count} tensors, got one of {len(parts)}")
    return parts


def _from_rows(rows: Any, ragged_rank: int) -> list[Any]:
    splits = []
    for _ in range(ragged_rank):
        if not _has_rows(rows) or not all(map(_has_rows, rows)):
            raise TypeError(f"expected a ragged value, or lists that are nested {ragged_rank + 1} deep")
        splits.append(np.fromiter(itertools.accumulate(map(len, rows), initial=0), np.int64))
        rows = [item for row in rows for item in row]
    return [rows, *splits]


def _has_rows(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0
