"""Status and TF_Status: `check()`, and no truth value."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Callable
from typing import Any, NoReturn

from tfraw._engine import statuses
from tfraw._engine.generated import Generated
from tfraw._engine.registry import api
from tfraw._engine.suggestions import did_you_mean
from tfraw.pointers import Pointer
from tfraw.pointers.accounting import unscoped
from tfraw_ffi import failures, unread
from tfraw_ffi.errors import StatusError


class _Checked(Generated):
    __slots__ = ()

    def check(self: Any) -> None:
        """Raise StatusError unless this is OK."""
        if not self.ok():
            failures.redeem(self.message())
            raise _with_suggestion(StatusError(self.code(), self.message()))

    def __bool__(self) -> NoReturn:
        raise TypeError("a Status is neither true nor false: use ok() or check()")

    def close(self) -> None:
        super().close()
        unread.raise_dropped()

    def __exit__(self: Any, *exception: object) -> None:
        if exception[0] and self._tf_ref.is_unread:
            self.IgnoreError()
        self.close()


class TF_Status(_Checked):
    """The C API's, with the methods of a Status."""

    __slots__ = ()

    @staticmethod
    def newStatus() -> Any:
        return api.TF_NewStatus()

    @classmethod
    def _test_for_ok(cls) -> tuple[Any, object]:
        """A generated member, and what it gives for one that is OK."""
        return api.TF_GetCode, api.TF_OK

    def ok(self) -> bool:
        return not api.TF_GetCode(self)

    def code(self) -> int:
        code: int = api.TF_GetCode(self)
        return code

    def message(self) -> str:
        return str(api.TF_Message(self))

    def IgnoreError(self) -> None:
        self.code()


class Status(_Checked):
    __slots__ = ()

    @classmethod
    def _test_for_ok(cls: Any) -> tuple[Any, object]:
        return cls.ok, True

    @classmethod
    def _complete(cls: Any) -> None:
        for name in {"__eq__", "__ne__"} & vars(cls).keys():
            setattr(cls, name, _refusing_bools(vars(cls)[name]))

    def __repr__(self: Any) -> str:
        return Pointer.__repr__(self) if self._unusable() else f"<Status {self.ToString()}>"

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return (type(self), () if self.ok() else (self.code(), self.message()))

    def _unusable(self, writing: bool = False) -> Exception | None:
        if writing:
            self._stop_sharing()
        return super()._unusable(writing)

    def _stop_sharing(self: Any) -> None:
        """OK results share one native object until one of them is written to."""
        if not self._tf_writable and self._tf_ref is statuses.shared_ok(self._generated_class):
            self._become(self._generated_class())


def _refusing_bools(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    @functools.wraps(compare, updated=())
    def compared(self: Status, other: Any) -> Any:
        return bool(self) if isinstance(other, bool) else compare(self, other)

    return compared


def _with_suggestion(error: StatusError) -> StatusError:
    if unknown := re.search("Op type not registered '([^']+)'", error.message):
        with contextlib.suppress(AttributeError, TypeError):  # A build from a listing may lack the registry.
            error._suggestion = similar_ops(unknown[1])
    return error


@unscoped()
def similar_ops(name: str) -> str:
    """A sentence with the registered ops that are spelt much like it, or nothing."""
    api.OpRegistry.Global().Export(True, definitions := api.OpList())
    return did_you_mean(name, {op.name() for op in definitions.op()} - {name})
