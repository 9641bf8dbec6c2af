"""A routine is a plan made ready to run: a C function, and the Python functions around it. Either driver runs it.

Those functions define the behaviour. The other fields let the accelerator skip them in plain cases, and
the code in `native/` reads all fields by position. Hooks get `values`, the call's inputs, and `held`, what each became.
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
    "text": ("char *", "size_t"),  # Bytes.
    "c text": ("char *",),  # Bytes, or cffi's NULL.
    "context": ("uintptr_t",) * 2,  # A tuple of ints.
    "callback": ("uintptr_t",) * 3,
}
_SAME_FORMS = {"char": "int8", "float16": "float32", "bfloat16": "float32"}

Values = Sequence[Any]
Shortcut = Literal["", "as it is", "itself", "enum", "string", "bytes", "status", "owner", "constructed", "view"]


def form_of(number: str) -> str:
    return _SAME_FORMS.get(number, number)


class Input(NamedTuple):
    form: str
    lower: Callable[..., Any]
    also: int = -1  # The input whose value `lower` also takes.
    key: str | None = None  # A usable wrapper of this class lowers to its Ref.
    writable: bool = False
    nullable: bool = False
    kept: bool = False
    kept_apart: bool = False  # It lowers to its Ref only if it does not overlap the input `also`.
    from_packed: Callable[[bytes], Any] | None = None  # Makes the container for a list, from its packed items.
    item_form: str = "void"


class Output(NamedTuple):
    form: str
    lift: Callable[[Any, Any, Values], Any]  # Takes the C result, the receiver or the new wrapper, and `held`.
    shortcut: Shortcut = ""
    detail: object = None  # The enum's members, the C function that frees a string, the OK Ref, or the Kind.
    writable: bool | None = True  # None: as the receiver is.
    within: int = -1  # The input that a view lies in.
    tag: str | None = None
    chained: bool = False


class RefStep(NamedTuple):
    """A call of a method of the subject's Ref, if it has one."""

    method: str
    subject: int  # An input, or RESULT.
    input: int  # What this became is the first argument, unless it is -1.
    constants: tuple[object, ...]


class Recovery(NamedTuple):
    """What makes a call safe if an exception keeps its effects from being recorded. Its inputs are then never freed."""

    ref_steps: tuple[RefStep, ...]
    ended: int  # A bit for each input that C++ takes over or destroys.


Hook = Callable[[Any, Values, Values], Any]  # Takes the result, and gives it or another.


class Routine(NamedTuple):
    address: int
    waits: bool
    skipped: int  # Leading arguments that are no inputs: a constructor's new wrapper, a static overload's receiver.
    inputs: tuple[Input, ...]
    defaults: tuple[Any, ...]  # Of the last inputs.
    output: Output
    finish: Hook | None  # Records the effects.
    explain: Callable[[Values], None]  # An input was refused. It raises a clearer exception, if it can.
    after_failure: Hook | None  # Records those of a call that has failed.
    calls_back: bool = False  # It takes a callable.
    only_looks: bool = False  # It is not const, but only gives a part.
    before: Callable[[Values, Values], None] | None = None  # Runs once all inputs are lowered.
    ref_steps: tuple[RefStep, ...] = ()  # If there are any, `finish` does nothing else.
    present: Hook | None = None  # Comes last, and gives the final result.
    recovery: Recovery | None = None

    def deliver(self, error_address: int, raising: BaseException | None) -> None:
        failures.deliver(error_address, raising)

    def fail(self, error_address: int) -> NoReturn:
        failures.raise_native(error_address)

    def raise_dropped(self) -> None:
        unread.raise_dropped()
