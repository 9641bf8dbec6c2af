"""What `tfraw.raw` is made from: a cffi module with the C types, and the type of each function.

cffi would take longer to parse all the prototypes than the rest of the build takes to write everything else.
"""

from __future__ import annotations

import contextlib
import io
import json
from pathlib import Path

import cffi

from tfraw_codegen.emit.rendering import write
from tfraw_codegen.lower import scalars
from tfraw_codegen.lower.plan import Bindings, Call
from tfraw_ffi.extensions import RAW_MODULE


def write_raw_module(bindings: Bindings, type_declarations: str, folder: Path) -> None:
    ffi = cffi.FFI()
    ffi.cdef(type_declarations)
    ffi.set_source(RAW_MODULE, None)
    source = io.StringIO()
    with contextlib.redirect_stdout(io.StringIO()):
        ffi.emit_python_code(source)
    write(folder / f"{RAW_MODULE}.py", source.getvalue())
    write(
        folder / f"{RAW_MODULE}.json", json.dumps({call.symbol: _pointer_type(call) for call in bindings.all_calls()})
    )


def _pointer_type(call: Call) -> str:
    types = [slot.type for slot in call.slots] + ([scalars.ERROR_SLOT] if call.throws else [])
    return f"{call.result.type.c}(*)({', '.join(type_.declare('') for type_ in types) or 'void'})"
