"""Holds what C++ uses after a call has returned, until C++ calls back to say that it is done."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

from tfraw._engine.native_functions import native_function
from tfraw.pointers import Pointer
from tfraw_ffi.callbacks import let_go_later
from tfraw_ffi.routines import Input, Record, Values

_lent_to_native_code: list[object] = []


class _Completion:
    """Stands in for a `done`, so that the call's outputs are in place before that runs."""

    def __init__(self, done: Callable[..., Any]) -> None:
        self._done = done
        self.call: tuple[Sequence[Record], Values, Values] | None = None

    def __call__(self, *arguments: Any) -> None:
        call, self.call = self.call, None
        try:
            if call is not None:
                steps, values, held = call
                for step in steps:
                    step(None, values, held)
        finally:
            try:
                self._done(*arguments)
            finally:
                let_go_later(call)

    def __del__(self) -> None:
        if self.call is not None:  # C++ has dropped it uncalled.
            let_go_later(self.call)


class _Borrower:
    """Stands in for any other callback, and holds the inputs for as long as C++ has a copy of it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.call: object = None

    def __call__(self, *arguments: Any) -> Any:
        return self._function(*arguments)


class _Lowered:
    def __init__(self, ref: Any, stand_in: Any) -> None:
        self.ref, self.stand_in = ref, stand_in

    def __index__(self) -> int:
        return operator.index(self.ref)

    __int__ = __index__


def _can_be_called(done: Any) -> bool:
    """A closed or empty `std::function` goes on as it is, to be refused at once."""
    if hasattr(done, "_unusable") and (done._unusable() or (hasattr(done, "empty") and done.empty())):
        return False
    return callable(done)


def _stand_in(inputs: list[Input], until: int, cls: type[_Completion | _Borrower]) -> None:
    lower = inputs[until].lower

    def lower_callback(callback: Any) -> Any:
        if not _can_be_called(callback):
            return lower(callback)
        if native := native_function(callback):
            lowered = lower(callback)  # It checks the signature.
            if cls is _Borrower:
                return lowered
        stand_in = cls(native or callback)
        return _Lowered(lower(stand_in), stand_in)

    inputs[until] = inputs[until]._replace(lower=lower_callback, key=None)


def until_done(inputs: list[Input], until: int, late_steps: Sequence[Record]) -> tuple[Callable[..., None], Record]:
    """Changes the input `until`. Gives what must run before the call, and what after it."""
    _stand_in(inputs, until, _Completion)

    def before(values: Values, held: Values) -> None:
        if isinstance(held[until], _Lowered):  # Without itself: C++'s copies must be the only ones that last.
            held[until].stand_in.call = (late_steps, values, [*held[:until], None, *held[until + 1 :]])

    def after(result: Any, values: Values, held: Values) -> None:
        for step in () if isinstance(held[until], _Lowered) else late_steps:
            step(result, values, held)

    return before, after


def until_dropped(inputs: list[Input], until: int, lent: Sequence[int]) -> Callable[..., None]:
    _stand_in(inputs, until, _Borrower)

    def before(values: Values, held: Values) -> None:
        if isinstance(held[until], _Lowered):
            held[until].stand_in.call = [held[index] for index in lent]
        elif native_function(values[until]):  # It cannot say when C++ drops it.
            _lent_to_native_code.append([held[index] for index in lent])

    return before


Lend = Callable[[Any], tuple[int, Callable[[], None]]]


def until_freed(inputs: list[Input], until: int, lent: int, lend: Lend | None) -> tuple[Callable[..., None], Record]:
    """The same for a deallocator. Gives what must run before the call, and what if the call fails.

    `lend` makes a callable a plain C function, where the parameter is one.
    """
    lower = inputs[until].lower

    def lower_deallocator(function: Any, memory: Any) -> Any:
        native = native_function(function) if callable(function) else None
        is_foreign = isinstance(memory, Pointer) and not (memory._tf_ref.root.owned or memory._tf_ref.root.holds)
        if not callable(function) or (native and is_foreign):  # Memory that Python does not keep needs no Python.
            return lower(function)
        if native:
            lower(function)  # It checks the signature.
        stand_in = _Deallocator(native or function)
        return _Lowered(None if lend else lower(stand_in), stand_in)

    inputs[until] = inputs[until]._replace(lower=lower_deallocator, also=lent, key=None)

    def before(values: Values, held: Values) -> None:
        if isinstance(lowered := held[until], _Lowered):
            lowered.stand_in.call = held[lent]
            if lend:
                lowered.ref, lowered.stand_in.take_back = lend(lowered.stand_in)

    def undo(result: Any, values: Values, held: Values) -> None:
        if isinstance(held[until], _Lowered):
            held[until].stand_in.end()

    return before, undo


class _Deallocator:
    """Holds the memory and the user's function until it has run."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.call: object = None
        self.take_back: Callable[[], None] | None = None

    def __call__(self, *arguments: Any) -> None:
        try:
            self._function(*arguments)
        finally:
            self.end()

    def end(self) -> None:
        take_back, self.take_back = self.take_back, None
        let_go_later(self.call)
        self.call = None
        if take_back:
            take_back()
