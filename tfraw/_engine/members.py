"""A function or a method, as Python sees it: all the overloads of one name, read from the table on first use."""

from __future__ import annotations

import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tfraw._engine.lowering import default_value
from tfraw._engine.overloads import Choice, Overloads
from tfraw._engine.resolving import Resolve
from tfraw_ffi._native import Method
from tfraw_ffi.lazy import lazy
from tfraw_ffi.table import MemberEntry, Style

if TYPE_CHECKING:
    import inspect


class Member:
    # Its Method stands in for one, and shows its attributes.

    def __init__(self, path: str, module: str, style: Style, read: Callable[[], MemberEntry], resolve: Resolve) -> None:
        self.__name__, self.__module__ = path.rpartition(".")[2], module
        self.__qualname__ = f"tfraw.{path}".removeprefix(f"{module}.")
        self.__annotations__ = {}
        self._path, self._style, self._read, self._resolve = path, style, read, resolve

    @lazy
    def _entry(self) -> MemberEntry:
        return self._read()

    @lazy
    def overloads(self) -> Overloads:
        return Overloads(self._path, self._style, self._entry.plans, self._resolve)

    @lazy
    def method(self) -> Method:
        return Method(self)

    def choose(self, values: tuple[Any, ...], names: tuple[str, ...] = ()) -> Choice:
        return self.overloads.choose(values, names)

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        return self.method(*values, **named)

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., Any]:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> str:
        return self.__qualname__

    def __repr__(self) -> str:
        return f"<function {self.__qualname__}>"

    @property
    def __doc__(self) -> str:  # type: ignore[override]
        return self._entry.doc

    @property
    def __signature__(self) -> inspect.Signature:
        from inspect import Parameter, Signature

        entry = self._entry
        if self._style == "constructor" or (len(entry.plans) > 1 and not entry.is_field):
            is_bound = self._style not in ("function", "static")
            receiver = [Parameter("self", Parameter.POSITIONAL_ONLY)] if is_bound else []
            rest = Parameter("arguments", Parameter.VAR_POSITIONAL), Parameter("named", Parameter.VAR_KEYWORD)
            return Signature([*receiver, *rest])
        parameters = [
            Parameter(
                each.name,
                Parameter.POSITIONAL_OR_KEYWORD,
                default=default_value(each.default) if each.default else Parameter.empty,
            )
            for each in entry.plans[-1].parameters
        ]
        if entry.is_field:
            parameters[-1] = parameters[-1].replace(default=...)
        return Signature(parameters)
