"""`tfraw bundle`: one folder with all that a program in another language needs, which works wherever it lies."""

import argparse
import filecmp
import importlib.metadata
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from tfraw_codegen import elf
from tfraw_codegen.errors import UserError
from tfraw_codegen.named_addons import open_addons
from tfraw_codegen.store.builds import require_whole
from tfraw_codegen.store.pkgconfig import package_name, write_packages
from tfraw_codegen.store.replacing import Output, replacing
from tfraw_ffi import layout
from tfraw_ffi.installation import Installation
from tfraw_ffi.loader import check_build
from tfraw_ffi.locate import Build, find_build
from tfraw_ffi.version import __version__

BUNDLE = Output(
    "tfraw-bundle",
    "bundle.json",
    "is no part of a bundle. Move it, or name a new or empty folder.",
    shares_folder=False,
)
_OF_EVERY_LAYER = ("include/", "cdef/")
_OF_THE_BASE = (*_OF_EVERY_LAYER, "manifest/", "manifest.schema.json", layout.MANIFEST_NAME)
_GLIBC = re.compile(r"(libc|libm|libmvec|libdl|libpthread|librt|libutil|libresolv|ld-linux[\w-]*)\.so\.\d+")
_COMPILER_RUNTIME = ("libstdc++.so.6", "libgcc_s.so.1")
_RUNTIMES = {"GLIBC": "glibc {}", "GLIBCXX": "a libstdc++ with GLIBCXX_{}"}


def run(args: argparse.Namespace) -> None:
    build, folder = find_build(), Path(os.path.realpath(args.folder.expanduser()))
    addons = open_addons(build, args.addon)
    tensorflow, layers = check_build(build), (build, *addons)
    for layer in layers:
        require_whole(layer)
    ours = {*tensorflow.libraries, *(layer.library for layer in layers)}
    theirs = [library for layer in layers for library in layer.user_libraries]
    libraries, from_system = _with_dependencies([*ours, *theirs])
    versions = _least_versions(libraries)
    facts = {"tfraw": __version__, "tensorflow": str(tensorflow), "addons": [addon.name for addon in addons]}
    with replacing(folder, BUNDLE, facts | {"needs": versions, "system_libraries": from_system}) as stage:
        for name, source in _plain_files(build, addons, tensorflow):
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, stage / name)
        for layer in layers:
            write_packages(stage, tensorflow.version, layer.name, layer.record.get("needs", ()), layer is not build)
        for name, library in libraries.items():
            _write_library(library, stage / "lib" / name, strips=library.path in ours)
        size = sum(path.stat().st_size for path in stage.rglob("*") if path.is_file())
    print(f"Bundled {build.tensorflow}: {folder} ({size / 1e6:,.0f} MB)")
    print(f"It needs {' and '.join(_RUNTIMES[name].format(version) for name, version in versions.items())}, or later.")
    if from_system:
        print(f"It also needs these libraries from the system: {', '.join(from_system)}.")


def _plain_files(build: Build, addons: Sequence[Build], tensorflow: Installation) -> Iterator[tuple[str, Path]]:
    for layer in (build, *addons):
        wanted = _OF_EVERY_LAYER if layer.name else _OF_THE_BASE
        yield from ((name, layer.path / name) for name in layer.file_sizes if name.startswith(wanted))
    for addon in addons:
        yield f"{package_name(addon.name)}.json", addon.path / layout.MANIFEST_NAME
    # TensorFlow has the same licence as tfraw, but its wheels have only the notices of what it includes.
    apache = _own_licence()
    yield from ((f"licenses/{name}/LICENSE", apache) for name in ("tfraw", "tensorflow"))
    yield from ((f"licenses/tensorflow/{path.name}", path) for path in tensorflow.package.glob("THIRD_PARTY_NOTICES*"))


def _own_licence() -> Path:
    for file in importlib.metadata.files("tfraw") or ():
        if file.name == "LICENSE":
            return Path(str(file.locate()))
    raise UserError("This installation of tfraw lacks its LICENSE file. Install it again.")


def _with_dependencies(paths: Sequence[Path]) -> tuple[dict[str, elf.Elf], list[str]]:
    """With what their own search paths lead to, by the names that the loader asks for. And what the system needs."""
    libraries: dict[str, elf.Elf] = {}
    unvisited, from_system = [], set()

    def add(path: Path, name: str | None = None) -> None:
        library = elf.Elf(path)
        name = name or Path(next(iter(library.dynamic_strings(elf.DT_SONAME)), path.name)).name
        if libraries.setdefault(name, library) is library:
            unvisited.append(library)
        elif not filecmp.cmp(libraries[name].path, path, shallow=False):
            raise UserError(f"{libraries[name].path} and {path} are both loaded as {name}. Rename one, and its soname.")

    for path in paths:
        add(path)
    while unvisited:
        library = unvisited.pop()
        for name in library.dynamic_strings(elf.DT_NEEDED):
            if "/" in name:
                raise UserError(f"{library.path} names {name} by its path, so it cannot move. Link it with -l instead.")
            if name in libraries or name in _COMPILER_RUNTIME or _GLIBC.fullmatch(name):
                continue
            if found := next((each / name for each in _search_path(library) if (each / name).is_file()), None):
                add(found, name)
            else:
                from_system.add(name)
    return libraries, sorted(from_system - libraries.keys())


def _search_path(library: elf.Elf) -> Iterator[Path]:
    for path in (*library.dynamic_strings(elf.DT_RUNPATH), *library.dynamic_strings(elf.DT_RPATH)):
        for folder in filter(None, path.split(":")):
            yield Path(re.sub(r"\$ORIGIN|\$\{ORIGIN\}", lambda _: str(library.path.parent), folder))


def _least_versions(libraries: dict[str, elf.Elf]) -> dict[str, str]:
    highest: dict[str, tuple[int, ...]] = {}
    for library in libraries.values():
        for version in library.needed_versions():
            if match := re.fullmatch(r"(GLIBC|GLIBCXX)_(\d+(?:\.\d+)*)", version):
                highest[match[1]] = max(highest.get(match[1], ()), tuple(map(int, match[2].split("."))))
    return {name: ".".join(map(str, numbers)) for name, numbers in sorted(highest.items())}


def _write_library(library: elf.Elf, path: Path, strips: bool) -> None:
    """It looks for other libraries in its own folder, and nowhere else on this machine."""
    library.set_search_path("$ORIGIN")  # If it has no room for that, it has the rpath of the library that loads it.
    (library.save_stripped if strips else library.save)(path)
    mode = path.stat().st_mode
    path.chmod(mode | (mode & 0o444) >> 2)
