"""The cffi API-mode module that every call from Python goes through."""

from __future__ import annotations

import contextlib
import io
from dataclasses import dataclass

import cffi

from tfraw_codegen.emit.rendering import render
from tfraw_codegen.lower.plan import Bindings, Call
from tfraw_codegen.lower.scalars import CODES
from tfraw_ffi.extensions import CALLS_MODULE

_FIXED_DECLARATIONS = """
typedef struct tfraw_string { const char* data; size_t size; } tfraw_string;
typedef struct tfraw_error { int32_t kind; int32_t code; const char* message; size_t size; } tfraw_error;
void connect_runtime(uintptr_t error_raiser, uintptr_t string_freer);
void drop_string(tfraw_string* string);
uintptr_t find_symbol(uintptr_t library, const char* name);
uint64_t call_clock(void);
uint64_t last_call_began(void);
bool is_inside_call(void);
bool is_any_call_running(void);
"""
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
    result: str
    macro: str
    call: str


def trampoline_name(call: Call) -> str:
    manner = "plain" if not call.throws else "waiting" if call.releases_gil else "quick"
    return f"{manner}_{call.result.type.code}_{''.join(slot.type.code for slot in call.slots)}"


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
    result, types = CODES[result_code], [CODES[code] for code in codes]
    names = [f"a{index}" for index in range(len(types))]
    parameters = ", ".join(
        ["uintptr_t function", *(f"{type_} {name}" for type_, name in zip(types, names, strict=True))]
    )
    if manner != "plain":
        types, names = [*types, "tfraw_error **"], [*names, "&error"]
    call = f"(({result} (*)({', '.join(types) or 'void'}))function)({', '.join(names)})"
    return _Trampoline(f"{result} {name}({parameters})", result, manner.upper(), call)
