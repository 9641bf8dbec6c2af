"""The C interface as data: whole in `tfraw.json`, and by area in `manifest/`. `data/manifest.schema.json` has both."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import cast

from tfraw_codegen.cpp.declarations import Function, Place, Variable
from tfraw_codegen.emit import c_api
from tfraw_codegen.emit.c_spelling import c_name, described, in_c
from tfraw_codegen.emit.manifest_runtime import describe_runtime
from tfraw_codegen.emit.rendering import write
from tfraw_codegen.lower import c_types
from tfraw_codegen.lower.c_types import CFunction, CNumber, CType
from tfraw_codegen.lower.naming import join
from tfraw_codegen.lower.plan import MEMBER_KINDS, Argument, Bindings, Call, ClassPlan, EnumPlan, Omission, Slot
from tfraw_ffi import layout, plans
from tfraw_ffi.layout import MANIFEST_FORMAT, MANIFEST_NAME
from tfraw_ffi.plans import NUMBERS

SCHEMA = Path(__file__).parent.parent / "data" / "manifest.schema.json"
PARTS = "manifest"

Json = dict[str, object]
_OF_ROLE = {"size": ("value", False), "context": ("moved", True), "release": ("value", True)}  # Ownership, nullable.


def write_manifest(bindings: Bindings, tensorflow: str, build: Path) -> None:
    manifest = manifest_of(bindings, tensorflow)
    texts = {name: _text(value) for name, value in manifest.items() if name not in ("functions", "unbound")}
    areas: dict[str, list[str]] = {}
    for function in cast(list[Json], manifest["functions"]):
        areas.setdefault(str(function["area"]), []).append(json.dumps(function))
    functions = _in_lines(function for of_area in areas.values() for function in of_area)
    _write(build / MANIFEST_NAME, texts | {"functions": functions, "unbound": _text(manifest["unbound"])})
    write(build / SCHEMA.name, SCHEMA.read_text())

    del texts["$schema"]
    _write(
        build / PARTS / "types.json", texts | {"library": _text(f"../{manifest['library']}"), "areas": _text([*areas])}
    )
    for area, of_area in areas.items():
        _write(
            build / PARTS / f"{area}.json",
            {"format": texts["format"], "area": _text(area), "functions": _in_lines(of_area)},
        )


def _text(value: object) -> str:
    return _in_lines(map(json.dumps, value)) if isinstance(value, list) else json.dumps(value)


def _in_lines(entries: Iterable[str]) -> str:
    """One entry a line keeps a large file quick to write and easy to search."""
    return "[\n" + ",\n".join(entries) + "\n]"


def _write(path: Path, texts: dict[str, str]) -> None:
    write(path, "{\n" + ",\n".join(f'"{name}": {text}' for name, text in texts.items()) + "\n}\n")


def manifest_of(bindings: Bindings, tensorflow: str) -> Json:
    releases, areas = c_api.destructors(bindings), c_api.calls_by_area(bindings)
    return {
        "$schema": SCHEMA.name,
        "format": MANIFEST_FORMAT,
        "tensorflow": tensorflow,
        "library": layout.library_path(bindings.addon),
        "runtime": describe_runtime(),
        "headers": sorted(bindings.counted_headers),
        "classes": [_class(plan, releases, bindings.addon) for plan in bindings.classes.values()],
        "enums": [_enum(enum) for enum in bindings.enums.values()],
        "functions": [
            _function(call, area, releases, bindings.addon) for area, calls in areas.items() for call in calls
        ],
        "unbound": [_unbound(omission) for omission in bindings.omissions],
    }


def _class(plan: ClassPlan, releases: dict[str, str], area: str) -> Json:
    upcasts = {call.result.type.class_key: call.symbol for call in plan.calls if call.kind == "upcast"}
    return {
        "name": plan.key,
        "c_name": c_name(plan.key),
        "cpp_name": plan.cpp_name,
        "kind": plan.role,
        "area": (area or c_api.area_of(plan)) if plan.calls else None,
        "location": _location(plan.place),
        "has_members": plan.whole,
        "bases": [{"name": base.key, "upcast": upcasts.get(base.key), "virtual": base.virtual} for base in plan.bases],
        "destructor": releases.get(plan.key),
        "subclass": plan.subclass,
    }


def _enum(enum: EnumPlan) -> Json:
    values = [{"name": name, "c_name": c_api.enum_constant(enum, name), "value": value} for name, value in enum.values]
    return {
        "name": enum.key,
        "c_name": c_name(enum.key),
        "cpp_name": enum.cpp_name,
        "location": _location(enum.place),
        **described(NUMBERS[enum.number]),
        "values": values,
    }


def _unbound(omission: Omission) -> Json:
    return {
        "owner": omission.owner,
        "name": omission.cpp_name,
        "python": join(omission.owner, omission.name),
        "cpp": omission.declaration,
        "location": _location(omission.place),
        "origin": omission.origin,
        "kind": omission.kind,
        "reason": omission.reason,
    } | _declared(omission.declared, omission.origin)


def _declared(declared: Function | Variable | None, origin: str) -> Json:
    """The parts of what a header declares."""
    if declared is None or origin not in ("header", "template"):
        return {}
    if isinstance(declared, Variable):
        return {"declared": {"type": str(declared.type)} | ({"static": True} if declared.static else {})}
    params = [{"type": str(p.type)} | ({"default": p.default} if p.default else {}) for p in declared.params]
    params += [{"type": "..."}] if declared.variadic else []
    flags = {"const": declared.const, "static": declared.kind == "static"}
    return {"declared": {"type": str(declared.result), "params": params} | {f: True for f in flags if flags[f]}}


def _location(place: Place) -> str | None:
    return str(place) if place.line else None


def _function(call: Call, area: str, releases: dict[str, str], addon: str) -> Json:
    params = [_param(call, argument, slot, releases) for argument in call.inputs for slot in argument.slots]
    for param, slot in zip(params, call.slots, strict=True):
        if typedef := c_api.typedef_of(call, slot, addon):
            param["typedef"] = typedef
    if call.throws:
        params.append({"name": "error", "role": "error", **_value(c_types.ERROR_SLOT, "owned", {}), "nullable": True})
    result = _value(call.result.type, call.result.ownership, releases)
    if call.result.ownership == "owned":
        result["release"] = c_api.result_release(call, releases)
    if isinstance(call.result.lift, plans.String) and call.result.lift.binary:
        result["binary"] = True
    if isinstance(call.result.lift, plans.View) and call.result.lift.access == "as receiver":
        result["const_with_self"] = True
    entry: Json = {
        "symbol": call.symbol,
        "kind": call.kind,
        "owner": call.owner,
        "name": call.cpp_name,
        "python": join(call.owner, call.name) if call.kind in MEMBER_KINDS else None,
        "cpp": call.declaration,
        "area": area,
        "location": _location(call.place),
        "origin": call.origin,
        "params": params,
        "result": result | {"kind": call.result.kind, "nullable": call.result.nullable},
    }
    if call.member and call.member != call.declaration:
        entry["shortens"] = call.member
    if effects := c_api.effects_in_c(call):
        entry["effects"] = effects
    if guards := [guard.text for guard in (*call.guards, *call.guards_after)]:
        entry["guards"] = list(dict.fromkeys(guards))
    if call.comment:
        entry["comment"] = call.comment
    if call.lost_guards:
        entry["lost_guards"] = list(call.lost_guards)
    entry |= _declared(call.declared, call.origin)
    return entry | ({"hazard": call.hazard} if call.hazard else {})


def _param(call: Call, argument: Argument, slot: Slot, releases: dict[str, str]) -> Json:
    role = "self" if argument is call.receiver else slot.role
    ownership, nullable = _OF_ROLE.get(role, (argument.ownership, argument.nullable))
    entry = {"name": c_api.slot_name(slot), "role": role, **_value(slot.type, ownership, releases)}
    count = None if argument.count is None else call.inputs[argument.count].slots[0]
    if role == "argument" and count and isinstance(count.type, CNumber):
        entry["count"] = c_api.slot_name(count)
    if role == "argument" and argument.extent:
        entry["extent"] = argument.extent
    return entry | (_use(call, argument) if slot is argument.slots[0] else {}) | {"nullable": nullable}


def _use(call: Call, argument: Argument) -> Json:
    """What a caller may leave out, and what it has to copy."""
    entry: Json = {}
    if default := argument.default:
        entry["default"] = {"list": [], "map": {}}[default.empty] if default.empty else default.value
    if isinstance(argument.passing, plans.Convertible) and argument.passing.own_copy:
        entry["spanned"] = True
    if argument.apart_from is not None:
        entry["apart_from"] = c_api.slot_name(call.inputs[argument.apart_from].slots[0])
        entry |= {"may_be_same": True} if argument.may_be_same else {}
    return entry


def _value(c_type: CType, ownership: str, releases: dict[str, str]) -> Json:
    entry = described(in_c(c_type)) | {"ownership": ownership}
    if isinstance(c_type, CNumber):
        entry["abi_type"] = NUMBERS[c_type.number]
    if c_type.class_key:
        entry["enum" if isinstance(c_type, CNumber) else "class"] = c_type.class_key
    if ownership == "owned":
        entry["release"] = "tfraw_error_free" if c_type == c_types.ERROR_SLOT else c_api.release_of(c_type, releases)
    if isinstance(c_type, CFunction):
        result, *params = (_value(part.type, part.ownership, releases) for part in (c_type.result, *c_type.params))
        entry["callback"] = {"result": result, "params": params}
    return entry
