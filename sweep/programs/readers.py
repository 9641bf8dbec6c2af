"""The expression that copies an object's contents into plain Python values."""

from __future__ import annotations

from typing import NamedTuple

from sweep.programs.members import Members

_C_BYTES = "bytes(tfraw.BytePointer(tfraw.TF_TensorData({0})).capacity(tfraw.TF_TensorByteSize({0})))"
_EXACT = {
    "ndarray": "{0}.tolist()",
    "protobuf.Message": "{0}.to_text()",
    "TensorShapeRep": "{0}.DebugString()",
    "Tensor": "{0}.numpy().tolist()",
    "StdString": "bytes({0})",
    "Status": "{0}.ToString()",
    "AttrSlice": "{0}.DebugString()",
    "Graph": "{0}.ToGraphDefDebug().to_text()",
    "Node": "({0}.def_().to_text(), {0}.op_def().name())",
    "Edge": "{0}.DebugString()",
    "Output": "{0}.name()",
    "Operation": "{0}.node().name()",
    "FunctionLibraryDefinition": "sorted({0}.ListFunctionNames())",
    "OpKernel": "{0}.def_().to_text()",
    "Device": "{0}.name()",
    "Allocator": "{0}.Name()",
    "ResourceHandle": "{0}.DebugString()",
    "TensorValue": "{0}.tensor().numpy().tolist()",
    "TF_Buffer": "{0}.getStringBytes()",
    "TF_Function": "tfraw.TF_FunctionName({0})",
    "TF_Graph": "tfraw.TF_GraphNumFunctions({0})",
    "TF_Operation": "(tfraw.TF_OperationName({0}), tfraw.TF_OperationOpType({0}))",
    "TF_Output": "tfraw.TF_OperationName({0}.oper())",
    "TF_Input": "tfraw.TF_OperationName({0}.oper())",
    "TF_Tensor": f"(tfraw.TF_NumDims({{0}}), tfraw.TF_TensorByteSize({{0}}) and {_C_BYTES})",
    "TSL_Status": "tfraw.TF_Message({0})",
    "TFE_Op": "tfraw.TFE_OpGetName({0}, tfraw.TF_NewStatus())",
    "TFE_TensorHandle": "tfraw.TFE_TensorHandleDeviceName({0}, tfraw.TF_NewStatus())",
}
_MOST_GETTERS = 4


class Reader(NamedTuple):
    source: str
    is_exact: bool  # It gives the same again unless the object is changed. Otherwise it may be a clock or a counter.


def reader(members: Members, cls: str, name: str, depth: int = 0) -> Reader | None:
    for base in members.lineage(cls):
        if base in _EXACT:
            return Reader(_EXACT[base].format(name), True)
    if cls.endswith("Elements"):
        return Reader(f"list({name})", True)
    if cls in members.parts:
        return _container(members, cls, name, depth)
    getters = [
        f"{name}.{path.rpartition('.')[2]}()"
        for base in members.lineage(cls)
        for path, overloads in members.methods[base].items()
        if "__" not in path
        and any(
            len(o.params) == 1 and not o.params[0].is_writable and o.result_kind in ("number", "string")
            for o in overloads
        )
    ]
    return Reader(f"[{', '.join(list(dict.fromkeys(getters))[:_MOST_GETTERS])}]", False) if getters else None


def _container(members: Members, cls: str, name: str, depth: int) -> Reader | None:
    kind, parts, each = members.kinds[cls], members.parts[cls], f"e{depth}"

    def part(index: int, source: str) -> Reader:
        if not parts[index].cls:
            return Reader(source, True)
        return reader(members, parts[index].cls, source, depth + 1) or Reader("None", False)

    if kind == "pair":
        first, second = part(0, f"{name}[0]"), part(1, f"{name}[1]")
        return Reader(f"({first.source}, {second.source})", first.is_exact and second.is_exact)
    if kind.endswith("map"):
        value = part(-1, f"{name}[{each}]")
        return Reader(f"[({each}, {value.source}) for {each} in sorted({name})]", value.is_exact)
    element = part(0, each)
    return Reader(f"[{element.source} for {each} in {name}]", element.is_exact)
