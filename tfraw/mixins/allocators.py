"""Allocators written in Python. A tensor has only a raw pointer to its allocator, so each allocation pins it."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from tfraw._engine.accepts import is_count
from tfraw._engine.generated import Generated
from tfraw.pointers import Pointer

if TYPE_CHECKING:
    from tfraw._engine.peers import Peer


class Allocator(Generated):
    __slots__ = ()
    _always_hooked = ("AllocateRaw", "DeallocateRaw")
    # Allocator turns these into the plain calls, but a newer AllocatorWrapper would pass them by its subclass.
    _stand_ins: ClassVar = {"AllocateRawAlignedNew": "AllocateRaw", "DeallocateRawAlignedDelete": "DeallocateRaw"}

    @classmethod
    def _check_overrides(cls, names: set[str]) -> None:
        if "TracksAllocationSizes" in names and "RequestedSize" not in names and not hasattr(cls, "wrapped"):
            raise TypeError(f"{cls.__name__} overrides TracksAllocationSizes, so it must override RequestedSize too")

    @staticmethod
    def _wrap_hook(peer: Peer, name: str, hook: Callable[..., Any]) -> Callable[..., Any]:
        def allocate(alignment: int, num_bytes: int, *more: Any) -> int:
            memory = hook(alignment, num_bytes, *more)
            if is_count(memory):
                memory = operator.index(memory)
            elif memory is not None and not isinstance(memory, Pointer):
                memory = Pointer(memory)
            address = _checked_address(memory, alignment, num_bytes)
            if address:
                peer.pin(address, getattr(memory, "_tf_ref", None))
            return address

        def deallocate(pointer: Pointer | None, *more: Any) -> None:
            if pointer is None:
                return
            # The pin is taken out first, as another thread may be given this address at once.
            pin = peer.pins.pop(pointer._tf_ref.address, None)
            hook(pointer, *more)
            del pin

        return allocate if name.startswith("AllocateRaw") else deallocate if name.startswith("DeallocateRaw") else hook


def _checked_address(memory: int | Pointer | None, alignment: int, num_bytes: int) -> int:
    if isinstance(memory, Pointer):
        if Pointer.isNull(memory):
            return 0
        if problem := memory._unusable(writing=True):
            raise problem
        room = memory._remaining()
        if room is not None and (size := room * Pointer.sizeof(memory)) < num_bytes:
            raise ValueError(f"AllocateRaw gave {size} bytes where {num_bytes} were asked for")
        memory = operator.index(memory._tf_ref)
    if memory and (memory < 0 or memory % max(1, alignment)):
        raise ValueError(f"AllocateRaw gave the address {memory:#x}, which is not aligned to {alignment} bytes")
    return memory or 0
