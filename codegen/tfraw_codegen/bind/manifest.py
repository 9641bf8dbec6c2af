"""Reads the folder `manifest` of a build or a bundle, which is all that a language's generator sees of it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from tfraw_codegen.errors import UserError
from tfraw_codegen.manifest import Function, Types


class _Shared(Types):
    areas: list[str]


class _Area(msgspec.Struct):
    functions: list[Function]


class Manifest:
    def __init__(self, folder: Path, areas: Sequence[str] | None) -> None:
        types = msgspec.json.decode((folder / "types.json").read_bytes(), type=_Shared)
        if unknown := [area for area in areas or () if area not in types.areas]:
            raise UserError(f"there is no area {unknown[0]!r}; {folder / 'types.json'} lists them")
        self.tensorflow, self.runtime = types.tensorflow, types.runtime
        self.library = Path(os.path.abspath(folder / types.library))  # A build's links outlast what they lead to.
        self.classes = {cls.name: cls for cls in types.classes}
        self.enums = {enum.name: enum for enum in types.enums}
        self.functions: list[Function] = []
        for area in dict.fromkeys(areas or types.areas):
            self.functions += msgspec.json.decode((folder / f"{area}.json").read_bytes(), type=_Area).functions
        self.members: dict[str, list[Function]] = {name: [] for name in self.classes}  # By class or namespace.
        for function in self.functions:
            self.members.setdefault(function.owner, []).append(function)

    def kind_of(self, owner: str) -> str:
        """Empty for a namespace."""
        return self.classes[owner].kind if owner in self.classes else ""


def read_manifest(place: Path, areas: Sequence[str] | None = None) -> Manifest:
    """`place` is a build, a bundle, or the folder `manifest` of one. Without `areas`, it reads all."""
    place = place.expanduser()
    folder = next((each for each in (place / "manifest", place) if (each / "types.json").is_file()), None)
    if folder is None:
        raise UserError(f"{place} has no manifest: give the folder of a build or a bundle")
    try:
        return Manifest(folder, areas)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise UserError(f"the manifest in {folder} is damaged, or is that of a later tfraw ({error})") from None
