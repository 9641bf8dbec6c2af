"""Turns the shim's errors into exceptions, and brings a callback's exception to the caller that it belongs to.

An exception in a callback goes to C++ as an error whose message ends in a ticket. That error comes back in a Status, or
the shim gives it to the running call or to the handler of unclaimed failures. The ticket then redeems the exception.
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

# By ticket. What a Status may bring back; and what the shim will, with its thread unless C++ started that.
_carried: dict[int, BaseException] = {}
_awaited: dict[int, tuple[BaseException, int | None]] = {}
_ticket_numbers = itertools.count(1)


def is_from_native(error: BaseException | None) -> bool:
    """Whether the call was made, as opposed to refused for its arguments."""
    return hasattr(error, _FROM_NATIVE)


def record(error: BaseException, carried: bool) -> int:
    """Notes a callback's exception, and gives the address of the `tfraw_error` that stands for it."""
    import traceback

    number, is_inside_call = next(_ticket_numbers), _native.is_inside_call()
    if is_inside_call or (_native.is_any_call_running() and not carried and _is_native_thread()):
        _awaited[number] = error, threading.get_ident() if is_inside_call else None
    elif not carried:
        report_unraisable(error)
    if carried and _native.is_any_call_running():
        _carried[number] = error
        for oldest in list(_carried)[:-_MOST_TICKETS]:
            _carried.pop(oldest, None)
    trace = "".join(traceback.format_exception(error))
    message = f"{type(error).__name__}: {error}\n{trace}[Python exception {number}]".encode(errors="replace")
    kind, code = libc.TFRAW_ERROR_EXCEPTION, UNKNOWN
    if isinstance(error, StatusError):
        kind, code = libc.TFRAW_ERROR_STATUS, error.code
    new_error = library.function("tfraw_error_new", "uintptr_t(*)(int32_t, int32_t, char *, size_t)")
    if carried and is_inside_call:  # C++ may handle the Status, but an exception must not pass unseen.
        fail_running_call(new_error(kind, code, message, len(message)))
    address: int = new_error(kind, code, message, len(message))
    return address


def fail_running_call(address: int) -> None:
    """Takes over a `tfraw_error`."""
    library.function("tfraw_callback_failed", "void(*)(uintptr_t)")(address)


def _is_native_thread() -> bool:
    """Whether C++ started this thread. On one of Python's, a failure is no business of another thread's call."""
    frame = sys._getframe()
    while frame.f_back is not None:
        frame = frame.f_back
    return frame.f_globals.get("__name__") == f"{__package__}.callbacks"


def abandon() -> None:
    """At exit: no call will return for what is still awaited."""
    while _awaited:
        report_unraisable(_awaited.popitem()[1][0])


def take(address: int) -> tuple[int, int, str]:
    """The kind, the code and the message of a `tfraw_error`, which it frees."""
    return _take_all(address)[0]


def _take_all(address: int) -> list[tuple[int, int, str]]:
    error, found = ffi.cast("tfraw_error *", address), []
    while error:
        found.append((error.kind, error.code, ffi.unpack(error.message, error.size).decode(errors="replace")))
        error = error.next
    library.function("tfraw_error_free", "void(*)(uintptr_t)")(address)
    return found


def redeem(message: str) -> None:
    """Raises the exception that a failed Status stands for, if there is one."""
    _raise_first(_carried_by(message))


def _carried_by(message: str) -> list[BaseException]:
    for number in _TICKET.findall(message) if _carried else ():
        if (error := _carried.pop(int(number), None)) is not None:
            return [error]
    return []


def deliver(address: int, raising: BaseException | None) -> None:
    """Takes over the error of a call that ran to its end, and raises what its callbacks raised."""
    _raise_first([*([] if raising is None else [raising]), *_of_callbacks(_take_all(address))])


def report_unclaimed(address: int) -> None:
    for error in _distinct(_of_callbacks(_take_all(address))):
        report_unraisable(error)


def is_due() -> bool:
    """Whether this thread's call is about to raise a callback's exception."""
    return any(thread in (None, threading.get_ident()) for _, thread in list(_awaited.values()))


def _of_callbacks(failures: list[tuple[int, int, str]]) -> list[BaseException]:
    """It leaves out those that `record` has reported."""
    errors: list[BaseException] = []
    for kind, code, message in failures:
        if kind != libc.TFRAW_ERROR_CALLBACK:
            continue
        if not (numbers := _TICKET.findall(message)):  # The callback is not Python's.
            errors.append(StatusError(code or UNKNOWN, message))
        elif awaited := _awaited.pop(int(numbers[-1]), None):
            errors.append(awaited[0])
    return errors


def _raise_first(errors: list[BaseException]) -> None:
    if not errors:
        return
    raised = set(map(id, errors))
    if not _native.is_any_call_running():  # Otherwise the failed Status may be on its way to another caller.
        for number in [number for number, error in list(_carried.items()) if id(error) in raised]:
            _carried.pop(number, None)
    first = min(errors, key=lambda error: isinstance(error, Exception))
    for other in _distinct([error for error in errors if error is not first]):
        report_unraisable(other)
    raise first


def _distinct(errors: list[BaseException]) -> list[BaseException]:
    """A callback that fails for each of 10,000 elements has made one mistake."""
    return list({_identity(error): error for error in errors}.values())


def _identity(error: BaseException) -> object:
    """Its type and its message, where that is plain text."""
    return (type(error), error.args) if all(type(part) is str for part in error.args) else id(error)


def report_unraisable(error: BaseException) -> None:
    """Only the interpreter can make the argument of `sys.unraisablehook`, and it does so for a failing finalizer."""

    class CallbackFromTensorFlow:
        def __del__(self) -> None:
            raise error

    CallbackFromTensorFlow()


def raise_native(address: int) -> NoReturn:
    """Takes over the `tfraw_error` of a call that has failed."""
    failures = _take_all(address)
    kind, code, message = failures[0]
    try:
        _raise_first(_carried_by(message) + _of_callbacks(failures))
        if kind == libc.TFRAW_ERROR_STATUS:
            raise StatusError(code, message)
        raise _EXCEPTION_TYPES.get(kind, RuntimeError)(message)
    except BaseException as error:
        setattr(error, _FROM_NATIVE, True)
        raise
