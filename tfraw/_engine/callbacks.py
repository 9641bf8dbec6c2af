"""Converts what a callback takes and gives."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from tfraw._engine import arrays, conversions, lifting, transfers
from tfraw._engine.accepts import Accepts, accepts, is_count
from tfraw._engine.native_functions import native_function
from tfraw._engine.resolving import Resolve
from tfraw.pointers import NULL, Pointer, ownership
from tfraw.pointers.state import state_of
from tfraw_ffi import library, plans, unread
from tfraw_ffi._native import Entry, Ref
from tfraw_ffi.callbacks import Invoker, context
from tfraw_ffi.routines import form_of

_Reply = Callable[[Any, Entry], Any]
_c_strings: dict[str, bytes] = {}
_EXACT: dict[str, Callable[[Any], Any]] = {"bool": bool, **dict.fromkeys(plans.FLOATS, float)}


@functools.cache
def invoker(callback: plans.Callback, resolve: Resolve) -> Invoker:
    outputs = [lifting.output_of(lift, resolve) for lift in callback.arguments]
    lifts = [output.lift for output in outputs]
    boxed = [index for index, lift in enumerate(callback.arguments) if lifting.is_boxed(lift)]
    slots = [index for index, lift in enumerate(callback.arguments) if _is_slots(lift)]
    form, reply = _reply(callback.reply, resolve)
    # One that gives a Status, and an object through its last argument, may simply return that object.
    status = resolve(callback.reply.cls) if isinstance(callback.reply, plans.Copy) else Pointer
    fills_last = hasattr(status, "ok") and slots[-1:] == [len(lifts) - 1]

    def invoke(entry: Entry, scope: Ref, raws: Sequence[Any]) -> Any:
        held = (scope,)
        arguments = [lift(raw, None, held) for lift, raw in zip(lifts, raws, strict=True)]
        for index in boxed:
            arguments[index] = arguments[index]._unbox()
        for index in slots:
            if arguments[index] is not None:
                state_of(arguments[index]).hands_over = True
        value = entry.function(*arguments)
        if fills_last and isinstance(value, Pointer) and not isinstance(value, status):
            arguments[-1].put(value)
            value = None
        if unread.dropped:
            unread.raise_dropped()
        return reply(value, entry)

    return Invoker(invoke, form, [output.form for output in outputs], callback.carried)


def _is_slots(lift: plans.Lift) -> bool:
    return isinstance(lift, plans.View) and lift.raw and lift.cls == "PointerPointer"


def _require_callable(function: object) -> None:
    if not callable(function):
        raise TypeError(f"expected a callable, got {type(function).__name__}")


def with_context(invoker: Invoker, resolve: Resolve, function: object) -> tuple[int, int, int]:
    _require_callable(function)
    if native := native_function(function):
        native.require_fit(*invoker.c_types, has_context=True)
        return (resolve("CallbackTrampoline")(invoker.c_types[0] in ("float", "double")), native.address, 0)
    return (invoker.address, *context(function))


def plain(invoker: Invoker, function: Any) -> Any:
    if function is NULL:
        return 0
    if type(function) is Pointer:
        return function._tf_ref
    _require_callable(function)
    if native := native_function(function):
        native.require_fit(*invoker.c_types)
        return native.address
    return invoker.address_for(function)


def _reply(reply: plans.Reply, resolve: Resolve) -> tuple[str, _Reply]:
    """Its form, and what converts it."""
    partial = functools.partial
    match reply:
        case plans.Nothing():
            return "void", lambda value, entry: None
        case plans.Number(number):
            wanted, exact = accepts(plans.Parameter("", reply), resolve), _EXACT.get(number, operator.index)
            return form_of(number), lambda value, entry: exact(_checked(wanted, value))
        case plans.Text():
            return "address", lambda value, entry: library.new_string(conversions.to_bytes(value))
        case plans.Memory():
            return "address", partial(_address_reply, accepts(plans.Parameter("", plans.Number("uint64")), resolve))
        case plans.Object(key, taken=True):
            return "address", partial(_moved_reply, resolve(key))
        case plans.Object(key):
            return "address", partial(_pointer_reply, key)
        case plans.Copy(key):
            return "address", partial(_value_reply, resolve(key))


def _checked(wanted: Accepts, value: Any) -> Any:
    if problem := wanted.problem(value):
        raise type(problem)(f"the result of a callback: {problem}")
    return value


def _address_reply(an_address: Accepts, value: Any, entry: Entry) -> int:
    if value is None or value is NULL or is_count(value):
        return operator.index(_checked(an_address, value or 0))
    if isinstance(value, str):  # As a C string. Equal ones share their memory, since it is never freed.
        value = _c_strings.setdefault(value, conversions.to_bytes(value) + b"\0")
    ref = arrays.memory(False, value)
    if not isinstance(value, Pointer) or state_of(value).extent:  # Python's memory, whether or not a Ref owns it.
        entry.lent[ref.address] = ref
    return _lend(ref, entry)


def _pointer_reply(key: str, value: Any, entry: Entry) -> int:
    if value is None:
        return 0
    ref, peer = _required(value, key), getattr(value, "_peer", None)
    if peer is None:
        return _lend(ref, entry)
    # A factory's caller may delete the instance, which then ends the loan. A method's own instance needs none.
    if getattr(entry.function, "peer", None) is not peer and value._tf_ref.address not in entry.lent:
        entry.lent[value._tf_ref.address] = value
        peer.lent_by.append(entry.lent)
    return operator.index(ref)


def _lend(ref: Any, entry: Entry) -> int:
    address = operator.index(ref)
    if address and ref.root.owned:
        entry.lent[address] = ref
    return address


def _moved_reply(cls: Any, value: Any, entry: Entry) -> int:
    if value is None:
        return 0
    key = cls._native.key
    if cls._native.parts and not isinstance(value, Pointer) and cls._rank_source(value, False) is not None:
        value = cls._from_source(value)  # A collection of owners.
    address = operator.index(transfers.movable(lambda moved: _required(moved, key, writing=True), value))
    transfers.moved(value, None)
    return address


def _value_reply(cls: Any, value: Any, entry: Entry) -> int:
    """A copy for C++ to own. None stands for a default-constructed value, such as an OK Status."""
    if value is None and hasattr(cls, "ok"):
        return 0
    ref = conversions.converter(cls)(value)
    if isinstance(value, Pointer) and ownership.owner_of(value) is not None:
        entry.lent[0] = ref  # The copy may point to what the original holds.
    address: int = cls._native.copy(ref)
    return address


def _required(value: Any, key: str, writing: bool = False) -> Any:
    ref = conversions.ref_as(value, key, writing)
    if ref is None:
        raise TypeError(f"the result of a callback: expected a {key} or None, got {type(value).__name__}")
    return ref
