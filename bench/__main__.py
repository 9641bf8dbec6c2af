"""The command line."""

from __future__ import annotations

import argparse
import importlib
import importlib.util
import os
import sys
from pathlib import Path

from bench import report
from bench.results import Row
from bench.timing import FULL, QUICK, Missing
from tfraw import BuildError
from tfraw_codegen.errors import UserError

GROUPS = (
    "mix", "kernels", "values", "functions", "sessions", "startup", "graphs", "arrays", "callbacks", "calls", "threads",
    "everyday", "members", "files", "models", "java", "layers",
)  # fmt: skip
PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
CHART = PAGE.with_suffix(".svg")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description="Measures tfraw beside its peers.")
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"only these rows: {', '.join(GROUPS)}")
    parser.add_argument("--quick", action="store_true", help="few rounds, for a first look")
    parser.add_argument("--write", action="store_true", help="put the table and the chart into docs/benchmarks.md")
    options = parser.parse_args()
    if unknown := [group for group in options.groups if group not in GROUPS]:
        parser.error(f"there is no group {unknown[0]!r}; choose from {', '.join(GROUPS)}")
    if options.write and (options.groups or options.quick):
        parser.error("--write needs a full run, so leave out --quick and the groups")
    if options.write and importlib.util.find_spec("matplotlib") is None:
        parser.error("--write needs matplotlib: pip install -e '.[bench]'")

    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    rows: list[Row] = []
    print(report.header())
    try:
        for group in options.groups or GROUPS:
            for row in importlib.import_module(f"bench.rows.{group}").rows(QUICK if options.quick else FULL):
                print(report.line(row), flush=True)
                rows.append(row)
    except (BuildError, Missing, UserError) as error:
        sys.exit(f"bench: {error}")
    print(f"\n{report.footer(rows)}")
    if options.write:
        from bench import chart

        chart.draw(rows, CHART)
        report.write_page(PAGE, rows, CHART.name)


if __name__ == "__main__":
    main()
