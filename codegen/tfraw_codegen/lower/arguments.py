"""Converters for values that enter C++."""

from __future__ import annotations

from dataclasses import dataclass, replace

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.types import Indirect, Named, Signature, Type
from tfraw_codegen.lower import callbacks, scalars
from tfraw_codegen.lower.catalog import SPAN_ROLES, STRING_ROLES, SYNTHETIC_ROLES, VIEW_ROLES
from tfraw_codegen.lower.context import Context, hint_of, input_hint_of
from tfraw_codegen.lower.naming import CALLBACK, KEEPER
from tfraw_codegen.lower.plan import Argument, CType, Slot, Unsupported
from tfraw_ffi.names import ref_slot

_PASSED_AS_VALUES = (*STRING_ROLES, *VIEW_ROLES, *SPAN_ROLES, "number")


@dataclass(frozen=True)
class Site:
    """One parameter, and what is known about its use."""

    name: str  # In Python, and of the C++ local.
    local: str  # The Python local that holds its converted value.
    nullable: bool = False
    stored: bool = False  # The callee keeps a pointer to it.
    freed: bool = False  # The callee gives this raw memory back to its allocator.
    count: str | None = None  # The parameter that says how many elements are used.
    parent: str = "None"  # Python source for the Ref that borrowed out-values lie in.

    @property
    def slot(self) -> str:
        return f"c_{self.name}"


def convert_argument(context: Context, type_: Type, site: Site) -> Argument:
    argument = _convert(context, types.bare(type_), site)
    if not argument.nullable:
        return argument
    empty = "_NO_TEXT" if argument.slots[0].type == scalars.TEXT else "0"
    setup = argument.py_setup.replace(" = ", f" = {empty} if {site.name} is None else ", 1)
    return replace(argument, py_setup=setup, accepts=f"{argument.accepts}?", hint=f"{argument.hint} | None")


def _convert(context: Context, type_: Type, site: Site) -> Argument:
    if not isinstance(type_, Indirect):
        return _value(context, type_, site)
    target, role = type_.target, context.catalog.role(type_.target)
    if type_.sigil == "&&":
        argument = _value(context, types.bare(target), site)
        is_lvalue = argument.cpp_value == site.name
        return replace(argument, cpp_value=f"tfraw::copy_of({site.name})") if is_lvalue else argument
    if type_.sigil == "&" and target.const and not (site.stored and role in STRING_ROLES):
        if isinstance(target, Named) and role == "unique_ptr":
            return _lent(context, target, site)
        if role in _PASSED_AS_VALUES or isinstance(target, Indirect) or context.scalar(target):
            return replace(_convert(context, types.bare(target), site), cpp_value=f"std::as_const({site.name})")
    argument = _pointer(context, Indirect(target, "*", type_.owned), site)
    if type_.sigil == "*":
        return replace(argument, nullable=site.nullable)
    if role == "unique_ptr":
        return replace(argument, cpp_value=site.name)
    return _dereferenced(argument, target, site)


def _dereferenced(argument: Argument, target: Type, site: Site) -> Argument:
    return replace(argument, cpp_setup=f'{target}& {site.name} = *TFRAW_NOT_NULL({site.slot}, "{site.name}");')


def _single(site: Site, c_type: CType, conversion: str, accepts: str, hint: str, cpp_setup: str = "") -> Argument:
    """An argument of one slot. `conversion` is Python source, or empty if cffi takes the value as it is."""
    return Argument(
        name=site.name,
        slots=(Slot(site.name, c_type),),
        cpp_setup=cpp_setup or f"auto {site.name} = {site.slot};",
        cpp_value=site.name,
        py_setup=f"{site.local} = {conversion}" if conversion else "",
        py_values=(site.local if conversion else site.name,),
        accepts=accepts,
        hint=hint,
        ownership="borrowed" if c_type.code in "ps" else "value",
    )


def _value(context: Context, type_: Type, site: Site) -> Argument:
    role = context.catalog.role(type_)
    cast = f"auto {site.name} = static_cast<{type_}>({site.slot});"
    if isinstance(type_, Named) and type_.is_enum:
        c_type = context.enum_type(type_)
        return _single(site, c_type, "", f"enum {c_type.class_key}", "int", cast)
    if scalar := scalars.SCALARS["float"] if role == "number" else context.scalar(type_):
        return _single(site, scalar.c_type, "", "float16" if role else scalar.name, scalar.hint, cast)
    if isinstance(type_, Indirect):
        return _convert(context, type_, site)
    if not isinstance(type_, Named):
        raise Unsupported(f"no converter for {type_}")
    if type_.name in (CALLBACK, KEEPER):
        return callbacks.callback_argument(context, type_, site.name, site.local)
    if role in (*STRING_ROLES, *VIEW_ROLES):
        return _string(type_, site)
    if role in SPAN_ROLES:
        return _span(context, type_, site)
    if role == "unique_ptr":
        moved = _pointer(context, Indirect(type_.args[0], "*", owned=True), site)
        setup = f"{type_} {site.name}({site.slot});"
        return replace(moved, cpp_setup=setup, cpp_value=f"std::move({site.name})", nullable=site.nullable)
    if context.catalog.is_copyable(type_):
        return _dereferenced(_object(context, types.with_const(type_), site), types.with_const(type_), site)
    emptied = _dereferenced(_object(context, type_, site, writes_back=False), type_, site)
    after = f"_emptied({site.local}, $owner)" if role else f"{site.name}._end(_MOVED)"
    return replace(emptied, cpp_value=f"std::move({site.name})", py_after=(after,))


def _string(type_: Named, site: Site) -> Argument:
    name, local = site.name, site.local
    # The trampoline reads a str in place where it can, but what is stored must be the very bytes that C++ saw.
    as_it_is = "" if site.stored else f"{name} if _type({name}) is _str or _type({name}) is _bytes_type else "
    return Argument(
        name=name,
        slots=(Slot(name, scalars.TEXT), Slot(f"{name}_size", scalars.SIZE)),
        cpp_setup=f"{type_} {name}(tfraw::text_at({site.slot}, {site.slot}_size), {site.slot}_size);",
        cpp_value=f"std::move({name})",
        py_setup=f"{local} = {as_it_is}_bytes({name})",
        py_values=(local,),
        accepts="string",
        hint="_Text",
        ownership="borrowed",
    )


def _span(context: Context, span: Named, site: Site) -> Argument:
    read_only = span.args[0].const or context.catalog.role(span) == "initializer_list"
    carrier = types.with_const(context.carrier(span), read_only)
    argument = _object(context, carrier, site)
    if site.stored and read_only:  # The caller's vector could grow and move.
        argument = replace(argument, py_setup=f"{site.local} = _own_copy({site.name}, {context.namer.key(carrier)!r})")
    setup = f'auto {site.name} = tfraw::view_of<{span}>(*TFRAW_NOT_NULL({site.slot}, "{site.name}"));'
    return replace(argument, cpp_setup=setup)


def _lent(context: Context, smart: Named, site: Site) -> Argument:
    """A `const unique_ptr<T>&`, which only shows the object."""
    argument = _pointer(context, Indirect(smart.args[0], "*"), site)
    setup = f"tfraw::Lent<{types.bare(smart)}> {site.name}({site.slot});"
    return replace(argument, cpp_setup=setup, cpp_value=f"std::as_const({site.name}.pointer)")


def _pointer(context: Context, pointer: Indirect, site: Site) -> Argument:
    target, name = pointer.target, site.name
    if isinstance(target, Signature):
        c_type, invoker, hint = callbacks.function_pointer(context, target)
        argument = _single(site, c_type, f"_function_pointer({name}, {invoker})", "callable", hint)
        return replace(argument, invoker=invoker)
    if isinstance(target, Named) and context.catalog.role(target) == "unique_ptr" and not target.const:
        return _out_unique(context, target, site)
    if isinstance(target, Named) and not target.is_enum:
        if pointer.owned:
            return _moved(context, target, site)
        return (
            _structs(context, target, site)
            if site.count and _is_c_struct(context, target)
            else _object(context, target, site)
        )
    if isinstance(target, Indirect):
        return _slots(context, pointer, target, site)
    c_type = context.raw_pointer(pointer)
    if target == types.with_const(types.CHAR):
        return _single(site, scalars.TEXT, f"_c_string({name}, {site.count})", "c_string", "_Text")
    access = "read" if target.const else "write"
    if scalar := context.scalar(target):
        conversion = f"_numbers({name}, {scalar.pointer!r}, {not target.const}, {site.count})"
        sources = f"_Array | _Sequence[{scalar.hint}]" if target.const else "_Array | bytearray"
        return _single(
            site, c_type, conversion, f"{access}_numbers {scalar.pointer}", f"_p.{scalar.pointer} | {sources}"
        )
    if site.freed:
        return _single(site, c_type, f"_allocation({name})", f"{access}_memory", "_p.Pointer")
    conversion = f"_memory({name}, {not target.const}, {site.count})"
    return _single(site, c_type, conversion, f"{access}_memory", "_p.Pointer | _Buffer")


def _object(context: Context, target: Named, site: Site, writes_back: bool = True) -> Argument:
    c_type, key, name = context.handle(target), context.namer.key(target), site.name
    role = context.catalog.role(target)
    attribute = ref_slot(key, writing=not target.const)
    is_ours = role in (*SYNTHETIC_ROLES, *STRING_ROLES)
    if not (context.converts(types.bare(target)) if target.const else is_ours):
        argument = _single(
            site, c_type, f"{name}.{attribute}", f"{'const' if target.const else 'mutable'} {key}", hint_of(key)
        )
        watches = role == "status" and not target.const
        return replace(argument, py_after=(f"_watch({name})",)) if watches else argument
    if target.const or not writes_back or site.stored or role == "function":
        conversion = f"_getattr({name}, {attribute!r}, None) or _convert({name}, {key!r}, {not target.const})"
        return _single(site, c_type, conversion, f"in {key}", input_hint_of(key))
    hint = f"{hint_of(key)} | {'_p.BytePointer | bytearray' if role in STRING_ROLES else '_Collection'}"
    argument = _single(site, c_type, f"_out({name}, {key!r})", f"out {key}", hint)
    return replace(argument, py_after=(f"_write_back({name}, {key!r}, {site.local})",))


def _is_c_struct(context: Context, type_: Named) -> bool:
    record = context.catalog.record(type_)
    return record is not None and bool(record.variables) and not (record.functions or record.bases)


def _structs(context: Context, target: Named, site: Site) -> Argument:
    """An array of plain structs, followed by its length."""
    c_type, key = context.handle(target), context.namer.key(target)
    conversion = f"_structs({site.name}, {key!r}, {not target.const}, {site.count})"
    accepts = f"{'structs' if target.const else 'mutable'} {key}"
    hint = f"{hint_of(key)} | _Sequence[{hint_of(key)}]" if target.const else hint_of(key)
    return _single(site, c_type, conversion, accepts, hint)


def _moved(context: Context, target: Named, site: Site) -> Argument:
    c_type, key = context.handle(target), context.namer.key(target)
    conversion = f"_movable({site.name}, {site.name}.{ref_slot(key, writing=True)})"
    argument = _single(site, c_type, conversion, f"move {key}", hint_of(key))
    return replace(argument, ownership="moved", py_after=(f"_moved({site.name}, $owner)",))


def _slots(context: Context, pointer: Indirect, slot: Indirect, site: Site) -> Argument:
    """A `T**`: an array of pointers going in, or places that the call fills."""
    c_type = context.raw_pointer(pointer)
    key, const = c_type.class_key if not isinstance(slot.target, Indirect) else None, slot.target.const
    conversion = f"_Slots({site.name}, {key!r}, {const}, {site.count})"
    element = hint_of(key) if key else "_p.Pointer | _Text"
    hint = f"_p.PointerPointer | {hint_of(key) if key else '_p.Pointer'} | _Sequence[{element}]"
    argument = _single(site, c_type, conversion, f"slots {key or ''}".strip(), hint)
    if slot.const:
        return argument
    fill = f"{site.local}_filled = _fill({site.local}, {slot.owned}, {site.parent})"
    return replace(argument, py_fill=fill, ownership="owned" if slot.owned else "borrowed")


def _out_unique(context: Context, smart: Named, site: Site) -> Argument:
    slot = Indirect(smart.args[0], "*", owned=True)
    argument = _slots(context, Indirect(slot, "*"), slot, site)
    setup = f'tfraw::Received<{smart}> {site.name}_out(TFRAW_NOT_NULL({site.slot}, "{site.name}"));'
    return replace(
        argument, cpp_setup=f"{setup} auto& {site.name} = {site.name}_out.pointer;", cpp_value=f"&{site.name}"
    )
