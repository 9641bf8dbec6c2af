"""Kernels that change a variable, replace a stock one, finish on another thread, or are compiled by numba."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
import tensorflow as tf

import tfraw


def decay(variable: tfraw.Var, rate: float) -> None:
    with tfraw.mutex_lock(variable.mu()):
        variable.tensor().numpy()[...] *= rate


weights = tf.Variable([2.0, 4.0])
tfraw.register_op("Decay", inputs=["variable: resource"], attrs=["rate: float"], kernel=decay)(weights.handle, rate=0.5)
print("decayed:", weights.numpy().tolist())

tfraw.register_op("Round", dtype=np.float64, kernel=lambda x: np.floor(x + 0.5))  # Halves go up, for doubles only.
print("rounded:", tf.round(np.float64(2.5)).numpy(), tf.round(np.float32(2.5)).numpy())

pool = ThreadPoolExecutor(2)
spec: dict[str, Any] = {"inputs": ["x: double"], "outputs": ["y: double"], "shape": lambda x: x}
later = tfraw.register_op("SortLater", **spec, asynchronous=True, kernel=lambda x: pool.submit(np.sort, x))
print("sorted:", later([3.0, 1.0, 2.0]).numpy().tolist())


@numba.njit(nogil=True)
def running_peak(x: Any) -> Any:
    peaks = x.copy()
    for i in range(1, len(x)):
        peaks[i] = max(peaks[i - 1], x[i])
    return peaks


tfraw.register_op("RunningPeak", **spec, kernel=running_peak)
print("on two threads:", [y.numpy().tolist() for y in pool.map(tfraw.Kernel("RunningPeak"), ([1, 3, 2], [5, 4, 6]))])
