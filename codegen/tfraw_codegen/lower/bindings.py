"""Lowers a selection of the API, and every class that it turns out to need."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import tfraw_shim
from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import NOWHERE, Function, Record, Unread
from tfraw_codegen.cpp.types import Indirect, Named
from tfraw_codegen.lower import containers
from tfraw_codegen.lower.additions import added_functions
from tfraw_codegen.lower.aliases import Aliases, joining_overloads
from tfraw_codegen.lower.calls import lower_member, owner_key, python_name
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.context import Context
from tfraw_codegen.lower.deduction import deduction_of
from tfraw_codegen.lower.member import Member
from tfraw_codegen.lower.members import class_members, function_members
from tfraw_codegen.lower.naming import PREFIX, enumerator_names, flat, identifier, join, operator_sign, told_apart
from tfraw_codegen.lower.operators import as_enum_methods, as_methods, with_inherited
from tfraw_codegen.lower.plan import BasePlan, Bindings, Call, ClassPlan, EnumPlan, Omission, OmissionKind, Unsupported
from tfraw_codegen.lower.plumbing import plumbing
from tfraw_codegen.lower.protobuf import is_swap_of_messages
from tfraw_codegen.lower.selection import Selected, Selection
from tfraw_codegen.lower.subclasses import forwarder_of, virtual_names
from tfraw_codegen.roles import CLASS_ROLES, ROLES, SPAN_ROLES
from tfraw_codegen.rules.load import combine
from tfraw_codegen.rules.model import MemberRule
from tfraw_codegen.rules.patterns import CONSTRUCTOR
from tfraw_ffi.table import Deduction, Depth, Templates, Trait

_NEEDS_ARGUMENTS = "it is a template; a subscript gives it its arguments"
_NEEDS_TYPES = "it is a template; a `[[template]]` rule gives a constructor its types"


def lower(catalog: Catalog, selection: Selection) -> Bindings:
    return _Lowerer(catalog, selection).run()


def _named_apart(members: list[Member]) -> Iterator[Member]:
    """`from` must not become an overload of a `from_` beside it."""
    siblings: dict[str, dict[str, None]] = {}
    for function in (member.function for member in members):
        siblings.setdefault(function.scope, {})[function.name] = None
    for member in members:
        name, names = member.function.name, siblings[member.function.scope]
        if identifier(name) != name and identifier(name) in names and not member.rule.rename:
            python = dict(zip(names, enumerator_names(list(names)), strict=True))[name]
            member = replace(member, rule=combine(member.rule, MemberRule(rename=python)))
        yield member


class _Lowerer:
    def __init__(self, catalog: Catalog, selection: Selection) -> None:
        self._catalog = catalog
        self._context = Context(catalog)
        self._namer = self._context.namer
        self._selection = selection
        self._added = added_functions(catalog)
        self._classes: dict[str, ClassPlan] = {}
        self._enums: dict[str, EnumPlan] = {}
        self._borrowed: dict[str, ClassPlan] = {}
        self._below = catalog.below
        self._templates: Templates = {self._namer.path(name): () for name in catalog.api.class_templates}
        self._only_specialisations: dict[str, bool] = {}
        self._omissions: list[Omission] = []
        self._symbols: dict[str, Call] = {}
        self._type_names = {PREFIX + flat(self._namer.key(r.type)) for r in catalog.records.values() if not r.type.args}
        self._type_names |= tfraw_shim.runtime_names()
        self._queued: set[Named] = set()
        self._queue: deque[tuple[Named, str]] = deque()
        self._late_operators: list[tuple[Named | None, Function]] = []
        self._free = self._attach_operators()
        self._selected = Selected(self._context, selection)

    def run(self) -> Bindings:
        functions = []
        for header, entries in self._selected.by_header(self._free).items():
            functions += self._lower_members([entry for entry in entries if isinstance(entry, Member)])
            self._context.mentioned += [entry for entry in entries if isinstance(entry, Named)]
            self._drain(header)
        self._context.mentioned += self._selected.named_containers()
        functions += self._extensions()
        self._drain("tfraw_shim/containers.h")
        bindings = Bindings(
            classes=self._classes,
            enums=self._enums,
            functions=tuple(call for call in functions if call.symbol not in self._below.symbols),
            aliases={},
            omissions=(),
            counted_headers=self._selection.headers,
            counted_names=self._selection.names,
            templates={path: self._marked(path, overloads) for path, overloads in self._templates.items()},
            borrowed=self._borrowed,
        )
        aliases = Aliases(self._context, replace(bindings, functions=tuple(functions)), self._queued)
        for unread in (*self._catalog.api.unread, *self._class_templates(), *aliases.unbound()):
            if unread.place.header in self._selection.headers:
                self._omit_unread(self._namer.path(unread.scope), unread)
        return replace(bindings, aliases=aliases.links, omissions=tuple(self._omissions))

    def _class_templates(self) -> Iterator[Unread]:
        for name, place in self._catalog.api.class_templates.items():
            scope, _, own = name.rpartition("::")
            yield Unread(own, scope, f"template {name}", place, _NEEDS_ARGUMENTS, is_template=True)

    def _extensions(self) -> list[Call]:
        """The members that an add-on gives to classes that are bound."""
        asked = [*self._selection.members, *self._late_operators]
        self._context.mentioned += filter(None, (self._selection.subclassed, *(owner for owner, _ in asked)))
        members = [member for owner, function in asked for member in function_members(self._catalog, [function], owner)]
        return self._lower_members(members)

    def _is_bound(self, type_: Named) -> bool:
        return self._below.has(self._namer.key(type_), Depth.MEMBERS)

    def _attach_operators(self) -> list[Function]:
        """Moves free operators to the classes that they are for, and returns the other free functions."""
        free = []
        attached: list[tuple[Named, Function]] = []
        for function in (*self._catalog.api.functions, *joining_overloads(self._context), *self._added.get(None, ())):
            attached += (methods := list(as_methods(self._context, function)))
            if function.is_template or not methods:
                free += list(as_enum_methods(self._context, function)) or [function]
        for owner, method in sorted(attached, key=lambda each: each[1].reflected):
            if self._is_bound(owner):
                self._late_operators.append((owner, method))
            else:
                self._added.setdefault(owner, []).append(method)
        return free

    def _drain(self, area: str) -> None:
        """Plans every class that was mentioned. One without a selected header of its own is filed under `area`."""
        while self._context.mentioned or self._queue:
            for type_ in self._context.mentioned:
                if type_ not in self._queued:
                    self._queued.add(type_)
                    self._queue.append((type_, area))
            self._context.mentioned.clear()
            if self._queue:
                type_, filed_under = self._queue.popleft()
                if type_.is_enum:
                    self._plan_enum(type_)
                else:
                    self._plan_class(type_, filed_under)

    def _plan_enum(self, type_: Named) -> None:
        enum, scalar, key = self._catalog.api.enums[str(type_)], self._context.scalar(type_), self._namer.key(type_)
        if scalar and not self._below.has(key, Depth.NAME):
            self._enums[key] = EnumPlan(
                key, str(type_), scalar.name, enum.values, enum.scoped, enum.comment, enum.place
            )

    def _plan_class(self, type_: Named, area: str) -> None:
        catalog = self._catalog
        role, record, rule = catalog.role(type_), catalog.record(type_), catalog.rule(type_)
        is_bound = self._is_bound(type_)
        if role in CLASS_ROLES:
            plan = self._assemble(type_, None, area, None if is_bound else containers.container_members(catalog, type_))
            self._file(replace(plan, role=role, mixins=(ROLES[role].mixin,), converts_from=None))
            return
        assert record is not None
        is_followed = record.has_members and (rule.message or type_.args)
        is_selected = type_ in self._selected.whole_classes
        if is_bound or not (is_selected or is_followed):
            self._file(plan := self._assemble(type_, record, area, None))
            if type_ == self._selection.subclassed:
                self._plan_subclass(record, plan)
            return
        area = record.place.header if is_selected else area
        added = with_inherited(catalog, record, self._added)
        plan = self._assemble(type_, record, area, class_members(self._context, record, added))
        for unread in (*record.unread, *self._lost_bases(record), *self._lost_names(record)):
            self._omit_unread(plan.key, unread)
        if rule.message:
            prefix = f"{type_.name}::"
            self._context.mentioned += [e.type for e in catalog.api.enums.values() if e.type.name.startswith(prefix)]
        is_subclassed = rule.subclassable or type_ == self._selection.subclassed
        self._file(replace(plan, subclass=self._plan_subclass(record, plan)) if is_subclassed else plan)

    def _lost_bases(self, record: Record) -> Iterator[Unread]:
        for base in (base.type for base in record.bases if base not in self._catalog.bound_bases(record)):
            if self._catalog.role(base) != "shares_itself":
                reason = self._catalog.rule(base).skip or "its header is not read, so what it gives is not bound"
                yield Unread(str(base), str(record.type), f"the base {base} of {record.type}", record.place, reason)

    def _lost_names(self, record: Record) -> Iterator[Unread]:
        """A `using` whose base depends on a template's parameter finds only that base's public members."""
        family = [record, *filter(None, map(self._catalog.record, self._catalog.ancestors(record.type)))]
        known = {function.name for each in family for function in each.functions if not function.protected}
        known |= {variable.name for each in family for variable in each.variables}
        known |= {record.type.name.rpartition("::")[2], *(unread.name for unread in record.unread)}
        for name in (name for name in record.borrowed_names if record.type.args and name not in known):
            reason = "it names no public function or variable of a base"
            yield Unread(name, str(record.type), f"using {record.type}::{name}", record.place, reason)

    def _file(self, plan: ClassPlan) -> None:
        (self._borrowed if self._below.has(plan.key, plan.depth) else self._classes)[plan.key] = plan

    def _plan_subclass(self, record: Record, base: ClassPlan) -> str | None:
        try:
            forwarder = forwarder_of(self._context, record)
        except Unsupported as problem:
            what = f"a subclass of {record.type}"
            self._omissions.append(
                Omission(base.key, "Subclass", "", what, record.place, "unsupported", str(problem), "", "implicit")
            )
            return None
        self._queued.add(forwarder.record.type)
        plan = self._assemble(forwarder.record.type, forwarder.record, base.area, forwarder.members)
        self._classes[plan.key] = replace(plan, forwarding=forwarder.forwarding, role="subclass")
        return plan.key

    def _assemble(self, type_: Named, record: Record | None, area: str, members: list[Member] | None) -> ClassPlan:
        catalog, key = self._catalog, self._namer.key(type_)
        rule = catalog.rule(type_)
        calls = self._lower_members(members or [])
        calls += filter(None, map(self._claimed, plumbing(self._context, type_, members is not None)))
        bases = catalog.bound_bases(record) if record else []
        names = {call.name for call in calls}
        is_opaque = record is not None and not record.complete  # It has no members for a mixin to miss.
        mixins = [rule.mixin] if rule.mixin and (members is not None or is_opaque) else []
        if record and not mixins and {"size", "__getitem__"} <= names:
            mixins.append("tfraw.mixins.containers:Indexed")
        elif record and ({"begin", "end"} <= names or "_item" in names):
            mixins.append("tfraw.mixins.containers:Range")
        if record and "_share" in names:
            mixins.append("tfraw.mixins.sharing:SharesItself")
        is_quick = rule.quick or (record is None and not any(call.waits for call in calls))
        traits: dict[Trait, bool | None] = {
            "MAY_BLOCK": not is_quick,
            "VALUE_LIKE": record is None or rule.copies is not None,
            "INDEPENDENT": rule.copies == "independent",
            "ROOT_OWNED": rule.owned_by_root,
            "EXCLUSIVE": self._context.contents.is_exclusive(type_),
            "SHARES": catalog.role(type_) == "shared_ptr",
        }
        copy_symbol = self._namer.symbol(key, CONSTRUCTOR, (types.const_ref(type_),))
        copies = (
            copy_symbol,
            *(told_apart(copy_symbol, call.declaration) for call in calls if call.kind == "constructor"),
        )
        return ClassPlan(
            key=key,
            cpp_name=str(type_),
            area=area,
            place=record.place if record else NOWHERE,
            comment=record.comment if record else "",
            bases=tuple(
                BasePlan(self._namer.key(base.type), base.virtual, catalog.is_container_base(base.type))
                for base in bases
            ),
            mixins=tuple(mixins),
            traits=tuple(name for name, is_set in traits.items() if is_set),
            vectors=(0,) if type_.name == "std::vector" else record.vectors if record else (),
            whole=members is not None,
            complete=record is None or record.complete,
            virtuals=virtual_names(self._context, record) if record else (),
            plain_data=catalog.is_plain_data(type_),
            counted=record is not None and not type_.args and self._is_asked_for(record),
            listed_as=rule.listed_as,
            converts=self._context.converts(type_),
            is_message=bool(rule.message),
            converts_from=rule.converts_from,
            copy_symbol=next((call.symbol for call in calls if call.symbol in copies), None),
            fields=tuple(identifier(v.name) for v in record.variables if not v.static)
            if record and record.is_aggregate
            else (),
            size=record.size if record and members is not None else None,
            calls=tuple(calls),
        )

    def _is_asked_for(self, record: Record) -> bool:
        return record.place.header in self._selection.headers or record.type.name in self._selection.names

    def _lower_members(self, members: list[Member]) -> list[Call]:
        calls = []
        plain = {self._likeness(m.function) for m in members if not self._is_variation(m.function) and not m.rule.skip}
        for member in _named_apart(members):
            function, rule = member.function, member.rule
            self._note_template(member)
            if rule.skip:
                self._omit(member, "internal" if rule.internal else "unsupported", rule.skip)
            elif is_swap_of_messages(self._catalog, function):
                self._omit(member, "internal", "every message has it for C++'s algorithms; use Swap")
            elif function.is_template:
                is_constructor = function.kind == "constructor"
                self._omit(member, "template", _NEEDS_TYPES if is_constructor else _NEEDS_ARGUMENTS)
            elif self._is_variation(function) and self._likeness(function) in plain:
                self._omit(member, "twin", "an overload that takes the same values is bound")
            else:
                calls += self._lower_member(member)
        return calls

    def _note_template(self, member: Member) -> None:
        function = member.function
        is_accessor = member.owner is not None and self._catalog.rule(member.owner).message
        is_callable = function.kind != "constructor" and function.name.isidentifier() and not member.rule.skip
        if function.template_params and not function.template_args and is_callable and not is_accessor:
            path = join(owner_key(self._context, member), identifier(function.name))
            overloads = (*self._templates.get(path, ()), deduction_of(self._catalog, function))
            self._templates[path] = tuple(dict.fromkeys(filter(None, overloads)))
        elif is_callable and self._catalog.below.keys:  # The default build's plain calls never start a compiler.
            path = join(owner_key(self._context, member), identifier(function.name))
            self._only_specialisations[path] = self._only_specialisations.get(path, True) and bool(function.instance_of)

    def _marked(self, path: str, overloads: tuple[Deduction, ...]) -> tuple[Deduction, ...]:
        is_specialised = self._only_specialisations.get(path, False)
        return tuple(each.but(is_specialised=True) for each in overloads) if is_specialised else overloads

    def _lower_member(self, member: Member) -> list[Call]:
        try:
            if member.owner is None and operator_sign(member.function.name):
                raise Unsupported("it is an operator on a type that has no class")
            lowered = lower_member(self._context, member)
        except Unsupported as problem:
            self._omit(member, "unsupported", str(problem))
            return []
        claimed = [call for call in map(self._claimed, lowered) if call]
        if not claimed and member.function.origin == "header":
            self._omit(member, "twin", f"{lowered[0].symbol} already stands for another declaration")
        return claimed

    def _claimed(self, call: Call) -> Call | None:
        """None for a twin of one that is bound."""
        first = self._symbols.get(call.symbol)
        if call.symbol in self._type_names or (first and (first.owner, first.name) != (call.owner, call.name)):
            call = replace(call, symbol=told_apart(call.symbol, call.declaration))
        return call if self._symbols.setdefault(call.symbol, call) is call else None

    def _is_variation(self, function: Function) -> bool:
        """An overload for temporaries or for braces, which Python cannot tell from the ordinary one."""
        return function.rvalue_only or any(
            (isinstance(param.type, Indirect) and param.type.sigil == "&&")
            or self._catalog.role(types.referent(param.type)) == "initializer_list"
            for param in function.params
        )

    def _likeness(self, function: Function) -> tuple[object, ...]:
        def likeness(type_: types.Type) -> object:
            target = type_ if types.is_pointer(type_) else types.referent(type_)
            is_list = isinstance(target, Named) and self._catalog.role(target) in SPAN_ROLES
            return (types.bare(target.args[0]),) if isinstance(target, Named) and is_list else target

        return (
            function.scope,
            function.name,
            function.explicit,
            function.reflected,
            *(likeness(param.type) for param in function.params),
        )

    def _omit(self, member: Member, kind: OmissionKind, reason: str) -> None:
        function = member.function
        try:
            name = python_name(self._context, member)
        except Unsupported:
            name = function.name
        declaration, declared = member.declaration, member.variable or function
        names = (owner_key(self._context, member), name, function.name, declaration)
        self._omissions.append(
            Omission(*names, function.place, kind, reason, declaration, function.origin, len(function.params), declared)
        )

    def _omit_unread(self, owner: str, unread: Unread) -> None:
        names = (owner, identifier(unread.name), unread.name, unread.declaration)
        kind: OmissionKind = "template" if unread.is_template else "unsupported"
        self._omissions.append(Omission(*names, unread.place, kind, unread.reason, "", "implicit"))
