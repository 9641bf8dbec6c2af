"""The instances of function templates that a header spells out, as ordinary overloads.

libclang shows no declaration for an explicit instantiation, so those are found in the text, and probed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from clang.cindex import Cursor

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Function, Place
from tfraw_codegen.cpp.source import on_one_line, qualify, without_comments
from tfraw_codegen.headers.member_reader import MemberReader
from tfraw_codegen.headers.parse import PROBE_NAMESPACE
from tfraw_codegen.headers.type_reader import scope_name
from tfraw_ffi.spellings import argument_texts

_INSTANTIATION = re.compile(
    r"^[ \t]*(?:extern\s+)?template\s+(?!<|class\b|struct\b|union\b)"
    r"(?P<result>[^;{}()#]+?[\s*&])(?P<name>\w+)\s*(?P<arguments><[^;{}()]*>)?\s*(?P<rest>\([^;{}]*);",
    re.MULTILINE,
)
_MAY_HAVE_ONE = re.compile(rb"template\s+(?!<|class\b|struct\b)\w")


def instantiations_of(templates: Sequence[Cursor], members: MemberReader) -> Iterator[tuple[str, Function]]:
    """Each with the probe that tells its types."""
    for path in dict.fromkeys(cursor.location.file.name for cursor in templates):
        source = members.source(path)
        text = without_comments(source.decode(errors="replace")) if _MAY_HAVE_ONE.search(source) else ""
        for match in _INSTANTIATION.finditer(text):
            line = text.count("\n", 0, match.start("name")) + 1
            named = (each for each in templates if (each.spelling, each.location.file.name) == (match["name"], path))
            for cursor in [each for each in named if each.location.line <= line][-1:]:
                scope = scope_name(cursor.semantic_parent)
                template = members.function(cursor, scope, in_class=False)
                probe = on_one_line(f"struct {PROBE_NAMESPACE}_@ {{ static {match['result']} f{match['rest']}; }};")
                instance = replace(template, place=Place(template.place.header, line))
                instance = as_overload(instance, template, on_one_line(match["arguments"] or ""))
                yield f"namespace {scope} {{ {probe} }}" if scope else probe, instance


def with_types_of(probed: Function, instance: Function) -> Function:
    names = [param.name for param in (*instance.params, *probed.params)]
    params = tuple(replace(param, name=name) for param, name in zip(probed.params, names, strict=False))
    return replace(instance, params=params, result=probed.result)


def as_overload(instance: Function, template: Function, arguments: str) -> Function:
    """It needs no subscript. If no parameter tells which instance it is, its name does."""
    if arguments and not any(types.is_dependent(param.type) for param in template.params):
        instance = replace(instance, template_args=tuple(argument_texts(arguments)))
    spelling = f"::{qualify(instance.scope, instance.name)}{arguments or '<>'}"
    plain = replace(instance, is_template=False, template_params=(), qualifiers=None, linker_name=None)
    return replace(plain, instance_of=spelling, found_in=instance.scope, origin="template")
