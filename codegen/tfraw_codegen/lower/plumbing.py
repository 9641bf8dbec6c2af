"""The functions that the Pointer model needs of every class, whatever members it has."""

from __future__ import annotations

from collections.abc import Iterator

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import NOWHERE
from tfraw_codegen.cpp.types import Named
from tfraw_codegen.lower import scalars
from tfraw_codegen.lower.context import Context
from tfraw_codegen.lower.members import is_default_constructible
from tfraw_codegen.lower.naming import flat
from tfraw_codegen.lower.plan import Argument, Call, CallKind, CType, Ownership, Result, Slot
from tfraw_codegen.lower.results import NOTHING

_OFFSET = scalars.SCALARS["long"].c_type


def plumbing(context: Context, type_: Named, whole: bool) -> Iterator[Call]:
    catalog = context.catalog
    record, rule = catalog.record(type_), catalog.rule(type_)
    key, handle = context.namer.key(type_), context.handle(type_)

    def call(kind: CallKind, name: str, what: str, result: Result, body: str, *inputs: Argument) -> Call:
        lookups = catalog.book.rules.surface.lookup_namespaces if kind == "destructor" and rule.release else ()
        return Call(
            symbol=context.namer.symbol(key, name),
            kind=kind,
            owner=key,
            name=name,
            cpp_name=name,
            declaration=what,
            place=record.place if record else NOWHERE,
            receiver=None,
            arguments=inputs,
            result=result,
            cpp_body=(*(f"using namespace {space};" for space in lookups), *(i.cpp_setup for i in inputs), body),
            releases_gil=False,
            throws=kind == "new_array",
            origin="implicit",
        )

    ended = _input("self", handle, "moved")
    if rule.release:
        release = rule.release.replace("$self", "(*self)")
        yield call("destructor", "delete", f"Releases a {type_}.", NOTHING, f"if (self) {release};", ended)
    if record and not record.complete:
        return
    can_delete = not rule.release and (record is None or record.destructor != "hidden")
    if can_delete:
        yield call("destructor", "delete", f"delete ({type_}*)self", NOTHING, "tfraw::destroy(self);", ended)
    yield call("sizeof", "sizeof", f"sizeof({type_})", _output(scalars.SIZE), f"return sizeof({type_});")
    if record is None:
        return

    fields = [v.name for v in record.variables if not (v.static or v.bit_field or _is_reference(v.type))]
    if whole and fields:
        tests = "".join(f"TFRAW_OFFSET({name}); " for name in fields)
        body = f"using Self = {type_}; {tests}return -1;"
        yield call(
            "offsetof",
            "offsetof",
            f"offsetof({type_}, field), or -1",
            _output(_OFFSET),
            body,
            _input("field", scalars.TEXT),
        )
    if whole and can_delete and not (record.abstract or type_.args) and is_default_constructible(catalog, type_):
        count = _input("count", scalars.SIZE, "value")
        yield call(
            "new_array",
            "new_array",
            f"new {type_}[count]",
            _output(handle, "owned"),
            f"return new {type_}[count]();",
            count,
        )
        yield call("delete_array", "delete_array", f"delete[] ({type_}*)self", NOTHING, "delete[] self;", ended)
    for base in catalog.bound_bases(record):
        base_handle, base_name = context.handle(base.type), flat(context.namer.key(base.type))
        what = f"static_cast<{base.type}*>(self)"
        yield call(
            "upcast", f"as_{base_name}", what, _output(base_handle, "borrowed"), "return self;", _input("self", handle)
        )
        cast = "dynamic_cast" if catalog.is_polymorphic(base.type) else "static_cast"
        what = f"{cast}<{type_}*>(base)"
        yield call(
            "downcast",
            f"from_{base_name}",
            what,
            _output(handle, "borrowed"),
            f"return {what};",
            _input("base", base_handle),
        )


def _is_reference(type_: types.Type) -> bool:
    return isinstance(type_, types.Indirect) and type_.sigil != "*"


def _input(name: str, c_type: CType, ownership: Ownership = "borrowed") -> Argument:
    setup = f"auto {name} = c_{name};"
    return Argument(
        name, (Slot(name, c_type),), setup, name, "", (name,), "", "", ownership, nullable=bool(c_type.class_key)
    )


def _output(c_type: CType, ownership: Ownership = "value") -> Result:
    kind = "object" if c_type.class_key else "number"
    return Result(c_type, "$", "$", "", kind, ownership, nullable=ownership == "borrowed")
