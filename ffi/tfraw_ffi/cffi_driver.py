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

from tfraw_ffi import _native, failures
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
    make_call = _native.call_counted if waits else _call_alone
    _renew_lock_at_fork()

    def call(*arguments: Any) -> Any:
        values = arguments[skipped:] + defaults[len(arguments) - skipped - required :]
        error = ffi.new("uintptr_t *")
        try:
            held = [lower(values[i]) if also < 0 else lower(values[i], values[also]) for i, lower, also in lowerings]
            if routine.before:
                routine.before(values, held)
            # cffi takes each Ref's address only now, which is also the check that it is still alive.
            raw = _native.call_claiming(
                tuple(held), writes, routine.calls_back, routine.only_looks, make_call, function, *spread(held), error
            )
        except Exception:
            routine.explain(values)
            raise
        began = _native.last_call_began()
        if error[0]:
            routine.fail(error[0], values, held)
        try:
            result = lift(raw, arguments[0] if arguments else None, held)
            result = finish(result, values, held) if finish else result
        except BaseException:
            routine.report_rest(began)
            raise
        if failures.pending:
            routine.deliver(began)
        return None if is_constructor else result

    return call


def _call_alone(function: Callable[..., Any], *arguments: Any) -> Any:
    if _is_finalizing():  # A daemon thread may have been ended with the lock in its hands.
        return function(*arguments)
    with _quick_calls:
        return _native.call_counted(function, *arguments)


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
