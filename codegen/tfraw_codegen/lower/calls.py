"""Lowers one member to its call plans: one, and one more for each default that only C++ can supply."""

from __future__ import annotations

from dataclasses import replace

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Function, Param
from tfraw_codegen.cpp.types import Indirect, Named, Signature
from tfraw_codegen.lower.arguments import Site, convert_argument
from tfraw_codegen.lower.c_types import Ownership
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.code import Code, helpers_declaring
from tfraw_codegen.lower.context import Context, takes_braces
from tfraw_codegen.lower.defaults import python_default
from tfraw_codegen.lower.effects import Effects
from tfraw_codegen.lower.file_names import file_name_guards
from tfraw_codegen.lower.guards import RulesCode
from tfraw_codegen.lower.keeping import Source
from tfraw_codegen.lower.lending import loans
from tfraw_codegen.lower.member import Member, selected, with_ownership
from tfraw_codegen.lower.naming import identifier, operator_sign
from tfraw_codegen.lower.plan import Argument, Call, Result, Slot, Unsupported
from tfraw_codegen.lower.results import ITSELF, Origin, convert_result
from tfraw_codegen.roles import COLLECTION_ROLES, SPAN_ROLES, STRING_ROLES, VIEW_ROLES
from tfraw_codegen.rules.book import RuleBook
from tfraw_codegen.rules.patterns import CONSTRUCTOR, RECEIVER
from tfraw_codegen.rules.usage import naming_parameters
from tfraw_ffi import plans
from tfraw_ffi.plans import Default

_OBJECTS = (plans.Object, plans.Convertible)
_HELPERS = {"text in array": "members"} | dict.fromkeys(("encode", "copy encoded at", "decode", "decoded"), "unicode")
_ACCESSOR_SUFFIX = {"getter": "_get", "setter": "_set", "constant": "_get"}


def lower_member(context: Context, member: Member) -> list[Call]:
    function = with_ownership(context.catalog, member.function, member.rule)
    if function.variadic:
        raise Unsupported("it takes C varargs")
    defaults = [python_default(context, param) for param in function.params]
    pairs = list(zip(function.params, defaults, strict=True))
    cuts = [index for index, (param, default) in enumerate(pairs) if param.default and default is None]
    calls, first_problem = [], None
    for count in (len(pairs), *reversed(cuts)):
        required = max((cut + 1 for cut in cuts if cut < count), default=0)
        usable = [None] * required + defaults[required:count]
        noted = len(context.mentioned)
        try:
            calls.append(_Lowering(context, member, replace(function, params=function.params[:count]), usable).call())
        except Unsupported as problem:
            del context.mentioned[noted:]
            first_problem = first_problem or problem
    if first_problem and not calls:
        raise first_problem
    return calls


def owner_key(context: Context, member: Member) -> str:
    return context.namer.key(member.owner) if member.owner else context.namer.path(member.function.scope)


def python_name(context: Context, member: Member) -> str:
    function = member.function
    if function.kind == "constructor":
        return "__init__"
    return member.rule.rename or context.namer.method_name(function, len(function.params))


class _Lowering:
    def __init__(self, context: Context, member: Member, function: Function, defaults: list[Default | None]) -> None:
        self._context = context
        self._catalog = context.catalog
        self._whole = member
        self._member = replace(member, function=function)
        self._rule = member.rule
        self._function = function
        self._defaults = defaults
        self._owner = member.owner
        self._file_names = file_name_guards(self._catalog, self._member)
        self._sources: dict[str, Source] = {}
        if function.kind == "method" and member.owner:
            receiver = Indirect(types.with_const(member.owner, function.const), "&")
            self._sources[RECEIVER] = Source(RECEIVER, 0, receiver)
        self._first = len(self._sources)  # The position of the first argument among the inputs.
        named = zip(_parameter_names(self._catalog, function), function.params, strict=True)
        self._params = [Source(name, index, param.type) for index, (name, param) in enumerate(named, self._first)]
        for param, source in zip(function.params, self._params, strict=True):
            self._sources[source.name if param.name in self._sources else param.name] = source

    def call(self) -> Call:
        function, member, rule = self._function, self._member, self._rule
        result = self._result()
        effects = Effects(self._context, member, self._sources, result, self._parent())
        arguments = tuple(self._argument(index, param, effects) for index, param in enumerate(function.params))
        receiver = self._receiver(effects)
        owner, name = owner_key(self._context, member), python_name(self._context, member)
        symbol_name = CONSTRUCTOR if function.kind == "constructor" else self._symbol_name()
        is_short = rule.short_symbol or (member.kind and not member.is_part)
        symbol_types = () if is_short else tuple(param.type for param in function.params)
        class_rule = self._catalog.rule(self._owner) if self._owner else None
        is_quick = (
            rule.quick if rule.quick is not None else function.returns_a_field or (class_rule and class_rule.quick)
        )
        rules_code = RulesCode(self._catalog, member, receiver is not None, arguments)
        before, after, instead = rules_code.before(self._file_names), rules_code.after(), rules_code.instead()
        code = [*(guard.code for guard in (*before, *after)), *([instead] if instead else [])]
        # A callback's closure holds the `on_failure` code.
        has_code = code or any(isinstance(argument.passing, plans.Callback) for argument in arguments)
        lookups = self._catalog.book.rules.surface.lookup_namespaces if has_code else ()
        inputs = (receiver, *arguments) if receiver else arguments
        named = naming_parameters(rule, function, self._catalog.book.short)
        return Call(
            symbol=self._context.namer.symbol(owner, symbol_name, symbol_types, function.const and not member.kind),
            kind=member.kind or function.kind,
            owner=owner,
            name=name,
            cpp_name=function.name,
            declaration=member.declaration,
            place=function.place,
            receiver=receiver,
            arguments=arguments,
            result=result,
            callee=instead or function,
            guards=before,
            guards_after=after,
            fitting=tuple(part for part, fits in named.items() if fits),
            unfit=tuple(part for part, fits in named.items() if not fits),
            lookups=(*lookups, f"::{function.found_in}") if function.found_in else lookups,
            helpers=self._helpers(code, arguments, result),
            effects=(*effects.on_success(arguments), *loans(self._catalog, member, self._params, inputs)),
            effects_on_failure=effects.on_failure(arguments),
            comment=function.comment,
            waits=not is_quick,
            leaves_receiver=function.const if rule.leaves_self is None else rule.leaves_self,
            tells_its_effects=bool(member.kind or (self._owner and self._catalog.role(self._owner))),
            calls_back=any(self._is_callable(source) for source in self._params),
            named_as=self._catalog.book.guesses_for(name),
            implicit=self._is_implicit(),
            braced=takes_braces(function) and not (class_rule and class_rule.converts_from),
            origin=function.origin,
            linker_name=function.linker_name,
            hazard=rule.hazard or "",
            spares_views=bool(rule.destroys and rule.spares_views),
            member=self._whole.declaration,
            declared=member.variable or self._whole.function,
            listed_as=rule.listed_as,
        )

    def _helpers(self, code: list[Code], arguments: tuple[Argument, ...], result: Result) -> frozenset[str]:
        closures = [argument.closure for argument in arguments if argument.closure]
        reports = [report for closure in closures for report in closure.reports]
        mentioned = (self._owner or types.VOID, self._function.result, *(source.type for source in self._params))
        helpers = helpers_declaring(mentioned).union(*(part.helpers for part in (*code, *reports)))
        steps = [*result.steps, *(step for each in closures for step in each.reply or ())]
        steps += (step for each in closures for argument in each.arguments for step in argument.steps)
        conversions = (*(step.kind for step in steps), *(argument.local for argument in arguments))
        helpers |= {_HELPERS[kind] for kind in conversions if kind in _HELPERS}
        return helpers | {"closures"} if any(closure.owed is not None for closure in closures) else helpers

    def _symbol_name(self) -> str:
        name = self._context.namer.method_name(self._function, len(self._function.params))
        name = self._context.namer.plain_name(self._function) if operator_sign(self._function.name) is None else name
        return name + _ACCESSOR_SUFFIX.get(self._member.kind or "", "")

    def _is_implicit(self) -> bool:
        function = self._function
        if function.kind != "constructor":
            return operator_sign(function.name) == str(function.result) and not function.explicit
        takes_one = bool(function.params) and all(default is not None for default in self._defaults[1:])
        return takes_one and not function.explicit and types.referent(function.params[0].type) != self._owner

    def _receiver(self, effects: Effects) -> Argument | None:
        if not self._first or self._owner is None:
            return None
        const, is_taken = self._function.const, RECEIVER in self._rule.takes
        target, key = types.with_const(self._owner, const), self._context.namer.key(self._owner)
        ownership: Ownership = "destroyed" if effects.ends(self._sources[RECEIVER]) else "borrowed"
        return Argument(
            name=RECEIVER,
            passing=plans.Object(key, not const, is_taken),
            slots=(Slot(RECEIVER, self._context.handle(target)),),
            local="reference",
            local_type=target,
            ownership="moved" if is_taken else ownership,
            apart_from=self._text_written() if const else None,
        )

    def _text_written(self) -> int | None:
        """The string that a message prints or serializes itself into, which may be one of its own fields."""
        assert self._owner
        if isinstance(self._function.result, Indirect) or not self._catalog.rule(self._owner).message:
            return None
        for each in self._params:
            match each.type:
                case Indirect(target, "*") if not target.const and self._catalog.role(target) == "string":
                    return each.index
        return None

    def _argument(self, index: int, param: Param, effects: Effects) -> Argument:
        source, default = self._params[index], self._defaults[index]
        params = self._function.params
        book, length = self._catalog.book, self._rule.lengths.get(param.name)
        integers = [other for other in params if isinstance(other.type, types.Builtin)]
        named = [other for other in integers if book.suggests("count_of", f"{param.name} {other.name}")]
        named = [other for other in params if other.name == length] or named
        counts = named or [other for other in params[index + 1 : index + 2] if _is_count(book, other, of=param)]
        if isinstance(length, int):
            param, counts = replace(param, extent=length), []
        site = Site(
            name=source.name,
            index=source.index,
            nullable=default == Default(None)
            or self._is_empty_by_default(param)
            or source in effects.picked(self._rule.nullable),
            stored=effects.is_held(source),
            freed=source in effects.picked(self._rule.frees),
            count=self._first + params.index(counts[0]) if counts else None,
            is_array=bool(named) or (bool(counts) and _names_an_array(book, param, counts[0])),
            extent=param.extent if param.extent != 1 else None,
            parent=self._parent() if (home := effects.home_of(source)) is None else home,
            new_owner=effects.new_owner,
        )
        argument = convert_argument(self._context, param.type, site)
        argument = replace(argument, default=default, is_file_name=param.name in self._file_names)
        if argument.ownership != "borrowed":
            return argument
        is_viewed = isinstance(self._function.result, Indirect)
        if not site.stored and not effects.ends(source) and not (is_viewed and source.index == self._parent()):
            changed = self._changed_beside(source, argument)
            expects_itself = self._function.name == "operator=" or bool(self._rule.before or self._rule.call)
            argument = replace(argument, apart_from=changed, may_be_same=changed == 0 and expects_itself)
        return replace(
            argument, ownership="destroyed" if effects.ends(source) else "kept" if site.stored else "borrowed"
        )

    def _is_empty_by_default(self, param: Param) -> bool:
        is_smart = self._catalog.role(types.referent(param.type)) in ("shared_ptr", "unique_ptr")
        return is_smart and not types.is_pointer(param.type) and param.default in ("nullptr", "{}")

    def _is_callable(self, source: Source) -> bool:
        target = types.referent(source.type)
        return isinstance(target, Signature) or self._catalog.role(target) == "function"

    def _changed_beside(self, source: Source, argument: Argument) -> int | None:
        """For a value that is passed by reference: the object that the call changes, of which it could be a part."""
        type_ = source.type
        is_reference = isinstance(type_, Indirect) and type_.sigil == "&" and type_.target.const
        target = types.referent(type_)
        if isinstance(target, Named) and self._catalog.role(target) in SPAN_ROLES:
            is_reference, target = target.args[0].const, self._context.carrier(target)
        if not (is_reference and isinstance(target, Named) and isinstance(argument.passing, _OBJECTS)):
            return None
        if self._member.stores or not self._context.contents.is_exclusive(target):
            return None
        changed = (
            other.index
            for other in self._sources.values()
            if isinstance(other.type, Indirect)
            and isinstance(other.type.target, Named)
            and not (other.type.target.const or other.type.target.is_enum or other.type.sigil == "&&")
            and self._catalog.role(other.type.target) in (None, *COLLECTION_ROLES)
        )
        return next(changed, None)

    def _tag_of_element(self) -> str | None:
        """For a result that may be an element of a container in the object that it is a view of."""
        given, parent = self._function.result, self._parent()
        wholes = (types.referent(source.type) for source in self._sources.values() if source.index == parent)
        whole, contents = next(wholes, None), self._context.contents
        if not isinstance(given, Indirect) or given.owned or not isinstance(whole, Named):
            return None
        return plans.ELEMENTS if contents.may_lie_in_container(whole, given.target) else None

    def _parent(self) -> int | None:
        """What borrowed values lie in: by default the receiver, or else the first object passed by address."""
        if self._rule.result == "static":
            return None
        if named := selected(self._catalog, self._rule.lies_in, self._function) & self._sources.keys():
            return min(self._sources[name].index for name in named)
        if self._first:
            return 0
        addressed = [
            (source.index, source.type.target)
            for source in self._params
            if isinstance(source.type, Indirect) and isinstance(source.type.target, Named)
        ]
        roles = {index: self._catalog.role(target) for index, target in addressed if not target.is_enum}
        classes = [index for index, role in roles.items() if role is None]
        collections = [index for index, role in roles.items() if role in (*COLLECTION_ROLES, *SPAN_ROLES, "shared_ptr")]
        return next(iter(classes + collections), None)

    def _result(self) -> Result:
        function, member = self._function, self._member
        if member.returns_self:
            return ITSELF
        if function.kind == "constructor" and self._owner:
            return Result(plans.Constructed(self._context.mention(self._owner)), self._context.handle(self._owner))
        origin = Origin(self._parent(), self._rule.tag or self._tag_of_element(), member.follows_self)
        result = convert_result(self._context, function.result, origin)
        is_chained = isinstance(function.result, Indirect) and function.result.target == self._owner
        if is_chained and function.kind == "method" and not function.const and isinstance(result.lift, plans.View):
            return replace(result, lift=result.lift.but(chained=True))
        return result


def _is_count(book: RuleBook, param: Param, of: Param) -> bool:
    """Whether an integer is the length of the array before it. A C string with a name of its own has no need of one."""
    is_named_text = types.referent(of.type) == types.CHAR and not book.suggests("data", of.name)
    is_related = not is_named_text or book.suggests("length_of", f"{of.name} {param.name}")
    return isinstance(param.type, types.Builtin) and book.suggests("count", param.name) and is_related


def _names_an_array(book: RuleBook, param: Param, count: Param) -> bool:
    """A pointer to a class is mostly one object, whatever integer follows it. So both names have to say otherwise."""
    return book.suggests("object_count", count.name) and book.suggests("objects", param.name)


def _parameter_names(catalog: Catalog, function: Function) -> list[str]:
    """They are also the names of a thunk's locals, and must not clash with each other or with what those need."""
    names: list[str] = []
    taken = {"tfraw_out", "tfraw_result", *([function.name] if function.is_friend else [])}
    mentioned = (function.result, *(param.type for param in function.params))
    taken |= {part.name for type_ in mentioned for part in types.walk(type_) if isinstance(part, Named)}
    taken.add(function.scope if function.kind == "constructor" else "")
    for param in function.params:
        name = _parameter_name(param.name)
        while not taken.isdisjoint(uses := _names_used(catalog, name, param)):
            name += "_"
        taken |= uses
        names.append(name)
    return names


def _names_used(catalog: Catalog, name: str, param: Param) -> set[str]:
    is_text = catalog.role(types.referent(param.type)) in (*STRING_ROLES, *VIEW_ROLES)
    is_by_address = isinstance(param.type, Indirect) and (param.type.sigil == "*" or not param.type.target.const)
    return {name, f"c_{name}", *([f"c_{name}_size"] if is_text and not is_by_address else [])}


def _parameter_name(name: str) -> str:
    """A keyword that starts with an underscore would look private."""
    name = identifier(name.lstrip("_") if name.lstrip("_")[:1].isalpha() else f"arg{name}")
    return "self_" if name == "self" else name
