"""The shim's C functions through cffi, with no wrappers and no checks: `ffi` and `lib`."""

from __future__ import annotations

import json
import runpy
from typing import Any

from tfraw.runtime import library
from tfraw_ffi.extensions import RAW_MODULE, current_build

_folder = current_build().python_dir
ffi: Any = runpy.run_path(str(_folder / f"{RAW_MODULE}.py"))["ffi"]


class _Library:
    """Every function and constant of the C headers, as an attribute."""

    def __init__(self) -> None:
        self._types: dict[str, str] = json.loads((_folder / f"{RAW_MODULE}.json").read_bytes())
        self._common = ffi.dlopen(ffi.cast("void *", library.handle))

    def __getattr__(self, name: str) -> Any:
        if name not in self._types:
            return getattr(self._common, name)
        vars(self)[name] = function = ffi.cast(self._types[name], library.address_of(name))
        return function

    def __dir__(self) -> list[str]:
        return [*self._types, *dir(self._common)]


lib: Any = _Library()
