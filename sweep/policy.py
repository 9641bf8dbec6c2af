"""Which members the sweep leaves out, and which must never crash."""

from __future__ import annotations

import re

from sweep.catalog import Catalog, Member

# Each is searched for in a member's path, its header, and the classes of its parameters.
_LEFT_OUT = {
    "files": r"\bEnv\w*\.|File(?!Descriptor)|Dir(s|ectories)?\b|Reader|Writer|Bundle|\bio\.|/io/|/env\.h|file_system"
    r"|saved_model/(loader|reader)|SavedModel$|^(Read|Write)\w+Proto$|Dump|checkpoint\.Open|TF_StringStream",
    "network": r"Server(?!Def\b)|SetServerDef|distributed_runtime/(?!call_options|message_wrappers)|Distributed"
    r"|Context\.\w*(Remote|Client|Master)|^(TF_)?Reset$|TF_SetTarget|EnableCollective|^Collective(Executor|Remote|Registr)",
    "loads libraries": r"Load\w*Library|FromLibrary|Plugin|TF_Library|TF_GetOpList",
    "aborts or exits": r"Exit|Fatal|Crash|Abort$|Shutdown|FailDynamicCast|CheckOp|TfCheck|InitMain",
    "blocks": r"Wait(?!QueueDone)|Sleep|Join|Block(ing|Until)|\.Recv$|mutex\.h|Thread(Pool)?\.|StartThread"
    r"|^LocalTensorHandleData\.(Tensor|Shape|Num|Dim)",
    "changes the process": r"setenv$|Regist(er(?!ed)|rar|ration\.)|^(En|Dis)able\w+$|SetCEagerContext|SetDefaultCustom"
    r"|OpRegistry\.(Set|Defer|Clear|Process)|SetSessionCreated|SetProtobuf|AllocatorFactoryRegistry|Wrapper\.__call__",
}
_PATTERNS = {reason: re.compile(pattern) for reason, pattern in _LEFT_OUT.items()}

_PROTECTED = {
    *("Allocator", "FunctionLibraryDefinition", "KernelAndDevice", "KernelAndDeviceOp", "OpKernelContext.Params"),
    *("Tensor", "TensorShape", "PartialTensorShape", "TensorShapeRep", "TensorShapeBase"),
    *("PartialTensorShapeTensorShapeBase", "Status", "Scope", "Session", "OpKernelContext"),
}


def is_data(catalog: Catalog, name: str) -> bool:
    """Messages, containers and the `ops` classes only describe work, whatever their names suggest."""
    is_container = catalog.kinds.get(name, "class") not in ("class", "subclass")
    return is_container or name.split(".")[0] == "ops" or "protobuf.MessageLite" in catalog.lineage(name)


def is_protected(catalog: Catalog, member: Member) -> bool:
    return member.owner in _PROTECTED or is_data(catalog, member.owner)


def reason_to_leave_out(catalog: Catalog, member: Member) -> str | None:
    if is_data(catalog, member.owner):
        return "files" if member.name.endswith("FileDescriptor") else None
    if re.match(r"_[a-z]", member.name):
        return "private"
    texts = [member.path, member.header, *(name for name in member.classes if not is_data(catalog, name))]
    return next((reason for reason, pattern in _PATTERNS.items() if any(map(pattern.search, texts))), None)
