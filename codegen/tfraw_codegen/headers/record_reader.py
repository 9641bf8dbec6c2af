"""Reads one class. An instance of a class template is read from the template, with its arguments put in."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from clang import cindex
from clang.cindex import AccessSpecifier, AvailabilityKind, Cursor, CursorKind

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Base, Function, Record, Variable
from tfraw_codegen.cpp.types import Named, TemplateParameter, Type
from tfraw_codegen.headers.member_reader import MemberReader
from tfraw_codegen.headers.parse import cursor_function, kind_of
from tfraw_codegen.headers.type_reader import RECORD_KINDS, TypeReader

FUNCTION_KINDS = (
    CursorKind.FUNCTION_DECL,
    CursorKind.CXX_METHOD,
    CursorKind.CONSTRUCTOR,
    CursorKind.CONVERSION_FUNCTION,
    CursorKind.FUNCTION_TEMPLATE,
)
ALIAS_KINDS = (CursorKind.TYPEDEF_DECL, CursorKind.TYPE_ALIAS_DECL)
_BYTES_FIELD = re.compile(r"^\s*// (?:repeated |optional |required )?bytes (\w+) = \d+", re.MULTILINE)
_is_virtual_base = cursor_function("clang_isVirtualBase")
_is_anonymous_record = cursor_function("clang_Cursor_isAnonymousRecordDecl")


def is_deleted(cursor: Cursor) -> bool:
    return bool(cursor.availability == AvailabilityKind.NOT_AVAILABLE)


@dataclass
class Contents:
    record: Record
    nested: list[Cursor] = field(default_factory=list)  # Public classes, enums, typedefs and friend functions.


class RecordReader:
    def __init__(self, type_reader: TypeReader, members: MemberReader) -> None:
        self._types = type_reader
        self._members = members

    def read(self, type_: Named, declaration: Cursor, with_members: bool) -> Contents:
        definition = _definition(declaration)
        if definition is None:
            return Contents(Record(type_, self._members.place(declaration), complete=False, has_members=False))
        children = [(kind_of(child), child) for child in definition.get_children()]
        contents = Contents(self._outline(type_, definition, children))
        if with_members:
            self._read_members(contents, definition, children)
        if type_.args:
            contents.record = _instantiate(contents.record)
        return contents

    def _outline(self, type_: Named, definition: Cursor, children: list[tuple[CursorKind | None, Cursor]]) -> Record:
        record = Record(type_, self._members.place(definition), has_members=False)
        bases, stored, uninitialized = [], [], []
        for kind, child in children:
            if kind in (CursorKind.CXX_BASE_SPECIFIER, CursorKind.FIELD_DECL):
                stored.append(part := self._types.read(child.type))
                if not re.search("[={]", self._members.text(child)):
                    uninitialized.append(part)
                if kind == CursorKind.CXX_BASE_SPECIFIER and _is_public(child) and isinstance(part, Named):
                    bases.append(Base(part, bool(_is_virtual_base(child))))
            elif kind == CursorKind.DESTRUCTOR:
                record = replace(record, destructor="public" if _is_usable(child) else "hidden")
                record = replace(record, polymorphic=record.polymorphic or _is_virtual(child))
            elif kind == CursorKind.CONSTRUCTOR:
                record = replace(record, declares_constructors=True)
                if child.is_copy_constructor():
                    record = replace(record, copy_constructor="public" if _is_usable(child) else "hidden")
                elif child.is_move_constructor() and record.copy_constructor == "implicit":
                    record = replace(record, copy_constructor="hidden")
            elif kind == CursorKind.CXX_METHOD and not record.polymorphic and _is_virtual(child):
                record = replace(record, polymorphic=True)
        parts = replace(record, bases=tuple(bases), stored=tuple(stored), uninitialized=tuple(uninitialized))
        return replace(
            parts,
            abstract=definition.is_abstract_record(),
            final=any(kind == CursorKind.CXX_FINAL_ATTR for kind, _ in children),
            template_params=self._members.template_params(child for _, child in children) if record.type.args else (),
        )

    def _read_members(
        self, contents: Contents, definition: Cursor, children: list[tuple[CursorKind | None, Cursor]]
    ) -> None:
        scope = str(contents.record.type)
        destructor = "".join(self._members.short_body(c) for kind, c in children if kind == CursorKind.DESTRUCTOR)
        deleted = set(re.findall(r"\bdelete (\w+);", destructor))
        functions: list[Function] = []
        variables: list[Variable] = []
        borrowed = []
        for kind, child in children:
            if kind in FUNCTION_KINDS:
                if _is_bindable(child, kind):
                    functions.append(self._members.function(child, scope, in_class=True))
            elif kind == CursorKind.FRIEND_DECL:
                contents.nested += [c for c in child.get_children() if c.spelling.startswith("operator")]
            elif kind == CursorKind.USING_DECLARATION and child.spelling == definition.spelling:
                borrowed.append(child.spelling)  # Inherited constructors keep their own access.
            elif not _is_public(child):
                continue
            elif kind in (CursorKind.FIELD_DECL, CursorKind.VAR_DECL) and child.spelling.isidentifier():
                variables.append(self._members.variable(child, scope, child.spelling in deleted))
            elif kind == CursorKind.USING_DECLARATION:
                borrowed.append(child.spelling)
            elif kind in RECORD_KINDS and _is_anonymous_record(child):
                children += [(kind_of(inner), inner) for inner in child.get_children()]
            elif kind in (*RECORD_KINDS, *ALIAS_KINDS, CursorKind.ENUM_DECL, CursorKind.CLASS_TEMPLATE):
                contents.nested.append(child)
        is_message = contents.record.place.header.endswith(".pb.h")
        binary = _BYTES_FIELD.findall(self._members.text(definition)) if is_message else []
        contents.record = replace(
            contents.record,
            has_members=True,
            comment=self._members.comment(definition),
            functions=tuple(functions),
            variables=tuple(variables),
            borrowed_names=tuple(borrowed),
            binary_fields=frozenset(name.lower() for name in binary),
        )


def _definition(declaration: Cursor) -> Cursor | None:
    definition = declaration.get_definition()
    if definition is not None and any(kind_of(c) not in _REFERENCE_KINDS for c in definition.get_children()):
        return definition
    template = cindex.conf.lib.clang_getSpecializedCursorTemplate(declaration)
    return definition if template is None else template.get_definition()


_REFERENCE_KINDS = (CursorKind.TYPE_REF, CursorKind.TEMPLATE_REF, CursorKind.NAMESPACE_REF)


def _is_public(cursor: Cursor) -> bool:
    return bool(cursor.access_specifier == AccessSpecifier.PUBLIC)


def _is_usable(cursor: Cursor) -> bool:
    return _is_public(cursor) and not is_deleted(cursor)


def _is_virtual(cursor: Cursor) -> bool:
    return bool(cursor.is_virtual_method())


def _is_bindable(cursor: Cursor, kind: CursorKind | None) -> bool:
    """Public, or of use to a subclass."""
    access = cursor.access_specifier
    for_subclass = _is_virtual(cursor) or (access == AccessSpecifier.PROTECTED and kind == CursorKind.CONSTRUCTOR)
    return (access == AccessSpecifier.PUBLIC or for_subclass) and not is_deleted(cursor)


def _instantiate(record: Record) -> Record:
    arguments = record.type.args

    def argument_for(part: Type) -> Type | None:
        if isinstance(part, TemplateParameter) and part.depth == 0 and part.index < len(arguments) and not part.is_pack:
            return arguments[part.index]
        return None

    def fill(type_: Type) -> Type:
        return types.rewrite(type_, argument_for)

    def fill_function(function: Function) -> Function:
        params = tuple(replace(param, type=types.bare(fill(param.type))) for param in function.params)
        return replace(function, params=params, result=fill(function.result), linker_name=None)

    return replace(
        record,
        bases=tuple(
            replace(base, type=filled) for base in record.bases if isinstance(filled := fill(base.type), Named)
        ),
        stored=tuple(map(fill, record.stored)),
        uninitialized=tuple(map(fill, record.uninitialized)),
        functions=tuple(map(fill_function, record.functions)),
        variables=tuple(replace(variable, type=fill(variable.type)) for variable in record.variables),
    )
