"""Keeps an instance of a Python subclass and its C++ object alive for each other, and no longer."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable
from typing import Any

from tfraw.pointers.ownership import CLOSED
from tfraw.pointers.state import state_of
from tfraw_ffi._native import Ref, leaking_on_error

_DELETED = "was deleted by C++"


class _Claim:
    """Python's ownership of the C++ object. The owning Ref and each pin share it, and the object goes with the last."""

    __slots__ = ("__weakref__", "_last_owner", "_peer")

    def __init__(self, peer: Peer) -> None:
        self._peer = peer

    @leaking_on_error
    def __call__(self, address: int) -> None:
        """The owning Ref has gone, and not because C++ took the object over."""
        if not hasattr(self, "_last_owner"):
            self._last_owner = self._peer.last_owner()


class Peer:
    """Links a C++ object to its instance. The hooks hold this, so it lives exactly as long as the C++ object.

    While the instance owns the object, the link back is uncounted, or neither could ever be freed. Once Python lets
    go, and the object lives on in a holder or in C++, the link becomes a real one until the destructor runs.
    """

    _is_finalizing = staticmethod(sys.is_finalizing)  # By then this module's names may be gone.

    def __init__(self, instance: Any) -> None:
        owning = instance._tf_ref
        self._kind, self._release, self._nbytes = instance._tf_kind, owning.release, owning.nbytes
        self._ref = Ref(owning.address, None, self._kind)
        self._pointed_to = owning.disown()  # The object needs these whoever owns it.
        self._claim: Callable[[], _Claim | None] = lambda: None
        self._kept: Any = None
        self._ending = _DELETED
        self.is_deleted = False
        self.pins: dict[int, object] = {}
        self.lent_by: list[dict[int, object]] = []
        self.finalizer: Callable[[], object] | None = None
        self._own(instance, owning)

    def _own(self, instance: Any, owning: Any) -> None:
        claim = self._claim() or _Claim(self)
        self._claim = weakref.ref(claim)
        owning.own(claim, self._nbytes)
        self._ref.peer = owning.peer = instance

    def hook(self, name: str, arity: int | None) -> Callable[..., Any]:
        """What C++ calls. `arity` is the number of arguments to pass on, or None for all."""
        ref = self._ref
        if arity is None:
            return lambda *arguments: getattr(ref.peer, name)(*arguments)
        return lambda *arguments: getattr(ref.peer, name)(*arguments[:arity])

    def pin(self, key: int, kept: object) -> None:
        """Keeps the object, the instance and `kept` alive, for as long as `pins[key]` is."""
        self.pins.setdefault(key, (self._claim(), self._ref.peer, kept))

    def given_away(self) -> None:
        self._kept = self._ref.peer

    def let_go(self) -> None:
        """Ends the instance's ownership. If it was the last owner, the destructor runs now."""
        instance = self._kept = self._ref.peer
        if instance is None or self._is_finalizing():
            return
        owning = state_of(instance).anchor
        if owning is not None and owning.owned:
            self._ending = CLOSED
            _replace_ref(instance, self._ref)

    def take_back(self) -> None:
        """C++ has handed the object to Python as an owned result."""
        instance = self._ref.peer
        claim = self._claim()
        owning = state_of(instance).anchor
        is_owner = owning is not None and owning.owned
        if hasattr(instance, "_drop_reference") and (is_owner or (claim and self._ending == CLOSED)):
            instance._drop_reference()  # Python keeps one reference, however often it is given one.
        if not is_owner:
            owning = Ref(self._ref.address, None, self._kind)
            _replace_ref(instance, owning)
            self._own(instance, owning)
        self._ending, self._kept = _DELETED, None
        self._end_loans()

    def last_owner(self) -> Any:
        """A Ref that runs the destructor when it goes."""
        if self.is_deleted or self._is_finalizing():
            return None
        owner = Ref(self._ref.address, None, self._kind)
        owner.own(self._release, 0)
        owner.hold(self._pointed_to)
        self._ref.peer = self._ref.peer  # Its address leads to the instance again, not to `owner`.
        return owner

    @leaking_on_error
    def deleted(self) -> None:
        self.is_deleted = True
        instance, self._ref.peer = self._ref.peer, None
        if instance is not None:
            anchor = state_of(instance).anchor
            if anchor is not None:
                anchor.peer = None
                anchor.disown()
            self._ref.retire(self._ending)
            instance._end(self._ending)
        self._end_loans()
        self.pins.clear()
        finalizer, self.finalizer, self._kept, self._pointed_to = self.finalizer, None, None, None
        if finalizer is not None:
            finalizer()

    def _end_loans(self) -> None:
        while self.lent_by:
            self.lent_by.pop().pop(self._ref.address, None)


def _replace_ref(instance: Any, ref: Any) -> None:
    former = state_of(instance).anchor
    if former is not None and former is not instance._peer._ref:
        former.peer = None
    instance._tf_set(ref, True)
