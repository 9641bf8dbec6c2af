"""Instances of templates. A probe repeats each signature with the arguments given, and the parser resolves it."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Api, Function, Param, Record, TemplateParam
from tfraw_codegen.rules.patterns import PLACEHOLDER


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
    subject = "$self." if template.kind == "method" else f"::{template.scope}::" if template.scope else "::"
    call = (through or "$result").replace("$result", f"{subject}{template.name}<$_arguments>($_all)")
    instance = _instance(template, owner, arguments, call)
    call = call.replace("$_arguments", ", ".join(arguments))
    function = replace(
        instance.function, is_template=False, template_args=tuple(arguments), call=call, origin="template"
    )
    return replace(instance, function=function)


def dependent_members(record: Record) -> Iterator[tuple[int, Instance]]:
    """Of a class template's instance: the functions whose types name something inside an argument, by position."""
    values = [param.name for param in record.template_params if param.name and not param.is_type]
    for index, function in enumerate(record.functions):
        signature = (function.result, *(param.type for param in function.params))
        words = {word for type_ in signature for word in re.findall(r"\w+", str(type_))}
        is_open = any(map(types.is_dependent, signature)) or "auto" in words or not words.isdisjoint(values)
        if is_open and not (function.is_template or function.protected):
            subject = "$self." if function.kind == "method" else f"::{function.scope}::"
            call = "void()" if function.kind == "constructor" else f"{subject}{function.name}($_all)"
            yield index, _instance(function, record, (), call)


def _instance(function: Function, owner: Record | None, arguments: Sequence[str], call: str) -> Instance:
    """The probe stands where the signature does: in its namespace and its class, with its parameters given values."""
    assert function.written
    outer = list(_paired(owner.template_params, list(map(str, owner.type.args)))) if owner else []
    given = outer + list(_paired(function.template_params, arguments))
    aliases = [f"::tfraw_probe::argument_@_{number}" for number in range(len(given))]
    meanings = list(zip((param for param, _ in given), aliases, strict=True))
    first = (
        _defined(param, alias.rpartition("::")[2], text) for (param, text), alias in zip(given, aliases, strict=True)
    )
    names = (_defined(param, param.name, alias) for param, alias in meanings if param.name and not param.is_pack)

    params: list[tuple[Param, str]] = []
    for param, text in zip(function.params, function.written.params, strict=True):
        if not text.endswith("..."):
            params.append((param, text))
            continue
        for number, (pack, alias) in enumerate(
            m for m in meanings if m[0].is_pack and re.search(rf"\b{m[0].name}\b", text)
        ):
            params.append((replace(param, name=f"{param.name}{number}"), re.sub(rf"\b{pack.name}\b", alias, text[:-3])))

    declared = [f"::tfraw::type<{text}> a{index}" for index, (_, text) in enumerate(params)]
    operands = {
        "_all": ", ".join(f"static_cast<decltype(a{index})&&>(a{index})" for index in range(len(params))),
        "_arguments": ", ".join(aliases[len(outer) :]),
        "self": "std::move(self)" if function.rvalue_only else "self",
    }
    if function.kind == "method":
        declared.insert(0, f"{'const ' if function.const else ''}::{function.scope}& self")
    result = PLACEHOLDER.sub(lambda match: operands[match[1]], call)
    base = f" : ::{owner.type}" if owner and not owner.final else ""
    signature = f"static auto tfraw_f({', '.join(declared)}) -> decltype({result});"
    probe = f"struct tfraw_probe_@{base} {{ {' '.join(names)} {signature} }};"
    if namespace := function.written.namespace:
        probe = f"namespace {namespace} {{ {probe} }}"
    function = replace(function, params=tuple(param for param, _ in params))
    return Instance(function, f"namespace tfraw_probe {{ {' '.join(first)} }} {probe}")


def _paired(params: Sequence[TemplateParam], arguments: Sequence[str]) -> Iterator[tuple[TemplateParam, str]]:
    """A pack takes all that are left. Arguments that nothing takes go without a name, for the parser to refuse."""
    rest = next((param for param in params if param.is_pack), TemplateParam("", is_type=True))
    fixed = itertools.takewhile(lambda param: not param.is_pack, params)
    return zip(itertools.chain(fixed, itertools.repeat(rest)), arguments, strict=False)


def _defined(param: TemplateParam, name: str, value: str) -> str:
    return f"using {name} = {value};" if param.is_type else f"static constexpr auto {name} = ({value});"
