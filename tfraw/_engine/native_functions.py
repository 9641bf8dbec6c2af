"""Functions that are machine code already: those of ctypes and cffi, and numba's cfuncs."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from tfraw.pointers import Pointer
from tfraw_ffi.c import address_of, ffi
from tfraw_ffi.frozen import Frozen

_MOST_WORDS, _MOST_FLOATS = 5, 8  # Of the shim's trampolines.
_kept: dict[int, object] = {}  # Nothing says when C++ is done with one.


class CType(NamedTuple):
    """What matters of a type for passing it."""

    kind: str  # "void", "int", "float", "pointer" or "struct".
    size: int = 0
    target: CType | None = None
    is_signed: bool | None = None  # Of an integer. A plain char stands for either.

    def __str__(self) -> str:
        prefix = "u" if self.is_signed is False else ""
        return f"{prefix}{self.kind}{8 * self.size}" if self.kind in ("int", "float") else self.kind


VOID, POINTER = CType("void"), CType("pointer", ffi.sizeof("void *"))


class NativeFunction(Frozen):
    address: int
    result: CType | None = None  # Both are None if the function does not say, as with ctypes before `argtypes` is set.
    parameters: tuple[CType, ...] | None = None

    def __call__(self, *arguments: Pointer | int | None) -> int:
        """Calls it without the GIL. What it gives means something only if its result is an integer."""
        words = [Pointer.address(each) if isinstance(each, Pointer) else each or 0 for each in arguments]
        bits = 8 * self.result.size if self.result and self.result.kind == "int" else 64
        function = ffi.cast(f"int{bits}_t(*)({', '.join(['intptr_t'] * len(words)) or 'void'})", self.address)
        return int(function(*words))

    def require_fit(self, result: str, parameters: Sequence[str], has_context: bool = False) -> None:
        """Raises unless C can call it with these C types. It may leave out the last parameters."""
        wanted, *given = (_of_cffi(ffi.typeof(name.replace("uintptr_t", "void *"))) for name in (result, *parameters))
        floats = sum(each.kind == "float" for each in given)
        if has_context and (floats > _MOST_FLOATS or len(given) - floats > _MOST_WORDS):
            raise TypeError("this callback has too many parameters for a native function; pass a Python function")
        if self.result is None or self.parameters is None:
            if wanted.kind in ("void", "int"):
                return
            raise TypeError(f"set the function's argtypes and restype: C++ calls a {_signature(wanted, given)}")
        takes = len(self.parameters) <= len(given) and all(map(_can_read, self.parameters, given))
        if not takes or not (wanted == VOID or _can_read(wanted, self.result)):
            found = _signature(self.result, self.parameters)
            raise TypeError(f"C++ calls a {_signature(wanted, given)}, but this function is a {found}")


def _signature(result: CType, parameters: Sequence[CType]) -> str:
    return f"{result}({', '.join(map(str, parameters))})"


def _can_read(reader: CType, passed: CType) -> bool:
    if reader.kind == passed.kind == "int":
        return reader.size <= passed.size
    kinds = {reader.kind, passed.kind}
    return reader.size == passed.size and (kinds == {"float"} or kinds <= {"int", "pointer"})


def native_function(value: Any) -> NativeFunction | None:
    """None for any other callable. A native one is kept alive for ever."""
    found = _describe(value)
    if found is not None:
        if not found.address:
            raise ValueError("this function pointer is null")
        _kept[id(value)] = value
    return found


def _describe(value: Any) -> NativeFunction | None:
    if isinstance(value, ffi.CData):
        kind = ffi.typeof(value)
        if kind.kind != "function":
            raise TypeError(f"expected a callable, got a cffi {kind.cname}")
        return NativeFunction(address_of(value), _of_cffi(kind.result), tuple(map(_of_cffi, kind.args)))
    owner = type(getattr(value, "__self__", None))
    if (owner.__module__, owner.__name__) == ("_cffi_backend", "Lib"):  # From a module that cffi compiled.
        return _describe(ffi.addressof(value.__self__, value.__name__))
    if type(value).__module__.startswith("numba.") and hasattr(value, "address"):
        try:
            return _describe(value.ctypes)
        except TypeError:  # A type that ctypes lacks.
            return NativeFunction(value.address)
    ctypes = sys.modules.get("ctypes")
    if ctypes is None or not isinstance(value, ctypes._CFuncPtr):
        return None
    address = ctypes.cast(value, ctypes.c_void_p).value or 0
    if value.argtypes is None:
        return NativeFunction(address)
    return NativeFunction(address, _of_ctypes(value.restype), tuple(map(_of_ctypes, value.argtypes)))


def _of_cffi(kind: Any) -> CType:
    if kind.kind in ("pointer", "function"):
        is_typed = kind.kind == "pointer" and kind.item.kind == "primitive"
        return POINTER._replace(target=_of_cffi(kind.item) if is_typed else None)
    if kind.kind in ("primitive", "enum"):
        if "float" in kind.cname or "double" in kind.cname:
            return CType("float", ffi.sizeof(kind))
        return CType("int", ffi.sizeof(kind), is_signed=None if kind.cname == "char" else int(ffi.cast(kind, -1)) < 0)
    return VOID if kind.kind == "void" else CType("struct")


def _of_ctypes(kind: Any) -> CType:
    ctypes, code = sys.modules["ctypes"], getattr(kind, "_type_", None)
    if kind is None:
        return VOID
    if isinstance(code, str):
        if code in "PzZO":
            return POINTER
        is_signed = True if code in "bhilq" else False if code in "?BHILQ" else None
        return CType("float" if code in "fdg" else "int", ctypes.sizeof(kind), is_signed=is_signed)
    if isinstance(kind, type) and issubclass(kind, ctypes.Structure | ctypes.Union):
        return CType("struct")
    return POINTER._replace(target=_of_ctypes(code) if isinstance(getattr(code, "_type_", None), str) else None)
