"""The Python functions that make native calls, and the functions that choose among them."""

from __future__ import annotations

from dataclasses import dataclass

from tfraw_codegen.emit.groups import Group
from tfraw_codegen.emit.trampolines import trampoline_name
from tfraw_codegen.lower.naming import PREFIX, join
from tfraw_codegen.lower.plan import Call


@dataclass(frozen=True)
class Definition:
    name: str
    parameters: tuple[str, ...]
    doc: str
    body: tuple[str, ...]
    decorators: tuple[str, ...] = ()


def private_name(call: Call) -> str:
    return f"_{call.symbol.removeprefix(PREFIX)}"


def signature_name(call: Call) -> str:
    return f"{private_name(call)}_signature"


def signature(call: Call) -> str:
    """What `tfraw.runtime.signatures.Signature` is made from."""
    params = tuple((argument.name, argument.accepts, argument.default is not None) for argument in call.inputs)
    path = call.owner if call.kind == "constructor" else join(call.owner, call.name)
    return repr((path, call.declaration, params, call.implicit))


def documentation(calls: tuple[Call, ...]) -> str:
    parts = {
        "\n\n".join(filter(None, (call.declaration, call.comment, call.hazard and f"May crash: {call.hazard}"))): None
        for call in calls
    }
    return "\n\n".join(parts)


def receiver_names(is_bound: bool) -> list[str]:
    return ["self"] if is_bound else []


def parameters(call: Call, with_self: bool) -> tuple[str, ...]:
    named = (a.name if a.default is None else f"{a.name}={a.default}" for a in call.arguments)
    return (*receiver_names(with_self), *named)


def call_body(call: Call) -> list[str]:
    names = ", ".join([signature_name(call), *(argument.name for argument in call.inputs)])
    moved = [f"_moved({argument.name}, None)" for argument in call.inputs if argument.accepts.startswith("move ")]
    cleanup = [*moved, *call.py_after_failure]
    handler = [f"_explain({names})", *(["if _was_called():", *_indented(cleanup)] if cleanup else []), "raise"]
    attempt, ending = ([call.py_instead], []) if call.py_instead else _call_and_ending(call)
    # A callback's KeyboardInterrupt comes through here too.
    return ["try:", *_indented(attempt), "except _BaseException:", *_indented(handler), *ending]


def _call_and_ending(call: Call) -> tuple[list[str], list[str]]:
    """The statements that an argument can make fail, and those that follow."""
    values = ", ".join([call.symbol, *(value for argument in call.inputs for value in argument.py_values)])
    native, result = f"{trampoline_name(call)}({values})", call.result
    setup = [argument.py_setup for argument in call.inputs if argument.py_setup]
    delivery = ["if _pending:", "    _deliver()"] if call.releases_gil else []
    is_lifted = result.kind == "string"  # By the trampoline.
    lifted = "_result" if is_lifted else result.py.replace("$", "_result")
    if result.kind == "void":
        return [*setup, native], [*call.py_after, *delivery, *(["return self"] if result.py == "self" else [])]
    if call.kind == "constructor":
        return [*setup, f"_result = {native}"], [lifted, *call.py_after, *delivery]
    if not call.py_after and not delivery:
        last = result.py_last.replace("$", lifted)
        if last == "_result":
            return [*setup, f"return {native}"], []
        return [*setup, f"_result = {native}"], [f"return {last}"]
    lifting = [] if lifted == "_result" else [f"_result = {lifted}"]
    # Wrapping a Status can raise a callback's exception, which must not keep the call's effects from being recorded.
    steps = [*call.py_after, *lifting] if result.kind == "status" else [*lifting, *call.py_after]
    return [*setup, f"_result = {native}"], [*steps, *delivery, f"return {result.py_last.replace('$', '_result')}"]


def field_body(getter: Call, setter: Call) -> list[str]:
    return ["if value is _UNSET:", *_indented(call_body(getter)), "else:", *_indented(call_body(setter))]


def dispatcher(group: Group, table: str) -> tuple[tuple[str, ...], list[str]]:
    """Picks by the number of arguments, then by their types. Returns its parameters and its body."""
    receiver = receiver_names(group.is_bound)
    most = max((len(call.arguments) for call in group.calls), default=0)
    positions = [f"_{index}" for index in range(most)]
    body = []
    for count in range(most + 1):
        fitting = [
            call
            for call in group.calls
            if sum(a.default is None for a in call.arguments) <= count <= len(call.arguments)
        ]
        passed = ", ".join(receiver + positions[:count])
        may_cast = group.name == "__init__" and count == 1
        if (
            len(fitting) == 1
            and not may_cast
            and (fitting[0].receiver or fitting[0].kind == "constructor" or not receiver)
        ):
            branch = _in_line(fitting[0], positions[:count]) or [f"return {private_name(fitting[0])}({passed})"]
        elif fitting and count:
            types = ", ".join(f"_type({name})" for name in positions[:count])
            branch = [f"return {table}.by_types[{types}]({passed})"]
        else:
            branch = [f"return {table}.call({passed})"]
        body += [f"if {positions[count]} is _UNSET:" if count < most else "if not _more:", *_indented(branch)]
    everything = ", ".join([*receiver, *positions, "*_more", "**_named"])
    positional = [*receiver, *(f"{name}=_UNSET" for name in positions)]
    params = (*positional, "/", "*_more", "**_named") if positional else ("*_more", "**_named")
    return params, ["if not _named:", *_indented(body), f"return {table}.call({everything})"]


def _in_line(call: Call, positions: list[str]) -> list[str]:
    """The overload's own body, if it is an accessor: so short that a second frame would show."""
    if call.releases_gil or call.result.kind == "void" or call.kind == "constructor" or call.py_instead:
        return []
    if len(positions) != len(call.arguments):
        return []
    naming = [f"{argument.name} = {position}" for argument, position in zip(call.arguments, positions, strict=True)]
    return [*naming, *call_body(call)]


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]
