"""Lets C++ call Python. Generated invokers convert the values; this keeps the callables and catches what they raise."""

from __future__ import annotations

import atexit
import itertools
import operator
from collections.abc import Callable
from typing import Any

from tfraw.pointers import NULL, Pointer, ownership
from tfraw.runtime import conversions, failures, transfers
from tfraw.runtime.accepts import accepts
from tfraw.runtime.library import address_of, ffi, lib, lifetime
from tfraw.runtime.registry import resolve

_C_TYPES = {
    "b": "bool", "c": "int8_t", "C": "uint8_t", "h": "int16_t", "H": "uint16_t", "i": "int32_t", "I": "uint32_t",
    "l": "int64_t", "L": "uint64_t", "f": "float", "d": "double", "p": "uintptr_t", "s": "const char *",
    "t": "tfraw_string *", "v": "void",
}  # fmt: skip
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
    def __init__(self, invoke: Callable[..., Any], codes: str, carried: bool) -> None:
        self._invoke = invoke
        self._carried = carried
        self._result, *self._params = (_C_TYPES[code] for code in codes)
        self._failed = {"void": None, "tfraw_string *": ffi.NULL}.get(self._result, 0)
        self._closure: Any = None
        self._plain: dict[Any, Any] = {}

    def with_context(self) -> int:
        """The address of the one C function that serves every callable of this signature."""
        if self._closure is None:
            closure = ffi.callback(
                f"{self._result}({', '.join(['uintptr_t', *self._params, 'uintptr_t *'])})", self._call
            )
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

    def without_context(self, function: Any) -> int:
        """A C function for one callable. Nothing says when C++ is done with it, so it is kept for ever."""
        if function not in self._plain:
            number = context(function)
            signature = f"{self._result}({', '.join(self._params) or 'void'})"
            self._plain.setdefault(function, ffi.callback(signature, lambda *values: self._call_plain(number, values)))
        return int(ffi.cast("uintptr_t", self._plain[function]))

    def _call_plain(self, number: int, values: tuple[Any, ...]) -> Any:
        error = [0]
        result = self._call(number, *values, error)
        failures.discard(error[0])
        return result


_invokers: dict[str, Invoker] = {}


def invoker(codes: str, carried: bool) -> Callable[[Callable[..., Any]], Invoker]:
    return lambda invoke: _invokers.setdefault(invoke.__name__, Invoker(invoke, codes, carried))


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
        return value or 0
    ref = conversions.memory(value, False, None)
    return _lend(ref, entry)


def pointer_reply(value: Any, key: str, entry: Entry) -> int:
    return 0 if value is None else _lend(_required(value, key), entry)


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


@ffi.callback("void(uintptr_t)")  # type: ignore[untyped-decorator]
def _release_context(number: int) -> None:
    _entries.pop(number, None)


RELEASE_CONTEXT = int(ffi.cast("uintptr_t", _release_context))
atexit.register(lib.waiting_v_i, address_of("tfraw_callbacks_close"), _EXIT_WAIT_MILLISECONDS)
