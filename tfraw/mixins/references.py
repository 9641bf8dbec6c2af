"""Objects with a reference count of their own. An owning wrapper stands for one of the references."""

from __future__ import annotations

from typing import Any

from tfraw._engine import transfers
from tfraw._engine.generated import Generated
from tfraw.pointers import Pointer

_added: dict[int, int] = {}  # By address: references that Python has added and not yet dropped.


class RefCounted(Generated):
    __slots__ = ()

    def Ref(self: Any) -> None:
        """Add a reference, which a later `Unref()` drops."""
        self._add_reference()
        address = Pointer.address(self)
        _added[address] = _added.get(address, 0) + 1

    def Unref(self: Any) -> bool:
        """Drop a reference that `Ref()` added, or else the wrapper's own, which closes it."""
        address = Pointer.address(self)
        if address not in _added:
            was_last = bool(self.RefCountIsOne())
            transfers.release(self)
            return was_last
        _added[address] -= 1
        if not _added[address]:
            del _added[address]
        ref = self._tf_ref
        is_gone = bool(self._drop_reference())
        if is_gone:
            ref.retire("lost its last reference")
        return is_gone
