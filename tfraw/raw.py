"""The shim's C functions through cffi, with no wrappers and no checks: `ffi` and `lib`."""

from __future__ import annotations

from typing import Any

from tfraw_ffi import c, library
from tfraw_ffi.table import Table


def _as_written(value: Any) -> Any:
    """JSON has no bytes and no tuples."""
    if isinstance(value, list):
        return tuple(map(_as_written, value))
    return value.encode("latin-1") if isinstance(value, str) else value


_c_types = Table(library.build()).c_types()
ffi: Any = type(c.ffi)(__name__, **{name: _as_written(value) for name, value in _c_types["parsed"].items()})


class _Library:
    """Every function and constant of the C headers, as an attribute."""

    def __init__(self) -> None:
        self._types: dict[str, str] = _c_types["functions"]
        self._common = ffi.dlopen(ffi.cast("void *", library.handle()))

    def __getattr__(self, name: str) -> Any:
        if name not in self._types:
            return getattr(self._common, name)
        vars(self)[name] = function = ffi.cast(self._types[name], library.address(name))
        return function

    def __dir__(self) -> list[str]:
        return [*self._types, *dir(self._common)]


lib: Any = _Library()
