"""`shared_ptr` and `weak_ptr`. All the pointers to one object get one control block, which its wrapper keeps."""

from __future__ import annotations

from typing import Any

from tfraw._engine.generated import Generated, after_construction
from tfraw.mixins.boxes import Variant
from tfraw.pointers import Pointer, ownership
from tfraw.pointers.accounting import unscoped
from tfraw.pointers.state import State, state_of
from tfraw_ffi._native import borrow


def _keeper_of(value: Any) -> State:
    """A cast shares with the wrapper that it was made from."""
    owner = None if state_of(value).is_array else ownership.owner_of(value)
    return state_of(value if owner is None else owner)


class Shared(Variant):
    __slots__ = ()
    _shares = True

    def _write_to(self, target: Pointer) -> None:
        target._become(Pointer.__copy__(self)._unbox())

    def _unbox(self: Any) -> Any:
        contents = self.get()
        if contents is None or contents._tf_ref.peer is contents:
            return contents
        state_of(contents).shared = self._tf_ref
        return contents._present_as_owner()

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        return cls._native.parts[0].rank(value, exact) if cls._native.parts else None

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        make: Any = cls
        if not isinstance(value, Pointer):
            raise TypeError(f"a shared_ptr needs a wrapper to share, not a {type(value).__name__}")
        keeper = _keeper_of(value)
        if keeper.shared is None or keeper.shared.death or state_of(value).is_array:
            with unscoped():
                first = make(value, value._tf_ref)
            if state_of(value).is_array or hasattr(value, "_is_finalized"):  # That one must not keep itself alive.
                return first
            keeper.shared = first._tf_ref
        return make._share_with(value, borrow(Pointer._tf_kind, keeper.shared.address, False, keeper.shared))


class Weak(Generated):
    """Calls take and give the object, or None for one that has expired."""

    __slots__ = ()

    def _unbox(self: Any) -> Any:
        return self.lock()

    @classmethod
    def _rank_source(cls, value: Any, exact: bool) -> int | None:
        return 0 if value is None else cls._native.parts[0].rank(value, exact) if cls._native.parts else None

    @classmethod
    def _from_source(cls, value: Any) -> Any:
        return cls() if value is None else cls(value)


class SharesItself(Generated):
    """Derived from `enable_shared_from_this`, so its methods expect that a shared_ptr owns it from the start."""

    __slots__ = ()

    @classmethod
    def _complete(cls: Any) -> None:
        after_construction(cls, _share_from_the_start)


def _share_from_the_start(made: Any, /, *_arguments: Any, **_named: Any) -> None:
    if made._tf_ref.owned and not state_of(made).is_array:
        with unscoped():
            state_of(made).shared = made._share(made._tf_ref)._tf_ref
