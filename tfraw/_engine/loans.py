"""Holds what C++ uses after a call has returned, until C++ calls back to say that it is done."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tfraw._engine.effects import Step
from tfraw._engine.native_functions import native_function
from tfraw.pointers import Pointer
from tfraw_ffi.callbacks import let_go_later
from tfraw_ffi.routines import Input, Values

_by_address: dict[int, list[object]] = {}
_lent_to_native_code: list[object] = []


class _Completion:
    """Stands in for a `done`, so that the call's outputs are in place before that runs."""

    def __init__(self, done: Callable[..., Any]) -> None:
        self._done = done
        self.call: tuple[Sequence[Step], Values, Values] | None = None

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
    def __init__(self, ref: Any, stand_in: _Completion | _Borrower) -> None:
        self._ref, self.stand_in = ref, stand_in

    def __index__(self) -> int:
        return operator.index(self._ref)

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


def until_done(inputs: list[Input], until: int, late_steps: Sequence[Step]) -> tuple[Callable[..., None], Step]:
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


def until_freed(inputs: list[Input], until: int, lent: int) -> Callable[..., None]:
    """The same for a deallocator. It may be a plain C function, so its argument tells which loan is over."""
    lower = inputs[until].lower

    def is_watched(function: Any, memory: Any) -> bool:
        """A native deallocator of memory that Python does not keep alive needs no Python."""
        is_foreign = isinstance(memory, Pointer) and not (memory._tf_ref.root.owned or memory._tf_ref.root.holds)
        return callable(function) and not (is_foreign and native_function(function))

    def lower_deallocator(function: Any, memory: Any) -> Any:
        if not is_watched(function, memory):
            return lower(function)
        if native := native_function(function):
            lower(function)  # It checks the signature.
        return lower(_Deallocator(native or function))

    inputs[until] = inputs[until]._replace(lower=lower_deallocator, also=lent, key=None)

    def before(values: Values, held: Values) -> None:
        if held[lent] and is_watched(values[until], values[lent]):
            _by_address.setdefault(held[lent].address, []).append(held[lent])

    return before


class _Deallocator(NamedTuple):
    """Equal for equal functions, which therefore share one C function."""

    function: Callable[..., Any]

    def __call__(self, memory: Pointer | None, *more: Any) -> None:
        address = 0 if memory is None else Pointer.address(memory)
        try:
            self.function(memory, *more)
        finally:
            if loans := _by_address.get(address):
                let_go_later(loans.pop())
                if not loans:
                    _by_address.pop(address, None)
