"""A routine is a plan made ready to run: a C function, and the Python functions around it. `native/call.h` runs it.

Those functions take any value. The other fields let C skip them in plain cases, and the code in `native/` reads all
fields by position. Steps get `values`, the call's inputs, and `held`, what each became.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, NoReturn

from tfraw_ffi import failures, unread

# The C parameters that each form stands for, and so what an input's `lower` gives. A form may also be a result.
FORMS: dict[str, tuple[str, ...]] = {
    "void": ("void",),
    "bool": ("_Bool",),
    **{f"{sign}int{bits}": (f"{sign}int{bits}_t",) for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "float32": ("float",),
    "float64": ("double",),
    "address": ("uintptr_t",),  # Anything with `__int__` and `__index__`, usually a Ref.
    "text": ("uintptr_t", "size_t"),  # Bytes.
    "c text": ("uintptr_t",),  # Bytes, or 0.
    "context": ("uintptr_t",) * 2,  # A tuple of ints.
    "callback": ("uintptr_t",) * 3,
}
_SAME_FORMS = {"char": "int8", "float16": "float32", "bfloat16": "float32"}

Values = Sequence[Any]
Shortcut = Literal[
    "", "as it is", "itself", "enum", "c text", "string", "bytes", "status", "owner", "constructed", "view"
]


def form_of(number: str) -> str:
    return _SAME_FORMS.get(number, number)


class Intake(NamedTuple):
    """What else C lowers by itself: a list or a bytearray, a C string, one wrapper for a `T**`, or an array."""

    kind: Literal["", "list", "bytearray", "c text", "slot", "numbers"] = ""
    maker: object = None  # The container's `from_packed`, the string's class, the Kind of `T`, or the typed pointer.
    item_form: str = "void"
    is_const: bool = False
    is_plain: bool = False  # `T` does nothing of its own when a wrapper is filled.


class Input(NamedTuple):
    form: str
    lower: Callable[..., Any]
    also: int = -1  # The input whose value `lower` also takes.
    key: str | None = None  # A usable wrapper of this class lowers to its Ref.
    writable: bool = False
    nullable: bool = False
    kept: bool = False
    kept_apart: bool = False  # It lowers to its Ref only if it does not overlap the input `also`.
    intake: Intake = Intake()


class Output(NamedTuple):
    form: str
    lift: Callable[[Any, Any, Values], Any]  # Takes the C result, the receiver or the new wrapper, and `held`.
    shortcut: Shortcut = ""
    detail: object = None  # The enum's members, the C function that frees a string, the OK Ref, or the Kind.
    writable: bool | None = True  # None: as the receiver is.
    within: int = -1  # The input that a view lies in.
    tag: str | None = None
    chained: bool = False


Record = Callable[[Any, Values, Values], object]  # Takes the result, the inputs, and what each became.


class Step(NamedTuple):
    """Records one effect. `native/steps.h` does the plain cases of a step that names its kind, or a method of Ref."""

    otherwise: Record | None
    kind: str = ""
    subject: int = -1  # An input, or RESULT.
    input: int = -1  # For a method of Ref: what this became is its first argument, unless it is -1.
    constants: tuple[object, ...] = ()


class Routine(NamedTuple):
    address: int
    waits: bool
    skipped: int  # Leading arguments that are no inputs: a constructor's new wrapper, a static overload's receiver.
    inputs: tuple[Input, ...]
    defaults: tuple[Any, ...]  # Of the last inputs.
    output: Output
    explain: Callable[[Values], None]  # An input was refused. It raises a clearer exception, if it can.
    effects: tuple[Step, ...] = ()
    checks: tuple[Step, ...] = ()  # They may raise, so they come after the effects.
    after_failure: tuple[Step, ...] = ()
    unboxes: bool = False
    calls_back: bool = False  # It takes a callable.
    only_looks: bool = False  # It is not const, but only gives a part.
    leaves_elements: bool = False
    before: Callable[[Values, Values], None] | None = None  # Runs once all inputs are lowered.
    recovers: bool = False  # If an exception keeps its effects from being recorded, its inputs are never freed.
    ended: int = 0  # A bit for each input that C++ takes over or destroys, which then ends all the same.

    def deliver(self, error_address: int, raising: BaseException | None) -> None:
        failures.deliver(error_address, raising)

    def fail(self, error_address: int) -> NoReturn:
        failures.raise_native(error_address)

    def raise_dropped(self) -> None:
        unread.raise_dropped()
