"""Makes a plan into a Python function of its positional arguments."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any

from tfraw._engine import lifting, loans, lowering, statuses
from tfraw._engine.effects import Step, ref_step_of, step_of
from tfraw._engine.resolving import Resolve
from tfraw_ffi import drivers, library, plans
from tfraw_ffi.routines import Input, Routine, Values

Explain = Callable[[Values], None]
_ACCESSOR = re.compile(r"\._*(?i:at|get(item)?|find|look_?up|front|back|first|last|data|mutable)(?![a-z])\w*$")


def function_of(plan: plans.Plan, path: str, skipped: int, explain: Explain, resolve: Resolve) -> Callable[..., Any]:
    inputs = [lowering.input_of(parameter, resolve) for parameter in plan.parameters]
    defaults = tuple(lowering.default_value(each.default) for each in plan.parameters if each.default)

    def steps_of(effects: Iterable[plans.Effect]) -> list[Step]:
        return [step_of(effect, plan, path, resolve) for effect in effects if not isinstance(effect, plans.Lend)]

    if plan.effects and isinstance(plan.effects[0], plans.Release):
        return _releasing(plan.effects[0].input, steps_of(plan.effects)[0], inputs, defaults, explain)
    before, steps = _around(plan, inputs, steps_of)
    lift, undone = plan.result, steps_of(plan.effects_on_failure)
    if steps and isinstance(lift, plans.Status):  # Watching can raise, which must not keep effects from being recorded.
        lift = lift.but(watched=False)
        steps.append(lambda result, values, held: result._tf_writable and statuses.watch(result))

    def after_failure(values: Values, held: Values) -> None:
        for step in undone:
            step(None, values, held)

    output, address = lifting.output_of(lift, resolve), library.address(plan.symbol)
    hooks = (_finish(plan, steps), explain, after_failure)
    manners = (plan.calls_back, isinstance(plan.result, plans.View) and bool(_ACCESSOR.search(path)))
    routine = Routine(address, plan.waits, skipped, tuple(inputs), defaults, output, *hooks, *manners, before)
    ref_steps = tuple(filter(None, (ref_step_of(effect, plan, path) for effect in plan.effects)))
    is_all = len(ref_steps) == len(steps) and not lifting.is_boxed(plan.result)
    function = drivers.prepare(routine._replace(ref_steps=ref_steps) if is_all else routine)
    wrap = _wrapper_of(plan, resolve)
    return wrap(function, plan, path) if wrap else function


def _wrapper_of(plan: plans.Plan, resolve: Resolve) -> Callable[..., Callable[..., Any]] | None:
    """A mixin has `_wrap_call` if what a value converts to depends on the call's other arguments."""
    converted = (each.passing.cls for each in plan.parameters if isinstance(each.passing, plans.Convertible))
    return next(filter(None, (getattr(resolve(key), "_wrap_call", None) for key in converted)), None)


def _around(
    plan: plans.Plan, inputs: list[Input], steps_of: Callable[[Iterable[plans.Effect]], list[Step]]
) -> tuple[Callable[..., None] | None, list[Step]]:
    """What runs before the call, and the steps after it. A loan also changes the input of its callback."""
    loan = next((effect for effect in plan.effects if isinstance(effect, plans.Lend)), None)
    if loan is None:
        return None, steps_of(plan.effects)
    if loan.is_freed:
        return loans.until_freed(inputs, loan.until, loan.input), steps_of(plan.effects)
    if loan.until_dropped:
        lent = [effect.input for effect in plan.effects if isinstance(effect, plans.Lend)]
        return loans.until_dropped(inputs, loan.until, lent), steps_of(plan.effects)
    # A call with no result of its own fills its outputs later.
    late = [effect for effect in plan.effects if plan.result == plans.Nothing() and _reads_an_output(effect, plan)]
    before, after = loans.until_done(inputs, loan.until, steps_of(late))
    return before, [*steps_of(effect for effect in plan.effects if effect not in late), after]


def _reads_an_output(effect: plans.Effect, plan: plans.Plan) -> bool:
    if isinstance(effect, plans.Hold | plans.Inherit):
        return effect.holder != plans.RESULT and isinstance(plan.parameters[effect.holder].passing, plans.Slots)
    return isinstance(effect, plans.Fill | plans.WriteBack | plans.Watch)


def _finish(plan: plans.Plan, steps: list[Step]) -> Callable[[Any, Values, Values], Any] | None:
    is_boxed = lifting.is_boxed(plan.result)

    def finish(result: Any, values: Values, held: Values) -> Any:
        for step in steps:
            step(result, values, held)
        return result._unbox() if is_boxed else result

    return finish if steps or is_boxed else None


def _releasing(index: int, release: Step, inputs: Values, defaults: Values, explain: Explain) -> Callable[..., None]:
    """No native call is made."""

    def call(*given: Any) -> None:
        values = (*given, *defaults[len(defaults) - len(inputs) + len(given) :])
        try:
            if values[index] is not None:
                inputs[index].lower(values[index])
            release(None, values, ())
        except Exception:
            explain(values)
            raise

    return call
