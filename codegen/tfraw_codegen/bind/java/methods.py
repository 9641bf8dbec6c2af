"""One class's methods: which overloads it gets, under which names, and their source."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from tfraw_codegen.bind.java import types
from tfraw_codegen.bind.java.names import Names, javadoc, member_name
from tfraw_codegen.bind.java.overloads import Overload, Overloads, is_callable
from tfraw_codegen.bind.java.plans import Plans
from tfraw_codegen.bind.java.types import BOXED, COLLECTIONS, FLOATS, NUMBERS
from tfraw_codegen.bind.manifest import Manifest
from tfraw_codegen.manifest import Function, Value

CONSTRUCTOR = "<init>"
Key = tuple[str, tuple[str, ...]]  # A name, and the erased types of the parameters.
_QUICK_ARGUMENTS = 2


@dataclass(frozen=True, slots=True)
class Declared:
    """What a subclass has to agree with."""

    params: tuple[str, ...]
    result: str | None  # None if it cannot be overridden.
    is_static: bool = False


@dataclass(frozen=True)
class Context:
    manifest: Manifest
    names: Names
    plans: Plans
    overloads: Overloads
    extends: Callable[[str, str], bool]  # Of two types, as the source spells them.
    left_out: dict[Function, str]


class Methods:
    def __init__(self, context: Context, owner: str, inherited: dict[Key, Declared]) -> None:
        self._context, self._owner, self._inherited = context, owner, inherited
        self._class = context.names.path(owner)[-1]
        self._kind = context.manifest.kind_of(owner)
        self._routines: dict[Function, str] = {}
        self._const_twins: dict[Key, Function] = {}
        self.chosen: dict[Key, Overload] = {}
        self.declared: dict[Key, Declared] = {(CONSTRUCTOR, ("Pointer",)): Declared(("Pointer",), None)}  # The cast.
        self.hidden: set[Key] = set()  # Each becomes private, with an underscore.

    @property
    def routine_count(self) -> int:
        return len(self._routines)

    def choose(self, functions: list[Function]) -> None:
        left_out, possible = self._context.left_out, []
        for function in sorted(functions, key=_precedence):
            if all(is_callable(param) for param in function.params if param.shape == "callback"):
                possible.append(function)
            else:
                left_out[function] = "its callback takes or gives a floating-point number"
            if self._is_private(function) and self._kind not in COLLECTIONS:
                left_out[function] = "it serves tfraw's own runtimes, and is not public"
        renamed = {_apart_from(rival, function): function for function, rival in self._offer(possible).items()}
        for function, rival in self._offer(list(renamed)).items():
            left_out[renamed[function]] = f"its Java signature is taken by {rival.cpp if rival else 'the runtime'}"

    def _offer(self, functions: list[Function]) -> dict[Function, Function | None]:
        """Gives those whose own signature is taken, and by what."""
        overloads = [overload for function in functions for overload in self._context.overloads.of(function)]
        crowded: dict[Function, Function | None] = {}
        for overload in sorted(overloads, key=lambda o: (not o.is_exact, "int" in o.styles, "direct" in o.styles)):
            key = self._key(overload)
            if overload.function in crowded:
                continue
            if not self._place(key, overload) and overload.is_exact and not overload.styles:
                crowded[overload.function] = self.chosen[key].function if key in self.chosen else None
        return crowded

    def _place(self, key: Key, overload: Overload) -> bool:
        rival = self.chosen.get(key)
        if rival and key not in self._const_twins and _are_twins(rival.function, overload.function):
            if rival.result == overload.result:
                self._const_twins[key] = overload.function
                return True
            self._context.left_out[rival.function] = "its const form has the same parameters and another result"
        elif key in self.declared or ("int" in overload.styles and self._could_capture_a_number(key, overload)):
            return False
        self.chosen[key] = overload
        self.declared[key] = Declared(overload.params, self._result(overload), not overload.function.receiver)
        return True

    def _could_capture_a_number(self, key: Key, overload: Overload) -> bool:
        """With f(DataType) and f(long), an f(int) for the enum would silently get the call f(3)."""
        own = {other.erased for other in self.chosen.values() if other.function is overload.function}
        enums = {
            i for i, type_ in enumerate(key[1]) for params in own if params[i : i + 1] != (type_,) and type_ in BOXED
        }
        alike = (params for name, params in self.chosen if name == key[0] and len(params) == len(key[1]))
        return any(
            all(a == b or (i in enums and b in BOXED) for i, (a, b) in enumerate(zip(key[1], params, strict=True)))
            for params in alike
        )

    def _key(self, overload: Overload) -> Key:
        function, erased = overload.function, overload.erased
        if function.kind == "constructor":
            return CONSTRUCTOR, erased
        name = self._name(function)
        while (above := self._inherited.get((name, erased))) and not self._can_override(above, overload):
            name += "_"
        return name, erased

    def _name(self, function: Function) -> str:
        collection = COLLECTIONS.get(self._kind)
        if collection and function.name == "size":
            return "_size"
        is_part = function.name.startswith(("_get", "_release")) or function.name in ("_put", "_erase")
        if is_part and self._kind not in ("", "class", "subclass") and collection != "NativeMap":
            return function.name[1:]
        return member_name(function.name)

    def _is_private(self, function: Function) -> bool:
        is_tfraws = function.origin in ("added", "implicit") or function.name.endswith("_reference")
        return is_tfraws and self._name(function).startswith("_")

    def _can_override(self, above: Declared, overload: Overload) -> bool:
        fits = above.result is not None and self._context.extends(self._result(overload), above.result)
        return fits and above.params == overload.params and above.is_static == (not overload.function.receiver)

    def _result(self, overload: Overload) -> str:
        return self._context.names.source(self._owner) if self._is_fluent(overload.function) else overload.result

    def _is_fluent(self, function: Function) -> bool:
        is_store = function.kind == "setter" or (
            function.name == "_put" and COLLECTIONS.get(self._kind) == "NativeList"
        )
        return is_store and function.receiver is not None

    def routine(self, function: Function) -> str:
        if function not in self._routines:
            title = f"new {self._class}" if "new" in function.kind or function.kind == "constructor" else None
            plan = self._context.plans.of_function(function, title or f"{self._class}.{self._name(function)}")
            self._routines[function] = f"$.at({len(self._routines)}, {plan})"
        return self._routines[function]

    def sources(self) -> Iterator[str]:
        documented: set[Function] = set()
        order = {function: index for index, function in enumerate(self._context.manifest.members.get(self._owner, ()))}
        for key, overload in sorted(self.chosen.items(), key=lambda item: order.get(item[1].function, len(order))):
            function = overload.function
            doc = javadoc(function.cpp) if function in documented else _documentation(function)
            documented.add(function)
            params = ", ".join(f"{argument.type} {argument.name}" for argument in overload.arguments if argument.type)
            access, name = "" if self._is_private(function) else "public ", key[0]
            if key in self.hidden:
                access, name = "private ", f"_{name}"
            if function.kind == "constructor":
                values = ", ".join(self._value(overload, index) for index in range(len(overload.arguments)))
                body = f"super($); {self.routine(function)}.construct(this, new Object[] {{{values}}});"
                yield f"{doc}\n{access}{self._class}({params}) {{ {body} }}"
            else:
                head = f"{access}{'' if function.receiver else 'static '}{self._result(overload)} {name}({params})"
                body = self._body(overload, self._const_twins.get(key))
                if key == ("toString", ()) and function.receiver:  # Logs and debuggers call it on anything.
                    body = f"if (isNull()) return address$(); {body}"
                yield f"{doc}\n{head} {{ {body} }}"

    def _value(self, overload: Overload, index: int) -> str:
        param, argument = overload.function.inputs[index], overload.arguments[index]
        if param.shape != "callback" or not param.callback:
            return argument.value
        given = (self._lifted(value, f"$a[{i}]") for i, value in enumerate(param.callback.params[1:-1]))
        call = f"{argument.name}.call({', '.join(given)})"
        if (reply := param.callback.result).abi in NUMBERS:
            call = types.to_bits(reply, self._context.overloads.given(reply), call)
        body = f"{{ {call}; return null; }}" if reply.shape == "void" else call
        return f"new Callback({argument.name}, {self._context.plans.of_callback(param.callback)}, $a -> {body})"

    def _lifted(self, value: Value, source: str) -> str:
        type_ = self._context.overloads.given(value)
        return types.from_bits(value, type_, f"(long) {source}") if value.abi in NUMBERS else f"({type_}) {source}"

    def _body(self, overload: Overload, const_twin: Function | None) -> str:
        function, result = overload.function, overload.function.result
        routine = self.routine(function)
        if const_twin:
            routine = f"(this.isReadOnly ? {self.routine(const_twin)} : {routine})"
        this = ["this"] if function.receiver else []
        values = ", ".join(this + [argument.value for argument in overload.arguments])
        arguments = f"new Object[] {{{values}}}"
        if result.abi == "void*":
            if overload.result == "String":
                return f"return {routine}.text({arguments});"
            if result.shape == "object" and overload.result != self._context.overloads.given(result):
                made = f"Pointer $p = (Pointer) {routine}.object({arguments});"
                return f"{made} return $p == null ? null : new {overload.result}($p);"
            return f"return ({overload.result}) {routine}.object({arguments});"
        is_quick = _is_quick(function) and not (const_twin and const_twin.effects)
        call = f"{routine}.quick({values})" if is_quick else f"{routine}.number({arguments})"
        if result.shape == "void":
            return f"{call}; return this;" if self._is_fluent(function) else f"{call};"
        return f"return {types.from_bits(result, overload.result, call)};"


def _is_quick(function: Function) -> bool:
    """Whether it is a method of a few integers, with no effects."""
    params = function.inputs[1:]
    is_plain = function.receiver is not None and not function.effects and function.result.abi not in FLOATS
    return is_plain and len(params) <= _QUICK_ARGUMENTS and all(p.abi not in ("void*", *FLOATS) for p in params)


def _documentation(function: Function) -> str:
    effects = " ".join(dict.fromkeys(effect.says for effect in function.effects))
    return javadoc(function.cpp, function.comment, effects, function.may_crash and f"May crash: {function.may_crash}")


def _precedence(function: Function) -> tuple[bool, int]:
    """Of functions with one Java signature, the first gets it: the one that takes Java's values as they are."""
    oddities = function.symbol.count("float16") + sum(e.kind.startswith("move") for e in function.effects)
    for param in function.inputs:
        oddities += param.shape == "c text" or param.abi.startswith("uint") or param.abi == "char"
    return bool(function.receiver and function.receiver.is_const), oddities


def _apart_from(rival: Function | None, function: Function) -> Function:
    """The function under a name with the C types that tell it apart. A constructor becomes a static `new_…`."""
    theirs = rival.symbol.split("__") if rival else []
    parts = [part for index, part in enumerate(function.symbol.split("__")) if theirs[index : index + 1] != [part]]
    suffix = "_".join(parts if rival else parts[2:])
    if function.kind == "constructor":
        return replace(function, kind="static", python=f"new_{suffix}")
    return replace(function, python=f"{member_name(function.name)}_{suffix}")


def _are_twins(changing: Function, const: Function) -> bool:
    if not (changing.receiver and const.receiver) or changing.receiver.is_const or not const.receiver.is_const:
        return False
    return [param.c_type for param in changing.params[1:]] == [param.c_type for param in const.params[1:]]
