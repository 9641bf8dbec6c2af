"""Status results. The shim returns null for OK, so the usual case makes nothing native."""

from __future__ import annotations

import functools
import warnings
from typing import Any

from tfraw.runtime import failures
from tfraw.runtime.errors import UncheckedStatusWarning
from tfraw.runtime.library import lifetime
from tfraw.runtime.registry import resolve


@functools.cache
def shared_ok(key: str) -> tuple[type, Any]:
    """The class, and the Ref that all OK results read through."""
    status = resolve(key)()
    ref = status._p
    ref.disown()
    return type(status), lifetime.Ref(ref.address, None, key)


def status(key: str, address: int) -> Any:
    if address:
        return watch(lifetime.own(key, address))
    cls, ref = shared_ok(key)
    ok: Any = object.__new__(cls)
    ok._p = ref
    return ok


def watch(status: Any) -> Any:
    """Raises the callback's exception behind a failed Status, or else arranges a warning if nobody reads it."""
    if status is not None and hasattr(status, "_native") and not status.ok():
        failures.redeem(status.message())
        if not failures.pending:
            status._p.watch(functools.partial(_warn, status._native.key))
    return status


def _warn(key: str, address: int) -> None:
    text = lifetime.borrow_const(key, address).ToString()
    warnings.warn(f"a failed Status was dropped unread: {text}", UncheckedStatusWarning, stacklevel=2)
