"""Call plans. Every emitter reads these and nothing else, so their outputs agree.

What the engine needs of a call has its types in `tfraw_ffi.plans`. These add the C interface and the C++ behind it.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from tfraw_codegen.cpp.declarations import Function, Place, Variable
from tfraw_codegen.cpp.types import Named, Signature, Type
from tfraw_codegen.lower.c_types import CType, Ownership
from tfraw_codegen.lower.code import Code
from tfraw_ffi import plans
from tfraw_ffi.plans import Default, Effect, Lift, Parameter, Passing
from tfraw_ffi.table import Depth, Templates, Trait

CallKind = Literal[
    "function", "method", "static", "constructor", "getter", "setter", "constant",
    "destructor", "sizeof", "offsetof", "new_array", "delete_array", "upcast", "downcast",
]  # fmt: skip
MEMBER_KINDS = ("function", "method", "static", "constructor", "getter", "setter", "constant")
OmissionKind = Literal["unsupported", "does not compile", "not exported", "template", "internal", "twin", "removed"]
# What a thunk makes of an argument's slots, and how it hands that to the callee.
LocalKind = Literal[
    "as is", "cast", "reference", "string", "decoded", "span", "rows", "array", "unique", "lent", "received", "keeper",
    "closure",
]  # fmt: skip
Handing = Literal["plain", "moved", "const", "copied", "address"]
StepKind = Literal[
    "move", "cast", "construct", "value of", "release", "get", "address", "mutable address", "erase type",
    "new copy", "copy range", "null if ok", "copy string", "copy string at", "copy c string", "take", "take string",
    "emptied slot", "encode", "copy encoded at", "decode", "text in array", "reinterpret",
]  # fmt: skip


class Unsupported(Exception):
    """A declaration cannot be bound. The message is the reason in the report."""


@dataclass(frozen=True, slots=True)
class Slot:
    """One parameter of the C function."""

    name: str
    type: CType
    role: Literal["argument", "size", "context", "release"] = "argument"


@dataclass(frozen=True, slots=True)
class Step:
    """One conversion of a value between C++ and C."""

    kind: StepKind
    type: Type | CType | None = None


@dataclass(frozen=True, slots=True)
class Result:
    """How a C++ value travels out."""

    lift: Lift
    type: CType
    steps: tuple[Step, ...] = ()
    nullable: bool = False

    @property
    def kind(self) -> Literal["void", "number", "string", "status", "object", "pointer"]:
        match self.lift:
            case plans.Nothing() | plans.Itself():
                return "void"
            case plans.Number() | plans.Enumerator():
                return "number"
            case plans.String() | plans.CText():
                return "string"
            case plans.Status():
                return "status"
            case plans.View(raw=True):
                return "pointer"
        return "object"

    @property
    def ownership(self) -> Ownership:
        if isinstance(self.lift, plans.View | plans.CText):
            return "borrowed"
        return "value" if self.kind in ("void", "number") else "owned"


@dataclass(frozen=True, slots=True)
class Closure:
    """The C++ callable that stands for a function pointer and its context."""

    signature: Signature
    arguments: tuple[Result, ...]
    reply: tuple[Step, ...] | None  # None if it returns nothing.
    reports: tuple[Code, ...] = ()  # They put a failure into an argument.
    owed: int | None = None  # The argument that it has to run, even if it fails.
    fills_last: bool = False  # With an OK Status, it has to store an object through its last argument.
    carried: bool = False  # A failure travels back in a Status.


@dataclass(frozen=True, slots=True)
class Argument:
    """How one C++ parameter travels from Python, through C, to C++."""

    name: str
    passing: Passing
    slots: tuple[Slot, ...]
    local: LocalKind = "as is"
    local_type: Type | None = None
    handing: Handing = "plain"
    ownership: Ownership = "value"
    nullable: bool = False
    default: Default | None = None
    count: int | None = None
    apart_from: int | None = None
    may_be_same: bool = False
    extent: int | None = None
    is_file_name: bool = False
    closure: Closure | None = None
    effects: tuple[Effect, ...] = ()  # Those that follow from its type alone.

    @property
    def parameter(self) -> Parameter:
        use = (self.count, self.ownership == "kept", self.apart_from, self.may_be_same, self.extent)
        return Parameter(self.name, self.passing, self.nullable, self.default, *use)


@dataclass(frozen=True, slots=True)
class Guard:
    code: Code
    text: str  # As its rule has it.
    unless_null: int | None = None  # The input that it is about, if that is a pointer.


@dataclass(frozen=True, slots=True)
class Plumbing:
    """What a function of the Pointer model works on. The call's kind says what it does."""

    type: Named
    fields: tuple[str, ...] = ()
    release: Code | None = None
    is_dynamic: bool = False


@dataclass(frozen=True, slots=True)
class Call:
    symbol: str
    kind: CallKind
    owner: str  # The key of a class, or the Python path of a namespace.
    name: str  # In Python.
    cpp_name: str
    declaration: str  # For people to read.
    place: Place
    receiver: Argument | None
    arguments: tuple[Argument, ...]
    result: Result
    callee: Function | Code | Plumbing
    guards: tuple[Guard, ...] = ()
    guards_after: tuple[Guard, ...] = ()
    # Of the parts of its rules that name parameters: those that fit it, those that do not, and those that should.
    fitting: tuple[str, ...] = ()
    unfit: tuple[str, ...] = ()
    lost_guards: tuple[str, ...] = ()
    lookups: tuple[str, ...] = ()  # Namespaces that its rules' code may leave out.
    helpers: frozenset[str] = frozenset()  # Namespaces below `tfraw::` whose headers it needs.
    effects: tuple[Effect, ...] = ()
    effects_on_failure: tuple[Effect, ...] = ()
    comment: str = ""
    tells_its_effects: bool = False  # It is a field's or a container's, so its effects say which views end.
    waits: bool = True  # It may block, so Python releases the GIL.
    throws: bool = True
    leaves_receiver: bool = False  # It does not change its object.
    spares_views: bool = False  # What it destroys only links to the objects that were reached through it.
    calls_back: bool = False
    named_as: frozenset[str] = frozenset()  # The guesses that its name fits.
    implicit: bool = False  # A constructor or an operator that C++ applies unasked.
    braced: bool = False  # A constructor that C++ applies to several values in braces.
    origin: str = "header"
    linker_name: str | None = None
    hazard: str = ""
    member: str = ""  # Shared by the calls that stand for one declaration; empty for plumbing.
    declared: Function | Variable | None = None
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
    declared: Function | Variable | None = None


@dataclass(frozen=True, slots=True)
class Forwarded:
    """A virtual method that calls the `std::function` in a field, or else the base's method."""

    function: Function
    method: str  # In Python.
    fallback: str  # The C++ method that calls the base's.
    field: str
    signature: Signature
    keeps_reply: bool = False  # The callback gives a value, and the method a reference to it or a view of it.


@dataclass(frozen=True, slots=True)
class Forwarding:
    """The class template through which callbacks override virtual methods."""

    name: str
    base: Named
    on_delete: str  # The field that its destructor calls.
    methods: tuple[Forwarded, ...]
    refused: tuple[tuple[str, str], ...] = ()  # The other virtual methods, and why each cannot be overridden.


@dataclass(frozen=True, slots=True)
class BasePlan:
    key: str
    virtual: bool
    is_container: bool = False


@dataclass(frozen=True)
class ClassPlan:
    key: str  # Its path below `tfraw`.
    cpp_name: str
    area: str  # The header that it is filed under.
    place: Place
    comment: str = ""
    bases: tuple[BasePlan, ...] = ()
    mixins: tuple[str, ...] = ()  # "module:Class"
    traits: tuple[Trait, ...] = ()
    vectors: tuple[int, ...] = ()  # See `Record`.
    role: str = "class"  # Or the kind of container.
    whole: bool = True  # False for a handle, whose members were not asked for.
    complete: bool = True  # False if no header that was read defines it.
    virtuals: tuple[str, ...] | None = ()  # The names of its own virtual methods. None if it has some, unread.
    plain_data: bool = False
    counted: bool = False  # Its members count towards coverage.
    listed_as: tuple[str, ...] = ()
    subclass: str | None = None  # The key of its forwarding class.
    forwarding: Forwarding | None = None  # Set if it is one.
    converts: bool = False  # Other values may be passed for it.
    is_message: bool = False
    converts_from: str | None = None  # The rules' hint for what its mixin converts.
    copy_symbol: str | None = None
    fields: tuple[str, ...] = ()  # Of an aggregate.
    size: int | None = None  # As the header reader works it out.
    calls: tuple[Call, ...] = ()

    @property
    def depth(self) -> Depth:
        return Depth.MEMBERS if self.whole else Depth.LAYOUT if self.complete else Depth.NAME

    @property
    def braced_fields(self) -> tuple[str, ...]:
        """`fields`, if Python can make an object and then set each."""
        setters = {call.name for call in self.calls if call.kind == "setter"}
        has_blank = any(call.kind == "constructor" and not call.arguments for call in self.calls)
        return self.fields if has_blank and setters >= set(self.fields) else ()

    def element_calls(self) -> tuple[list[Call], list[Call]]:
        """Of a container: the call whose arguments take its parts, and the calls that give them out."""
        by_name = {call.name: call for call in self.calls if call.kind != "setter"}
        makers = [c for c in self.calls if c.kind == "constructor" and c.symbol != self.copy_symbol and c.arguments]
        writers = [by_name[name] for name in ("push_back", "_put_first", "_put", "insert") if name in by_name]
        readers = [c for name, c in by_name.items() if name.startswith(("_get", "_at")) or name in ("first", "second")]
        return writers[:1] or (makers[:1] if self.role == "shared_ptr" else makers), readers


@dataclass(frozen=True)
class EnumPlan:
    key: str
    cpp_name: str
    number: str
    values: tuple[tuple[str, int], ...]
    scoped: bool
    comment: str
    place: Place


@dataclass(frozen=True)
class Bindings:
    classes: dict[str, ClassPlan]
    enums: dict[str, EnumPlan]
    functions: tuple[Call, ...]
    aliases: dict[str, str]  # Python path to Python path.
    omissions: tuple[Omission, ...]
    counted_headers: frozenset[str]
    notes: tuple[str, ...] = field(default=())  # Rules that had no effect, and headers that the wheel lacks.
    counted_names: Mapping[str, str] = field(default_factory=dict)  # What they re-export, and which does.
    templates: Templates = field(default_factory=dict)  # By Python path.
    addon: str = ""  # Of an add-on: the name of its library and its C header.
    borrowed: dict[str, ClassPlan] = field(default_factory=dict)  # Classes that an add-on uses, and does not bind.

    @property
    def all_classes(self) -> dict[str, ClassPlan]:
        return self.classes | self.borrowed

    def all_calls(self) -> list[Call]:
        return [*(call for plan in self.classes.values() for call in plan.calls), *self.functions]
