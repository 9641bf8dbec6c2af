"""For each effect of a call, the step that records it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from typing import Any

from tfraw._engine import conversions, statuses, transfers
from tfraw._engine.resolving import Resolve
from tfraw_ffi import plans
from tfraw_ffi._native import Ref
from tfraw_ffi.routines import Values

Step = Callable[[Any, Values, Values], object]  # Takes the result, the inputs, and what each became.


def step_of(effect: plans.Effect, plan: plans.Plan, path: str, resolve: Resolve) -> Step:
    i, invalidated = effect.input, f"was invalidated by {path}()"
    match effect:
        case plans.Hold(holder, key=key):
            return _keeping(plan, holder, Ref.hold, i, key)
        case plans.Inherit(holder, key=None):
            return _keeping(plan, holder, Ref.inherit, i, effect.same_class)
        case plans.Inherit(holder, key=key):
            return _keeping(plan, holder, Ref.inherit_as, i, key)
        case plans.Fill(owned=owned, of=of):
            return lambda result, values, held: held[i] and held[i].fill(owned, _named(of, result, held))
        case plans.WriteBack():
            passing = plan.parameters[i].passing
            assert isinstance(passing, plans.Fillable)
            cls = resolve(passing.cls)
            return lambda result, values, held: conversions.write_back(cls, values[i], held[i])
        case plans.Watch():
            return lambda result, values, held: statuses.watch(values[i])
        case plans.Move(to=to):
            return lambda result, values, held: transfers.moved(values[i], _named(to, result, held))
        case plans.MoveContents(to=to):
            return lambda result, values, held: transfers.emptied(held[i], _named(to, result, held))
        case plans.Consume():
            return lambda result, values, held: values[i]._end(transfers.MOVED)
        case plans.Destroy():
            return lambda result, values, held: transfers.destroyed(held[i], f"was destroyed by {path}()")
        case plans.Release():
            return lambda result, values, held: transfers.release(values[i])
        case plans.Invalidate():
            tags = effect.tags and tuple(map(sys.intern, effect.tags))
            return lambda result, values, held: held[i] and held[i].invalidate(invalidated, tags)
        case plans.Restructure():
            return lambda result, values, held: held[i].restructure(invalidated)


def _named(index: int | None, result: Any, held: Values) -> Any:
    """The Ref of an input or of the result, or something false."""
    if index == plans.RESULT:
        return None if result is None else result._tf_ref
    return None if index is None else held[index]


def _place(container: Ref, index: int) -> tuple[int, int]:
    """Once elements have moved, an index means another one."""
    return index, container.root.epoch


def _keeping(plan: plans.Plan, holder: int, keep: Callable[..., object], i: int, option: Any) -> Step:
    if isinstance(option, plans.Element):
        return lambda result, values, held: keep(held[holder], held[i], _place(held[holder], values[option.index]))
    if holder == plans.RESULT:
        return lambda result, values, held: result is None or keep(result._tf_ref, held[i], option)
    if not isinstance(plan.parameters[holder].passing, plans.Slots):
        return lambda result, values, held: held[holder] and keep(held[holder], held[i], option)

    def in_each_slot(result: Any, values: Values, held: Values) -> None:
        made: Iterable[Ref] = held[holder].filled if held[holder] else ()
        for ref in made:
            keep(ref, held[i], option)

    return in_each_slot
