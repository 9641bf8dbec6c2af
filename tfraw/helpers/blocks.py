"""A `with` block that changes the whole process, and so must end even if Ctrl-C comes as `__exit__` begins."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing_extensions import Self


class _Exit:
    """`with` gets `__exit__` before it calls `__enter__`, and drops it however it ends. So that is watched."""

    def __get__(self, block: Block | None, owner: type) -> Callable[..., None]:
        if block is None:
            return Block._exit
        bound = functools.partial(Block._exit, block)
        if not block._is_open:
            block._watch = weakref.ref(bound, block._close)
        return bound


class Block:
    _is_open = False
    _watch: Any = None

    def _begin(self) -> None:
        raise NotImplementedError

    def _finish(self) -> None:
        """The work of a block that ends in an orderly way."""

    def _undo(self) -> None:
        """Undoes as much as `_begin` has done. It may be called twice."""
        raise NotImplementedError

    def __enter__(self) -> Self:
        if self._is_open:
            raise ValueError("this block has begun already")
        try:
            self._is_open = True
            self._begin()
        except BaseException:
            self._close()
            raise
        return self

    if TYPE_CHECKING:

        def __exit__(self, *exception: object) -> None: ...

    else:
        __exit__ = _Exit()

    def _exit(self, *exception: object) -> None:
        try:
            self._finish()
        finally:
            self._close()

    def _close(self, _: object = None) -> None:
        if self._is_open:
            self._undo()
        self._is_open, self._watch = False, None
