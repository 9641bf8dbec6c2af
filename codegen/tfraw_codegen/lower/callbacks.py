"""Converters for calls in the other direction: C++ calls a C function pointer, behind which Python may stand."""

from __future__ import annotations

from dataclasses import dataclass, replace

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.types import Indirect, Named, Signature, Type
from tfraw_codegen.lower import scalars
from tfraw_codegen.lower.catalog import STRING_ROLES
from tfraw_codegen.lower.context import Context, hint_of, input_hint_of
from tfraw_codegen.lower.naming import KEEPER
from tfraw_codegen.lower.plan import Argument, CType, Invoker, Ownership, Result, Slot, Unsupported
from tfraw_codegen.lower.results import Origin, convert_result

_DURING_THE_CALL = Origin("_scope")
_CLOSURE = Signature(types.VOID, ())


@dataclass(frozen=True)
class Reply:
    """How a callback's result travels in. In both templates `$` stands for the value."""

    type: CType
    cpp: str
    py: str
    hint: str
    ownership: Ownership = "value"


def callback_argument(context: Context, type_: Named, name: str, local: str) -> Argument:
    keeper_slots = (Slot("context", scalars.ADDRESS), Slot("release", scalars.RELEASE))
    keeper = "tfraw::Keeper(c_context, c_release)"
    if type_.name == KEEPER:
        values = (local, "_RELEASE_CONTEXT")
        setup = f"{local} = _context({name})"
        return Argument(
            name, keeper_slots, f"auto {name} = {keeper};", name, setup, values, "object", "object", "moved"
        )

    (signature,) = type_.args
    assert isinstance(signature, Signature)
    lifts = [_lifted(context, param) for param in signature.params]
    reply = _reply(context, signature.result)
    c_type = _pointer_to(reply, [(scalars.ADDRESS, "borrowed"), *_crossing(lifts), (scalars.ERROR_SLOT, "owned")])
    carried = context.catalog.role(signature.result) in ("status", "status_or") or bool(_reports(context, signature))
    invoker = _register(context, f"_invoke_{context.namer.token(signature)}", lifts, reply, carried)
    return Argument(
        name=name,
        slots=(Slot(name, c_type), *keeper_slots),
        cpp_setup=f"auto {name} = {_lambda(context, signature, lifts, reply, keeper, name)};",
        cpp_value=f"std::move({name})",
        py_setup=f"{local}, {local}_context = _callback({name}, {invoker})",
        py_values=(local, f"{local}_context", "_RELEASE_CONTEXT"),
        accepts="callable",
        hint=_hint(lifts, reply),
        invoker=invoker,
    )


def _lambda(context: Context, signature: Signature, lifts: list[Result], reply: Reply, keeper: str, name: str) -> str:
    params = ", ".join(f"{param} a{index}" for index, param in enumerate(signature.params))
    sources = [
        f"a{i}" if isinstance(param, Indirect) else f"std::move(a{i})" for i, param in enumerate(signature.params)
    ]
    lines, on_failure = ["tfraw::Failure failure;"], _reports(context, signature)
    owed = _owed_closure(context, signature)
    if owed is not None:
        # Once the closure has run, the other arguments may be gone, so only its reclaimer reports through them.
        lines += [f"tfraw::closures::Owed owed(std::move(a{owed}));", "auto closure = owed.lend();"]
        sources[owed] = "closure"
        on_failure = ["if (owed.reclaim()) {", *(f"  {line}" for line in (*on_failure, "owed.run();")), "}"]
    values = [lift.cpp.replace("$", source) for lift, source in zip(lifts, sources, strict=True)]
    crossing = f"keeper.cross({', '.join(['failure', 'call', *values])})"
    if reply.type == scalars.VOID:
        lines += [f"{crossing};", "if (!failure) return;"]
    else:
        lines += [f"auto reply = {crossing};", f"if (!failure) return {reply.cpp.replace('$', 'reply')};"]
    lines += [*on_failure, f"return failure.result<{signature.result}>();"]
    body = "".join(f"\n  {line}" for line in lines)
    captures = f'keeper = {keeper}, call = TFRAW_NOT_NULL(c_{name}, "{name}")'
    return f"[{captures}]({params}) -> {signature.result} {{{body}\n}}"


def _owed_closure(context: Context, signature: Signature) -> int | None:
    """The position of a `std::function<void()>` that the callback is handed to run, with no other way to answer."""
    for index, param in enumerate(signature.params if signature.result == types.VOID else ()):
        target = types.referent(param)
        is_function = context.catalog.role(target) == "function"
        if is_function and isinstance(target, Named) and target.args == (_CLOSURE,) and not types.is_pointer(param):
            return index
    return None


def _reports(context: Context, signature: Signature) -> list[str]:
    """Statements that put a failure into the arguments that the rules say can take one."""
    statements = []
    for index, param in enumerate(signature.params):
        if isinstance(param, Indirect) and isinstance(param.target, Named) and not param.target.const:
            report = context.catalog.rule(param.target).on_failure
            subject = f"(*a{index})" if param.sigil == "*" else f"a{index}"
            if report:
                statements.append(f"{report.replace('$self', subject).replace('$failure', 'failure')};")
    return statements


def function_pointer(context: Context, signature: Signature) -> tuple[CType, str, str]:
    """A plain C function pointer, whose parameters cross unchanged. Gives its type, invoker and hint."""
    if not all(
        isinstance(t, Indirect) or t == types.VOID or context.scalar(t) for t in (signature.result, *signature.params)
    ):
        raise Unsupported(f"the function pointer {signature} passes an object by value")
    lifts = [_lifted_as_is(context, param) for param in signature.params]
    reply = _reply(context, signature.result)
    c_type = replace(_pointer_to(reply, _crossing(lifts)), cpp=str(Indirect(signature, "*")))
    return c_type, _register(context, f"_invoke_c_{context.namer.token(signature)}", lifts, reply), _hint(lifts, reply)


def _lifted(context: Context, param: Type) -> Result:
    if isinstance(param, Indirect) and param.sigil == "&&":
        lift = convert_result(context, param.target, _DURING_THE_CALL)
        return replace(lift, cpp=lift.cpp.replace("$", "std::move($)"))
    lift = convert_result(context, param, _DURING_THE_CALL)
    if context.catalog.role(types.referent(param)) == "status_or":
        raise Unsupported("a callback takes a StatusOr")
    if lift.kind == "status":  # As a result it would raise another callback's exception, and this one would never run.
        key = lift.type.class_key
        return replace(lift, py=f"(_own({key!r}, $) if $ else _status({key!r}, 0))")
    return lift


def _lifted_as_is(context: Context, param: Type) -> Result:
    if param == Indirect(types.with_const(types.CHAR), "*"):
        return Result(scalars.TEXT, "$", "_c_text($)", "str", "string", "borrowed")
    lift = convert_result(
        context, Indirect(param.target, "*") if isinstance(param, Indirect) else param, _DURING_THE_CALL
    )
    if lift.kind == "string":
        raise Unsupported(f"a function pointer takes {param}")
    return lift


def _reply(context: Context, type_: Type) -> Reply:
    type_ = types.bare(type_)
    role = context.catalog.role(type_)
    if type_ == types.VOID:
        return Reply(scalars.VOID, "$", "None", "object")
    if scalar := context.scalar(type_):
        c_type = context.enum_type(type_) if isinstance(type_, Named) else scalar.c_type
        return Reply(c_type, f"static_cast<{type_}>($)", f"_number_reply($, {scalar.name!r})", scalar.hint)
    if isinstance(type_, Indirect) and type_.sigil == "*":
        if not isinstance(type_.target, Named) or type_.target.is_enum:
            return Reply(
                context.raw_pointer(type_), "$", "_address_reply($, _entry)", "_p.Pointer | int | None", "borrowed"
            )
        key, function = context.mention(type_.target), "_moved_reply" if type_.owned else "_pointer_reply"
        py, hint = f"{function}($, {key!r}, _entry)", f"{hint_of(key)} | None"
        return Reply(context.handle(type_.target), "$", py, hint, "moved" if type_.owned else "borrowed")
    if not isinstance(type_, Named):
        raise Unsupported(f"a callback returns {type_}")
    if role in STRING_ROLES:
        return Reply(scalars.STRING, f"tfraw::take_string<{type_}>($)", "_string_reply($)", "_Text", "moved")
    if role == "status_or":
        return _reply(context, type_.args[0])
    if role == "unique_ptr":
        return replace(_reply(context, Indirect(type_.args[0], "*", owned=True)), cpp=f"{type_}($)")
    key = context.mention(type_)
    if not context.catalog.is_copyable(type_):
        return Reply(
            context.handle(type_), "tfraw::take($)", f"_moved_reply($, {key!r}, _entry)", hint_of(key), "moved"
        )
    if role == "status":
        hint = f"{hint_of(key)} | None"
    else:
        hint = input_hint_of(key) if context.converts(type_) else hint_of(key)
    return Reply(context.handle(type_), "tfraw::take($)", f"_value_reply($, {key!r}, _entry)", hint, "moved")


def _crossing(lifts: list[Result]) -> list[tuple[CType, Ownership]]:
    return [(lift.type, lift.ownership) for lift in lifts]


def _pointer_to(reply: Reply, crossing: list[tuple[CType, Ownership]]) -> CType:
    result, params = reply.type, [c_type for c_type, _ in crossing]
    c = f"{result.c} (*@)({', '.join(param.c for param in params) or 'void'})"
    cpp = f"tfraw::type<{result.cpp}({', '.join(param.cpp for param in params)})>*"
    ownership = (reply.ownership, *(owner for _, owner in crossing))
    return CType(c, cpp, "p", callback=(result, *params), callback_ownership=ownership)


def _register(context: Context, name: str, lifts: list[Result], reply: Reply, carried: bool = False) -> str:
    c_types = tuple(scalars.CODES[c_type.code] for c_type in (reply.type, *(lift.type for lift in lifts)))
    arguments = tuple(lift.py_last.replace("$", lift.py).replace("$", f"_{index}") for index, lift in enumerate(lifts))
    context.invokers[name] = Invoker(name, c_types, arguments, reply.py, carried)
    return name


def _hint(lifts: list[Result], reply: Reply) -> str:
    return f"_Callable[[{', '.join(lift.hint for lift in lifts)}], {reply.hint}]"
