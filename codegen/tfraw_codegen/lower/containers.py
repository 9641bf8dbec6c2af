"""The members of the standard library's templates, which are described here instead of being read from headers.

Names with an underscore are private in Python, where the mixins build the public methods on them.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Function, Param, Variable
from tfraw_codegen.cpp.types import BOOL, INT64, SIZE, VOID, Indirect, Named, Signature, Type
from tfraw_codegen.lower.accessors import accessors
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.keeping import Key
from tfraw_codegen.lower.member import Member
from tfraw_codegen.lower.members import is_default_constructible
from tfraw_codegen.lower.naming import CALLBACK, KEEPER
from tfraw_codegen.lower.scalars import SCALARS
from tfraw_codegen.roles import ROLES, VIEW_ROLES
from tfraw_codegen.rules.model import MemberRule
from tfraw_ffi import plans

_RESTRUCTURE, _RENUMBER = plans.Restructure(0), plans.Restructure(0, ends_views=False)
_BYTES_VIEW = Named("tfraw::bytes_view", (Named("std::basic_string_view", (types.CHAR,)),))


def container_members(catalog: Catalog, type_: Named) -> list[Member]:
    return list(_Container(catalog, type_).members())


class _Container:
    def __init__(self, catalog: Catalog, type_: Named) -> None:
        self._catalog = catalog
        self._type = type_
        role = ROLES[catalog.role(type_) or ""]
        self._shape = role.shape
        self._role = role.name
        self._is_recoded = role.recoded
        self._parts = catalog.parts(type_)
        is_of_pointers = self._shape == "sequence" and types.is_pointer(self._parts[0])
        self._moved = _RENUMBER if is_of_pointers else _RESTRUCTURE
        self._grown = self._moved if role.moves_elements else None
        # Destroying an object can wait for threads that need the GIL. Plain values are safe with it held.
        self._is_quick = self._shape != "function" and all(map(self._is_plain, self._parts))

    def _is_plain(self, part: Type) -> bool:
        if not isinstance(part, Named) or part.is_enum:
            return True
        role = self._catalog.role(part)
        if role in (None, "function", "unique_ptr", "shared_ptr", "weak_ptr"):
            return role is None and bool(self._catalog.rule(types.bare(part)).quick)
        return all(map(self._is_plain, self._catalog.parts(part)))

    def members(self) -> Iterator[Member]:
        shape = self._shape
        built_at_once = (
            self._parts if shape in ("pair", "tuple", "array") else self._parts[:1] if self._role == "variant" else ()
        )
        if all(is_default_constructible(self._catalog, part) for part in built_at_once):
            yield self._constructor()
        if self._catalog.is_copyable(self._type):
            yield self._constructor(other=types.const_ref(self._type))
        if shape in ("sequence", "array", "map", "set", "string") and not self._is_recoded:
            yield self._reader("size", SIZE, "tfraw::size_of($self)")
        match shape:
            case "sequence" | "array":
                yield from self._sequence()
            case "map" | "set":
                yield from self._keyed()
            case "pair" | "tuple" | "complex":
                yield from self._fixed()
            case "optional" | "variant":
                yield from self._choice()
            case "shared":
                yield from self._shared()
            case "weak":
                yield from self._weak()
            case "duration":
                yield from self._duration()
            case "function":
                yield from self._function()
            case "string":
                yield from self._string()

    def _member(self, name: str, result: Type, call: str | None, const: bool, **params: Type) -> Member:
        listed = tuple(Param(param, type_) for param, type_ in params.items())
        function = Function(name, str(self._type), "method", listed, result, const=const, call=call, origin="implicit")
        return Member(function, self._type, MemberRule(quick=const or self._is_quick, nullable=("value",)))

    def _reader(self, name: str, result: Type, call: str, **params: Type) -> Member:
        member = self._member(name, result, call, const=True, **params)
        return replace(member, follows_self=isinstance(result, Indirect) and result.sigil == "&")

    def _writer(
        self, name: str, call: str, effect: plans.Effect | None = None, slot: Key = None, /, **params: Type
    ) -> Member:
        member = self._member(name, VOID, call, const=False, **params)
        stores = tuple((param, slot if param == "value" else None) for param in params if param in ("key", "value"))
        return replace(member, returns_self=True, stores=stores, effects=(effect,) if effect else ())

    def _constructor(self, call: str | None = None, explicit: bool = True, /, **params: Type) -> Member:
        member = self._member(self._type.name.rpartition("::")[2], VOID, call, const=False, **params)
        stores = tuple((param, param) for param in params if param != "other" and self._shape != "function")
        rule = MemberRule(quick=True, nullable=tuple(params) if self._shape != "shared" else ())
        function = replace(member.function, kind="constructor", explicit=explicit)
        return replace(member, function=function, stores=stores, rule=rule)

    def _input(self, part: Type) -> Type:
        part = types.bare(part)
        is_view = self._catalog.role(part) in VIEW_ROLES
        by_reference = isinstance(part, Named) and not part.is_enum and not is_view and self._catalog.is_copyable(part)
        return types.const_ref(part) if by_reference else part

    def _output(self, part: Type) -> Type:
        return Indirect(part, "&") if isinstance(part, Named) and not part.is_enum else part

    def _overwritten(self, element: Type, otherwise: plans.Effect) -> plans.Effect | None:
        """Which views end with one element. Those of a box's or a pointer's contents cannot be told from the others."""
        if not isinstance(element, Named) or element.is_enum:
            return None
        role = self._catalog.role(element)
        return plans.Overwrite(0, plans.Element(1)) if role is None or ROLES[role].family == "collection" else otherwise

    def _release(self, name: str, part: Type, place: str, **params: Type) -> Iterator[Member]:
        """Takes the object out of an element that owns it."""
        if self._catalog.role(part) == "unique_ptr" and not part.const:
            member = self._member(name, part, f"{part}(std::move({place}))", const=False, **params)
            yield replace(member, effects=(plans.Invalidate(0),))

    def _sequence(self) -> Iterator[Member]:
        (element,) = self._parts
        value = self._input(element)
        replaced = self._overwritten(element, plans.Invalidate(0))
        yield self._reader("_get", self._output(element), "tfraw::element($self, $i)", i=INT64)
        yield self._writer("_put", "tfraw::put($self, $i, $value)", replaced, plans.Element(1), i=INT64, value=value)
        yield from self._release("_release", element, "tfraw::element($self, $i)", i=INT64)
        if self._shape == "array":  # It is there to show what an element takes.
            yield self._writer("_put_first", "tfraw::put($self, 0, $value)", plans.Invalidate(0), value=value)
            return
        yield self._writer("push_back", "tfraw::append($self, $value)", self._grown, value=value)
        yield self._writer("resize", "tfraw::resize($self, $n)", self._moved, n=INT64)
        yield self._writer("_erase", "tfraw::erase($self, $first, $last)", _RENUMBER, first=INT64, last=INT64)
        moved = self._moved if self._grown else _RENUMBER
        yield self._writer("_move_last_to", "tfraw::bulk::move_last_to($self, $i)", moved, i=INT64)
        is_number = isinstance(element, types.Builtin) and element.name in SCALARS
        if is_number or self._catalog.role(element) in ("string", "bytes"):
            yield from self._in_bulk()
        if is_number:
            memory = Indirect(VOID, "*")
            yield self._reader("_copy_to", VOID, "tfraw::bulk::copy_to($self, $data, $size)", data=memory, size=SIZE)

    def _in_bulk(self) -> Iterator[Member]:
        """The shim's `helpers/bulk.h` describes the data."""
        data = _BYTES_VIEW.args[0]
        yield self._reader(
            "packed", Named("tfraw::bytes"), "tfraw::bulk::packed($self, $first, $count)", first=INT64, count=INT64
        )
        yield self._writer("append_packed", "tfraw::bulk::append_all($self, $data)", self._grown, data=data)
        made = self._reader("from_packed", self._type, f"tfraw::bulk::from<{self._type}>($data)", data=data)
        yield replace(made, function=replace(made.function, kind="static", const=False))

    def _keyed(self) -> Iterator[Member]:
        key = self._input(self._parts[0])
        keys = Named("std::vector", (types.bare(self._parts[0]),))
        yield self._reader("count", SIZE, "$self.count($key)", key=key)
        yield self._reader("_keys", keys, f"tfraw::keys_of<{keys}>($self)")
        is_stable = self._shape == "map" and not self._grown
        ended = self._overwritten(self._parts[1], _RESTRUCTURE) if is_stable else _RESTRUCTURE
        yield replace(self._writer("erase", "$self.erase($key)", ended, key=key), stores=())
        yield self._writer("_clear", "$self.clear()", _RESTRUCTURE)
        if self._shape == "set":
            yield self._writer("insert", "$self.insert($key)", key=key)
            return
        value = self._parts[1]
        yield self._reader("_at", self._output(value), "tfraw::value_at($self, $key)", key=key)
        yield from self._release("_release", value, "tfraw::value_at($self, $key)", key=key)
        yield self._writer("_add", "tfraw::add_default($self, $key)", self._grown, key=key)
        if not self._grown:
            call = "(tfraw::add_default($self, $key), tfraw::value_at($self, $key))"
            adding = self._member("_add_and_get", self._output(value), call, const=False, key=key)
            yield replace(adding, stores=(("key", None),))
        yield self._writer("_put", "tfraw::assign($self, $key, $value)", ended, key=key, value=self._input(value))

    def _fixed(self) -> Iterator[Member]:
        parts = self._parts * 2 if self._shape == "complex" else self._parts
        names = ("first", "second") if self._shape == "pair" else tuple(f"item{i}" for i in range(len(parts)))
        yield self._constructor(**{name: self._input(part) for name, part in zip(names, parts, strict=True)})
        for index, (name, part) in enumerate(zip(names, parts, strict=True)):
            yield from self._release(f"_release{index}", part, f"std::get<{index}>($self)")
            if self._shape == "pair":
                for member in accessors(self._catalog, Variable(name, str(self._type), part), self._type):
                    yield replace(member, function=replace(member.function, origin="implicit"))
            else:
                call = f"std::get<{index}>($self)" if self._shape == "tuple" else f"$self.{('real', 'imag')[index]}()"
                yield self._reader(f"_get{index}", self._output(part), call)

    def _choice(self) -> Iterator[Member]:
        is_optional = self._shape == "optional"
        skipped = int(self._role == "optional_variant")  # Its `monostate` is None, whose index is -1.
        held = "static_cast<long>($self.index()) - 1" if skipped else "$self.index()"
        yield self._reader("index", INT64, "$self.has_value() ? 0 : -1" if is_optional else held)
        for index, part in enumerate(self._parts):
            place = "std::in_place" if is_optional else f"std::in_place_index<{index + skipped}>"
            yield self._constructor(f"new {self._type}({place}, $value)", False, value=self._input(part))
            call = "$self.value()" if is_optional else f"std::get<{index + skipped}>($self)"
            yield self._reader(f"_get{index}", self._output(part), call)
            yield from self._release(f"_release{index}", part, call)

    def _shared(self) -> Iterator[Member]:
        pointer = Indirect(self._parts[0], "*")
        call = f"new {self._type}(tfraw::share($object, $keeper))"
        yield replace(self._constructor(call, object=pointer, keeper=Named(KEEPER)), stores=())
        # Private, since it reads a shared_ptr at any address.
        call, owner = f"new {self._type}(tfraw::share_with($object, $owner))", Indirect(types.with_const(VOID), "*")
        box = Indirect(self._type, "*", owned=True)
        joined = self._member("_share_with", box, call, const=False, object=pointer, owner=owner).function
        yield Member(replace(joined, kind="static"), self._type, MemberRule(quick=True, keeps=()))
        yield self._reader("get", pointer, "$self.get()")

    def _weak(self) -> Iterator[Member]:
        shared = Named("std::shared_ptr", self._parts)
        yield replace(self._constructor(value=types.const_ref(shared)), stores=(), rule=MemberRule(quick=True))
        yield self._reader("lock", shared, "$self.lock()")

    def _duration(self) -> Iterator[Member]:
        is_point = self._role != "duration"
        call = f"new {self._type}({self._type}::duration($count))" if is_point else None
        yield replace(self._constructor(call, count=self._parts[0]), rule=MemberRule(quick=True))
        yield self._reader("count", self._parts[0], "$self.time_since_epoch().count()" if is_point else "$self.count()")
        for part in ("num", "den"):
            yield self._reader(f"_{part}", INT64, f"{self._type}::period::{part}")

    def _function(self) -> Iterator[Member]:
        (signature,) = self._parts
        assert isinstance(signature, Signature)
        yield self._constructor(function=Named(CALLBACK, (signature,)))
        yield self._reader("empty", BOOL, "!$self")
        params = {f"arg{index}": param for index, param in enumerate(signature.params)}
        call = self._member("call", signature.result, "tfraw::callable($self)($_all)", const=True, **params)
        yield replace(call, rule=MemberRule(quick=False))

    def _string(self) -> Iterator[Member]:
        if self._is_recoded:
            yield self._reader("size", SIZE, "tfraw::unicode::encoded($self).size()")
            yield self._reader("getStringBytes", Named("tfraw::bytes"), "tfraw::unicode::encoded($self)")
            decoded = f"tfraw::unicode::decoded<{self._type}>($text)"
            yield self._writer("putString", f"$self = {decoded}", text=_BYTES_VIEW.args[0])
            return
        yield self._reader("getStringBytes", _BYTES_VIEW, "std::string_view($self.data(), $self.size())")
        yield self._writer("putString", "$self.assign($text.data(), $text.size())", text=_BYTES_VIEW.args[0])
