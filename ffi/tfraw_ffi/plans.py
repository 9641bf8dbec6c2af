"""What a call means, in closed sets of frozen types. The generator makes these, and the engine runs them.

A class or an enum is named by its key: its path below `tfraw`. An input is named by its position, counting `self`.
"""

from __future__ import annotations

from typing import Literal

from tfraw_ffi.frozen import Frozen

# The C type that each kind of number travels as.
NUMBERS = {
    "bool": "bool",
    "char": "char",
    **{f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "float16": "float",
    "bfloat16": "float",
    "float32": "float",
    "float64": "double",
}
FLOATS = ("float32", "float64", "float16", "bfloat16")  # In the order that a Python float prefers.
RESULT = -1  # In place of an input: what the call returns or constructs.
CALLBACK = -2  # As what a view lies in: the running callback, whose end ends the view.
PROCESS = -3  # As a holder: a global variable.

# As a key of Hold and a tag of Invalidate: the part of a container that its iterators depend on.
ITERATORS = "iterators"
ELEMENTS = "in a container"  # The tag of the views that a container may destroy in place. See `native/elements.h`.


# How a value travels into C++. The first three also travel out.


class Number(Frozen):
    type: str  # A key of NUMBERS.


class Enumerator(Frozen):
    enum: str
    type: str


class CText(Frozen):
    """A `const char*`."""


class Text(Frozen):
    """A pointer and a size."""

    is_path: bool = False


class Object(Frozen):
    """A wrapper of this class."""

    cls: str
    writable: bool = False
    taken: bool = False  # C++ takes it over, so it must be an owner.


class Convertible(Frozen):
    """A wrapper of this class, or anything that converts to one."""

    cls: str
    writable: bool = False
    own_copy: bool = False  # C++ stores a span of it, and the caller's container could grow and move.
    may_be_empty: bool = False  # None stands for a default-constructed one.


class Fillable(Frozen):
    """A container or a string for the call to fill, or a Python collection that gets its contents."""

    cls: str


class Structs(Frozen):
    """An array of plain structs."""

    cls: str
    writable: bool = False
    dtype: str | None = None  # They are complex numbers, so a NumPy array of this type will do.


class Numbers(Frozen):
    pointer: str  # The typed pointer that holds them.
    writable: bool = False
    encoding: str | None = None  # They are a wide C string, so a `str` will do.


class Memory(Frozen):
    writable: bool = False
    freed: bool = False  # The callee gives it back to its allocator.


class Slots(Frozen):
    """A `T**`: pointers going in, or places that the call fills."""

    cls: str | None
    const: bool = False  # Of the objects that they point to.


class Context(Frozen):
    """Any Python object, which lives until C++ releases it."""


class Callback(Frozen):
    arguments: tuple[Lift, ...]
    reply: Reply
    reply_nullable: bool = False
    carried: bool = False  # A failure travels back to the caller in a Status.
    plain: bool = False  # A C function pointer, with no context and no error slot.


Passing = (
    Number | Enumerator | CText | Text | Object | Convertible | Fillable | Structs | Numbers | Memory | Slots | Context
    | Callback
)  # fmt: skip


class Default(Frozen):
    value: bool | int | float | str | None = None
    empty: Literal["list", "map"] | None = None  # In place of a value.


class Parameter(Frozen):
    name: str
    passing: Passing
    nullable: bool = False
    default: Default | None = None
    count: int | None = None  # The input that says how many elements are used.
    kept: bool = False  # C++ stores a pointer to it.
    apart_from: int | None = None  # The input that the call changes. If one lies in the other, it gets a copy of this.
    may_be_same: bool = False  # Unless they are one object, which C++ or a guard then deals with.
    extent: int | None = None  # How many elements its declaration says that it has.


# How a value travels out: a result, or an argument of a callback.


class Nothing(Frozen):
    pass


class Itself(Frozen):
    """C++ returns nothing, and Python the receiver."""


class String(Frozen):
    binary: bool = False
    is_path: bool = False


class Status(Frozen):
    """Null stands for OK."""

    cls: str
    watched: bool = True  # A failure raises the callback's exception behind it, or itself if nobody reads it.


class Box(Frozen):
    """A class that holds one value, which Python gets in its place."""

    contents: tuple[Lift, ...]  # What it can give.
    may_be_empty: bool = False
    python: Literal["complex", "datetime", "timedelta"] | None = None  # What its mixin makes in place of any contents.


class Owner(Frozen):
    cls: str
    const: bool = False
    box: Box | None = None


class Constructed(Frozen):
    """The wrapper that is being initialised becomes its owner."""

    cls: str


class View(Frozen):
    cls: str
    of: int | None = None  # The input that it lies in.
    tag: str | None = None  # The part of that input.
    access: Literal["mutable", "const", "as receiver"] = "mutable"
    raw: bool = False  # `cls` is Pointer or a typed pointer.
    chained: bool = False  # If it is the receiver, Python gives that very wrapper.
    box: Box | None = None
    length: int | None = None  # It is an array of this many.
    is_text: bool = False  # What it holds ends at a NUL.


Lift = Nothing | Itself | Number | Enumerator | CText | String | Status | Owner | Constructed | View


class Copy(Frozen):
    """What a callback returns by value."""

    cls: str
    converts: bool = False


Reply = Nothing | Number | Text | Memory | Object | Copy


# What a call does to lifetimes. A holder that is a `T**` stands for each object that the call stored there.


class Element(Frozen):
    """As a key: the element at the index that this input gives."""

    index: int


class Hold(Frozen):
    """The holder keeps the input alive, in place of what `key` kept before."""

    holder: int
    input: int
    key: str | Element | None = None


class Inherit(Frozen):
    """The holder has a copy of the input, so it keeps alive what that points to."""

    holder: int
    input: int
    key: str | Element | None = None
    same_class: bool = False


class StoreCallback(Frozen):
    """The holder has a copy of this callback among its own fields, in place of the one under `key`."""

    holder: int
    input: int
    key: str | None = None


class Lend(Frozen):
    """C++ uses the input after the call, until it calls the input `until`."""

    input: int
    until: int
    is_freed: bool = False  # That is its deallocator.
    until_dropped: bool = False  # It may be called any number of times, so the loan ends with C++'s last copy of it.


class Fill(Frozen):
    """The call stores pointers in this `T**`."""

    input: int
    owned: bool = False
    of: int | None = None  # What they lie in, unless they are owned.


class WriteBack(Frozen):
    """The call fills this container."""

    input: int


class Watch(Frozen):
    """The call may put a failure in this Status. For the result: unless it is True, it must be used."""

    input: int


class Move(Frozen):
    """C++ takes the object over."""

    input: int
    to: int | None = None


class MoveContents(Frozen):
    """C++ takes the elements of this container, and leaves it empty."""

    input: int
    to: int | None = None


class Consume(Frozen):
    """C++ moves out of the object, which is of no use afterwards."""

    input: int


class Destroy(Frozen):
    input: int


class Release(Frozen):
    """The function only deletes its argument. Python closes the wrapper instead, so views and holders stay valid."""

    input: int


class Invalidate(Frozen):
    """The call may free parts of the input: all, or those with these tags."""

    input: int
    tags: tuple[str, ...] | None = None


class Overwrite(Frozen):
    """The call overwrites or removes one element of this container, and leaves the others alone."""

    input: int
    element: Element


class Restructure(Frozen):
    """The call may move this container's elements."""

    input: int
    ends_views: bool = True  # False if they are views of what the elements point to, or the mixin knows which end.


Effect = (
    Hold | Inherit | Fill | WriteBack | Watch | Move | MoveContents | Consume | Destroy | Release | Invalidate
    | Overwrite | Restructure | Lend | StoreCallback
)  # fmt: skip


class Plan(Frozen):
    """One C function, as Python calls it."""

    symbol: str
    declaration: str
    parameters: tuple[Parameter, ...]
    result: Lift
    effects: tuple[Effect, ...] = ()
    effects_on_failure: tuple[Effect, ...] = ()
    waits: bool = True  # It may block, so other threads run meanwhile.
    implicit: bool = False  # A constructor that C++ applies unasked.
    calls_back: bool = False  # It takes a callable.
    braced: bool = False  # A constructor that C++ applies to several values in braces.
    only_looks: bool = False  # Even if it is not const, it only gives a part.
    leaves_elements: bool = False  # It destroys no element of a container, beyond what its effects say.

    @property
    def has_receiver(self) -> bool:
        return bool(self.parameters) and self.parameters[0].name == "self"
