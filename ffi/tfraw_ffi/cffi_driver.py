"""Runs routines with nothing but cffi's documented interface."""

from __future__ import annotations

import contextlib
import functools
import operator
import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

from tfraw_ffi import _native, failures, unread
from tfraw_ffi.c import ffi
from tfraw_ffi.routines import FORMS, Routine, Values

# cffi releases the GIL in every call. Calls that never wait are promised to run one at a time, so this stands in.
_quick_calls = threading.RLock()
_is_finalizing = sys.is_finalizing


def prepare(routine: Routine) -> Callable[..., Any]:
    inputs, skipped, defaults, finish = routine.inputs, routine.skipped, routine.defaults, routine.finish
    parameters = ", ".join([*(c_type for entry in inputs for c_type in FORMS[entry.form]), "uintptr_t *"])
    function = ffi.cast(f"{FORMS[routine.output.form][0]}(*)({parameters})", routine.address)
    waits, lift, required = routine.waits, routine.output.lift, len(inputs) - len(defaults)
    lowerings = [(index, entry.lower, entry.also) for index, entry in enumerate(inputs)]
    is_constructor = routine.output.shortcut == "constructed"
    spread = _spreader([entry.form for entry in inputs])
    writes = sum(entry.writable << index for index, entry in enumerate(inputs))
    claim = writes, routine.calls_back, routine.calls_back and not routine.before, routine.only_looks
    _renew_lock_at_fork()

    def call(*arguments: Any) -> Any:
        if unread.dropped:
            unread.raise_dropped()
        values = arguments[skipped:] + defaults[len(arguments) - skipped - required :]
        error = ffi.new("uintptr_t *")
        outcome: list[Any] = []
        try:
            held = [lower(values[i]) if also < 0 else lower(values[i], values[also]) for i, lower, also in lowerings]
            if routine.before:
                routine.before(values, held)
            # cffi takes each Ref's address only now, which is also the check that it is still alive.
            if waits or _is_finalizing():  # By then a daemon thread may have been ended with the lock in its hands.
                _native.call_claiming(outcome, tuple(held), *claim, function, *spread(held), error)
            else:
                _native.call_claiming(
                    outcome, tuple(held), *claim, _call_alone, outcome, function, *spread(held), error
                )
            raw, interruption = outcome[:2]
            has_failed = error[0] and failures.has_ended_call(error[0])
            result = None if has_failed else lift(raw, arguments[0] if arguments else None, held)
            if record := routine.after_failure if has_failed else finish:
                result = record(result, values, held)
        except BaseException as problem:
            if outcome and routine.recovery and problem.__class__ is not MemoryError:
                _native.recover(routine.recovery, values, held)
            if error[0]:
                routine.deliver(error[0], problem)
            elif len(outcome) < 2 and isinstance(problem, Exception):
                routine.explain(values)
            raise
        try:
            return routine.fail(error[0]) if has_failed else conclude(result, error[0], values, held)
        finally:
            if interruption:
                raise interruption

    def conclude(result: Any, error: int, values: Values, held: Values) -> Any:
        try:
            result = routine.present(result, values, held) if routine.present else result
        except BaseException as problem:
            if error:
                routine.deliver(error, problem)
            raise
        if error:
            routine.deliver(error, None)
        return None if is_constructor else result

    return call


def _call_alone(outcome: list[Any], function: Callable[..., Any], *arguments: Any) -> Any:
    """It marks `outcome` first, since a signal could make it raise after C++ has done its work."""
    with _quick_calls:
        outcome.append(None)
        try:
            return function(*arguments)
        except (TypeError, ValueError, OverflowError):  # cffi has refused an argument.
            outcome.clear()
            raise


def _spreader(forms: list[str]) -> Callable[[Values], Values]:
    """What gives the C arguments for the lowered inputs."""
    if all(len(FORMS[form]) == 1 for form in forms):
        return operator.itemgetter(slice(None))

    def spread(held: Values) -> Values:
        words: list[Any] = []
        for form, value in zip(forms, held, strict=True):
            words += (value, len(value)) if form == "text" else value if len(FORMS[form]) > 1 else (value,)
        return words

    return spread


@contextlib.contextmanager
def others_may_call() -> Iterator[None]:
    """Around a callback, which may wait for another thread even though the call that led to it does not."""
    lock, depth = _quick_calls, 0
    with contextlib.suppress(RuntimeError):  # This thread no longer holds it.
        while True:
            lock.release()
            depth += 1
    try:
        yield
    finally:
        for _ in range(depth):
            lock.acquire()


@functools.cache
def _renew_lock_at_fork() -> None:
    os.register_at_fork(after_in_child=lambda: globals().update(_quick_calls=threading.RLock()))
