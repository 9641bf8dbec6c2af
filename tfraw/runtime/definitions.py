"""Completes a generated class or enum once its body has run."""

from __future__ import annotations

import functools
import importlib
import operator
from collections.abc import Callable, Mapping
from typing import Any

from tfraw.pointers import Pointer
from tfraw.runtime import generated
from tfraw.runtime.constants import Enum
from tfraw.runtime.generated import Generated
from tfraw.runtime.library import address_of, lib, lifetime
from tfraw.runtime.native_class import Cast, NativeClass
from tfraw.runtime.overloads import Overloads
from tfraw.runtime.registry import module_of, resolve
from tfraw_ffi import lifetime_api
from tfraw_ffi.lifetime_api import Ref
from tfraw_ffi.names import ref_slot

_SOME_ADDRESS = 1 << 20
_families: dict[str, str] = {}
_EMPTY: Mapping[str, Any] = {}


def bases(mixins: tuple[str, ...], keys: tuple[str, ...]) -> tuple[type, ...]:
    parents = [resolve(key) for key in keys]
    added = [getattr(importlib.import_module(module), name) for module, _, name in (m.partition(":") for m in mixins)]
    added = [mixin for mixin in added if not any(issubclass(parent, mixin) for parent in parents)]
    return (*added, *parents) or (Generated,)


def define(
    cls: Any,
    *,
    key: str,
    cpp_name: str,
    symbols: Mapping[str, str] = _EMPTY,
    casts: Mapping[str, tuple[str, str | None, bool]] = _EMPTY,
    flags: tuple[str, ...] = (),
    links: Mapping[str, str] = _EMPTY,
    missing: Mapping[str, str] = _EMPTY,
    conversions: Mapping[str, str] = _EMPTY,
    parts: tuple[str, ...] = (),
    constructors: Overloads | None = None,
    subclass: str | None = None,
    overrides: tuple[tuple[str, str, int, bool], ...] | None = None,
    whole: bool = True,
    plain_data: bool = False,
) -> None:
    cls.__qualname__ = f"tfraw.{key}".removeprefix(f"{module_of(key)}.")
    native = _native_class(key, cpp_name, {kind: address_of(symbol) for kind, symbol in symbols.items()}, casts)
    cls._native = native._replace(plain_data=plain_data, parts=parts)
    for ancestor, upcast in {key: None, **native.upcasts}.items():
        for writing, slot in ((False, "_p"), (True, "_w")):
            name = ref_slot(ancestor, writing)
            if upcast is not None:
                setattr(cls, name, _upcasting(slot, upcast))
            elif not hasattr(cls, name):
                setattr(cls, name, vars(Pointer)[slot])
    for name, path in links.items():
        setattr(cls, name, generated.Link(path))
    for name, reason in missing.items():
        if not any(name in vars(base) for base in cls.__mro__):
            setattr(cls, name, generated.Missing(f"{key}.{name}", reason))
    if not whole:
        cls.__doc__ += "\n\nThis build has it only as a handle. Name it in a listing, or its header with --header."
    if vars(cls).get("__hash__", ...) is None:  # Defining `==` has hidden the hash that a mixin gives.
        cls.__hash__ = next(
            (
                b.__hash__
                for b in cls.__mro__[1:]
                if b.__hash__ and b.__hash__ is not Pointer.__hash__ and b is not object
            ),
            None,
        )

    cls._conversions = {**cls._conversions, **conversions}
    cls._implicit = constructors if constructors and any(s.implicit for _, s in constructors.entries) else None
    if constructors is None:
        cls.__init__ = generated.init_without_constructors
    _allow_subclasses(cls, subclass, overrides)
    same_address = [base for base in casts if native.upcasts[base] is None]
    _families[key] = _families[same_address[0]] if same_address else key
    flag_bits = sum(getattr(lifetime_api, flag) for flag in flags)
    lifetime.define(key, cls, _families[key], native.release, native.size or 0, flag_bits)


def _allow_subclasses(cls: Any, subclass: str | None, overrides: tuple[tuple[str, str, int, bool], ...] | None) -> None:
    if overrides is not None:
        from tfraw.runtime.subclassing import equip

        equip(cls, overrides)
    if subclass is not None:

        def __init_subclass__(derived: Any, /, **options: Any) -> None:
            super(cls, derived).__init_subclass__(**options)
            if "_generated" not in vars(derived):
                from tfraw.runtime.subclassing import prepare

                prepare(derived, cls, subclass)

        cls.__init_subclass__ = classmethod(__init_subclass__)


def _upcasting(slot: str, upcast: Cast) -> property:
    read = operator.attrgetter(slot)
    return property(lambda self: upcast(read(self)))


def _native_class(
    key: str,
    cpp_name: str,
    functions: dict[str, int],
    casts: Mapping[str, tuple[str, str | None, bool]],
) -> NativeClass:
    upcasts: dict[str, Cast | None] = {}
    downcasts: dict[str, Cast] = {}
    for base_key, (up_symbol, down_symbol, is_virtual) in casts.items():
        base, to_base = resolve(base_key)._native, address_of(up_symbol)
        stays = not is_virtual and lib.plain_p_p(to_base, _SOME_ADDRESS) == _SOME_ADDRESS
        up = None if stays else functools.partial(_cast, to_base, base_key)
        down = functools.partial(_cast, address_of(down_symbol) if down_symbol else None, key)
        for ancestor, further in {base_key: None, **base.upcasts}.items():
            upcasts.setdefault(ancestor, _then(up, further))
            downcasts.setdefault(ancestor, _then(base.downcasts.get(ancestor), down) or down)

    def bound(kind: str, trampoline: Callable[..., int]) -> Callable[[Any], int] | None:
        return functools.partial(trampoline, functions[kind]) if kind in functions else None

    offsetof = bound("offsetof", lib.plain_l_s)
    return NativeClass(
        key=key,
        cpp_name=cpp_name,
        size=lib.plain_L_(functions["sizeof"]) if "sizeof" in functions else None,
        release=functions.get("destructor", 0),
        offsetof=lambda name: offsetof(name.encode()) if offsetof else -1,
        new_array=bound("new_array", lib.quick_p_L),
        delete_array=functions.get("delete_array", 0),
        copy=bound("copy", lib.waiting_p_p),
        upcasts=upcasts,
        downcasts=downcasts,
    )


def _cast(function: int | None, key: str, ref: Ref) -> Ref:
    if function is None:
        raise TypeError(f"C++ cannot check a cast to {key} here; {key}.from_address(p.address()) casts unchecked")
    address = lib.plain_p_p(function, ref)
    if not address:
        raise TypeError(f"this object is not a {key}")
    return lifetime.Ref(address, ref, key)


def _then(first: Cast | None, second: Cast | None) -> Cast | None:
    return (lambda ref: second(first(ref))) if first and second else first or second


def define_enum(key: str, doc: str, values: dict[str, int]) -> Any:
    module = module_of(key)
    make: Any = Enum
    cls = make(key.rpartition(".")[2], values, module=module, qualname=f"tfraw.{key}".removeprefix(f"{module}."))
    cls.__doc__ = doc
    return cls


class _Values(dict[int, int]):
    def __missing__(self, number: int) -> int:
        return number  # C++ enums may hold values that have no name.


class _Enums(dict[str, _Values]):
    def __missing__(self, key: str) -> _Values:
        self[key] = values = _Values((member.value, member) for member in resolve(key))
        return values


enums = _Enums()
