"""Tensors and NumPy."""

from __future__ import annotations

from tfraw.runtime.generated import Generated


class Tensor(Generated):
    __slots__ = ()
