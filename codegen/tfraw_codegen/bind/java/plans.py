"""A function as the line of text that the runtime's Routine, Slot and Effect read when it is first called."""

from __future__ import annotations

import re

from tfraw_codegen.bind.java.names import Names, string
from tfraw_codegen.bind.java.types import COLLECTIONS, FLOATS, GIVES_STATUS, NUMBERS, TYPED_POINTERS
from tfraw_codegen.bind.manifest import Manifest
from tfraw_codegen.manifest import RESULT, Effect, Function, Signature, Value

_RESULT_POSITION = -2


def pointer_class(value: Value) -> str:
    number = NUMBERS.get(value.target)
    return TYPED_POINTERS[number.java] if number else "Pointer"


def kept(function: Function) -> set[str]:
    """The inputs that C++ uses after the call."""
    names = {effect.subject for effect in function.effects if effect.kind in ("hold", "lend")}
    names |= {effect.other for effect in function.effects if effect.kind == "view" and effect.other}
    return names | {param.name for param in function.params if param.ownership in ("kept", "moved", "destroyed")}


class Plans:
    def __init__(self, manifest: Manifest, names: Names) -> None:
        self._classes, self._names = manifest.classes, names

    def of_function(self, function: Function, title: str) -> str:
        inputs, outlasting = function.inputs, kept(function)
        positions = {param.name: index for index, param in enumerate(inputs)} | {RESULT: _RESULT_POSITION}
        result = self._slot(function.result, positions, "!" * self._is_outcome(function), is_input=False)
        slots = (self._slot(param, positions, "k" * (param.name in outlasting)) for param in inputs)
        effects = (self._effect(function, effect, positions) for effect in function.effects)
        return string(";".join((title, function.symbol, result, " ".join(slots), " ".join(effects))))

    def of_callback(self, callback: Signature) -> str:
        values = (callback.result, *callback.params[1:-1])  # Without the context and the error slot.
        return string(" ".join(self._slot(value, {}, is_input=False) for value in values))

    def _is_outcome(self, function: Function) -> bool:
        owner = self._classes.get(function.owner)
        is_part = function.kind in ("getter", "constant") or (owner and function.name.startswith(("_get", "_at")))
        is_asked_for = is_part or GIVES_STATUS.fullmatch(f"{function.owner}.{function.name}".lstrip("."))
        return function.result.shape == "status" and not is_asked_for

    def _slot(self, value: Value, positions: dict[str, int], flags: str = "", is_input: bool = True) -> str:
        kind, type_ = value.shape.upper().replace(" ", "_"), self._names.binary(value.cls) if value.cls else ""
        if value.shape in ("number", "enum"):
            kind = "FLOATING" if value.abi in FLOATS else "INTEGER"
        elif value.shape in ("memory", "function pointer") or (value.shape == "c text" and not is_input):
            kind, type_ = "MEMORY", pointer_class(value)
        elif value.shape == "slots" and value.c_type.count("*") > 2:
            type_ = ""
        is_pointer = value.abi == "void*"
        properties = {
            "?": value.nullable,
            "w": is_pointer and not value.is_const and value.shape != "function pointer",
            "o": value.ownership == "owned",
            "m": value.ownership == "moved" and value.shape == "object",
            "s": value.spanned,
            "=": value.may_be_same,
            "c": value.const_with_self,
            "u": value.abi in ("uint64_t", "size_t"),
        }
        flags += "".join(flag for flag, holds in properties.items() if holds)
        others = (positions.get(value.count or ""), value.extent, positions.get(value.apart_from or ""))
        name = "this" if value.role == "self" else value.name if is_input else "result"
        return _fields(kind, name, flags, type_, value.release if type_ else None, *others)

    def _effect(self, function: Function, effect: Effect, positions: dict[str, int]) -> str:
        kind, element = effect.kind.upper().replace(" ", "_"), positions.get(effect.element or "")
        owner = self._classes.get(function.owner)
        if kind == "FREE_PARTS" and function.kind == "setter":
            kind = "SET_PARTS"
        if effect.spares_views:
            kind = "REMOVE"
        if kind == "VIEW" and owner and owner.kind in COLLECTIONS and function.name in ("_get", "_at"):
            element = 1
        keys = "/".join(re.sub(r"\W", "_", key) for key in (effect.key, effect.part, *effect.parts) if key)
        subject, other = positions[effect.subject], positions.get(effect.other or "")
        return _fields(kind, subject, other, "f" * effect.on_failure, element, keys)


def _fields(*fields: object) -> str:
    return ",".join("" if field is None else str(field) for field in fields).rstrip(",")
