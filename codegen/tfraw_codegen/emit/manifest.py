"""`tfraw.json`: the whole C interface as data. `data/manifest.schema.json` describes it."""

from __future__ import annotations

import json
from pathlib import Path

from tfraw_codegen.emit.c_api import c_name, calls_by_area, destructors, enum_constant, slot_name
from tfraw_codegen.emit.rendering import write
from tfraw_codegen.lower import scalars
from tfraw_codegen.lower.naming import flat, join, symbol_of
from tfraw_codegen.lower.plan import MEMBER_KINDS, Argument, Bindings, Call, ClassPlan, CType

NAME = "tfraw.json"
FORMAT = 1
_EXTRA_SLOT_ROLES = {"context": "context", "release": "release"}

Json = dict[str, object]


def write_manifest(bindings: Bindings, tensorflow: str, build: Path) -> None:
    releases = destructors(bindings)
    sections = {
        "classes": [_class(plan, releases) for plan in bindings.classes.values()],
        "enums": [
            {
                "name": enum.key,
                "c_name": c_name(enum.key),
                "cpp_name": enum.cpp_name,
                "c_type": enum.c_type,
                "values": [
                    {"name": name, "c_name": enum_constant(enum, name), "value": value} for name, value in enum.values
                ],
            }
            for enum in bindings.enums.values()
        ],
        "functions": [_function(call, area) for area, calls in calls_by_area(bindings).items() for call in calls],
    }
    # One entry a line keeps a file of this size quick to write and easy to search.
    lists = [f'"{name}": [\n' + ",\n".join(map(json.dumps, entries)) + "\n]" for name, entries in sections.items()]
    head = [f'"format": {FORMAT}', f'"tensorflow": {json.dumps(tensorflow)}', '"library": "lib/libtfraw.so"']
    write(build / NAME, "{\n" + ",\n".join(head + lists) + "\n}\n")


def _class(plan: ClassPlan, releases: dict[str, str]) -> Json:
    return {
        "name": plan.key,
        "c_name": c_name(plan.key),
        "cpp_name": plan.cpp_name,
        "kind": plan.role,
        "bases": [{"name": base.key, "upcast": symbol_of(plan.key, f"as_{flat(base.key)}")} for base in plan.bases],
        "destructor": releases.get(plan.key),
        "subclass": plan.subclass,
    }


def _function(call: Call, area: str) -> Json:
    error = {"name": "error", "role": "error", **_type(scalars.ERROR_SLOT), "ownership": "owned", "nullable": True}
    result = call.result
    entry: Json = {
        "symbol": call.symbol,
        "kind": call.kind,
        "owner": call.owner,
        "name": call.cpp_name,
        "python": join(call.owner, call.name) if call.kind in MEMBER_KINDS else None,
        "cpp": call.declaration,
        "area": area,
        "location": str(call.place) if call.place.line else None,
        "origin": call.origin,
        "params": [param for argument in call.inputs for param in _params(call, argument)] + [error] * call.throws,
        "result": {
            **_type(result.type),
            "kind": result.kind,
            "ownership": result.ownership,
            "nullable": result.nullable,
        },
    }
    return entry | ({"hazard": call.hazard} if call.hazard else {})


def _params(call: Call, argument: Argument) -> list[Json]:
    first, *rest = argument.slots
    main: Json = {
        "name": slot_name(first),
        "role": "self" if argument is call.receiver else "argument",
        **_type(first.type),
        "ownership": argument.ownership,
        "nullable": argument.nullable,
        "accepts": argument.accepts,
    }
    extras = [
        {
            "name": slot_name(slot),
            "role": _EXTRA_SLOT_ROLES.get(slot.name, "size"),
            **_type(slot.type),
            "ownership": "value",
            "nullable": slot.type.code == "p",
        }
        for slot in rest
    ]
    return [main | ({"default": argument.default} if argument.default else {}), *extras]


def _type(c_type: CType) -> Json:
    entry: Json = {"c_type": c_type.c.replace("@", "")}
    if c_type.class_key:
        entry["class" if c_type.code == "p" else "enum"] = c_type.class_key
    if c_type.callback:
        entry["callback"] = {"result": _type(c_type.callback[0]), "params": list(map(_type, c_type.callback[1:]))}
    return entry
