"""Shows which op uses the CPU's memory, through an allocator that replaces TensorFlow's own."""

from __future__ import annotations

import functools
import threading
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from tfraw._engine.registry import api
from tfraw.pointers.accounting import unscoped
from tfraw_ffi.c import libc

if TYPE_CHECKING:
    from typing_extensions import Self

NO_OP = "(no op)"
_PRIORITY = 1000  # TensorFlow's own factories have up to 200.
_LEAST_ALIGNMENT = 64
_MIB = 1 << 20

# Reentrant, as the collector can free a tensor in the middle of an allocation.
_lock = threading.RLock()
_recording: list[MemoryByOp] = []


@dataclass
class Usage:
    """What one op has allocated. Sizes are in bytes."""

    allocations: int = 0
    total: int = 0
    peak: int = 0  # The most that was in use at one time.
    in_use: int = 0


class MemoryByOp:
    """Records CPU allocations by op, inside a `with` block or between `start()` and `stop()`.

    Make the first one before TensorFlow's first tensor, device or op. After that it raises RuntimeError.
    """

    def __init__(self) -> None:
        _install()
        self._usage: dict[str, Usage] = {}

    def start(self) -> None:
        with _lock:
            if self not in _recording:
                _recording.append(self)

    def stop(self) -> None:
        """Stop counting allocations. Freeing one that was counted still lowers `in_use`."""
        with _lock:
            if self in _recording:
                _recording.remove(self)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def usage(self) -> dict[str, Usage]:
        """By the name of the node, or of the eager op, with the largest total first."""
        with _lock:
            rows = [(op, replace(usage)) for op, usage in list(self._usage.items())]
        return dict(sorted(rows, key=lambda row: (-row[1].total, row[0])))

    def table(self, top: int | None = None) -> str:
        """The usage as text, of all ops or of the `top` largest."""
        rows = list(self.usage().items())[:top]
        width = max((len(op) for op, _ in rows), default=2)
        lines = [f"{'op':<{width}}  allocations  total MiB  peak MiB  in use MiB"]
        lines += [
            f"{op:<{width}}  {usage.allocations:11}  {usage.total / _MIB:9.2f}  {usage.peak / _MIB:8.2f}  "
            f"{usage.in_use / _MIB:10.2f}"
            for op, usage in rows
        ]
        return "\n".join(lines)

    __str__ = table

    def _charge(self, op: str, size: int) -> Usage:
        usage = self._usage.setdefault(op, Usage())
        usage.allocations += 1
        usage.total += size
        usage.in_use += size
        usage.peak = max(usage.peak, usage.in_use)
        return usage


@functools.cache
@unscoped()
def _install() -> None:
    current_annotation = api.profiler.ScopedMemoryDebugAnnotation.CurrentAnnotation
    charges: dict[int, tuple[int, list[Usage]]] = {}

    class Recording(api.Allocator):  # type: ignore[misc]
        def Name(self) -> str:
            return "tfraw_memory_by_op"

        def AllocateRaw(self, alignment: int, num_bytes: int) -> int:
            alignment = max(alignment, _LEAST_ALIGNMENT)
            address: int = libc.aligned_alloc(alignment, -(-max(1, num_bytes) // alignment) * alignment)
            if address and _recording:
                op = current_annotation().pending_op_name() or NO_OP
                with _lock:
                    charges[address] = (num_bytes, [recorder._charge(op, num_bytes) for recorder in _recording])
            return address

        def DeallocateRaw(self, pointer: Any) -> None:
            address = pointer.address()
            if charge := charges.pop(address, None):
                with _lock:
                    for usage in charge[1]:
                        usage.in_use -= charge[0]
            libc.free(address)

    class Factory(api.AllocatorFactory):  # type: ignore[misc]
        def CreateAllocator(self) -> Any:
            return Recording()

        def CreateSubAllocator(self, numa_node: int) -> None:
            """Only asked for by a factory that enables NUMA."""

    api.AllocatorFactoryRegistry.singleton().Register(__file__, 0, "tfraw.MemoryByOp", _PRIORITY, Factory())
