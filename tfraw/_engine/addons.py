"""Brings add-ons into this process: from the cache if it has them, and otherwise by making them.

This is the one module of a running program that imports the generator. For add-ons it takes only the request and the
store.
"""

from __future__ import annotations

import itertools
import json
import os
import pickle
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from tfraw._engine.registrations import Registrations
from tfraw_codegen import store
from tfraw_codegen.request import Request
from tfraw_ffi import failures, library
from tfraw_ffi.c import ffi, libc
from tfraw_ffi.errors import BuildError
from tfraw_ffi.lazy import lazy
from tfraw_ffi.loader import check_build, load_addon_library
from tfraw_ffi.locate import Build, open_build
from tfraw_ffi.table import Contents, Table

Paths = tuple[Path, ...]
_DEFINED_TWICE = re.compile("redefinition|ambiguous")
_WORKER = "import sys; sys.path[:] = sys.argv[1:]; from tfraw_codegen.worker import main; main()"


class _CompileError(BuildError):
    """More headers before the source might cure it."""


class Addons:
    def __init__(
        self,
        base: Table,
        admit: Callable[[Table, Contents], None],
        withdraw: Callable[[Path], None],
        is_made: Callable[[str], bool],
    ) -> None:
        self._base, self._admit, self._withdraw, self._is_made = base, admit, withdraw, is_made
        self.registrations = Registrations()
        self._handles: dict[Path, int] = {}
        self._lock = threading.RLock()
        self._loaded: dict[Path, tuple[Build, Contents]] = {}  # By folder, each after those that it stands on.
        self._answers: dict[Request, Build] = {}
        self._failures: dict[Path, str] = {}  # A library reports its failure only the first time.
        os.register_at_fork(after_in_child=lambda: setattr(self, "_lock", threading.RLock()))

    @lazy
    def base_contents(self) -> Contents:
        return self._base.contents()

    def source(self, headers: Paths, text: str | None, include_dirs: Paths, libraries: Paths, rules: Paths) -> Path:
        """Binds headers or a text, and gives the add-on's folder."""
        request = Request(headers=headers, text=text, include_dirs=include_dirs, libraries=libraries, rules=rules)
        return self._ensure(request, ()).home

    def instance(self, template: str, arguments: tuple[str, ...], uses: Iterable[Table]) -> str:
        """The Python path of a template's instance. `uses` are the tables that have the declarations which it needs."""
        return str(self._ensure(Request(template=template, arguments=arguments), uses).record["gives"])

    def forwarder(self, key: str, table: Table) -> str:
        """The Python path of a class's forwarding class."""
        return str(self._ensure(Request(subclass=key), [table]).record["gives"])

    def _ensure(self, request: Request, uses: Iterable[Table]) -> Build:
        """Headers and texts stand alone if they can, so that the cache serves them whatever else a program includes."""
        with self._lock:
            library.handle()
            if (known := self._answers.get(request)) and known.path in self._loaded:
                self._require_same_files(known, on_disk=True)
                self.registrations.prefer(known.path)
                return known
            versions = self._earlier_versions(request)
            addon = self._obtain(request, {table.build.path for table in uses}, versions)
            while conflicting := [folder for folder in self._conflicting(addon) if folder not in versions]:
                # On top of them it takes other names; or the compiler says that something is defined twice.
                addon = self._obtain(request, {*conflicting, *_below(addon)}, versions)
            self._load(addon, request)
            self._answers[request] = addon
            return addon

    def _earlier_versions(self, request: Request) -> set[Path]:
        """The texts with one of its ops, whose names it may define anew. Not if something still needs those."""
        named = self.registrations.named_in(request.text)
        texts = {addon.path for asked, addon in self._answers.items() if asked.text is not None}
        needed = {folder for addon, _ in self._loaded.values() for folder in _below(addon)}

        def has_class_in_use(folder: Path) -> bool:
            types = self._loaded[folder][1]["types"].items()
            return any(header.startswith(str(folder)) and self._is_made(key) for key, (_, _, header) in types)

        return set(itertools.filterfalse(has_class_in_use, (named & texts & self._loaded.keys()) - needed))

    def _obtain(self, request: Request, folders: set[Path], versions: set[Path]) -> Build:
        sources = {folder for folder, (addon, _) in self._loaded.items() if addon.record["gives"] is None}
        options = [self._on_top_of(request, folders)]
        for seen in () if request.subclass else (sources - versions, sources):
            if seen and (request.template or not seen <= set(options[-1].below)):
                options.append(self._on_top_of(replace(request, sees_all=True), folders | seen))
        options = list(dict.fromkeys(options))
        for option in options:
            if addon := store.open_whole(store.addon_home(option)):
                return addon
        tensorflow = check_build(self._base.build).package
        message = ""
        for option in options:
            try:
                return _make(replace(option, tensorflow=tensorflow))
            except _CompileError as problem:
                # On top of its own earlier version, a text with a mistake would only seem to define things twice.
                if not (message and versions & set(option.below) and _DEFINED_TWICE.search(str(problem))):
                    message = str(problem)
        raise BuildError(message)

    def _on_top_of(self, request: Request, folders: set[Path]) -> Request:
        loaded = self._loaded
        needed = folders.union(*(_below(loaded[folder][0]) for folder in folders & loaded.keys()))
        return replace(request, below=(self._base.build.path, *(folder for folder in loaded if folder in needed)))

    def _conflicting(self, addon: Build) -> list[Path]:
        """The loaded add-ons, besides those below it, in which one of its names means something else."""
        self._require_same_files(addon, on_disk=False)
        ours, below = Table(addon).contents(), _below(addon)
        keys = {cpp_name: key for key, (cpp_name, _, _) in ours["types"].items()}

        def differs(theirs: Contents) -> bool:
            for key, (cpp_name, _, header) in theirs["types"].items():
                our_name, _, our_header = ours["types"].get(key, (cpp_name, 0, ""))
                if our_name != cpp_name or keys.get(cpp_name, key) != key or "" != header != our_header != "":
                    return True
            return any(
                theirs["functions"].get(symbol, origin) != origin for symbol, origin in ours["functions"].items()
            )

        return [folder for folder, (_, theirs) in self._loaded.items() if folder not in below and differs(theirs)]

    def _require_same_files(self, addon: Build, on_disk: bool) -> None:
        """One process cannot have two versions of a class."""
        changed = store.changed_file(addon) if on_disk else None
        for other, _ in self._loaded.values():
            changed = changed or _first_difference(addon, other)
        if changed:
            raise BuildError(f"{changed} has changed since this process included it. Restart Python.")
        if changed := _first_difference(addon, self._base.build):
            raise BuildError(f"{changed} has changed since the build was made. {self._base.build.cure}")

    def _load(self, addon: Build, request: Request) -> None:
        if addon.path in self._loaded:
            return self.registrations.prefer(addon.path)
        outdated = self._conflicting(addon)
        handle = load_addon_library(addon)
        if failure := ffi.cast("uintptr_t(*)(void)", libc.dlsym(handle, b"tfraw_addon_failure"))():
            _, _, message = failures.take(failure)
            self._failures[addon.path] = f"{request.title} cannot register an op: {message}"
        if failure or addon.path not in self._failures:
            self.registrations.note_load(addon.path, handle, has_failed=bool(failure))
        if addon.path in self._failures:
            raise BuildError(self._failures[addon.path])
        self.registrations.prefer(addon.path)
        for folder in outdated:
            self._withdraw(folder)
            del self._loaded[folder]
        table = Table(addon)
        contents = table.contents()
        self._handles[addon.path] = handle
        self._loaded[addon.path] = addon, contents
        # One that was withdrawn comes last, and still serves the classes that it shares with others.
        library.addon_handles[:] = [self._handles[folder] for folder in dict.fromkeys((*self._loaded, *self._handles))]
        if outdated:
            library.function.cache_clear()
        self._admit(table, contents)
        for warning in addon.record["warnings"]:
            print(f"tfraw: warning: {warning} See {addon.home / 'report.txt'}", file=sys.stderr)


def compile_op_library(source: str | Paths, include_dirs: Paths, libraries: Paths, out: Path) -> None:
    """For the build's TensorFlow."""
    from tfraw_codegen import op_library
    from tfraw_codegen.errors import UserError
    from tfraw_codegen.target import find_target

    try:
        target = find_target(check_build(library.build()).package)
        op_library.compile_op_library(target, source, include_dirs, libraries, out)
    except UserError as problem:
        raise BuildError(str(problem)) from None


def _below(addon: Build) -> list[Path]:
    return list(map(Path, addon.record["request"]["below"]))


def _first_difference(addon: Build, other: Build) -> str | None:
    ours, theirs = addon.record["dependencies"], other.record["dependencies"]
    return next((name for name, known in ours.items() if theirs.get(name, known) != known), None)


def _make(request: Request) -> Build:
    """In a process of its own."""
    command = [sys.executable, "-c", _WORKER, *filter(None, map(str, sys.path))]
    # A terminal gets the live display. Anything else, such as a notebook, gets lines through `sys.stderr`.
    progress = None if sys.stderr is None or sys.stderr.isatty() else subprocess.PIPE
    print(f"tfraw: compiling {request.title}", file=sys.stderr, flush=True)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=progress) as worker:
        assert worker.stdin and worker.stdout
        try:
            with worker.stdin:
                pickle.dump(request, worker.stdin)
            for line in worker.stderr or ():
                print(line.decode(errors="replace"), end="", file=sys.stderr, flush=True)
            reply = worker.stdout.read()
        except BaseException:
            worker.terminate()
            raise
    if reply:
        failure = json.loads(reply)
        raise (_CompileError if failure["more_headers_may_help"] else BuildError)(failure["message"])
    if worker.returncode:
        raise BuildError(f"The process that makes {request.title} ended with the status {worker.returncode}.")
    return open_build(store.addon_home(request))
