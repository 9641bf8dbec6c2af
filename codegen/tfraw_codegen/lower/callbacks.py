"""Converters for calls in the other direction: C++ calls a C function pointer, behind which Python may stand."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.types import Indirect, Named, Signature, Type
from tfraw_codegen.lower import c_types
from tfraw_codegen.lower.c_types import CFunction, Crossing, CType, Ownership
from tfraw_codegen.lower.code import Code, Operand, read_code
from tfraw_codegen.lower.context import Context
from tfraw_codegen.lower.naming import KEEPER
from tfraw_codegen.lower.plan import Argument, Closure, Result, Slot, Step, Unsupported
from tfraw_codegen.lower.results import Origin, after_step, convert_result
from tfraw_codegen.roles import RECODED_ROLES, STRING_ROLES
from tfraw_ffi import plans

_DURING_THE_CALL = Origin(plans.CALLBACK)
_KEEPER_SLOTS = (Slot("context", c_types.ADDRESS, "context"), Slot("release", c_types.RELEASE, "release"))


@dataclass(frozen=True)
class _Reply:
    """How a callback's result travels in."""

    passing: plans.Reply
    type: CType
    steps: tuple[Step, ...] = ()
    ownership: Ownership = "value"
    nullable: bool = False

    @property
    def crossing(self) -> Crossing:
        return Crossing(self.type, self.ownership)


def callback_argument(context: Context, type_: Named, name: str) -> Argument:
    if type_.name == KEEPER:
        return Argument(name, plans.Context(), _KEEPER_SLOTS, "keeper", ownership="moved")

    (signature,) = type_.args
    assert isinstance(signature, Signature)
    lifts = tuple(_lifted(context, param) for param in signature.params)
    reply, reports = _reply(context, signature.result), tuple(_reports(context, signature))
    params = (Crossing(c_types.ADDRESS, "borrowed"), *_crossings(lifts), Crossing(c_types.ERROR_SLOT, "owned"))
    carried = context.catalog.role(signature.result) in ("status", "status_or") or bool(reports)
    steps = None if reply.type == c_types.VOID else reply.steps
    owed = _owed_closure(context, signature)
    return Argument(
        name=name,
        passing=plans.Callback(tuple(lift.lift for lift in lifts), reply.passing, reply.nullable, carried),
        slots=(Slot(name, CFunction(reply.crossing, params)), *_KEEPER_SLOTS),
        local="closure",
        handing="moved",
        closure=Closure(signature, lifts, steps, reports, owed, _fills_last(context, signature), carried),
    )


def _owed_closure(context: Context, signature: Signature) -> int | None:
    """The position of a closure or a `done` that the callback is handed to run, with no other way to answer."""
    role = context.catalog.role
    for index, param in enumerate(signature.params if signature.result == types.VOID else ()):
        target = types.referent(param)
        inner = target.args[0] if isinstance(target, Named) and role(target) == "function" else None
        if isinstance(inner, Signature) and inner.result == types.VOID and not types.is_pointer(param):
            taken = [None if types.is_pointer(each) else role(types.referent(each)) for each in inner.params]
            if taken in ([], ["status"]):
                return index
    return None


def _fills_last(context: Context, signature: Signature) -> bool:
    last = signature.params[-1] if signature.params else None
    if context.catalog.role(signature.result) != "status" or not isinstance(last, Indirect) or last.sigil != "*":
        return False
    slot = last.target
    is_pointer = isinstance(slot, Indirect) and isinstance(slot.target, Named)
    return not slot.const and (is_pointer or context.catalog.role(slot) == "unique_ptr")


def _reports(context: Context, signature: Signature) -> Iterator[Code]:
    """Statements that put a failure into the arguments that the rules say can take one."""
    for index, param in enumerate(signature.params):
        if isinstance(param, Indirect) and isinstance(param.target, Named) and not param.target.const:
            operands = {"self": Operand(index, pointee=param.sigil == "*"), "failure": Operand("failure")}
            if report := read_code(context.catalog.rule(param.target).on_failure or "", operands):
                yield report


def function_pointer(context: Context, signature: Signature) -> tuple[CFunction, plans.Callback]:
    """A plain C function pointer, whose parameters cross unchanged."""
    if not all(
        isinstance(t, Indirect) or t == types.VOID or context.scalar(t) for t in (signature.result, *signature.params)
    ):
        raise Unsupported(f"the function pointer {signature} passes an object by value")
    lifts = tuple(_lifted_as_is(context, param) for param in signature.params)
    reply = _reply(context, signature.result)
    passing = plans.Callback(tuple(lift.lift for lift in lifts), reply.passing, reply.nullable, plain=True)
    return CFunction(reply.crossing, _crossings(lifts), signature), passing


def _lifted(context: Context, param: Type) -> Result:
    if isinstance(param, Indirect) and param.sigil == "&&":
        return after_step("move", convert_result(context, param.target, _DURING_THE_CALL))
    target = param.target if isinstance(param, Indirect) and param.sigil == "*" else None
    is_unique = isinstance(target, Named) and not target.const and context.catalog.role(target) == "unique_ptr"
    if is_unique and isinstance(target, Named):
        pointers = Indirect(Indirect(target.args[0], "*"), "*")
        slot = after_step("emptied slot", convert_result(context, pointers, _DURING_THE_CALL))
        if not context.catalog.record(target):
            return slot
        own = context.handle(target)  # It has a class of its own, and C knows it as that.
        return replace(slot, type=own, steps=(*slot.steps, Step("reinterpret", own)))
    result = convert_result(context, param, _DURING_THE_CALL)
    if context.catalog.role(types.referent(param)) == "status_or":
        raise Unsupported("a callback takes a StatusOr")
    if isinstance(result.lift, plans.Status):  # It would raise another callback's exception, and this one never run.
        return replace(result, lift=result.lift.but(watched=False))
    return result


def _lifted_as_is(context: Context, param: Type) -> Result:
    if param == Indirect(types.with_const(types.CHAR), "*"):
        return Result(plans.CText(), c_types.TEXT)
    lift = convert_result(
        context, Indirect(param.target, "*") if isinstance(param, Indirect) else param, _DURING_THE_CALL
    )
    if lift.kind == "string":
        raise Unsupported(f"a function pointer takes {param}")
    return lift


def _reply(context: Context, type_: Type) -> _Reply:
    type_ = types.bare(type_)
    role = context.catalog.role(type_)
    if type_ == types.VOID:
        return _Reply(plans.Nothing(), c_types.VOID)
    if (scalar := context.scalar(type_)) and (number := context.number(type_)):
        return _Reply(plans.Number(scalar.name), number[1], (Step("cast", type_),))
    if isinstance(type_, Indirect) and type_.sigil == "*":
        if not isinstance(type_.target, Named) or type_.target.is_enum:
            return _Reply(plans.Memory(), context.raw_pointer(type_), (), "borrowed", nullable=True)
        passing = plans.Object(context.mention(type_.target), writable=type_.owned, taken=type_.owned)
        return _Reply(passing, context.handle(type_.target), (), "moved" if type_.owned else "borrowed", nullable=True)
    if not isinstance(type_, Named):
        raise Unsupported(f"a callback returns {type_}")
    if role in STRING_ROLES and role in RECODED_ROLES:
        steps = (Step("take string", types.STRING), Step("decode", type_))
        return _Reply(plans.Text(role == "path"), c_types.STRING, steps, "moved")
    if role in STRING_ROLES:
        return _Reply(plans.Text(), c_types.STRING, (Step("take string", type_),), "moved")
    if role == "status_or":
        return _reply(context, type_.args[0])
    if role == "unique_ptr":
        return replace(_reply(context, Indirect(type_.args[0], "*", owned=True)), steps=(Step("construct", type_),))
    key, taken = context.mention(type_), (Step("take"),)
    if not context.catalog.is_copyable(type_):
        return _Reply(plans.Object(key, writable=True, taken=True), context.handle(type_), taken, "moved")
    copy = plans.Copy(key, converts=role != "status" and context.converts(type_))
    return _Reply(copy, context.handle(type_), taken, "moved", nullable=role == "status")


def _crossings(lifts: tuple[Result, ...]) -> tuple[Crossing, ...]:
    return tuple(Crossing(lift.type, lift.ownership) for lift in lifts)
