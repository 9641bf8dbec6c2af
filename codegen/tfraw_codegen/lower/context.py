"""What all converters share, and the record of which classes their results mention."""

from __future__ import annotations

import functools
from collections.abc import Iterable

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Function, Record
from tfraw_codegen.cpp.types import Builtin, Indirect, Named, Type
from tfraw_codegen.lower.c_types import CNumber, CPointer
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.contents import Contents
from tfraw_codegen.lower.naming import Namer, operator_sign
from tfraw_codegen.lower.plan import Unsupported
from tfraw_codegen.lower.scalars import BFLOAT16, HALF, LONG_DOUBLE, SCALARS, Scalar
from tfraw_codegen.roles import STRING_ROLES, SYNTHETIC_ROLES
from tfraw_ffi import plans
from tfraw_ffi.table import Depth

_DEFAULT_CARRIER = "std::vector"
_BOOL_CARRIER = "tfraw::BoolVector"  # std::vector<bool> is not contiguous.


def takes_braces(function: Function) -> bool:
    return function.kind == "constructor" and not function.explicit and len(function.params) > 1


def conversion_targets(records: Iterable[Record]) -> frozenset[Type]:
    functions = (function for record in records for function in record.functions if not function.explicit)
    return frozenset(types.referent(f.result) for f in functions if operator_sign(f.name) == str(f.result))


class Context:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.namer = Namer(catalog)
        self.contents = Contents(catalog)
        self.mentioned: list[Named] = []
        self.converts = functools.cache(self._converts)
        below = catalog.below
        unbound = (r for name, r in catalog.records.items() if not below.has(below.keys.get(name, ""), Depth.MEMBERS))
        self._conversion_targets = below.conversion_targets | conversion_targets(unbound)
        self._carriers = {
            type_.args[0]: type_
            for type_ in self.namer.chosen
            if isinstance(type_, Named) and catalog.role(type_) == "vector" and type_.name != "std::list"
        }

    def mention(self, type_: Named) -> str:
        """Notes that a class or an enum needs bindings, and gives its key."""
        type_ = types.bare(type_)
        catalog = self.catalog
        if types.is_dependent(type_):
            raise Unsupported(f"{type_} depends on a template parameter")
        if not type_.is_enum:
            if reason := catalog.rule(type_).skip:
                raise Unsupported(f"{catalog.short_name(type_)}: {reason}")
            if catalog.role(type_) not in (*SYNTHETIC_ROLES, *STRING_ROLES) and not catalog.record(type_):
                raise Unsupported(f"no converter for {type_.name}")
        self.mentioned.append(type_)
        return self.namer.key(type_)

    def scalar(self, type_: Type) -> Scalar | None:
        """The arithmetic type that stands for `type_` in C."""
        if isinstance(type_, Named) and type_.is_enum:
            type_ = self.catalog.api.enums[str(types.bare(type_))].underlying
        return SCALARS.get(type_.name) if isinstance(type_, Builtin) else None

    def number(self, type_: Type) -> tuple[plans.Number | plans.Enumerator, CNumber] | None:
        """How a number or an enumerator crosses, in either direction. None for any other type."""
        scalar = self.scalar(type_)
        if isinstance(type_, Named) and self.catalog.role(type_) == "number":
            scalar = BFLOAT16 if type_.name.rpartition("::")[2] == BFLOAT16.name else HALF
        scalar = LONG_DOUBLE if types.bare(type_) == Builtin("long double") else scalar
        if not isinstance(type_, Named) or not type_.is_enum:
            return (plans.Number(scalar.name), scalar.c_type) if scalar else None
        if scalar is None:
            raise Unsupported(f"no converter for the enum {type_.name}")
        key = self.mention(type_)
        return plans.Enumerator(key, scalar.name), CNumber(scalar.name, key)

    def handle(self, type_: Named) -> CPointer:
        """A pointer to an object, which C sees as an opaque struct."""
        return CPointer(type_, self.mention(type_))

    def raw_pointer(self, pointer: Indirect) -> CPointer:
        """A pointer to anything but an object, as near as C can spell it."""
        target = pointer.target
        while isinstance(target, Indirect):
            target = target.target
        if isinstance(target, Named) and not target.is_enum:
            return CPointer(pointer.target, self.mention(target))
        scalar = self.scalar(target)
        if scalar is None and types.bare(target) != types.VOID:
            raise Unsupported(f"no converter for {pointer}")
        return CPointer(pointer.target, number=scalar.name if scalar else None)

    def carrier(self, span: Named) -> Named:
        """The vector that stands for a span on the C side: the one that the rules name, if there is one."""
        element = types.bare(span.args[0])
        if element == types.BOOL:
            return Named(_BOOL_CARRIER, (element,))
        return self._carriers.get(element) or Named(_DEFAULT_CARRIER, (element,))

    def _converts(self, type_: Named) -> bool:
        """Whether anything but the class itself may be passed for it."""
        catalog = self.catalog
        rule, record = catalog.rule(type_), catalog.record(type_)
        if catalog.role(type_) in (*SYNTHETIC_ROLES, *STRING_ROLES) or rule.message or rule.converts_from:
            return True
        if record and record.is_aggregate and any(not variable.static for variable in record.variables):
            return True
        if record and not record.abstract and any(takes_braces(f) and not f.protected for f in record.functions):
            return True
        if catalog.below.keys and record and not record.has_members and not record.abstract:
            return True  # Another add-on may bring its constructors.
        return (
            type_ in self._conversion_targets
            or any(
                function.kind == "constructor"
                and not function.explicit
                and function.params
                and types.referent(function.params[0].type) != type_
                and all(param.default is not None for param in function.params[1:])
                for function in (record.functions if record else ())
            )
            or bool(record and record.borrowed_names and any(self.converts(base.type) for base in record.bases))
        )
