"""`include` and `cpp`: more C++ for the running process."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

from tfraw._engine.registry import addons
from tfraw_ffi import library
from tfraw_ffi.errors import BuildError
from tfraw_ffi.loader import check_build
from tfraw_ffi.wheel_index import advice, declarations

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]
MOST_TEXT_BYTES = 4 << 20
_NAME = re.compile(r"(::)?\w+((::|\.)\w+)*")
_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".inc", ".cc", ".cpp")


def include(*headers: StrPath, lib: Paths = (), include_dirs: Paths = (), rules: Paths = ()) -> Path:
    """Binds all that these headers declare. Each is a file, a header of the wheel, or a name that one declares.

    `lib` are the shared libraries that define it. Returns the folder with the report, C header, manifest and stubs.
    """
    if not headers:
        raise TypeError("include() needs a header or a name")
    if wrong := [header for header in headers if not isinstance(header, str | os.PathLike)]:
        raise TypeError(f"include() takes each header as an argument of its own, not a {type(wrong[0]).__name__}")
    folders = _existing(include_dirs, "folder")
    libraries, rule_files = _existing(lib, "library"), _existing(rules, "file")
    names = dict.fromkeys(name for header in headers for name in _find(os.fspath(header), folders))
    if not (libraries or rule_files) and names.keys() <= set(addons().base_contents["headers"]):
        return library.build().home
    return addons().source(tuple(map(Path, names)), None, folders, libraries, rule_files)


def cpp(text: str, *, lib: Paths = (), include_dirs: Paths = (), rules: Paths = ()) -> Path:
    """Compiles C++, runs its initialisers, and binds what it declares. It may use all that was included before."""
    if not isinstance(text, str):
        raise TypeError(f"cpp() takes C++ as a str, not {type(text).__name__}. For a file, use include().")
    if len(text) > MOST_TEXT_BYTES:
        raise ValueError(f"the text is longer than {MOST_TEXT_BYTES >> 20} MiB. Put it in a library.")
    folders = _existing(include_dirs, "folder")
    if any(map(os.path.isfile, re.findall(r'^\s*#\s*include\s*"(.+?)"', text, re.MULTILINE))):
        folders += (Path.cwd(),)
    libraries, rule_files = _existing(lib, "library"), _existing(rules, "file")
    return addons().source((), text.removeprefix("\ufeff"), folders, libraries, rule_files)


def _existing(paths: Paths, what: str) -> tuple[Path, ...]:
    listed: Iterable[StrPath] = [paths] if isinstance(paths, str | os.PathLike) else paths
    found = [Path(path).expanduser().absolute() for path in listed]
    for path in found:
        if not (path.is_dir() if what == "folder" else path.is_file()):
            raise BuildError(f"The {what} {path} does not exist.")
    return tuple(dict.fromkeys(Path(os.path.normpath(path)) for path in found))


def _find(header: str, include_dirs: tuple[Path, ...]) -> list[str]:
    """The wheel's headers go by their names, so that an add-on does not depend on where it is installed."""
    build = library.build()
    root = check_build(build).package / "include"
    places = (Path(header).expanduser(), *(Path(folder, header) for folder in include_dirs), root / header)
    if path := next((place.resolve() for place in places if place.is_file()), None):
        if re.search(r'["\n\r]', str(path)):
            raise BuildError(f"C++ cannot include {str(path)!r}. Rename it without quotes or line breaks.")
        return [str(path.relative_to(root.resolve()) if path.is_relative_to(root.resolve()) else path)]
    if not _NAME.fullmatch(header) or header.endswith(_HEADER_SUFFIXES):
        raise BuildError(f"The header {header} is not here, nor in the wheel. Give its folder in `include_dirs`.")
    found = declarations(build, header)
    if not found:
        raise BuildError(f"Cannot include {header}. {advice(build, header)}")
    is_overloaded = found[0].kind.startswith("function")
    return [each.header for each in found if each.name == found[0].name][: None if is_overloaded else 1]
