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
# These match names in snake case.
_FILE = (
    r"(\w+_)?((file|path|dir|directory|folder)(_?(name|path|pattern|prefix))?(e?s)?"
    r"|fnames?|directories|(log|sub|tmp|temp|work|out|root|base)dirs?)"
)
_NAMES_A_FILE = re.compile(_FILE)
_SETS_A_FILE = re.compile(rf"(set|with)_{_FILE}|add_(?!file$){_FILE}")
_TAKES_ONLY_FILES = re.compile(rf"(\w+_)?(copy|move|rename|link|open|delete|remove)_{_FILE}")
_TAKES_A_FILE_FIRST = re.compile(rf"(load|read|save|create|new|make|stat|list|is)_{_FILE}|{_FILE}_exists?")
_UNNAMED = re.compile(r"arg\d+")
_OF_A_PAIR = re.compile(r"(src|source|from|old|target|dst|dest|destination|to|new)(_name)?")


def file_name_guards(catalog: Catalog, member: Member) -> dict[str, str]:
    """For each such parameter, the code that checks it as `$self`. It is empty where there is nothing to check."""
    function, rule = member.function, member.rule
    guards = {param.name: code for param in function.params if (code := _guard(catalog, param.type)) is not None}
    if rule.file_names is not None:
        return {name: guards[name] for name in guards.keys() & selected(catalog, rule.file_names, function)}
    candidates = [param for param in function.params if param.name in guards]
    return {param.name: guards[param.name] for param in candidates if _is_inferred(catalog, member, param, candidates)}


def _is_inferred(catalog: Catalog, member: Member, param: Param, candidates: list[Param]) -> bool:
    name, function = _snake_case(param.name), _snake_case(member.function.name)
    if catalog.role(types.referent(param.type)) == "path" or _NAMES_A_FILE.fullmatch(name):
        return True
    if _SETS_A_FILE.fullmatch(f"set_{function}" if member.kind == "setter" else function):
        return len(candidates) == 1 and not member.rule.binary
    if _TAKES_ONLY_FILES.fullmatch(function) and _OF_A_PAIR.fullmatch(name):
        return True
    if _UNNAMED.fullmatch(param.name):
        is_first = param is candidates[0] and bool(_TAKES_A_FILE_FIRST.fullmatch(function))
        return is_first or bool(_TAKES_ONLY_FILES.fullmatch(function))
    return name == "name" and bool(_NAMES_A_FILE.fullmatch(function) or _TAKES_A_FILE_FIRST.fullmatch(function))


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
