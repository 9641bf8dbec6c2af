"""What `tfraw.raw` is made from: the C types as cffi has parsed them, and the type of each function.

Parsing them at run time would take a second for the types, and longer for the functions.
"""

from __future__ import annotations

import ast
import contextlib
import io
import json
from pathlib import Path

import cffi

from tfraw_codegen.emit.c_api import pointer_type, type_declarations
from tfraw_codegen.emit.rendering import write
from tfraw_codegen.lower.plan import Bindings
from tfraw_ffi.table import C_TYPES_PATH


def write_raw_types(bindings: Bindings, build: Path) -> None:
    functions = {call.symbol: pointer_type(call) for call in bindings.all_calls()}
    contents = {"parsed": _parsed(type_declarations(bindings)), "functions": functions}
    write(build / C_TYPES_PATH, json.dumps(contents, default=lambda data: data.decode("latin-1")))


def _parsed(declarations: str) -> dict[str, object]:
    """An out-of-line module of cffi is one call with constant arguments, among them their format's version."""
    ffi, source = cffi.FFI(), io.StringIO()
    ffi.cdef(declarations)
    ffi.set_source("raw", None)
    with contextlib.redirect_stdout(io.StringIO()):
        ffi.emit_python_code(source)
    (call,) = (node for node in ast.walk(ast.parse(source.getvalue())) if isinstance(node, ast.Call))
    return {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
