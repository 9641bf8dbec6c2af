"""Operators that are no members in C++, as the methods that Python wants them to be."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Function, Param
from tfraw_codegen.cpp.types import Indirect, Named, TemplateParameter, Type
from tfraw_codegen.lower.context import Context
from tfraw_codegen.lower.member import declaration_of
from tfraw_codegen.lower.naming import REFLECTED, operator_sign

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
        yield left, _method(function, left, sign)
    if right and sign == "<<" and _is_stream(function.params[0].type):
        yield from [] if left else [(right, _printing(function, right))]
        return
    # With a class on the left Python asks that, unless the left operand is a value that converts to it.
    may_be_a_value = left is None or (left == right and sign not in _COMPARISONS and context.converts(left))
    if right and sign in REFLECTED and may_be_a_value:
        yield right, _reflected(function, right, sign)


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


def _method(function: Function, owner: Named, sign: str) -> Function:
    first, *rest = function.params
    call = f"$self {sign} $0" if rest else f"{sign}$self"
    if sign in ("++", "--") and rest:
        call = f"$self{sign}"
    return _on(owner, function, replace(function, params=tuple(rest), call=call, const=_only_reads(first)))


def _reflected(function: Function, owner: Named, sign: str) -> Function:
    other, own = function.params
    method = replace(function, params=(other,), call=f"$0 {sign} $self", const=_only_reads(own), reflected=True)
    return _on(owner, function, method)


def _printing(function: Function, owner: Named) -> Function:
    method = replace(function, name="__str__", params=(), result=types.STRING, call="tfraw::printed($self)", const=True)
    return _on(owner, function, method)


def _only_reads(operand: Param) -> bool:
    return not isinstance(operand.type, Indirect) or operand.type.target.const


def _on(owner: Named, function: Function, method: Function) -> Function:
    comment = f"Stands for {declaration_of(function)}.\n\n{function.comment}".strip()
    # The operator may be in another namespace than its operands.
    found_in = function.scope if function.scope and not owner.name.startswith(f"{function.scope}::") else ""
    return replace(method, kind="method", scope=str(owner), comment=comment, qualifiers=None, found_in=found_in)
