"""Reads the probes of macros: each is a constant, another name for something, or neither."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from clang.cindex import Cursor

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Api, Unread, Variable
from tfraw_codegen.cpp.source import qualify
from tfraw_codegen.cpp.types import Named, Type
from tfraw_codegen.headers.macros import QUALIFIED_NAME, Macro
from tfraw_codegen.headers.parse import Parsed
from tfraw_codegen.headers.type_reader import TypeReader

_C_STRING = types.Indirect(types.with_const(types.CHAR), "*")
_NUL = re.compile(r"\\(0{1,3}(?![0-7])|x0+(?![0-9a-fA-F]))")


def read_macros(parsed: Parsed, probes: Iterable[Cursor], reader: TypeReader, api: Api) -> Iterator[Type]:
    """Adds them to `api`, and gives the types that they mention."""
    passed = {probe.spelling: probe for probe in probes if probe.location.line not in parsed.failed_lines}
    bodies = {macro.name: macro.body for macro in parsed.macros if not macro.parameters}
    free = {qualify(each.scope, each.name) for each in api.functions} | {
        qualify(each.scope, each.name) for each in api.variables
    }
    for number, macro in enumerate(parsed.macros):
        if f"d{number}" not in passed or macro.name in free:
            continue
        target = _final_name(macro, bodies)
        if target in free:
            api.moved[macro.name], api.alias_places[macro.name] = target, macro.place
        elif (probe := passed.get(f"t{number}")) is not None:
            api.aliases[macro.name] = type_ = reader.read(probe.underlying_typedef_type)
            api.alias_places[macro.name] = macro.place
            yield type_
        elif (probe := passed.get(f"v{number}")) is not None:
            api.variables.append(_constant(macro, reader.read(probe.type)))
            yield api.variables[-1].type
        else:
            reason = "it takes arguments" if macro.parameters else "it is no constant, type or function"
            declaration = f"#define {macro.name}{macro.parameters}"
            api.unread.append(Unread(macro.name, "", declaration, macro.place, f"it is a macro, and {reason}"))


def _final_name(macro: Macro, bodies: dict[str, str]) -> str:
    name, seen = "" if macro.parameters else macro.body, {macro.name}
    while name in bodies and name not in seen:
        seen.add(name)
        name = bodies[name]
    return name.removeprefix("::") if QUALIFIED_NAME.fullmatch(name) else ""


def _constant(macro: Macro, type_: Type) -> Variable:
    expression = f"({macro.name})"
    if types.bare(type_) == _C_STRING and _NUL.search(macro.body):
        type_ = Named("std::basic_string_view", (types.CHAR,))
        expression = f"std::string_view({macro.name}, sizeof({macro.name}) - 1)"
    comment = f"#define {macro.name} {macro.body}"
    return Variable(macro.name, "", types.with_const(type_), True, macro.place, comment, expression=expression)
