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


def parameters(call: Call, with_self: bool) -> tuple[str, ...]:
    named = (a.name if a.default is None else f"{a.name}={a.default}" for a in call.arguments)
    return (*("self",) * with_self, *named)


def call_body(call: Call) -> list[str]:
    values = ", ".join([call.symbol, *(value for argument in call.inputs for value in argument.py_values)])
    native = call.py_instead or f"{trampoline_name(call)}({values})"
    result = call.result
    afterwards = [] if call.py_instead else [*call.py_after, *["if _pending:", "    _deliver()"] * call.releases_gil]
    lifted = result.py.replace("$", "_result")
    attempt = [argument.py_setup for argument in call.inputs if argument.py_setup and not call.py_instead]
    if result.kind == "void" or call.py_instead:
        attempt.append(native)
        ending = [*afterwards, *["return self"] * (result.py == "self")]
    elif call.kind == "constructor":
        attempt.append(f"_result = {native}")
        ending = [lifted, *afterwards]
    elif not afterwards and lifted == "_result":
        attempt.append(f"return {native}")
        ending = []
    else:
        attempt.append(f"_result = {native}")
        ending = [*[f"_result = {lifted}"] * (lifted != "_result"), *afterwards] if afterwards else []
        ending.append(f"return {result.py_last.replace('$', '_result' if afterwards else lifted)}")

    names = ", ".join([signature_name(call), *(argument.name for argument in call.inputs)])
    moved = [argument.name for argument in call.inputs if argument.accepts.startswith("move ")]
    handler = [f"_explain({names})", *(f"_moved_if_called({name})" for name in moved), "raise"]
    return ["try:", *_indented(attempt), "except _Exception:", *_indented(handler), *ending]


def field_body(getter: Call, setter: Call) -> list[str]:
    return ["if value is _UNSET:", *_indented(call_body(getter)), "else:", *_indented(call_body(setter))]


def dispatcher(group: Group, table: str) -> tuple[tuple[str, ...], list[str]]:
    """Picks by the number of arguments, then by their types. Returns its parameters and its body."""
    receiver = ["self"] * group.is_bound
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
            target = private_name(fitting[0])
        elif fitting and count:
            target = f"{table}.by_types[{', '.join(f'_type({name})' for name in positions[:count])}]"
        else:
            target = f"{table}.call"
        test = f"if {positions[count]} is _UNSET:" if count < most else "if not _more:"
        body += [test, f"    return {target}({passed})"]
    everything = ", ".join([*receiver, *positions, "*_more", "**_named"])
    params = (
        *receiver,
        *(f"{name}=_UNSET" for name in positions),
        *["/"] * bool(receiver or most),
        "*_more",
        "**_named",
    )
    return params, ["if not _named:", *_indented(body), f"return {table}.call({everything})"]


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]
