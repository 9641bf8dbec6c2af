"""Reads one function or variable, with the parts that only its source text shows."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from clang import cindex
from clang.cindex import AccessSpecifier, Cursor, CursorKind, RefQualifierKind

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Function, FunctionKind, Param, Place, TemplateParam, Variable, Written
from tfraw_codegen.cpp.source import on_one_line
from tfraw_codegen.headers.parse import MAIN_FILE, cursor_function, kind_of
from tfraw_codegen.headers.type_reader import TEMPLATE_PARAMETER_KINDS, TypeReader, scope_name

_is_inline = cursor_function("clang_Cursor_isFunctionInlined")
_is_variadic = cursor_function("clang_Cursor_isVariadic")
_comment_extent = cursor_function("clang_Cursor_getCommentRange", cindex.SourceRange)
_COMMENT_MARKS = re.compile(r"^\s*(/{2,}[!<]? ?|/\*+[!<]? ?|\*(?!/) ?)|\s*\*+/\s*$", re.MULTILINE)
_BRIEF = re.compile(r"[\\@]brief\b *")
_BRIEF_AND_BLANK_LINE = re.compile(rb"^[ \t]*///? *[\\@]brief\b.*\n(?:[ \t]*//.*\n)*[ \t\r]*\n[ \t]*\Z", re.MULTILINE)
_LONGEST_BRIEF = 1000
_SHORT_BODY = re.compile(rb"[\w\s]*\{([^{}]{0,400})\}")
_PACK = re.compile(r"[^=]*\.\.\.")
_RETURNS_A_FIELD = re.compile(r"\s*return [&*]?\w+;\s*")
_NOT_IN_THE_MODEL = re.compile(r"\bvolatile\b|restrict|__attribute__|noexcept.*[,)]")
_REFERENCE_QUALIFIERS = {RefQualifierKind.LVALUE: " &", RefQualifierKind.RVALUE: " &&"}


class MemberReader:
    def __init__(self, type_reader: TypeReader, include_dirs: Sequence[Path], main_source: str) -> None:
        self._types = type_reader
        self._include_dirs = [f"{os.path.normpath(folder)}/" for folder in include_dirs]
        self.defined_later: set[int] = set()  # Hashes of methods whose body follows their class.
        self._redeclarations: dict[int, list[Cursor]] = {}  # By the hash of the first declaration.
        self.header_name = functools.cache(self._header_name)
        self.source = functools.cache(
            lambda path: main_source.encode() if path == MAIN_FILE else Path(path).read_bytes()
        )

    def _header_name(self, path: str) -> str:
        path = os.path.normpath(path)
        return next((path.removeprefix(folder) for folder in self._include_dirs if path.startswith(folder)), path)

    def place(self, cursor: Cursor) -> Place:
        location = cursor.location
        return Place(self.header_name(location.file.name) if location.file else "", location.line)

    def text(self, cursor: Cursor) -> str:
        return self._text_in(cursor.extent)

    def comment(self, cursor: Cursor) -> str:
        extent = _comment_extent(cursor)
        text = self._text_in(extent)
        parts = (text,) if not text or _BRIEF.search(text) else (self._brief_above(extent.start), text)
        return _BRIEF.sub("", "\n\n".join(_COMMENT_MARKS.sub("", part).strip() for part in parts)).strip()

    def _brief_above(self, start: cindex.SourceLocation) -> str:
        """libclang ends a comment at a blank line, which some headers put after the summary."""
        source = self.source(start.file.name)
        found = _BRIEF_AND_BLANK_LINE.search(source, max(0, start.offset - _LONGEST_BRIEF), start.offset)
        return found[0].decode(errors="replace") if found else ""

    def _text_in(self, extent: cindex.SourceRange) -> str:
        start = extent.start
        source = self.source(start.file.name) if start.file else b""
        return source[start.offset : extent.end.offset].decode(errors="replace")

    def short_body(self, cursor: Cursor) -> str:
        """The body of a function, if it follows at once and has no inner block. libclang skips bodies."""
        end = cursor.extent.end
        match = end.file and _SHORT_BODY.match(self.source(end.file.name), end.offset)
        return match[1].decode(errors="replace") if match else ""

    def function(self, cursor: Cursor, scope: str, in_class: bool) -> Function:
        is_template = kind_of(cursor) == CursorKind.FUNCTION_TEMPLATE
        cursor_kind = cindex.conf.lib.clang_getTemplateCursorKind(cursor) if is_template else cursor._kind_id
        kind: FunctionKind = "function"
        if cursor_kind == CursorKind.CONSTRUCTOR.value:
            kind = "constructor"
        elif in_class:
            kind = "static" if cursor.is_static_method() else "method"
        virtual = kind == "method" and cursor.is_virtual_method()
        children = list(cursor.get_children()) if is_template or virtual else []
        parameters = (
            [c for c in children if kind_of(c) == CursorKind.PARM_DECL] if is_template else list(cursor.get_arguments())
        )
        result = types.VOID if kind == "constructor" else self._types.read(cursor.result_type)
        name = cursor.spelling
        if cursor_kind == CursorKind.CONVERSION_FUNCTION.value:
            name = f"operator {result}"
        inline = is_template or bool(_is_inline(cursor))
        from_library = not (inline or virtual or cursor.hash in self.defined_later)
        return Function(
            name=name.partition("<")[0] if kind == "constructor" else name,
            scope=scope,
            kind=kind,
            params=self._params(cursor, parameters),
            result=result,
            place=self.place(cursor),
            comment=self.comment(cursor),
            const=kind == "method" and cursor.is_const_method(),
            virtual=virtual,
            pure=virtual and cursor.is_pure_virtual_method(),
            final=any(kind_of(child) == CursorKind.CXX_FINAL_ATTR for child in children),
            explicit=self._is_explicit(cursor, is_template),
            variadic=bool(_is_variadic(cursor)),
            protected=cursor.access_specifier in (AccessSpecifier.PROTECTED, AccessSpecifier.PRIVATE) and in_class,
            private=cursor.access_specifier == AccessSpecifier.PRIVATE and in_class,
            rvalue_only=kind == "method" and cursor.type.get_ref_qualifier() == RefQualifierKind.RVALUE,
            noexcept=virtual and cursor.exception_specification_kind != cindex.ExceptionSpecificationKind.NONE,
            qualifiers=None if is_template or kind == "constructor" else _qualifiers(cursor, kind),
            is_template=is_template,
            written=_written(cursor, parameters) if is_template or (in_class and "<" in scope) else None,
            template_params=self.template_params(children) if is_template else (),
            returns_a_field=inline and not virtual and bool(_RETURNS_A_FIELD.fullmatch(self.short_body(cursor))),
            linker_name=cursor.mangled_name if from_library else None,
        )

    def note_redeclaration(self, cursor: Cursor) -> None:
        if (first := cursor.canonical) != cursor:
            self._redeclarations.setdefault(first.hash, []).append(cursor)

    def _params(self, function: Cursor, parameters: list[Cursor]) -> tuple[Param, ...]:
        """Each declaration of a function may add defaults."""
        params = [self._param(parameter, index) for index, parameter in enumerate(parameters)]
        for later in self._redeclarations.get(function.hash, ()) if params else ():
            if "=" in self.text(later) and later.canonical == function:
                added = (self._param(parameter, index) for index, parameter in enumerate(later.get_arguments()))
                pairs = zip(params, added, strict=True)
                params = [replace(new, name=old.name, extent=old.extent) if new.default else old for old, new in pairs]
        return tuple(params)

    def template_params(self, children: Iterable[Cursor]) -> tuple[TemplateParam, ...]:
        return tuple(
            TemplateParam(
                child.spelling, kind == CursorKind.TEMPLATE_TYPE_PARAMETER, bool(_PACK.match(self.text(child)))
            )
            for child in children
            if (kind := kind_of(child)) in TEMPLATE_PARAMETER_KINDS
        )

    def _is_explicit(self, cursor: Cursor, is_template: bool) -> bool:
        return "explicit " in self.text(cursor) if is_template else bool(cursor.is_explicit_method())

    def _param(self, cursor: Cursor, index: int) -> Param:
        _, equals, default = on_one_line(self.text(cursor)).partition("=")
        has_default = equals and any(
            (kind := kind_of(c)) is None or kind.is_expression() for c in cursor.get_children()
        )
        name = cursor.spelling or f"arg{index}"
        declared = self._types.read(cursor.type)
        extent = declared.size if isinstance(declared, types.Array) else None
        param = Param(name, self._types.read_parameter(cursor.type), default.strip() if has_default else None, extent)
        is_enum = isinstance(target := types.referent(param.type), types.Named) and target.is_enum
        return (
            replace(param, default_is_variable=True) if has_default and is_enum and _names_a_variable(cursor) else param
        )

    def variable(self, cursor: Cursor, scope: str, deleted_by_holder: bool = False) -> Variable:
        static = kind_of(cursor) == CursorKind.VAR_DECL
        return Variable(
            name=cursor.spelling,
            scope=scope,
            type=self._types.read(cursor.type),
            static=static,
            place=self.place(cursor),
            comment=self.comment(cursor),
            bit_field=not static and cursor.is_bitfield(),
            deleted_by_holder=deleted_by_holder,
        )


def _names_a_variable(cursor: Cursor) -> bool:
    if kind_of(cursor) == CursorKind.DECL_REF_EXPR:
        return cursor.referenced is not None and kind_of(cursor.referenced) == CursorKind.VAR_DECL
    return any(map(_names_a_variable, cursor.get_children()))


def _qualifiers(function: Cursor, kind: FunctionKind) -> str | None:
    type_ = function.type.get_canonical()
    if _NOT_IN_THE_MODEL.search(type_.spelling):
        return None
    if kind != "method":
        return ""
    return (" const" if function.is_const_method() else "") + _REFERENCE_QUALIFIERS.get(type_.get_ref_qualifier(), "")


def _written(function: Cursor, parameters: list[Cursor]) -> Written:
    scope = function.semantic_parent
    while kind_of(scope) not in (CursorKind.NAMESPACE, CursorKind.TRANSLATION_UNIT):
        scope = scope.semantic_parent
    return Written(scope_name(scope), tuple(parameter.type.spelling for parameter in parameters))
