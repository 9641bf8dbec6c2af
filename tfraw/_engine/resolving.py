"""How the engine's parts find a class: through the registry's `resolve`, which it hands down to them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tfraw.pointers as pointers

Resolve = Callable[[str], Any]


def pointer_class(name: str) -> Any:
    return getattr(pointers, name)
