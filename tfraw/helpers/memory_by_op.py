"""Shows which op uses the CPU's memory, through an allocator that replaces TensorFlow's own."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tfraw._engine.registry import api
from tfraw.pointers.accounting import unscoped

if TYPE_CHECKING:
    from typing_extensions import Self

NO_OP = "(no op)"
_MIB = 1 << 20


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

    @unscoped()
    def __init__(self) -> None:
        self._ledger = api.MemoryLedger()

    def start(self) -> None:
        self._ledger.record(True)

    def stop(self) -> None:
        """Stop counting allocations. Freeing one that was counted still lowers `in_use`."""
        self._ledger.record(False)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def usage(self) -> dict[str, Usage]:
        """By the name of the node, or of the eager op, with the largest total first."""
        rows = [(op or NO_OP, Usage(*self._ledger.usage(op))) for op in self._ledger.ops()]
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
