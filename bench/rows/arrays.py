"""An aligned array to a tensor, and back."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from bench.results import TFRAW, Row, at_most
from bench.timing import Effort, short_rounds, statement
from tfraw.runtime.registry import api


def rows(effort: Effort) -> Iterator[Row]:
    large, small, wrap = _aligned(64 << 20), _aligned(64), api.Tensor.from_numpy
    assert np.shares_memory(wrap(large).numpy(), large)
    jobs = {
        TFRAW: statement("wrap(array).numpy()", {"wrap": wrap, "array": large}),
        "64 bytes": statement("wrap(array).numpy()", {"wrap": wrap, "array": small}),
        "tf.convert_to_tensor": statement("wrap(array).numpy()", {"wrap": tf.convert_to_tensor, "array": large}),
    }
    yield Row("64 MiB from NumPy and back", short_rounds(jobs, effort), at_most("64 bytes", 2))


def _aligned(size: int) -> Any:
    memory = np.ones(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(np.float32)
