"""What protobuf's naming scheme says about the accessors of a generated message."""

from __future__ import annotations

import re

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Function, Record
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.rules.book import NO_RULE
from tfraw_codegen.rules.model import MemberRule

_ACCESSOR = re.compile(r"(set_allocated|release|mutable|clear|set|add)_(\w+)")


class MessageFields:
    def __init__(self, catalog: Catalog, record: Record) -> None:
        self._record = record
        self._methods = {function.name for function in record.functions}
        self._fields = {name.removeprefix("clear_") for name in self._methods if name.startswith("clear_")}
        by_letters = {_letters(field): field for field in self._fields}
        # By field, and by the name of the oneof itself: the fields that share its storage.
        self._oneofs: dict[str, tuple[str, ...]] = {}
        for function in record.functions:
            if function.name.endswith("_case") and (cases := catalog.api.enums.get(str(function.result))):
                group = tuple(field for name, _ in cases.values if (field := by_letters.get(_letters(name[1:]))))
                self._oneofs |= dict.fromkeys((*group, function.name.removesuffix("_case")), group)

    def rule_for(self, function: Function) -> MemberRule:
        verb, field = "get", function.name
        if field not in self._fields:
            match = _ACCESSOR.fullmatch(function.name)
            if not match or match[2] not in self._fields:
                return NO_RULE
            verb, field = match[1], match[2]
        group = self._oneofs.get(field, (field,))
        ends_own_views = verb in ("clear", "release", "set_allocated")
        ended = group if ends_own_views else tuple(other for other in group if other != field and verb != "get")
        is_repeated = f"{field}_size" in self._methods
        takes_index = (
            is_repeated and verb != "add" and function.params[:1] and function.params[0].type == types.Builtin("int")
        )
        adopted = ("0",) if verb == "set_allocated" else ()
        return MemberRule(
            tag=field,
            invalidates_tags=ended,
            binary=field.rstrip("_") in self._record.binary_fields or None,
            result="owned" if verb == "release" else None,
            takes=adopted,
            nullable=adopted,
            before=(f"tfraw::require_index($0, $self.{field}_size())",) if takes_index else (),
            quick=True,
        )


def is_swap_of_messages(catalog: Catalog, function: Function) -> bool:
    """The friend that protoc declares in each."""
    targets = (types.referent(param.type) for param in function.params)
    takes_one = (isinstance(target, types.Named) and catalog.rule(target).message for target in targets)
    return function.is_friend and function.name == "swap" and any(takes_one)


def _letters(name: str) -> str:
    return name.replace("_", "").lower()
