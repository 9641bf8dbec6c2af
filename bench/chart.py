"""Draws each judged row as a bar, with a mark at its target."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from bench.results import Row

_MET, _MISSED = "#2a78b5", "#d9622b"
_TICKS = (0.25, 0.5, 1, 2, 5, 10, 20, 50)


def draw(rows: Sequence[Row], path: Path) -> None:
    figure = Figure(figsize=(9, 12), layout="constrained")
    axes = figure.subplots()
    labels: list[str] = []
    for row in rows:
        if row.target is None or row.ratio is None:
            continue
        gain, goal = (value if row.target.faster else 1 / value for value in (row.ratio, row.target.factor))
        place, color = len(labels), _MET if row.is_met else _MISSED
        axes.barh(place, gain - 1, left=1, height=0.6, color=color)
        axes.vlines(goal, place - 0.42, place + 0.42, color="black", linewidth=2)
        axes.text(max(gain, goal, 1) * 1.06, place, f"{gain:.3g}x" + ", missed" * (not row.is_met), va="center")
        labels.append(f"{row.work}\nagainst {row.target.rival}")
    axes.set_xscale("log")
    least, most = axes.get_xlim()
    axes.set_xticks(_TICKS, [f"{tick:g}x" for tick in _TICKS])
    axes.set_xlim(least, most * 1.4)
    axes.minorticks_off()
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set_yticks(range(len(labels)), labels, fontsize=9)
    axes.invert_yaxis()
    axes.set_xlabel("The other's cost divided by tfraw's. Further right is better; black marks are targets.")
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tfraw"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
