"""For each way of passing a value into C++, the function that makes it what the C function takes."""

from __future__ import annotations

import functools
import operator
import types
from collections.abc import Callable
from typing import Any

from tfraw._engine import arrays, callbacks, conversions, transfers
from tfraw._engine.accepts import integer_range
from tfraw._engine.resolving import Resolve, pointer_class
from tfraw.pointers import Pointer
from tfraw.pointers.floats import require_fit
from tfraw_ffi import plans
from tfraw_ffi.c import ffi
from tfraw_ffi.callbacks import context
from tfraw_ffi.routines import FORMS, Input, Intake, form_of

_EMPTY = {"list": (), "map": types.MappingProxyType[Any, Any]({})}


def default_value(default: plans.Default) -> Any:
    return _EMPTY[default.empty] if default.empty else default.value


def input_of(parameter: plans.Parameter, resolve: Resolve) -> Input:
    found = _input(parameter.passing, resolve)._replace(kept=parameter.kept, nullable=parameter.nullable)
    if parameter.count is not None or parameter.extent:
        found = _as_array(found, parameter)
    if parameter.apart_from is not None:
        apart = functools.partial(conversions.apart, found.lower, parameter.may_be_same)
        found = found._replace(lower=apart, also=parameter.apart_from, kept_apart=True)
    if not parameter.nullable:
        return found
    lower = found.lower
    return found._replace(lower=lambda value, *count: 0 if value is None else lower(value, *count))


def _as_array(found: Input, parameter: plans.Parameter) -> Input:
    partial, lower = functools.partial, found.lower
    if isinstance(parameter.passing, plans.Object | plans.Convertible | plans.Fillable):
        lower = partial(arrays.objects, lower)
    if extent := parameter.extent:
        is_text = isinstance(parameter.passing, plans.CText)
        lower = partial(arrays.padded_c_string, extent) if is_text else partial(arrays.at_least, extent, lower)
    intake = found.intake if found.intake.kind == "numbers" and not parameter.extent else Intake()
    return found._replace(lower=lower, key=None, intake=intake, also=-1 if parameter.count is None else parameter.count)


def _input(passing: plans.Passing, resolve: Resolve) -> Input:
    partial = functools.partial
    match passing:
        case plans.Number() | plans.Enumerator():
            return Input(form_of(passing.type), _number(passing.type))
        case plans.Text():
            return Input("text", conversions.to_bytes)
        case plans.CText():
            return Input("c text", arrays.c_string, intake=Intake("c text"))
        case plans.Object(key, writable, taken=False):
            return Input("address", _object(key, writable), key=key, writable=writable)
        case plans.Object(key):
            return Input("address", partial(transfers.movable, _object(key, True)), writable=True)
        case plans.Convertible(key, own_copy=True):
            return Input("address", partial(conversions.own_copy, resolve(key)))
        case plans.Convertible(key):
            return _convertible(passing, resolve(key))
        case plans.Fillable(key):
            cls: Any = resolve(key)
            found = Input("address", partial(conversions.to_fill, cls), key=key, writable=True)
            is_string = hasattr(cls, "putString")
            return found._replace(intake=Intake("bytearray", cls)) if is_string else _in_bulk(found, cls)
        case plans.Structs(key, writable, str(dtype)):
            return Input("address", partial(arrays.complex_numbers, resolve(key), writable, dtype))
        case plans.Structs(key, writable):
            return Input("address", partial(arrays.structs, resolve(key), writable))
        case plans.Numbers(pointer, writable, encoding):
            numbers = partial(arrays.numbers, pointer_class(pointer), writable)
            if encoding:
                return Input("address", partial(arrays.wide_string, numbers, encoding))
            return Input("address", numbers, intake=_numbers_intake(pointer_class(pointer), writable))
        case plans.Memory(freed=True):
            return Input("address", arrays.allocation)
        case plans.Memory(writable):
            return Input("address", partial(arrays.memory, writable), intake=Intake("numbers", is_const=not writable))
        case plans.Slots(key, const):
            cls = resolve(key) if key else None
            intake = Intake("slot", cls._tf_kind, "void", const, cls._become is Pointer._become) if cls else Intake()
            return Input("address", partial(arrays.Slots, cls, const), intake=intake)
        case plans.Context():
            return Input("context", context)
        case plans.Callback(plain=True):
            return Input("address", partial(callbacks.plain, callbacks.invoker(passing, resolve)))
        case plans.Callback():
            return Input("callback", partial(callbacks.with_context, callbacks.invoker(passing, resolve), resolve))


def _convertible(passing: plans.Convertible, cls: Any) -> Input:
    writable = passing.writable and not passing.may_be_empty
    lower = (
        functools.partial(conversions.or_empty, cls) if passing.may_be_empty else conversions.converter(cls, writable)
    )
    if not passing.writable and conversions.has_pointees(cls):
        return Input("address", functools.partial(conversions.with_living_pointees, lower))
    return _in_bulk(Input("address", lower, key=passing.cls, writable=writable), cls)


def _in_bulk(found: Input, cls: Any) -> Input:
    return found._replace(intake=Intake("list", cls.from_packed, cls._item_form)) if cls._item_form else found


def _numbers_intake(pointer: Any, writable: bool) -> Intake:
    form = {"i": "int", "u": "uint", "f": "float"}.get(pointer._dtype[0], "") + str(8 * pointer._itemsize)
    return Intake("numbers", pointer, form, not writable) if form in FORMS else Intake()


@functools.cache
def _number(number: str) -> Callable[[Any], Any]:
    form = form_of(number)
    if "int" not in form:
        c_type, exact = ffi.typeof(f"{FORMS[form][0]} *"), bool if form == "bool" else float

        def lower_real(value: Any) -> Any:
            require_fit(value, number)
            return value if type(value) is exact else ffi.new(c_type, _not_none(value))[0]

        return lower_real
    least, most = integer_range(form)[0], integer_range(form)[-1]

    def lower(value: Any) -> int:
        number = operator.index(value)  # cffi would take anything with __int__, and cut a NumPy float down.
        if not least <= number <= most:
            raise OverflowError("the integer is out of range")
        return number

    return lower


def _not_none(value: Any) -> Any:
    """To `ffi.new`, None means zero."""
    if value is None:
        raise TypeError("expected a number, got None")
    return value


@functools.cache
def _object(key: str, writable: bool) -> Callable[[Any], Any]:
    def lower(value: Any) -> Any:
        ref = conversions.ref_as(value, key, writable)
        if ref is None:
            raise TypeError(f"expected a {key}, got {type(value).__name__}")
        return ref

    return lower
