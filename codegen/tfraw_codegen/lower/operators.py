"""Operators that are no members in C++, as the methods that Python wants them to be."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Function, Param, Record
from tfraw_codegen.cpp.types import Indirect, Named, TemplateParameter, Type
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.context import Context
from tfraw_codegen.lower.member import declaration_of
from tfraw_codegen.lower.naming import OPERATORS, REFLECTED, operator_sign
from tfraw_ffi.table import Depth

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


def as_methods(context: Context, function: Function) -> Iterator[tuple[Named, Function]]:
    """Nothing if it is no operator, or no operand has a class with members."""
    sign = operator_sign(function.name)
    if sign is None:
        return
    if function.is_template:
        yield from (method for instance in _instances(context, function) for method in as_methods(context, instance))
        return
    left, right, *_ = (*(_class_of(context, param.type) for param in function.params), None, None)
    if left:
        yield left, _on(context, left, function, _method(function, sign))
    if right and sign == "<<" and _is_stream(function.params[0].type):
        yield from [] if left else [(right, _on(context, right, function, _printing(function)))]
        return
    # With a class on the left Python asks that, unless the left operand is a value that converts to it.
    may_be_a_value = left is None or (left == right and sign not in _COMPARISONS and context.converts(left))
    if right and sign in REFLECTED and may_be_a_value:
        yield right, _on(context, right, function, _reflected(function, sign))


def as_enum_methods(context: Context, function: Function) -> Iterator[Function]:
    """Functions in an enum's scope, which take its value first. Without them Python would answer as for an int."""
    sign, params = operator_sign(function.name) or "", function.params
    name = OPERATORS.get((sign, len(params) - 1), "")
    if function.is_template or not name.startswith("__") or not all(map(_only_reads, params)):
        return
    blank = replace(function, comment=_comment(function), qualifiers=None, found_in=function.scope, is_friend=False)
    left, right, *_ = (*(_enum_of(context, param.type) for param in params), None)
    if left:
        yield replace(blank, name=name, scope=str(left), call=f"$0 {sign} $1" if params[1:] else f"{sign}$0")
    if right and sign in REFLECTED and not (left == right and sign in _COMPARISONS):
        yield replace(blank, name=REFLECTED[sign], scope=str(right), params=params[::-1], call=f"$1 {sign} $0")


def _enum_of(context: Context, operand: Type) -> Named | None:
    """One that an add-on finds bound already cannot gain members."""
    target = types.referent(operand)
    if not (isinstance(target, Named) and target.is_enum):
        return None
    return None if context.catalog.below.has(context.namer.key(target), Depth.NAME) else target


def with_inherited(catalog: Catalog, record: Record, added: Mapping[Named | None, list[Function]]) -> list[Function]:
    """What is added to a class, and the operators of its bases that Python would hide there and C++ does not.

    In C++ only a member hides another member.
    """
    found = list(added.get(record.type, ()))
    declared = {function.name for function in record.functions}
    names = {name for name in (*declared, *(function.name for function in found)) if operator_sign(name)}
    seen = {function.overload for function in (*record.functions, *found)}
    for base in filter(None, map(catalog.record, catalog.ancestors(record.type)) if names else ()):
        members = (f for f in base.functions if f.name not in declared and not (f.protected or f.is_template))
        for function in (*members, *added.get(base.type, ())):
            if function.name in names and function.overload not in seen:
                seen.add(function.overload)
                found.append(replace(function, scope=str(record.type), qualifiers=None, origin="implicit"))
        declared |= {function.name for function in base.functions}
    return found


def with_element_setters(context: Context, functions: list[Function]) -> Iterator[Function]:
    """`v[i] = x` for each `operator[]` that gives a place to assign to."""
    for function in functions:
        yield function
        result = function.result
        if function.name == "operator[]" and isinstance(result, Indirect) and result.sigil == "&":
            is_value = context.catalog.is_copyable(result.target) and not isinstance(result.target, types.Array)
            if is_value and not (result.target.const or function.is_template or function.const):
                params = (replace(function.params[0], name="key"), Param("value", result.target))
                call = "tfraw::assign_to($self[$0], $1)"
                yield replace(function, params=params, result=types.VOID, call=call, origin="implicit")


def _class_of(context: Context, operand: Type) -> Named | None:
    target = types.referent(operand)
    record = context.catalog.record(target)
    return target if isinstance(target, Named) and record and record.has_members else None


def _is_stream(operand: Type) -> bool:
    return isinstance(operand, Indirect) and isinstance(operand.target, Named) and not operand.target.const


def _instances(context: Context, template: Function) -> Iterator[Function]:
    """For each bound instance of a class template from which all its arguments follow."""
    patterns = [target for param in template.params if isinstance(target := types.referent(param.type), Named)]
    pattern = next(filter(types.is_dependent, patterns), None)
    for record in list(context.catalog.records.values()) if pattern else ():
        found: dict[int, Type] = {}
        if pattern and record.has_members and types.deduce(pattern, record.type, found):
            params = tuple(replace(param, type=_filled(param.type, found)) for param in template.params)
            result = _filled(template.result, found)
            if not any(map(types.is_dependent, (result, *(param.type for param in params)))):
                yield replace(
                    template, params=params, result=result, is_template=False, template_params=(), origin="template"
                )


def _filled(type_: Type, arguments: dict[int, Type]) -> Type:
    return types.rewrite(type_, lambda part: arguments.get(part.index) if isinstance(part, TemplateParameter) else None)


def _method(function: Function, sign: str) -> Function:
    first, *rest = function.params
    call = f"$self {sign} $0" if rest else f"{sign}$self"
    if sign in ("++", "--") and rest:
        call = f"$self{sign}"
    return replace(function, params=tuple(rest), call=call, const=_only_reads(first))


def _reflected(function: Function, sign: str) -> Function:
    other, own = function.params
    return replace(function, params=(other,), call=f"$0 {sign} $self", const=_only_reads(own), reflected=True)


def _printing(function: Function) -> Function:
    return replace(function, name="__str__", params=(), result=types.STRING, call="tfraw::printed($self)", const=True)


def _only_reads(operand: Param) -> bool:
    return not isinstance(operand.type, Indirect) or operand.type.target.const


def _on(context: Context, owner: Named, function: Function, method: Function) -> Function:
    home = owner.name.rpartition("::")[0]
    while home in context.catalog.records:
        home = home.rpartition("::")[0]
    # An operand leads C++ only to its own namespace, not to those around that.
    found_in = function.scope if function.scope != home else ""
    comment = _comment(function)
    return replace(method, kind="method", scope=str(owner), comment=comment, qualifiers=None, found_in=found_in)


def _comment(function: Function) -> str:
    return f"Stands for {declaration_of(function)}.\n\n{function.comment}".strip()
