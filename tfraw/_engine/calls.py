"""Makes a plan into a Python function of its positional arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfraw._engine import lifting, lowering, statuses
from tfraw._engine.effects import Step, step_of
from tfraw._engine.resolving import Resolve
from tfraw_ffi import drivers, failures, library, plans
from tfraw_ffi.routines import Routine, Values

Explain = Callable[[Values], None]


def function_of(plan: plans.Plan, path: str, skipped: int, explain: Explain, resolve: Resolve) -> Callable[..., Any]:
    inputs = tuple(lowering.input_of(parameter, resolve) for parameter in plan.parameters)
    defaults = tuple(lowering.default_value(each.default) for each in plan.parameters if each.default)
    steps = [step_of(effect, plan, path, resolve) for effect in plan.effects]
    if plan.effects and isinstance(plan.effects[0], plans.Release):
        return _releasing(plan.effects[0].input, steps[0], inputs, defaults, explain)

    lift = plan.result
    if steps and isinstance(lift, plans.Status):  # Watching can raise, which must not keep effects from being recorded.
        lift = lift.but(watched=False)
        steps.append(lambda result, values, held: result._tf_writable and statuses.watch(result))
    undone = [step_of(effect, plan, path, resolve) for effect in plan.effects_on_failure]

    def after_failure(values: Values, held: Values) -> None:
        for step in undone:
            step(None, values, held)

    output = lifting.output_of(lift, resolve)
    address, finish = library.address(plan.symbol), _finish(plan, steps)
    return drivers.prepare(
        Routine(address, plan.waits, skipped, inputs, defaults, output, finish, explain, after_failure)
    )


def _finish(plan: plans.Plan, steps: list[Step]) -> Callable[[Any, Values, Values], Any] | None:
    waits, is_boxed, pending = plan.waits, lifting.is_boxed(plan.result), failures.pending
    is_constructor = isinstance(plan.result, plans.Constructed)

    def finish(result: Any, values: Values, held: Values) -> Any:
        for step in steps:
            step(result, values, held)
        if waits and pending:
            failures.deliver()
        return result._unbox() if is_boxed else None if is_constructor else result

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
