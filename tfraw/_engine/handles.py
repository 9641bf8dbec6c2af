"""Classes whose members are not bound. Their errors say how to get those."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfraw._engine.tables import Tables
from tfraw_ffi.table import ClassEntry, Depth

Advice = Callable[[], str]


def missing_member(cls: type, advice: Advice) -> Callable[[Any, str], Any]:
    """Its `__getattr__`."""

    def missing(self: Any, name: str) -> Any:
        if type(self) is not cls or name.startswith("_") or any(name in vars(base) for base in cls.__mro__):
            return object.__getattribute__(self, name)  # It fails again, with its own reason.
        raise AttributeError(f"{cls.__name__} is only a handle here, so it has no {name!r}. {advice()}".rstrip())

    return missing


def constructor(cls: Any, entry: ClassEntry, advice: Advice) -> Callable[..., None]:
    """Its `__init__`, which only casts. An opaque struct of C can also be made null, as JavaCPP's can."""
    is_opaque_struct = entry.depth == Depth.NAME and "::" not in entry.cpp_name

    def __init__(self: Any, /, *arguments: Any, **named: Any) -> None:
        if named or not ((is_opaque_struct and not arguments) or self._init_otherwise(arguments, None)):
            name = cls._native.key
            raise TypeError(
                f"{name} is only a handle here, so it has no constructor. {advice()} "
                f"For an out-parameter, use {name}.null()"
            )

    return __init__


def advice(tables: Tables, key: str) -> str:
    """With one line for all the handles that an add-on's functions use, so that nobody finds them one at a time."""
    from tfraw_ffi import wheel_index

    build = tables.base.build

    def header_of(key: str) -> str:
        entry = tables.source(key).read()
        if entry.depth == Depth.MEMBERS or "<" in entry.cpp_name:
            return ""
        found = (each.header for each in wheel_index.declarations(build, entry.cpp_name) if each.kind == "class")
        return str(entry.header or next(found, ""))

    entry = tables.source(key).read()
    if entry.header and "<" not in entry.cpp_name:
        own = f'tfraw.include("{entry.header}") binds its members.'
    else:
        own = wheel_index.advice(build, entry.cpp_name)
    groups = (table.build.record["handles"] for table in reversed(tables.addons))
    others = {each: header_of(each) for each in next((keys for keys in groups if key in keys), ())}
    headers = dict.fromkeys(filter(None, (header_of(key), *others.values())))
    if len(headers) < 2:
        return own
    names = ", ".join(each for each, header in others.items() if header and each != key)
    quoted = ", ".join(f'"{header}"' for header in headers)
    return f"{own} The functions that came with it also use {names} as handles: tfraw.include({quoted}) binds them all."
