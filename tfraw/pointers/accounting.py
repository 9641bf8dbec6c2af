"""Totals and caps of owned memory, and the hook through which each new owner meets them and its scope."""

from __future__ import annotations

import contextlib
import gc
import operator
import os
import threading
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from tfraw.pointers import state
from tfraw.pointers.base import Base
from tfraw_ffi import _native

_CAP_VARIABLES = {"maxBytes": "TFRAW_MAX_BYTES", "maxPhysicalBytes": "TFRAW_MAX_PHYSICAL_BYTES"}


# The PointerScopes that were opened in this context, outermost first. Some may have been closed since.
scopes: ContextVar[tuple[Any, ...]] = ContextVar("tfraw scopes", default=())
_open_scopes = 0  # On all threads.
_caps: dict[str, int] = {}
_hook_lock = threading.RLock()
os.register_at_fork(after_in_child=lambda: globals().update(_hook_lock=threading.RLock()))


def _cap(name: str) -> int:
    if name not in _caps:
        variable = _CAP_VARIABLES[name]
        try:
            _caps[name] = Accounting.parseBytes(os.environ.get(variable) or "0", Accounting.totalPhysicalBytes())
        except ValueError as error:
            raise ValueError(f"{variable}: {error}") from None
    return _caps[name]


def _get_or_set_cap(name: str, value: int | str | None) -> int:
    if value is not None:
        if isinstance(value, str):
            value = Accounting.parseBytes(value, Accounting.totalPhysicalBytes())
        _caps[name] = max(0, operator.index(value))
        watch_if_capped()
    return _cap(name)


def watch_if_capped() -> None:
    """The hook slows every call that returns an object, so it is in place only while it has work."""
    with _hook_lock:
        needed = _open_scopes or _cap("maxBytes") or _cap("maxPhysicalBytes")
        _native.set_adoption_hook(admit if needed else None)


def count_scopes(change: int) -> None:
    global _open_scopes
    with _hook_lock:
        _open_scopes += change
        watch_if_capped()


def _excess(extra: int) -> str | None:
    for name, measure in (("maxBytes", Accounting.totalBytes), ("maxPhysicalBytes", Accounting.physicalBytes)):
        if (cap := _cap(name)) and (used := measure() + extra) > cap:
            return (
                f"this allocation needs a total of {Accounting.formatBytes(used)} bytes, and {name} is "
                f"{Accounting.formatBytes(cap)}: close some pointers, or raise it with Pointer.{name}(n)"
            )
    return None


def require_room(extra: int) -> None:
    if _excess(extra):
        gc.collect()
        if problem := _excess(extra):
            raise MemoryError(problem)


def admit(p: Base) -> None:
    """Check a new owner against the caps, and put it in the innermost scope that takes it."""
    try:
        require_room(0)
    except MemoryError:
        state.end(p, "was released, as it exceeded a memory cap")
        raise
    for scope in reversed(scopes.get()):
        if scope._is_current() and scope._accepts(p):
            scope.attach(p)
            return


@contextlib.contextmanager
def unscoped() -> Iterator[None]:
    """For making what tfraw keeps for itself, which no scope of the caller may close. Also a decorator."""
    token = scopes.set(())
    try:
        yield
    finally:
        scopes.reset(token)


def _proc_fields(path: str) -> list[bytes]:
    try:
        with open(path, "rb") as file:
            return file.read().split()
    except OSError:
        return []


class Accounting:
    """Pointer's static methods about memory use. All figures are bytes."""

    __slots__ = ()

    @staticmethod
    def totalCount() -> int:
        """How many objects and arrays Python owns."""
        return _native.totals()[0]

    @staticmethod
    def totalBytes() -> int:
        """Their shallow size."""
        return _native.totals()[1]

    @staticmethod
    def maxBytes(value: int | str | None = None, /) -> int:
        """The cap on `totalBytes`, after setting it if a value is given. 0 means none."""
        return _get_or_set_cap("maxBytes", value)

    @staticmethod
    def maxPhysicalBytes(value: int | str | None = None, /) -> int:
        """The cap on `physicalBytes`, after setting it if a value is given. 0 means none."""
        return _get_or_set_cap("maxPhysicalBytes", value)

    @staticmethod
    def physicalBytes() -> int:
        """The process's resident memory, less what it shares. 0 if unknown."""
        pages = _proc_fields("/proc/self/statm")
        return (int(pages[1]) - int(pages[2])) * os.sysconf("SC_PAGE_SIZE") if pages else 0

    @staticmethod
    def physicalBytesInaccurate(maxSize: int = 0) -> int:
        return Accounting.physicalBytes()

    @staticmethod
    def totalPhysicalBytes() -> int:
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")

    @staticmethod
    def availablePhysicalBytes() -> int:
        fields = _proc_fields("/proc/meminfo")
        if b"MemAvailable:" in fields:
            return int(fields[fields.index(b"MemAvailable:") + 1]) * 1024
        return os.sysconf("SC_AVPHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")

    @staticmethod
    def formatBytes(bytes: int) -> str:
        """`102400` gives "100K"."""
        amount = operator.index(bytes)
        for suffix in ("", "K", "M", "G"):
            if amount < 102400:
                return f"{amount}{suffix}"
            amount //= 1024
        return f"{amount}T"

    @staticmethod
    def parseBytes(string: str, relativeMultiple: int = 0) -> int:
        """Reads "512", "2k", "3 MB" or "25%", the last as a share of `relativeMultiple`."""
        import re

        match = re.fullmatch(r"([0-9]+) *(?:(%)|([kmgt])b?)?", string, re.IGNORECASE | re.ASCII)
        if not match:
            raise ValueError(f"cannot read {string!r} as a size: write it like 512, 2k, 3 MB or 25%")
        digits, percent, unit = match.groups()
        if percent:
            return int(digits) * relativeMultiple // 100
        return int(digits) << (10 * ("kmgt".index(unit.lower()) + 1) if unit else 0)

    @staticmethod
    def deallocateReferences() -> None:
        """Release the owners that only reference cycles keep alive."""
        gc.collect()

    @staticmethod
    def interruptDeallocatorThread() -> None:
        """Has no effect: there is no such thread, as memory is released by whoever drops it last."""
