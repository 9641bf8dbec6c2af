"""Which members the sweep leaves out, and which must never crash."""

from __future__ import annotations

import re

from sweep.catalog import Catalog, Member
from sweep.off_limits import OFF_LIMITS

# A worker calls many members, one after another on one thread, so it must leave out two more kinds.
_LEFT_OUT = OFF_LIMITS | {
    "waits": r"Sleep|\.Await|\.wait$|^WaitForMilli|\.Recv$|^LocalTensorHandleData\.(Tensor|Shape|Num|Dim|Wait)",
    "changes the process": r"setenv$|(?<!CancellationManager\.)Regist(er(?!ed|Function|TensorSlice)|rar|ration\.)"
    r"|^(En|Dis)able\w+$|SetCEagerContext|SetDefaultCustom|OpRegistry\.(Set|Defer|Clear|Process)|SetSessionCreated"
    r"|SetProtobuf|AllocatorFactoryRegistry|Wrapper\.__call__|OnShutdown",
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
        return "other files" if member.name.endswith("FileDescriptor") else None
    if re.match(r"_[a-z]", member.name):
        return "private"
    texts = member.path, member.header
    return next((reason for reason, pattern in _PATTERNS.items() if any(map(pattern.search, texts))), None)
