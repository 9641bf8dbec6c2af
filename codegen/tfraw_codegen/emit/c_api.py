"""The C99 headers, and the same declarations without the preprocessor for `ffi.cdef`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import tfraw_shim
from tfraw_codegen.emit.c_spelling import c_name, in_c, in_words
from tfraw_codegen.emit.effects import describe_effects
from tfraw_codegen.emit.rendering import area_name, render, write
from tfraw_codegen.lower import c_types
from tfraw_codegen.lower.c_types import CFunction, CType
from tfraw_codegen.lower.naming import flat, in_ascii, symbol_of
from tfraw_codegen.lower.plan import Argument, Bindings, Call, ClassPlan, EnumPlan, Slot
from tfraw_ffi.plans import NUMBERS

# Fine in C++, but keywords or common macros in C; and the name of the last parameter.
_RESERVED = {"complex", "errno", "error", "linux", "restrict", "stderr", "stdin", "stdout", "typeof", "unix"}
_INT_RANGE = range(-(2**31), 2**31)
_OWNERSHIP = {
    "borrowed": "is borrowed for the call",
    "kept": "may be stored: it must outlive the object that this call makes or changes",
    "moved": "is taken over, even if the call fails",
    "destroyed": "no longer exists if the call succeeds",
    "owned": "receives an object that the caller must release",
}


def slot_name(slot: Slot) -> str:
    return f"{slot.name}_" if slot.name in _RESERVED else in_ascii(slot.name)


def area_of(plan: ClassPlan) -> str:
    """From the class alone, so that a client's includes do not depend on what else a build binds."""
    return _header_area(plan.place.header) if plan.place.header else f"containers/{flat(plan.key)}"


def _header_area(header: str) -> str:
    name = area_name(header)
    return f"{name}_" if name in ("types", "runtime", "values") else name


def calls_by_area(bindings: Bindings) -> dict[str, list[Call]]:
    """By the name of their C header."""
    if bindings.addon:
        return {bindings.addon: bindings.all_calls()}
    areas: dict[str, list[Call]] = {}
    for plan in bindings.classes.values():
        areas.setdefault(area_of(plan), []).extend(plan.calls)
    for call in bindings.functions:
        areas.setdefault(_header_area(call.place.header), []).append(call)
    return {area: areas[area] for area in sorted(areas) if areas[area]}


def destructors(bindings: Bindings) -> dict[str, str]:
    return {
        call.owner: call.symbol
        for plan in bindings.all_classes.values()
        for call in plan.calls
        if call.kind == "destructor"
    }


def release_of(c_type: CType, releases: dict[str, str]) -> str | None:
    """The function that ends an owned value of this type."""
    return "tfraw_string_free" if c_type == c_types.STRING else releases.get(c_type.class_key or "")


def result_release(call: Call, releases: dict[str, str]) -> str | None:
    return symbol_of(call.owner, "delete_array") if call.kind == "new_array" else release_of(call.result.type, releases)


def write_c_api(bindings: Bindings, build: Path) -> None:
    """Writes include/ and cdef/."""
    for path in tfraw_shim.C_HEADERS:
        write(build / "include/tfraw" / path.name, path.read_text())
    write(build / "include/tfraw/types.h", render("types.h", guard=True, shared=False, **_types(bindings)))
    declarations = {"types": type_declarations(bindings)}

    areas, releases = calls_by_area(bindings), destructors(bindings)
    for area, calls in areas.items():
        functions = [(_comment(call, releases), prototype(call)) for call in calls]
        guard, source = f"TFRAW_H_{area.replace('/', '_')}", calls[0].place.header or calls[0].owner
        header = render("area.h", guard=guard, header=source, functions=functions)
        write(build / f"include/tfraw/{area}.h", header)
        declarations[area] = _for_cffi(functions)
    write(build / "include/tfraw.h", render("all.h", areas=areas))
    for area, text in declarations.items():
        write(build / f"cdef/{area}.cdef", text)


def write_addon_c_api(bindings: Bindings, below: Sequence[str], build: Path) -> None:
    """One header and one cdef. `below` are the add-ons that it stands on."""
    releases, name, types = destructors(bindings), bindings.addon, _types(bindings)
    functions = [(_comment(call, releases), prototype(call, name)) for call in bindings.all_calls()]
    write(
        build / f"include/tfraw/{name}.h",
        render("addon.h", name=name, includes=below, functions=functions, **types),
    )
    declarations = render("types.h", guard=False, shared=False, **types)
    write(build / f"cdef/{name}.cdef", declarations + _for_cffi(functions))


def _for_cffi(functions: Sequence[tuple[str, str]]) -> str:
    return "".join(f"{declaration};\n" for _, declaration in functions)


def type_declarations(bindings: Bindings) -> str:
    return tfraw_shim.runtime_declarations() + render("types.h", guard=False, shared=False, **_types(bindings))


def _types(bindings: Bindings) -> dict[str, object]:
    pointers = {
        name: in_c(slot.type, name)
        for call in bindings.all_calls()
        for slot in call.slots
        if (name := typedef_of(call, slot, bindings.addon))
    }
    return {
        "classes": dict.fromkeys(map(c_name, bindings.classes)),
        "enums": list(map(_enum, bindings.enums.values())),
        "function_pointers": pointers,
    }


def typedef_of(call: Call, slot: Slot, addon: str = "") -> str | None:
    """The name of a function pointer's type. An add-on has names of its own, since cffi refuses a second typedef."""
    pointer = slot.type
    if not isinstance(pointer, CFunction):
        return None
    if call.kind == "constructor" and pointer.signature is None and len(call.inputs) == 1:  # Of a std::function.
        return symbol_of(call.owner, "callback")
    words = (in_words(part.type) for part in (pointer.result, *pointer.params))
    return symbol_of(f"{addon}_fn" if addon else "fn", "__".join(words))


def prototype(call: Call, addon: str = "") -> str:
    parameters = []
    for slot in call.slots:
        typedef, name = typedef_of(call, slot, addon), slot_name(slot)
        parameters.append(f"{typedef} {name}" if typedef else in_c(slot.type, name))
    if call.throws:
        parameters.append(in_c(c_types.ERROR_SLOT, "error"))
    return in_c(call.result.type, f"{call.symbol}({', '.join(parameters) or 'void'})")


def effects_in_c(call: Call) -> list[dict[str, object]]:
    return describe_effects(call, lambda index: slot_name(call.inputs[index].slots[0]))


def pointer_type(call: Call) -> str:
    """The type of a pointer to the function."""
    types = [slot.type for slot in call.slots] + ([c_types.ERROR_SLOT] if call.throws else [])
    return f"{in_c(call.result.type)}(*)({', '.join(map(in_c, types)) or 'void'})"


def _comment(call: Call, releases: dict[str, str]) -> str:
    lines = [line for argument in call.inputs for line in _argument_notes(argument, releases)]
    result = call.result
    null = " NULL means OK." if result.kind == "status" else " It may be NULL." if result.nullable else ""
    if length := getattr(result.lift, "length", None):
        lines.append(f"The result has {length} elements.")
    if result.ownership == "owned":
        release = result_release(call, releases)
        lines.append(f"The caller owns the result{f': release it with {release}' if release else ''}.{null}")
    elif result.ownership == "borrowed":
        lines.append(f"The result is borrowed: do not release it.{null}")
    lines += dict.fromkeys(str(effect["says"]) for effect in effects_in_c(call))
    if call.hazard:
        lines.append(f"May crash: {call.hazard}")
    return ("\n\n" if call.comment else "\n").join(filter(None, (call.declaration, call.comment, "\n".join(lines))))


def _argument_notes(argument: Argument, releases: dict[str, str]) -> Iterator[str]:
    first = argument.slots[0]
    name = slot_name(first)
    if argument.slots[-1].role == "release":
        yield "`release` is called with `context` when C++ no longer needs it, even if the call fails."
    elif argument.ownership in _OWNERSHIP:
        release = release_of(first.type, releases) if argument.ownership == "owned" else None
        ending = f" with {release}" if release else ""
        yield f"`{name}` {_OWNERSHIP[argument.ownership]}{ending}{', and may be NULL' if argument.nullable else ''}."
    if argument.extent:
        yield f"`{name}` has {argument.extent} elements."
    if isinstance(first.type, CFunction):
        if first.type.result.ownership == "moved":
            yield f"What `{name}` returns is taken over."
        for number, param in enumerate(first.type.params, 1):
            if param.ownership == "owned" and (release := release_of(param.type, releases)):
                yield f"`{name}` owns its argument {number}, counted from 1: release it with {release}."


def _enum(enum: EnumPlan) -> dict[str, object]:
    values = [(enum_constant(enum, name), value) for name, value in enum.values]
    small = [(name, value) for name, value in values if value in _INT_RANGE]
    large = [(name, value) for name, value in values if value not in _INT_RANGE]
    return {"name": c_name(enum.key), "c_type": NUMBERS[enum.number], "small": small, "large": large}


def enum_constant(enum: EnumPlan, name: str) -> str:
    """In capitals at the front, so that it can never be a function's or a type's name."""
    return f"TFRAW_{flat(enum.key)}_{in_ascii(name)}"
