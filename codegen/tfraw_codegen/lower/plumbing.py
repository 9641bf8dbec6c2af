"""The functions that the Pointer model needs of every class, whatever members it has."""

from __future__ import annotations

from collections.abc import Iterator

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import NOWHERE
from tfraw_codegen.cpp.types import Named
from tfraw_codegen.lower import c_types
from tfraw_codegen.lower.c_types import CNumber, CPointer, Ownership
from tfraw_codegen.lower.code import Operand, helpers_declaring, read_code
from tfraw_codegen.lower.context import Context
from tfraw_codegen.lower.members import is_default_constructible
from tfraw_codegen.lower.naming import flat
from tfraw_codegen.lower.plan import Argument, Call, CallKind, Plumbing, Result, Slot
from tfraw_codegen.lower.results import NOTHING
from tfraw_ffi import plans

_SIZE = Result(plans.Number("uint64"), c_types.SIZE)
_OFFSET = Result(plans.Number("int64"), CNumber("int64"))
_FIELD = Argument("field", plans.CText(), (Slot("field", c_types.TEXT),), ownership="borrowed")
_COUNT = Argument("count", plans.Number("uint64"), (Slot("count", c_types.SIZE),))


def plumbing(context: Context, type_: Named, whole: bool) -> Iterator[Call]:
    catalog = context.catalog
    record, rule = catalog.record(type_), catalog.rule(type_)
    key, handle, itself = context.namer.key(type_), context.handle(type_), Plumbing(type_)

    def call(kind: CallKind, name: str, what: str, result: Result, callee: Plumbing, *inputs: Argument) -> Call:
        crossing = (result.type, *(argument.slots[0].type for argument in inputs))
        helpers = helpers_declaring([type_, *(c_type.target for c_type in crossing if isinstance(c_type, CPointer))])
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
            callee=callee,
            lookups=catalog.book.rules.surface.lookup_namespaces if callee.release else (),
            helpers=helpers | callee.release.helpers if callee.release else helpers,
            effects=(plans.Destroy(0),) if kind in ("destructor", "delete_array") else (),
            waits=False,
            throws=kind == "new_array",
            origin="implicit",
        )

    ended = _object("self", handle, "moved")
    if rule.release:
        release = Plumbing(type_, release=read_code(rule.release, {"self": Operand(0, pointee=True)}))
        yield call("destructor", "delete", f"Releases a {type_}.", NOTHING, release, ended)
    if record and not record.complete:
        return
    can_delete = not rule.release and (record is None or record.destructor != "hidden")
    if can_delete:
        yield call("destructor", "delete", f"delete ({type_}*)self", NOTHING, itself, ended)
    yield call("sizeof", "sizeof", f"sizeof({type_})", _SIZE, itself)
    if record is None:
        return

    fields = tuple(v.name for v in record.variables if not (v.static or v.bit_field or types.is_reference(v.type)))
    if whole and fields:
        yield call("offsetof", "offsetof", f"offsetof({type_}, field), or -1", _OFFSET, Plumbing(type_, fields), _FIELD)
    if whole and can_delete and not (record.abstract or type_.args) and is_default_constructible(catalog, type_):
        yield call("new_array", "new_array", f"new {type_}[count]", Result(plans.Owner(key), handle), itself, _COUNT)
        yield call("delete_array", "delete_array", f"delete[] ({type_}*)self", NOTHING, itself, ended)
    for base in catalog.bound_bases(record):
        base_handle, base_name = context.handle(base.type), flat(context.namer.key(base.type))
        what = f"static_cast<{base.type}*>(self)"
        yield call("upcast", f"as_{base_name}", what, _same_object(base_handle), itself, _object("self", handle))
        cast = Plumbing(type_, is_dynamic=catalog.is_polymorphic(base.type))
        if base.virtual and not cast.is_dynamic:  # C++ has no way back from such a base.
            continue
        what = f"{'dynamic' if cast.is_dynamic else 'static'}_cast<{type_}*>(base)"
        yield call("downcast", f"from_{base_name}", what, _same_object(handle), cast, _object("base", base_handle))


def _object(name: str, handle: CPointer, ownership: Ownership = "borrowed") -> Argument:
    passing = plans.Object(handle.class_key or "", writable=True)
    return Argument(name, passing, (Slot(name, handle),), ownership=ownership, nullable=True)


def _same_object(handle: CPointer) -> Result:
    return Result(plans.View(handle.class_key or "", of=0), handle, nullable=True)
