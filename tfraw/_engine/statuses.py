"""Status results. The shim returns null for OK, so the usual case makes nothing native."""

from __future__ import annotations

import functools
import warnings
from typing import Any

from tfraw.pointers.accounting import unscoped
from tfraw_ffi import failures
from tfraw_ffi._native import Kind, Ref, borrow
from tfraw_ffi.errors import UncheckedStatusWarning


@functools.cache
@unscoped()
def shared_ok(cls: Any) -> Ref:
    """What all OK results read through."""
    ref = cls()._tf_ref
    ref.disown()
    return Ref(ref.address, None, cls._tf_kind)


def watch(status: Any) -> Any:
    """Raises the callback's exception behind a failed Status, or else arranges a warning if nobody reads it."""
    if status is not None and hasattr(status, "_native") and not status.ok():
        failures.redeem(status.message())
        if not failures.pending:
            status._tf_ref.watch(functools.partial(_warn, status._tf_kind))
    return status


def _warn(kind: Kind, address: int) -> None:
    text = borrow(kind, address, False).ToString()
    warnings.warn(f"a failed Status was dropped unread: {text}", UncheckedStatusWarning, stacklevel=2)
