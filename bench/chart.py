"""Draws each row's ratio as a bar."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from bench.results import Row

_FASTER, _SLOWER = "#2a78b5", "#d9622b"
_TICKS = (0.25, 0.5, 1, 2, 5, 10, 20, 50)


def draw(rows: Sequence[Row], path: Path) -> None:
    figure = Figure(figsize=(9, 14), layout="constrained")
    axes = figure.subplots()
    labels: list[str] = []
    for row in rows:
        if row.target is None or row.ratio is None:
            continue
        gain, place = row.ratio if row.target.faster else 1 / row.ratio, len(labels)
        axes.barh(place, gain - 1, left=1, height=0.6, color=_FASTER if gain >= 1 else _SLOWER)
        axes.text(max(gain, 1) * 1.06, place, f"{gain:.3g}x", va="center")
        labels.append(f"{row.work}\nagainst {row.target.rival}")
    axes.set_xscale("log")
    least, most = axes.get_xlim()
    axes.set_xticks(_TICKS, [f"{tick:g}x" for tick in _TICKS])
    axes.set_xlim(least, most * 1.4)
    axes.minorticks_off()
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set_yticks(range(len(labels)), labels, fontsize=9)
    axes.invert_yaxis()
    axes.set_xlabel("The other's cost divided by tfraw's. Further right is better.")
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tfraw"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
