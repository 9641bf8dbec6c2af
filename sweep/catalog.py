"""The build's members: the manifest's functions, joined with what their Python parameters accept."""

from __future__ import annotations

import ast
import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tfraw_ffi.extensions import current_build

_SIGNATURE = re.compile(r"^_(\w+)_signature = (.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Overload:
    path: str  # Below `tfraw`.
    kind: str
    signature: str  # As the generated module spells it.

    @property
    def params(self) -> list[tuple[str, str]]:
        """Each name, with what it accepts in the words of `tfraw.runtime.accepts`. `self` is among them."""
        return [(name, accepts) for name, accepts, _ in ast.literal_eval(self.signature)[2]] if self.signature else []


@dataclass
class Member:
    """One Python name, with all its overloads."""

    path: str
    owner: str
    header: str
    overloads: list[Overload] = field(default_factory=list)
    classes: set[str] = field(default_factory=set)  # That its parameters mention.
    is_marked: bool = False  # It has a `hazard` rule.

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]


class Catalog:
    def __init__(self) -> None:
        python_dir = current_build().python_dir.resolve()
        manifest = json.loads((python_dir.parent / "tfraw.json").read_bytes())
        self.tensorflow: str = manifest["tensorflow"]
        self.kinds: dict[str, str] = {cls["name"]: cls["kind"] for cls in manifest["classes"]}
        self._bases = {cls["name"]: [base["name"] for base in cls["bases"]] for cls in manifest["classes"]}
        self.members: dict[str, Member] = {}
        self.producers: dict[str, list[Overload]] = defaultdict(list)  # By the class that they give.
        signatures = _read_signatures(python_dir / "modules")
        for function in manifest["functions"]:
            if function["python"]:
                self._add(function, signatures.get(function["symbol"].removeprefix("tfraw_"), ""))

    def lineage(self, name: str) -> list[str]:
        """A class and its ancestors."""
        return [name, *(ancestor for base in self._bases.get(name, ()) for ancestor in self.lineage(base))]

    def _add(self, function: dict[str, Any], signature: str) -> None:
        path, header = function["python"], (function["location"] or "").partition(":")[0]
        member = self.members.setdefault(path, Member(path, function["owner"], header))
        member.is_marked |= "hazard" in function
        member.classes.update(param["class"] for param in function["params"] if "class" in param)
        if signature or function["kind"] == "constant":
            overload = Overload(path, function["kind"], signature)
            member.overloads.append(overload)
            if "class" in function["result"] and function["kind"] != "setter":
                for name in self.lineage(function["result"]["class"]):
                    self.producers[name].append(overload)


def _read_signatures(modules: Path) -> dict[str, str]:
    return {name: text for path in modules.glob("*.py") for name, text in _SIGNATURE.findall(path.read_text())}
