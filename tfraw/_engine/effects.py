"""For each effect of a call, the step that records it."""

from __future__ import annotations

import sys
from typing import Any

from tfraw._engine import conversions, statuses, transfers
from tfraw._engine.resolving import Resolve
from tfraw_ffi import plans
from tfraw_ffi._native import Ref
from tfraw_ffi.routines import Step, Values

_globals = Ref(0)  # Nothing owns it, so what it holds stays until it is replaced.


def step_of(effect: plans.Effect, plan: plans.Plan, path: str, resolve: Resolve) -> Step:
    i = effect.input
    match effect:
        case plans.Hold(plans.RESULT, key=plans.ITERATORS):
            return Step(None, "walk", plans.RESULT, i, (sys.intern(plans.ITERATORS),))
        case plans.Hold(plans.PROCESS, key=key):
            return Step(lambda result, values, held: _globals.hold(held[i], key and (path, key)))
        case plans.Hold() | plans.Inherit():
            return _keeping(effect, plan)
        case plans.StoreCallback(holder, key=key):
            return Step(None, "store_callback", holder, i, (key,))
        case plans.Invalidate(tags=tags):
            return Step(None, "invalidate", i, -1, (_invalidated_by(path), tags and tuple(map(sys.intern, tags))))
        case plans.Restructure(ends_views=False):
            return Step(None, "renumber", i)
        case plans.Restructure():
            return Step(None, "restructure", i, -1, (_invalidated_by(path),))
        case plans.Fill(owned=owned, of=of):
            return Step(
                lambda result, values, held: held[i] and held[i].fill(owned, _named(of, result, held)),
                *("fill", i, of or 0, (owned, of is not None)),
            )
        case plans.WriteBack():
            passing = plan.parameters[i].passing
            assert isinstance(passing, plans.Fillable)
            return _writing_back(resolve(passing.cls), i)
        case plans.Watch(plans.RESULT):
            return Step(lambda result, values, held: statuses.watch_result(result, path), "watch result")
        case plans.Watch():
            return _watching(plan, i, resolve)
        case plans.Move(to=to) if isinstance(view := plan.result, plans.View) and view.of != i:
            return Step(
                lambda result, values, held: transfers.moved_and_given_back(
                    values[i], _named(to, result, held), result, _named(view.of, result, held)
                )
            )
        case plans.Move(to=to):
            return Step(lambda result, values, held: transfers.moved(values[i], _named(to, result, held)))
        case plans.MoveContents(to=to):
            return Step(lambda result, values, held: transfers.emptied(held[i], _named(to, result, held)))
        case plans.Consume():
            return Step(lambda result, values, held: values[i]._end(transfers.MOVED))
        case plans.Destroy():
            return Step(lambda result, values, held: transfers.destroyed(held[i], f"was destroyed by {path}()"))
        case plans.Release():
            return Step(lambda result, values, held: transfers.release(values[i]))
        case plans.Overwrite(element=element):
            reason = _invalidated_by(path)
            return Step(lambda result, values, held: values[i]._end_views_of(values[element.index], reason))
        case plans.Lend():
            raise AssertionError("this is left to loans.py")


def _writing_back(cls: Any, i: int) -> Step:
    def write_back(result: Any, values: Values, held: Values) -> None:
        conversions.write_back(cls, values[i], held[i])

    plain = cls._plain_contents() if hasattr(cls, "_plain_contents") else None
    return Step(write_back, "write back", i, -1, (cls._tf_kind, *plain)) if plain else Step(write_back)


def _watching(plan: plans.Plan, i: int, resolve: Resolve) -> Step:
    is_output, passing = overwrites_status(plan, i), plan.parameters[i].passing

    def watch(result: Any, values: Values, held: Values) -> None:
        statuses.watch_argument(values[i], is_output)

    cls: Any = resolve(passing.cls) if isinstance(passing, plans.Object | plans.Convertible) else None
    return Step(watch, "watch argument", i, -1, cls._test_for_ok()) if hasattr(cls, "_test_for_ok") else Step(watch)


def overwrites_status(plan: plans.Plan, index: int) -> bool:
    """A call that takes a Status before other arguments, as `Update` does, works on it and does not report in it."""
    return index > 0 or (index == 0 and len(plan.parameters) == 1 and not plan.has_receiver)


def _keeping(effect: plans.Hold | plans.Inherit, plan: plans.Plan) -> Step:
    holder, i, key = effect.holder, effect.input, effect.key
    option: object = key
    if isinstance(effect, plans.Hold):
        method = "hold"
    else:
        method, option = ("inherit", effect.same_class) if key is None else ("inherit_as", key)
    keep = getattr(Ref, method)
    if isinstance(key, plans.Element):
        return Step(lambda result, values, held: keep(held[holder], held[i], _place(held[holder], values[key.index])))

    def keep_in_each(result: Any, values: Values, held: Values) -> None:
        for ref in held[holder].filled if held[holder] else ():
            keep(ref, held[i], option)

    return Step(keep_in_each if _is_slots(plan, holder) else None, method, holder, i, (option,))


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
