"""JavaCPP's way to write a callback."""

from __future__ import annotations

from typing import Any


class FunctionPointer:
    """Subclass it and override `call`. Any other callable does as well."""

    __module__ = "tfraw"

    def call(self, *arguments: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must override call()")

    def __call__(self, *arguments: Any) -> Any:
        return self.call(*arguments)
