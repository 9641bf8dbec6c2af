"""Turns libclang's types into the model's."""

from __future__ import annotations

import re

from clang import cindex
from clang.cindex import AccessSpecifier, Cursor, CursorKind, TypeKind

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.source import qualify
from tfraw_codegen.cpp.types import Array, Builtin, Indirect, Named, Signature, TemplateParameter, Type, Verbatim
from tfraw_codegen.headers.parse import cursor_function, kind_of
from tfraw_ffi.spellings import argument_texts

RECORD_KINDS = (CursorKind.CLASS_DECL, CursorKind.STRUCT_DECL, CursorKind.UNION_DECL)
HIDING_KINDS = (
    CursorKind.CXX_METHOD,
    CursorKind.FIELD_DECL,
    CursorKind.FUNCTION_DECL,
    CursorKind.FUNCTION_TEMPLATE,
    CursorKind.VAR_DECL,
)
TEMPLATE_PARAMETER_KINDS = (
    CursorKind.TEMPLATE_TYPE_PARAMETER,
    CursorKind.TEMPLATE_NON_TYPE_PARAMETER,
    CursorKind.TEMPLATE_TEMPLATE_PARAMETER,
)
SCOPE_KINDS = (CursorKind.NAMESPACE, CursorKind.LINKAGE_SPEC, CursorKind.UNEXPOSED_DECL)
_TAGS = {CursorKind.ENUM_DECL: "enum", CursorKind.UNION_DECL: "union"}
_TEMPLATE_PARAMETER = re.compile(r"(const )?type-parameter-(\d+)-(\d+)")
_NAME = re.compile(r"\b(?!true\b|false\b)[A-Za-z_]")
_BUILTIN_KIND_IDS = range(TypeKind.VOID.value, TypeKind.NULLPTR.value + 1)
# Dependent types show these defaults and others do not, which would give one type two spellings.
_DEFAULT_ARGUMENTS = {"std::allocator", "std::char_traits", "std::default_delete", "std::equal_to", "std::less"}
is_inline_namespace = cursor_function("clang_Cursor_isInlineNamespace")
is_anonymous_record = cursor_function("clang_Cursor_isAnonymousRecordDecl")


def scope_name(cursor: Cursor) -> str:
    """The qualified name of a namespace or a class."""
    kind = kind_of(cursor)
    if kind == CursorKind.TRANSLATION_UNIT:
        return ""
    outer = scope_name(cursor.semantic_parent)
    transparent = kind in (CursorKind.LINKAGE_SPEC, CursorKind.UNEXPOSED_DECL)
    if transparent or (kind == CursorKind.NAMESPACE and is_inline_namespace(cursor)):
        return outer
    return qualify(outer, cursor.spelling)


class TypeReader:
    def __init__(self) -> None:
        self._known: dict[int, Type] = {}
        self.declarations: dict[str, Cursor] = {}  # By spelling, and for templates by name too.
        self.values: dict[str, list[Cursor]] = {}  # The functions and variables of namespaces, by their own names.
        self._member_names: dict[str, set[str]] = {}

    def read(self, clang_type: cindex.Type) -> Type:
        identity = clang_type.data[0]
        if identity not in self._known:
            canonical = clang_type.get_canonical()
            type_ = self._convert(canonical)
            is_const = canonical.is_const_qualified()
            if is_const and isinstance(type_, Array):
                type_ = types.const_array(type_)
            self._known[identity] = types.with_const(type_) if is_const else type_
        return self._known[identity]

    def read_parameter(self, clang_type: cindex.Type) -> Type:
        type_ = types.bare(self.read(clang_type))
        if isinstance(type_, Array):
            return Indirect(type_.element, "*")
        return Indirect(type_, "*") if isinstance(type_, Signature) else type_

    def _convert(self, type_: cindex.Type) -> Type:
        if type_._kind_id in _BUILTIN_KIND_IDS:
            return Builtin(re.sub(r"\b(const|volatile) ", "", type_.spelling))
        try:
            kind = type_.kind
        except ValueError:
            return Verbatim(type_.spelling)
        if kind == TypeKind.POINTER:
            return Indirect(self.read(type_.get_pointee()), "*")
        if kind in (TypeKind.LVALUEREFERENCE, TypeKind.RVALUEREFERENCE):
            return Indirect(self.read(type_.get_pointee()), "&" if kind == TypeKind.LVALUEREFERENCE else "&&")
        if kind in (TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY):
            size = type_.get_array_size()
            return Array(self.read(type_.get_array_element_type()), size if size > 0 else None)
        if kind == TypeKind.FUNCTIONPROTO and not type_.is_function_variadic():
            return Signature(self.read(type_.get_result()), tuple(map(self.read_parameter, type_.argument_types())))
        spelling = type_.spelling
        if spelling.endswith("...") and (match := _TEMPLATE_PARAMETER.match(spelling)):
            return TemplateParameter(int(match[2]), int(match[3]), is_pack=True)
        if match := _TEMPLATE_PARAMETER.fullmatch(spelling):
            return TemplateParameter(int(match[2]), int(match[3]))
        if kind in (TypeKind.RECORD, TypeKind.ENUM, TypeKind.UNEXPOSED):
            return self._named(type_, spelling.removeprefix("const "), kind == TypeKind.ENUM)
        return Verbatim(spelling)

    def _named(self, type_: cindex.Type, spelling: str, is_enum: bool) -> Type:
        declaration = type_.get_declaration()
        kind = kind_of(declaration)
        if kind in (*RECORD_KINDS, CursorKind.ENUM_DECL) and is_unnamed(declaration):
            name = self._by_its_variable(declaration)
            if name:
                self.declarations.setdefault(name, declaration)
            return Named(name, (), is_enum) if name else Verbatim(spelling)
        if kind not in (*RECORD_KINDS, CursorKind.ENUM_DECL, CursorKind.CLASS_TEMPLATE) or not _can_name(declaration):
            return Verbatim(spelling)
        name = scope_name(declaration)
        arguments: list[Type] = []
        # libc++ has clang print some instances by another name, such as std::string.
        texts = argument_texts(spelling) if spelling.endswith(">") else [""] * type_.get_num_template_arguments()
        for index, text in enumerate(texts):
            argument = type_.get_template_argument_type(index)
            if argument.kind != TypeKind.INVALID:
                arguments.append(self.read(argument))
            elif type_.get_num_template_arguments() < 0:  # A template's own name, inside it.
                arguments.append(TemplateParameter(0, index))
            else:
                arguments.append(Verbatim((_NAME.search(text) and _by_value(declaration, index)) or text))
        while len(arguments) > 1 and isinstance(last := arguments[-1], Named) and last.name in _DEFAULT_ARGUMENTS:
            arguments.pop()
        if spelling.endswith(">") and not arguments:
            return Verbatim(spelling)
        is_shadowed = not arguments and self._is_shadowed(declaration, name)
        named = Named(name, tuple(arguments), is_enum, tag=_TAGS.get(kind, "struct") if is_shadowed else "")
        self.declarations.setdefault(name if kind == CursorKind.CLASS_TEMPLATE else str(named), declaration)
        return named

    def _is_shadowed(self, declaration: Cursor, name: str) -> bool:
        """As `struct stat` is by the function `stat`."""
        parent, (scope, _, own) = declaration.semantic_parent, name.rpartition("::")
        if kind_of(parent) not in RECORD_KINDS:
            return any(scope_name(value) == name for value in self.values.get(own, ()))
        if scope not in self._member_names:
            self._member_names[scope] = {c.spelling for c in parent.get_children() if kind_of(c) in HIDING_KINDS}
        return own in self._member_names[scope]

    def _by_its_variable(self, unnamed: Cursor) -> str | None:
        """The spelling of a type that has no name, through the first public variable that is declared with it."""
        parent = unnamed.semantic_parent
        variables = (c for c in parent.get_children() if kind_of(c) in (CursorKind.FIELD_DECL, CursorKind.VAR_DECL))
        variable = next((each for each in variables if _core(each.type).get_declaration() == unnamed), None)
        if variable is None or not variable.spelling.isidentifier() or _is_hidden(variable):
            return None
        while is_anonymous_record(parent):
            if _is_hidden(parent):
                return None
            parent = parent.semantic_parent
        if kind_of(parent) in RECORD_KINDS:
            outer = self.read(parent.type)
            scope = outer.name if isinstance(outer, Named) and not outer.args else None
        else:
            scope = scope_name(parent) if _can_name(variable) else None
        if scope is None:
            return None
        is_plain = variable.type.get_canonical() == unnamed.type.get_canonical()
        place = qualify(scope, variable.spelling)
        return f"decltype({place})" if is_plain else f"decltype(tfraw::unnamed({place}))"


def is_unnamed(declaration: Cursor) -> bool:
    return "(" in declaration.spelling or not declaration.spelling


def _core(type_: cindex.Type) -> cindex.Type:
    """Behind its arrays and one pointer."""
    type_ = type_.get_canonical()
    while type_._kind_id == TypeKind.CONSTANTARRAY.value:
        type_ = type_.get_array_element_type()
    return type_.get_pointee() if type_._kind_id == TypeKind.POINTER.value else type_


def _is_hidden(declaration: Cursor) -> bool:
    return declaration.access_specifier in (AccessSpecifier.PRIVATE, AccessSpecifier.PROTECTED)


def _by_value(instance: Cursor, index: int) -> str | None:
    """An explicit specialization prints an argument as it was written, which may not do outside its namespace."""
    if not any(kind and kind.is_expression() for kind in map(kind_of, instance.get_children())):
        return None
    template = cindex.conf.lib.clang_getSpecializedCursorTemplate(instance)
    if template is None or kind_of(template) != CursorKind.CLASS_TEMPLATE or not _is_integral(instance, index):
        return None
    parameters = [child for child in template.get_children() if kind_of(child) in TEMPLATE_PARAMETER_KINDS]
    type_ = parameters[index].type.get_canonical()
    enum = type_.get_declaration() if type_._kind_id == TypeKind.ENUM.value else None
    kind_id = (enum.enum_type.get_canonical() if enum else type_)._kind_id
    if kind_id not in _BUILTIN_KIND_IDS:
        return None
    is_unsigned = kind_id <= TypeKind.UINT128.value
    value = (instance.get_template_argument_unsigned_value if is_unsigned else instance.get_template_argument_value)(
        index
    )
    if enum is None:
        return str(value)
    constants = (child for child in enum.get_children() if kind_of(child) == CursorKind.ENUM_CONSTANT_DECL)
    named = next((child for child in constants if child.enum_value == value), None)
    return scope_name(named) if named else f"static_cast<{scope_name(enum)}>({value})"


def _is_integral(instance: Cursor, index: int) -> bool:
    try:
        return bool(instance.get_template_argument_kind(index) == cindex.TemplateArgumentKind.INTEGRAL)
    except ValueError:  # A pack, or another kind that the bindings lack.
        return False


def _can_name(declaration: Cursor) -> bool:
    """Whether code outside can spell it by names alone."""
    is_built_in = declaration.location.file is None and kind_of(declaration) in RECORD_KINDS  # As `va_list` is.
    if not declaration.spelling.isidentifier() or _is_hidden(declaration) or is_built_in:
        return False
    parent = declaration.semantic_parent
    kind = kind_of(parent)
    if kind in RECORD_KINDS:
        return parent.type.get_num_template_arguments() < 0 and _can_name(parent)
    if kind == CursorKind.NAMESPACE:
        return _can_name(parent)
    return kind in (CursorKind.TRANSLATION_UNIT, CursorKind.LINKAGE_SPEC, CursorKind.UNEXPOSED_DECL)
