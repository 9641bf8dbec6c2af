"""The range of C's floats. A cast to a narrower one gives an infinity without a word."""

from __future__ import annotations

import math
from typing import Any

# The least magnitude that rounds to an infinity.
_TOO_LARGE = {"float16": 65520.0, "bfloat16": 2.0**128 - 2.0**119, "float32": 2.0**128 - 2.0**103}


def overflows(value: Any, number: str = "float32") -> bool:
    magnitude = abs(value if isinstance(value, int) else float(value))
    return bool(_TOO_LARGE.get(number, math.inf) <= magnitude < math.inf)


def require_fit(value: Any, number: str) -> None:
    if number in _TOO_LARGE and hasattr(value, "__float__") and overflows(value, number):
        raise OverflowError(f"{value} does not fit in {number}")
