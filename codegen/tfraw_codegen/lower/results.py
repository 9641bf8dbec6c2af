"""Converters for values that leave C++: results, fields, and the arguments of callbacks."""

from __future__ import annotations

from dataclasses import dataclass, replace

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.types import Array, Indirect, Named, Signature, Type
from tfraw_codegen.lower import c_types
from tfraw_codegen.lower.context import Context
from tfraw_codegen.lower.plan import Result, Step, StepKind, Unsupported
from tfraw_codegen.roles import BOX_ROLES, RECODED_ROLES, ROLES, SPAN_ROLES, STRING_ROLES, TIME_ROLES, VIEW_ROLES
from tfraw_ffi import plans

NOTHING = Result(plans.Nothing(), c_types.VOID)
ITSELF = Result(plans.Itself(), c_types.VOID)
_COPIED_ROLES = (*VIEW_ROLES, *SPAN_ROLES, "number", "status", "shared_ptr", "weak_ptr", "complex", *TIME_ROLES)
_PYTHON_VALUES = {
    "complex": plans.Box((), python="complex"),
    "duration": plans.Box((), python="timedelta"),
    "time_point": plans.Box((), python="timedelta"),
    "wall_time": plans.Box((), python="datetime"),
}


@dataclass(frozen=True)
class Origin:
    """Where a borrowed result lies."""

    parent: int | None = None
    tag: str | None = None
    follows_self: bool = False  # It is read-only exactly if the receiver is.

    def view(self, key: str, const: bool, raw: bool = False) -> plans.View:
        if const:
            return plans.View(key, self.parent, self.tag, "const", raw)
        return plans.View(key, self.parent, self.tag, "as receiver" if self.follows_self else "mutable", raw)


def convert_result(context: Context, type_: Type, origin: Origin) -> Result:
    if isinstance(type_, Array):
        return _array(context, type_, origin)
    if not isinstance(type_, Indirect):
        return _value(context, types.bare(type_), origin)
    if type_.sigil == "&&":  # What it refers to is about to end.
        return convert_result(context, type_.target, origin)
    return _pointer(context, type_, origin) if type_.sigil == "*" else _reference(context, type_.target, origin)


def after_step(kind: StepKind, result: Result) -> Result:
    """The same result, of a value that first takes one more step."""
    return replace(result, steps=(Step(kind), *result.steps))


def _array(context: Context, array: Array, origin: Origin) -> Result:
    """All its elements, in one run."""
    element = array.innermost
    if array.element == types.with_const(types.CHAR) and array.size:
        return after_step("text in array", _string("copy string", binary=False, nullable=True))
    if context.catalog.role(element):
        raise Unsupported(f"no converter for a whole array of {element}")
    if len(array.sizes) > 1 and element == types.with_const(types.CHAR):
        element = types.Builtin("signed char", const=True)  # It is not one string.
    result = _pointer(context, Indirect(element, "*"), origin)
    if not isinstance(result.lift, plans.View):
        return result
    lift = result.lift.but(length=array.length, is_text=array.element == types.CHAR)
    return replace(result, lift=lift, steps=(Step("reinterpret", result.type),))


def _value(context: Context, type_: Type, origin: Origin) -> Result:
    role = context.catalog.role(type_)
    if type_ == types.VOID:
        return NOTHING
    if number := context.number(type_):
        lift, c_type = number
        return Result(lift, c_type, (Step("cast", c_type),) if isinstance(type_, Named) else ())
    if not isinstance(type_, Named):
        raise Unsupported(f"no converter for {type_}")
    if role in (*STRING_ROLES, *VIEW_ROLES):
        text = _string("copy string", ROLES[role].binary, is_path=role == "path")
        return after_step("encode", text) if role in RECODED_ROLES else text
    if role == "status":
        return Result(plans.Status(context.mention(type_)), context.handle(type_), (Step("null if ok"),), nullable=True)
    if role == "status_or":
        return after_step("value of", convert_result(context, type_.args[0], origin))
    if role == "unique_ptr" and context.catalog.has_own_deleter(type_):  # A shared_ptr takes that along.
        shared = _value(context, Named("std::shared_ptr", (_object(type_.args[0]),)), origin)
        return replace(shared, steps=(Step("construct", Named("std::shared_ptr", type_.args[:1])), *shared.steps))
    if role == "unique_ptr":
        return after_step("release", _pointer(context, Indirect(_object(type_.args[0]), "*", owned=True), origin))
    if role in SPAN_ROLES:
        carrier = context.carrier(type_)
        copy = _owned(context, carrier, Step("copy range", carrier))
        return replace(copy, lift=copy.lift.but(const=True))  # A write to the copy would be lost.
    record = context.catalog.record(type_)
    if record and not record.complete:
        raise Unsupported(f"{type_.name} is only declared")
    return _unboxed(context, type_, _owned(context, type_, Step("new copy", type_)))


def _object(type_: Type) -> Named:
    if not isinstance(type_, Named) or type_.is_enum:
        raise Unsupported(f"no converter for an owning pointer to {type_}")
    return type_


def _string(copy: StepKind, binary: bool, nullable: bool = False, is_path: bool = False) -> Result:
    return Result(plans.String(binary, is_path), c_types.STRING, (Step(copy),), nullable)


def _owned(context: Context, type_: Named, *steps: Step) -> Result:
    return Result(plans.Owner(context.mention(type_), type_.const), context.handle(type_), steps)


def _unboxed(context: Context, type_: Named, result: Result) -> Result:
    role = context.catalog.role(type_)
    if role not in BOX_ROLES:
        return result
    if role in _PYTHON_VALUES:
        return replace(result, lift=result.lift.but(box=_PYTHON_VALUES[role]))
    parts = context.catalog.parts(type_)
    contents = tuple(convert_result(context, types.const_ref(part), Origin()).lift for part in parts)
    return replace(result, lift=result.lift.but(box=plans.Box(contents, role != "variant")))


def _reference(context: Context, target: Type, origin: Origin) -> Result:
    role = context.catalog.role(target)
    if isinstance(target, Array | Indirect):
        return convert_result(context, target, origin)
    if isinstance(target, Named) and role == "unique_ptr":
        return after_step("get", _pointer(context, Indirect(_object(target.args[0]), "*"), origin))
    if isinstance(target, Named) and role == "status_or":
        return after_step("value of", _reference(context, types.with_const(target.args[0]), origin))
    is_plain = role in STRING_ROLES or isinstance(target, types.Builtin) or context.scalar(target) is not None
    if role in _COPIED_ROLES or (is_plain and (target.const or origin.follows_self)):
        return _value(context, types.bare(target), origin)
    result = _pointer(context, Indirect(target, "*"), origin)
    address = Step("mutable address", result.type) if origin.follows_self else Step("address")
    result = replace(result, steps=(address,), nullable=False)
    return _unboxed(context, target, result) if isinstance(target, Named) else result


def _pointer(context: Context, pointer: Indirect, origin: Origin) -> Result:
    target = pointer.target
    role = context.catalog.role(target)
    if target == types.with_const(types.CHAR):
        return _string("copy c string", binary=False, nullable=True)
    is_wide = isinstance(target, types.Builtin) and (wide := context.scalar(target)) and wide.encoding
    if target.const and (is_wide or role in RECODED_ROLES):
        return _string("copy encoded at", binary=False, nullable=True, is_path=role == "path")
    if target.const and role in (*STRING_ROLES, *VIEW_ROLES):
        return _string("copy string at", ROLES[role].binary, nullable=True)
    if isinstance(target, Signature):
        return Result(origin.view("Pointer", True, raw=True), c_types.ADDRESS, (Step("erase type"),), nullable=True)
    if isinstance(target, Named) and not target.is_enum:
        if pointer.owned:
            return replace(_owned(context, target), nullable=True)
        return Result(origin.view(context.mention(target), target.const), context.handle(target), nullable=True)
    c_type = context.raw_pointer(pointer)
    scalar = context.scalar(target)
    kind = scalar.pointer if scalar else "PointerPointer" if isinstance(target, Indirect) else "Pointer"
    return Result(origin.view(kind, target.const, raw=True), c_type, nullable=True)
