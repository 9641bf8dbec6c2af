"""Reads a manifest as a list of C++ declarations, bound or not."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import msgspec

from tfraw_codegen.errors import UserError
from tfraw_codegen.manifest import Class, Declared, Entry, Types
from tfraw_ffi.layout import MANIFEST_NAME
from tfraw_ffi.locate import Build


class Member(Entry):
    symbols: tuple[str, ...] = ()  # Of all its functions.


class Manifest(Types):
    functions: list[Member]
    unbound: list[Member]


def read_manifest(build: Build) -> Manifest:
    try:
        return msgspec.json.decode((build.path / MANIFEST_NAME).read_bytes(), type=Manifest)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise UserError(f"Cannot read {build.home / MANIFEST_NAME}: {error}. {build.cure}") from None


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
        member = found.setdefault((entry.owner, cpp), msgspec.structs.replace(entry, cpp=cpp, effects=()))
        if entry.symbol:
            member.symbols += (entry.symbol,)
            member.effects += entry.effects
    yield from found.values()
    for enum in manifest.enums:
        for value in enum.values:
            cpp, declared = f"{enum.cpp_name}::{value.name} = {value.value}", Declared(str(value.value))
            yield _named(f"{enum.name}.{value.name}", value.c_name, cpp, "enumerator", None, declared)


def types_of(manifest: Manifest) -> Iterator[Member]:
    for entry in (*manifest.classes, *manifest.enums):
        kind = "class" if isinstance(entry, Class) else "enum"
        yield _named(entry.name, entry.c_name, f"{kind} {entry.cpp_name}", kind, entry.location, Declared())


def _named(path: str, c_name: str, cpp: str, kind: str, location: str | None, declared: Declared) -> Member:
    """A type or an enumerator, which C has in types.h."""
    owner, _, name = path.rpartition(".")
    return Member(owner, name, path, cpp, kind, location=location, area="types", declared=declared, symbols=(c_name,))
