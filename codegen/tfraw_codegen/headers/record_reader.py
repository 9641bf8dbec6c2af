"""Reads one class. An instance of a class template is read from the template, with its arguments put in."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from clang import cindex
from clang.cindex import AccessSpecifier, AvailabilityKind, Cursor, CursorKind

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Base, Function, Record, Unread, Variable
from tfraw_codegen.cpp.source import on_one_line
from tfraw_codegen.cpp.types import Named, Type
from tfraw_codegen.headers.instantiating import Arguments
from tfraw_codegen.headers.member_reader import MemberReader
from tfraw_codegen.headers.parse import cursor_function, kind_of
from tfraw_codegen.headers.type_reader import RECORD_KINDS, TypeReader, is_anonymous_record, is_unnamed, scope_name

FUNCTION_KINDS = (
    CursorKind.FUNCTION_DECL,
    CursorKind.CXX_METHOD,
    CursorKind.CONSTRUCTOR,
    CursorKind.CONVERSION_FUNCTION,
    CursorKind.FUNCTION_TEMPLATE,
)
ALIAS_KINDS = (CursorKind.TYPEDEF_DECL, CursorKind.TYPE_ALIAS_DECL)
TEMPLATE_KINDS = (CursorKind.CLASS_TEMPLATE, CursorKind.TYPE_ALIAS_TEMPLATE_DECL)
_VARIABLE_KINDS = (CursorKind.FIELD_DECL, CursorKind.VAR_DECL)
_TYPE_KINDS = (*RECORD_KINDS, *ALIAS_KINDS, *TEMPLATE_KINDS, CursorKind.ENUM_DECL)
_BYTES_FIELD = re.compile(r"^\s*// (?:repeated |optional |required )?bytes (\w+) = \d+", re.MULTILINE)
_INHERITS_CONSTRUCTORS = re.compile(r"using (?:typename )?(?:.*::)?(\w+)(?:<.*>)? ?:: ?\1")
_is_virtual_base = cursor_function("clang_isVirtualBase")
_Children = list[tuple[CursorKind | None, Cursor]]


def is_deleted(cursor: Cursor) -> bool:
    return bool(cursor.availability == AvailabilityKind.NOT_AVAILABLE)


def targets_of(using: Cursor) -> list[Cursor]:
    """What a using-declaration names. None are known if that depends on a template's parameter."""
    library, reference = cindex.conf.lib, using.referenced
    count = library.clang_getNumOverloadedDecls(reference) if reference else 0
    return [library.clang_getOverloadedDecl(reference, index) for index in range(count)]


@dataclass
class Contents:
    record: Record
    nested: list[Cursor] = field(default_factory=list)  # Public classes, enums and typedefs, and friend operators.
    friends: list[Cursor] = field(default_factory=list)  # Other functions, which their namespace may declare too.
    own_friends: list[Function] = field(default_factory=list)  # Those that a template declares for this instance.


@dataclass
class _Members:
    functions: list[Function] = field(default_factory=list)
    variables: list[Variable] = field(default_factory=list)
    borrowed: list[str] = field(default_factory=list)
    lenders: set[tuple[str, str]] = field(default_factory=set)
    unread: list[Unread] = field(default_factory=list)


class RecordReader:
    def __init__(self, type_reader: TypeReader, members: MemberReader) -> None:
        self._types = type_reader
        self._members = members

    def read(self, type_: Named, declaration: Cursor, with_members: bool) -> Contents:
        definition = self._definition(declaration)
        if definition is None:
            return Contents(Record(type_, self._members.place(declaration), complete=False, has_members=False))
        children = [(kind_of(child), child) for child in definition.get_children()]
        contents = Contents(self._outline(type_, definition, children))
        if with_members:
            self._read_members(contents, definition, children)
        arguments = None
        if type_.args:
            is_partial = kind_of(definition) == CursorKind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION
            arguments = Arguments(contents.record, definition.type.get_canonical().spelling if is_partial else None)
            is_itself = with_members and kind_of(declaration) in RECORD_KINDS
            fields = {f.spelling: self._types.read(f.type) for f in declaration.type.get_fields()} if is_itself else {}
            contents.record = arguments.record(contents.record, fields)
            contents.own_friends = [arguments.function(self.friend(c)) for c in self._friends(children) if with_members]
        contents.record = self._with_bases(contents.record, children, arguments)
        return contents

    def friend(self, cursor: Cursor) -> Function:
        function = self._members.function(cursor, scope_name(cursor.semantic_parent), in_class=False)
        return replace(function, is_friend=True, qualifiers=None, found_in=function.scope)

    def _definition(self, declaration: Cursor) -> Cursor | None:
        definition = declaration.get_definition()
        if definition is not None and any(kind_of(c) in _MEMBER_KINDS for c in definition.get_children()):
            return definition
        template = cindex.conf.lib.clang_getSpecializedCursorTemplate(declaration)
        if template is None or (definition is not None and _is_specialization(self._members.text(definition))):
            return definition
        return template.get_definition()

    def _outline(self, type_: Named, definition: Cursor, children: _Children) -> Record:
        record = Record(type_, self._members.place(definition), has_members=False)
        stored, uninitialized = [], []
        for kind, child in children:
            if kind in (CursorKind.CXX_BASE_SPECIFIER, CursorKind.FIELD_DECL):
                stored.append(part := self._types.read(child.type))
                if not re.search("[={]", self._members.text(child)):
                    uninitialized.append(part)
            elif kind == CursorKind.DESTRUCTOR:
                record = replace(record, destructor="public" if _is_usable(child) else "hidden")
                record = replace(record, polymorphic=record.polymorphic or _is_virtual(child))
            elif kind == CursorKind.CONSTRUCTOR:
                record = _with_constructor(record, child)
            elif kind == CursorKind.FUNCTION_TEMPLATE and _is_constructor_template(child):
                record = replace(record, declares_constructors=True)
            elif kind == CursorKind.CXX_METHOD:
                record = _with_assignment(record, child) if child.spelling == "operator=" else record
                record = replace(record, polymorphic=True) if not record.polymorphic and _is_virtual(child) else record
        return replace(
            record,
            stored=tuple(stored),
            uninitialized=tuple(uninitialized),
            abstract=definition.is_abstract_record(),
            final=any(kind == CursorKind.CXX_FINAL_ATTR for kind, _ in children),
            template_params=self._members.template_params(child for _, child in children) if record.type.args else (),
            size=size if not type_.args and (size := definition.type.get_size()) > 0 else None,
            vectors=tuple(_vector_offsets(definition.type)),
        )

    def _with_bases(self, record: Record, children: _Children, arguments: Arguments | None) -> Record:
        bases, unread = [], list(record.unread)
        for child in (child for kind, child in children if kind == CursorKind.CXX_BASE_SPECIFIER and _is_public(child)):
            written = self._types.read(child.type)
            for base in arguments.expand(written) if arguments else [written]:
                if isinstance(base, Named):
                    bases.append(Base(base, bool(_is_virtual_base(child))))
                else:
                    unread.append(self._unread(child, record, f"the base {child.spelling}", "it cannot be named"))
        return replace(record, bases=tuple(bases), unread=tuple(unread))

    def _read_members(self, contents: Contents, definition: Cursor, children: _Children) -> None:
        record, found = contents.record, _Members()
        scope = str(record.type)
        destructor = "".join(self._members.short_body(c) for kind, c in children if kind == CursorKind.DESTRUCTOR)
        deleted = set(re.findall(r"\bdelete (\w+);", destructor))
        is_aggregate = _is_aggregate(record, definition, children)
        hides_a_base = any(kind == CursorKind.CXX_BASE_SPECIFIER and not _is_public(c) for kind, c in children)
        for kind, child in children:
            if kind in FUNCTION_KINDS:
                if _is_bindable(child, kind):
                    found.functions.append(self._members.function(child, scope, in_class=True))
            elif kind == CursorKind.USING_DECLARATION:
                self._read_using(child, contents, found, hides_a_base)
            elif kind == CursorKind.FRIEND_DECL or not _is_public(child):
                continue
            elif kind in _VARIABLE_KINDS and child.spelling.isidentifier():
                found.variables.append(self._members.variable(child, scope, child.spelling in deleted))
            elif kind in (*_VARIABLE_KINDS, CursorKind.UNEXPOSED_DECL) and not is_unnamed(child):
                reason = "it is a variable template" if kind == CursorKind.UNEXPOSED_DECL else "Python has no such name"
                found.unread.append(self._unread(child, record, f"{scope}::{child.spelling}", reason))
            elif kind in RECORD_KINDS and is_anonymous_record(child):
                children += [(kind_of(inner), inner) for inner in child.get_children()]
            elif kind in _TYPE_KINDS and record.type.args:
                self._read_nested_in_instance(child, record, found)
            elif kind in _TYPE_KINDS:
                contents.nested.append(child)
        for friend in () if record.type.args else self._friends(children):
            (contents.nested if friend.spelling.startswith("operator") else contents.friends).append(friend)
        is_message = record.place.header.endswith(".pb.h")
        binary = _BYTES_FIELD.findall(self._members.text(definition)) if is_message else []
        contents.record = replace(
            record,
            has_members=True,
            comment=self._members.comment(definition),
            functions=tuple(found.functions),
            variables=tuple(found.variables),
            borrowed_names=tuple(found.borrowed),
            lenders=frozenset(found.lenders),
            binary_fields=frozenset(name.lower() for name in binary),
            is_aggregate=is_aggregate,
            unread=tuple(found.unread),
        )

    def _friends(self, children: _Children) -> Iterator[Cursor]:
        for declared in (c for kind, child in children if kind == CursorKind.FRIEND_DECL for c in child.get_children()):
            is_function = kind_of(declared) in (CursorKind.FUNCTION_DECL, CursorKind.FUNCTION_TEMPLATE)
            if is_function and kind_of(declared.semantic_parent) not in RECORD_KINDS and not is_deleted(declared):
                yield declared

    def _read_using(self, using: Cursor, contents: Contents, found: _Members, hides_a_base: bool) -> None:
        """What a public base offers is taken from that base's record, by name. The rest is read here."""
        record, targets = contents.record, targets_of(using)
        scope, own_name = str(record.type), record.type.name.rpartition("::")[2]
        text = on_one_line(self._members.text(using))
        is_constructor = using.spelling.partition("<")[0] == own_name or bool(_INHERITS_CONSTRUCTORS.fullmatch(text))
        if not (is_constructor or _is_public(using)):  # Inherited constructors keep their own access.
            return
        found.borrowed.append(own_name if is_constructor else using.spelling)
        found.lenders |= {(found.borrowed[-1], scope_name(target.semantic_parent)) for target in targets}
        if not targets and hides_a_base:
            found.unread.append(self._unread(using, record, text, "its base is not public, and depends on a parameter"))
        for target in targets:
            kind = kind_of(target)
            if kind in _VARIABLE_KINDS:
                found.variables += (
                    [self._members.variable(target, scope)] if hides_a_base or not _is_public(target) else []
                )
            elif kind == CursorKind.ENUM_CONSTANT_DECL:
                found.variables.append(self._enumerator(target, scope, self._types.read(target.type)))
            elif kind not in FUNCTION_KINDS:
                contents.nested.append(using)
            elif _needs_reading(target, is_constructor, hides_a_base):
                function = self._members.function(target, scope, in_class=True)
                function = replace(function, protected=False, private=False, virtual=False, pure=False, qualifiers=None)
                found.functions.append(replace(function, name=own_name) if is_constructor else function)

    def _read_nested_in_instance(self, nested: Cursor, record: Record, found: _Members) -> None:
        scope, kind = str(record.type), kind_of(nested)
        if kind == CursorKind.ENUM_DECL and not nested.is_scoped_enum():
            constants = (child for child in nested.get_children() if kind_of(child) == CursorKind.ENUM_CONSTANT_DECL)
            found.variables += (self._enumerator(constant, scope, types.INT64) for constant in constants)
        if kind not in ALIAS_KINDS and not is_unnamed(nested):
            reason = "it is a type inside a template's instance"
            found.unread.append(self._unread(nested, record, f"{scope}::{nested.spelling}", reason))

    def _enumerator(self, constant: Cursor, scope: str, type_: Type) -> Variable:
        type_ = types.with_const(type_ if isinstance(type_, Named) else types.INT64)
        return Variable(constant.spelling, scope, type_, True, self._members.place(constant))

    def _unread(self, cursor: Cursor, record: Record, declaration: str, reason: str) -> Unread:
        return Unread(cursor.spelling, str(record.type), declaration, self._members.place(cursor), reason)


_MEMBER_KINDS = {*FUNCTION_KINDS, *_VARIABLE_KINDS, *_TYPE_KINDS} | {
    CursorKind.CXX_BASE_SPECIFIER,
    CursorKind.DESTRUCTOR,
    CursorKind.USING_DECLARATION,
}


def _is_specialization(text: str) -> bool:
    return bool(re.match(r"template\s*<\s*>", text))


def _is_constructor_template(cursor: Cursor) -> bool:
    return bool(cindex.conf.lib.clang_getTemplateCursorKind(cursor) == CursorKind.CONSTRUCTOR.value)


def _with_constructor(record: Record, constructor: Cursor) -> Record:
    record = replace(record, declares_constructors=True)
    if constructor.is_copy_constructor():
        return replace(record, copy_constructor="public" if _is_usable(constructor) else "hidden")
    return _with_move(record) if constructor.is_move_constructor() else record


def _with_assignment(record: Record, method: Cursor) -> Record:
    if method.is_copy_assignment_operator_method():
        return replace(record, assignment="public" if _is_usable(method) else "hidden")
    return _with_move(record) if method.is_move_assignment_operator_method() else record


def _with_move(record: Record) -> Record:
    """Declaring a move takes away the copies that are not declared."""
    return replace(
        record,
        copy_constructor="hidden" if record.copy_constructor == "implicit" else record.copy_constructor,
        assignment="hidden" if record.assignment == "implicit" else record.assignment,
    )


def _is_aggregate(record: Record, definition: Cursor, children: _Children) -> bool:
    if record.declares_constructors or record.polymorphic or kind_of(definition) == CursorKind.UNION_DECL:
        return False
    return not any(
        kind == CursorKind.CXX_BASE_SPECIFIER
        or (kind == CursorKind.FIELD_DECL and not _is_public(child))
        or (kind in RECORD_KINDS and is_anonymous_record(child))
        for kind, child in children
    )


def _needs_reading(target: Cursor, is_constructor: bool, hides_a_base: bool) -> bool:
    if not is_constructor:
        return not is_deleted(target) and (hides_a_base or not _is_public(target))
    return hides_a_base and _is_usable(target) and not (target.is_copy_constructor() or target.is_move_constructor())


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


def _vector_offsets(type_: cindex.Type) -> Iterator[int]:
    """libclang gives no layout for a base, or for a template whose arguments are not known."""
    for member in type_.get_fields():
        part = member.type.get_canonical()
        if part.kind != cindex.TypeKind.RECORD or (bits := member.get_field_offsetof()) < 0:
            continue
        if part.spelling.removeprefix("const ").startswith("std::vector<"):
            yield bits // 8
        elif not part.spelling.removeprefix("const ").startswith("std::"):
            yield from (bits // 8 + offset for offset in _vector_offsets(part))
