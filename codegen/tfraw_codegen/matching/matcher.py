"""Gives each listed member its status."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from tfraw_codegen.cpp.declarations import NOWHERE
from tfraw_codegen.listings.model import FREE_FUNCTION_OWNER, ListedClass, ListedMember, Listing
from tfraw_codegen.lower.naming import identifier, join
from tfraw_codegen.lower.plan import MEMBER_KINDS, Bindings, Call, Omission
from tfraw_codegen.matching.java_types import JavaTypes
from tfraw_codegen.matching.names import NameIndex
from tfraw_codegen.roles import ROLES

Status = Literal["exact", "adapted", "changed", "removed", "unavailable"]
CALLABLE_AS_LISTED = ("exact", "adapted")

# JavaCPP's names for operators.
_OPERATORS = {
    "equals": "__eq__", "notEquals": "__ne__", "lessThan": "__lt__", "lessThanEquals": "__le__",
    "greaterThan": "__gt__", "greaterThanEquals": "__ge__", "add": "__add__", "subtract": "__sub__",
    "multiply": "__mul__", "divide": "__truediv__", "addPut": "__iadd__", "subtractPut": "__isub__",
    "get": "__getitem__", "apply": "__call__", "asBoolean": "__bool__",
}  # fmt: skip
_POINTER_METHODS = {"position", "getPointer", "limit", "capacity"}


@dataclass(frozen=True)
class Match:
    member: ListedMember
    status: Status
    reason: str = ""
    owner: str | None = None  # The Python path of its class or namespace, if that was found.

    def as_json(self) -> dict[str, object]:
        return self.member.as_json() | {"status": self.status, "reason": self.reason}


class Matcher:
    def __init__(self, bindings: Bindings, namespaces: dict[str, str]) -> None:
        self._bindings = bindings
        self._calls: dict[tuple[str, str], list[Call]] = {}
        self._omissions: dict[tuple[str, str], list[Omission]] = {}
        for call in bindings.all_calls():
            if call.kind in MEMBER_KINDS:
                self._calls.setdefault((call.owner, call.name), []).append(call)
        for omission in bindings.omissions:
            self._omissions.setdefault((omission.owner, omission.name), []).append(omission)
        free = [join(owner, name) for owner, name in (*self._calls, *self._omissions) if owner not in bindings.classes]
        self._classes = NameIndex([*bindings.classes, *bindings.enums], bindings.aliases, namespaces)
        self._functions = NameIndex(dict.fromkeys(free), {}, namespaces)
        self._types = JavaTypes(bindings, self._classes)
        self._enum_values = {
            join(e.key.rpartition(".")[0], name) for e in bindings.enums.values() for name, _ in e.values
        }

    def match_all(self, listing: Listing) -> list[Match]:
        wholes = [self._match_class(listed) for listed in listing.classes if listed.whole]
        return [*wholes, *map(self.match, listing.members)]

    def has_class(self, name: str) -> bool:
        return bool(self._classes.find(name))

    def _match_class(self, listed: ListedClass) -> Match:
        """A bare name. `Class.Method` looks like a nested class too, so the headers decide."""
        outer, _, last = listed.name.rpartition(".")
        found = self._classes.find(listed.name)
        if found:
            member = ListedMember(listed.name, last, "constructor", (), None, False, (), listed.location, True)
            return Match(member, "exact", owner=found[0])
        return self.match(
            ListedMember(outer or FREE_FUNCTION_OWNER, last, "method", (), None, False, (), listed.location, True)
        )

    def match(self, member: ListedMember) -> Match:
        is_free = member.owner == FREE_FUNCTION_OWNER
        owners = [] if is_free else self._classes.find(member.owner)
        if owners:
            nested = self._classes.find(f"{member.owner}.{member.name}") if member.kind == "method" else []
            found = [self._in_class(member, key) for key in owners]
            found += [self._in_class(replace(member, kind="constructor"), key) for key in nested[:1]]
        else:
            name = member.name if is_free or member.kind == "constructor" else f"{member.owner}.{member.name}"
            paths = self._functions.find(identifier(name))
            found = [self._among(member, [path.rpartition(".")[0]], path.rpartition(".")[2]) for path in paths]
            if is_free and any(path.rpartition(".")[2] == name for path in self._enum_values):
                found.append(Match(member, "exact", owner=""))
        if not found:
            return Match(
                member, "unavailable", f"no shipped header declares {member.name if is_free else member.owner}"
            )
        order = ("exact", "adapted", "changed", "unavailable", "removed")
        return min(found, key=lambda match: order.index(match.status))

    def _in_class(self, member: ListedMember, key: str) -> Match:
        plan = self._bindings.classes.get(key)
        if plan is None:
            is_value = member.name in dict(self._bindings.enums[key].values)
            return Match(
                member, "exact" if is_value else "removed", "" if is_value else f"{key} has no {member.name}", key
            )
        is_constructor = member.kind == "constructor"
        name = "__init__" if is_constructor else identifier(member.name)
        lineage = [key, *([plan.subclass] if plan.subclass else [])] if is_constructor else self._types.lineage(key)
        match = self._among(member, lineage, name)
        if match.status == "removed" and member.name in _OPERATORS:
            match = self._among(member, lineage, _OPERATORS[member.name])
        params = [param.type for param in member.params]
        is_array = params == ["long"] and any(call.kind == "new_array" for call in plan.calls)
        is_java_only = (params == ["Pointer"] or is_array) if is_constructor else member.name in _POINTER_METHODS
        is_enum_value = any(join(owner, member.name) in self._enum_values for owner in lineage)
        is_from_mixin = plan.role in ROLES and name in ROLES[plan.role].java_methods
        if match.status != "exact" and (is_java_only or is_enum_value or is_from_mixin):
            return Match(member, "exact", owner=key)
        if match.status == "removed" and not plan.whole:
            return Match(member, "unavailable", f"no shipped header defines {member.owner}", key)
        return match

    def _among(self, member: ListedMember, owners: Sequence[str], name: str) -> Match:
        calls = [call for owner in owners for call in self._calls.get((owner, name), ())]
        omissions = [o for owner in owners for o in self._omissions.get((owner, name), ()) if o.kind != "twin"]
        fitting = [call for call in calls if self._fits(member, call)]
        if any(call.origin != "adapter" for call in fitting):
            return Match(member, "exact", owner=owners[0])
        if fitting:
            return Match(member, "adapted", fitting[0].comment, owners[0])
        blamed = [omission for omission in omissions if not calls or omission.arity == len(member.params)]
        if blamed:
            return Match(member, "unavailable", f"{blamed[0].declaration}: {blamed[0].reason}", owners[0])
        if calls:
            today = "; ".join(dict.fromkeys(call.declaration for call in calls))
            return Match(member, "changed", f"listed as {member.signature()}, now {today}", owners[0])
        return Match(member, "removed", f"{owners[0]} no longer has {member.name}", owners[0])

    def _fits(self, member: ListedMember, call: Call) -> bool:
        if member.any_overload:
            return True
        required = sum(argument.default is None for argument in call.arguments)
        if not required <= len(member.params) <= len(call.arguments):
            return False
        if member.returns and call.kind != "constructor" and not self._types.returns(member.returns, call.result):
            return False
        return all(
            param.type in call.listed_as or self._types.fits(param.type, argument)
            for param, argument in zip(member.params, call.arguments, strict=False)
        )


def with_listed_names(bindings: Bindings, matches: Sequence[Match], tensorflow: str) -> Bindings:
    """Makes each name work as its listing spells it, and each missing member say why it is missing."""
    aliases, omissions = dict(bindings.aliases), list(bindings.omissions)
    for match in matches:
        member, is_free = match.member, match.member.owner == FREE_FUNCTION_OWNER
        outermost = member.name if is_free else member.owner.partition(".")[0]
        if match.owner is None:
            omissions.append(
                Omission("", outermost, outermost, member.signature(), NOWHERE, "removed", match.reason, "")
            )
            continue
        path = (
            join(match.owner, member.name)
            if is_free
            else match.owner.removesuffix(member.owner.removeprefix(outermost))
        )
        if path != outermost:
            aliases.setdefault(outermost, path)
        if match.status == "removed" and member.kind != "constructor":
            reason = f"it was removed; TensorFlow {tensorflow} no longer has it"
            omissions.append(
                Omission(match.owner, member.name, member.name, member.signature(), NOWHERE, "removed", reason, "")
            )
    return replace(bindings, aliases=aliases, omissions=tuple(omissions))
