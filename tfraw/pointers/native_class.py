"""What the Pointer model needs to know about a generated class."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from tfraw_ffi._native import Ref

Cast = Callable[[Ref], Ref]


class NativeClass(NamedTuple):
    """Stands in `_native` on every generated class."""

    key: str  # Its Python name below `tfraw`.
    cpp_name: str
    size: int | None  # None if C++ only declares the class.
    release: int  # The C function that ends an owned object; 0 if there is none.
    offsetof: Callable[[str], int]  # -1 for an unknown field.
    new_array: Callable[[int], int] | None
    delete_array: int
    copy: Callable[[Ref], int] | None  # The copy constructor.

    # By the key of each ancestor. An upcast is None where the address stays the same.
    upcasts: dict[str, Cast | None]
    # From that ancestor to this class. It raises TypeError where C++ can tell that the object is of another class.
    downcasts: dict[str, Cast]

    plain_data: bool = False  # Its bytes can be copied or overwritten.
    parts: tuple[Any, ...] = ()  # Of a container: what its elements accept.
