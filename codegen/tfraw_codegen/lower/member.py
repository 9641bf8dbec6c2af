"""A declaration together with everything that is known about it, ready to lower."""

from __future__ import annotations

from dataclasses import dataclass, replace

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Function, Variable
from tfraw_codegen.cpp.source import qualify
from tfraw_codegen.cpp.types import Indirect, Named, Type
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.keeping import Key
from tfraw_codegen.lower.plan import CallKind
from tfraw_codegen.roles import STRING_ROLES
from tfraw_codegen.rules.book import NO_RULE
from tfraw_codegen.rules.model import MemberRule
from tfraw_codegen.rules.patterns import RECEIVER, picks
from tfraw_ffi.plans import Effect

_BINARY_TWINS = {"string": "tfraw::bytes", "string_view": "tfraw::bytes_view"}


@dataclass(frozen=True)
class Member:
    function: Function
    owner: Named | None  # None in a namespace.
    rule: MemberRule = NO_RULE
    kind: CallKind | None = None  # Set for the accessors of a variable.
    variable: Variable | None = None  # And so is this.
    is_part: bool = False  # It is one more way to reach a variable, so its symbol has its parameters' types.
    follows_self: bool = False  # Its result is read-only exactly if the receiver is.
    returns_self: bool = False
    stores: tuple[tuple[str, Key], ...] = ()  # Parameters that it stores as they are, with their keys.
    effects: tuple[Effect, ...] = ()  # Besides those that its rule and its types imply.

    @property
    def declaration(self) -> str:
        """As the header shows it."""
        variable = self.variable
        if variable is None:
            return declaration_of(self.function)
        if variable.expression:
            return f"#define {variable.name}"
        name = qualify(variable.scope, variable.name)
        return f"{'static ' if variable.static and self.owner else ''}{variable.type} {name}"


def declaration_of(function: Function) -> str:
    params = [f"{p.type} {p.name}{f' = {p.default}' if p.default else ''}" for p in function.params]
    is_conversion = function.name == f"operator {function.result}"
    result = "" if function.kind == "constructor" or is_conversion else f"{function.result} "
    name = qualify(function.scope, function.name)
    name += f"<{', '.join(function.template_args)}>" if function.template_args else ""
    prefix = "static " if function.kind == "static" else "virtual " if function.virtual else ""
    if function.variadic:
        params.append("...")
    return f"{prefix}{result}{name}({', '.join(params)}){' const' if function.const else ''}"


def selected(catalog: Catalog, selectors: tuple[str, ...], function: Function) -> set[str]:
    """The parameters that a rule picks by name, position or type, and RECEIVER if it picks that."""
    return picks(selectors, function, catalog.book.short) | ({RECEIVER} & set(selectors))


def with_ownership(catalog: Catalog, function: Function, rule: MemberRule) -> Function:
    """Writes into the types what the rule says about raw pointers and binary strings."""
    if not (rule.takes or rule.result == "owned" or rule.binary):
        return function
    taken, only_read = (selected(catalog, selectors, function) for selectors in (rule.takes, rule.only_reads))
    params = []
    for param in function.params:
        type_ = param.type
        if isinstance(type_, Indirect) and param.name in taken and type_.sigil == "*":
            type_ = replace(type_, owned=True)
        elif (
            isinstance(type_, Indirect)
            and rule.result == "owned"
            and not (type_.target.const or param.name in only_read)
        ):
            type_ = replace(type_, target=_owning(catalog, type_.target))
        params.append(replace(param, type=type_))
    result = _owning(catalog, function.result) if rule.result == "owned" else function.result
    return replace(function, params=tuple(params), result=as_binary(catalog, result) if rule.binary else result)


def _owning(catalog: Catalog, type_: Type) -> Type:
    if isinstance(type_, Named) and catalog.role(type_) == "status_or":
        return replace(type_, args=(_owning(catalog, type_.args[0]),))
    is_object = isinstance(type_, Indirect) and isinstance(type_.target, Named) and not type_.target.is_enum
    return replace(type_, owned=True) if isinstance(type_, Indirect) and is_object and type_.sigil == "*" else type_


def as_binary(catalog: Catalog, type_: Type) -> Type:
    if isinstance(type_, Indirect) and not type_.target.const and catalog.role(type_.target) in STRING_ROLES:
        return type_  # A handle on a string offers both text and bytes.

    def twin(part: Type) -> Type | None:
        name = _BINARY_TWINS.get(catalog.role(part) or "")
        return Named(name, () if name == "tfraw::bytes" else (types.bare(part),)) if name else None

    return types.rewrite(type_, twin)
