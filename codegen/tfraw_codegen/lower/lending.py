"""Finds the arguments that C++ goes on using after the call, until it is done with a callback beside them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.types import Named, Signature
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.keeping import Source
from tfraw_codegen.lower.member import Member
from tfraw_codegen.lower.plan import Argument
from tfraw_codegen.rules.patterns import RECEIVER
from tfraw_ffi import plans

_COPIED = (plans.Number, plans.Enumerator, plans.Text, plans.Callback, plans.Context)


def loans(
    catalog: Catalog, member: Member, sources: Sequence[Source], inputs: Sequence[Argument]
) -> Iterator[plans.Lend]:
    others: list[plans.Lend] = []  # Only if there is no `done`.
    callbacks = {each.index for each in sources if catalog.role(types.referent(each.type)) == "function"}
    for source in sources if not member.stores else ():
        signature = _signature(catalog, source)
        if signature is None or signature.result != types.VOID:
            continue
        first = signature.params[0] if signature.params else types.VOID
        if catalog.book.suggests("deallocator", source.name) and types.is_pointer(first):
            memory = [i for i, each in enumerate(inputs) if isinstance(each.passing, plans.Memory)]
            numbers = [i for i, each in enumerate(inputs) if isinstance(each.passing, plans.Numbers)]
            yield from (plans.Lend(index, source.index, is_freed=True) for index in (memory or numbers)[:1])
            return
        elif member.function.kind != "constructor" and not isinstance(inputs[source.index].passing, plans.Callback):
            lent = [i for i, each in enumerate(inputs) if i != source.index and not isinstance(each.passing, _COPIED)]
            has_outputs = any(isinstance(inputs[i].passing, plans.Fillable | plans.Slots) for i in lent)
            is_outcome = catalog.role(types.referent(first)) == "status" and (has_outputs or len(signature.params) == 1)
            if catalog.book.suggests("done", source.name) or is_outcome:
                yield from (plans.Lend(index, source.index) for index in lent)
                return
            read = [i for i in lent if i not in callbacks and _cannot_store(inputs[i])]
            others = others or [plans.Lend(index, source.index, until_dropped=True) for index in read]
    yield from others


def _cannot_store(argument: Argument) -> bool:
    """An object that kept the callback which holds it would never be freed."""
    return not (isinstance(argument.passing, plans.Object) and argument.passing.writable) and argument.name != RECEIVER


def _signature(catalog: Catalog, source: Source) -> Signature | None:
    target = types.referent(source.type)
    if isinstance(target, Named) and catalog.role(target) == "function" and not types.is_pointer(source.type):
        target = target.args[0]
    return target if isinstance(target, Signature) else None
