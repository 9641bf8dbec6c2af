"""Turns the shim's errors into exceptions, and brings a callback's exception to the caller that it belongs to.

An exception in a callback goes to C++ as an error whose message ends in a ticket. If that error comes back in a Status,
the ticket redeems the exception. Where C++ has no way to carry an error, the exception waits in `pending` for the call
that was running to return.
"""

from __future__ import annotations

import itertools
import re
import sys
import threading
from typing import NoReturn

from tfraw_ffi import _native, library
from tfraw_ffi.c import ffi, libc
from tfraw_ffi.errors import UNKNOWN, StatusError

_EXCEPTION_TYPES: dict[int, type[Exception]] = {
    libc.TFRAW_ERROR_VALUE: ValueError,
    libc.TFRAW_ERROR_INDEX: IndexError,
    libc.TFRAW_ERROR_KEY: KeyError,
    libc.TFRAW_ERROR_TYPE: TypeError,
    libc.TFRAW_ERROR_MEMORY: MemoryError,
    libc.TFRAW_ERROR_OVERFLOW: OverflowError,
}
_TICKET = re.compile(r"\[Python exception (\d+)\]")
_MOST_TICKETS = 64  # Nobody redeems those of calls that TensorFlow's own Python API made.
_FROM_NATIVE = "_tfraw_from_native"


class _Raised:
    def __init__(self, error: BaseException) -> None:
        self.error = error
        self.thread = threading.get_ident() if _native.is_inside_call() else None  # None on TensorFlow's own.
        self.clock = _native.call_clock()


pending: list[_Raised] = []
_tickets: dict[int, _Raised] = {}
_ticket_numbers = itertools.count(1)


def is_from_native(error: BaseException | None) -> bool:
    """Whether the call was made, as opposed to refused for its arguments."""
    return hasattr(error, _FROM_NATIVE)


def record(error: BaseException, carried: bool) -> int:
    """Notes a callback's exception, and gives the address of the `tfraw_error` that stands for it."""
    import traceback

    raised = _Raised(error)
    number = next(_ticket_numbers)
    if raised.thread is not None or (_native.is_any_call_running() and not carried and _is_native_thread()):
        pending.append(raised)
    elif not carried:
        report_unraisable(error)
    if carried and _native.is_any_call_running():
        _tickets[number] = raised
        for oldest in list(_tickets)[:-_MOST_TICKETS]:
            _tickets.pop(oldest, None)
    trace = "".join(traceback.format_exception(error))
    message = f"{type(error).__name__}: {error}\n{trace}[Python exception {number}]".encode(errors="replace")
    kind, code = libc.TFRAW_ERROR_EXCEPTION, UNKNOWN
    if isinstance(error, StatusError):
        kind, code = libc.TFRAW_ERROR_STATUS, error.code
    address: int = library.function("tfraw_error_new", "uintptr_t(*)(int32_t, int32_t, char *, size_t)")(
        kind, code, message, len(message)
    )
    return address


def _is_native_thread() -> bool:
    """Whether C++ started this thread. On one of Python's, a failure is no business of another thread's call."""
    frame = sys._getframe()
    while frame.f_back is not None:
        frame = frame.f_back
    return frame.f_globals.get("__name__") == f"{__package__}.callbacks"


def abandon() -> None:
    """At exit: no call will return for what is still pending."""
    while pending:
        report_unraisable(pending.pop(0).error)


def discard(address: int) -> None:
    """Frees a `tfraw_error`, or does nothing with 0."""
    library.function("tfraw_error_free", "void(*)(uintptr_t)")(address)


def take(address: int) -> tuple[int, int, str]:
    """The kind, the code and the message of a `tfraw_error`, which it frees."""
    error = ffi.cast("tfraw_error *", address)
    fields = error.kind, error.code, ffi.unpack(error.message, error.size).decode(errors="replace")
    discard(address)
    return fields


def redeem(message: str) -> None:
    """Raises the exception that a failed Status stands for, if there is one."""
    for number in _TICKET.findall(message) if _tickets else ():
        if raised := _tickets.pop(int(number), None):
            _raise_first([raised, *(other for other in _claim(raised.clock) if other is not raised)])


def deliver(began: int) -> None:
    """Raises what callbacks raised during this thread's call, which began at that time."""
    _raise_first(_claim(began))


def is_due() -> bool:
    """Whether this thread's call is about to raise a callback's exception."""
    return any(raised.thread in (None, threading.get_ident()) for raised in pending)


def report_rest(began: int) -> None:
    """The call is raising another exception already."""
    for raised in _claim(began):
        report_unraisable(raised.error)


def _claim(began: int) -> list[_Raised]:
    thread = threading.get_ident()
    claimed = []
    for raised in [raised for raised in pending if raised.clock >= began and raised.thread in (None, thread)]:
        try:
            pending.remove(raised)
        except ValueError:  # Another thread's call has taken it.
            continue
        claimed.append(raised)
    return claimed


def _raise_first(claimed: list[_Raised]) -> None:
    if not _native.is_any_call_running():  # Otherwise the failed Status may be on its way to another caller.
        for number in [number for number, raised in list(_tickets.items()) if raised in claimed]:
            _tickets.pop(number, None)
    distinct = {id(raised.error): raised.error for raised in claimed}
    errors = sorted(distinct.values(), key=lambda error: isinstance(error, Exception))
    # A callback that fails for each of 10,000 elements has made one mistake.
    for other in {_identity(error): error for error in errors[1:]}.values():
        report_unraisable(other)
    if errors:
        raise errors[0]


def _identity(error: BaseException) -> object:
    """Its type and its message, where that is plain text."""
    return (type(error), error.args) if all(type(part) is str for part in error.args) else id(error)


def report_unraisable(error: BaseException) -> None:
    """Only the interpreter can make the argument of `sys.unraisablehook`, and it does so for a failing finalizer."""

    class CallbackFromTensorFlow:
        def __del__(self) -> None:
            raise error

    CallbackFromTensorFlow()


def raise_native(address: int, began: int) -> NoReturn:
    """Takes over the `tfraw_error` of the call that began at that time."""
    kind, code, message = take(address)
    try:
        redeem(message)
        deliver(began)
        if kind == libc.TFRAW_ERROR_STATUS:
            raise StatusError(code, message)
        raise _EXCEPTION_TYPES.get(kind, RuntimeError)(message)
    except BaseException as error:
        setattr(error, _FROM_NATIVE, True)
        raise
