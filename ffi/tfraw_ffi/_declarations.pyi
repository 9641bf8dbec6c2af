"""The cffi module for `runtime.h` and the C library. `hatch_build.py` makes it."""

from typing import Any

ffi: Any
