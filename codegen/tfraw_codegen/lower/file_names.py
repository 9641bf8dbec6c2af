"""Which parameters name a file. Most are plain strings, so only their names can tell, or a rule."""

from __future__ import annotations

import re

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Param
from tfraw_codegen.cpp.types import Indirect, Named, Type
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.member import Member, selected
from tfraw_codegen.roles import SEQUENCE_ROLES, SPAN_ROLES, STRING_ROLES, VIEW_ROLES

_GUARD = "tfraw::paths::require_no_nul($self)"
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_UNNAMED = re.compile(r"arg\d+")


def file_name_guards(catalog: Catalog, member: Member) -> dict[str, str]:
    """For each such parameter, the code that checks it as `$self`. It is empty where there is nothing to check."""
    function, rule = member.function, member.rule
    guards = {param.name: code for param in function.params if (code := _guard(catalog, param.type)) is not None}
    if rule.file_names is not None:
        return {name: guards[name] for name in guards.keys() & selected(catalog, rule.file_names, function)}
    candidates = [param for param in function.params if param.name in guards]
    return {param.name: guards[param.name] for param in candidates if _is_inferred(catalog, member, param, candidates)}


def _is_inferred(catalog: Catalog, member: Member, param: Param, candidates: list[Param]) -> bool:
    suggests = catalog.book.suggests
    name, function = _snake_case(param.name), _snake_case(member.function.name)
    if catalog.role(types.referent(param.type)) == "path" or suggests("file", name):
        return True
    if suggests("sets_file", f"set_{function}" if member.kind == "setter" else function):
        return len(candidates) == 1 and not member.rule.binary
    if suggests("takes_only_files", function) and suggests("source_or_target", name):
        return True
    if _UNNAMED.fullmatch(param.name):
        is_first = param is candidates[0] and suggests("takes_file_first", function)
        return is_first or suggests("takes_only_files", function)
    return suggests("any_name", name) and (suggests("file", function) or suggests("takes_file_first", function))


def _guard(catalog: Catalog, type_: Type) -> str | None:
    """None for a type that brings no file name in."""
    target = types.referent(type_)
    if isinstance(type_, Indirect) and type_.sigil != "&&" and not type_.target.const:
        return None
    if types.is_pointer(type_):  # A C string ends at its NUL.
        return "" if target == types.CHAR else None
    if not isinstance(target, Named):
        return None
    role = catalog.role(target)
    if role in (*SEQUENCE_ROLES, *SPAN_ROLES):
        return _GUARD if _guard(catalog, target.args[0]) == _GUARD else None
    if role in (*STRING_ROLES, *VIEW_ROLES):
        return _GUARD
    return None if role else catalog.rule(target).as_file_name


def _snake_case(name: str) -> str:
    return "_".join(_WORD.findall(name)).lower()
