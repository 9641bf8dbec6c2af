"""The Java signatures under which one function is offered."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from msgspec import UNSET

from tfraw_codegen.bind.java import types
from tfraw_codegen.bind.java.names import Names, string
from tfraw_codegen.bind.java.plans import kept, pointer_class
from tfraw_codegen.bind.java.types import BOXED, COLLECTIONS, FLOATS, NUMBERS
from tfraw_codegen.bind.manifest import Manifest
from tfraw_codegen.manifest import Function, Signature, Value

# An overload gives each parameter the first of its styles that the parameter has, or else JavaCPP's own form.
Style = Literal["string", "direct", "java", "int", "listed", "varargs"]
_EXACT: tuple[tuple[Style, ...], ...] = ((), ("direct",), ("string", "direct"), ("string",))
_CONVENIENT: tuple[tuple[Style, ...], ...] = (
    ("java", "string", "direct"), ("int",), ("int", "string"), ("listed",), ("varargs",),
)  # fmt: skip
_SEGMENT = "java.lang.foreign.MemorySegment"


@dataclass(frozen=True, slots=True)
class Argument:
    type: str | None  # None if the caller does not give it.
    name: str
    value: str  # What the runtime gets.


@dataclass(frozen=True, slots=True)
class Overload:
    function: Function
    arguments: tuple[Argument, ...]  # Without `self`.
    result: str
    is_exact: bool  # The others give way to it.
    styles: tuple[Style, ...]

    @property
    def params(self) -> tuple[str, ...]:
        return tuple(argument.type for argument in self.arguments if argument.type)

    @property
    def erased(self) -> tuple[str, ...]:
        return tuple(re.sub("<.*>", "", param).replace("...", "[]") for param in self.params)


class Overloads:
    def __init__(self, manifest: Manifest, names: Names) -> None:
        self._manifest, self._names, self._kind = manifest, names, manifest.kind_of

    def of(self, function: Function) -> Iterator[Overload]:
        params = function.inputs[bool(function.receiver) :]
        names = self._names.variables(param.name for param in params)
        outlasting = kept(function)
        forms = [self._forms(function, p, name, p.name in outlasting) for p, name in zip(params, names, strict=True)]
        offered, seen = {style for each in forms for style in each}, set()
        for styles in (*_EXACT, *_CONVENIENT):
            used = tuple(style for style in styles if style in offered)
            if used in seen or (styles in _CONVENIENT and styles[0] not in offered):
                continue
            seen.add(used)
            arguments = [next((each[style] for style in used if style in each), each[None]) for each in forms]
            if "java" in used:
                arguments = _without_counts(params, arguments)
            result = self.result(function, as_string="string" in used)
            whole = Overload(function, tuple(arguments), result, styles in _EXACT, used)
            yield whole
            for index in reversed(range(len(params))):
                if params[index].default is UNSET:
                    break
                arguments[index] = Argument(None, names[index], _default(params[index]))
                yield replace(whole, arguments=tuple(arguments), is_exact=False)

    def result(self, function: Function, as_string: bool = False) -> str:
        """As in JavaCPP, text comes back in the form in which it went in, and otherwise as a BytePointer."""
        listed = types.LISTED_RESULTS.get(f"{function.owner}.{function.name}")
        if listed and function.kind != "setter":
            return self._names.source(listed) if listed in self._manifest.classes else listed
        is_element = function.name.startswith(("_get", "_at")) or self._kind(function.owner) == "pair"
        return self.given(function.result, as_string or is_element or function.name == "__str__")

    def given(self, value: Value, as_string: bool = True) -> str:
        """The type of what C++ gives."""
        match value.shape:
            case "void":
                return "void"
            case "number":
                return NUMBERS[value.abi].java
            case "string":
                return "String" if as_string and not value.binary else "BytePointer"
            case "slots":
                return "PointerPointer<?>"
            case "enum" | "object" | "status":
                return self._names.source(value.enum or value.cls or "")
        return pointer_class(value)

    def elements(self, container: str) -> list[str]:
        """The type arguments of a collection. Empty if it is not one, or cannot be read."""
        members = {function.name: function for function in self._manifest.members[container]}
        match COLLECTIONS.get(self._kind(container)):
            case "NativeList" if "_get" in members:
                found = [self.result(members["_get"])]
            case "NativeSet" | "NativeMap" as kind if "_keys" in members:
                found = self.elements(members["_keys"].result.cls or "")
                if kind == "NativeMap":
                    found = [*found, self.result(members["_at"])] if found and "_at" in members else []
            case _:
                found = []
        return [BOXED.get(each, each) for each in found]

    def callback_of(self, cls: str) -> Signature | None:
        """Of a std::function that a lambda can stand for."""
        if self._kind(cls) != "function":
            return None
        params = (param for function in self._manifest.members[cls] for param in function.params)
        return next((param.callback for param in params if param.shape == "callback" and is_callable(param)), None)

    def _forms(self, function: Function, param: Value, name: str, outlasts: bool) -> dict[Style | None, Argument]:
        def typed(**by_style: str) -> dict[Style | None, Argument]:
            return {None if k == "own" else k: Argument(v, name, name) for k, v in by_style.items() if v}  # type: ignore[misc]

        def as_bits(type_: str) -> Argument:
            return Argument(type_, name, types.to_bits(param, type_, name))

        is_filled_in = param.is_array and not outlasts
        match param.shape:
            case "number":
                return {None: as_bits(self.given(param))}
            case "enum":
                return {None: as_bits(self.given(param)), "int": as_bits(types.enum_number(param.abi))}
            case "text" | "c text":
                return typed(own="BytePointer", string="String")
            case "object":
                return typed(own=self.given(param)) | self._other_objects(function, param, name)
            case "slots":
                cls = self._names.source(param.cls) if param.cls and param.c_type.count("*") == 2 else ""
                element = cls or "String" * (param.target == "char* const")
                is_input = is_filled_in and element and param.target.endswith("* const")
                direct = "" if param.is_array else cls
                return typed(own="PointerPointer<?>", direct=direct, java=f"{element}[]" if is_input else "")
            case "callback":
                return {None: Argument("Lambda", name, name)}
            case "keeper" if function.kind == "constructor":  # A shared_ptr keeps the object that it is made from.
                return {None: Argument(None, name, self._names.variables([function.inputs[0].name])[0])}
            case "memory" if param.target == "void":
                return typed(own="Pointer", java=_SEGMENT * is_filled_in)
            case "memory" if param.target in NUMBERS and param.target != "bool" and not outlasts:
                return typed(own=pointer_class(param), java=f"{NUMBERS[param.target].java}[]")
        return typed(own=pointer_class(param))

    def _other_objects(self, function: Function, param: Value, name: str) -> dict[Style | None, Argument]:
        cls, forms = param.cls or "", dict[Style | None, Argument]()
        if listed := types.LISTED_PARAMS.get((function.owner, cls)):
            forms |= {"listed": Argument(self._names.source(listed), name, name)} if self._kind(listed) else {}
        if self._kind(cls) == "function" and param.nullable:  # Beside a lambda's overload, null would be ambiguous.
            forms["listed"] = Argument("Pointer", name, name)
        elif self.callback_of(cls) and param.ownership != "moved" and function.owner != cls:
            source = self._names.source(cls)
            forms["java"] = Argument(f"{source}.Lambda", name, f"new Call.Temporary(new {source}({name}))")
        elif param.is_const and not param.is_array and (elements := self.elements(cls)) and self._can_be_filled(cls):
            interface = {"NativeList": "List", "NativeMap": "Map", "NativeSet": "Set"}[COLLECTIONS[self._kind(cls)]]
            forms["java"] = Argument(
                f"java.util.{interface}<{', '.join(f'? extends {e}' for e in elements)}>", name, name
            )
            is_alone = function.kind == "constructor" and len(function.inputs) == 1 and function.owner != cls
            if is_alone and (interface, elements) == ("List", ["Long"]) and self._kind(function.owner) == "class":
                forms["varargs"] = Argument("long...", name, name)
        return forms

    def _can_be_filled(self, container: str) -> bool:
        adds = "_put" if COLLECTIONS[self._kind(container)] == "NativeMap" else "push_back"
        return any(function.name in (adds, "insert") for function in self._manifest.members[container])


def is_callable(param: Value) -> bool:
    """The runtime takes a callback's arguments from the integer registers."""
    return param.callback is None or all(v.abi not in FLOATS for v in (param.callback.result, *param.callback.params))


def _without_counts(params: list[Value], arguments: list[Argument]) -> list[Argument]:
    """Java's arrays know their lengths."""
    shorter = list(arguments)
    for index, count in enumerate(params):
        arrays = [argument for param, argument in zip(params, arguments, strict=True) if param.count == count.name]
        if arrays and all(array.type == _SEGMENT or (array.type or "").endswith("[]") for array in arrays):
            shorter[index] = Argument(
                None, count.name, f"Routine.length({', '.join(f'(Object) {a.name}' for a in arrays)})"
            )
    return shorter


def _default(param: Value) -> str:
    value = param.default
    if param.abi in FLOATS:
        return types.to_bits(param, param.abi, f"({param.abi}) {float(value)!r}")
    if isinstance(value, int):
        return types.wrapped(value, "long")
    if isinstance(value, str):
        return string(value)
    return "null" if value is None and param.nullable else "Routine.EMPTY"
