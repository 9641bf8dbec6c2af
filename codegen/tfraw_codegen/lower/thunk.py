"""The C++ statements between a C function's parameters and its result."""

from __future__ import annotations

from collections.abc import Iterator

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.source import on_one_line
from tfraw_codegen.cpp.types import Named
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.member import Member
from tfraw_codegen.lower.naming import operator_sign
from tfraw_codegen.lower.plan import Argument, Result
from tfraw_codegen.rules.patterns import PLACEHOLDER

_RESULT = "tfraw_result"


def thunk_body(
    catalog: Catalog, member: Member, receiver: Argument | None, arguments: tuple[Argument, ...], result: Result
) -> tuple[str, ...]:
    function, rule = member.function, member.rule
    is_constructor = function.kind == "constructor"
    made = {"result": f"(*{_RESULT}.object)" if is_constructor else _RESULT}
    names = {"self": "self"} if receiver else {}
    values = names | {"_all": ", ".join(argument.cpp_value for argument in arguments)}
    for index, (param, argument) in enumerate(zip(function.params, arguments, strict=True)):
        spellings = (str(index), argument.name if param.name == "self" else param.name)
        names |= dict.fromkeys(spellings, argument.name)
        values |= dict.fromkeys(spellings, argument.cpp_value)

    names["_all"] = ", ".join(argument.name for argument in arguments)

    # What the callee takes over is taken first, so that it is released even if a check fails.
    inputs = sorted((receiver, *arguments) if receiver else arguments, key=lambda a: not _is_taken(a))
    checks = [*_type_checks(catalog, member, receiver, arguments), *_applicable(rule.before, names)]
    afterwards = list(_applicable(rule.after, names | made))
    custom = next(_applicable((rule.call or function.call or "",), values), "")
    expression = custom.removesuffix(";") or _direct_call(member, values["_all"])

    # A callback's wrapper holds the `on_failure` code.
    has_rules_code = checks or afterwards or custom or any(argument.accepts == "callable" for argument in arguments)
    lookups = catalog.book.rules.surface.lookup_namespaces if has_rules_code else ()
    lines = [f"using namespace {name};" for name in lookups]
    lines += [line for argument in inputs for line in argument.cpp_setup.split("\n")]
    lines += checks
    if result.kind == "void":
        return (*lines, f"{expression};", *afterwards)
    if not afterwards:
        return (*lines, f"return {result.cpp.replace('$', expression)};")
    if is_constructor:
        return (*lines, f"tfraw::Made {_RESULT}{{{expression}}};", *afterwards, f"return {_RESULT}.release();")
    converted = result.cpp.replace("$", f"static_cast<decltype({_RESULT})>({_RESULT})")
    return (*lines, f"auto&& {_RESULT} = {expression};", *afterwards, f"return {converted};")


def _is_taken(argument: Argument) -> bool:
    return argument.ownership == "moved" or argument.accepts == "callable"


def _direct_call(member: Member, arguments: str) -> str:
    function = member.function
    if function.kind == "constructor":
        return f"new ({member.owner})({arguments})"  # In brackets, as some class names are also macros.
    if function.kind == "method":
        return f"{'std::move(self)' if function.rvalue_only else 'self'}.{function.name}({arguments})"
    if operator_sign(function.name) and function.kind == "function":
        return f"{function.name}({arguments})"
    return f"::{f'{function.scope}::' if function.scope else ''}{function.name}({arguments})"


def _applicable(statements: tuple[str, ...], names: dict[str, str]) -> Iterator[str]:
    """A statement that mentions a parameter is only for the overloads that have it."""
    for statement in statements:
        if statement and all(name in names for name in PLACEHOLDER.findall(statement)):
            yield PLACEHOLDER.sub(lambda match: names[match[1]], on_one_line(statement)) + ";"


def _type_checks(
    catalog: Catalog, member: Member, receiver: Argument | None, arguments: tuple[Argument, ...]
) -> Iterator[str]:
    """What the rules require of every value of a type."""
    if member.rule.unchecked:
        return
    if receiver and member.owner and member.kind is None:
        yield from _applicable(catalog.rule(member.owner).require, {"self": "self"})
    for param, argument in zip(member.function.params, arguments, strict=True):
        target = types.referent(param.type)
        if not isinstance(target, Named) or (target.is_enum and argument.accepts.startswith(("read_", "write_"))):
            continue
        is_pointer = types.is_pointer(param.type)
        subject = f"(*{argument.name})" if is_pointer else argument.name
        for check in _applicable(catalog.rule(target).require, {"self": subject}):
            yield f"if ({argument.name}) {check}" if is_pointer else check
