"""Reads a manifest as a list of C++ declarations, bound or not."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from tfraw_codegen.errors import UserError
from tfraw_ffi.layout import MANIFEST_FORMAT, MANIFEST_NAME
from tfraw_ffi.locate import Build


class _Param(msgspec.Struct, gc=False, frozen=True):
    type: str
    default: str = ""


class Declared(msgspec.Struct, gc=False, frozen=True):
    type: str = ""
    params: tuple[_Param, ...] | None = None
    const: bool = False
    static: bool = False


class _Effect(msgspec.Struct, gc=False):
    says: str


class _Function(msgspec.Struct, gc=False):
    owner: str
    name: str
    python: str | None
    cpp: str
    location: str | None
    origin: str
    kind: str
    symbol: str = ""
    area: str = ""
    shortens: str = ""
    reason: str = ""
    declared: Declared = Declared()
    effects: tuple[_Effect, ...] = ()


class Class(msgspec.Struct):
    name: str
    c_name: str
    cpp_name: str
    kind: str
    location: str | None
    has_members: bool


class _EnumValue(msgspec.Struct):
    name: str
    c_name: str
    value: int


class _Enum(msgspec.Struct):
    name: str
    c_name: str
    cpp_name: str
    values: list[_EnumValue]
    location: str | None = None


class Manifest(msgspec.Struct):
    """The parts that are needed here. Skipping the parameters makes reading several times faster."""

    format: int
    tensorflow: str
    headers: list[str]
    classes: list[Class]
    enums: list[_Enum]
    functions: list[_Function]
    unbound: list[_Function]


@dataclass(slots=True)
class Member:
    owner: str
    name: str  # In C++.
    cpp: str
    python: str | None
    symbols: list[str]
    kind: str  # Of its first function, or of the reason why it has none.
    origin: str = "header"
    location: str | None = None
    area: str = "types"
    reason: str = ""  # Why it is not bound.
    declared: Declared = field(default_factory=Declared)
    effects: list[str] = field(default_factory=list)  # As sentences.


def read_manifest(build: Build) -> Manifest:
    try:
        manifest = msgspec.json.decode((build.path / MANIFEST_NAME).read_bytes(), type=Manifest)
        if manifest.format != MANIFEST_FORMAT:
            raise ValueError(f"it has format {manifest.format}")
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot read {build.home / MANIFEST_NAME}: {error}. {build.cure}") from None
    return manifest


def analyse_tensorflow(path: Path | None) -> Manifest:
    """The manifest of a default build for this TensorFlow, as far as it is known without compiling."""
    from tfraw_codegen.analysis import analyse_request
    from tfraw_codegen.emit.manifest import manifest_of
    from tfraw_codegen.request import Request

    analysis = analyse_request(Request(tensorflow=path))
    return msgspec.convert(manifest_of(analysis.bindings, analysis.surface.target.version), Manifest)


def members_of(manifest: Manifest) -> Iterator[Member]:
    """One for each declaration: a field's getter and setter are one, and so are the forms of a call with defaults."""
    found: dict[tuple[str, str], Member] = {}
    for entry in (*manifest.functions, *manifest.unbound):
        cpp = entry.shortens or entry.cpp
        member = found.get((entry.owner, cpp))
        if member is None:
            member = found[entry.owner, cpp] = Member(
                entry.owner,
                entry.name,
                cpp,
                entry.python,
                [],
                entry.kind,
                entry.origin,
                entry.location,
                entry.area,
                entry.reason,
                entry.declared,
            )
        if entry.symbol:
            member.symbols.append(entry.symbol)
            member.effects += [effect.says for effect in entry.effects if effect.says not in member.effects]
    yield from found.values()
    for enum in manifest.enums:
        for value in enum.values:
            cpp = f"{enum.cpp_name}::{value.name} = {value.value}"
            python, declared = f"{enum.name}.{value.name}", Declared(str(value.value))
            yield Member(enum.name, value.name, cpp, python, [value.c_name], "enumerator", declared=declared)


def types_of(manifest: Manifest) -> Iterator[Member]:
    entries: list[Class | _Enum] = [*manifest.classes, *manifest.enums]
    for entry in entries:
        kind = "class" if isinstance(entry, Class) else "enum"
        owner, _, name = entry.name.rpartition(".")
        yield Member(owner, name, f"{kind} {entry.cpp_name}", entry.name, [entry.c_name], kind, location=entry.location)
