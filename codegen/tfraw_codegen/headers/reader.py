"""Walks the parsed headers: reads what was asked for, then outlines every class that it mentions."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable
from pathlib import Path

from clang import cindex
from clang.cindex import Cursor, CursorKind

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Api, Enum, Function, Record, Variable
from tfraw_codegen.cpp.types import Builtin, Named, Type
from tfraw_codegen.headers.member_reader import MemberReader
from tfraw_codegen.headers.parse import PROBE_NAMESPACE, Parsed, kind_of, parse
from tfraw_codegen.headers.record_reader import ALIAS_KINDS, FUNCTION_KINDS, RecordReader, is_deleted
from tfraw_codegen.headers.request import HeaderRequest
from tfraw_codegen.headers.type_reader import RECORD_KINDS, TypeReader, qualify, scope_name
from tfraw_codegen.rules.patterns import matches

_SCOPE_KINDS = (CursorKind.NAMESPACE, CursorKind.LINKAGE_SPEC, CursorKind.UNEXPOSED_DECL)
_WANTED_KINDS = {*RECORD_KINDS, *ALIAS_KINDS, *FUNCTION_KINDS} | {
    CursorKind.ENUM_DECL,
    CursorKind.VAR_DECL,
    CursorKind.USING_DECLARATION,
}
_DEEPEST_TEMPLATE = 24  # Parts in one type; a template that mentions ever larger instances of itself ends here.


def read_headers(request: HeaderRequest, prior: Api | None = None) -> Api:
    """Gives only the classes that `prior` lacks, or has less of."""
    return read_parsed(request, parse(request), prior)


def read_parsed(request: HeaderRequest, parsed: Parsed, prior: Api | None = None) -> Api:
    return _Reader(request, parsed, prior or Api()).read()


class _Reader:
    def __init__(self, request: HeaderRequest, parsed: Parsed, prior: Api) -> None:
        self._request = request
        self._parsed = parsed
        self._api = Api(probe_errors=parsed.errors)
        self._known = ChainMap(self._api.records, prior.records)
        self._prior_templates = prior.class_templates
        self._types = TypeReader()
        self._members = MemberReader(self._types, request.include_dirs, parsed.source)
        self._records = RecordReader(self._types, self._members)
        self._selected = set(request.selected)
        self._names = set(request.names)
        self._patterns = [name for name in request.names if not name.isidentifier()]
        self._seen: set[str] = set()
        self._reexported_templates: set[str] = set()
        self._mentioned: list[Type] = []
        self._stored: list[Named] = []

    def read(self) -> Api:
        found: list[Cursor] = []
        self._search(self._parsed.unit.cursor, found)
        for cursor in found:
            self._read_declaration(cursor)
        while self._mentioned:
            self._follow(self._mentioned.pop())
        while self._stored:
            self._read_type(self._stored.pop(), with_members=False)
        self._note_files()
        return self._api

    def _note_files(self) -> None:
        is_late: dict[str, bool] = {}
        for inclusion in self._parsed.unit.get_includes():
            is_direct = inclusion.depth == 1
            late = (
                inclusion.location.line > self._request.prelude_length if is_direct else is_late[inclusion.source.name]
            )
            is_late.setdefault(inclusion.include.name, late)
        prefixes = tuple(f"{folder}/" for folder in self._request.stable_dirs)
        self._api.outside_files.extend(sorted(str(Path(n).resolve()) for n in is_late if not n.startswith(prefixes)))
        self._api.late_headers.update(self._members.header_name(name) for name, late in is_late.items() if late)

    def _search(self, scope: Cursor, found: list[Cursor]) -> None:
        for cursor in scope.get_children():
            kind = kind_of(cursor)
            if kind in _SCOPE_KINDS:
                name = cursor.spelling
                if name == PROBE_NAMESPACE:
                    self._read_probes(cursor)
                elif name not in self._request.foreign_namespaces and (name or kind != CursorKind.NAMESPACE):
                    self._search(cursor, found)
            elif kind in (CursorKind.CXX_METHOD, CursorKind.CONSTRUCTOR, CursorKind.CONVERSION_FUNCTION):
                self._members.defined_later.add(cursor.canonical.hash)
            elif kind == CursorKind.STRUCT_DECL and cursor.spelling.startswith(f"{PROBE_NAMESPACE}_"):
                self._read_probes(cursor)
            elif kind == CursorKind.CLASS_TEMPLATE:
                self._types.declarations.setdefault(scope_name(cursor), cursor)
                if self._is_in_selected(cursor):
                    self._note_template(cursor)
            elif kind in _WANTED_KINDS:
                if kind == CursorKind.FUNCTION_DECL and self._members.short_body(cursor):
                    self._members.defined_later.add(cursor.canonical.hash)
                if self._is_in_selected(cursor) or self._is_named(cursor.spelling):
                    found.append(cursor)

    def _is_named(self, name: str) -> bool:
        return name in self._names or matches(self._patterns, name)

    def _note_template(self, cursor: Cursor) -> None:
        if (definition := cursor.get_definition()) is not None:
            self._api.class_templates[scope_name(cursor)] = self._members.place(definition)

    def _read_probes(self, namespace: Cursor) -> None:
        for cursor in namespace.get_children():
            text = self._parsed.probes.get(cursor.location.line)
            if text and kind_of(cursor) == CursorKind.TYPE_ALIAS_DECL and text not in self._request.scoped_probes:
                self._api.probed_types[text] = type_ = self._types.read(cursor.underlying_typedef_type)
                self._mentioned.append(type_)
                if text in self._request.wanted_types and isinstance(type_, Named):
                    self._read_type(type_, with_members=True)
            elif text and kind_of(cursor) in (CursorKind.FUNCTION_DECL, CursorKind.CXX_METHOD):
                self._api.probed_functions[text] = self._members.function(cursor, "", in_class=False)
                self._mention([self._api.probed_functions[text]], ())

    def _read_declaration(self, cursor: Cursor) -> None:
        kind = kind_of(cursor)
        parent = cursor.semantic_parent
        if kind == CursorKind.CLASS_TEMPLATE:
            self._note_template(cursor)
        elif kind in RECORD_KINDS or kind == CursorKind.ENUM_DECL:
            is_elsewhere = not cursor.is_definition() and cursor.get_definition() is not None
            if isinstance(type_ := self._types.read(cursor.type), Named):
                if not is_elsewhere and not type_.args:  # A specialization is read if something mentions it.
                    self._read_type(type_, with_members=True)
            elif kind == CursorKind.ENUM_DECL and not is_elsewhere:
                self._read_unnamed_enum(cursor, scope_name(parent))
        elif kind in ALIAS_KINDS or kind == CursorKind.USING_DECLARATION:
            self._read_alias(cursor, qualify(scope_name(parent), cursor.spelling))
        elif kind_of(parent) not in (*RECORD_KINDS, CursorKind.CLASS_TEMPLATE):
            self._read_free(cursor, scope_name(parent))

    def _read_free(self, cursor: Cursor, scope: str) -> None:
        identity = cursor.get_usr()
        is_specialization = cindex.conf.lib.clang_getSpecializedCursorTemplate(cursor) is not None
        if identity in self._seen or is_deleted(cursor) or is_specialization:
            return
        self._seen.add(identity)
        if kind_of(cursor) == CursorKind.VAR_DECL:
            self._api.variables.append(self._members.variable(cursor, scope))
            self._mention((), self._api.variables[-1:])
        else:
            self._api.functions.append(self._members.function(cursor, scope, in_class=False))
            self._mention(self._api.functions[-1:], ())

    def _read_alias(self, cursor: Cursor, name: str) -> None:
        if kind_of(cursor) != CursorKind.USING_DECLARATION:
            self._api.aliases[name] = type_ = self._types.read(cursor.underlying_typedef_type)
            self._mentioned.append(type_)
            if kind_of(cursor.semantic_parent) not in RECORD_KINDS and self._is_in_selected(cursor):
                self._reexport(type_, cursor)
            return
        # A header that only re-exports a moved declaration stands for that declaration.
        library, reference = cindex.conf.lib, cursor.referenced
        for index in range(library.clang_getNumOverloadedDecls(reference) if reference else 0):
            target = library.clang_getOverloadedDecl(reference, index)
            kind = kind_of(target)
            if kind in (*RECORD_KINDS, *ALIAS_KINDS, CursorKind.ENUM_DECL):
                self._api.aliases[name] = type_ = self._types.read(target.type)
                self._reexport(type_, cursor)
            elif kind == CursorKind.CLASS_TEMPLATE:
                self._reexported_templates.add(scope_name(target))
                if not self._is_foreign(scope_name(target)):
                    self._note_template(target)
            elif kind in (CursorKind.FUNCTION_DECL, CursorKind.FUNCTION_TEMPLATE, CursorKind.VAR_DECL):
                self._read_declaration(target)
                if self._is_in_selected(cursor) and not self._is_foreign(scope_name(target)):
                    self._api.reexported[scope_name(target)] = self._members.place(cursor).header
                    self._api.moved[name] = scope_name(target)

    def _reexport(self, type_: Type, cursor: Cursor) -> None:
        if isinstance(type_, Named) and not type_.args:
            self._read_type(types.bare(type_), with_members=True)
            self._api.reexported[type_.name] = self._members.place(cursor).header

    def _is_in_selected(self, cursor: Cursor) -> bool:
        return self._members.place(cursor).header in self._selected

    def _is_foreign(self, name: str) -> bool:
        return name.partition("::")[0] in self._request.foreign_namespaces

    def _read_unnamed_enum(self, cursor: Cursor, scope: str) -> None:
        type_ = types.with_const(self._types.read(cursor.enum_type))
        for value in cursor.get_children():
            place = self._members.place(value)
            self._api.variables.append(
                Variable(value.spelling, scope, type_, True, place, self._members.comment(value))
            )

    def _read_type(self, type_: Named, with_members: bool) -> None:
        key = str(type_)
        declaration = self._types.declarations.get(key) or self._types.declarations.get(type_.name)
        if type_.is_enum:
            if key not in self._api.enums:
                self._api.enums[key] = self._read_enum(type_, declaration)
            return
        known = self._known.get(key)
        if known and (known.has_members or not with_members if known.complete else key in self._api.records):
            return
        if declaration is None or self._is_foreign(type_.name) or types.is_dependent(type_) or _is_too_deep(type_):
            return
        contents = self._records.read(type_, declaration, with_members)
        if known and known.complete and not contents.record.complete:
            return
        self._api.records[key] = record = contents.record
        for base in record.bases:
            self._read_type(base.type, with_members)
        self._stored += [part for stored in record.stored for part in _named_parts(stored)]
        self._mention(record.functions, record.variables)
        for nested in () if type_.args else contents.nested:
            self._read_declaration(nested)

    def _read_enum(self, type_: Named, declaration: Cursor) -> Enum:
        definition = declaration.get_definition() or declaration
        underlying = self._types.read(definition.enum_type)
        assert isinstance(underlying, Builtin)
        constants = [c for c in definition.get_children() if kind_of(c) == CursorKind.ENUM_CONSTANT_DECL]
        # libclang takes a typedef of an unsigned type for signed.
        is_unsigned = underlying.name.startswith(("unsigned", "bool", "char16", "char32"))
        mask = (1 << 8 * definition.enum_type.get_size()) - 1 if is_unsigned else -1
        values = tuple((constant.spelling, constant.enum_value & mask) for constant in constants)
        place = self._members.place(definition)
        return Enum(type_, underlying, values, definition.is_scoped_enum(), place, self._members.comment(definition))

    def _mention(self, functions: Iterable[Function], variables: Iterable[Variable]) -> None:
        self._mentioned += [variable.type for variable in variables]
        for function in functions:
            self._mentioned += [function.result, *(param.type for param in function.params)]

    def _follow(self, mentioned: Type) -> None:
        for part in _named_parts(mentioned):
            self._read_type(part, with_members=False)
            record = self._known.get(str(part))
            if record and not record.has_members and self._is_followed(record):
                self._read_type(part, with_members=True)

    def _is_followed(self, record: Record) -> bool:
        """An instance of a selected template, or a class that is of no use without its members."""
        if record.type.args:
            is_named = record.type.name.rpartition("::")[2] in self._names
            is_offered = record.type.name in self._reexported_templates or record.type.name in self._prior_templates
            return is_named or is_offered or record.place.header in self._selected
        bases = [self._known.get(str(base.type)) for base in record.bases]
        return record.type.name in self._request.followed_bases or any(b and self._is_followed(b) for b in bases)


def _named_parts(type_: Type) -> list[Named]:
    return [types.bare(part) for part in types.walk(type_) if isinstance(part, Named)]


def _is_too_deep(type_: Named) -> bool:
    return sum(1 for _ in types.walk(type_)) > _DEEPEST_TEMPLATE
