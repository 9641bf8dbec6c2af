"""Says whether a call changes its object or gives a new one. In a chain of calls the two look alike."""

from __future__ import annotations

from tfraw_codegen.cpp.declarations import Function
from tfraw_codegen.cpp.types import is_pointer
from tfraw_codegen.lower.plan import Call
from tfraw_ffi import plans

_CHANGES = {"setter", "changes_object"}


def mutation_note(call: Call) -> str:
    match call.result.lift:
        case plans.Itself():
            return "Given a value, it changes this object and returns it, so calls can be chained."
        case plans.View(chained=True) if _is_fluent(call):
            return (
                "Changes this object. The result is not a copy: as a rule it is this object, so calls can be chained."
            )
        case plans.Nothing() if call.receiver and not call.leaves_receiver and call.named_as & _CHANGES:
            return "Changes this object, and returns nothing."
        case plans.Owner(cls, box=None) if call.receiver and cls == call.owner:
            if call.leaves_receiver:
                return f"Returns a new {cls} and leaves this object as it is, so use the result."
            return f"Returns a new {cls}, not this object."
        case plans.Owner(cls, box=None) if call.kind == "static" and f"{cls}.".startswith(f"{call.owner}."):
            return f"Returns a new {cls}."
    return ""


def _is_fluent(call: Call) -> bool:
    """As opposed to a way to another object of its class, such as the next node."""
    if "accessor" in call.named_as or not isinstance(call.declared, Function):
        return False
    return bool(call.named_as & _CHANGES) or not is_pointer(call.declared.result)
