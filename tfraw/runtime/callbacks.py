"""Lets C++ call Python. Generated invokers convert the values; this keeps the callables and catches what they raise."""

from __future__ import annotations

import atexit
import functools
import itertools
import operator
from collections.abc import Callable
from types import TracebackType
from typing import Any

from tfraw.pointers import NULL, Pointer, ownership
from tfraw.pointers.state import state_of
from tfraw.runtime import conversions, failures, transfers
from tfraw.runtime.accepts import accepts
from tfraw.runtime.library import address_of, ffi, lib, lifetime
from tfraw.runtime.registry import resolve

_EXPIRED = "was an argument of a callback that has returned"
_EXIT_WAIT_MILLISECONDS = 2000


class Entry:
    """A callable, or any object, for as long as C++ holds its context."""

    __slots__ = ("function", "lent")

    def __init__(self, function: Any) -> None:
        self.function = function
        self.lent: dict[int, object] = {}  # What it has returned as raw pointers, by address.


_entries: dict[int, Entry] = {}
_context_numbers = itertools.count(1)
_new_string = address_of("tfraw_string_new")


class Invoker:
    def __init__(self, invoke: Callable[..., Any], c_types: tuple[str, ...], carried: bool) -> None:
        self._invoke = invoke
        self._carried = carried
        self._result, *self._params = c_types
        self._failed = {"void": None, "tfraw_string *": ffi.NULL}.get(self._result, 0)
        self._closure: Any = None
        self._plain: dict[Any, Any] = {}

    def with_context(self) -> int:
        """The address of the one C function that serves every callable of this signature."""
        if self._closure is None:
            signature = f"{self._result}({', '.join(['uintptr_t', *self._params, 'uintptr_t *'])})"
            closure = ffi.callback(signature, self._call, onerror=self._interrupted)
            self._closure = self._closure or closure
        return int(ffi.cast("uintptr_t", self._closure))

    def _call(self, context: int, *arguments: Any) -> Any:
        scope = lifetime.Ref(0)
        try:
            return self._invoke(_entries[context], scope, *arguments[:-1])
        except BaseException as error:
            arguments[-1][0] = failures.record(error, self._carried)
            return self._failed
        finally:
            scope.kill(_EXPIRED)

    def _interrupted(self, kind: type, error: BaseException, trace: TracebackType | None) -> None:
        """A signal that came while C++ ran raises as soon as Python is entered, which is before any `try`."""
        arguments = trace.tb_frame.f_locals.get("arguments") if trace else None
        if arguments and not arguments[-1][0]:
            arguments[-1][0] = failures.record(error, self._carried)
        else:
            failures.discard(failures.record(error, carried=False))

    def without_context(self, function: Any) -> int:
        """A C function for one callable. Nothing says when C++ is done with it, so it is kept for ever."""
        if function not in self._plain:
            number = context(function)
            signature = f"{self._result}({', '.join(self._params) or 'void'})"
            closure = ffi.callback(signature, functools.partial(self._call_plain, number), onerror=self._interrupted)
            self._plain.setdefault(function, closure)
        return int(ffi.cast("uintptr_t", self._plain[function]))

    def _call_plain(self, number: int, *values: Any) -> Any:
        error = [0]
        result = self._call(number, *values, error)
        failures.discard(error[0])
        return result


_invokers: dict[str, Invoker] = {}


def invoker(c_types: tuple[str, ...], carried: bool) -> Callable[[Callable[..., Any]], Invoker]:
    return lambda invoke: _invokers.setdefault(invoke.__name__, Invoker(invoke, c_types, carried))


def context(value: object) -> int:
    number = next(_context_numbers)
    _entries[number] = Entry(value)
    return number


def _require_callable(function: object) -> None:
    if not callable(function):
        raise TypeError(f"expected a callable, got {type(function).__name__}")


def callback(function: object, invoker: Invoker) -> tuple[int, int]:
    _require_callable(function)
    return invoker.with_context(), context(function)


def function_pointer(function: Any, invoker: Invoker) -> Any:
    if function is NULL or type(function) is Pointer:
        return function._p
    _require_callable(function)
    return invoker.without_context(function)


def c_text(text: Any) -> str | None:
    return ffi.string(text).decode("utf-8", "surrogateescape") if text else None


def number_reply(value: Any, description: str) -> Any:
    if problem := accepts(description).problem(value):
        raise type(problem)(f"the result of a callback: {problem}")
    return bool(value) if description == "bool" else value


def string_reply(value: Any) -> Any:
    data = conversions.to_bytes(value)
    return ffi.cast("tfraw_string *", lib.plain_p_sL(_new_string, data, len(data)))


def address_reply(value: Any, entry: Entry) -> int:
    if value is None or isinstance(value, int):
        address: int = number_reply(value or 0, "uint64")
        return address
    ref = conversions.memory(value, False, None)
    if not isinstance(value, Pointer) or state_of(value).extent:  # Python's memory, whether or not a Ref owns it.
        entry.lent[ref.address] = ref
    return _lend(ref, entry)


def pointer_reply(value: Any, key: str, entry: Entry) -> int:
    if value is None:
        return 0
    ref, peer = _required(value, key), getattr(value, "_peer", None)
    if peer is None:
        return _lend(ref, entry)
    # A factory's caller may delete the instance, which then ends the loan. A method's own instance needs none.
    if getattr(entry.function, "peer", None) is not peer and value._p.address not in entry.lent:
        entry.lent[value._p.address] = value
        peer.lent_by.append(entry.lent)
    return operator.index(ref)


def _lend(ref: Any, entry: Entry) -> int:
    address = operator.index(ref)
    if address and ref.root.owned:
        entry.lent[address] = ref
    return address


def moved_reply(value: Any, key: str, entry: Entry) -> int:
    if value is None:
        return 0
    address = operator.index(transfers.movable(value, _required(value, key, writing=True)))
    transfers.moved(value, None)
    return address


def value_reply(value: Any, key: str, entry: Entry) -> int:
    """A copy for C++ to own. None stands for a default-constructed value, such as an OK Status."""
    cls = resolve(key)
    if value is None and hasattr(cls, "ok"):
        return 0
    ref = conversions.convert(value, key)
    if isinstance(value, Pointer) and ownership.owner_of(value) is not None:
        entry.lent[0] = ref  # The copy may point to what the original holds.
    address: int = cls._native.copy(ref)
    return address


def _required(value: Any, key: str, writing: bool = False) -> Any:
    ref = conversions.ref_as(value, key, writing)
    if ref is None:
        raise TypeError(f"the result of a callback: expected a {key} or None, got {type(value).__name__}")
    return ref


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
            lifetime.Ref(0).hold((_entries, _invokers, _release_context))
            lib.waiting_v_i(address_of("tfraw_callbacks_close"), _EXIT_WAIT_MILLISECONDS)
            failures.abandon()


# No Python code runs in it, so it cannot swallow a KeyboardInterrupt.
_release_context = ffi.callback("void(uintptr_t)", _entries.__delitem__)
RELEASE_CONTEXT = int(ffi.cast("uintptr_t", _release_context))
atexit.register(_Shutdown())
