"""The names that take template arguments as a subscript."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Any

from tfraw._engine.generated import Generated
from tfraw._engine.resolving import Resolve

# Takes a path, the arguments as C++ and the keys of the bound types among them. Gives the path of the instance.
Instantiate = Callable[[str, tuple[str, ...], list[str]], str]
_BUILTINS = {bool: "bool", str: "std::string", int: "int64_t", float: "double", bytes: "tensorflow::tstring"}
_NUMPY_TYPES = {
    "bool": "bool",
    "float16": "Eigen::half",
    "bfloat16": "tensorflow::bfloat16",
    "float32": "float",
    "float64": "double",
    "complex64": "std::complex<float>",
    "complex128": "std::complex<double>",
    "bytes": "tensorflow::tstring",
    "str": "tensorflow::tstring",
    **{f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)},
}


class _NeedsArguments(TypeError, AttributeError):
    """A program that calls a template without a subscript may expect either."""


class Template:
    """`plain` has the overloads of the same name that need no subscript."""

    def __init__(self, path: str, plain: Any, instantiate: Instantiate, resolve: Resolve) -> None:
        self._path, self.plain, self._instantiate, self._resolve = path, plain, instantiate, resolve
        self._instances: dict[tuple[str, ...], str] = {}

    def instance_path(self, arguments: Any) -> str:
        spelled = [_spelled(each) for each in (arguments if isinstance(arguments, tuple) else (arguments,))]
        texts = tuple(text for text, _ in spelled)
        if texts not in self._instances:
            self._instances[texts] = self._instantiate(self._path, texts, [key for _, key in spelled if key])
        return self._instances[texts]

    def __getitem__(self, arguments: Any) -> Any:
        return self._resolve(self.instance_path(arguments))

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        if self.plain is None:
            raise _NeedsArguments(f"{self._path} is a template. Give its arguments first: {self._path}[...]")
        return self.plain(*values, **named)

    def __get__(self, instance: object, owner: type | None = None) -> _Bound:
        return _Bound(self, instance, owner)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__dict__.get("plain"), name)

    def __reduce__(self) -> Any:
        return self._resolve, (self._path,)

    def __repr__(self) -> str:
        return f"<template {self._path}>"

    __iter__ = None  # Or Python would iterate by subscripts, and compile for each.

    @property
    def __wrapped__(self) -> Any:
        if self.plain is None:
            raise AttributeError("__wrapped__")
        return self.plain

    @property
    def __doc__(self) -> str:  # type: ignore[override]
        advice = f"{self._path}[...] makes an instance of the template."
        return advice if self.plain is None else f"{self.plain.__doc__}\n\n{advice}"


class _Bound(Template):
    """As reached through an object or a class."""

    def __init__(self, template: Template, instance: object, owner: type | None) -> None:
        self._template, self._path, self._subject = template, template._path, owner if instance is None else instance
        self._resolve = template._resolve
        self.plain = None if template.plain is None else template.plain.__get__(instance, owner)

    def __getitem__(self, arguments: Any) -> Any:
        path = self._template.instance_path(arguments)
        outer, _, name = path.rpartition(".")
        return getattr(self._subject, name) if outer == self._path.rpartition(".")[0] else self._resolve(path)

    def __get__(self, instance: object, owner: type | None = None) -> _Bound:
        return self._template.__get__(instance, owner) if isinstance(self._subject, type) else self


def _spelled(argument: Any) -> tuple[str, str | None]:
    """As C++, and the key of its type if that is bound."""
    if isinstance(argument, enum.Enum) and hasattr(argument, "_cpp_type"):
        name, key = argument._cpp_type
        return f"static_cast<{name}>({argument.value})", key
    if isinstance(argument, bool):
        return str(argument).lower(), None
    if isinstance(argument, str):
        if not argument.strip() or not set("\n$@;").isdisjoint(argument):
            raise ValueError(f"{argument!r} is not a template argument in C++")
        return argument.strip(), None
    if hasattr(type(argument), "__index__"):
        return str(int(argument)), None
    if isinstance(argument, type):
        if issubclass(argument, Generated) and hasattr(argument, "_generated_class"):
            bound = next(
                cls for cls in argument.__mro__ if "_generated" in vars(cls) and "_is_forwarder" not in vars(cls)
            )
            return bound._native.cpp_name, bound._native.key  # type: ignore[attr-defined]
        if hasattr(argument, "_cpp_type"):
            return argument._cpp_type  # type: ignore[no-any-return]
        if argument in _BUILTINS:
            return _BUILTINS[argument], None
    import numpy as np

    is_scalar_type = isinstance(argument, type) and issubclass(argument, np.generic)
    if (is_scalar_type or isinstance(argument, np.dtype)) and (text := _NUMPY_TYPES.get(np.dtype(argument).name)):
        return text, None
    raise TypeError(
        f"{argument!r} is no template argument. Give a bound class or enum, a NumPy scalar type, bool, str, an int, "
        "or C++ as text."
    )
