"""The cffi API-mode module that every call from Python goes through."""

from __future__ import annotations

import contextlib
import io
from dataclasses import dataclass

import cffi

from tfraw_codegen.emit.rendering import render
from tfraw_codegen.lower.plan import Argument, Bindings, Call
from tfraw_codegen.lower.scalars import CODES
from tfraw_ffi.extensions import CALLS_MODULE

_FIXED_DECLARATIONS = """
typedef struct tfraw_string { const char* data; size_t size; } tfraw_string;
typedef struct tfraw_error { int32_t kind; int32_t code; const char* message; size_t size; } tfraw_error;
void connect_runtime(uintptr_t error_raiser, uintptr_t string_freer);
void connect_refs(uintptr_t type);
void drop_string(tfraw_string* string);
uintptr_t find_symbol(uintptr_t library, const char* name);
uint64_t call_clock(void);
uint64_t last_call_began(void);
bool is_inside_call(void);
bool is_any_call_running(void);
"""
# Letters besides those of CODES. Strings cross as Python objects, since a trampoline converts them soonest.
_LENT_STRING = "S"  # A str or bytes, for a pointer and a size.
_STR = "u"  # A string result as a str; "t" gives bytes.
# Those that the runtime calls by itself.
_ALWAYS = (
    "plain_L_",
    "plain_l_s",
    "plain_p_p",
    "plain_p_sL",
    "plain_p_iisL",
    "plain_v_p",
    "quick_p_L",
    "quick_p_p",
    "waiting_p_p",
    "waiting_v_i",
)


@dataclass(frozen=True)
class _Trampoline:
    declaration: str
    body: tuple[str, ...]


def trampoline_name(call: Call) -> str:
    manner = "plain" if not call.throws else "waiting" if call.releases_gil else "quick"
    result = _STR if call.result.kind == "string" and call.result.hint == "str" else call.result.type.code
    return f"{manner}_{result}_{''.join(map(_codes, call.inputs))}"


def _codes(argument: Argument) -> str:
    return _LENT_STRING if argument.accepts == "string" else "".join(slot.type.code for slot in argument.slots)


def trampoline_source(bindings: Bindings) -> str:
    trampolines = [_trampoline(name) for name in sorted({*_ALWAYS, *map(trampoline_name, bindings.all_calls())})]
    ffi = cffi.FFI()
    ffi.cdef(_FIXED_DECLARATIONS + "".join(f"{trampoline.declaration};\n" for trampoline in trampolines))
    ffi.set_source(CALLS_MODULE, render("trampolines.c", trampolines=trampolines))
    source = io.StringIO()
    with contextlib.redirect_stdout(io.StringIO()):
        ffi.emit_c_code(source)
    return source.getvalue()


def _trampoline(name: str) -> _Trampoline:
    manner, result_code, codes = name.split("_")
    result = CODES["t" if result_code == _STR else result_code]
    parameters, passed, body = ["uintptr_t function"], [], []
    for index, code in enumerate(codes):
        parameter = f"a{index}"
        if code == _LENT_STRING:
            parameters.append(f"intptr_t {parameter}")
            body.append(f"LEND({parameter},{'' if result == 'void' else ' 0'})")
            passed += [("const char *", f"{parameter}_text.data"), ("size_t", f"{parameter}_text.size")]
        else:
            parameters.append(f"{CODES[code]} {parameter}")
            passed.append((CODES[code], parameter))
    if manner != "plain":
        passed.append(("tfraw_error **", "&error"))
    types, values = ", ".join(type_ for type_, _ in passed), ", ".join(value for _, value in passed)
    call = f"(({result} (*)({types or 'void'}))function)({values})"
    if result == "void":
        body.append(f"{manner.upper()}({call})")
    else:
        body += [f"{result} result", f"{manner.upper()}(result = {call})"]
        if result == CODES["t"]:
            result = "void *"
            body.append(f"return take_string(result, {str(result_code == _STR).lower()})")
        else:
            body.append("return result")
    return _Trampoline(f"{result} {name}({', '.join(parameters)})", tuple(body))
