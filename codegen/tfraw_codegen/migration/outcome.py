"""Compares what two builds bind."""

from __future__ import annotations

import json
from pathlib import Path

from tfraw_ffi import layout

Interface = dict[str, object]


def interface_of(build: Path) -> Interface:
    """By C symbol: what rules and listings decide, as far as a manifest of 0.1.0 shows it."""
    return {
        function["symbol"]: (
            function["python"],
            [(v["c_type"], v["ownership"], v["nullable"]) for v in (function["result"], *function["params"])],
        )
        for function in json.loads((build / layout.MANIFEST_NAME).read_bytes())["functions"]
    }


def lost_or_changed(old: Interface, new: Interface) -> list[str]:
    return [symbol for symbol, entry in old.items() if new.get(symbol) != entry]
