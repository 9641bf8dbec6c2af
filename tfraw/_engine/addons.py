"""Brings add-ons into this process: from the cache if it has them, and otherwise by making them."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from tfraw_codegen.addons.launching import CompileError, make_in_worker
from tfraw_codegen.addons.records import Addon, AddonRequest, cached_addon, changed_file
from tfraw_ffi import failures, library
from tfraw_ffi.c import ffi, libc
from tfraw_ffi.errors import BuildError
from tfraw_ffi.lazy import lazy
from tfraw_ffi.loader import load_addon_library
from tfraw_ffi.locate import read_record
from tfraw_ffi.table import Contents, Table


class Addons:
    def __init__(self, base: Table, admit: Callable[[Table, Contents], None]) -> None:
        self._base, self._admit = base, admit
        self._lock = threading.RLock()
        self._loaded: dict[str, tuple[Addon, Contents]] = {}  # By folder, each after its parents.
        self._answers: dict[AddonRequest, Addon] = {}
        self._failures: dict[Path, str] = {}  # A library reports its failure only the first time.
        os.register_at_fork(after_in_child=lambda: setattr(self, "_lock", threading.RLock()))

    @lazy
    def base_contents(self) -> Contents:
        return self._base.contents()

    def ensure(self, request: AddonRequest, uses: Iterable[Table] = ()) -> Addon:
        """`uses` are the tables that have the declarations which it needs.

        Headers and texts stand alone if they can, so that the cache serves them whatever else a program includes.
        """
        with self._lock:
            library.handle()
            if known := self._answers.get(request):
                self._require_same_files(known, on_disk=True)
                return known
            folders = {str(table.build.path) for table in uses}
            addon = self._obtain(request, folders)
            while rivals := self._rivals(addon):
                # With them as parents, it takes other names; or the compiler says that something is defined twice.
                addon = self._obtain(request, {*rivals, *addon.description.request.parents})
            self._load(addon)
            self._answers[request] = addon
            return addon

    def _obtain(self, request: AddonRequest, folders: set[str]) -> Addon:
        sources = {folder for folder, (addon, _) in self._loaded.items() if addon.description.gives is None}
        options = [self._on_top_of(request, folders)]
        if not request.subclass and sources and (request.template or not sources <= set(options[0].parents)):
            options.append(self._on_top_of(request._replace(sees_all=True), folders | sources))
        base = self._base.build
        for option in options:
            if addon := cached_addon(option.home(base)):
                return addon
        for option in options[:-1]:
            with contextlib.suppress(CompileError):
                return make_in_worker(option, base)
        try:
            return make_in_worker(options[-1], base)
        except CompileError as problem:
            raise BuildError(str(problem)) from None

    def _on_top_of(self, request: AddonRequest, folders: set[str]) -> AddonRequest:
        loaded = self._loaded
        needed = folders.union(*(loaded[folder][0].description.request.parents for folder in folders & loaded.keys()))
        return request._replace(parents=tuple(folder for folder in loaded if folder in needed))

    def _rivals(self, addon: Addon) -> list[str]:
        """The loaded add-ons, besides its parents, in which one of its names means something else."""
        self._require_same_files(addon, on_disk=False)
        ours, parents = Table(addon.build).contents(), addon.description.request.parents
        keys = {cpp_name: key for key, (cpp_name, _, _) in ours["types"].items()}

        def differs(theirs: Contents) -> bool:
            for key, (cpp_name, _, header) in theirs["types"].items():
                our_name, _, our_header = ours["types"].get(key, (cpp_name, 0, ""))
                if our_name != cpp_name or keys.get(cpp_name, key) != key or "" != header != our_header != "":
                    return True
            return any(
                theirs["functions"].get(symbol, origin) != origin for symbol, origin in ours["functions"].items()
            )

        return [folder for folder, (_, theirs) in self._loaded.items() if folder not in parents and differs(theirs)]

    def _require_same_files(self, addon: Addon, on_disk: bool) -> None:
        """One process cannot have two versions of a class."""
        changed = changed_file(addon) if on_disk else None
        for other, _ in self._loaded.values():
            changed = changed or _first_difference(addon, other.dependencies)
        if changed:
            raise BuildError(f"{changed} has changed since this process included it. Restart Python.")
        base = self._base.build
        if addon.dependencies and (changed := _first_difference(addon, read_record(base.path)["dependencies"])):
            raise BuildError(f"{changed} has changed since the build was made. {base.cure}")

    def _load(self, addon: Addon) -> None:
        if str(addon.build.path) in self._loaded:
            return
        handle = load_addon_library(addon.library, addon.build)
        if failure := ffi.cast("uintptr_t(*)(void)", libc.dlsym(handle, b"tfraw_addon_failure"))():
            _, _, message = failures.take(failure)
            self._failures[addon.build.path] = f"{addon.description.request.title} cannot register an op: {message}"
        if addon.build.path in self._failures:
            raise BuildError(self._failures[addon.build.path])
        table = Table(addon.build)
        contents = table.contents()
        library.addon_handles.append(handle)
        self._loaded[str(addon.build.path)] = addon, contents
        self._admit(table, contents)
        for warning in addon.description.warnings:
            print(f"tfraw: warning: {warning} See {addon.build.home / 'report.txt'}", file=sys.stderr)


def _first_difference(addon: Addon, others: dict[str, object]) -> str | None:
    return next((name for name, known in addon.dependencies.items() if others.get(name, known) != known), None)
