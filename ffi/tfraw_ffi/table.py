"""The call table: a build's classes, enums and plans, each on a line of its own that is read when it is first used."""

from __future__ import annotations

import enum
import json
import os
from collections.abc import Callable
from typing import Any, Literal, TypedDict

from tfraw_ffi.errors import BuildError
from tfraw_ffi.frozen import Frozen
from tfraw_ffi.locate import Build
from tfraw_ffi.plans import Parameter, Plan

INDEX_PATH = "table/index.json"
ENTRIES_PATH = "table/entries.jsonl"
C_TYPES_PATH = "table/c_types.json"  # The C types, and that of each function, for `tfraw.raw`.
CONTENTS_PATH = "table/contents.json"  # What shows whether two layers can share a process.
TEXT_KEY = "std::string"  # Stands for every string type among conversions.
_TYPE = "is"

Line = tuple[int, int]  # Its offset and its length.
Style = Literal["function", "method", "static", "static or bound", "operator", "assignment", "constructor", "constant"]
# `native/ref.h` explains each.
Trait = Literal["MAY_BLOCK", "VALUE_LIKE", "INDEPENDENT", "ROOT_OWNED", "EXCLUSIVE", "SHARES"]


class Depth(enum.IntEnum):
    """How much of a class is bound. With less than its members it is a handle."""

    NAME = 0
    LAYOUT = 1
    MEMBERS = 2


class Contents(TypedDict):
    types: dict[str, tuple[str, Depth, str]]  # By key: its C++ name, its depth, and the header that defines it.
    functions: dict[str, str]  # By symbol, for those outside a class's entry: in an add-on, what declares it.
    headers: list[str]  # Those that are bound whole.


class MemberEntry(Frozen):
    """All that one Python name stands for."""

    doc: str
    plans: tuple[Plan, ...]
    is_field: bool = False  # A getter and then a setter.


class Pattern(Frozen):
    """The type of a function template's parameter, as far as it shows the template's arguments."""

    form: Literal["fixed", "argument", "pack", "pointer", "collection", "instance"]
    index: int = 0  # Of the argument, or of the pack's first.
    template: str = ""  # What it is an instance of.
    parts: tuple[Pattern, ...] = ()


class Deduction(Frozen):
    """The parameters of one function template."""

    names: tuple[str, ...]
    patterns: tuple[Pattern, ...]
    required: int  # How many have no default.
    is_specialised: bool = False  # Its plain overloads are all specialisations, which C++ never converts to.


Templates = dict[str, tuple[Deduction, ...]]  # The names that take a subscript, with the overloads that can do without.


class BaseEntry(Frozen):
    key: str
    upcast: str
    downcast: str | None
    virtual: bool = False
    is_container: bool = False  # A standard one, or a string, a duration or the like.


class Override(Frozen):
    """A virtual method that a forwarding class passes on to the callable in one of its fields."""

    method: str
    field: str
    arity: int
    pure: bool


class ClassEntry(Frozen):
    cpp_name: str
    doc: str
    members: tuple[tuple[str, Style, Line], ...]
    symbols: dict[str, str]  # Its plumbing, by kind.
    links: dict[str, str]  # Other names in it, and the paths that they lead to.
    missing: dict[str, str]  # Members that are not bound, and why.
    conversions: dict[str, str]  # By class, or by TEXT_KEY: the method behind its conversion operator.
    templates: Templates
    bases: tuple[BaseEntry, ...] = ()
    mixins: tuple[str, ...] = ()  # "module:Class"
    traits: tuple[Trait, ...] = ()
    vectors: tuple[int, ...] = ()  # The offsets of the `std::vector`s in it, apart from those of its bases.
    parts: tuple[Parameter, ...] = ()  # Of a container: what its elements accept.
    is_implicit: bool = False  # A constructor converts to it.
    subclass: str | None = None  # The key of its forwarding class.
    overrides: tuple[Override, ...] | None = None
    plain_data: bool = False
    depth: Depth = Depth.MEMBERS
    header: str = ""  # Of a handle, if its definition was seen.
    virtuals: tuple[str, ...] | None = ()  # None if it has some, and their names are not known.
    refused: tuple[tuple[str, str], ...] = ()  # Of a forwarding class: what cannot be overridden, and why.
    fields: tuple[str, ...] = ()  # Of an aggregate, in the order that braces fill them.
    lacks_constructors: bool = False  # C++ has one that is not bound, and might take a lone integer.


class EnumEntry(Frozen):
    doc: str
    values: tuple[tuple[str, int], ...]
    cpp_name: str = ""


class NamespaceEntry(Frozen):
    """Also what an add-on adds to a class of another table."""

    members: tuple[tuple[str, Style, Line], ...]
    links: dict[str, str]
    missing: dict[str, str]
    templates: Templates


def encode(entry: Frozen) -> bytes:
    return _ENCODER.encode(entry).encode() + b"\n"


_ENCODER = json.JSONEncoder(default=lambda part: {_TYPE: type(part).__name__, **part.stated()}, separators=(",", ":"))


def _decoder() -> Callable[[str], Any]:
    types = {cls.__name__: cls for cls in Frozen.__subclasses__()}

    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if type(value) is list else value

    def record(pairs: list[tuple[str, Any]]) -> Any:
        is_record = pairs and pairs[0][0] == _TYPE  # No name in Python is a keyword.
        fields = {name: frozen(value) for name, value in pairs}
        return types[fields.pop(_TYPE)](**fields) if is_record else fields

    return json.JSONDecoder(object_pairs_hook=record).decode


class Table:
    def __init__(self, build: Build) -> None:
        self.build = build
        self._decode = _decoder()
        # Kept open, since a member may first be called while Python shuts down, when `open` has gone.
        self._entries = self._guarded(ENTRIES_PATH, lambda: os.open(build.path / ENTRIES_PATH, os.O_RDONLY))
        index = self._load(INDEX_PATH)
        self.types: dict[str, Line] = index["types"]
        self.namespaces: dict[str, Line] = index["namespaces"]

    def read(self, line: Line) -> Any:
        return self._guarded(ENTRIES_PATH, lambda: self._decode(os.pread(self._entries, line[1], line[0]).decode()))

    def contents(self) -> Contents:
        contents: Contents = self._load(CONTENTS_PATH)
        return contents

    def c_types(self) -> Any:
        return self._load(C_TYPES_PATH)

    def _load(self, name: str) -> Any:
        return self._guarded(name, lambda: json.loads((self.build.path / name).read_bytes()))

    def _guarded(self, name: str, read: Callable[[], Any]) -> Any:
        build = self.build
        try:
            return read()
        except (OSError, ValueError) as error:
            raise BuildError(f"The build in {build.home} is damaged ({name}: {error}). {build.cure}") from None
