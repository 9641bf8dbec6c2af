"""The manifest's account of runtime.h and values.h, read from those headers so that they agree."""

from __future__ import annotations

from typing import Any

from pycparser import CParser, c_ast

import tfraw_shim
from tfraw_codegen.emit.c_spelling import described

_STANDARD_TYPES = "typedef int bool, size_t, int32_t, int64_t, uint32_t, uint64_t;\n"


def describe_runtime() -> dict[str, object]:
    structs, functions, pointers = [], [], []
    constants: dict[str, int] = {}
    for node in CParser().parse(_STANDARD_TYPES + tfraw_shim.runtime_declarations()).ext:
        if isinstance(node.type, c_ast.FuncDecl):
            functions.append({"symbol": node.name, **_signature(node.type)})
        elif isinstance(node.type, c_ast.Enum):
            constants |= {entry.name: int(entry.value.value) for entry in node.type.values.enumerators}
        elif isinstance(node.type.type, c_ast.FuncDecl):
            pointers.append({"symbol": node.name, **_signature(node.type.type)})
        elif isinstance(node.type.type, c_ast.Struct):
            structs.append({"c_name": node.name, "fields": [_field(each, constants) for each in node.type.type.decls]})
    return {"structs": structs, "constants": constants, "functions": functions, "function_pointers": pointers}


def _signature(function: Any) -> dict[str, object]:
    params = [_named(param.name, param.type) for param in function.args.params if param.name]
    return {"params": params, "result": described(_spelling(function.type))}


def _field(field: Any, constants: dict[str, int]) -> dict[str, object]:
    if isinstance(field.type, c_ast.ArrayDecl):
        return _named(field.name, field.type.type) | {"extent": constants[field.type.dim.name]}
    return _named(field.name, field.type)


def _named(name: str, type_: Any) -> dict[str, object]:
    return {"name": name, **described(_spelling(type_))}


def _spelling(type_: Any) -> str:
    """As the rest of the manifest spells types: `const char*`."""
    if isinstance(type_, c_ast.PtrDecl):
        return f"{_spelling(type_.type)}*"
    names = [type_.type.name] if isinstance(type_.type, c_ast.Struct) else type_.type.names
    return " ".join([*type_.quals, *names])
