"""Lists the public declarations of headers with libclang alone, and finds those that a build has no word of."""

import json
from pathlib import Path

from clang import cindex
from clang.cindex import AccessSpecifier, AvailabilityKind, CursorKind

from tfraw_codegen.toolchain import find_compiler
from tfraw_ffi.table import ENTRIES_PATH

RECORDS = {CursorKind.CLASS_DECL, CursorKind.STRUCT_DECL, CursorKind.UNION_DECL}
CALLED = {CursorKind.FUNCTION_DECL, CursorKind.CXX_METHOD, CursorKind.CONSTRUCTOR, CursorKind.CONVERSION_FUNCTION}
PLACED = CALLED | {CursorKind.FUNCTION_TEMPLATE, CursorKind.FIELD_DECL, CursorKind.VAR_DECL}
NAMED = RECORDS | {
    CursorKind.CLASS_TEMPLATE,
    CursorKind.ENUM_CONSTANT_DECL,
    CursorKind.ENUM_DECL,
    CursorKind.MACRO_DEFINITION,
    CursorKind.NAMESPACE_ALIAS,
    CursorKind.TYPEDEF_DECL,
    CursorKind.TYPE_ALIAS_DECL,
    CursorKind.TYPE_ALIAS_TEMPLATE_DECL,
    CursorKind.UNEXPOSED_DECL,
    CursorKind.USING_DECLARATION,
}
ENTERED = RECORDS | {CursorKind.ENUM_DECL, CursorKind.FRIEND_DECL, CursorKind.LINKAGE_SPEC, CursorKind.NAMESPACE}


def public_declarations(headers):
    flags = ["-xc++", "-std=c++17", "-nostdinc", *(f"-isystem{path}" for path in find_compiler().system_include_dirs)]
    source = "".join(f'#include "{header}"\n' for header in headers)
    options = cindex.TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD
    unit = cindex.Index.create().parse("all.cc", flags, [("all.cc", source)], options)
    return list(_inside(unit.cursor, {str(header) for header in headers}))


def _inside(scope, files):
    for cursor in scope.get_children():
        if cursor.location.file is None or cursor.location.file.name not in files:
            continue
        is_friend = CursorKind.FRIEND_DECL in (cursor.kind, scope.kind)
        is_hidden = cursor.access_specifier in (AccessSpecifier.PRIVATE, AccessSpecifier.PROTECTED) and not is_friend
        is_member_elsewhere = (
            cursor.kind in PLACED and cursor.semantic_parent.kind in NAMED and cursor.semantic_parent != scope
        )
        if is_hidden or is_member_elsewhere or cursor.availability == AvailabilityKind.NOT_AVAILABLE:
            continue
        if cursor.kind in PLACED | NAMED and "(" not in cursor.spelling.removeprefix("operator()") and cursor.spelling:
            is_only_mentioned = cursor.kind in RECORDS and not cursor.is_definition()
            is_empty_macro = cursor.kind == CursorKind.MACRO_DEFINITION and len(list(cursor.get_tokens())) == 1
            is_abstract = cursor.kind == CursorKind.CONSTRUCTOR and scope.is_abstract_record()
            yield from [] if is_only_mentioned or is_empty_macro or is_abstract else [cursor]
        if cursor.kind in ENTERED:
            yield from _inside(cursor, files)


def unaccounted(declarations, build):
    """A function or a variable must be there with its line, or that of another of its declarations."""
    manifest = json.loads((build / "tfraw.json").read_bytes())
    entries = (*manifest["functions"], *manifest["unbound"])
    placed = {(Path(each["location"]).name, each["name"]) for each in entries if each["location"]}
    places = {place for place, _ in placed}
    names = {each["name"] for each in entries}
    for each in (*manifest["classes"], *manifest["enums"]):
        names |= {each["cpp_name"].partition("<")[0].rpartition("::")[2], *(v["name"] for v in each.get("values", ()))}
    for line in (build / ENTRIES_PATH).read_text().splitlines():
        names |= set(json.loads(line).get("links", ()))

    def is_there(cursor):
        place = f"{Path(cursor.location.file.name).name}:{cursor.location.line}"
        if cursor.kind not in PLACED:
            return cursor.spelling in names
        return place in places if cursor.spelling.startswith("operator") else (place, cursor.spelling) in placed

    found = {cursor.get_usr() for cursor in declarations if cursor.kind in PLACED and is_there(cursor)}
    lost = (cursor for cursor in declarations if not (is_there(cursor) or cursor.get_usr() in found))
    return sorted(f"{Path(cursor.location.file.name).name}: {cursor.spelling}" for cursor in lost)
