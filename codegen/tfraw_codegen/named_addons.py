"""Add-ons for programs in other languages: making one under a chosen name, and finding those that a command names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tfraw_codegen import store
from tfraw_codegen.errors import UserError
from tfraw_codegen.request import Request
from tfraw_codegen.target import Target, find_target
from tfraw_ffi import layout
from tfraw_ffi.loader import check_build
from tfraw_ffi.locate import Build, find_build, open_build, rebuild_command

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")


def on_build_in_use(request: Request) -> tuple[Request, Target]:
    """The request for a named add-on, completed, and its TensorFlow."""
    base, name = find_build(), request.name or ""
    if not _NAME.fullmatch(name):
        raise UserError(f"{name!r} cannot name an add-on. Use a letter and up to 63 letters, digits or underscores.")
    if name == "tfraw" or (base.path / f"include/tfraw/{name}.h").exists():
        raise UserError(f"The build itself uses the name {name}. Choose another for the add-on.")
    if request.tensorflow:
        raise UserError("An add-on is for the TensorFlow of its build, so it takes no --tf. Set TFRAW_BUILD instead.")
    return replace(request.anchored(), below=(base.path,)), find_target(check_build(base).package)


def open_addons(base: Build, folders: Sequence[Path]) -> list[Build]:
    """With those that they stand on, each after the ones that it uses."""
    found: dict[str, Build] = {}
    for folder in folders:
        addon = _open_addon(base, folder.expanduser().absolute())
        below = [_open_addon(base, Path(path)) for path in addon.record["request"]["below"][1:]]
        for each in (*below, addon):
            if (first := found.setdefault(each.name, each)).path != each.path:
                raise UserError(f"{first.home} and {each.home} are both add-ons named {each.name}. Give only one.")
    return list(found.values())


def _open_addon(base: Build, folder: Path) -> Build:
    if not (folder / layout.RECORD_NAME).exists():
        raise UserError(f"There is no add-on in {folder}. Make one with `tfraw addon NAME --header FILE`.")
    addon = open_build(folder)
    if not addon.name:
        raise UserError(f"{folder} is a build, and not an add-on. To use it, set TFRAW_BUILD.")
    if addon.record.get("base") != store.base_identity(base.record):
        is_named = "name" in addon.record["request"]
        cure = f"Run `{rebuild_command(folder)}`." if is_named else "Include it again."
        raise UserError(f"The add-on in {folder} was made for another build than the one in {base.home}. {cure}")
    return addon
