"""Holds what C++ uses after a call has returned, until C++ calls back to say that it is done."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tfraw._engine.effects import Step
from tfraw.pointers import Pointer
from tfraw_ffi._native import clear_on_main_thread
from tfraw_ffi.routines import Input, Values

# A callback runs on one of C++'s threads, and what it would release may be that thread's own pool.
_returned: list[object] = []
_by_address: dict[int, list[object]] = {}


def _release(held: object) -> None:
    _returned.append(held)
    clear_on_main_thread(_returned)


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
                _release(call)

    def __del__(self) -> None:
        if self.call is not None:  # C++ has dropped it uncalled.
            _release(self.call)


class _Lowered:
    def __init__(self, ref: Any, completion: _Completion) -> None:
        self._ref, self.completion = ref, completion

    def __index__(self) -> int:
        return operator.index(self._ref)

    __int__ = __index__


def _can_be_called(done: Any) -> bool:
    """A closed or empty `std::function` goes on as it is, to be refused at once."""
    if hasattr(done, "_unusable") and (done._unusable() or (hasattr(done, "empty") and done.empty())):
        return False
    return callable(done)


def until_done(inputs: list[Input], until: int, late_steps: Sequence[Step]) -> tuple[Callable[..., None], Step]:
    """Changes the input `until`. Gives what must run before the call, and what after it."""
    lower = inputs[until].lower

    def lower_done(done: Any) -> Any:
        if not _can_be_called(done):
            return lower(done)
        completion = _Completion(done)
        return _Lowered(lower(completion), completion)

    def before(values: Values, held: Values) -> None:
        if isinstance(held[until], _Lowered):  # Without itself: C++'s copies must be the only ones that last.
            held[until].completion.call = (late_steps, values, [*held[:until], None, *held[until + 1 :]])

    def after(result: Any, values: Values, held: Values) -> None:
        for step in () if isinstance(held[until], _Lowered) else late_steps:
            step(result, values, held)

    inputs[until] = inputs[until]._replace(lower=lower_done, key=None)
    return before, after


def until_freed(inputs: list[Input], until: int, lent: int) -> Callable[..., None]:
    """The same for a deallocator. It may be a plain C function, so its argument tells which loan is over."""
    lower = inputs[until].lower
    inputs[until] = inputs[until]._replace(lower=lambda f: lower(_Deallocator(f) if callable(f) else f), key=None)

    def before(values: Values, held: Values) -> None:
        if held[lent] and callable(values[until]):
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
                _release(loans.pop())
                if not loans:
                    _by_address.pop(address, None)
