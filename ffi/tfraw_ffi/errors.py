"""The exceptions of loading a build, and of native calls."""

from __future__ import annotations

from tfraw_ffi.constants import IntConstant, StrConstant

UNKNOWN, INVALID_ARGUMENT = 2, 3
_CODE_NAMES = (
    "OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND", "ALREADY_EXISTS",
    "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION", "ABORTED", "OUT_OF_RANGE", "UNIMPLEMENTED",
    "INTERNAL", "UNAVAILABLE", "DATA_LOSS", "UNAUTHENTICATED",
)  # fmt: skip


class BuildError(RuntimeError):
    """There is no usable build. The message names the cause and the command that cures it."""


class StatusError(RuntimeError):
    """A failed Status. `code` and `message` can be read as attributes, or called as on a Status."""

    __module__ = "tfraw"
    _suggestion = ""  # Shown after the message, which stays TensorFlow's own.

    def __init__(self, code: int, message: str) -> None:
        super().__init__(int(code), str(message))
        self.code = IntConstant(code)
        self.message = StrConstant(message)

    def __str__(self) -> str:
        name = _CODE_NAMES[self.code] if 0 <= self.code < len(_CODE_NAMES) else f"code {self.code}"
        return f"{name}: {self.message}{self._suggestion}"
