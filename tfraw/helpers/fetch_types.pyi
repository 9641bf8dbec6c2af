# What ScopeSession.run fetches, for type checkers.
from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias, TypeVar

from tfraw_bindings import Output, OutputVector  # type: ignore[import-not-found, unused-ignore]

class OpWithOneOutput(Protocol):
    def asOutput(self) -> Output: ...

Fetch: TypeAlias = str | Output | OpWithOneOutput
Fetches: TypeAlias = Sequence[Any] | OutputVector
Key = TypeVar("Key")
