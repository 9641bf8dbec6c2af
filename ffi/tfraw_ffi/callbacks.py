"""Lets C++ call Python: keeps the callables, makes the C functions that reach them, and catches what they raise."""

from __future__ import annotations

import atexit
import functools
import itertools
from collections.abc import Callable, Sequence
from types import TracebackType
from typing import Any

from tfraw_ffi import _native, drivers, failures, library
from tfraw_ffi.c import address_of, ffi
from tfraw_ffi.cffi_driver import others_may_call
from tfraw_ffi.lazy import lazy
from tfraw_ffi.routines import FORMS

_EXPIRED = "was an argument of a callback that has returned"
_EXIT_WAIT_MILLISECONDS = 2000
_MOST_LEFT_TO_MAIN_THREAD = 1024


class Entry:
    """A callable, or any object, for as long as C++ holds its context."""

    __slots__ = ("function", "lent")

    def __init__(self, function: Any) -> None:
        self.function = function
        self.lent: dict[int, object] = {}  # What it has returned as raw pointers, by address.


# Takes the entry, a Ref that ends with the callback, and the C arguments. Gives the C result.
Invoke = Callable[[Entry, _native.Ref, Sequence[Any]], Any]

_entries: dict[int, Entry] = {}
_context_numbers = itertools.count(1)
_closures: list[object] = []
_let_go: list[object] = []


def let_go_later(held: object) -> None:
    """For one of C++'s threads, since what it would release may be that thread's own pool."""
    _let_go.append(held)
    _native.clear_on_main_thread(_let_go)


def context(value: object) -> tuple[int, int]:
    """A context for `value`, and the C function that releases it."""
    if len(_let_go) > _MOST_LEFT_TO_MAIN_THREAD:  # That may be waiting for the program's end.
        _let_go.clear()
    number = next(_context_numbers)
    _entries[number] = Entry(value)
    return number, _context_releaser()


@functools.cache
def _context_releaser() -> int:
    # No Python code runs in it, so it cannot swallow a KeyboardInterrupt.
    return _closure("void(*)(uintptr_t)", functools.partial(_native.drop_entry, _entries, _let_go))


def _closure(c_type: str, function: Callable[..., Any], **options: Any) -> int:
    closure = ffi.callback(c_type, function, **options)
    _closures.append(closure)
    return address_of(closure)


class Invoker:
    """Serves every callable of one signature."""

    def __init__(self, invoke: Invoke, result: str, parameters: Sequence[str], carried: bool) -> None:
        self._invoke = others_may_call()(invoke) if drivers.engine() == drivers.CFFI else invoke
        self._carried = carried
        self._result, *self._parameters = (FORMS[form][0] for form in (result, *parameters))
        self.c_types = (self._result, self._parameters)
        self._failed = None if result == "void" else 0
        self._plain: dict[Any, int] = {}

    @lazy
    def address(self) -> int:
        """Of a C function that takes a context first and an error slot last."""
        return self._closure(self._call, "uintptr_t", *self._parameters, "uintptr_t *")

    def address_for(self, function: Any) -> int:
        """Of a C function for one callable. Nothing says when C++ is done with it, so it is kept for ever."""
        if function not in self._plain:
            call = functools.partial(self._call_plain, context(function)[0])
            self._plain.setdefault(function, self._closure(call, *self._parameters))
        return self._plain[function]

    def _closure(self, function: Callable[..., Any], *parameters: str) -> int:
        return _closure(f"{self._result}(*)({', '.join(parameters) or 'void'})", function, onerror=self._interrupted)

    def _call(self, context: int, *arguments: Any) -> Any:
        scope = _native.Ref(0)
        try:
            return self._invoke(_entries[context], scope, arguments[:-1])
        except BaseException as error:
            arguments[-1][0] = failures.record(error, self._carried)
            return self._failed
        finally:
            scope.kill(_EXPIRED)

    def _call_plain(self, number: int, *values: Any) -> Any:
        error = [0]
        result = self._call(number, *values, error)
        failures.discard(error[0])
        return result

    def _interrupted(self, kind: type, error: BaseException, trace: TracebackType | None) -> None:
        """A signal that came while C++ ran raises as soon as Python is entered, which is before any `try`."""
        arguments = trace.tb_frame.f_locals.get("arguments") if trace else None
        if arguments and not arguments[-1][0]:
            arguments[-1][0] = failures.record(error, self._carried)
        else:
            failures.discard(failures.record(error, carried=False))


def close_at_exit() -> None:
    atexit.register(_Shutdown())


class _Shutdown:
    """Stops callbacks after the last exit handler, since any of them may still use TensorFlow.

    `atexit` drops its handlers once all have run, and before the interpreter starts to end threads.
    """

    _is_exiting = False

    def __call__(self) -> None:
        self._is_exiting = True

    def __del__(self) -> None:
        if self._is_exiting:
            # TensorFlow's threads may still be using memory that these own.
            _native.Ref(0).hold((_entries, _closures))
            close = library.function("tfraw_callbacks_close", "void(*)(int32_t)")
            _native.call_counted(close, _EXIT_WAIT_MILLISECONDS)
            failures.abandon()
