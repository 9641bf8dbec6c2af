"""The loaded shim. Importing this module checks the build and loads TensorFlow."""

from __future__ import annotations

from typing import Any

from tfraw.pointers import kinds
from tfraw_ffi import extensions
from tfraw_ffi.errors import BuildError
from tfraw_ffi.loader import load_library

_build = extensions.current_build()
handle = load_library(_build)
lifetime = kinds.lifetime()
ffi: Any = extensions.calls().ffi
lib: Any = extensions.calls().lib
lib.connect_refs(id(lifetime.Ref))


def address_of(symbol: str) -> int:
    address: int = lib.find_symbol(handle, symbol.encode())
    if not address:
        raise BuildError(f"The build in {_build.home} is damaged: its library has no {symbol}. {_build.cure}")
    return address


def link(variables: dict[str, Any], names: str) -> None:
    """Gives a generated module the address of each symbol, and each trampoline, that it names."""
    for name in names.split():
        variables[name] = address_of(name) if name.startswith("tfraw_") else getattr(lib, name)


def to_bytes(string: Any) -> bytes | None:
    """Takes over a `tfraw_string`."""
    if not string:
        return None
    try:
        data: bytes = ffi.unpack(string.data, string.size)
        return data
    finally:
        lib.drop_string(string)


def to_text(string: Any) -> str | None:
    data = to_bytes(string)
    return None if data is None else data.decode("utf-8", "surrogateescape")
