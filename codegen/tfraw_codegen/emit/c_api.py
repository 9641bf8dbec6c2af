"""The C99 headers, and the same declarations without the preprocessor for `ffi.cdef`."""

from __future__ import annotations

import re
from pathlib import Path

import tfraw_shim
from tfraw_codegen.emit.rendering import area_name, render, write
from tfraw_codegen.lower import scalars
from tfraw_codegen.lower.naming import PREFIX, flat, symbol_of
from tfraw_codegen.lower.plan import Bindings, Call, EnumPlan, Slot

# Fine in C++, but keywords or common macros in C; and the name of the last parameter.
_RESERVED = {"complex", "errno", "error", "linux", "restrict", "stderr", "stdin", "stdout", "typeof", "unix"}
_INT_RANGE = range(-(2**31) + 1, 2**31)
_OWNERSHIP = {
    "borrowed": "is borrowed for the call",
    "kept": "must outlive the object that stores it",
    "moved": "is taken over, even if the call fails",
    "owned": "receives an object that the caller must release",
}
_NOT_FOR_CDEF = re.compile(r"/\*.*?\*/|#ifdef __cplusplus.*?#endif|^#[^\n]*", re.DOTALL | re.MULTILINE)


def c_name(key: str) -> str:
    return PREFIX + flat(key)


def slot_name(slot: Slot) -> str:
    return f"{slot.name}_" if slot.name in _RESERVED else slot.name


def calls_by_area(bindings: Bindings) -> dict[str, list[Call]]:
    """By the name of their C header."""
    areas: dict[str, list[Call]] = {}
    for plan in bindings.classes.values():
        areas.setdefault(area_name(plan.area), []).extend(plan.calls)
    for call in bindings.functions:
        areas.setdefault(area_name(call.place.header), []).append(call)
    return {f"{area}_" if area in ("types", "runtime") else area: areas[area] for area in sorted(areas) if areas[area]}


def destructors(bindings: Bindings) -> dict[str, str]:
    return {call.owner: call.symbol for call in bindings.all_calls() if call.kind == "destructor"}


def write_c_api(bindings: Bindings, build: Path) -> str:
    """Writes include/ and cdef/. Returns the declarations that every area needs."""
    runtime = (tfraw_shim.INCLUDE / "tfraw" / "runtime.h").read_text()
    write(build / "include/tfraw/runtime.h", runtime)
    types = {"classes": list(map(c_name, bindings.classes)), "enums": list(map(_enum, bindings.enums.values()))}
    write(build / "include/tfraw/types.h", render("types.h", guard=True, **types))
    plain_runtime = re.sub(r"\s*\n", "\n", _NOT_FOR_CDEF.sub("", runtime)).lstrip()
    declarations = {"types": plain_runtime + render("types.h", guard=False, **types)}

    areas, releases = calls_by_area(bindings), destructors(bindings)
    for area, calls in areas.items():
        functions = [(_comment(call, releases), prototype(call)) for call in calls]
        header = render(
            "area.h", guard=f"TFRAW_{area.upper()}_H", header=calls[0].place.header or area, functions=functions
        )
        write(build / f"include/tfraw/{area}.h", header)
        declarations[area] = render("area.h", guard=None, functions=functions)
    write(build / "include/tfraw.h", render("all.h", areas=areas))
    for area, text in declarations.items():
        write(build / f"cdef/{area}.cdef", text)
    return declarations["types"]


def prototype(call: Call) -> str:
    parameters = [slot.type.declare(slot_name(slot)) for slot in call.slots]
    parameters += [scalars.ERROR_SLOT.declare("error")] * call.throws
    return call.result.type.declare(f"{call.symbol}({', '.join(parameters) or 'void'})")


def _comment(call: Call, releases: dict[str, str]) -> str:
    lines = [call.declaration]
    for argument in call.inputs:
        if argument.ownership in _OWNERSHIP:
            lines.append(
                f"`{slot_name(argument.slots[0])}` {_OWNERSHIP[argument.ownership]}{', and may be NULL' * argument.nullable}."
            )
    result = call.result
    if result.ownership == "owned":
        release = "tfraw_string_free" if result.kind == "string" else releases.get(result.type.class_key or "")
        release = symbol_of(call.owner, "delete_array") if call.kind == "new_array" else release
        null = " NULL means OK." * (result.kind == "status")
        lines.append(f"The caller owns the result{f': release it with {release}' if release else ''}.{null}")
    elif result.ownership == "borrowed":
        lines.append("The result is borrowed: do not release it.")
    return "\n".join(lines + [f"May crash: {call.hazard}"] * bool(call.hazard))


def _enum(enum: EnumPlan) -> dict[str, object]:
    values = [(enum_constant(enum, name), value) for name, value in enum.values]
    small = [(name, value) for name, value in values if value in _INT_RANGE]
    large = [(name, value) for name, value in values if value not in _INT_RANGE]
    return {"name": c_name(enum.key), "c_type": enum.c_type, "small": small, "large": large}


def enum_constant(enum: EnumPlan, name: str) -> str:
    """In capitals at the front, so that it can never be a function's or a type's name."""
    return f"TFRAW_{flat(enum.key)}_{name}"
