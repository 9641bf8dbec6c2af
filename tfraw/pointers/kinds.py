"""The native lifetime module, connected to Pointer on first use."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

import tfraw.pointers as pointers
from tfraw.pointers import libc

if TYPE_CHECKING:
    from tfraw_ffi.lifetime_api import Lifetime

# The root of an array of C++ objects. It has element 0's address, so only its family tells the two apart.
OBJECT_ARRAY = "[]"
# Typed pointers share a family, so that a view of any element type finds the owner of the memory.
_MEMORY_FAMILY = "void*"

_module: Lifetime | None = None
_loader: Callable[[str], object] | None = None
_connecting = threading.RLock()


def set_loader(loader: Callable[[str], object]) -> None:
    """Have `loader(key)` define each kind that is asked for and missing."""
    global _loader
    _loader = loader


def lifetime() -> Lifetime:
    """The module. Raises BuildError if there is no build."""
    return _module or _connect()


def is_connected() -> bool:
    return _module is not None


def _load_kind(key: str) -> None:
    if _loader is not None:
        _loader(key)


def _connect() -> Lifetime:
    from tfraw.pointers import accounting
    from tfraw_ffi import extensions
    from tfraw_ffi.lifetime_api import MAY_BLOCK

    global _module
    with _connecting:
        if _module is not None:
            return _module
        module = extensions.lifetime()
        slots = vars(pointers.Pointer)
        module.connect(slots["_p"], slots["_w"], _load_kind)
        for name in pointers.__all__:
            cls = getattr(pointers, name)
            if isinstance(cls, type) and issubclass(cls, pointers.Pointer):
                module.define(name, cls, _MEMORY_FAMILY, libc.FREE, cls._itemsize, 0)
        module.define(OBJECT_ARRAY, pointers.Pointer, OBJECT_ARRAY, 0, 0, MAY_BLOCK)
        accounting.watch_if_capped(module)
        _module = module
        return module
