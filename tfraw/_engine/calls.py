"""Makes a plan into a Python function of its positional arguments."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any

from tfraw._engine import callbacks, conversions, lifting, loans, lowering, statuses
from tfraw._engine.effects import overwrites_status, step_of
from tfraw._engine.resolving import Resolve
from tfraw_ffi import drivers, library, plans, unread
from tfraw_ffi._native import take_step
from tfraw_ffi.routines import Input, Record, Routine, Step, Values

Explain = Callable[[Values], None]


def function_of(plan: plans.Plan, path: str, skipped: int, explain: Explain, resolve: Resolve) -> Callable[..., Any]:
    inputs = [lowering.input_of(parameter, resolve) for parameter in plan.parameters]
    defaults = tuple(lowering.default_value(each.default) for each in plan.parameters if each.default)

    def steps_of(effects: Iterable[plans.Effect]) -> list[Step]:
        return [step_of(effect, plan, path, resolve) for effect in effects if not isinstance(effect, plans.Lend)]

    if plan.effects and isinstance(plan.effects[0], plans.Release):
        return _releasing(plan.effects[0].input, _recorder(steps_of(plan.effects)[0]), inputs, defaults, explain)
    # Watching a Status can raise, so it comes after the other effects are recorded.
    watches = [effect for effect in plan.effects if isinstance(effect, plans.Watch) and not _is_late(effect, plan)]
    effects = [effect for effect in plan.effects if effect not in watches]
    for i in (watch.input for watch in watches if overwrites_status(plan, watch.input)):
        inputs[i] = inputs[i]._replace(lower=statuses.refusing_unread(inputs[i].lower))
    before, steps, undone = _around(plan, effects, inputs, steps_of, resolve)
    undone += steps_of(plan.effects_on_failure)
    lift, checks = plan.result, steps_of(watches)
    if (steps or checks) and isinstance(lift, plans.Status):
        lift, ok = lift.but(watched=False), statuses.shared_ok(resolve(lift.cls))
        watch = Step(lambda result, values, held: result._tf_writable and statuses.watch(result, path))
        checks.append(watch._replace(kind="watch result", constants=(ok,)))

    if isinstance(lift, plans.Owner) and "._" not in path and conversions.has_pointees(resolve(lift.cls)):
        checks.append(Step(lambda result, values, held: result is None or result._watch_pointees()))

    ending = (plans.Move, plans.MoveContents, plans.Consume, plans.Destroy)
    routine = Routine(
        library.address(plan.symbol),
        plan.waits,
        skipped,
        tuple(inputs),
        defaults,
        lifting.output_of(lift, resolve, path),
        explain,
        tuple(steps),
        tuple(checks),
        tuple(undone),
        lifting.is_boxed(plan.result),
        plan.calls_back,
        plan.only_looks,
        plan.leaves_elements,
        before,
        recovers=not all(isinstance(effect, plans.Fill | plans.WriteBack | plans.Overwrite) for effect in effects),
        ended=sum({1 << effect.input for effect in effects if isinstance(effect, ending)}),
    )
    function = drivers.prepare(routine)
    wrap = _wrapper_of(plan, resolve)
    return wrap(function, plan, path) if wrap else function


def _wrapper_of(plan: plans.Plan, resolve: Resolve) -> Callable[..., Callable[..., Any]] | None:
    """A mixin has `_wrap_call` if what a value converts to depends on the call's other arguments."""
    converted = (each.passing.cls for each in plan.parameters if isinstance(each.passing, plans.Convertible))
    return next(filter(None, (getattr(resolve(key), "_wrap_call", None) for key in converted)), None)


def _recorder(step: Step) -> Record:
    return functools.partial(take_step, step)


def _around(
    plan: plans.Plan,
    effects: list[plans.Effect],
    inputs: list[Input],
    steps_of: Callable[[Iterable[plans.Effect]], list[Step]],
    resolve: Resolve,
) -> tuple[Callable[..., None] | None, list[Step], list[Step]]:
    """What runs before the call, after it, and if it fails. A loan also changes the input of its callback."""
    loans_made = [effect for effect in effects if isinstance(effect, plans.Lend)]
    if not loans_made:
        return None, steps_of(effects), []
    loan = loans_made[0]
    if loan.is_freed:
        passing = plan.parameters[loan.until].passing
        is_plain = isinstance(passing, plans.Callback) and passing.plain
        lend = callbacks.invoker(passing, resolve).lend if is_plain else None
        before, undo = loans.until_freed(inputs, loan.until, loan.input, lend)
        return before, steps_of(effects), [Step(undo)]
    if loan.until_dropped:
        return loans.until_dropped(inputs, loan.until, [each.input for each in loans_made]), steps_of(effects), []
    late = [effect for effect in effects if _is_late(effect, plan)]
    before, after = loans.until_done(inputs, loan.until, [*map(_recorder, steps_of(late))])
    return before, [*steps_of(effect for effect in effects if effect not in late), Step(after)], []


def _is_late(effect: plans.Effect, plan: plans.Plan) -> bool:
    """A call that takes a `done`, and has no result of its own, fills its outputs later."""
    loan = next((each for each in plan.effects if isinstance(each, plans.Lend)), None)
    if loan is None or loan.is_freed or loan.until_dropped or plan.result != plans.Nothing():
        return False
    if isinstance(effect, plans.Hold | plans.Inherit):
        return effect.holder != plans.RESULT and isinstance(plan.parameters[effect.holder].passing, plans.Slots)
    return isinstance(effect, plans.Fill | plans.WriteBack | plans.Watch)


def _releasing(index: int, release: Record, inputs: Values, defaults: Values, explain: Explain) -> Callable[..., None]:
    """No native call is made."""

    def call(*given: Any) -> None:
        values = (*given, *defaults[len(defaults) - len(inputs) + len(given) :])
        try:
            if values[index] is not None:
                inputs[index].lower(values[index])
            release(None, values, values)
        except Exception:
            explain(values)
            raise
        unread.raise_dropped()

    return call
