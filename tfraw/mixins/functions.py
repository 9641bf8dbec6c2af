"""`std::function`: made from any callable, or subclassed with a `call` override as in JavaCPP."""

from __future__ import annotations

import functools
from typing import Any

from tfraw._engine.generated import Generated
from tfraw.pointers import state
from tfraw_ffi import plans


class Function(Generated):
    """A `std::function`. Make one from any callable, or subclass it and override `call`."""

    __slots__ = ()

    def __call__(self: Any, *arguments: Any) -> Any:
        return self.call(*arguments)

    def __bool__(self: Any) -> bool:
        return type(self) is not self._generated_class or not (state.has_ended(self) or self.empty())

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "_generated" in vars(cls):
            return
        generated = cls._generated_class
        if cls.call is not generated.call:  # type: ignore[attr-defined]
            base = _overridable(generated)
            if not issubclass(cls, base):
                others = tuple(direct for direct in cls.__bases__ if direct is not generated)
                cls.__bases__ = (*others, base)

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        return 0 if value is None or (callable(value) and _takes_callables(cls._generated_class)) else None

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        return cls() if value is None else cls(value.__call__ if isinstance(value, cls) else value)


@functools.cache
def _takes_callables(generated: Any) -> bool:
    """Not if no callback can have its signature. The report says why."""
    constructors = (entry.plan for entry in generated._constructors.overloads.entries)
    return any(isinstance(each.passing, plans.Callback) for plan in constructors for each in plan.parameters)


@functools.cache
def _overridable(generated: Any) -> type:
    """The base of the subclasses that override `call`.

    An instance hides its own C++ object from calls, so it converts as any callable does: C++ then keeps it alive and
    reaches the override. `super().call()` reaches the function that the instance was made from.
    """

    def call(self: Any, *arguments: Any) -> Any:
        own = object.__new__(generated)
        own._tf_set(self._tf_ref, False)
        return generated.call(own, *arguments)

    members = {"call": call, "empty": lambda self: False, "_tf_upcasts": {}}
    return type(generated.__name__, (generated,), {"__slots__": (), "_generated": True, **members})
