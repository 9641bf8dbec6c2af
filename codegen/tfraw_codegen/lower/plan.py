"""Call plans. Every emitter reads these and nothing else, so their outputs agree."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from tfraw_codegen.cpp.declarations import Place

Ownership = Literal["value", "borrowed", "owned", "kept", "moved", "destroyed"]
CallKind = Literal[
    "function", "method", "static", "constructor", "getter", "setter", "constant",
    "destructor", "sizeof", "offsetof", "new_array", "delete_array", "upcast", "downcast",
]  # fmt: skip
MEMBER_KINDS = ("function", "method", "static", "constructor", "getter", "setter", "constant")
OmissionKind = Literal["unsupported", "does not compile", "not exported", "template", "internal", "twin", "removed"]


class Unsupported(Exception):
    """A declaration cannot be bound. The message is the reason in the report."""


@dataclass(frozen=True, slots=True)
class CType:
    c: str  # In the C headers; `@` marks where a function pointer's name goes.
    cpp: str  # In the definition.
    code: str  # Its letter in a trampoline's name.
    class_key: str | None = None  # The class or enum that it names.
    callback: tuple[CType, ...] = ()  # Of a function pointer: its result, then its parameters.
    callback_ownership: tuple[Ownership, ...] = ()  # In the same order.

    def declare(self, name: str) -> str:
        return self.c.replace("@", name) if "@" in self.c else f"{self.c} {name}".rstrip()


@dataclass(frozen=True, slots=True)
class Slot:
    """One parameter of the C function."""

    name: str
    type: CType


@dataclass(frozen=True, slots=True)
class Argument:
    """How one C++ parameter travels from Python, through C, to C++."""

    name: str
    slots: tuple[Slot, ...]
    cpp_setup: str  # Declares a local of the parameter's own name.
    cpp_value: str
    py_setup: str  # Sets the local `_<index>`; may be empty.
    py_values: tuple[str, ...]
    accepts: str  # For `tfraw.runtime.accepts`, which ranks overloads and explains mistakes.
    hint: str
    ownership: Ownership = "value"
    nullable: bool = False
    default: str | None = None  # Python source.
    invoker: str | None = None  # For a callable.
    py_fill: str = ""  # Wraps what the call stored in an out-pointer.
    py_after: tuple[str, ...] = ()  # `$owner` stands for whatever may have taken it over.


@dataclass(frozen=True, slots=True)
class Result:
    """How a C++ value travels out. In both templates `$` stands for the value."""

    type: CType
    cpp: str
    py: str
    hint: str
    kind: str  # "void", "number", "string", "status", "object", or "pointer" for raw memory.
    ownership: Ownership = "value"
    nullable: bool = False
    py_last: str = "$"  # Applied once the result holds what it has to keep alive.


@dataclass(frozen=True, slots=True)
class Call:
    symbol: str
    kind: CallKind
    owner: str  # The key of a class, or the Python path of a namespace.
    name: str  # In Python.
    cpp_name: str
    declaration: str  # As C++ would write it.
    place: Place
    receiver: Argument | None
    arguments: tuple[Argument, ...]
    result: Result
    cpp_body: tuple[str, ...]
    py_after: tuple[str, ...] = ()
    py_after_failure: tuple[str, ...] = ()
    comment: str = ""
    releases_gil: bool = True
    throws: bool = True
    implicit: bool = False  # A constructor or an operator that C++ applies unasked.
    py_instead: str = ""  # What Python does in place of the native call.
    origin: str = "header"
    linker_name: str | None = None
    hazard: str = ""
    member: str = ""  # Shared by the calls that stand for one declaration; empty for plumbing.
    listed_as: tuple[str, ...] = ()

    @property
    def inputs(self) -> tuple[Argument, ...]:
        return (self.receiver, *self.arguments) if self.receiver else self.arguments

    @property
    def slots(self) -> tuple[Slot, ...]:
        return tuple(slot for argument in self.inputs for slot in argument.slots)


@dataclass(frozen=True, slots=True)
class Omission:
    """A declaration that is not bound, and why."""

    owner: str
    name: str
    cpp_name: str
    declaration: str
    place: Place
    kind: OmissionKind
    reason: str
    member: str
    origin: str = "header"
    arity: int | None = None


@dataclass(frozen=True, slots=True)
class Invoker:
    """The Python side of a C function pointer: lifts the arguments, calls, and lowers the reply."""

    name: str
    c_types: tuple[str, ...]  # The result's, then the parameters'.
    arguments: tuple[str, ...]
    reply: str
    carried: bool  # A failure travels back to the caller in a Status.


@dataclass(frozen=True, slots=True)
class Override:
    """A virtual method that a forwarding class passes on to the callable in one of its fields."""

    method: str
    field: str
    arity: int
    pure: bool


@dataclass(frozen=True, slots=True)
class BasePlan:
    key: str
    virtual: bool


@dataclass(frozen=True)
class ClassPlan:
    key: str  # Its path below `tfraw`.
    cpp_name: str
    area: str  # The header that it is filed under.
    place: Place
    comment: str = ""
    bases: tuple[BasePlan, ...] = ()
    mixins: tuple[str, ...] = ()  # "module:Class"
    flags: tuple[str, ...] = ()  # Names from `tfraw_ffi.lifetime_api`.
    role: str = "class"  # Or the kind of container.
    whole: bool = True  # False for a handle, whose members were not asked for.
    plain_data: bool = False
    counted: bool = False  # Its members count towards coverage.
    listed_as: tuple[str, ...] = ()
    cpp_preamble: str = ""
    subclass: str | None = None  # The key of its forwarding class.
    overrides: tuple[Override, ...] = ()
    converts_from: str | None = None  # None, or a hint for what converts to it besides what its constructors take.
    copy_symbol: str | None = None
    calls: tuple[Call, ...] = ()

    def element_calls(self) -> tuple[list[Call], list[Call]]:
        """Of a container: the call whose arguments take its parts, and the calls that give them out."""
        by_name = {call.name: call for call in self.calls if call.kind != "setter"}
        makers = [c for c in self.calls if c.kind == "constructor" and c.symbol != self.copy_symbol and c.arguments]
        writers = [by_name[name] for name in ("push_back", "_put", "insert") if name in by_name]
        readers = [c for name, c in by_name.items() if name.startswith(("_get", "_at")) or name in ("first", "second")]
        return writers[:1] or makers, readers


@dataclass(frozen=True)
class EnumPlan:
    key: str
    cpp_name: str
    c_type: str
    values: tuple[tuple[str, int], ...]
    scoped: bool
    comment: str
    place: Place


@dataclass(frozen=True)
class Bindings:
    classes: dict[str, ClassPlan]
    enums: dict[str, EnumPlan]
    functions: tuple[Call, ...]
    invokers: dict[str, Invoker]
    aliases: dict[str, str]  # Python path to Python path.
    omissions: tuple[Omission, ...]
    counted_headers: frozenset[str]
    notes: tuple[str, ...] = field(default=())  # Rules that had no effect, and headers that the wheel lacks.

    def all_calls(self) -> list[Call]:
        return [*(call for plan in self.classes.values() for call in plan.calls), *self.functions]
