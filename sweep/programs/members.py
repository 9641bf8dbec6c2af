"""The members that a program may call, from the build's manifest, indexed by the classes that they take and give."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from typing import Any, NamedTuple

from sweep.off_limits import OFF_LIMITS
from tfraw_ffi.locate import find_build

_LEFT_OUT = re.compile("|".join(OFF_LIMITS.values()))
_CALLABLE_KINDS = ("method", "constructor", "setter", "getter", "static", "function")
_SHAPES = ("TensorShapeRep", "TensorShapeBase", "PartialTensorShapeTensorShapeBase")


class Param(NamedTuple):
    name: str
    c_type: str
    cls: str
    enum: str
    is_callback: bool
    is_nullable: bool

    @property
    def is_writable(self) -> bool:
        return bool(self.cls) and not self.c_type.startswith("const ")


class Overload(NamedTuple):
    path: str  # Below `tfraw`.
    kind: str
    header: str
    params: tuple[Param, ...]  # The receiver is the first, and is named `self`.
    result: str  # Its class, if it has one.
    result_kind: str
    is_borrowed: bool


Index = dict[str, dict[str, list[Overload]]]  # By class, and then by path.


class Members:
    def __init__(self) -> None:
        manifest = json.loads((find_build().path / "tfraw.json").read_bytes())
        self.tensorflow: str = manifest["tensorflow"]
        self.kinds: dict[str, str] = {cls["name"]: cls["kind"] for cls in manifest["classes"]}
        self.enums = {enum["name"]: [value["value"] for value in enum["values"]] for enum in manifest["enums"]}
        self._bases = {cls["name"]: [base["name"] for base in cls["bases"]] for cls in manifest["classes"]}
        self.methods: Index = defaultdict(dict)
        self.takers: Index = defaultdict(dict)  # The class is that of an argument.
        self.makers: Index = defaultdict(dict)
        self.parts: dict[str, tuple[Param, ...]] = {}  # A container's element, or its key and value, or its halves.
        self.paths: set[str] = set()
        self.marked = {function["python"] for function in manifest["functions"] if "hazard" in function}
        for function in manifest["functions"]:
            if function["python"] and function["kind"] in _CALLABLE_KINDS:
                self._add(function["owner"], _overload(function))
        self.plain = sorted(name for name in self.kinds if self.is_data(name) and name in self.methods)

    def lineage(self, name: str) -> list[str]:
        """A class and its ancestors."""
        return [name, *(ancestor for base in self._bases.get(name, ()) for ancestor in self.lineage(base))]

    def is_message(self, name: str) -> bool:
        return "protobuf.MessageLite" in self.lineage(name)

    def is_data(self, name: str) -> bool:
        return self.is_message(name) or self.kinds.get(name, "class") not in ("class", "subclass", "function")

    def is_value(self, name: str) -> bool:
        """Whether its copy shares nothing with it, and no const member changes it."""
        return self.is_message(name) or any(base in _SHAPES for base in self.lineage(name))

    def _add(self, owner: str, overload: Overload) -> None:
        name, kind = overload.path.rpartition(".")[2], self.kinds.get(owner, "")
        if name == "push_back" or (kind.endswith("map") and name.endswith("put")) or (kind, name) == ("set", "insert"):
            self.parts[owner] = overload.params[1:]
        elif kind == "pair" and name == "__init__" and len(overload.params) == 2:
            self.parts[owner] = overload.params
        if re.match(r"_[a-z]", name) or kind == "subclass":  # Not public.
            return
        # A message only describes work, whatever its name suggests.
        texts = [f".{name}"] if self.is_data(owner) else [overload.path, overload.header]
        if any(map(_LEFT_OUT.search, texts)):
            return
        self.paths.add(overload.path)
        for param in overload.params:
            if param.cls:
                index = self.methods if param.name == "self" else self.takers
                index[param.cls].setdefault(overload.path, []).append(overload)
        if overload.result and overload.kind != "setter":
            for base in self.lineage(overload.result):
                self.makers[base].setdefault(overload.path, []).append(overload)


def _overload(function: dict[str, Any]) -> Overload:
    params = tuple(
        Param(p["name"], p["c_type"], p.get("class", ""), p.get("enum", ""), "callback" in p, p["nullable"])
        for p in function["params"]
        if p["role"] in ("self", "argument")
    )
    result, header = function["result"], (function["location"] or "").partition(":")[0]
    gives = result.get("class", ""), result["kind"], result["ownership"] == "borrowed"
    return Overload(function["python"], function["kind"], header, params, *gives)
