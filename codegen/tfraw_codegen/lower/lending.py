"""Finds the arguments that C++ goes on using after the call, until it calls a callback that it was also given."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.types import Named, Signature
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.keeping import Source
from tfraw_codegen.lower.member import Member
from tfraw_codegen.lower.plan import Argument
from tfraw_ffi import plans

_COMPLETION = re.compile(r"done|finish|complet", re.IGNORECASE)
_DEALLOCATOR = re.compile(r"dealloc|delet|destr|free|releas", re.IGNORECASE)
_COPIED = (plans.Number, plans.Enumerator, plans.Text, plans.Callback, plans.Context)


def loans(
    catalog: Catalog, member: Member, sources: Sequence[Source], inputs: Sequence[Argument]
) -> Iterator[plans.Lend]:
    for source in sources if not member.stores else ():
        signature = _signature(catalog, source)
        if signature is None or signature.result != types.VOID:
            continue
        first = signature.params[0] if signature.params else types.VOID
        if _DEALLOCATOR.search(source.name) and types.is_pointer(first):
            memory = [i for i, each in enumerate(inputs) if isinstance(each.passing, plans.Memory)]
            numbers = [i for i, each in enumerate(inputs) if isinstance(each.passing, plans.Numbers)]
            yield from (plans.Lend(index, source.index, is_freed=True) for index in (memory or numbers)[:1])
        elif (
            (_COMPLETION.search(source.name) or catalog.role(types.referent(first)) == "status")
            and member.function.kind != "constructor"
            and not isinstance(inputs[source.index].passing, plans.Callback)
        ):
            lent = [i for i, each in enumerate(inputs) if not isinstance(each.passing, _COPIED)]
            yield from (plans.Lend(index, source.index) for index in lent if index != source.index)
            return


def _signature(catalog: Catalog, source: Source) -> Signature | None:
    target = types.referent(source.type)
    if isinstance(target, Named) and catalog.role(target) == "function" and not types.is_pointer(source.type):
        target = target.args[0]
    return target if isinstance(target, Signature) else None
