"""`include` and `cpp`: more C++ for the running process. `build_op_library`: the same C++ for any other."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

from tfraw._engine.registry import addons
from tfraw.helpers.atomic import StrPath, file_name, replacing
from tfraw_ffi import library
from tfraw_ffi.errors import BuildError
from tfraw_ffi.loader import check_build
from tfraw_ffi.wheel_index import advice, declarations

Paths = StrPath | Iterable[StrPath]
_Found = tuple[Path, ...]
MOST_TEXT_BYTES = 4 << 20
_NAME = re.compile(r"(::)?\w+((::|\.)\w+)*")
_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".inc", ".cc", ".cpp")
_SOURCE_SUFFIXES = (*_HEADER_SUFFIXES, ".cxx", ".C")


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
    return _bind(tuple(map(Path, names)), None, folders, libraries, rule_files)


def cpp(text: str, *, lib: Paths = (), include_dirs: Paths = (), rules: Paths = ()) -> Path:
    """Compiles C++, runs its initialisers, and binds what it declares. It may use all that was included before.

    A text that registers an op or a kernel again replaces the kernels, and what the earlier text declared.
    """
    if not isinstance(text, str):
        raise TypeError(f"cpp() takes C++ as a str, not {type(text).__name__}. For a file, use include().")
    if len(text) > MOST_TEXT_BYTES:
        raise ValueError(f"the text is longer than {MOST_TEXT_BYTES >> 20} MiB. Put it in a library.")
    folders = _folders_for(text, include_dirs)
    libraries, rule_files = _existing(lib, "library"), _existing(rules, "file")
    return _bind((), text.removeprefix("\ufeff"), folders, libraries, rule_files)


def build_op_library(source: Paths, path: StrPath, *, lib: Paths = (), include_dirs: Paths = ()) -> Path:
    """Compiles C++ ops into a file for `tf.load_op_library`, which needs the same TensorFlow and no tfraw.

    `source` is a text, as for `cpp`, or one or more files. The libraries in `lib` must be put beside the result.
    """
    from tfraw._engine.addons import compile_op_library

    if not isinstance(source, str | os.PathLike | Iterable) or isinstance(source, bytes):
        raise TypeError(f"build_op_library() takes C++ as a str, or files, not {type(source).__name__}")
    out, libraries = Path(file_name(path)).absolute(), _existing(lib, "library")
    code: str | tuple[Path, ...]
    if isinstance(source, str) and not (source.endswith(_SOURCE_SUFFIXES) and "\n" not in source):
        code, folders = source.removeprefix("\ufeff"), _folders_for(source, include_dirs)
    else:
        code, folders = _existing(source, "file"), _existing(include_dirs, "folder")
        if out.exists() and any(map(out.samefile, (*code, *libraries))):
            raise ValueError(f"the library would replace {out}, which it is made from")
    if not code:
        raise ValueError("build_op_library() needs a source")
    if out.is_dir():
        raise ValueError(f"{out} is a folder. Give the name of the library, such as {out / 'ops.so'}")
    with replacing(out) as unfinished:
        compile_op_library(code, folders, libraries, Path(unfinished))
    return out


def _bind(headers: _Found, text: str | None, folders: _Found, libraries: _Found, rules: _Found) -> Path:
    try:
        return addons().source(headers, text, folders, libraries, rules)
    finally:
        changed = addons().registrations.changed
        for name in sorted(changed):
            from tfraw.helpers.custom_ops import note_cpp_kernels

            note_cpp_kernels(name)
            changed.discard(name)


def _folders_for(text: str, include_dirs: Paths) -> _Found:
    folders = _existing(include_dirs, "folder")
    if any(map(os.path.isfile, re.findall(r'^\s*#\s*include\s*"(.+?)"', text, re.MULTILINE))):
        folders += (Path.cwd(),)
    return folders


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
