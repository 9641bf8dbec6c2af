"""The manifest as types, for all that read one. `data/manifest.schema.json` says what each field means."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import UNSET, Struct, field

RESULT = "return"  # How an effect names the result.

# How a value crosses. A language's table of types has a row for each.
Shape = Literal[
    "void", "number", "enum",
    "text",  # A pointer, and then its size.
    "c text",  # It ends at a NUL.
    "string",  # A tfraw_string.
    "status", "object",
    "slots",  # A pointer to pointers.
    "memory",  # Any other pointer to data.
    "callback",  # A function, and then its context and release.
    "keeper",  # A context, and then its release.
    "function pointer",
    "implied",  # It belongs to the value before it, or is the error slot.
]  # fmt: skip


class Value(Struct, gc=False):
    """A parameter, a result or a struct's field."""

    c_type: str
    abi: str = field(name="abi_type")
    name: str = RESULT
    role: str = "argument"
    kind: str = ""
    ownership: str = "value"
    nullable: bool = False
    cls: str | None = field(name="class", default=None)
    enum: str | None = None
    release: str | None = None
    count: str | None = None
    extent: int | None = None
    default: Any = UNSET
    apart_from: str | None = None
    may_be_same: bool = False
    spanned: bool = False
    binary: bool = False
    const_with_self: bool = False
    callback: Signature | None = None
    shape: Shape = "void"  # Worked out from the rest.

    def __post_init__(self) -> None:
        self.shape = self._shape()
        # A callback's arguments are like results, so a Status that it owns is NULL if it is OK.
        for param in self.callback.params if self.callback else ():
            if (param.shape, param.cls, param.ownership) == ("object", "Status", "owned"):
                param.shape = "status"

    def _shape(self) -> Shape:
        if self.role in ("size", "context", "release", "error"):
            return "implied"
        if self.abi != "void*":
            return "enum" if self.enum else "void" if self.c_type == "void" else "number"
        if self.callback:
            return "function pointer"
        if self.kind == "pointer":
            return "memory"
        if self.c_type.count("*") > 1:
            return "slots"
        if self.cls:
            return "status" if self.kind == "status" else "object"
        if self.c_type == "const char*" and not self.is_array:
            return "c text"
        return "string" if self.c_type == "tfraw_string*" else "memory"

    @property
    def is_const(self) -> bool:
        return self.c_type.startswith("const ")

    @property
    def is_array(self) -> bool:
        return self.count is not None or self.extent is not None

    @property
    def target(self) -> str:
        """The C type that it points to."""
        return self.c_type.removeprefix("const ").removesuffix("*")


class Signature(Struct, gc=False):
    params: tuple[Value, ...]
    result: Value
    symbol: str = ""  # A callback has none.


class Effect(Struct, gc=False):
    kind: str
    subject: str
    says: str
    of: str | None = None
    holder: str | None = None
    until: str | None = None
    key: str | None = None
    part: str | None = None
    parts: tuple[str, ...] = ()
    element: str | None = None
    on_failure: bool = False
    spares_views: bool = False

    @property
    def other(self) -> str | None:
        """The second object that it concerns, if any."""
        return self.of or self.holder or self.until


class DeclaredParam(Struct, gc=False, frozen=True):
    type: str
    default: str = ""


class Declared(Struct, gc=False, frozen=True):
    type: str = ""
    params: tuple[DeclaredParam, ...] | None = None
    const: bool = False
    static: bool = False


class Entry(Struct, gc=False, eq=False):
    """A function, or a declaration that has none. It is read several times faster than a whole `Function`."""

    owner: str
    cpp_name: str = field(name="name")
    python: str | None
    cpp: str
    kind: str
    origin: str = "header"
    location: str | None = None
    symbol: str = ""
    area: str = ""
    shortens: str = ""
    reason: str = ""
    declared: Declared = Declared()
    effects: tuple[Effect, ...] = ()


class Function(Entry, kw_only=True):
    params: tuple[Value, ...]
    result: Value
    comment: str = ""
    hazard: str = ""
    lost_guards: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        """Some shapes span several parameters."""
        for before, param in zip((None, *self.params), self.params, strict=False):
            if param.role == "size" and before:
                before.shape = "text"
            elif param.role == "context" and before and before.callback:
                before.shape = "callback"
            elif param.role == "context":
                param.shape = "keeper"

    @property
    def name(self) -> str:
        """Python's name for it, which spells out operators. Empty for plumbing, such as a destructor."""
        return (self.python or "").rpartition(".")[2]

    @property
    def may_crash(self) -> str:
        return self.hazard or ("a guard was lost" if self.lost_guards else "")

    @property
    def inputs(self) -> list[Value]:
        """What a caller gives, counting `self`."""
        return [param for param in self.params if param.shape != "implied"]

    @property
    def receiver(self) -> Value | None:
        return self.params[0] if self.params and self.params[0].role == "self" else None


class Base(Struct):
    name: str
    upcast: str | None
    virtual: bool | None = None  # None in a manifest of tfraw 0.2.0.


class NamedType(Struct):
    name: str
    c_name: str
    cpp_name: str
    location: str | None


class Class(NamedType):
    kind: str
    has_members: bool
    bases: tuple[Base, ...]


class Enumerator(Struct):
    name: str
    c_name: str
    value: int


class Enum(NamedType):
    abi: str = field(name="abi_type")
    values: tuple[Enumerator, ...]


class CStruct(Struct):
    c_name: str
    fields: tuple[Value, ...]


class Runtime(Struct):
    constants: dict[str, int]
    structs: list[CStruct]
    functions: list[Signature]


class Types(Struct):
    """What `tfraw.json` and `manifest/types.json` both have."""

    format: Literal[1]
    tensorflow: str
    library: str
    runtime: Runtime
    headers: list[str]
    classes: list[Class]
    enums: list[Enum]
