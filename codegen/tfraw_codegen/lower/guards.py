"""The code that rules put around a call, or in its place."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Param
from tfraw_codegen.cpp.types import Indirect, Named, Type
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.code import Code, Operand, read_code
from tfraw_codegen.lower.member import Member, selected
from tfraw_codegen.lower.plan import Argument, Guard
from tfraw_codegen.roles import SPAN_ROLES
from tfraw_codegen.rules.patterns import RECEIVER
from tfraw_ffi import plans

_EACH = '(*TFRAW_NOT_NULL(each, "an element of the list"))'


class RulesCode:
    def __init__(self, catalog: Catalog, member: Member, has_receiver: bool, arguments: tuple[Argument, ...]) -> None:
        self._catalog = catalog
        self._member = member
        self._has_receiver = has_receiver
        self._params = list(enumerate(zip(member.function.params, arguments, strict=True), has_receiver))
        self._operands = {RECEIVER: Operand(0)} if has_receiver else {}
        for index, (param, argument) in self._params:
            spellings = (str(index - has_receiver), argument.name if param.name == RECEIVER else param.name)
            self._operands |= dict.fromkeys(spellings, Operand(index))
        self._operands["_all"] = Operand("arguments")

    def before(self, file_names: Mapping[str, str]) -> tuple[Guard, ...]:
        """`file_names` has the code for each parameter that is one."""
        return (*self._of_types(), *self._of_files(file_names), *_guards(self._member.rule.before, self._operands))

    def after(self) -> tuple[Guard, ...]:
        made = Operand("result", pointee=self._member.function.kind == "constructor")
        return tuple(_guards(self._member.rule.after, self._operands | {"result": made}))

    def instead(self) -> Code | None:
        return read_code(self._member.rule.call or self._member.function.call or "", self._operands)

    def _of_types(self) -> Iterator[Guard]:
        """What the rules require of every value of a type."""
        member, rule_of = self._member, self._catalog.rule
        if member.rule.unchecked:
            return
        if self._has_receiver and member.owner and member.kind is None:
            yield from _guards(rule_of(member.owner).require, {RECEIVER: Operand(0)})
        for index, (param, argument) in self._params:
            target, is_pointer = types.referent(param.type), types.is_pointer(param.type)
            if isinstance(target, Named) and not isinstance(argument.passing, plans.Numbers):
                subject = {RECEIVER: Operand(index, pointee=is_pointer)}
                checks = (*rule_of(target).require, *(rule_of(target).as_output if self._is_output(param) else ()))
                yield from _guards(checks, subject, index if is_pointer else None)
                yield from _guards(self._of_elements(param.type), {"list": Operand(index)})

    def _is_output(self, param: Param) -> bool:
        """Whether a function of the headers gets an object that it may change."""
        member, type_ = self._member, param.type
        if not isinstance(type_, Indirect) or type_.target.const or type_.sigil == "&&" or type_.owned:
            return False
        is_declared = member.function.origin == "header" and member.kind is None
        return is_declared and param.name not in selected(self._catalog, member.rule.only_reads, member.function)

    def _of_files(self, file_names: Mapping[str, str]) -> Iterator[Guard]:
        for index, (param, argument) in self._params:
            code = file_names.get(param.name, "").replace("$self", f"${argument.name}")
            yield from _guards((code,), {argument.name: Operand(index)})

    def _of_elements(self, type_: Type) -> tuple[str, ...]:
        """The same for what an input list points to."""
        target = types.referent(type_)
        is_input = not isinstance(type_, Indirect) or (type_.sigil != "*" and type_.target.const)
        is_list = self._catalog.role(target) in (*SPAN_ROLES, "vector", "set")
        if not (is_input and is_list and isinstance(target, Named)) or self._member.function.origin != "header":
            return ()
        element = types.referent(target.args[0]) if types.is_pointer(target.args[0]) else None
        return tuple(
            f"for (auto* each : $list) {{ {code.replace('$self', _EACH)}; }}"
            for code in (self._catalog.rule(element).require if isinstance(element, Named) else ())
        )


def _guards(statements: tuple[str, ...], operands: dict[str, Operand], pointer: int | None = None) -> Iterator[Guard]:
    return (Guard(code, statement, pointer) for statement in statements if (code := read_code(statement, operands)))
