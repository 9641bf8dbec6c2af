"""Runs libclang on the headers, followed by one line for each probe."""

from __future__ import annotations

import ctypes
import re
from dataclasses import dataclass
from pathlib import Path

from clang import cindex

from tfraw_codegen.cpp.source import on_one_line
from tfraw_codegen.errors import SourceError, UserError
from tfraw_codegen.headers import compatibility
from tfraw_codegen.headers.macros import Macro, macros_of
from tfraw_codegen.headers.request import HeaderRequest
from tfraw_codegen.vendored import MissingHeader

PROBE_NAMESPACE = "tfraw_probe"
MAIN_FILE = "/tfraw-headers.cc"
_PRELUDE_FILE = "/tfraw-prelude.h"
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


def precompile(request: HeaderRequest, out: Path) -> list[str]:
    """Saves its includes for later parses to start from. Gives the files that went in and are not the wheel's."""
    source = "".join(f'#include "{header}"\n' for header in request.includes)
    unit = _translate(request, _PRELUDE_FILE, source, ["-xc++-header"], cindex.TranslationUnit.PARSE_INCOMPLETE)
    for diagnostic in unit.diagnostics:
        if diagnostic.severity >= cindex.Diagnostic.Error:
            _raise_unless_harmless(diagnostic, request)
    try:
        unit.save(out)
    except cindex.TranslationUnitSaveError:
        raise UserError(f"Cannot write {out}. Free some space (see `tfraw clean`) and retry.") from None
    names = (inclusion.include.name for inclusion in unit.get_includes())
    return request.outside(names)


def parse(request: HeaderRequest, precompiled: Path | None = None) -> Parsed:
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
    flags = ["-fno-access-control"] if request.scoped_probes else []  # A signature may use a private typedef.
    # The cache has compared the headers' contents. libclang would go by their times.
    flags += ["-include-pch", str(precompiled), "-Xclang", "-fno-validate-pch"] if precompiled else []
    unit = _translate(request, MAIN_FILE, source, flags)

    for diagnostic in unit.diagnostics:
        if diagnostic.severity < cindex.Diagnostic.Error:
            continue
        places = [note.location for note in (diagnostic, *diagnostic.children)]
        in_main_file = [place.line for place in places if place.file and place.file.name == MAIN_FILE]
        if failed := [line for line in in_main_file if line > len(request.includes)]:
            errors |= {probes.pop(line): _explained(diagnostic) for line in failed if line in probes}
            failed_lines.update(failed)
        else:
            _raise_unless_harmless(diagnostic, request)
    return Parsed(unit, source, probes, errors, macros, failed_lines)


def _translate(
    request: HeaderRequest, name: str, source: str, flags: list[str], options: int = 0
) -> cindex.TranslationUnit:
    arguments = [*_FLAGS, *compatibility.readable_flags(request.flags), *flags]
    arguments += [f"-I{path}" for path in (*request.include_dirs, *request.more_dirs)]
    arguments += [f"-isystem{path}" for path in request.system_dirs]
    options |= cindex.TranslationUnit.PARSE_SKIP_FUNCTION_BODIES | _KEEP_GOING
    files = [(name, source), *compatibility.mended_headers(request.system_dirs)]
    return cindex.Index.create().parse(name, arguments, files, options)


def _raise_unless_harmless(error: cindex.Diagnostic, request: HeaderRequest) -> None:
    place = error.location
    if _is_compiler_header(place, request):
        return
    is_in_header = place.file and place.file.name not in (MAIN_FILE, _PRELUDE_FILE)
    where = f"{place.file}:{place.line}: " if is_in_header else ""
    message = f"a header does not parse: {where}{error.spelling}"
    if is_in_header and (missing := _NOT_FOUND.fullmatch(error.spelling)):
        raise MissingHeader(message, missing[1], Path(place.file.name))
    cure = compatibility.cure_for(Path(place.file.name), request.system_dirs) if is_in_header else ""
    raise SourceError(f"{message}.{cure}" if cure else message)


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
