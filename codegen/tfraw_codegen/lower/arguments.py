"""Converters for values that enter C++."""

from __future__ import annotations

from dataclasses import dataclass, replace

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.types import Array, Indirect, Named, Signature, Type
from tfraw_codegen.lower import c_types, callbacks
from tfraw_codegen.lower.c_types import CType
from tfraw_codegen.lower.context import Context
from tfraw_codegen.lower.naming import CALLBACK, KEEPER
from tfraw_codegen.lower.plan import Argument, LocalKind, Slot, Unsupported
from tfraw_codegen.roles import RECODED_ROLES, SPAN_ROLES, STRING_ROLES, SYNTHETIC_ROLES, VIEW_ROLES
from tfraw_ffi import plans
from tfraw_ffi.plans import Effect, Passing

_PASSED_AS_VALUES = (*STRING_ROLES, *VIEW_ROLES, *SPAN_ROLES, "number")
_COMPLEX_DTYPES = {"float": "complex64", "double": "complex128"}
_ARRAYS = (plans.CText, plans.Numbers, plans.Object, plans.Convertible, plans.Fillable, plans.Structs, plans.Slots)


@dataclass(frozen=True)
class Site:
    """One parameter, and what is known about its use. Inputs are named by their positions."""

    name: str  # In Python, and of the C++ local.
    index: int
    nullable: bool = False
    stored: bool = False  # The callee keeps a pointer to it.
    freed: bool = False  # The callee gives this raw memory back to its allocator.
    count: int | None = None  # What says how many elements are used.
    is_array: bool = False  # That holds even for a pointer to a class.
    extent: int | None = None  # How many elements its declaration says that it has.
    parent: int | None = None  # What borrowed out-values lie in.
    new_owner: int | None = None  # What has it afterwards, if C++ takes it over.


def convert_argument(context: Context, type_: Type, site: Site) -> Argument:
    type_ = types.bare(type_)
    if not isinstance(type_, Indirect):
        return _value(context, type_, site)
    target, role = type_.target, context.catalog.role(type_.target)
    if isinstance(target, Array):
        return _rows(context, type_, target, site)
    if type_.sigil == "&&":
        argument = _value(context, types.bare(target), site)
        return replace(argument, handing="copied") if argument.handing == "plain" else argument
    if type_.sigil == "&" and target.const and not (site.stored and role in STRING_ROLES):
        if isinstance(target, Named) and role == "unique_ptr":
            return _lent(context, target, site)
        if role in _PASSED_AS_VALUES or isinstance(target, Indirect | types.Builtin) or context.scalar(target):
            return replace(convert_argument(context, target, site), handing="const")
    site = site if type_.sigil == "*" else replace(site, is_array=False)
    if isinstance(target, Named) and role == "complex" and type_.sigil == "*" and not type_.owned:
        passing = plans.Structs(context.namer.key(target), not target.const, _COMPLEX_DTYPES.get(str(target.args[0])))
        argument = _array(site, context.handle(target), passing)
    else:
        argument = _pointer(context, Indirect(target, "*", type_.owned), site)
    if type_.sigil == "*":
        is_sized = site.extent and isinstance(argument.passing, _ARRAYS) and argument.local == "as is"
        return replace(argument, nullable=site.nullable, extent=site.extent if is_sized else None)
    if isinstance(target, Signature):
        return replace(argument, local="array", local_type=Indirect(target, "*"))
    return replace(argument, handing="plain") if role == "unique_ptr" else _dereferenced(argument, target)


def _rows(context: Context, type_: Indirect, array: Array, site: Site) -> Argument:
    """A reference to an array, or an array of arrays: all the elements, in one run."""
    is_pointer = type_.sigil == "*"
    if array.length is None or (is_pointer and site.count is not None and not site.extent):
        raise Unsupported(f"the length of its array of {array} cannot be checked")
    extent = array.length * (site.extent or 1)
    argument = convert_argument(context, Indirect(array.innermost, "*"), replace(site, extent=extent, count=None))
    if argument.local != "as is":
        raise Unsupported(f"no converter for {type_}")
    return replace(argument, local="rows" if is_pointer else "array", local_type=Indirect(array, "*"))


def _dereferenced(argument: Argument, target: Type) -> Argument:
    return replace(argument, local="reference", local_type=target)


def _address(site: Site, c_type: CType, passing: Passing, *effects: Effect) -> Argument:
    return Argument(site.name, passing, (Slot(site.name, c_type),), ownership="borrowed", effects=effects)


def _array(site: Site, c_type: CType, passing: Passing, *effects: Effect) -> Argument:
    return replace(_address(site, c_type, passing, *effects), count=site.count)


def _value(context: Context, type_: Type, site: Site) -> Argument:
    role = context.catalog.role(type_)
    if number := context.number(type_):
        passing, c_type = number
        return Argument(site.name, passing, (Slot(site.name, c_type),), "cast", type_)
    if isinstance(type_, Indirect):
        return convert_argument(context, type_, site)
    if not isinstance(type_, Named):
        raise Unsupported(f"no converter for {type_}")
    if type_.name in (CALLBACK, KEEPER):
        return callbacks.callback_argument(context, type_, site.name)
    if role in (*STRING_ROLES, *VIEW_ROLES):
        slots = (Slot(site.name, c_types.TEXT), Slot(f"{site.name}_size", c_types.SIZE, "size"))
        if role == "wide_view" and site.stored:
            raise Unsupported("it would keep a view of a string that exists only during the call")
        local: LocalKind = "decoded" if role in RECODED_ROLES else "string"
        return Argument(site.name, plans.Text(role == "path"), slots, local, type_, "moved", "borrowed")
    if role in SPAN_ROLES:
        return _span(context, type_, site)
    if role == "unique_ptr":
        moved = _pointer(context, Indirect(type_.args[0], "*", owned=True), site)
        return replace(moved, local="unique", local_type=type_, handing="moved", nullable=site.nullable)
    if context.catalog.is_copyable(type_):
        return _dereferenced(_object(context, types.with_const(type_), site), types.with_const(type_))
    emptied = _dereferenced(_object(context, type_, site, writes_back=False), type_)
    effect = plans.MoveContents(site.index, site.new_owner) if role else plans.Consume(site.index)
    return replace(emptied, handing="moved", effects=(effect,))


def _span(context: Context, span: Named, site: Site) -> Argument:
    read_only = span.args[0].const or context.catalog.role(span) == "initializer_list"
    carrier = types.with_const(context.carrier(span), read_only)
    argument = replace(_object(context, carrier, site), local="span", local_type=span)
    if site.stored and read_only:
        return replace(argument, passing=plans.Convertible(context.namer.key(carrier), own_copy=True))
    return argument


def _lent(context: Context, smart: Named, site: Site) -> Argument:
    """A `const unique_ptr<T>&`, which only shows the object."""
    argument = _pointer(context, Indirect(smart.args[0], "*"), site)
    return replace(argument, local="lent", local_type=types.bare(smart), handing="const")


def _pointer(context: Context, pointer: Indirect, site: Site) -> Argument:
    target = pointer.target
    if isinstance(target, Signature):
        return _address(site, *callbacks.function_pointer(context, target))
    if isinstance(target, Named) and context.catalog.role(target) == "unique_ptr" and not target.const:
        return _out_unique(context, target, site)
    if isinstance(target, Named) and not target.is_enum:
        if pointer.owned:
            return _moved(context, target, site)
        if (site.count is not None or site.extent) and _is_c_struct(context, target):
            return _array(site, context.handle(target), plans.Structs(context.namer.key(target), not target.const))
        argument = _object(context, target, site)
        is_array = site.is_array and context.catalog.role(target) in (None, *STRING_ROLES)
        return replace(argument, count=site.count) if is_array else argument
    if isinstance(target, Indirect):
        return _slots(context, pointer, target, site)
    c_type = context.raw_pointer(pointer)
    if c_type == c_types.TEXT:
        return _array(site, c_type, plans.CText())
    if scalar := context.scalar(target):
        return _array(
            site, c_type, plans.Numbers(scalar.pointer, not target.const, (target.const and scalar.encoding) or None)
        )
    return (_address if site.freed else _array)(site, c_type, plans.Memory(not target.const, site.freed))


def _object(context: Context, target: Named, site: Site, writes_back: bool = True) -> Argument:
    c_type, key, writable = context.handle(target), context.namer.key(target), not target.const
    role = context.catalog.role(target)
    if not (role in (*SYNTHETIC_ROLES, *STRING_ROLES) if writable else context.converts(types.bare(target))):
        is_status = role == "status" or context.catalog.rule(target).is_status
        effects = [plans.Watch(site.index)] if is_status and writable else []
        return _address(site, c_type, plans.Object(key, writable), *effects)
    if target.const and role == "shared_ptr":
        return _address(site, c_type, plans.Convertible(key, may_be_empty=site.nullable))
    if target.const or not writes_back or site.stored or role == "function":
        return _address(site, c_type, plans.Convertible(key, writable))
    return _address(site, c_type, plans.Fillable(key), plans.WriteBack(site.index))


def _is_c_struct(context: Context, type_: Named) -> bool:
    record = context.catalog.record(type_)
    return record is not None and bool(record.variables) and not (record.functions or record.bases)


def _moved(context: Context, target: Named, site: Site) -> Argument:
    c_type, passing = context.handle(target), plans.Object(context.namer.key(target), writable=True, taken=True)
    return replace(_address(site, c_type, passing, plans.Move(site.index, site.new_owner)), ownership="moved")


def _slots(context: Context, pointer: Indirect, slot: Indirect, site: Site) -> Argument:
    """A `T**`: an array of pointers going in, or places that the call fills."""
    c_type = context.raw_pointer(pointer)
    passing = plans.Slots(None if isinstance(slot.target, Indirect) else c_type.class_key, slot.target.const)
    if slot.const:
        return _array(site, c_type, passing)
    argument = _array(site, c_type, passing, plans.Fill(site.index, slot.owned, None if slot.owned else site.parent))
    return replace(argument, ownership="owned") if slot.owned else argument


def _out_unique(context: Context, smart: Named, site: Site) -> Argument:
    if context.catalog.has_own_deleter(smart):
        raise Unsupported(f"Python could not call the deleter of the {smart} that it fills")
    slot = Indirect(smart.args[0], "*", owned=True)
    argument = _slots(context, Indirect(slot, "*"), slot, site)
    return replace(argument, local="received", local_type=smart, handing="address")
