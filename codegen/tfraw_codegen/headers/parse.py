"""Runs libclang on the headers, followed by one line for each probe."""

from __future__ import annotations

import ctypes
import re
from dataclasses import dataclass
from pathlib import Path

from clang import cindex

from tfraw_codegen.cpp.source import on_one_line
from tfraw_codegen.errors import SourceError
from tfraw_codegen.headers import compatibility
from tfraw_codegen.headers.macros import Macro, macros_of
from tfraw_codegen.headers.request import HeaderRequest
from tfraw_codegen.vendored import MissingHeader

PROBE_NAMESPACE = "tfraw_probe"
MAIN_FILE = "/tfraw-headers.cc"
_KEEP_GOING = 0x200
_NOT_FOUND = re.compile("'(.+)' file not found")
_FLAGS = ("-xc++", "-nostdinc", "-w", "-ferror-limit=0", "-fno-spell-checking", "-fparse-all-comments")


@dataclass(frozen=True)
class Parsed:
    unit: cindex.TranslationUnit
    source: str
    probes: dict[int, str]  # The probes that compiled, by line.
    errors: dict[str, str]  # Of the others.
    macros: list[Macro]
    failed_lines: set[int]


def parse(request: HeaderRequest) -> Parsed:
    lines = [f'#include "{header}"' for header in request.includes]
    lines += [f"namespace {name} {{}}" for name in request.lookup_namespaces]
    lines += [f"namespace {PROBE_NAMESPACE} {{", *(f"using namespace {name};" for name in request.lookup_namespaces)]
    probes: dict[int, str] = {}
    errors: dict[str, str] = {}
    type_probes = (*request.type_probes, *request.wanted_types)
    for pattern, texts in (("using p{} = {};", type_probes), ("auto p{}{};", request.function_probes)):
        for text in texts:
            lines.append(pattern.format(len(lines), on_one_line(text)))
            probes[len(lines)] = text
    lines.append("}")
    for text in request.scoped_probes:
        lines.append(on_one_line(text).replace("@", str(len(lines))))
        probes[len(lines)] = text

    macros, failed_lines = macros_of(request), set[int]()
    lines += (line for number, macro in enumerate(macros) for line in macro.probes(number))
    source = "\n".join(lines)
    arguments = [*_FLAGS, *compatibility.readable_flags(request.flags)]
    arguments += [f"-I{path}" for path in (*request.include_dirs, *request.more_dirs)]
    arguments += [f"-isystem{path}" for path in request.system_dirs]
    arguments += ["-fno-access-control"] if request.scoped_probes else []  # A signature may use a private typedef.
    options = cindex.TranslationUnit.PARSE_SKIP_FUNCTION_BODIES | _KEEP_GOING
    files = [(MAIN_FILE, source), *compatibility.mended_headers(request.system_dirs)]
    unit = cindex.Index.create().parse(MAIN_FILE, arguments, files, options)

    for diagnostic in unit.diagnostics:
        if diagnostic.severity < cindex.Diagnostic.Error:
            continue
        places = [note.location for note in (diagnostic, *diagnostic.children)]
        in_main_file = [place.line for place in places if place.file and place.file.name == MAIN_FILE]
        if failed := [line for line in in_main_file if line > len(request.includes)]:
            errors |= {probes.pop(line): _explained(diagnostic) for line in failed if line in probes}
            failed_lines.update(failed)
        elif not _is_compiler_header(places[0], request):
            is_in_header = places[0].file and places[0].file.name != MAIN_FILE
            where = f"{places[0].file}:{places[0].line}: " if is_in_header else ""
            message = f"a header does not parse: {where}{diagnostic.spelling}"
            if is_in_header and (missing := _NOT_FOUND.fullmatch(diagnostic.spelling)):
                raise MissingHeader(message, missing[1], Path(places[0].file.name))
            cure = compatibility.cure_for(Path(places[0].file.name), request.system_dirs) if is_in_header else ""
            raise SourceError(f"{message}.{cure}" if cure else message)
    return Parsed(unit, source, probes, errors, macros, failed_lines)


def _explained(diagnostic: cindex.Diagnostic) -> str:
    return "; ".join(note.spelling for note in (diagnostic, *list(diagnostic.children)[:2]))


def _is_compiler_header(place: cindex.SourceLocation, request: HeaderRequest) -> bool:
    """g++'s intrinsics use builtins that clang lacks. No binding depends on them."""
    name = place.file.name if place.file else ""
    return Path(name).parent in request.system_dirs and name not in request.selected


def cursor_function(name: str, result: type = ctypes.c_uint) -> ctypes._NamedFuncPointer:
    """A libclang function of a cursor that the Python bindings leave out."""
    function: ctypes._NamedFuncPointer = getattr(cindex.conf.lib, name)
    function.argtypes = [cindex.Cursor]
    function.restype = result
    return function


def kind_of(cursor: cindex.Cursor) -> cindex.CursorKind | None:
    try:
        return cursor.kind
    except ValueError:  # libclang knows more kinds than its bindings do.
        return None
