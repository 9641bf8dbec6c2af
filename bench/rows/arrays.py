"""An aligned array to a tensor, and back."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from bench.results import Peers, Row, at_most
from bench.timing import Effort, Job, short_rounds, statement
from bench.variants import api, in_each


def ours() -> dict[str, Job]:
    large = _aligned(64 << 20)
    assert np.shares_memory(_share(large).numpy(), large)
    return {"large": _there_and_back(_share, large)}


def _share(array: Any) -> Any:
    return api.Tensor.from_numpy(array, copy=False)


def _there_and_back(wrap: Any, array: Any) -> Job:
    return statement("wrap(array).numpy()", {"wrap": wrap, "array": array})


def rows(effort: Effort) -> Iterator[Row]:
    jobs = {
        **in_each(__name__, "large", Peers()),
        "64 bytes": _there_and_back(_share, _aligned(64)),
        "tf.convert_to_tensor": _there_and_back(tf.convert_to_tensor, _aligned(64 << 20)),
    }
    yield Row("64 MiB from NumPy and back", short_rounds(jobs, effort), at_most("64 bytes", 2))


def _aligned(size: int) -> Any:
    memory = np.ones(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(np.float32)
