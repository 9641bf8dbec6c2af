"""The build's members: the manifest's functions, joined with their plans in the call table."""

from __future__ import annotations

import functools
import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from tfraw_ffi import layout, library
from tfraw_ffi.plans import Parameter, Plan
from tfraw_ffi.table import Line, Table


@functools.cache
def _table() -> Table:
    return Table(library.build())


@functools.cache
def _members_of(owner: str) -> dict[str, Line]:
    """An enum has no members, but its operators are filed under a namespace of its name."""
    entries = [_table().read(found[owner]) for found in (_table().namespaces, _table().types) if owner in found]
    return {name: line for entry in entries for name, _, line in getattr(entry, "members", ())}


@functools.cache
def _plans_of(path: str) -> dict[str, Plan]:
    """By symbol. Of overloads that take the same Python values, only one has a plan."""
    owner, _, name = path.rpartition(".")
    return {plan.symbol: plan for plan in _table().read(_members_of(owner)[name]).plans}


@dataclass(frozen=True)
class Overload:
    path: str  # Below `tfraw`.
    kind: str
    plan: Plan

    @property
    def params(self) -> tuple[Parameter, ...]:
        """`self` is among them."""
        return self.plan.parameters


@dataclass
class Member:
    """One Python name, with all its overloads."""

    path: str
    owner: str
    header: str
    overloads: list[Overload] = field(default_factory=list)
    is_marked: bool = False  # It has a `hazard` rule.

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]


class Catalog:
    def __init__(self) -> None:
        manifest = json.loads((library.build().path / layout.MANIFEST_NAME).read_bytes())
        self.tensorflow: str = manifest["tensorflow"]
        self.kinds: dict[str, str] = {cls["name"]: cls["kind"] for cls in manifest["classes"]}
        self._bases = {cls["name"]: [base["name"] for base in cls["bases"]] for cls in manifest["classes"]}
        self.members: dict[str, Member] = {}
        self.producers: dict[str, list[Overload]] = defaultdict(list)  # By the class that they give.
        for function in manifest["functions"]:
            if function["python"]:
                self._add(function)

    def lineage(self, name: str) -> list[str]:
        """A class and its ancestors."""
        return [name, *(ancestor for base in self._bases.get(name, ()) for ancestor in self.lineage(base))]

    def _add(self, function: dict[str, Any]) -> None:
        path, header = function["python"], (function["location"] or "").partition(":")[0]
        member = self.members.setdefault(path, Member(path, function["owner"], header))
        member.is_marked |= "hazard" in function
        plan = _plans_of(path).get(function["symbol"])
        if plan is None:
            return
        overload = Overload(path, function["kind"], plan)
        member.overloads.append(overload)
        if "class" in function["result"] and function["kind"] != "setter":
            for name in self.lineage(function["result"]["class"]):
                self.producers[name].append(overload)
