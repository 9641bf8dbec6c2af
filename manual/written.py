"""The pages of what is written in Python: the helpers, the pointers, and the methods that mixins add."""

from __future__ import annotations

import functools
import importlib
import inspect
from collections.abc import Iterator
from typing import Any

import tfraw
from manual.pages import Member, Page, Word
from tfraw.helpers.profiling import Profile
from tfraw.helpers.saved_model import LoadedModel
from tfraw.helpers.signatures import Signature

_RESULTS = (LoadedModel, Profile, Signature)  # Functions give these, and `tfraw` has no name for them.


def written_pages() -> Iterator[Page]:
    names = {*vars(tfraw)["_LAZY"], *vars(tfraw)}
    found = [(name, getattr(tfraw, name)) for name in sorted(names) if not name.startswith("_")]
    for name, value in (*found, *((cls.__name__, cls) for cls in _RESULTS)):
        if inspect.isclass(value) and not hasattr(value, "_generated") and value.__module__.startswith("tfraw"):
            is_pointer = issubclass(value, tfraw.Pointer) and value is not tfraw.Pointer
            links = {"Bases": [Word("Pointer", "Pointer")] * is_pointer}
            yield Page(name, "class", inspect.getdoc(value) or "", links, _members(value, ("__init__", "__call__")))
        elif inspect.isfunction(value):
            yield Page(name, "function", members=[_member(name, value, "function")])


@functools.cache
def members_of_mixin(mixin: str) -> list[Member]:
    module, _, name = mixin.partition(":")
    return _members(getattr(importlib.import_module(module), name), (), "written in Python")


def _members(cls: type, special: tuple[str, ...], note: str = "") -> list[Member]:
    inherited = tfraw.Pointer.__mro__ if cls is not tfraw.Pointer else ()
    own = (base for base in cls.__mro__ if base not in inherited and base.__module__.startswith("tfraw"))
    names = {name: None for base in own for name in vars(base) if name in special or not name.startswith("_")}
    return [_member(name, getattr(cls, name), note) for name in names]


def _member(name: str, value: Any, note: str) -> Member:
    is_property = isinstance(value, property | functools.cached_property)  # `isroutine` accepts the latter.
    if is_property or not inspect.isroutine(value):
        text = inspect.getdoc(value) if is_property else None
        return Member(name, "attribute", paragraphs=[text] if text else [])
    try:
        signature = inspect.signature(value)
    except ValueError:  # It is written in C.
        form = "(...)"
    else:
        parameters = [_plain(each) for each in signature.parameters.values() if each.name != "self"]
        form = str(signature.replace(parameters=parameters, return_annotation=_Plain.of(signature.return_annotation)))
    return Member(name, note, [[Word(name + form)]], (inspect.getdoc(value) or "").split("\n\n"))


class _Plain(str):
    """A signature would show a postponed annotation in quotes, and a sentinel with its address."""

    @classmethod
    def of(cls, annotation: object) -> object:
        return cls(annotation) if isinstance(annotation, str) else annotation

    def __repr__(self) -> str:
        return str(self)


def _plain(parameter: inspect.Parameter) -> inspect.Parameter:
    default = _Plain("...") if type(parameter.default) is object else parameter.default
    return parameter.replace(annotation=_Plain.of(parameter.annotation), default=default)
