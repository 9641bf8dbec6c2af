"""Suggestions for an op that is not registered."""

from __future__ import annotations

import re

from tfraw._engine.registry import api
from tfraw._engine.suggestions import did_you_mean
from tfraw.pointers.accounting import unscoped

_UNKNOWN_OP = re.compile(r"Op type not registered '([^']+)'")


@unscoped()
def suggestion_for(message: str) -> str:
    """Empty unless this is TensorFlow's message about an unknown op, and a known one is spelt much like it."""
    if not (unknown := _UNKNOWN_OP.search(message)):
        return ""
    try:
        definitions = api.OpList()
        api.OpRegistry.Global().Export(True, definitions)
        return did_you_mean(unknown[1], {op.name() for op in definitions.op()} - {unknown[1]})
    except (AttributeError, TypeError):  # A build from a listing may lack these.
        return ""
