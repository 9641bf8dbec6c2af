"""The shim's own check of what the header reader worked out. The compiler that builds it has the last word."""

from __future__ import annotations

from collections.abc import Iterator

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Function
from tfraw_codegen.cpp.source import qualify
from tfraw_codegen.lower.plan import Call
from tfraw_codegen.lower.read_numbers import ReadNumber
from tfraw_codegen.toolchain import Piece


def exact_type_check(call: Call) -> Iterator[str]:
    """Without it, a parameter that was misread would be converted in silence, or lead to another overload."""
    function = call.declared
    if not isinstance(function, Function) or function.qualifiers is None or function.origin != "header":
        return
    signature = (function.result, *(param.type for param in function.params))
    if any(isinstance(part, types.Verbatim) for type_ in signature for part in _outside_arguments(type_)):
        return
    if any(map(types.is_dependent, signature)):
        return
    type_ = f"auto({', '.join(map(str, signature[1:]))}){function.qualifiers} -> {function.result}"
    pointer = f"tfraw::member_of<{function.scope}, {type_}>" if function.kind == "method" else f"tfraw::type<{type_}>*"
    name = qualify(function.scope, function.name)
    root = "" if function.scope.startswith("decltype") else "::"
    yield f"static_assert(sizeof(static_cast<{pointer}>(&{root}{name})));"


def _outside_arguments(type_: types.Type) -> Iterator[types.Type]:
    """Its parts, without the numbers among template arguments."""
    return (part for part in types.walk(type_) if not (isinstance(part, types.Verbatim) and part.text.isdigit()))


def number_check(number: ReadNumber) -> Piece:
    subject = f"static_cast<{number.type}>({number.expression})"
    value = f"static_cast<{number.type}>({number.value % 2**64}ULL)"
    return Piece(number.name, f'static_assert({subject} == {value}, "the header reader got {number.value}");', False)
