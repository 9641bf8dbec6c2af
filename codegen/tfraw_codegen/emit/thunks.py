"""The C++ statements between a C function's parameters and its result."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from tfraw_codegen.cpp.source import qualify
from tfraw_codegen.cpp.types import Indirect
from tfraw_codegen.emit.assertions import exact_type_check
from tfraw_codegen.emit.c_spelling import in_cpp
from tfraw_codegen.lower.c_types import CType
from tfraw_codegen.lower.code import Code, Operand
from tfraw_codegen.lower.naming import operator_sign
from tfraw_codegen.lower.plan import Argument, Call, Closure, Guard, Handing, LocalKind, Plumbing, Step, StepKind

_RESULT = "tfraw_result"
_NOT_NULL = 'TFRAW_NOT_NULL(c_{name}, "{name}")'
_KEEPER = "tfraw::Keeper(c_context, c_release)"
_LOCALS: dict[LocalKind, str] = {
    "as is": "auto {name} = c_{name};",
    "cast": "auto {name} = static_cast<{type}>(c_{name});",
    "reference": "{type}& {name} = *" + _NOT_NULL + ";",
    "string": "{type} {name}(tfraw::text_at(c_{name}, c_{name}_size), c_{name}_size);",
    "decoded": "auto {name}_text = tfraw::unicode::decoded<{type}>({{tfraw::text_at(c_{name}, c_{name}_size), "
    "c_{name}_size}}); {type} {name}(std::move({name}_text));",
    "rows": "auto {name} = reinterpret_cast<{type}>(c_{name});",
    "array": "auto& {name} = *reinterpret_cast<{type}>(" + _NOT_NULL + ");",
    "span": "auto {name} = tfraw::view_of<{type}>(*" + _NOT_NULL + ");",
    "unique": "{type} {name}(c_{name});",
    "lent": "tfraw::Lent<{type}> {name}(c_{name});",
    "received": "tfraw::Received<{type}> {name}_out(" + _NOT_NULL + "); auto& {name} = {name}_out.pointer;",
    "keeper": "auto {name} = " + _KEEPER + ";",
}
_HANDINGS: dict[Handing, str] = {
    "plain": "{}",
    "moved": "std::move({})",
    "const": "std::as_const({})",
    "copied": "tfraw::copy_of({})",
    "address": "&{}",
}
_STEPS: dict[StepKind, str] = {
    "move": "std::move({value})",
    "cast": "static_cast<{type}>({value})",
    "construct": "{type}({value})",
    "value of": "tfraw::value_of({value})",
    "release": "({value}).release()",
    "get": "({value}).get()",
    "address": "std::addressof({value})",
    "mutable address": "const_cast<{type}>(std::addressof({value}))",
    "erase type": "reinterpret_cast<void*>({value})",
    "new copy": "new ({type})({value})",
    "copy range": "tfraw::copy_range<{type}>({value})",
    "null if ok": "tfraw::null_if_ok({value})",
    "copy string": "tfraw::copy_string({value})",
    "copy string at": "tfraw::copy_string_at({value})",
    "copy c string": "tfraw::copy_c_string({value})",
    # A unique_ptr is its pointer, so what a callback stores there is owned.
    "emptied slot": "[](auto* owner) {{ static_assert(sizeof(*owner) == sizeof(void*)); if (owner) owner->reset(); "
    "return reinterpret_cast<decltype(owner->get())*>(owner); }}({value})",
    "encode": "tfraw::unicode::encoded({value})",
    "copy encoded at": "tfraw::unicode::copy_at({value})",
    "decode": "tfraw::unicode::decoded<{type}>({value})",
    "text in array": "tfraw::members::text_in({value})",
    "reinterpret": "({type})(const void*)({value})",
    "take": "tfraw::take({value})",
    "take string": "tfraw::take_string<{type}>({value})",
}


def thunk_body(call: Call) -> list[str]:
    lines = [*exact_type_check(call), *(f"using namespace {name};" for name in call.lookups)]
    # What the callee takes over is taken first, so that it is released even if a guard fails.
    for argument in sorted(call.inputs, key=lambda argument: not _is_taken(argument)):
        lines += _local(argument)
    if isinstance(call.callee, Plumbing):
        return [*lines, _plumbing(call, call.callee)]
    lines += (_guard(call, guard) for guard in call.guards)
    expression, afterwards = _expression(call), [_guard(call, guard) for guard in call.guards_after]
    if call.result.kind == "void":
        return [*lines, f"{expression};", *afterwards]
    if not afterwards:
        return [*lines, f"return {_converted(expression, call.result.steps)};"]
    if call.kind == "constructor":
        return [*lines, f"tfraw::Made {_RESULT}{{{expression}}};", *afterwards, f"return {_RESULT}.release();"]
    converted = _converted(f"static_cast<decltype({_RESULT})>({_RESULT})", call.result.steps)
    return [*lines, f"auto&& {_RESULT} = {expression};", *afterwards, f"return {converted};"]


def _is_taken(argument: Argument) -> bool:
    return argument.ownership == "moved" or argument.closure is not None


def _local(argument: Argument) -> list[str]:
    """Declares a variable of the parameter's own name."""
    if argument.closure:
        return list(_closure(argument.name, argument.closure))
    return [_LOCALS[argument.local].format(name=argument.name, type=argument.local_type)]


def _handed(argument: Argument) -> str:
    return _HANDINGS[argument.handing].format(argument.name + (".pointer" if argument.local == "lent" else ""))


def _converted(value: str, steps: Sequence[Step]) -> str:
    for step in steps:
        value = _STEPS[step.kind].format(
            value=value, type=in_cpp(step.type) if isinstance(step.type, CType) else step.type
        )
    return value


def _filled(code: Code, spell: Callable[[Operand], str]) -> str:
    return "".join(
        part if isinstance(part, str) else f"(*{spell(part)})" if part.pointee else spell(part) for part in code.parts
    )


def _in_thunk(call: Call, code: Code, spell: Callable[[Argument], str] = lambda argument: argument.name) -> str:
    def operand(part: Operand) -> str:
        if isinstance(part.source, int):
            return spell(call.inputs[part.source])
        if part.source == "arguments":
            return ", ".join(map(spell, call.arguments))
        return f"{_RESULT}.object" if part.pointee else _RESULT

    return _filled(code, operand)


def _guard(call: Call, guard: Guard) -> str:
    condition = "" if guard.unless_null is None else f"if ({call.inputs[guard.unless_null].name}) "
    return f"{condition}{_in_thunk(call, guard.code)};"


def _expression(call: Call) -> str:
    function = call.callee
    if isinstance(function, Code):
        return _in_thunk(call, function, _handed)
    assert not isinstance(function, Plumbing)
    arguments = ", ".join(map(_handed, call.arguments))
    if function.kind == "constructor":
        return f"new ({function.scope})({arguments})"  # In brackets, as some class names are also macros.
    if function.kind == "method":
        return f"{'std::move(self)' if function.rvalue_only else 'self'}.{function.name}({arguments})"
    if function.instance_of:
        return f"{function.instance_of}({arguments})"
    if function.is_friend or (operator_sign(function.name) and function.kind == "function"):
        return f"{function.name}({arguments})"
    return f"::{qualify(function.scope, function.name)}({arguments})"


def _plumbing(call: Call, plumbing: Plumbing) -> str:
    type_ = plumbing.type
    if plumbing.release:
        return f"if (self) {_in_thunk(call, plumbing.release)};"
    offsets = "".join(f"TFRAW_OFFSET({name}); " for name in plumbing.fields)
    return {
        "destructor": "tfraw::destroy(self);",
        "sizeof": f"return sizeof({type_});",
        "offsetof": f"using Self = {type_}; {offsets}return -1;",
        "new_array": f"return new {type_}[count]();",
        "delete_array": "delete[] self;",
        "upcast": "return self;",
        "downcast": f"return {'dynamic' if plumbing.is_dynamic else 'static'}_cast<{type_}*>(base);",
    }[call.kind]


def _closure(name: str, closure: Closure) -> Iterator[str]:
    signature = closure.signature
    params = ", ".join(f"{param} a{index}" for index, param in enumerate(signature.params))
    captures = f"keeper = {_KEEPER}, call = {_NOT_NULL.format(name=name)}"
    yield f"auto {name} = [{captures}]({params}) -> {signature.result} {{"
    yield from (f"  {line}" for line in _closure_body(closure))
    yield "};"


def _closure_body(closure: Closure) -> Iterator[str]:
    params = closure.signature.params
    sources = [f"a{i}" if isinstance(param, Indirect) else f"std::move(a{i})" for i, param in enumerate(params)]
    on_failure = [
        _filled(report, lambda part: f"a{part.source}" if isinstance(part.source, int) else "failure") + ";"
        for report in closure.reports
    ]
    yield f"tfraw::Failure failure({str(closure.carried).lower()});"
    if closure.owed is not None:
        # Once the closure has run, the other arguments may be gone, so only its reclaimer reports through them.
        yield f"tfraw::closures::Owed owed(std::move(a{closure.owed}));"
        yield "auto closure = owed.lend();"
        sources[closure.owed] = "closure"
        reclaimed = (f"  {line}" for line in (*on_failure, "owed.run(failure);"))
        on_failure = ["if (owed.reclaim()) {", *reclaimed, "} else {", "  failure.is_carried = false;", "}"]
    values = [_converted(source, argument.steps) for argument, source in zip(closure.arguments, sources, strict=True)]
    crossing = f"keeper.cross({', '.join(['failure', 'call', *values])})"
    if closure.reply is None:
        yield from (f"{crossing};", "if (!failure) return;")
    else:
        reply = _converted("reply", closure.reply)
        reply = f"failure.unless_empty({reply}, a{len(params) - 1})" if closure.fills_last else reply
        yield from (f"auto reply = {crossing};", f"if (!failure) return {reply};")
    yield from on_failure
    yield f"return failure.result<{closure.signature.result}>();"
