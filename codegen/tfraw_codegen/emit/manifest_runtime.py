"""The manifest's account of runtime.h, read from that header so that the two agree."""

from __future__ import annotations

from typing import Any

from pycparser import CParser, c_ast

from tfraw_codegen.emit.c_api import runtime_declarations
from tfraw_codegen.emit.manifest_types import describe_spelling

_STANDARD_TYPES = "typedef int bool, size_t, int32_t, int64_t, uint32_t, uint64_t;\n"


def describe_runtime() -> dict[str, object]:
    structs, functions = [], []
    constants: dict[str, int] = {}
    for node in CParser().parse(_STANDARD_TYPES + runtime_declarations()).ext:
        if isinstance(node.type, c_ast.FuncDecl):
            params = [_named(param) for param in node.type.args.params if param.name]
            result = describe_spelling(_spelling(node.type.type))
            functions.append({"symbol": node.name, "params": params, "result": result})
        elif isinstance(node.type, c_ast.Enum):
            constants |= {entry.name: int(entry.value.value) for entry in node.type.values.enumerators}
        elif isinstance(node.type.type, c_ast.Struct):
            structs.append({"c_name": node.name, "fields": list(map(_named, node.type.type.decls))})
    return {"structs": structs, "constants": constants, "functions": functions}


def _named(declaration: Any) -> dict[str, object]:
    return {"name": declaration.name, **describe_spelling(_spelling(declaration.type))}


def _spelling(type_: Any) -> str:
    """As the rest of the manifest spells types: `const char*`."""
    if isinstance(type_, c_ast.PtrDecl):
        return f"{_spelling(type_.type)}*"
    names = [type_.type.name] if isinstance(type_.type, c_ast.Struct) else type_.type.names
    return " ".join([*type_.quals, *names])
