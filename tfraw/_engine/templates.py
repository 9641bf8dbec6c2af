"""The names that take template arguments: as a subscript, or from the values of a call."""

from __future__ import annotations

import functools
import types
from collections.abc import Callable
from typing import Any

from tfraw._engine.choices import holds_for_traits, remembering
from tfraw._engine.deduction import Spelled, deduced, shows, spelled, takes_anything
from tfraw._engine.resolving import Resolve
from tfraw_ffi._native import HOLDS_ONCE
from tfraw_ffi.table import Deduction

# Takes a path, the arguments as C++ and the keys of the bound types among them. Gives the path of the instance.
Instantiate = Callable[[str, tuple[str, ...], list[str]], str]


class _NeedsArguments(TypeError, AttributeError):
    """A program that calls a template without a subscript may expect either."""


class Template:
    """`plain` has the overloads of the same name that need no subscript."""

    def __init__(
        self, path: str, plain: Any, overloads: tuple[Deduction, ...], instantiate: Instantiate, resolve: Resolve
    ) -> None:
        self._path, self.plain, self._declared = path, plain, overloads
        # One that takes any value would turn each mistake in a call of the plain overloads into a run of the compiler.
        self._overloads = [
            each for each in overloads if plain is None or each.is_specialised or not takes_anything(each)
        ]
        self._instantiate, self._resolve = instantiate, resolve
        self._instances: dict[tuple[str, ...], str] = {}
        self._subject: Any = None
        self._remembered = remembering(self._pick)

    def instance_path(self, arguments: list[Spelled]) -> str:
        texts = tuple(each.text for each in arguments)
        if texts not in self._instances:
            self._instances[texts] = self._instantiate(self._path, texts, [each.key for each in arguments if each.key])
        return self._instances[texts]

    def _instance(self, arguments: list[Spelled]) -> Any:
        return self._resolve(self.instance_path(arguments))

    def _deduced(self, values: tuple[Any, ...], named: dict[str, Any]) -> list[Spelled]:
        return next(filter(None, (deduced(overload, values, named) for overload in self._overloads)), [])

    def _has_plain_overload_for(self, values: tuple[Any, ...], named: dict[str, Any]) -> bool:
        receiver = (self.plain.__self__,) if isinstance(self.plain, types.MethodType) else ()
        return self.plain is not None and self.plain.overloads.takes((*receiver, *values), named)

    def __getitem__(self, arguments: Any) -> Any:
        first = list(map(spelled, arguments if isinstance(arguments, tuple) else (arguments,)))
        if first and (overloads := [each for each in self._declared if shows(each.patterns, len(first))]):
            return functools.partial(self._call_with, first, overloads)
        return self._instance(first)

    def _call_with(self, first: list[Spelled], overloads: list[Deduction], /, *values: Any, **named: Any) -> Any:
        """For a subscript that leaves the last template arguments to the call."""
        found = (deduced(overload, values, named, first) for overload in overloads)
        return self._instance(next(filter(None, found), first))(*values, **named)

    def _arguments_for(self, values: tuple[Any, ...], named: dict[str, Any]) -> list[Spelled]:
        """Empty if the call is not for an instance."""
        arguments = self._deduced(values, named)
        is_taken = arguments and (self._overloads[0].is_specialised or not self._has_plain_overload_for(values, named))
        return arguments if is_taken else []

    def _pick(self, subject: Any, *values: Any) -> tuple[Callable[..., list[Spelled]], int]:
        instance, owner = (None, subject) if isinstance(subject, type) else (subject, type(subject))
        arguments = (self if subject is None else _Bound(self, instance, owner))._arguments_for(values, {})
        return lambda *_: arguments, HOLDS_ONCE if any(map(callable, values)) else holds_for_traits(subject, *values)

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        if self._overloads:
            arguments = self._arguments_for(values, named) if named else self._remembered(self._subject, *values)
            if arguments:
                return self._instance(arguments)(*values, **named)
        if self.plain is not None:
            return self.plain(*values, **named)
        raise _NeedsArguments(
            f"{self._path} is a template, and this call does not show its arguments. Give them first: {self._path}[...]"
        )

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
        self._resolve, self._overloads, self._declared = template._resolve, template._overloads, template._declared
        self._remembered = template._remembered
        self.plain = None if template.plain is None else template.plain.__get__(instance, owner)

    def _instance(self, arguments: list[Spelled]) -> Any:
        path = self._template.instance_path(arguments)
        outer, _, name = path.rpartition(".")
        return getattr(self._subject, name) if outer == self._path.rpartition(".")[0] else self._resolve(path)

    def __get__(self, instance: object, owner: type | None = None) -> _Bound:
        return self._template.__get__(instance, owner) if isinstance(self._subject, type) else self
