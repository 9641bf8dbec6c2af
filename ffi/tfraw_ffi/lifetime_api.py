"""The interface of `native/lifetime.c`, which every build compiles."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

# A kind's flags; `native/ref.h` explains each.
MAY_BLOCK = 1
VALUE_LIKE = 2
INDEPENDENT = 4
ROOT_OWNED = 8


class Ref(Protocol):
    """The address of a native object. `int(ref)` raises ValueError once the address may no longer be used.

    A Ref is a root, or a view that keeps its parent alive and dies with it. A root that owns releases its object when
    the last wrapper, view, holder and running call has dropped it, and then drops what it holds.
    """

    address: int
    death: str | None  # Completes "this object ...".
    parent: Ref | None
    root: Ref
    owned: bool
    nbytes: int
    epoch: int  # Of a root: how often elements have moved in it.
    release: int
    finalizer: Callable[[int], object] | None  # May be set. An owner calls it just before `release`.
    peer: Any  # Not counted: whoever sets it clears it before that instance goes.

    def __index__(self) -> int: ...

    def own(self, release: int | Callable[[int], object] | None, nbytes: int, /) -> None:
        """Make a root own its object. `release` is the address of a C function, or a callable; both get the address."""

    def disown(self) -> dict[object, object] | None:
        """Stop owning, without releasing. The caller takes over what was held, which is returned."""

    def hold(self, value: object, key: object = None, /) -> None:
        """Keep `value` alive, in place of what `key` kept before. If a held Ref dies, so does its holder."""

    def keep(self, value: object, /) -> None:
        """Like `hold`, but only for as long as the root lives, even if that owns nothing: `value` is the memory."""

    def inherit(self, source: object, same_class: bool = False, /) -> None:
        """Hold what a copy of the Ref `source` may point to."""

    def inherit_as(self, source: object, key: object, /) -> None:
        """Like `inherit`, in place of what `key` kept before."""

    def forget(self) -> None:
        """Drop all that is held, if this is a root."""

    def kill(self, reason: str, /) -> None:
        """End this Ref, its views and their holders."""

    def retire(self, reason: str, new_owner: object = None, /) -> None:
        """End every Ref of this object. Its holders die too, unless it lives on in `new_owner`: they hold that."""

    def invalidate(self, reason: str, tags: tuple[str, ...] | None = None, /) -> None:
        """End the views into this object, or those with one of `tags`."""

    def restructure(self, reason: str, /) -> None:
        """End the views of this container's elements, which have moved."""

    def watch(self, if_unread: Callable[[int], object], /) -> None:
        """Call `if_unread(address)` just before the release, unless the Ref is used first."""


class Lifetime(Protocol):
    """The module. A key names a kind: one C++ class, or one type of array."""

    def Ref(self, address: int, parent: Ref | None = None, kind: str | None = None) -> Ref:
        """A Ref that owns nothing yet."""

    def connect(self, readable_slot: object, writable_slot: object, load_kind: Callable[[str], object], /) -> None:
        """Name the two slots that wrappers keep their Ref in, and the function that defines a missing kind."""

    def define(self, key: str, wrapper: type, family: str, release: int, size: int, flags: int, /) -> None: ...

    def own(self, key: str, address: int, /) -> Any:
        """A new owning wrapper, or None for null."""

    def adopt(self, wrapper: object, key: str, address: int, /) -> Any:
        """Make an empty wrapper own `address`."""

    def borrow(self, key: str, address: int, parent: object = None, tag: str | None = None, /) -> Any:
        """A new view, or None for null. Its parent is the object's own owner, where Python has one."""

    def borrow_const(self, key: str, address: int, parent: object = None, tag: str | None = None, /) -> Any: ...

    def set_adoption_hook(self, hook: Callable[[Any], object] | None, /) -> None:
        """Have `own` and `adopt` call `hook(wrapper)`. If it raises, so do they."""

    def totals(self) -> tuple[int, int]:
        """How many objects are owned, and their bytes."""
