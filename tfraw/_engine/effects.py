"""For each effect of a call, the step that records it."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

from tfraw._engine import conversions, statuses, transfers
from tfraw._engine.resolving import Resolve
from tfraw_ffi import plans
from tfraw_ffi._native import Ref, take_step
from tfraw_ffi.routines import RefStep, Values

Step = Callable[[Any, Values, Values], object]  # Takes the result, the inputs, and what each became.
_globals = Ref(0)  # Nothing owns it, so what it holds stays until it is replaced.


def ref_step_of(effect: plans.Effect, plan: plans.Plan, path: str) -> RefStep | None:
    """For the effects that concern nothing but Refs, which the accelerator records by itself."""
    match effect:
        case plans.Hold(plans.RESULT, i, plans.ITERATORS):
            return RefStep("walk", plans.RESULT, i, (sys.intern(plans.ITERATORS),))
        case plans.Hold(holder, i, key) | plans.Inherit(holder, i, key):
            if isinstance(key, plans.Element) or holder == plans.PROCESS or _is_slots(plan, holder):
                return None
            method, option = _keeping(effect)
            return RefStep(method, holder, i, (option,))
        case plans.StoreCallback(holder, i, key):
            return RefStep("store_callback", holder, i, (key,))
        case plans.Invalidate(i, tags):
            return RefStep("invalidate", i, -1, (_invalidated_by(path), tags and tuple(map(sys.intern, tags))))
        case plans.Restructure(i, ends_views=False):
            return RefStep("renumber", i, -1, ())
        case plans.Restructure(i):
            return RefStep("restructure", i, -1, (_invalidated_by(path),))
    return None


def step_of(effect: plans.Effect, plan: plans.Plan, path: str, resolve: Resolve) -> Step:
    i = effect.input
    if ref_step := ref_step_of(effect, plan, path):
        return functools.partial(take_step, ref_step)
    match effect:
        case plans.Hold(plans.PROCESS, key=key):
            return lambda result, values, held: _globals.hold(held[i], key and (path, key))
        case plans.Hold(holder, key=key) | plans.Inherit(holder, key=key):
            method, option = _keeping(effect)
            keep = getattr(Ref, method)
            if isinstance(key, plans.Element):
                return lambda result, values, held: keep(held[holder], held[i], _place(held[holder], values[key.index]))
            return lambda result, values, held: held[holder] and [keep(r, held[i], option) for r in held[holder].filled]
        case plans.Fill(owned=owned, of=of):
            return lambda result, values, held: held[i] and held[i].fill(owned, _named(of, result, held))
        case plans.WriteBack():
            passing = plan.parameters[i].passing
            assert isinstance(passing, plans.Fillable)
            cls = resolve(passing.cls)
            return lambda result, values, held: conversions.write_back(cls, values[i], held[i])
        case plans.Watch(plans.RESULT):
            return lambda result, values, held: statuses.watch_result(result, path)
        case plans.Watch():
            is_output = overwrites_status(plan, i)
            return lambda result, values, held: statuses.watch_argument(values[i], is_output)
        case plans.Move(to=to) if isinstance(view := plan.result, plans.View) and view.of != i:
            return lambda result, values, held: transfers.moved_and_given_back(
                values[i], _named(to, result, held), result, _named(view.of, result, held)
            )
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
        case plans.Overwrite(element=element):
            return lambda result, values, held: values[i]._end_views_of(values[element.index], _invalidated_by(path))
        case plans.Invalidate() | plans.Restructure() | plans.StoreCallback() | plans.Lend():
            raise AssertionError("these are RefSteps, or are left to loans.py")


def overwrites_status(plan: plans.Plan, index: int) -> bool:
    """A call that takes a Status before other arguments, as `Update` does, works on it and does not report in it."""
    return index > 0 or (index == 0 and len(plan.parameters) == 1 and not plan.has_receiver)


def _keeping(effect: plans.Hold | plans.Inherit) -> tuple[str, object]:
    """The method of Ref, and its last argument."""
    if isinstance(effect, plans.Hold):
        return "hold", effect.key
    return ("inherit", effect.same_class) if effect.key is None else ("inherit_as", effect.key)


def _named(index: int | None, result: Any, held: Values) -> Any:
    """The Ref of an input or of the result, or something false."""
    if index == plans.RESULT:
        return None if result is None else result._tf_ref
    return None if index is None else held[index]


def _is_slots(plan: plans.Plan, index: int) -> bool:
    return index != plans.RESULT and isinstance(plan.parameters[index].passing, plans.Slots)


def _place(container: Ref, index: int) -> tuple[int, int]:
    """Once elements have moved, an index means another one."""
    return index, container.root.epoch


def _invalidated_by(path: str) -> str:
    return f"was invalidated by {path}()"
