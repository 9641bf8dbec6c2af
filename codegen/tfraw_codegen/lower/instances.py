"""Instances of templates. Their arguments are put into the signature as text, and a probe has the parser resolve it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Api, Function, Param, Record, TemplateParam
from tfraw_codegen.cpp.types import Indirect, Named, TemplateParameter, Type, Verbatim
from tfraw_codegen.rules.patterns import PLACEHOLDER

_TYPE_PARAMETER = re.compile(r"type-parameter-(\d+)-(\d+)")
# For each depth of template, the outermost first: its parameters and its arguments.
_Levels = Sequence[tuple[Sequence[TemplateParam], Sequence[str]]]


@dataclass(frozen=True)
class Instance:
    """A function whose types only its probe tells."""

    function: Function
    probe: str

    def resolved(self, api: Api) -> Function | None:
        probed = api.probed_functions.get(self.probe)
        if probed is None:
            return None
        own = probed.params[len(probed.params) - len(self.function.params) :]
        params = tuple(replace(param, type=other.type) for param, other in zip(self.function.params, own, strict=True))
        return replace(self.function, params=params, result=probed.result)


def instance_of(template: Function, owner: Record | None, arguments: Sequence[str], through: str | None) -> Instance:
    """`through` is code that makes something else of the call's `$result`."""
    levels = [*_levels(owner), (template.template_params, arguments)]
    is_operand = template.kind == "method"
    subject = "$self." if is_operand else f"::{template.scope}::" if template.scope else "::"
    call = f"{subject}{template.name}<{', '.join(arguments)}>($_all)"
    instance = replace(
        template,
        params=tuple(_filled_params(template, levels)),
        is_template=False,
        template_args=tuple(arguments),
        call=through.replace("$result", call) if through else call,
        origin="template",
    )
    return Instance(instance, _probe(instance, instance.call or call))


def dependent_members(record: Record) -> Iterator[tuple[int, Instance]]:
    """Of a class template's instance: the functions whose types name something inside an argument, by position."""
    levels = _levels(record)
    values = [param.name for param in record.template_params if param.name and not param.is_type]
    for index, function in enumerate(record.functions):
        signature = (function.result, *(param.type for param in function.params))
        words = {word for type_ in signature for word in re.findall(r"\w+", str(type_))}
        is_open = any(map(types.is_dependent, signature)) or "auto" in words or not words.isdisjoint(values)
        if is_open and not (function.is_template or function.protected):
            filled = replace(function, params=tuple(_filled_params(function, levels)))
            subject = "$self." if function.kind == "method" else f"{function.scope}::"
            call = "void()" if function.kind == "constructor" else f"{subject}{function.name}($_all)"
            yield index, Instance(filled, _probe(filled, call))


def _levels(owner: Record | None) -> _Levels:
    return [(owner.template_params, tuple(map(str, owner.type.args)))] if owner and owner.type.args else []


def _filled_params(function: Function, levels: _Levels) -> Iterator[Param]:
    for param in function.params:
        pack = param.type
        if isinstance(pack, TemplateParameter) and pack.is_pack and pack.depth < len(levels):
            for number, argument in enumerate(levels[pack.depth][1][pack.index :]):
                yield Param(f"{param.name}{number}", Indirect(_spelled(argument), "&&"))
        else:
            yield replace(param, type=types.rewrite(param.type, lambda part: _filled(part, levels)))


def _filled(part: Type, levels: _Levels) -> Type | None:
    def argument(depth: int, index: int) -> str | None:
        return levels[depth][1][index] if depth < len(levels) and index < len(levels[depth][1]) else None

    if isinstance(part, TemplateParameter):
        text = argument(part.depth, part.index)
        is_type = text is not None and levels[part.depth][0][part.index].is_type
        return None if text is None else _spelled(text) if is_type else Verbatim(text)
    if not isinstance(part, Verbatim):
        return None
    values: Mapping[str, str] = {
        param.name: f"({given})"
        for params, arguments in levels
        for param, given in zip(params, arguments, strict=False)
        if not param.is_type
    }
    text = re.sub(r"(?<![\w:-])[A-Za-z_]\w*\b(?![-:])", lambda word: values.get(word[0], word[0]), part.text)
    text = _TYPE_PARAMETER.sub(lambda match: str(_spelled(argument(int(match[1]), int(match[2])) or match[0])), text)
    return Verbatim(text)


def _spelled(argument: str) -> Named:
    """So that `const` and `*` apply to the whole of it."""
    return Named("tfraw::type", (Verbatim(argument),))


def _probe(function: Function, call: str) -> str:
    declared = [f"{param.type} a{index}" for index, param in enumerate(function.params)]
    values = ", ".join(f"static_cast<decltype(a{index})&&>(a{index})" for index in range(len(declared)))
    if function.kind == "method":
        declared.insert(0, f"{'const ' if function.const else ''}{function.scope}& self")
    receiver = "std::move(self)" if function.rvalue_only else "self"
    expression = PLACEHOLDER.sub(lambda match: values if match[1] == "_all" else receiver, call)
    return f"({', '.join(declared)}) -> decltype({expression})"
