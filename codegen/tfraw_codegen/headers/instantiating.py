"""Makes an instance of a class template from what was read of the template."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Function, Record
from tfraw_codegen.cpp.types import TemplateParameter, Type, Verbatim
from tfraw_ffi.spellings import argument_texts

_PARAMETER = re.compile(r"(const )?type-parameter-0-(\d+) ?(\*|&&|&)?")


def _deduce(pattern: str, argument: Type, found: dict[int, Type]) -> None:
    """libclang has only the text of such a pattern."""
    if match := _PARAMETER.fullmatch(pattern):
        parameter = TemplateParameter(0, int(match[2]), const=bool(match[1]))
        target = argument.target if match[3] and isinstance(argument, types.Indirect) else argument
        types.deduce(parameter, target, found)
    elif pattern.endswith(">") and isinstance(argument, types.Named):
        for text, inner in zip(argument_texts(pattern), argument.args, strict=False):
            _deduce(text, inner, found)


class Arguments:
    def __init__(self, record: Record, pattern: str | None) -> None:
        """`pattern` spells the partial specialization that the record was read from."""
        self._given = dict(enumerate(record.type.args))
        if pattern is not None:
            self._given = {}
            for text, argument in zip(argument_texts(pattern), record.type.args, strict=False):
                _deduce(text, argument, self._given)
        params = list(enumerate(record.template_params))
        self._values = {p.name: self._given[i] for i, p in params if not (p.is_type or p.is_pack) and i in self._given}
        self._pack = next((index for index, param in params if param.is_pack and pattern is None), None)

    def fill(self, type_: Type) -> Type:
        return types.rewrite(type_, self._argument_for)

    def expand(self, base: Type) -> list[Type]:
        """A base can be a whole pack."""
        if isinstance(base, TemplateParameter) and base.depth == 0 and base.index == self._pack:
            return list(self._given.values())[base.index :]
        return [self.fill(base)]

    def _argument_for(self, part: Type) -> Type | None:
        if isinstance(part, TemplateParameter) and part.depth == 0 and not part.is_pack:
            return self._given.get(part.index)
        return self._values.get(part.text) if isinstance(part, Verbatim) else None

    def function(self, function: Function) -> Function:
        params = tuple(replace(param, type=types.bare(self.fill(param.type))) for param in function.params)
        return replace(function, params=params, result=self.fill(function.result), linker_name=None)

    def record(self, record: Record, fields: Mapping[str, Type]) -> Record:
        """`fields` are the parser's own, which it has if something made it instantiate the class."""
        return replace(
            record,
            stored=tuple(part for each in record.stored for part in self.expand(each)),
            uninitialized=tuple(part for each in record.uninitialized for part in self.expand(each)),
            functions=tuple(map(self.function, record.functions)),
            variables=tuple(replace(v, type=fields.get(v.name) or self.fill(v.type)) for v in record.variables),
        )
