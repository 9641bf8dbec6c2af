"""Converters for values that leave C++: results, fields, and the arguments of callbacks."""

from __future__ import annotations

from dataclasses import dataclass, replace

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.types import Array, Indirect, Named, Signature, Type
from tfraw_codegen.lower import scalars
from tfraw_codegen.lower.catalog import BOX_ROLES, SPAN_ROLES, STRING_ROLES, VIEW_ROLES
from tfraw_codegen.lower.context import Context, hint_of
from tfraw_codegen.lower.plan import Result, Unsupported

NOTHING = Result(scalars.VOID, "$", "None", "None", "void")
ITSELF = Result(scalars.VOID, "$", "self", "_Self", "void")
_COPIED_ROLES = (*VIEW_ROLES, *SPAN_ROLES, "number", "status", "shared_ptr", "complex")


@dataclass(frozen=True)
class Origin:
    """Where a borrowed result lies."""

    parent: str = "None"  # Python source for its Ref.
    tag: str | None = None
    follows_self: bool = False  # It is read-only exactly if the receiver is.

    def view(self, key: str, const: bool) -> str:
        function = "_borrow_const" if const else "_borrow"
        if self.follows_self and not const:
            function = '(_borrow if _hasattr(self, "_w") else _borrow_const)'
        return f"{function}({key!r}, $, {self.parent}{f', {self.tag!r}' if self.tag else ''})"


def convert_result(context: Context, type_: Type, origin: Origin) -> Result:
    if isinstance(type_, Array):
        return _pointer(context, Indirect(type_.element, "*"), origin)
    if not isinstance(type_, Indirect):
        return _value(context, types.bare(type_), origin)
    return _pointer(context, type_, origin) if type_.sigil == "*" else _reference(context, type_.target, origin)


def _value(context: Context, type_: Type, origin: Origin) -> Result:
    role = context.catalog.role(type_)
    if type_ == types.VOID:
        return NOTHING
    if isinstance(type_, Named) and type_.is_enum:
        c_type = context.enum_type(type_)
        key = context.namer.key(type_)
        return Result(c_type, f"static_cast<{c_type.cpp}>($)", f"_enums[{key!r}][$]", hint_of(key), "number")
    if scalar := scalars.SCALARS["float"] if role == "number" else context.scalar(type_):
        return Result(scalar.c_type, f"static_cast<{scalar.c}>($)" if role else "$", "$", scalar.hint, "number")
    if not isinstance(type_, Named):
        raise Unsupported(f"no converter for {type_}")
    if role in (*STRING_ROLES, *VIEW_ROLES):
        return _string("tfraw::copy_string($)", binary=role.startswith("bytes"))
    if role == "status":
        key = context.mention(type_)
        cpp = "tfraw::null_if_ok($)"
        return Result(context.handle(type_), cpp, f"_status({key!r}, $)", hint_of(key), "status", "owned", True)
    if role == "status_or":
        inner = convert_result(context, type_.args[0], origin)
        return replace(inner, cpp=inner.cpp.replace("$", "tfraw::value_of($)"))
    if role == "unique_ptr":
        owned = _pointer(context, Indirect(_object(type_.args[0]), "*", owned=True), origin)
        return replace(owned, cpp=owned.cpp.replace("$", "($).release()"))
    if role in SPAN_ROLES:
        carrier = context.carrier(type_)
        return _owned(context, carrier, f"tfraw::copy_range<{carrier}>($)")
    record = context.catalog.record(type_)
    if record and not record.complete:
        raise Unsupported(f"{type_.name} is only declared")
    return _unboxed(context, type_, _owned(context, type_, f"new ({type_})($)"))


def _object(type_: Type) -> Named:
    if not isinstance(type_, Named) or type_.is_enum:
        raise Unsupported(f"no converter for an owning pointer to {type_}")
    return type_


def _string(cpp: str, binary: bool, nullable: bool = False) -> Result:
    py, hint = ("_binary($)", "bytes") if binary else ("_text($)", "str")
    return Result(scalars.STRING, cpp, py, hint, "string", "owned", nullable)


def _owned(context: Context, type_: Named, cpp: str, nullable: bool = False) -> Result:
    key = context.mention(type_)
    last = "_read_only($)" if type_.const else "$"
    hint = hint_of(key)
    return Result(context.handle(type_), cpp, f"_own({key!r}, $)", hint, "object", "owned", nullable, last)


def _unboxed(context: Context, box: Named, result: Result) -> Result:
    role = context.catalog.role(box)
    if role not in BOX_ROLES:
        return result
    if role == "complex":
        return replace(result, py_last="$._unbox()", hint="complex")
    parts = context.catalog.parts(box)
    hints = [convert_result(context, Indirect(types.with_const(part), "&"), Origin()).hint for part in parts]
    return replace(
        result, py_last="$._unbox()", hint=" | ".join(hints if role == "variant" else [*hints, "_MaybeNone"])
    )


def _reference(context: Context, target: Type, origin: Origin) -> Result:
    role = context.catalog.role(target)
    if isinstance(target, Array | Indirect):
        return convert_result(context, target, origin)
    if isinstance(target, Named) and role == "unique_ptr":
        borrowed = _pointer(context, Indirect(_object(target.args[0]), "*"), origin)
        return replace(borrowed, cpp=borrowed.cpp.replace("$", "($).get()"))
    if isinstance(target, Named) and role == "status_or":
        inner = _reference(context, types.with_const(target.args[0]), origin)
        return replace(inner, cpp=inner.cpp.replace("$", "tfraw::value_of($)"))
    is_plain = role in STRING_ROLES or context.scalar(target) is not None
    if role in _COPIED_ROLES or (is_plain and (target.const or origin.follows_self)):
        return _value(context, types.bare(target), origin)
    result = _pointer(context, Indirect(target, "*"), origin)
    address = f"const_cast<{result.type.cpp}>(std::addressof($))" if origin.follows_self else "std::addressof($)"
    result = replace(result, cpp=address, nullable=False)
    return _unboxed(context, target, result) if isinstance(target, Named) else result


def _pointer(context: Context, pointer: Indirect, origin: Origin) -> Result:
    target = pointer.target
    role = context.catalog.role(target)
    if target == types.with_const(types.CHAR):
        return _string("tfraw::copy_c_string($)", binary=False, nullable=True)
    if target.const and role in (*STRING_ROLES, *VIEW_ROLES):
        return _string("tfraw::copy_string_at($)", binary=str(role).startswith("bytes"), nullable=True)
    if isinstance(target, Signature):
        view = origin.view("Pointer", const=True)
        return Result(scalars.ADDRESS, "reinterpret_cast<void*>($)", view, "_p.Pointer", "pointer", "borrowed", True)
    if isinstance(target, Named) and not target.is_enum:
        if pointer.owned:
            return _owned(context, target, "$", nullable=True)
        key = context.mention(target)
        view = origin.view(key, target.const)
        return Result(context.handle(target), "$", view, hint_of(key), "object", "borrowed", nullable=True)
    c_type = context.raw_pointer(pointer)
    scalar = context.scalar(target)
    kind = scalar.pointer if scalar else "PointerPointer" if isinstance(target, Indirect) else "Pointer"
    return Result(c_type, "$", origin.view(kind, target.const), f"_p.{kind}", "pointer", "borrowed", nullable=True)
