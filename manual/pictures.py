"""Draws the manual's pictures: the diagrams from their sources, and the tutorial's from a run of its code."""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import graphviz
from matplotlib.figure import Figure

from manual.sources import ROOT

PICTURES = ROOT / "docs/pictures"
_LEAST_LABELLED = 0.07  # As a share of the picture's width.


def main() -> None:
    page = (ROOT / "docs/tutorial.md").read_text("utf-8")
    code = "\n".join(re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE))
    with tempfile.TemporaryDirectory() as name:
        subprocess.run([sys.executable, "-c", code], cwd=name, check=True)
        for source in (*PICTURES.glob("*.dot"), *Path(name).glob("*.dot")):
            picture = graphviz.Source(source.read_text("utf-8").replace("{", "{ rankdir=LR", 1))
            (PICTURES / f"{source.stem}.svg").write_bytes(picture.pipe(format="svg"))
        _timelines({trace: _ops(Path(name, f"{trace}.json")) for trace in ("before", "after")})


def _ops(trace: Path) -> list[tuple[str, float, float]]:
    """The type, the start and the length of each op, in milliseconds from the first."""
    events = [event for event in json.loads(trace.read_bytes())["traceEvents"] if event["ph"] == "X"]
    ops = [event for event in events if re.fullmatch(r"[\w/]+:\w+", event["args"]["long_name"])]
    start = min(event["ts"] for event in ops)
    return [(e["args"]["long_name"].partition(":")[2], (e["ts"] - start) / 1e3, e["dur"] / 1e3) for e in ops]


def _timelines(rows: dict[str, list[tuple[str, float, float]]]) -> None:
    figure = Figure(figsize=(8, 2.1), layout="constrained")
    axes = figure.subplots()
    end = max(start + length for ops in rows.values() for _, start, length in ops)
    colours: dict[str, str] = {}
    for row, ops in enumerate(rows.values()):
        for op, start, length in sorted(ops, key=lambda each: -each[2]):
            if length > end / 500:
                label = None if op in colours else op
                colour = colours.setdefault(op, f"C{len(colours)}")
                bars = axes.barh(row, length, 0.6, start, color=colour, edgecolor="white", linewidth=0.5, label=label)
                if length > end * _LEAST_LABELLED:
                    axes.bar_label(bars, [f"{length:.1f} ms"], label_type="center", color="white")
    axes.set_yticks(range(len(rows)), list(rows))
    axes.invert_yaxis()
    axes.set_xlabel("Milliseconds since the call's first op")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(PICTURES / "timelines.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
