"""Lets C++ call Python: keeps the callables, makes the C functions that reach them, and catches what they raise."""

from __future__ import annotations

import atexit
import functools
import gc
import threading
from collections.abc import Callable, Sequence
from types import TracebackType
from typing import Any

from tfraw_ffi import _native, drivers, failures, library, unread
from tfraw_ffi._native import Entry
from tfraw_ffi.c import address_of, ffi
from tfraw_ffi.cffi_driver import others_may_call
from tfraw_ffi.lazy import lazy
from tfraw_ffi.routines import FORMS

_EXPIRED = "was an argument of a callback that has returned"
_EXIT_WAIT_MILLISECONDS = 2000
_MOST_LEFT_TO_MAIN_THREAD = 1024


# Takes the entry, a Ref that ends with the callback, and the C arguments. Gives the C result.
Invoke = Callable[[Entry, _native.Ref, Sequence[Any]], Any]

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
    release = _context_releaser()
    return _native.new_context(value), release


@functools.cache
def _context_releaser() -> int:
    gc.callbacks.append(_native.note_collection)
    _native.count_copies_with(library.address("tfraw_context_copies"))
    handler = _closure("void(*)(uintptr_t)", failures.report_unclaimed)
    library.function("tfraw_handle_unclaimed_failures_with", "void(*)(uintptr_t)")(handler)
    # No Python code runs in it, so it cannot swallow a KeyboardInterrupt.
    return _closure("void(*)(uintptr_t)", functools.partial(_native.drop_entry, _let_go))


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
        self._idle: list[tuple[int, Entry]] = []

    @lazy
    def address(self) -> int:
        """Of a C function that takes a context first and an error slot last."""
        return self._closure(self._call, "uintptr_t", *self._parameters, "uintptr_t *")

    def address_for(self, function: Any) -> int:
        """Of a C function for one callable. Nothing says when C++ is done with it, so it is kept for ever."""
        if function not in self._plain:
            self._plain.setdefault(function, self._plain_closure(function)[0])
        return self._plain[function]

    def lend(self, function: Any) -> tuple[int, Callable[[], None]]:
        """The address of a C function for a callable, and what says that C++ is done with it."""
        try:
            address, entry = self._idle.pop()
        except IndexError:
            address, entry = self._plain_closure(None)
        entry.function = function

        def take_back() -> None:
            entry.function = None
            self._idle.append((address, entry))

        return address, take_back

    def _plain_closure(self, function: Any) -> tuple[int, Entry]:
        number = context(function)[0]
        return self._closure(functools.partial(self._call, number, plain=True), *self._parameters), _native.entry_at(
            number
        )

    def _closure(self, function: Callable[..., Any], *parameters: str) -> int:
        return _closure(f"{self._result}(*)({', '.join(parameters) or 'void'})", function, onerror=self._interrupted)

    def _call(self, context: int, *arguments: Any, plain: bool = False) -> Any:
        """Unless it is `plain`, the last argument is the error slot."""
        scope = _native.begin_callback()
        try:
            return self._invoke(_native.entry_at(context), scope, arguments if plain else arguments[:-1])
        except BaseException as error:
            self._report(error, None if plain else arguments[-1])
            return self._failed
        finally:
            scope.kill(_EXPIRED)

    def _report(self, error: BaseException, slot: Any) -> None:
        if slot is None or slot[0]:
            failures.fail_running_call(failures.record(error, carried=False))
        else:
            slot[0] = failures.record(error, self._carried)

    def _interrupted(self, kind: type, error: BaseException, trace: TracebackType | None) -> None:
        """A signal that came while C++ ran raises as soon as Python is entered, which is before any `try`."""
        variables = trace.tb_frame.f_locals if trace else {}
        self._report(error, None if variables.get("plain", True) else variables["arguments"][-1])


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
        if self._is_exiting or not threading.main_thread().is_alive():  # An exit handler may have made the first use.
            for step in unread.last_steps:
                step()
            # TensorFlow's threads may still be using the callbacks, and memory that those own.
            _native.count_copies_with(0)
            _native.Ref(0).hold(_closures)
            close = library.function("tfraw_callbacks_close", "void(*)(int32_t)")
            _native.call_counted(close, _EXIT_WAIT_MILLISECONDS)
            failures.abandon()
            unread.report_at_exit()
