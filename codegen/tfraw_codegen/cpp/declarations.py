"""Declarations. Classes and enums are looked up by `str(type)`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from tfraw_codegen.cpp.types import Builtin, Named, Type

FunctionKind = Literal["function", "method", "static", "constructor"]


@dataclass(frozen=True, slots=True)
class Place:
    header: str  # As an #include line names it.
    line: int

    def __str__(self) -> str:
        return f"{self.header}:{self.line}"


NOWHERE = Place("", 0)


@dataclass(frozen=True, slots=True)
class Param:
    name: str
    type: Type
    default: str | None = None  # Source text.
    extent: int | None = None  # The length of the array that it is declared as.
    default_is_variable: bool = False  # Known only of an enum, where that can look like one of its enumerators.


@dataclass(frozen=True, slots=True)
class TemplateParam:
    name: str
    is_type: bool
    is_pack: bool = False


@dataclass(frozen=True, slots=True)
class Written:
    """A signature inside a template, as its header has it. The parser cannot spell a dependent type any other way."""

    namespace: str
    params: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Function:
    name: str
    scope: str  # A namespace, or the spelling of a class.
    kind: FunctionKind
    params: tuple[Param, ...]
    result: Type
    place: Place = NOWHERE
    comment: str = ""
    const: bool = False
    virtual: bool = False
    pure: bool = False
    final: bool = False
    explicit: bool = False
    variadic: bool = False
    protected: bool = False  # Only a subclass has a use for it.
    private: bool = False  # And that may override it, but not call it.
    rvalue_only: bool = False
    noexcept: bool = False  # Known only of virtual methods.
    qualifiers: str | None = None  # What follows the parameters in its type. None if the model cannot spell that type.
    is_friend: bool = False  # Only a class declares it, so only its arguments lead to it.
    found_in: str = ""  # A namespace that must be in use where it is called.
    instance_of: str = ""  # Of an instance that a header spells out: the template, with its arguments as written.
    reflected: bool = False  # An operator whose object is the right operand.
    is_template: bool = False
    template_params: tuple[TemplateParam, ...] = ()
    written: Written | None = None
    template_args: tuple[str, ...] = ()  # Those of an instance that was asked for by them.
    returns_a_field: bool = False  # Its whole body is `return field;`.
    linker_name: str | None = None  # Set if a library has to export it.
    call: str | None = None  # The expression to evaluate, where no header declares the function.
    origin: Literal["header", "implicit", "template", "added", "adapter"] = "header"

    @property
    def overload(self) -> tuple[object, ...]:
        """The same for two functions if one hides or overrides the other."""
        return (self.name, self.reflected, self.const, *(param.type for param in self.params))


@dataclass(frozen=True, slots=True)
class Variable:
    """A field, a static member or a variable in a namespace."""

    name: str
    scope: str
    type: Type
    static: bool = False
    place: Place = NOWHERE
    comment: str = ""
    bit_field: bool = False
    deleted_by_holder: bool = False
    expression: str | None = None  # Of a macro: what gives its value.


@dataclass(frozen=True, slots=True)
class Unread:
    """A declaration that the model has no form for."""

    name: str
    scope: str
    declaration: str
    place: Place
    reason: str
    is_template: bool = False


@dataclass(frozen=True, slots=True)
class Base:
    type: Named
    virtual: bool = False


@dataclass(frozen=True, slots=True)
class Record:
    type: Named
    place: Place = NOWHERE
    comment: str = ""
    complete: bool = True
    has_members: bool = True  # False if it was read only because another declaration mentions it.
    bases: tuple[Base, ...] = ()
    functions: Sequence[Function] = ()
    variables: Sequence[Variable] = ()
    borrowed_names: tuple[str, ...] = ()  # From `using Base::name`; an inherited constructor has this class's name.
    lenders: frozenset[tuple[str, str]] = frozenset()  # Such a name, and a class that declares it, if that is known.
    stored: tuple[Type, ...] = ()  # The types of all fields and bases, private ones too.
    uninitialized: tuple[Type, ...] = ()  # Those of them that have no initializer.
    abstract: bool = False
    polymorphic: bool = False
    destructor: Literal["implicit", "public", "hidden"] = "implicit"
    copy_constructor: Literal["implicit", "public", "hidden"] = "implicit"
    assignment: Literal["implicit", "public", "hidden"] = "implicit"
    declares_constructors: bool = False
    binary_fields: frozenset[str] = frozenset()  # A protobuf message's `bytes` fields.
    final: bool = False
    template_params: tuple[TemplateParam, ...] = ()
    is_aggregate: bool = False  # Braces give its fields their values, in the order of `variables`.
    size: int | None = None  # As the header reader works it out.
    vectors: tuple[int, ...] = ()  # The offsets of the `std::vector`s among its fields and theirs, private ones too.
    unread: tuple[Unread, ...] = ()


@dataclass(frozen=True, slots=True)
class Enum:
    type: Named
    underlying: Builtin
    values: tuple[tuple[str, int], ...]
    scoped: bool
    place: Place = NOWHERE
    comment: str = ""


@dataclass(frozen=True)
class Api:
    """All that one parse of the headers gave."""

    records: dict[str, Record] = field(default_factory=dict)
    enums: dict[str, Enum] = field(default_factory=dict)
    functions: list[Function] = field(default_factory=list)
    variables: list[Variable] = field(default_factory=list)
    aliases: dict[str, Type] = field(default_factory=dict)  # Typedefs and using-declarations, by qualified name.
    probed_types: dict[str, Type] = field(default_factory=dict)  # Types that rules spell, where they exist.
    probed_functions: dict[str, Function] = field(default_factory=dict)
    outside_files: list[str] = field(default_factory=list)  # Included files that are not the wheel's.
    class_templates: dict[str, Place] = field(default_factory=dict)  # Those that selected headers offer.
    reexported: dict[str, str] = field(default_factory=dict)  # Qualified names, and the header whose `using` has each.
    moved: dict[str, str] = field(default_factory=dict)  # Of those, the functions and variables, by their new names.
    probe_errors: dict[str, str] = field(default_factory=dict)
    late_headers: set[str] = field(default_factory=set)  # Those that only the includes after the prelude bring in.
    alias_places: dict[str, Place] = field(default_factory=dict)  # Of the names that selected headers give to others.
    namespace_aliases: dict[str, str] = field(default_factory=dict)
    used_namespaces: list[tuple[str, str]] = field(default_factory=list)  # A scope, and what it is `using namespace`.
    unread: list[Unread] = field(default_factory=list)

    def extended(self, later: Api) -> Api:
        """With what a parse that stood on this one has added."""
        return Api(
            records=self.records | later.records,
            enums=self.enums | later.enums,
            functions=self.functions + later.functions,
            variables=self.variables + later.variables,
            aliases=self.aliases | later.aliases,
            probed_types=self.probed_types | later.probed_types,
            probed_functions=self.probed_functions | later.probed_functions,
            outside_files=self.outside_files + later.outside_files,
            class_templates=self.class_templates | later.class_templates,
            reexported=self.reexported | later.reexported,
            moved=self.moved | later.moved,
            probe_errors=later.probe_errors,
            # What follows concerns only the headers that were selected last.
            alias_places=later.alias_places,
            namespace_aliases=later.namespace_aliases,
            used_namespaces=later.used_namespaces,
            unread=later.unread,
        )
