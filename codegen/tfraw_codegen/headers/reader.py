"""Walks the parsed headers: reads what was asked for, then outlines every class that it mentions."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable
from dataclasses import replace

from clang import cindex
from clang.cindex import Cursor, CursorKind

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Api, Enum, Function, Record, Unread, Variable
from tfraw_codegen.cpp.source import qualify
from tfraw_codegen.cpp.types import Builtin, Named, Type
from tfraw_codegen.headers import macros
from tfraw_codegen.headers.instantiations import as_overload, instantiations_of, with_types_of
from tfraw_codegen.headers.macro_reader import read_macros
from tfraw_codegen.headers.member_reader import MemberReader
from tfraw_codegen.headers.parse import PROBE_NAMESPACE, Parsed, kind_of, parse
from tfraw_codegen.headers.record_reader import ALIAS_KINDS, FUNCTION_KINDS, RecordReader, is_deleted, targets_of
from tfraw_codegen.headers.request import HeaderRequest
from tfraw_codegen.headers.type_reader import (
    HIDING_KINDS,
    RECORD_KINDS,
    SCOPE_KINDS,
    TypeReader,
    is_inline_namespace,
    is_unnamed,
    scope_name,
)
from tfraw_codegen.rules.patterns import matches

_WANTED_KINDS = {*RECORD_KINDS, *ALIAS_KINDS, *FUNCTION_KINDS} | {
    CursorKind.ENUM_DECL,
    CursorKind.VAR_DECL,
    CursorKind.USING_DECLARATION,
    CursorKind.USING_DIRECTIVE,
    CursorKind.NAMESPACE_ALIAS,
    CursorKind.TYPE_ALIAS_TEMPLATE_DECL,
}
_DEEPEST_TEMPLATE = 24  # Parts in one type; a template that mentions ever larger instances of itself ends here.


def read_parsed(request: HeaderRequest, parsed: Parsed, prior: Api | None = None) -> Api:
    """Gives only the classes that `prior` lacks, or has less of."""
    reader = _Reader(request, parsed, prior or Api())
    api = reader.read()
    if not (instances := reader.instantiated_functions()):
        return api
    request = replace(request, scoped_probes=(*request.scoped_probes, *instances))
    api = _Reader(request, parse(request), prior or Api()).read()
    for probe, instance in instances.items():
        if probed := api.probed_functions.pop(probe, None):
            api.functions.append(with_types_of(probed, instance))
    return api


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
        self._friends: list[Cursor] = []
        self._macro_probes: list[Cursor] = []
        self._function_templates: list[Cursor] = []

    def read(self) -> Api:
        found: list[Cursor] = []
        self._search(self._parsed.unit.cursor, found)
        for cursor in found:
            self._read_declaration(cursor)
        self._mentioned += read_macros(self._parsed, self._macro_probes, self._types, self._api)
        while self._mentioned or self._friends:
            if self._mentioned:
                self._follow(self._mentioned.pop())
            else:  # Last, since a declaration in the namespace says more.
                self._read_free(self._friends.pop(0))
        while self._stored:
            self._read_type(self._stored.pop(), with_members=False)
        self._note_files()
        return self._api

    def instantiated_functions(self) -> dict[str, Function]:
        """By the probe that tells its types."""
        return dict(instantiations_of(self._function_templates, self._members))

    def _note_files(self) -> None:
        is_late: dict[str, bool] = {}
        for inclusion in self._parsed.unit.get_includes():
            is_direct = inclusion.depth == 1
            late = (
                inclusion.location.line > self._request.prelude_length if is_direct else is_late[inclusion.source.name]
            )
            is_late.setdefault(inclusion.include.name, late)
        self._api.outside_files.extend(self._request.outside(is_late))
        self._api.late_headers.update(self._members.header_name(name) for name, late in is_late.items() if late)

    def _search(self, scope: Cursor, found: list[Cursor]) -> None:
        for cursor in scope.get_children():
            kind = kind_of(cursor)
            if kind in SCOPE_KINDS:
                name = cursor.spelling
                if name == PROBE_NAMESPACE:
                    self._read_probes(cursor)
                elif name == macros.NAMESPACE:
                    self._macro_probes += cursor.get_children()
                elif name and kind == CursorKind.UNEXPOSED_DECL:
                    self._note_unread(cursor, "it is a variable template")
                elif kind == CursorKind.NAMESPACE and not name:
                    for private in (child for child in cursor.get_children() if child.spelling.isidentifier()):
                        self._note_unread(private, "it is in an unnamed namespace", scope)
                elif name not in self._request.foreign_namespaces:
                    self._note_inline_namespace(cursor)
                    self._search(cursor, found)
            elif kind in (CursorKind.CXX_METHOD, CursorKind.CONSTRUCTOR, CursorKind.CONVERSION_FUNCTION):
                self._members.defined_later.add(cursor.canonical.hash)
                self._members.note_redeclaration(cursor)
            elif kind == CursorKind.STRUCT_DECL and cursor.spelling.startswith(f"{PROBE_NAMESPACE}_"):
                self._read_probes(cursor)
            elif kind == CursorKind.CLASS_TEMPLATE:
                self._types.declarations.setdefault(scope_name(cursor), cursor)
                if self._is_in_selected(cursor):
                    self._note_template(cursor)
            elif kind in _WANTED_KINDS:
                if kind == CursorKind.FUNCTION_DECL and self._members.short_body(cursor):
                    self._members.defined_later.add(cursor.canonical.hash)
                if kind == CursorKind.FUNCTION_DECL:
                    self._members.note_redeclaration(cursor)
                if kind in HIDING_KINDS:
                    self._types.values.setdefault(cursor.spelling, []).append(cursor)
                if self._is_in_selected(cursor) or self._is_named(cursor.spelling):
                    found.append(cursor)

    def _note_inline_namespace(self, cursor: Cursor) -> None:
        """Its members are those of the namespace around it, which it is therefore another name for."""
        if kind_of(cursor) == CursorKind.NAMESPACE and is_inline_namespace(cursor) and self._is_in_selected(cursor):
            outer = scope_name(cursor)
            self._api.namespace_aliases[qualify(outer, cursor.spelling)] = outer

    def _is_named(self, name: str) -> bool:
        return name in self._names or matches(self._patterns, name)

    def _note_template(self, cursor: Cursor) -> None:
        if (definition := cursor.get_definition()) is not None:
            self._api.class_templates[scope_name(cursor)] = self._members.place(definition)

    def _note_unread(self, cursor: Cursor, reason: str, parent: Cursor | None = None) -> None:
        if self._is_in_selected(cursor):
            scope, place = scope_name(parent or cursor.semantic_parent), self._members.place(cursor)
            self._api.unread.append(Unread(cursor.spelling, scope, qualify(scope, cursor.spelling), place, reason))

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
        elif kind == CursorKind.TYPE_ALIAS_TEMPLATE_DECL:
            self._api.class_templates[scope_name(cursor)] = self._members.place(cursor)
        elif kind in RECORD_KINDS or kind == CursorKind.ENUM_DECL:
            if cursor.is_definition() or cursor.get_definition() is None:
                self._read_definition(cursor)
        elif kind in (CursorKind.NAMESPACE_ALIAS, CursorKind.USING_DIRECTIVE):
            self._read_namespace_use(cursor)
        elif kind in ALIAS_KINDS or kind == CursorKind.USING_DECLARATION:
            self._read_alias(cursor, qualify(scope_name(parent), cursor.spelling))
        elif kind_of(parent) not in (*RECORD_KINDS, CursorKind.CLASS_TEMPLATE):
            self._read_free(cursor)

    def _read_definition(self, cursor: Cursor) -> None:
        type_, place = self._types.read(cursor.type), self._members.place(cursor)
        if kind_of(cursor) == CursorKind.ENUM_DECL and is_unnamed(cursor):
            self._read_unnamed_enum(cursor)
        if not isinstance(type_, Named):
            if not is_unnamed(cursor) and kind_of(cursor.semantic_parent) != CursorKind.CLASS_TEMPLATE:
                self._note_unread(cursor, "its name cannot be spelled")
        elif not type_.args:
            self._read_type(type_, with_members=True)
        elif cursor.is_definition() and self._is_spelled_out(cursor):
            self._read_type(type_, with_members=True)
            self._api.reexported[str(type_)] = place.header

    def _is_spelled_out(self, instance: Cursor) -> bool:
        """Whether an instance is meant for users. Those that a program or a macro writes by the dozen are traits."""
        header = self._members.place(instance).header
        has_body = any(
            kind_of(child) in (*FUNCTION_KINDS, *ALIAS_KINDS, CursorKind.VAR_DECL) for child in instance.get_children()
        )
        is_from_macro = has_body and not self._members.text(instance).startswith("template")
        is_detail = header.endswith(".pb.h") or "internal" in scope_name(instance).split("::")
        return header in self._selected and not (is_detail or is_from_macro)

    def _read_namespace_use(self, cursor: Cursor) -> None:
        target = cursor
        while kind_of(target) != CursorKind.NAMESPACE:
            target = list(target.get_children())[-1].referenced
        scope = scope_name(cursor.semantic_parent)
        if kind_of(cursor) == CursorKind.USING_DIRECTIVE:
            self._api.used_namespaces.append((scope, scope_name(target)))
        elif self._is_in_selected(cursor):
            self._api.namespace_aliases[name := qualify(scope, cursor.spelling)] = scope_name(target)
            self._api.alias_places[name] = self._members.place(cursor)

    def _read_free(self, cursor: Cursor) -> None:
        identity, scope = cursor.get_usr(), scope_name(cursor.semantic_parent)
        template = cindex.conf.lib.clang_getSpecializedCursorTemplate(cursor)
        if identity in self._seen or is_deleted(cursor) or (template is not None and not self._is_spelled_out(cursor)):
            return
        self._seen.add(identity)
        if kind_of(cursor) == CursorKind.VAR_DECL:
            self._api.variables.append(self._members.variable(cursor, scope))
            self._mention((), self._api.variables[-1:])
            return
        is_friend = kind_of(cursor.lexical_parent) in RECORD_KINDS
        function = self._records.friend(cursor) if is_friend else self._members.function(cursor, scope, in_class=False)
        if is_friend and not self._can_be_found(function, scope_name(cursor.lexical_parent)):
            self._note_unread(cursor, "only a class that none of its parameters leads to declares it, as a friend")
            return
        if template is not None:
            arguments = self._members.text(cursor).partition(f"{cursor.spelling}")[2].partition("(")[0].strip()
            general = self._members.function(template, scope, in_class=False)
            function = as_overload(function, general, arguments if arguments.startswith("<") else "")
            if not (function.template_args or any(types.is_dependent(param.type) for param in general.params)):
                return  # Only its result tells which it is, so it takes a subscript.
        elif function.is_template and self._is_spelled_out(cursor):
            self._function_templates.append(cursor)
        self._api.functions.append(function)
        self._mention([function], ())

    def _can_be_found(self, friend: Function, declaring_class: str) -> bool:
        """The compiler would tell too, but only by failing on a whole unit."""
        name = qualify(friend.scope, friend.name)
        if friend.is_template or any(scope_name(each) == name for each in self._types.values.get(friend.name, ())):
            return True
        pending = [part for param in friend.params for part in _named_parts(param.type)]
        while pending:
            self._read_type(type_ := pending.pop(), with_members=False)
            if declaring_class in (type_.name, type_.name.rpartition("::")[0]):
                return True
            record = self._known.get(str(type_))
            pending += (base.type for base in record.bases) if record else ()
        return False

    def _read_alias(self, cursor: Cursor, name: str) -> None:
        if self._is_in_selected(cursor):
            self._api.alias_places[name] = self._members.place(cursor)
        if kind_of(cursor) != CursorKind.USING_DECLARATION:
            self._api.aliases[name] = type_ = self._types.read(cursor.underlying_typedef_type)
            self._mentioned.append(type_)
            if kind_of(cursor.semantic_parent) not in RECORD_KINDS and self._is_in_selected(cursor):
                self._reexport(type_, cursor)
            return
        # A header that only re-exports a moved declaration stands for that declaration.
        for target in targets_of(cursor):
            kind = kind_of(target)
            if kind in (*RECORD_KINDS, *ALIAS_KINDS, CursorKind.ENUM_DECL):
                self._api.aliases[name] = type_ = self._types.read(target.type)
                self._reexport(type_, cursor)
            elif kind in (CursorKind.CLASS_TEMPLATE, CursorKind.TYPE_ALIAS_TEMPLATE_DECL):
                self._reexported_templates.add(scope_name(target))
                if not self._is_foreign(scope_name(target)):
                    self._read_declaration(target)
                    self._api.moved[name] = scope_name(target)
            elif kind == CursorKind.ENUM_CONSTANT_DECL and self._is_in_selected(cursor):
                enum = target.semantic_parent
                type_ = types.with_const(self._types.read(enum.enum_type if is_unnamed(enum) else enum.type))
                scope = name.rpartition("::")[0]
                self._api.variables.append(Variable(cursor.spelling, scope, type_, True, self._members.place(cursor)))
                self._mentioned.append(type_)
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

    def _read_unnamed_enum(self, cursor: Cursor) -> None:
        type_, parent = types.with_const(self._types.read(cursor.enum_type)), cursor.semantic_parent
        scope = str(self._types.read(parent.type)) if kind_of(parent) in RECORD_KINDS else scope_name(parent)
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
        self._mention((*record.functions, *contents.own_friends), record.variables)
        self._api.functions.extend(contents.own_friends)
        self._friends += contents.friends
        for nested in () if type_.args else contents.nested:
            self._read_declaration(nested)

    def _read_enum(self, type_: Named, declaration: Cursor) -> Enum:
        definition = declaration.get_definition() or declaration
        underlying = self._types.read(definition.enum_type)
        assert isinstance(underlying, Builtin)
        constants = [c for c in definition.get_children() if kind_of(c) == CursorKind.ENUM_CONSTANT_DECL]
        # libclang takes a typedef of an unsigned type for signed.
        is_unsigned = underlying.name.startswith(("unsigned", "bool", "char16", "char32"))
        bits = 1 if underlying.name == "bool" else 8 * definition.enum_type.get_size()
        mask = (1 << bits) - 1 if is_unsigned else -1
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
