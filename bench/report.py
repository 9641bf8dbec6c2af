"""Results as Markdown, which is also what the terminal gets."""

from __future__ import annotations

import contextlib
import os
import platform
import re
import statistics
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from bench.results import CFFI, TFRAW, Row
from tfraw_ffi.installation import find_installed

_COLUMNS = ("Work", "tfraw", "cffi path", "Beside it", "Ratio", "Target", "Met")
_IN_THE_MANUAL = _COLUMNS.index("Target")  # Users get figures; targets are for those who tune.
_BEGIN, _END = "<!-- results -->", "<!-- /results -->"


def header(columns: int = len(_COLUMNS)) -> str:
    return f"| {' | '.join(_COLUMNS[:columns])} |\n{'|---' * columns}|"


def line(row: Row, columns: int = len(_COLUMNS)) -> str:
    amounts = {name: _amount(statistics.median(samples), row.in_bytes) for name, samples in row.samples.items()}
    others = [f"{name} {amount}" for name, amount in amounts.items() if name not in (TFRAW, CFFI)]
    others += [f"{name} missing" for name in row.missing if name not in amounts]
    verdict = ["", "", ""]
    if target := row.target:
        goal = f"{'at least' if target.faster else 'at most'} {target.factor:g}x"
        verdict = [comparison(row), goal, {True: "yes", False: "**no**", None: "unknown"}[row.is_met]]
    cells = [row.work, amounts[TFRAW], amounts.get(CFFI, ""), "; ".join(others), *verdict]
    return f"| {' | '.join(cells[:columns])} |"


def comparison(row: Row) -> str:
    if row.target is None or row.ratio is None:
        return ""
    return f"{row.ratio:.3g}x {'as fast as' if row.target.faster else 'that of'} {row.target.rival}"


def _amount(value: float, in_bytes: bool) -> str:
    if in_bytes:
        return f"{value / 2**20:.0f} MiB"
    units = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"))
    scale, unit = next((pair for pair in units if value >= pair[0] * 0.9995), (1e-9, "ns"))
    return f"{value / scale:.3g} {unit}"


def footer(rows: Sequence[Row]) -> str:
    """The machine and the versions, and why any peer is missing."""
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    parts = [f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"]
    parts += [f"Python {platform.python_version()}", str(find_installed())]
    for package in ("numpy", "cffi", "pybind11", "nanobind", "cppyy"):
        with contextlib.suppress(metadata.PackageNotFoundError):
            parts.append(f"{package} {metadata.version(package)}")
    reasons = sorted({reason for row in rows for reason in row.missing.values()})
    return "\n".join([f"Measured on {', '.join(parts)}.", *(f"Missing: {reason}." for reason in reasons)])


def write_page(page: Path, rows: Sequence[Row], chart: str) -> None:
    before, rest = page.read_text("utf-8").split(_BEGIN)
    _, after = rest.split(_END)
    table = "\n".join([header(_IN_THE_MANUAL), *(line(row, _IN_THE_MANUAL) for row in rows)])
    results = f"![Each ratio of the table]({chart})\n\n{table}\n\n{footer(rows)}"
    page.write_text(f"{before}{_BEGIN}\n{results}\n{_END}{after}", "utf-8")
