"""Says where a function template's arguments show in its parameters, so that a call can go without a subscript."""

from __future__ import annotations

from itertools import chain, repeat

from tfraw_codegen.cpp.declarations import Function
from tfraw_codegen.cpp.types import Array, Indirect, Named, TemplateParameter, Type, Verbatim
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.naming import identifier
from tfraw_codegen.roles import MAP_ROLES, SEQUENCE_ROLES, SPAN_ROLES
from tfraw_ffi.spellings import argument_texts
from tfraw_ffi.table import Deduction, Pattern

_LIST_ROLES = (*SEQUENCE_ROLES, *SPAN_ROLES, "set")


def deduction_of(catalog: Catalog, template: Function) -> Deduction | None:
    """None if the parameters show no template argument."""
    values = {param.name: index for index, param in enumerate(template.template_params) if not param.is_type}
    shown: set[int] = set()

    def pattern(type_: Type, written: str) -> Pattern:
        """Only the written text has the right name for a value among template arguments."""
        match type_:
            case TemplateParameter(index=index, is_pack=is_pack):
                shown.add(index)
                return Pattern("pack" if is_pack else "argument", index)
            case Verbatim() if written in values:
                shown.add(values[written])
                return Pattern("argument", values[written])
            case Indirect(target, "*") | Array(target):
                return Pattern("pointer", parts=(pattern(target, written),))
            case Indirect(target):
                return pattern(target, written)
            case Named(name, args) if args:
                texts = chain(argument_texts(written[: written.rindex(">") + 1]) if "<" in written else (), repeat(""))
                if catalog.role(type_) in (*_LIST_ROLES, *MAP_ROLES):
                    return Pattern("collection", parts=tuple(map(pattern, catalog.parts(type_), texts)))
                return Pattern("instance", template=name, parts=tuple(map(pattern, args, texts)))
        return Pattern("fixed")

    written = template.written.params if template.written else repeat("")
    patterns = tuple(map(pattern, (param.type for param in template.params), written))
    names = tuple(identifier(param.name) for param in template.params)
    return Deduction(names, patterns, sum(param.default is None for param in template.params)) if shown else None
