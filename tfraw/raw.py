"""The shim's C functions through cffi, with no wrappers and no checks: `ffi` and `lib`."""

from __future__ import annotations

import contextlib
import io
from typing import Any

import cffi

from tfraw_ffi import library
from tfraw_ffi.table import Table


def _declare_types() -> Any:
    """As an out-of-line module, which reads each function's type many times faster than `cffi.FFI` would."""
    builder, source = cffi.FFI(), io.StringIO()
    builder.cdef((library.build().path / "cdef/types.cdef").read_text("utf-8"))
    builder.set_source(__name__, None)
    with contextlib.redirect_stdout(io.StringIO()):
        builder.emit_python_code(source)
    module: dict[str, Any] = {}
    exec(source.getvalue(), module)
    return module["ffi"]


ffi: Any = _declare_types()


class _Library:
    """Every function and constant of the C headers, as an attribute. Parsing all prototypes would take seconds."""

    def __init__(self) -> None:
        self._types = Table(library.build()).c_types()
        self._common = ffi.dlopen(ffi.cast("void *", library.handle()))

    def __getattr__(self, name: str) -> Any:
        if name not in self._types:
            return getattr(self._common, name)
        vars(self)[name] = function = ffi.cast(self._types[name], library.address(name))
        return function

    def __dir__(self) -> list[str]:
        return [*self._types, *dir(self._common)]


lib: Any = _Library()
